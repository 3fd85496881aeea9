"""What can be tuned in labelling. The set is part of its stage's key, so changing a value redoes old labels."""

from gazehatch.schemas.contract import Contract

SIGNALS = ("cornea_brightness", "face_brightness", "background_brightness", "head_yaw_deg", "head_pitch_deg")
LIGHT_COLUMNS = ("time_ms", "picture_change", *SIGNALS)
INPUT_COLUMNS = [*LIGHT_COLUMNS, "distance_mm"]


class LabelParameters(Contract):
    max_glide_px_per_ms: float = 2.0
    """A target that moves faster between two refreshes has jumped, and was never anywhere in between."""
    min_jump_px: float = 10.0
    """About a quarter of a degree. The eyes need not move for less."""
    max_refresh_ms: float = 100.0
    """Rows that are further apart than this are not successive refreshes."""
    min_refresh_share: float = 0.8
    """A log has a row a refresh if this share of its rows follow that closely. Two rows a trial reach a half."""
    last_hold_ratio: float = 2.0
    """No row ends the last trial. Once it has lasted this many times the longest other, its target is unsure."""
    max_outside_log_ms: float = 600
    """Just outside its log a clip shows the first or last image. Further out, nothing is known."""

    default_latency_ms: float = 100.0
    """The middle of the 50 to 150 ms that browsers take."""
    max_uncertainty_ms: float = 20.0
    """A less certain measurement gives way to the default, which is about 30 ms unsure itself."""
    min_evidence: float = 5.0
    """Standard errors by which the screen's effect on a signal must exceed zero."""
    delay_range_ms: tuple[float, float, float] = (-50.0, 610.0, 10.0)
    """Start, stop and step of the delays that are tried."""
    cornea_error_ms: float = 2.0
    """The error that no amount of video removes."""
    face_error_ms: float = 10.0
    """The face changes by a grey level or two, so exposure and codec bend its signal more."""
    settling_ms: float = 300
    """Auto-exposure and the pupil answer a change of screen over about this time."""
    codec_dead_band: float = 0.02
    """A video codec passes on a change of light only once it has grown to about this share of white."""
    lead_in_ms: float = 200
    """A clip's first frames may still show what was on screen before its log began."""
    min_image_change: float = 0.08
    """In grey levels. A frame that changed less repeats the one before it, and is left out of the fit."""
    max_samples: int = 2000
    """A longer session is subsampled, which bounds the fit's cost."""
    outlier_scale: float = 4.0
    """Of the Cauchy weights, in median residuals. Blinks and jolts of the head lie far beyond it."""


LABELS = LabelParameters()
