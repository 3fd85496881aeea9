"""A frame's ID is its clip's random ID and its index there, so it is never stored and outlives any processing."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select
from sqlalchemy.orm import Session

from gazehatch.schemas.sources import ProcessedSession
from gazehatch.schemas.tables.recordings import Clip, RecordingSession

INDEX_DIGITS = 6
"""Padded, so that a clip's IDs sort in its order."""
_FRAME_ID = re.compile(r"(\w+)-([0-9]{1,9})")
_CLIPS_A_QUERY = 500


class FramePosition(NamedTuple):
    participant: str
    session: str
    clip_ordinal: int
    frame: int
    """Index in the clip."""
    row: int
    """Index in the session's frame table."""


def frame_ids(session: ProcessedSession, rows: np.ndarray | slice = slice(None)) -> pa.Array:
    """One for each row of the session's frame table, or for these rows."""
    counts = [clip.frame_count for clip in session.clips]
    clip_of_row = np.repeat(np.arange(len(counts)), counts)
    indices = np.arange(len(clip_of_row)) - np.cumsum([0, *counts])[clip_of_row]
    clip_ids = pa.array([clip.id for clip in session.clips], pa.string()).take(clip_of_row[rows])
    return pc.binary_join_element_wise(clip_ids, _padded(pa.array(indices[rows])), "-")


def _padded(indices: pa.Array) -> pa.Array:
    return pc.ascii_lpad(indices.cast(pa.string()), INDEX_DIGITS, "0")


def sessions_holding(db: Session, ids: pa.Array) -> set[str]:
    """The IDs of the sessions that have a clip which one of these frame IDs names."""
    clip_ids = pc.unique(pc.list_element(pc.split_pattern(ids, "-", max_splits=1, reverse=True), 0)).to_pylist()
    chunks = (clip_ids[start : start + _CLIPS_A_QUERY] for start in range(0, len(clip_ids), _CLIPS_A_QUERY))
    return {owner for chunk in chunks for owner in db.scalars(select(Clip.session_id).where(Clip.id.in_(chunk)))}


def locate_frames(db: Session, ids: Iterable[str]) -> dict[str, FramePosition]:
    """By ID, reading only the sessions concerned. An ID of no processed frame, such as an erased one, is left out."""
    wanted = defaultdict(list)
    for frame_id in ids:
        if (parts := _FRAME_ID.fullmatch(frame_id)) and parts[2] == f"{int(parts[2]):0{INDEX_DIGITS}}":
            wanted[parts[1]].append((frame_id, int(parts[2])))
    found, clip_ids = dict[str, FramePosition](), list(wanted)
    for start in range(0, len(clip_ids), _CLIPS_A_QUERY):
        owners = select(Clip.session_id).where(Clip.id.in_(clip_ids[start : start + _CLIPS_A_QUERY]))
        results = db.scalars(select(RecordingSession.processed).where(RecordingSession.id.in_(owners)))
        for session in filter(None, results):
            first_rows = accumulate((clip.frame_count for clip in session.clips), initial=0)
            for clip, first_row in zip(session.clips, first_rows, strict=False):
                found |= {
                    frame_id: FramePosition(
                        session.participant, session.session, clip.ordinal, frame, first_row + frame
                    )
                    for frame_id, frame in wanted.pop(clip.id, ())
                    if frame < clip.frame_count
                }
    return found
