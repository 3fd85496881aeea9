"""What can be tuned in labelling. The set is part of its stage's key, so changing a value redoes old labels."""

from gazehatch.curator.extractors.parameters.reflections import BackgroundParameters
from gazehatch.curator.labels.chance import ChanceParameters
from gazehatch.schemas.contract import Contract

SIGNALS = ("face_brightness", "background_brightness", "head_yaw_deg", "head_pitch_deg")
INPUT_COLUMNS = ("time_ms", "picture_change", "distance_mm", *SIGNALS)


class CorneaParameters(Contract):
    """The search for the screen's light in the cornea patches. Lengths are in iris radii."""

    background: BackgroundParameters = BackgroundParameters()
    stretch_ms: float = 1200
    """The reflection is taken to stay put for about half of this."""
    blur: float = 0.045
    """Of the lens, and of the iris fit's jitter."""
    spot_spread: float = 0.27
    """How far the reflection usually is from the iris's centre."""
    gains: tuple[float, ...] = (0.004, 0.01, 0.025, 0.06, 0.15, 0.4)
    """Reflected light over the screen's, from a bright room to a dark one."""
    gain_tolerance: float = 1.6
    """A stretch's gain may differ from the session's by this factor."""
    hidden_share: float = 0.1
    """Of stretches, in which a lid or a lamp hides the reflection."""
    window_frames: int = 100
    """Of one clip, whose backgrounds are made from each other."""
    max_frames: int = 1200
    """Of a longer session, the windows in which the screen changes most are used. This bounds the cost."""
    min_evidence: float = 8.0
    """The log likelihood ratio that must remain without the best second."""


class LabelParameters(Contract):
    max_glide_px_per_ms: float = 2.0
    """A target that moves faster between two refreshes has jumped, and was never anywhere in between."""
    min_jump_px: float = 10.0
    """About a quarter of a degree. The eyes need not move for less."""
    min_path_jump_px: float = 130.0
    """About three degrees. Eyes that pursue a target make catch-up saccades of up to this size all the time."""
    max_refresh_ms: float = 100.0
    """Rows that are further apart than this are not successive refreshes."""
    min_refresh_share: float = 0.8
    """A log has a row a refresh if this share of its rows follow that closely. Two rows a trial reach a half."""
    last_hold_ratio: float = 2.0
    """No row ends the last trial. Once it has lasted this many times the longest other, its target is unsure."""
    max_outside_log_ms: float = 600
    """Just outside its log a clip shows the first or last image. Further out, nothing is known."""

    default_latency_ms: float = 100.0
    """The middle of the 50 to 150 ms that light takes from the screen to a frame's arrival in the page."""
    default_capture_latency_ms: float = 50.0
    """For frames stamped at capture, which leaves only the display's part: about three refreshes."""
    max_uncertainty_ms: float = 40.0
    """A less certain measurement gives way to the default, which is about 50 ms unsure itself."""
    min_evidence: float = 5.0
    """Standard errors by which the screen's effect on a signal must exceed zero."""
    delay_range_ms: tuple[float, float, float] = (-50.0, 610.0, 10.0)
    """Start, stop and step of the delays that are tried."""
    cornea_error_ms: float = 4.0
    """The standard error that no amount of video removes."""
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
    chance: ChanceParameters = ChanceParameters()
    cornea: CorneaParameters = CorneaParameters()


LABELS = LabelParameters()
