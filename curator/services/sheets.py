"""Contact sheets: the frames that carry one flag, or the usable ones, a hundred at a time."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select

from gazehatch.curator.curation.added_columns import column_sets, is_number
from gazehatch.curator.curation.check import Check
from gazehatch.curator.curation.decisions import change_count, history, known_flag, touching
from gazehatch.curator.curation.frame_filters import from_expression
from gazehatch.curator.curation.judged import SessionRecord, judged_frames, load_sessions
from gazehatch.curator.curation.player_images import tiles
from gazehatch.curator.curation.study_checks import checks_of
from gazehatch.curator.curation.summary import refresh_summaries
from gazehatch.curator.curation.tallies import study_totals
from gazehatch.curator.query.catalogue import read_catalogue
from gazehatch.curator.query.filtering import in_order
from gazehatch.curator.query.loading import load
from gazehatch.curator.query.running import plan_query, ranked
from gazehatch.curator.services.queue import given_names, recount
from gazehatch.curator.services.subjects import Subject
from gazehatch.curator.storage.frame_ids import frame_ids
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.errors import NotFound
from gazehatch.schemas.sources import ProcessedSession
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.summaries import SessionSummary, SessionTerm

SHEET_FRAMES = 100
SHEET_SESSIONS = 10
"""In recorded order. Each is read and judged whole, so this bounds a sheet's time."""
USABLE: Check[Any] = Check(
    "usable", "", "These frames go into a release.", lambda frames, _: frames["usable"], clearable=False
)


@dataclass(frozen=True)
class Position:
    """Where a sheet begins. It names a frame and no page number, so deciding on one sheet skips nothing on the next."""

    start: str = ""
    """A session's ID."""
    row: int = 0
    value: float | None = None
    """In a sorted sheet, that frame's value."""


class Shown(NamedTuple):
    record: SessionRecord
    row: int
    value: float | None = None


class Tile(NamedTuple):
    row: int
    image: bytes
    subject: Subject
    whose: str
    value: float | None


def contact_sheet(
    workspace: Workspace, study_id: int, flag: str, only: str | None, position: Position, sort: str = ""
) -> dict[str, Any]:
    """In the session `only`, or else in the study. `sort` is an added column, and after `-` the highest is first."""
    with workspace.reading() as db:
        checks = {USABLE.name: USABLE} | checks_of(db, study_id)
        check = checks[known_flag(flag, checks)]
        sortable = [each.name for columns in column_sets(db).values() for each in columns if _sorts(each.type)]
    if sort and sort.removeprefix("-") not in sortable:
        raise NotFound(f"There is no added column {sort.removeprefix('-')!r} to sort by. It may have been removed.")
    if sort:
        shown = _sorted(workspace, study_id, flag, only, position, sort)
        following = _position_of(shown[SHEET_FRAMES]) if len(shown) > SHEET_FRAMES else None
    else:
        shown, following = _as_recorded(workspace, study_id, flag, only, position)
    found = _tiles(workspace, shown[:SHEET_FRAMES], check.shown_in_face)
    groups = [found] if sort else [list(own) for _, own in groupby(found, lambda tile: tile.subject.session_id)]
    counts = {name: count for name, count in _counts(workspace, study_id, only).items() if count and name in checks}
    about = {"check": check, "sortable": sortable, "counts": counts}
    return about | {"groups": groups if found else [], "following": following and vars(following)}


def _sorts(type: pa.DataType) -> bool:
    return is_number(type) or type == pa.bool_()


def _position_of(frame: Shown) -> Position:
    return Position(frame.record.processed.session, frame.row, frame.value)


def _counts(workspace: Workspace, study_id: int, only: str | None) -> dict[str, int]:
    if only:
        refresh_summaries(workspace, RecordingSession.id == only)
        with workspace.reading() as db:
            summary = db.get(SessionSummary, only)
        return {USABLE.name: summary.usable_frames, **summary.flag_counts} if summary else {}
    recount(workspace, study_id)
    tallies = study_totals(workspace, study_id).tallies
    return {USABLE.name: tallies.get("frames", {}).get("usable", 0), **tallies.get("flags", {})}


def _as_recorded(
    workspace: Workspace, study_id: int, flag: str, only: str | None, position: Position
) -> tuple[list[Shown], Position | None]:
    has_flag = select(SessionTerm).filter_by(session_id=SessionSummary.session_id, kind="flag", value=flag).exists()
    candidates = (
        select(SessionSummary.session_id)
        .where(SessionSummary.stale | (SessionSummary.usable_frames > 0 if flag == USABLE.name else has_flag))
        .where(SessionSummary.session_id >= position.start)
        .where(SessionSummary.study_id + 0 == study_id)  # The sum keeps SQLite on the index that is in order.
        .order_by(SessionSummary.session_id)
    )
    with workspace.reading() as db:
        session_ids = [only] if only else db.scalars(candidates.limit(SHEET_SESSIONS + 1)).all()
        chosen = (each for each in load_sessions(db, RecordingSession.id.in_(session_ids)) if each.study_id == study_id)
        records = sorted(chosen, key=lambda record: session_ids.index(record.processed.session))
    shown: list[Shown] = []
    for index, record in enumerate(records):
        if index == SHEET_SESSIONS:
            return shown, Position(record.processed.session)
        rows = np.flatnonzero(judged_frames(workspace.files, record)[flag].to_numpy())
        rows = rows[rows >= (position.row if record.processed.session == position.start else 0)]
        shown += [Shown(record, row) for row in rows[: SHEET_FRAMES + 1].tolist()]
        if len(shown) > SHEET_FRAMES:
            return shown, _position_of(shown[SHEET_FRAMES])
    return shown, None


def _sorted(
    workspace: Workspace, study_id: int, flag: str, only: str | None, position: Position, sort: str
) -> list[Shown]:
    """One more than a sheet holds. Frames without a value are left out."""
    name, descending = sort.removeprefix("-"), sort.startswith("-")
    with workspace.reading() as db:
        catalogue = read_catalogue(db, study_id)
    value = pc.field(name).cast(pa.float64(), safe=False)
    conditions = [value.is_valid()]
    if position.value is not None:
        beyond = value < position.value if descending else value > position.value
        conditions.append(beyond | (value == position.value))
        conditions.append(beyond | _from_frame_on(workspace, list(catalogue.sessions), position))
    where = {flag: True} | ({"session": only} if only else {})
    query = plan_query(catalogue, where, [name], sort_by=name, descending=descending, limit=SHEET_FRAMES + 1)
    more = [from_expression(each, catalogue.schema) for each in conditions]
    query.filter.conditions = in_order(catalogue, [*more, *query.filter.conditions])
    picks, order = ranked(workspace, query)
    values = load(workspace, catalogue, picks, [name])[name].to_pylist() if picks else []
    frames = [(pick.record, row) for pick in picks for row in pick.rows.tolist()]
    return [Shown(*frames[index], float(values[index])) for index in order]


def _from_frame_on(workspace: Workspace, in_order: list[str], position: Position) -> pc.Expression:
    """Among frames of equal value, which keep their recorded order."""
    with workspace.reading() as db:
        session = db.scalar(select(RecordingSession.processed).filter_by(id=position.start))
    if session is None or position.start not in in_order:
        return pc.scalar(True)
    later = pc.field("session").isin(pa.array(in_order[in_order.index(position.start) + 1 :], pa.string()))
    return later | pc.field("frame_id").isin(frame_ids(session, slice(position.row, None)))


def _tiles(workspace: Workspace, shown: list[Shown], whole_face: bool) -> list[Tile]:
    by_session: dict[str, list[Shown]] = {}
    for frame in sorted(shown, key=lambda frame: frame.row):
        by_session.setdefault(frame.record.processed.session, []).append(frame)
    people = {frame.record.processed.participant for frame in shown}
    with workspace.reading() as db:
        names, decisions = given_names(db, people), history(db, people)
    found = {}
    for session_id, frames in by_session.items():
        record, rows = frames[0].record, [frame.row for frame in frames]
        session = record.processed
        subjects = _subjects(session, rows, change_count(touching(decisions, session.participant, session_id)))
        whose = f"{names[session.participant]} · session {record.number}"
        for frame, image, subject in zip(
            frames, tiles(workspace.files, session, rows, whole_face), subjects, strict=True
        ):
            found[session_id, frame.row] = Tile(frame.row, image, subject, whose, frame.value)
    return [found[frame.record.processed.session, frame.row] for frame in shown]


def _subjects(session: ProcessedSession, rows: list[int], seen: int) -> list[Subject]:
    positions = [(clip.ordinal, frame) for clip in session.clips for frame in range(clip.frame_count)]
    whose = {"participant_id": session.participant, "session_id": session.session, "seen": seen}
    return [
        Subject(**whose, clip_ordinal=ordinal, first_frame=frame, last_frame=frame)
        for ordinal, frame in (positions[row] for row in rows)
    ]
