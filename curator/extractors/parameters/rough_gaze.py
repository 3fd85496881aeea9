"""What can be tuned in the uncalibrated gaze."""

from gazehatch.curator.geometry.eye import EYE
from gazehatch.schemas.contract import Contract


class RoughGazeParameters(Contract):
    """Uncalibrated gaze. `geometry/eye.py` explains each value."""

    iris_radius_mm: float = EYE.iris_radius_mm
    reflection_lever_mm: float = EYE.reflection_lever_mm
    corner_lever_mm: float = EYE.corner_lever_mm
    corner_head_share: float = EYE.corner_head_share


ROUGH_GAZE = RoughGazeParameters()
