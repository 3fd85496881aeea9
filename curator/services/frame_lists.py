"""Finds the frames that a user named, as the rows of one decision."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select
from sqlalchemy.orm import Session

from gazehatch.curator.curation.bitmaps import to_bitmaps
from gazehatch.curator.curation.decisions import require_range
from gazehatch.curator.query.given_frames import ID_PATTERN, RANGES
from gazehatch.curator.query.given_frames import Columns as Columns
from gazehatch.curator.query.given_frames import from_file as from_file
from gazehatch.curator.query.given_frames import from_rows as from_rows
from gazehatch.curator.query.given_tables import FRAME_ID
from gazehatch.curator.services.subjects import clip_ordinal
from gazehatch.schemas.counting import counted
from gazehatch.schemas.errors import BadInput, NotFound
from gazehatch.schemas.frame_set import FrameSet, range_bits
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.recordings import Clip, RecordingSession

MAX_ROWS = 2_000_000
CLIPS_A_QUERY = 5000

Bitmaps = dict[tuple[str, str], dict[int, int]]
"""By participant and session, and then by clip."""


def decision_parts(db: Session, columns: Columns, *, skip_unknown: bool, **fields: Any) -> tuple[list[Decision], int]:
    """A row with these `fields` for each session, and the number of IDs or ranges that were skipped."""
    count = len(next(iter(columns.values())))
    if not 0 < count <= MAX_ROWS:
        raise BadInput(f"A decision takes from 1 to {MAX_ROWS:,} rows, and this one has {count:,}.")
    bitmaps, unknown = _locate_ids(db, columns[FRAME_ID]) if FRAME_ID in columns else _locate_ranges(db, columns)
    if unknown and not (skip_unknown and bitmaps):
        remedy = "Nothing was saved. If someone withdrew, add --skip-unknown (in Python, skip_unknown=True)."
        raise NotFound(
            f"The workspace lacks the frames of {counted(len(unknown), 'row')}, such as {unknown[0][:60]!r}. "
            + (remedy if bitmaps else "It has none of them: is this the right workspace?")
        )
    parts = [
        Decision(participant_id=participant, session_id=session, frames=FrameSet.from_bitmaps(own), **fields)
        for (participant, session), own in sorted(bitmaps.items())
    ]
    return parts, len(unknown)


def _locate_ids(db: Session, ids: Sequence[Any]) -> tuple[Bitmaps, list[str]]:
    for number, each in enumerate(ids, 1):
        if not (each and isinstance(each, str)):
            raise BadInput(f"Row {number} has {each!r:.60} where a frame_id belongs.")
    # What is no ID is read as one of no clip.
    parts = pc.extract_regex(pa.array(ids, pa.string()), ID_PATTERN)
    clip_ids = pc.struct_field(parts, "clip").fill_null("")
    frames = pc.struct_field(parts, "frame").fill_null("0").cast(pa.int64()).to_numpy()
    clips = _current_clips(db, pc.unique(clip_ids).to_pylist())
    which = pc.index_in(clip_ids, pa.array([clip[0] for clip in clips], pa.string())).fill_null(len(clips)).to_numpy()
    frame_counts = np.array([*(clip[-1] for clip in clips), 0])
    is_known = frames < frame_counts[which]
    bitmaps: Bitmaps = defaultdict(dict)
    packed = to_bitmaps(which[is_known], frames[is_known], frame_counts[:-1])
    for (_, participant, session, ordinal, _), bitmap in zip(clips, packed, strict=True):
        if bitmap:
            bitmaps[participant, session][ordinal] = bitmap
    return bitmaps, [ids[row] for row in np.flatnonzero(~is_known).tolist()]


def _current_clips(db: Session, clip_ids: Sequence[str]) -> list[Any]:
    """Decisions name a clip by its ordinal, so the frames of one that was recorded again must not stand for the new."""
    clips = select(Clip.id, RecordingSession.participant_id, Clip.session_id, Clip.ordinal, Clip.frame_count)
    clips = clips.join(Clip.session).where(~Clip.replaced)
    batches = (clip_ids[start : start + CLIPS_A_QUERY] for start in range(0, len(clip_ids), CLIPS_A_QUERY))
    return [row for batch in batches for row in db.connection().execute(clips.where(Clip.id.in_(batch))).all()]


def _locate_ranges(db: Session, columns: Columns) -> tuple[Bitmaps, list[str]]:
    clips_of, unknown = cache(partial(_clips, db)), []
    bitmaps: Bitmaps = defaultdict(lambda: defaultdict(int))
    ends = (columns.get(name) or columns["frame"] for name in RANGES[2:])
    for number, (session, clip, first, last) in enumerate(zip(columns["session"], columns["clip"], *ends, strict=True)):
        if not session:
            raise BadInput(f"Row {number + 1} names no session.")
        participant, ordinals, frame_counts = clips_of(str(session))
        if participant is None:
            unknown.append(str(session))
            continue
        try:
            ordinal = clip if isinstance(clip, int) else clip_ordinal(ordinals, str(clip))
            first, last = _frame_index(first), _frame_index(last)
            require_range(frame_counts, ordinal, first, last)
        except (BadInput, NotFound) as error:
            raise BadInput(f"Row {number + 1} ({session}): {error}") from error
        bitmaps[participant, session][ordinal] |= range_bits(first, last)
    return bitmaps, unknown


def _clips(db: Session, session_id: str) -> tuple[str | None, dict[str, int], dict[int, int]]:
    """The session's participant, its clips' ordinals by name, and their frame counts by ordinal."""
    clips = select(RecordingSession.participant_id, Clip.name, Clip.ordinal, Clip.frame_count).join(Clip.session)
    rows = db.execute(clips.where(Clip.session_id == session_id, ~Clip.replaced).order_by(Clip.ordinal)).all()
    participant = rows[0].participant_id if rows else None
    return participant, {row.name: row.ordinal for row in rows}, {row.ordinal: row.frame_count for row in rows}


def _frame_index(value: Any) -> int:
    if not isinstance(value, int | float) or value % 1:
        found = "empty" if value is None else f"{value!r:.60}"
        raise BadInput(f"A frame's index is a whole number, and this one is {found}.")
    return int(value)
