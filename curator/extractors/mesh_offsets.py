"""Where the face mesh puts an eye's iris and lids, relative to that eye's corners."""

import numpy as np

from gazehatch.curator.extractors.landmarks import Landmarks


def mesh_offsets(face: Landmarks, side: str) -> dict[str, float]:
    """From the middle of the corners, in spans of the eyes: x along the line of the eyes, and y down from it."""
    across = face.eye_line[:2] / np.linalg.norm(face.eye_line[:2])
    axes = np.array([across, (-across[1], across[0])]) / face.eye_span
    origin, upper, lower = (face[f"{side}_{name}"].mean(axis=0) for name in ("eye_corners", "upper_lid", "lower_lid"))
    points = np.array([face[f"{side}_iris_centre"], upper, lower]) - origin
    (iris_x, iris_y), (_, upper_y), (_, lower_y) = (points[:, :2] @ axes.T).tolist()
    return {
        f"{side}_mesh_iris_x": iris_x,
        f"{side}_mesh_iris_y": iris_y,
        f"{side}_mesh_upper_lid_y": upper_y,
        f"{side}_mesh_lower_lid_y": lower_y,
    }
