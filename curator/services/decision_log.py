"""Decisions as a curator reads them: one entry for each, however many sessions it spans."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from gazehatch.curator.curation.decisions import describe, find_parts, frame_count
from gazehatch.curator.curation.overruling import extent_of, index_opposites, overrulers, remainder
from gazehatch.curator.services.listings import Rows, utc_text
from gazehatch.curator.services.subjects import columns_of
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.frame_set import bit_ranges
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.studies import Participant


def decision_rows(workspace: Workspace, study_id: int) -> Rows:
    """The study's log, oldest first. A set of frames names a participant or a session only if it has just one."""
    in_order = select(Decision).join(Participant).where(Participant.study_id == study_id).order_by(Decision.id)
    with workspace.reading() as db:
        decisions = db.scalars(in_order).all()
    opposites, rows = index_opposites(decisions), []
    for parts in _by_number(decisions):
        first = parts[0]
        overruled, by = _overruled(parts, opposites)
        rows.append(
            {
                "id": first.number,
                "participant": _only(each.participant_id for each in parts),
                "session": _only(each.session_id for each in parts),
                "clip": first.clip_ordinal,
                "first_frame": first.first_frame,
                "last_frame": first.last_frame,
                "flag": first.flag,
                "verdict": first.verdict,
                "note": first.note,
                "decided_by": first.decided_by,
                "decided_at": utc_text(first.decided_at),
                "undone_by": first.undone_by,
                "undone_at": utc_text(first.undone_at),
                "description": describe(*parts),
                "frames": frame_count(parts),
                "overruled": overruled,
                "overruled_by": " ".join(map(str, sorted({each.number for each in by}))) or None,
            }
        )
    return rows


def logged(db: Session, decisions: Sequence[Decision]) -> list[dict[str, Any]]:
    """For the page of their session or person. `other_sessions` counts those that an undo also reaches."""
    opposites, groups, entries = index_opposites(decisions), _by_number(decisions), []
    spans = select(Decision.part_of, func.count(Decision.session_id.distinct())).group_by(Decision.part_of)
    sets = {each.part_of for each in decisions if each.part_of}
    session_counts = dict(db.execute(spans.where(Decision.part_of.in_(sets))).all()) if sets else {}
    for parts in groups:
        overruled, by = _overruled(parts, opposites)
        sessions = {each.session_id for each in parts}
        entries.append(
            columns_of(parts[0])
            | {
                "id": parts[0].number,
                "session_id": _only(sessions),
                "description": describe(*parts),
                "other_sessions": session_counts.get(parts[0].part_of, 1) - len(sessions),
                "overruled": overruled,
                "overruled_by": list(dict.fromkeys(each.decided_by for each in by)),
            }
        )
    return entries


def decided_ranges(workspace: Workspace, number: int) -> Rows:
    """The frames of one decision, in the columns that `frame_lists` reads."""
    with workspace.reading() as db:
        parts = find_parts(db, number)
    if frame_count(parts) is None:
        raise BadInput(f"Decision {number} {describe(*parts)}, and names no frames.")
    return [
        {"session": part.session_id, "clip": ordinal, "first_frame": first, "last_frame": last}
        for part in parts
        for ordinal, bitmap in extent_of(part).bitmaps.items()
        for first, last in bit_ranges(bitmap)
    ]


def _by_number(decisions: Iterable[Decision]) -> list[list[Decision]]:
    groups = defaultdict(list)
    for each in decisions:
        groups[each.number].append(each)
    return list(groups.values())


def _only(values: Iterable[str | None]) -> str | None:
    first, *others = set(values)
    return None if others else first


def _overruled(
    parts: Sequence[Decision], opposites: Callable[[Decision], list[Decision]]
) -> tuple[str | None, list[Decision]]:
    """`wholly`, `partly` or None, and by which decisions."""
    by = [later for each in parts if not each.undone_at for later in overrulers(each, opposites(each))]
    if not by:
        return None, []
    return "partly" if any(remainder(each, opposites(each)) for each in parts) else "wholly", by
