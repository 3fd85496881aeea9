"""What a decision is about."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from gazehatch.curator.curation.overruling import verdict_on_whole
from gazehatch.curator.privacy.identity import find_participant, has_clips, other_enrolments
from gazehatch.schemas.contract import Contract
from gazehatch.schemas.errors import BadInput, NotFound
from gazehatch.schemas.tables.base import Base
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.recordings import Clip, RecordingSession
from gazehatch.schemas.tables.summaries import ReviewStatus

FRAME_RANGE = re.compile(r"(\d{1,9})(?:\s*(?:-|\.\.)\s*(\d{1,9}))?")


class Subject(Contract):
    """A participant, a session, a clip or a range of frames. As text it is the JSON that a form sends back."""

    participant_id: str
    session_id: str | None = None
    clip_ordinal: int | None = None
    first_frame: int | None = None
    last_frame: int | None = None
    seen: int | None
    """The `change_count` of the decisions on it when the page was made. None from a script, which saw no page."""

    def __str__(self) -> str:
        return self.model_dump_json(exclude_none=True)


def find_subject(db: Session, name: str, study: str | None, clip: str | None, frames: str | None) -> Subject:
    """The subject that a person would type in these words."""
    session = db.get(RecordingSession, name)
    try:
        participant_id = session.participant_id if session else find_participant(db, name, study).id
    except NotFound as error:
        raise NotFound(f"There is no session or participant {name!r}. `gazehatch review list` names them.") from error
    is_by_id = not session and name != participant_id
    if is_by_id and (others := db.scalars(other_enrolments(participant_id).where(has_clips())).all()):
        raise BadInput(f"{name!r} recorded as {participant_id} and {', '.join(others)}. Decide on each pseudonym.")
    subject: dict[str, Any] = {"participant_id": participant_id, "session_id": session and session.id}
    if clip is not None:
        if session is None:
            raise BadInput(f"{name!r} is a participant, and a clip belongs to a session. Give the session's ID.")
        ordinals = dict(db.execute(select(Clip.name, Clip.ordinal).filter_by(session_id=session.id)).all())
        subject["clip_ordinal"] = clip_ordinal(ordinals, clip)
    if frames is not None:
        if not (match := FRAME_RANGE.fullmatch(frames.strip())):
            raise BadInput(f"{frames!r} is not a range of frames. Write one number, or the first and last as in 10-24.")
        subject |= {"first_frame": int(match[1]), "last_frame": int(match[2] or match[1])}
    return Subject(**subject, seen=None)


def clip_ordinal(ordinals: Mapping[str, int], clip: str) -> int:
    """Of a clip that is given by its name or its number. `ordinals` are the session's, by name."""
    if clip in ordinals:
        return ordinals[clip]
    # pandas writes a column of whole numbers with a point if it ever had a gap.
    if not (number := clip.removesuffix(".0")).isdecimal():
        raise NotFound(f"The session has no clip {clip!r}. Its clips are: {', '.join(ordinals)}.")
    return int(number)


def merged_ranges(subjects: Iterable[Subject]) -> list[Subject]:
    """Each subject once, with frames that follow each other as one range."""
    merged: list[Subject] = []
    for subject in dict.fromkeys(subjects):
        if merged and _continues(merged[-1], subject):
            subject = merged.pop().model_copy(update={"last_frame": subject.last_frame})
        merged.append(subject)
    return merged


def columns_of(row: Base) -> dict[str, Any]:
    return {column.name: getattr(row, column.name) for column in row.__table__.c}


def shown_verdict(decisions: Iterable[Decision], standing: int) -> dict[str, Any] | None:
    """The decision to name beside a session's status: the one on all of it, unless its parts have outweighed that."""
    decision = verdict_on_whole(decisions)
    return columns_of(decision) if decision and f"{decision.verdict}ed" == ReviewStatus(standing).name else None


def _continues(before: Subject, after: Subject) -> bool:
    same_clip = (before.session_id, before.clip_ordinal) == (after.session_id, after.clip_ordinal)
    return same_clip and before.last_frame is not None and after.first_frame == before.last_frame + 1
