"""Three uncalibrated estimates of where the eyes point, in the target's degrees but from the camera's pixels alone.

One is the iris's offset from the corneal reflection, as in pupil-glint trackers. Another is its offset from the eye
corners, plus head pose. The third is the same from the face mesh's own iris and upper lid, which say more about
vertical gaze in a small image. All are linear, since the angles are small.
"""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from gazehatch.curator.extractors.parameters.rough_gaze import ROUGH_GAZE, RoughGazeParameters
from gazehatch.curator.geometry.screen import camera_deg
from gazehatch.schemas.columns.column import SIDES
from gazehatch.schemas.setup import Setup


def rough_gaze(
    frames: dict[str, Any], setup: Setup, distance_mm: float, parameters: RoughGazeParameters = ROUGH_GAZE
) -> dict[str, np.ndarray]:
    """The gaze columns, from features and reflections. Averaging both eyes cancels their opposite offsets."""

    def of_both_eyes(name: str) -> np.ndarray:
        return np.mean([np.array(frames[f"{side}_{name}"], float) for side in SIDES], axis=0)

    def point(name: str) -> np.ndarray:
        return np.array([of_both_eyes(f"{name}_{axis}") for axis in "xy"])

    # The image's right is the participant's left, and its y runs down.
    radius_px = of_both_eyes("iris_radius")
    deg_mm_per_px = -np.degrees(parameters.iris_radius_mm) / radius_px
    iris = point("iris")

    # The screen's reflection sits on the iris's centre when the eyes point halfway between screen and camera.
    by_reflection = (iris - point("reflection")) * deg_mm_per_px / parameters.reflection_lever_mm
    by_reflection += camera_deg(setup, distance_mm) / 2

    corners = np.array([pc.list_element(frames["eye_bounds"], index) for index in range(8)]).reshape(4, 2, -1)
    middle = corners.mean(axis=0) * [frames["frame_width"], frames["frame_height"]]
    head_deg = parameters.corner_head_share * np.array([np.negative(frames["head_yaw_deg"]), frames["head_pitch_deg"]])
    by_corners = (iris - middle) * deg_mm_per_px / parameters.corner_lever_mm + head_deg

    offsets = point("mesh_iris")
    offsets[1] += parameters.mesh_lid_share * (of_both_eyes("mesh_upper_lid_y") - offsets[1])
    by_mesh = head_deg - offsets * np.array(parameters.mesh_deg_per_span)[:, None]
    return {
        f"{cue}_gaze_{axis}_deg": values
        for cue, gaze in (("reflection", by_reflection), ("corner", by_corners), ("mesh", by_mesh))
        for axis, values in zip("xy", gaze, strict=True)
    }
