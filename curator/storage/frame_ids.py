"""A frame's ID is its clip's random ID and its index there, so it is never stored and outlives any processing."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select
from sqlalchemy.orm import Session

from gazehatch.schemas.sources import ProcessedSession
from gazehatch.schemas.tables.recordings import Clip

INDEX_DIGITS = 6
"""Padded, so that a clip's IDs sort in its order."""
_CLIPS_A_QUERY = 500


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
