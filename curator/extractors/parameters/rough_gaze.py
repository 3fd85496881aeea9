"""What can be tuned in the uncalibrated gaze."""

from gazehatch.curator.geometry.eye import EYE
from gazehatch.schemas.contract import Contract


class RoughGazeParameters(Contract):
    """Uncalibrated gaze. `geometry/eye.py` explains the first four values."""

    iris_radius_mm: float = EYE.iris_radius_mm
    reflection_lever_mm: float = EYE.reflection_lever_mm
    corner_lever_mm: float = EYE.corner_lever_mm
    corner_head_share: float = EYE.corner_head_share
    mesh_deg_per_span: tuple[float, float] = (980, 2450)
    """Gaze for a mesh offset of one eye span, across and up. The mesh shows a half and a fifth of the iris's travel."""
    mesh_lid_share: float = 0.2
    """The upper lid's weight in the vertical offset. It rides on the iris, but also droops as a person tires."""


ROUGH_GAZE = RoughGazeParameters()
