"""The screen's reflection in each eye, from the stored cornea patches and what the screen showed.

The feature is HiFiGaze's: known screen content as a template, which `corneal_projection` predicts and `scale` corrects.
`matching` looks for it in one frame, once `cornea` has removed the eye behind it. `temporal` looks for its changes,
once `background` has removed whatever stays. `tracking` joins both along a `path`.
"""

import cv2
import numpy as np
import pyarrow as pa

from gazehatch.curator.extractors.parameters.reflections import REFLECTION, ReflectionParameters
from gazehatch.curator.extractors.reflections.cornea import IRIS_RADIUS
from gazehatch.curator.extractors.reflections.matching import REACH, Match, calibrate_gain, match
from gazehatch.curator.extractors.reflections.sequence import Row, eye_sequences, probes
from gazehatch.curator.extractors.reflections.tracking import Reflection, track
from gazehatch.schemas.columns.column import SIDES, names
from gazehatch.schemas.columns.reflections import REFLECTIONS
from gazehatch.schemas.setup import Setup

HEATMAP = np.s_[REACH[1] - 27 : REACH[1] + 28, REACH[0] - 20 : REACH[0] + 20]
"""HiFiGaze's 40 x 55 pixels around the iris's centre."""


def find_reflections(
    batch: pa.Table | pa.RecordBatch,
    thumbnails: list[np.ndarray | None],
    setup: Setup,
    parameters: ReflectionParameters = REFLECTION,
    scale: float = 1.0,
) -> dict[str, list]:
    """The reflection columns and heatmaps for `window_frames` of one clip, each with the thumbnail that it saw.

    `scale` is the session's, from `measure_scale`.
    """
    rows: list[Row] = [{} for _ in thumbnails]
    if eyes := eye_sequences((batch, thumbnails), setup, parameters):
        gain = calibrate_gain(probes(eyes, parameters.probe_frames), scale, parameters)
        corneas = [[eye.cornea(index) for index in range(len(eye.rows))] for eye in eyes]
        matches = [[match(cornea, gain, scale, parameters) for cornea in each] for each in corneas]
        for eye, *frames in zip(eyes, corneas, matches, track(eyes, matches, scale, parameters), strict=True):
            for index, (cornea, matched, found) in enumerate(zip(*frames, strict=True)):
                row = rows[eye.indices[index]]
                row[f"{eye.side}_heatmap"] = _heatmap(matched)
                size_px = scale * cornea.projection.size * eye.radii_px[index] / IRIS_RADIUS
                if found and size_px.max() >= parameters.min_size_px:
                    row |= _reflection_columns(eye.rows[index], eye.side, found, size_px)
    for row in rows:
        if any(vectors := [row.get(f"{side}_vector") for side in SIDES]):
            row["reflection_vector"] = [value for vector in vectors for value in vector or (None, None)]
    return {name: [row.get(name) for row in rows] for name in (*names(REFLECTIONS), "left_heatmap", "right_heatmap")}


def _reflection_columns(row: Row, side: str, found: Reflection, size_px: np.ndarray) -> Row:
    (x, y), (width, height) = (found.offset * row[f"{side}_iris_radius"] / IRIS_RADIUS).tolist(), size_px.tolist()
    return {
        f"{side}_reflection_x": row[f"{side}_iris_x"] + x,
        f"{side}_reflection_y": row[f"{side}_iris_y"] + y,
        f"{side}_reflection_width": width,
        f"{side}_reflection_height": height,
        f"{side}_reflection_confidence": found.confidence,
        f"{side}_reflection_method": found.method,
        f"{side}_vector": (x / width, y / height),
    }


def _heatmap(matched: Match) -> bytes:
    return cv2.imencode(".png", cv2.convertScaleAbs(matched.correlation[HEATMAP], alpha=127.5, beta=127.5))[1].tobytes()
