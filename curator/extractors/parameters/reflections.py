"""What can be tuned in the search for the screen's reflection."""

from dataclasses import replace

import pyarrow as pa

from gazehatch.curator.geometry import camera
from gazehatch.curator.geometry.eye import EYE
from gazehatch.schemas.columns.column import each_eye
from gazehatch.schemas.contract import Contract

# Stored results are read by these, so they are a format and not tunable.
CORNEA_PATCHES = tuple(
    replace(column, name=f"private_{column.name}")
    for column in each_eye("cornea", pa.binary(), "71 x 71 grey levels", "The middle of the {side} iris")
)


class BackgroundParameters(Contract):
    """Taking away whatever in a cornea does not change from frame to frame."""

    gamma: float = camera.GAMMA
    memory_ms: float = 300
    """A frame is predicted from those about this near: long enough for the screen to have changed."""
    likeness_power: float = 2.0
    """A neighbour's weight falls with this power of its squared difference from the frame."""
    noise_levels: float = 1.5
    """The standard deviation that a sensor and a codec leave in a steady image, in grey levels."""
    variance_memory_ms: float = 80
    """Short, so that a saccade or a blink discounts only its own frames."""


class ReflectionParameters(Contract):
    """The screen's reflection. Light is linear, with white at 1, and gain is reflected light over the screen's."""

    background: BackgroundParameters = BackgroundParameters()
    window_frames: int = 100
    """Frames of one clip that are calibrated and tracked together: a few seconds, over which the room stays put."""
    iris_radius_mm: float = EYE.iris_radius_mm
    cornea_radius_mm: float = EYE.cornea_radius_mm
    cornea_depth_mm: float = EYE.cornea_depth_mm
    gamma: float = camera.GAMMA
    lens_blur_px: float = 0.7
    """The standard deviation of the camera's blur."""
    model_error: float = 0.05
    """How far the template may be off, as a share of its brightest light."""
    sensor_noise: float = 0.0007
    """The standard deviation of light in the pupil."""
    gain_tolerance: float = 1.0
    """The standard deviation of the gain's logarithm. Tone curves and a screen's own black make it wide."""

    probe_frames: int = 6
    """How many eyes of a window calibrate its gain and size."""
    starting_gains: tuple[float, ...] = (0.03, 0.1, 0.3, 1.0)
    """From a bright room to a dark one."""
    scale_step: float = 1.15
    """Sizes are tried in steps of this factor, up to `max_scale_steps` either way."""
    max_scale_steps: int = 4
    min_scale_improvement: float = 0.025
    """The predicted size is the same from clip to clip, so it stays unless another scores this much higher."""

    sure_score: float = 0.7
    """A match is sure from this score, if it also leads every other peak by `sure_lead`."""
    sure_lead: float = 0.1
    min_sure_share: float = 0.25
    """Of a window's frames. With fewer sure matches, none is reported."""
    min_score: float = 0.55
    """A fainter match is accepted down to this, within `path_radius` and `max_wait_ms` of sure ones."""
    path_radius: int = 4
    """In patch pixels, which is about 2 cm of gaze."""
    max_wait_ms: float = 750
    change_frames: int = 3
    """Changes of light are taken over this many frames, and remembered for about `change_memory_ms`."""
    change_memory_ms: float = 400
    min_size_px: float = 2.0
    """A reflection shorter than this in the camera's image has no shape to know it by."""
    min_openness_share: float = 0.7
    """Below this share of its usual openness, an eye's lid reaches the reflection."""


REFLECTION = ReflectionParameters()
