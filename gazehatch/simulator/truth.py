"""What is true of each simulated frame and of a whole recording, in the unmirrored image and the camera's axes."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from gazehatch.simulator.glasses import HIDING_LIGHT, glare_light
from gazehatch.simulator.head_shape import face_centre_mm, face_plane
from gazehatch.simulator.moment import Moment
from gazehatch.simulator.optics import IRIS_AHEAD_MM, PIVOT_MM, Display, PinholeCamera, unit
from gazehatch.simulator.scene import Scene

KNOWN = (
    *("latency_ms", "distance_mm", "focal_px", "iris", "iris_radius_mm", "cornea_radius_mm", "eye_spacing_mm"),
    *("offsets_deg", "gamma", "screen_gamma", "exposure_lag_ms", "frame_size"),
)
VECTORS = {
    "gaze_origin_mm": "gaze_origin_{}_mm",
    "target_mm": "target_{}_mm",
    "gaze_direction": "gaze_direction_{}",
    "head_rotation": "head_rotation_{}",
    "head_translation_mm": "head_translation_{}_mm",
}
"""For each 3D column of the frame table, the truth's three columns."""
_ORIGIN_MM = np.array([0, PIVOT_MM[1], -IRIS_AHEAD_MM])
"""Between the eyes at the irises' depth, in head coordinates."""
_MIDDLES = np.array([[0.5, 0.5], [0, 0.5], [1, 0.5], [0.5, 0], [0.5, 1]])
_SAMPLES = 16
"""Across an iris, for the shares of it that show and that glare covers."""
_X, _Y = np.meshgrid(*[(np.arange(_SAMPLES) + 0.5) / _SAMPLES * 2 - 1] * 2)
_IN_IRIS = np.hypot(_X, _Y) < 1


def frame_truth(scene: Scene, moment: Moment, target_px: np.ndarray, looked_at_mm: np.ndarray) -> dict[str, float]:
    display, head = Display.of(scene.setup), moment.head
    truth = dict(zip(("target_x_px", "target_y_px"), target_px, strict=True))
    truth |= dict(zip(("gaze_x_px", "gaze_y_px"), display.to_px(looked_at_mm), strict=True))
    truth["lid_closure"] = moment.lid_closure
    for side in moment.eyes:
        truth |= {f"{side}_{name}": value for name, value in _eye_truth(scene, moment, side, display).items()}
    target_mm = display.to_space(target_px) + 0 * target_px[0]  # Without a target, z is unknown too.
    origin_mm, rotation = head.to_space(_ORIGIN_MM), cv2.Rodrigues(head.rotation @ face_plane(scene))[0].ravel()
    vectors = origin_mm, target_mm, unit(target_mm - origin_mm), rotation, head.to_space(face_centre_mm(scene))
    for pattern, values in zip(VECTORS.values(), vectors, strict=True):
        truth |= {pattern.format(axis): value for axis, value in zip("xyz", values, strict=True)}
    return truth


def vectors(truth: pd.DataFrame, name: str) -> np.ndarray:
    """The truth for a 3D column of the frame table, as a row of three for each frame."""
    return truth[[VECTORS[name].format(axis) for axis in "xyz"]].to_numpy()


def write_truth(folder: Path, scene: Scene, rows: Sequence[Mapping[str, object]]) -> None:
    pd.DataFrame(rows).round(5).to_csv(folder / "truth.csv", index=False)
    camera = PinholeCamera.of(scene)
    known = {name: getattr(scene, name) for name in KNOWN} | {"principal_point_px": camera.centre_px.tolist()}
    (folder / "truth.json").write_text(json.dumps(known, indent=2))


def _eye_truth(scene: Scene, moment: Moment, side: str, display: Display) -> dict[str, float]:
    eye, camera = moment.eyes[side], PinholeCamera.of(scene)
    iris, radius = camera.project(eye.iris_mm), camera.focal_px * eye.iris_radius_mm / eye.iris_mm[2]
    centre, left, right, top, bottom = camera.project(eye.glints(display.to_space(_MIDDLES * display.size_px)))
    lids_mm = moment.lids_mm(scene, side)
    upper, lower = (np.interp(_X[0], *((camera.project(lid) - iris) / radius).T) for lid in lids_mm)
    shows = _IN_IRIS & (upper < _Y) & (lower > _Y)
    glare = 0.0
    if scene.glasses and shows.any():
        x, y = iris - radius + 0.5
        around_iris = camera.window(x, y, _SAMPLES / (2 * radius))
        glare = (glare_light(around_iris, shows.shape, scene, moment, side)[shows, 1] > HIDING_LIGHT).mean()
    return {
        "iris_x": iris[0],
        "iris_y": iris[1],
        "iris_radius": radius,
        "reflection_x": centre[0],
        "reflection_y": centre[1],
        "reflection_width": abs(right[0] - left[0]),
        "reflection_height": abs(bottom[1] - top[1]),
        "lid_opening_mm": float(np.linalg.norm(lids_mm[0] - lids_mm[1], axis=1).max()),
        "iris_visible": shows.sum() / _IN_IRIS.sum(),
        "glare": glare,
    }
