"""The screen's reflection in each eye, from the stored cornea patches and what the screen showed.

The feature is HiFiGaze's: known screen content as a template. `cornea` removes the eye behind the reflection,
`corneal_projection` predicts the template, `matching` fits its gain and size and scores each position, and
`tracking` chooses one.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import pyarrow as pa

from gazehatch.curator.extractors.parameters.reflections import REFLECTION, ReflectionParameters
from gazehatch.curator.extractors.reflections.cornea import IRIS_RADIUS, linear_light, specular_image
from gazehatch.curator.extractors.reflections.corneal_projection import project_screen
from gazehatch.curator.extractors.reflections.matching import REACH, Cornea, Match, calibrate, match
from gazehatch.curator.extractors.reflections.tracking import Reflection, track
from gazehatch.curator.geometry.screen import screen_cross_mm
from gazehatch.schemas.columns.column import SIDES, names
from gazehatch.schemas.columns.reflections import REFLECTIONS
from gazehatch.schemas.setup import Setup

HEATMAP = np.s_[REACH[1] - 27 : REACH[1] + 28, REACH[0] - 20 : REACH[0] + 20]
"""HiFiGaze's 40 x 55 pixels around the iris's centre."""

Row = dict[str, Any]


def find_reflections(
    batch: pa.Table | pa.RecordBatch,
    thumbnails: Sequence[np.ndarray | None],
    setup: Setup,
    parameters: ReflectionParameters = REFLECTION,
) -> dict[str, list]:
    """The reflection columns and heatmaps for `window_frames` of one clip, each with the thumbnail that it saw."""
    rows, cross_mm = batch.to_pylist(), screen_cross_mm(setup)
    lights = [
        None if rgb is None else linear_light(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), parameters.gamma)
        for rgb in thumbnails
    ]
    eyes = {
        side: [
            (row, _cornea(row, side, light, cross_mm, parameters))
            for row, light in zip(rows, lights, strict=True)
            if light is not None and row[f"private_{side}_cornea"]
        ]
        for side in SIDES
    }
    if corneas := [cornea for seen in eyes.values() for _, cornea in seen]:
        gain, scale = calibrate(corneas, parameters)
        for side, seen in eyes.items():
            if seen:
                _follow_eye(side, seen, gain, scale, parameters)
    for row in rows:
        if any(vectors := [row.get(f"{side}_vector") for side in SIDES]):
            row["reflection_vector"] = [value for vector in vectors for value in vector or (None, None)]
    return {name: [row.get(name) for row in rows] for name in (*names(REFLECTIONS), "left_heatmap", "right_heatmap")}


def _cornea(row: Row, side: str, light: np.ndarray, cross_mm: np.ndarray, parameters: ReflectionParameters) -> Cornea:
    x, y = row[f"{side}_iris_x"] - row["frame_width"] / 2, row[f"{side}_iris_y"] - row["frame_height"] / 2
    radius_px = row[f"{side}_iris_radius"]
    iris_mm = np.array([x, y, row["focal_px"]]) * parameters.iris_radius_mm / radius_px
    specular = specular_image(row[f"private_{side}_cornea"], parameters.gamma)
    return Cornea(specular, project_screen(cross_mm, iris_mm, radius_px, parameters), light)


def _follow_eye(
    side: str, seen: list[tuple[Row, Cornea]], gain: float, scale: float, parameters: ReflectionParameters
) -> None:
    """Add the eye's heatmap and reflection to each row."""
    matches = [match(cornea, gain, scale, parameters) for _, cornea in seen]
    for (row, _), matched in zip(seen, matches, strict=True):
        row[f"{side}_heatmap"] = _heatmap(matched)
    times_ms, openness = np.array([(row["time_ms"], row[f"{side}_openness"]) for row, _ in seen]).T
    uncovered = np.flatnonzero(openness >= parameters.min_openness_share * np.median(openness))
    tracked = track([matches[index] for index in uncovered], times_ms[uncovered], parameters)
    for index, found in zip(uncovered, tracked, strict=True):
        if found:
            row, cornea = seen[index]
            row |= _reflection_columns(row, side, found, scale * cornea.projection.size, parameters.min_size_px)


def _reflection_columns(row: Row, side: str, found: Reflection, size: np.ndarray, min_size_px: float) -> Row:
    step_px = row[f"{side}_iris_radius"] / IRIS_RADIUS
    (x, y), (width, height) = (found.offset * step_px).tolist(), (size * step_px).tolist()
    if max(width, height) < min_size_px:
        return {}
    return {
        f"{side}_reflection_x": row[f"{side}_iris_x"] + x,
        f"{side}_reflection_y": row[f"{side}_iris_y"] + y,
        f"{side}_reflection_width": width,
        f"{side}_reflection_height": height,
        f"{side}_reflection_confidence": found.confidence,
        f"{side}_vector": (x / width, y / height),
    }


def _heatmap(matched: Match) -> bytes:
    return cv2.imencode(".png", cv2.convertScaleAbs(matched.correlation[HEATMAP], alpha=127.5, beta=127.5))[1].tobytes()
