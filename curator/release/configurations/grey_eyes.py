"""The grey corner-to-corner eye images of a session's clips, cut from the stored crops."""

from collections.abc import Iterator
from itertools import groupby

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gazehatch.curator.extractors.crops import between_corners, pupil_position
from gazehatch.curator.extractors.detection import CROP_HALF_SIZE
from gazehatch.curator.release.configurations.base import SessionFrames, released_columns
from gazehatch.curator.release.shards import Row
from gazehatch.schemas.columns.column import IMAGE, SIDES, Column, each_eye

FRAME_INPUTS = ("frame_id", "time_ms", "eye_bounds", "frame_width", "frame_height")
EYE_INPUTS = tuple(f"{side}_{name}" for side in SIDES for name in ("eye", "iris_x", "iris_y", "iris_radius"))
GREY_EYE = "60 x 36 grey PNG"
GREY_FRAMES = (
    *each_eye("frames", pa.list_(IMAGE), GREY_EYE, "The {side} eye between its corners, in each usable frame"),
    Column("frame_ids", pa.list_(pa.string()), "", "The `frame_id` of each of those frames"),
)


def grey_clips(sessions: list[SessionFrames], configuration: str, *others: str) -> Iterator[list[Row]]:
    """Each clip's usable frames that show both irises, with `{side}_grey`, `{side}_pupil` and the other columns."""
    columns = released_columns("clip", *FRAME_INPUTS, *EYE_INPUTS, *others)
    for session in sessions:
        wanted = session.usable_for(configuration)
        for side in SIDES:
            wanted &= np.asarray(pc.is_valid(session.frames[f"{side}_iris_radius"]))
        rows = (row for part in session.select(wanted, columns) for row in part.to_pylist())
        for _, clip in groupby(map(_with_grey_eyes, rows), lambda row: row["clip"]):
            yield list(clip)


def encoded_frames(clip: list[Row]) -> Row:
    images = {f"{side}_frames": [png(frame[f"{side}_grey"]) for frame in clip] for side in SIDES}
    return images | {"frame_ids": [frame["frame_id"] for frame in clip]}


def png(grey: np.ndarray) -> bytes:
    return cv2.imencode(".png", grey.round().astype(np.uint8))[1].tobytes()


def _with_grey_eyes(row: Row) -> Row:
    bounds = np.reshape(row["eye_bounds"], (2, 2, 2)) * (row["frame_width"], row["frame_height"]) - 0.5
    for side, corners in zip(SIDES, bounds, strict=True):
        crop = cv2.imdecode(np.frombuffer(row.pop(f"{side}_eye"), np.uint8), cv2.IMREAD_GRAYSCALE)
        assert crop is not None
        iris, size = np.array([row[f"{side}_iris_x"], row[f"{side}_iris_y"]]), np.array(crop.shape[::-1])
        in_crop = (corners - iris) * size / (2 * CROP_HALF_SIZE * row[f"{side}_iris_radius"]) + (size - 1) / 2
        row |= {f"{side}_grey": between_corners(crop, in_crop), f"{side}_pupil": pupil_position(iris, corners)}
    return row
