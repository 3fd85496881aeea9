"""What a calibration is made from: one row for each marker or letter key that a person fixated."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from gazehatch.curator.release.configurations.base import Configuration, SessionFrames, released_columns
from gazehatch.curator.release.configurations.grey_eyes import GREY_EYE, GREY_FRAMES, encoded_frames, grey_clips, png
from gazehatch.curator.release.shards import Row, Rows
from gazehatch.schemas.columns.column import IMAGE, SIDES, Column, each_eye

IDENTITY = ("participant", "session", "clip", "synthetic", "cue")
TARGET = ("target_x_px", "target_y_px", "target_x_cm", "target_y_cm", "distance_mm")
OWN_COLUMNS = (
    Column(
        "pupil_position",
        pa.list_(pa.float32(), 4),
        "eye widths",
        "The iris's mean place from between the eye's corners, to the image's right and down: left x, y, right x, y",
    ),
    *each_eye("average", IMAGE, GREY_EYE, "The mean of `{side}_frames`"),
    *GREY_FRAMES,
)


def _rows(sessions: list[SessionFrames]) -> Iterator[Rows]:
    """A marker is a run of frames with one target. An imported clip, or a set of stills, holds many."""
    for clip in grey_clips(sessions, CONFIGURATION.name, *IDENTITY, *TARGET):
        yield [_marker(list(run)) for _, run in groupby(clip, itemgetter("target_x_px", "target_y_px"))]


def _marker(frames: list[Row]) -> Row:
    row = {name: frames[-1][name] for name in (*IDENTITY, *TARGET)} | encoded_frames(frames)
    row["pupil_position"] = np.mean([[frame[f"{side}_pupil"] for side in SIDES] for frame in frames], axis=0).ravel()
    for side in SIDES:
        row[f"{side}_average"] = png(np.mean([frame[f"{side}_grey"] for frame in frames], axis=0))
    return row


CONFIGURATION = Configuration(
    "markers",
    "One row a fixated marker or key: its averaged grey 60 x 36 eyes, and their frames.",
    lambda: (*released_columns(*IDENTITY), *released_columns(*TARGET), *OWN_COLUMNS),
    _rows,
    version=2,
)
