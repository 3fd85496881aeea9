"""The frames that a table, a list or a file names, as the rows of one decision."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from sqlalchemy import select
from sqlalchemy.orm import Session

from gazehatch.curator.csv_reader import MissingColumn, read_rows
from gazehatch.curator.curation.bitmaps import to_bitmaps
from gazehatch.curator.curation.decisions import require_range
from gazehatch.curator.services.subjects import clip_ordinal
from gazehatch.curator.storage.frame_ids import INDEX_DIGITS
from gazehatch.schemas.counting import counted
from gazehatch.schemas.errors import BadInput, NotFound
from gazehatch.schemas.frame_set import FrameSet, range_bits
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.recordings import Clip, RecordingSession

MAX_ROWS = 2_000_000
CLIPS_A_QUERY = 5000
ID = "frame_id"
FRAME_ID = rf"^(?P<clip>\w+)-(?P<frame>[0-9]{{{INDEX_DIGITS}}}|[1-9][0-9]{{{INDEX_DIGITS},8}})$"
RANGES, SINGLES = ("session", "clip", "first_frame", "last_frame"), ("session", "clip", "frame")
LAYOUTS = ((ID,), RANGES, SINGLES)
NEEDS = "the column frame_id, or else session and clip with either frame or first_frame and last_frame"

Columns = dict[str, list[Any]]
"""The columns of one of the `LAYOUTS`."""
Bitmaps = dict[tuple[str, str], dict[int, int]]
"""By participant and session, and then by clip."""


def from_rows(rows: Any) -> Columns:
    """Takes an Arrow or pandas table, a column of IDs, or a list of IDs, dicts or tables."""
    if isinstance(rows, pa.Table | pa.RecordBatch):
        return {name: rows[name].to_pylist() for name in _layout(rows.column_names, "The table")}
    if hasattr(rows, "columns") and ID not in rows.columns and getattr(getattr(rows, "index", None), "name", "") == ID:
        return {ID: rows.index.tolist()}
    if hasattr(rows, "columns") or isinstance(rows, Mapping):
        return {name: _values(rows[name]) for name in _layout(list(getattr(rows, "columns", rows)), "The table")}
    items = _values(rows)
    if not any(map(_is_table, items)):
        return {ID: items}
    parts = [from_rows(item) for item in items]
    if any(part.keys() != parts[0].keys() for part in parts):
        raise BadInput("The rows name frames in different ways. Give each of them a frame_id.")
    return {name: [value for part in parts for value in part[name]] for name in parts[0]}


def from_file(path: Path) -> Columns:
    """Reads Parquet, CSV, or a text file with an ID on each line."""
    if not path.is_file():
        raise NotFound(f"There is no file {path}.")
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(b"PAR1"):
        try:
            return from_rows(pq.read_table(path, columns=list(_layout(pq.read_schema(path).names, path.name))))
        except (pa.ArrowInvalid, OSError) as error:
            raise BadInput(f"{path.name} is not a whole Parquet file: {error}") from error
    words = start.decode("utf-8-sig", "replace").split()
    if words and all(re.match(FRAME_ID, word.strip('"')) for word in words[:2]):
        return {ID: [row.cells["#1"] for row in read_rows(path, ["#1"], [])]}
    try:
        return {ID: [row.cells[ID] for row in read_rows(path, [ID], [])]}
    except MissingColumn as without_ids:
        ends = ("frame", "first_frame", "last_frame")
        try:
            rows = read_rows(path, ("session", "clip"), ends, optional=ends)
        except MissingColumn:
            raise BadInput(f"{without_ids} Ranges need {', '.join(RANGES)} instead.") from None
    return {name: [row.cells[name] for row in rows] for name in _layout(list(rows[0].cells), path.name)}


def decision_parts(db: Session, columns: Columns, *, skip_unknown: bool, **fields: Any) -> tuple[list[Decision], int]:
    """A row with these `fields` for each session, and the number of IDs or ranges that were skipped."""
    count = len(next(iter(columns.values())))
    if not 0 < count <= MAX_ROWS:
        raise BadInput(f"A decision takes from 1 to {MAX_ROWS:,} rows, and this one has {count:,}.")
    bitmaps, unknown = _locate_ids(db, columns[ID]) if ID in columns else _locate_ranges(db, columns)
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


def _layout(names: Sequence[Any], source: str) -> tuple[str, ...]:
    for layout in LAYOUTS:
        if set(layout) <= set(names):
            return layout
    raise BadInput(f"{source} needs {NEEDS}. It has: {', '.join(map(str, names[:20])) or 'no column'}.")


def _is_table(item: Any) -> bool:
    return not isinstance(item, str | bytes) and isinstance(item, Iterable | pa.Table | pa.RecordBatch)


def _values(column: Any) -> list[Any]:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column.to_pylist()
    if isinstance(column, str):
        return [column]
    values = column.tolist() if hasattr(column, "tolist") else column
    return list(values) if _is_table(values) else [values]


def _locate_ids(db: Session, ids: Sequence[Any]) -> tuple[Bitmaps, list[str]]:
    for number, each in enumerate(ids, 1):
        if not (each and isinstance(each, str)):
            raise BadInput(f"Row {number} has {each!r:.60} where a frame_id belongs.")
    # What is no ID is read as one of no clip.
    parts = pc.extract_regex(pa.array(ids, pa.string()), FRAME_ID)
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
