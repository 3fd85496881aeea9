"""Who takes part in the studies: their sessions, their consent and their withdrawals."""

from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import aliased

from gazehatch.curator.curation.decisions import change_count, history
from gazehatch.curator.curation.overview import STEP_TITLES
from gazehatch.curator.curation.tallies import study_totals
from gazehatch.curator.privacy import gate
from gazehatch.curator.privacy.consent import as_html
from gazehatch.curator.privacy.identity import other_enrolments
from gazehatch.curator.services.decision_log import logged
from gazehatch.curator.services.listings import consent_rows
from gazehatch.curator.services.paging import Page
from gazehatch.curator.services.queue import Queue, given_names, people_called, queue_rows
from gazehatch.curator.services.subjects import Subject
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.errors import NotFound
from gazehatch.schemas.tables.privacy import Withdrawal
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.studies import Identity, Participant
from gazehatch.schemas.tables.summaries import SessionSummary
from gazehatch.schemas.tables.visits import Visit

Record = dict[str, Any]


def digest(workspace: Workspace, study_id: int, sessions: int) -> Record:
    """A study's number of people, its tallies, and the first `sessions` of its review queue."""
    with workspace.reading() as db:
        people = db.scalar(select(func.count(Participant.person_id.distinct())).where(Participant.study_id == study_id))
        first = queue_rows(db, Queue(study_id).summaries(db, limit=sessions))
    return {"people": people, "first": first, "tallies": study_totals(workspace, study_id).tallies}


def listing(workspace: Workspace, study_id: int, search: str, number: int, size: int) -> tuple[list[Record], Page]:
    """One page of enrolments, newest first. `search` is part of a pseudonym or an ID, or empty."""
    chosen = select(Participant.id).where(
        people_called(study_id, search) if search else Participant.study_id == study_id
    )
    newest_first = (Participant.created_at.desc(), Participant.id)
    own = RecordingSession.participant_id == Participant.id
    same = aliased(Participant)
    columns = select(
        Participant.id,
        Participant.created_at,
        Participant.audience,
        Visit.step,
        select(func.count()).where(same.person_id == Participant.person_id).correlate(Participant).label("enrolments"),
        select(func.min(Identity.value)).where(Identity.participant_id == Participant.id).label("known_as"),
        select(func.count()).where(own).label("sessions"),
        select(func.sum(SessionSummary.usable_frames)).join(RecordingSession).where(own).label("usable"),
    ).outerjoin_from(Participant, Visit)
    with workspace.reading() as db:
        page = Page.nearest(number, size, db.scalars(chosen.with_only_columns(func.count(Participant.id))).one())
        on_page = chosen.order_by(*newest_first).offset(page.offset).limit(size).correlate(None)
        rows = db.execute(columns.where(Participant.id.in_(on_page)).order_by(*newest_first))
        return [row._asdict() | {"reached": STEP_TITLES.get(row.step, "Imported")} for row in rows], page


def withdrawals(workspace: Workspace, study_id: int, limit: int) -> list[Record]:
    """The latest first."""
    listed = select(Withdrawal.participant_id, Withdrawal.withdrawn_at).filter_by(study_id=study_id)
    with workspace.reading() as db:
        return [row._asdict() for row in db.execute(listed.order_by(Withdrawal.withdrawn_at.desc()).limit(limit))]


def profile(workspace: Workspace, participant_id: str) -> Record:
    """All that is known of an enrolment. Of one that was withdrawn, that is its `withdrawal` and its `study_id`."""
    with workspace.reading() as db:
        if withdrawal := db.execute(select(Withdrawal.__table__).filter_by(participant_id=participant_id)).first():
            return {"study_id": withdrawal.study_id, "withdrawal": withdrawal._asdict()}
        person = db.execute(select(Participant.__table__).filter_by(id=participant_id)).first()
        if person is None:
            raise NotFound("There is no such participant.")
        own = select(RecordingSession, SessionSummary).outerjoin(SessionSummary).order_by(RecordingSession.number)
        sessions = db.execute(own.where(RecordingSession.participant_id == person.id)).all()
        identities = select(Identity.kind, Identity.value).filter_by(participant_id=person.id)
        decisions = history(db, [person.id])
        return {
            "study_id": person.study_id,
            "person": person._asdict(),
            "name": given_names(db, [person.id])[person.id],
            "protocol_version": db.get_one(Participant, person.id).protocol_version.number,
            "identities": [row._asdict() for row in db.execute(identities)],
            "others": db.scalars(other_enrolments(person.id)).all(),
            "consent": person.consent_text and as_html(person.consent_text),
            "rows": queue_rows(db, [summary for _, summary in sessions if summary]),
            "unprocessed": [{"id": each.id, "number": each.number} for each, summary in sessions if not summary],
            "decisions": logged(db, decisions),
            "target": Subject(participant_id=person.id, seen=change_count(decisions)),
        }


def consent_register(workspace: Workspace, study_id: int, location: str) -> list[Record]:
    """A row an enrolment. `location` is how a withdrawal will name this copy."""
    with workspace.reading() as db:
        rows = consent_rows(db, study_id)
    gate.admit(workspace, [row["participant"] for row in rows if not row["withdrawn_at"]], location)
    return rows
