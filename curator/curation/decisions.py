"""Recording and undoing decisions. Call `refresh_summaries` once the transaction has ended."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from gazehatch.curator.curation.flags import title_of
from gazehatch.curator.curation.precedence import FRAMES, scope_of
from gazehatch.curator.curation.study_checks import checks_of
from gazehatch.schemas.counting import counted
from gazehatch.schemas.errors import BadInput, Conflict, NotFound
from gazehatch.schemas.frame_set import bit_ranges
from gazehatch.schemas.tables.base import now
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.recordings import Clip, RecordingSession
from gazehatch.schemas.tables.studies import Participant
from gazehatch.schemas.tables.summaries import SessionSummary

MAX_NOTE_LENGTH = 2000
RELEASED_FIELDS = ("verdict", "flag", "clip_ordinal", "first_frame", "last_frame")


def decide(db: Session, decision: Decision) -> Decision:
    _validate_verdict(db, [decision])
    _validate_subject(db, decision)
    db.add(decision)
    _outdate_summaries(db, [decision])
    return decision


def decide_as_one(db: Session, parts: Sequence[Decision]) -> Sequence[Decision]:
    """Record a set of frames, given as a row for each session, under one ID. The frames are known to exist."""
    _validate_verdict(db, parts)
    present = db.scalars(select(func.count(RecordingSession.id)).where(sessions_of(parts))).one()
    if present < len(parts):
        raise Conflict("Someone whose frames these are has just withdrawn, so nothing was saved. Try again.")
    db.add(parts[0])
    db.flush()
    for part in parts:
        part.part_of, part.decided_at = parts[0].id, parts[0].decided_at
    db.add_all(parts)
    _outdate_summaries(db, parts)
    return parts


def find_parts(db: Session, number: int) -> Sequence[Decision]:
    """The rows of the decision that the log lists under this ID."""
    listed = (Decision.part_of == number) | ((Decision.id == number) & Decision.part_of.is_(None))
    if not (parts := 0 < number < 2**31 and db.scalars(select(Decision).where(listed).order_by(Decision.id)).all()):
        raise NotFound(f"There is no decision {number}. `gazehatch review log` lists them.")
    return parts


def undo(db: Session, number: int, undone_by: str) -> Sequence[Decision]:
    parts = find_parts(db, number)
    if parts[0].undone_at is not None:
        raise Conflict(f"{parts[0].undone_by} has already undone decision {number}.")
    newest_id = db.scalar(select(func.max(Decision.id)))
    # Undos with no decision between them are ordered by their times, which another server's clock must not upset.
    previous = db.scalar(select(func.max(Decision.undone_at)).filter_by(undone_after=newest_id)) or datetime.min
    undone_at = max(now(), previous + timedelta(microseconds=1))
    for part in parts:
        part.undone_by, part.undone_at, part.undone_after = undone_by, undone_at, newest_id
    _outdate_summaries(db, parts)
    return parts


def known_flag(name: str, checks: Collection[str]) -> str:
    if name not in checks:
        raise NotFound(f"There is no flag {name!r}. The flags are: {', '.join(checks)}.")
    return name


def history(db: Session, participant_ids: Iterable[str]) -> Sequence[Decision]:
    """Every decision about these people, undone ones included, newest first."""
    about_them = select(Decision).where(Decision.participant_id.in_(set(participant_ids)))
    return db.scalars(about_them.order_by(Decision.id.desc())).all()


def disputing(db: Session, decision: Decision) -> Sequence[Decision]:
    """The decisions in force, newest first, on everyone of whom another curator has said the opposite of this one."""
    alike = Decision.undone_at.is_(None), Decision.flag.is_not_distinct_from(decision.flag)
    opposed = Decision.verdict != decision.verdict, Decision.decided_by != decision.decided_by
    people = select(Decision.participant_id).where(*alike, *opposed).correlate(None)
    found = select(Decision).where(*alike, Decision.participant_id.in_(people))
    return db.scalars(found.order_by(Decision.id.desc())).all()


def touching(decisions: Iterable[Decision], participant_id: str, session_id: str | None) -> list[Decision]:
    """The decisions that bear on a session or, given none, on any session of the person."""
    return [
        each
        for each in decisions
        if each.participant_id == participant_id and (session_id is None or each.session_id in (None, session_id))
    ]


def by_participant(decisions: Iterable[Decision]) -> dict[str, list[Decision]]:
    """Someone without any has an empty list."""
    histories = defaultdict(list)
    for each in decisions:
        histories[each.participant_id].append(each)
    return histories


def change_count(decisions: Iterable[Decision]) -> int:
    """A number that goes up with every decision and every undo, so a page that sends it back shows what it had seen."""
    return sum(1 if each.undone_at is None else 2 for each in decisions)


def changes_in_order(decisions: Sequence[Decision]) -> list[tuple[Decision, bool]]:
    """Each decision, and with True each undo, oldest first. A page has seen the first `change_count` of them."""
    made = [((each.id, datetime.min), (each, False)) for each in decisions]
    undone = [((each.undone_after or each.id, each.undone_at), (each, True)) for each in decisions if each.undone_at]
    return [change for _, change in sorted(made + undone, key=lambda pair: pair[0])]


def frame_count(decisions: Sequence[Decision]) -> int | None:
    """How many frames these name, or None if any is on a whole clip or more."""
    if any(scope_of(each) != FRAMES for each in decisions):
        return None
    return sum(
        each.frames.count if each.frames else (each.last_frame or 0) - (each.first_frame or 0) + 1 for each in decisions
    )


def describe(decision: Decision, *other_parts: Decision) -> str:
    """A decision in words, such as `rejected frames 10 to 24 of clip 3`."""
    first, last = decision.first_frame, decision.last_frame
    subject = "the session" if decision.session_id else "the participant"
    if decision.frames:
        parts = (decision, *other_parts)
        sessions = len({each.session_id for each in parts})
        subject = counted(frame_count(parts) or 0, "frame") + (f" in {sessions:,} sessions" if sessions > 1 else "")
    elif decision.clip_ordinal is not None:
        frames = "" if first is None else f"frame {first} of " if first == last else f"frames {first} to {last} of "
        subject = f"{frames}clip {decision.clip_ordinal}"
    if decision.flag:
        return f"{'cleared' if decision.verdict == 'accept' else 'raised'} “{title_of(decision.flag)}” on {subject}"
    return f"{decision.verdict}ed {subject}"


def tell(decision: Decision) -> str:
    """Who decided what, on whom and why."""
    note = f" with the note “{decision.note}”" if decision.note else ""
    return f"{decision.decided_by} {describe(decision)} ({decision.session_id or decision.participant_id}){note}"


def tell_undo(decision: Decision) -> str:
    whom = decision.session_id or decision.participant_id
    return f"{decision.undone_by} undid the decision that {describe(decision)} ({whom})"


def released_decisions(decisions: Iterable[Decision]) -> list[dict[str, Any]]:
    """What a release's manifest says of them. A set of frames has an entry for each clip, with its `ranges`."""
    entries = []
    for decision in decisions:
        entry = {name: getattr(decision, name) for name in RELEASED_FIELDS}
        if not decision.frames:
            entries.append(entry)
            continue
        for ordinal, bitmap in decision.frames.bitmaps.items():
            ranges = [list(each) for each in bit_ranges(bitmap)]
            span = {"first_frame": ranges[0][0], "last_frame": ranges[-1][1]}
            entries.append(entry | {"clip_ordinal": ordinal, **span, "ranges": ranges})
    return entries


def sessions_of(decisions: Sequence[Decision]) -> ColumnElement[bool]:
    """Picks the sessions whose frames these decisions may change."""
    people = {each.participant_id for each in decisions if each.session_id is None}
    sessions = {each.session_id for each in decisions if each.session_id}
    return RecordingSession.id.in_(sessions) | RecordingSession.participant_id.in_(people)


def require_range(frame_counts: Mapping[int, int], ordinal: int, first_frame: int, last_frame: int) -> None:
    """`frame_counts` are those of a session's clips."""
    if ordinal not in frame_counts:
        raise NotFound(f"The session has no clip {ordinal}. Its clips are: {', '.join(map(str, frame_counts))}.")
    if not 0 <= first_frame <= last_frame < frame_counts[ordinal]:
        raise BadInput(f"Clip {ordinal} has frames 0 to {frame_counts[ordinal] - 1}. Give a range within them.")


def _outdate_summaries(db: Session, decisions: Sequence[Decision]) -> None:
    touched = select(RecordingSession.id).where(sessions_of(decisions))
    db.execute(update(SessionSummary).where(SessionSummary.session_id.in_(touched)).values(stale=True))


def _validate_verdict(db: Session, parts: Sequence[Decision]) -> None:
    """Its flag must be one of every study that it bears on."""
    decision, people = parts[0], {part.participant_id for part in parts}
    if decision.flag is not None:
        for study_id in set(db.scalars(select(Participant.study_id).where(Participant.id.in_(people)))):
            checks = checks_of(db, study_id)
            if not checks[known_flag(decision.flag, checks)].clearable and decision.verdict == "accept":
                raise BadInput(f"Frames with the flag {decision.flag} are never released, so it cannot be cleared.")
    if len(decision.note or "") > MAX_NOTE_LENGTH:
        raise BadInput(f"A note can have up to {MAX_NOTE_LENGTH:,} characters. Shorten it.")
    if "\0" in f"{decision.note}{decision.decided_by}":
        raise BadInput("A note or a name cannot hold a null character.")


def _validate_subject(db: Session, decision: Decision) -> None:
    if db.get(Participant, decision.participant_id) is None:
        raise NotFound(f"There is no participant {decision.participant_id!r}. They may have withdrawn.")
    if decision.session_id is not None:
        session = db.get(RecordingSession, decision.session_id)
        if session is None or session.participant_id != decision.participant_id:
            raise NotFound(f"{decision.participant_id} has no session {decision.session_id!r}.")
    if (decision.first_frame is None) != (decision.last_frame is None):
        raise BadInput("A range of frames needs its first and its last.")
    if decision.clip_ordinal is None:
        if decision.first_frame is not None:
            raise BadInput("Frames are counted within a clip, so say which clip.")
        return
    clips = select(Clip.ordinal, Clip.frame_count).filter_by(session_id=decision.session_id, replaced=False)
    frame_counts = dict(db.execute(clips.order_by(Clip.ordinal)).all())
    require_range(frame_counts, decision.clip_ordinal, decision.first_frame or 0, decision.last_frame or 0)
