"""Pairs of eye crops for telling whether a person looks at the camera."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gazehatch.curator.release.configurations.base import Configuration, SessionFrames, released_columns
from gazehatch.schemas.columns.column import Column

STORED = ("frame_id", "participant", "session", "clip", "frame", "synthetic", "cue", "left_eye", "right_eye")
LOOKING = Column("looking", pa.bool_(), "", "The person was cued to look at the camera")


def _rows(sessions: list[SessionFrames]) -> Iterator[pa.Table]:
    """Each session is balanced by itself, so that neither the person nor the room predicts the label."""
    for session in sessions:
        frames, usable = session.frames, session.usable_for(CONFIGURATION.name)
        classes = [np.flatnonzero(usable & (np.asarray(frames["cue"]) == cue)) for cue in ("camera", "away")]
        kept = np.zeros(len(frames), bool)
        for rows in classes:
            kept[rows[np.linspace(0, len(rows), min(map(len, classes)), endpoint=False, dtype=int)]] = True
        for part in session.select(kept, released_columns(*STORED)):
            yield part.append_column(LOOKING.name, pc.equal(part["cue"], "camera"))


CONFIGURATION = Configuration(
    "look_ahead",
    "Pairs of eye crops, half of each session's looking at the camera.",
    lambda: (*released_columns(*STORED), LOOKING),
    _rows,
)
