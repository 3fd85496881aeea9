"""Enrolling participants, and starting their sessions."""

from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from gazehatch.curator.storage.studies import newest_version
from gazehatch.schemas.audience import AUDIENCES, Audience
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.tables.base import random_id
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.studies import Participant


def enrol(
    db: Session, study_id: int, audience: Audience, face_audience: Audience = "team", **fields: Any
) -> Participant:
    if AUDIENCES.index(face_audience) > AUDIENCES.index(audience):
        raise BadInput(f"Faces cannot have the audience {face_audience!r} while the other data has {audience!r}.")
    fields |= {"audience": audience, "face_audience": face_audience}
    fields.setdefault("id", random_id("p"))
    version = newest_version(db, study_id)
    participant = Participant(study_id=study_id, protocol_version_id=version.id, **fields)
    db.add(participant)
    db.flush()
    return participant


def start_session(db: Session, participant: Participant, **fields: Any) -> RecordingSession:
    fields.setdefault("id", random_id("s"))
    last = db.scalar(select(func.max(RecordingSession.number)).where(RecordingSession.participant_id == participant.id))
    session = RecordingSession(
        study_id=participant.study_id, participant_id=participant.id, number=(last or 0) + 1, **fields
    )
    db.add(session)
    db.flush()
    return session
