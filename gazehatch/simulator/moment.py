"""The state of a simulated person and their light at one frame."""

from dataclasses import dataclass

import numpy as np

from gazehatch.simulator.optics import OUTWARD, PIVOT_MM, Eyeball, Head
from gazehatch.simulator.scene import Scene

HALF_WIDTH_MM = 13.5
LOWER_LID_FOLLOW = 0.45
"""The lower lid moves half as far as the upper, so the opening narrows as the gaze falls."""
CORNER_DEPTH_MM, LID_BULGE_MM = 2.9, 6.5
"""The outer corner lies behind the corners' mean and the inner one before it. The lids bulge over the eyeball."""
ALONG = np.linspace(-1, 1, 25)
"""Places on a lid, from the image's left."""
ARCH = 1 - ALONG**2


@dataclass(frozen=True)
class Moment:
    """Everything that changes from one frame to the next."""

    head: Head
    view: Head
    """A pose within about a degree of `head`, whose picture is reused."""
    eyes: dict[str, Eyeball]
    lid_closure: float
    screen: np.ndarray
    """A small image of the drawing area with its target, in linear light."""
    gain: float
    """What the light on the face multiplies its colours by."""
    wall_gain: float
    """The same for the wall, which the screen's light does not reach."""

    def lids_mm(self, scene: Scene, side: str) -> tuple[np.ndarray, np.ndarray]:
        """The upper and lower lid's edge in space. Both follow the iris up and down in the head."""
        drop_mm = self.head.from_space(self.eyes[side].iris_mm)[1] - PIVOT_MM[1] - 1.0
        outward = OUTWARD[side] * ALONG
        x = OUTWARD[side] * (scene.eye_spacing_mm / 2 + 0.3) + HALF_WIDTH_MM * ALONG
        z = CORNER_DEPTH_MM * outward - LID_BULGE_MM * ARCH
        corners = -0.5 * outward
        lower = corners + (PIVOT_MM[1] + scene.lower_lid_mm + LOWER_LID_FOLLOW * drop_mm - corners) * ARCH
        upper = corners + (PIVOT_MM[1] - scene.upper_lid_mm + scene.lid_follow * drop_mm + 0.8 - corners) * ARCH
        upper = np.minimum(upper + self.lid_closure * (lower - upper), lower)
        return self.head.to_space(np.column_stack([x, upper, z])), self.head.to_space(np.column_stack([x, lower, z]))
