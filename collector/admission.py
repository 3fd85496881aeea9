"""Who may join and record, and the refusals that say why not. The page shows the study's own text for each code.

A person has one seat under the study's cap, and one enrolment that records.
"""

from datetime import timedelta

from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session

from gazehatch.curator.privacy.identity import has_clips
from gazehatch.curator.storage.studies import newest_version
from gazehatch.schemas.errors import GazehatchError
from gazehatch.schemas.protocol_texts import PAGE_TEXTS
from gazehatch.schemas.tables.base import now
from gazehatch.schemas.tables.studies import Participant, Study
from gazehatch.schemas.tables.visits import Visit

STATUS = {
    "unknown_participant": 401,
    "closed": 403,
    "full": 403,
    "unknown_study": 404,
    "taken_part": 409,
    "consent_changed": 409,
    "unexpected": 500,
    "server_full": 507,
}
SEAT_HELD_FOR = timedelta(hours=1)
"""How long a seat is kept after the last step of someone who has recorded nothing. A clip holds the seat for good."""


class Refusal(GazehatchError):
    def __init__(self, code: str, message: str = "", status: int = 0) -> None:
        super().__init__(message or PAGE_TEXTS[f"problem_{code}"])
        self.code, self.status = code, status or STATUS[code]


def why_not_join(db: Session, study: Study, person_id: str | None = None) -> str | None:
    """The code of the refusal, if any. `person_id` is of someone who has enrolled before."""
    if study.closed and not (person_id and study.keeps_enrolled):
        return "closed"
    if person_id and _recording_enrolment(db, person_id):
        return "taken_part"
    return None if _has_room(db, study.id, person_id) else "full"


def why_not_record(db: Session, visit: Visit) -> str | None:
    """Of a person's enrolments, the first to store a clip goes on. So typing their ID cannot shut them out."""
    person_id = visit.participant.person_id
    if recording := _recording_enrolment(db, person_id):
        return None if recording == visit.participant_id else "taken_part"
    return None if _has_room(db, visit.study_id, person_id) else "full"


def admit(db: Session, visit: Visit) -> None:
    """Refuse someone who may not record. Call it before `Visit.reach`, which takes a lapsed seat again."""
    if reason := why_not_record(db, visit):
        raise Refusal(reason)


def _recording_enrolment(db: Session, person_id: str) -> str | None:
    # Older workspaces can hold several that have recorded.
    recorded = select(Participant.id).join(Visit).where(Participant.person_id == person_id, has_clips())
    return db.scalar(recorded.order_by(Visit.finished_at.is_(None), Participant.created_at.desc()).limit(1))


def _has_room(db: Session, study_id: int, person_id: str | None) -> bool:
    cap = newest_version(db, study_id).protocol.recruiting.cap
    if cap is None or (person_id and db.scalar(_holders(study_id).where(Participant.person_id == person_id))):
        return True
    return db.scalars(select(func.count()).select_from(_holders(study_id).subquery())).one() < cap


def _holders(study_id: int) -> Select[str]:
    is_active = exists().where(Visit.participant_id == Participant.id, Visit.active_at > now() - SEAT_HELD_FOR)
    return select(Participant.person_id).filter_by(study_id=study_id).where(has_clips() | is_active).distinct()
