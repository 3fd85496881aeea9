"""Creating, finding and revising studies."""

import re

from sqlalchemy import ColumnElement, exists, select, true, update
from sqlalchemy.orm import Session

from gazehatch.schemas.errors import BadInput, Conflict, NotFound
from gazehatch.schemas.protocol import Protocol
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.studies import Participant, ProtocolVersion, Study
from gazehatch.schemas.tables.summaries import SessionSummary

NAME_PATTERN = re.compile(r"\w[\w .-]{0,63}")


def create_study(db: Session, name: str, protocol: Protocol, *, synthetic: bool = False) -> Study:
    if not NAME_PATTERN.fullmatch(name):
        raise BadInput(f"{name!r} cannot name a study. Use up to 64 letters, digits, spaces, dots and hyphens.")
    if db.scalar(select(exists().where(Study.name == name))):
        raise Conflict(f"A study named {name!r} already exists. Choose another name.")
    study = Study(name=name, synthetic=synthetic)
    db.add(study)
    db.flush()
    db.add(ProtocolVersion(study_id=study.id, number=1, protocol=protocol))
    db.flush()
    return study


def find_study(db: Session, name: str | None, *, fits: ColumnElement[bool] | None = None) -> Study:
    """The study of that name or, given none, the only study there is or the only one that `fits`."""
    studies = db.scalars(select(Study).order_by(Study.name)).all()
    if not studies:
        raise NotFound("This workspace has no study yet. Create one with `gazehatch study create NAME`.")
    choices = ", ".join(study.name for study in studies)
    if name is not None:
        studies = [study for study in studies if study.name == name]
        if not studies:
            raise NotFound(f"There is no study named {name!r}. The studies are: {choices}.")
    elif fits is not None:
        studies = db.scalars(select(Study).where(fits)).all() or studies
    if len(studies) > 1:
        raise BadInput(f"Say which study with --study: {choices}.")
    return studies[0]


def in_study(db: Session, name: str | None) -> ColumnElement[bool]:
    """Picks the sessions of one study or, given no name, of all."""
    return true() if name is None else RecordingSession.study_id == find_study(db, name).id


def newest_version(db: Session, study_id: int) -> ProtocolVersion:
    versions = select(ProtocolVersion).where(ProtocolVersion.study_id == study_id)
    return db.scalars(versions.order_by(ProtocolVersion.number.desc()).limit(1)).one()


def current_protocol(db: Session, study_id: int) -> Protocol:
    return newest_version(db, study_id).protocol


def revise_protocol(db: Session, study_id: int, protocol: Protocol) -> ProtocolVersion:
    """Change a study's protocol. Once someone has taken part under the newest version, this makes another."""
    version, before = newest_version(db, study_id), current_protocol(db, study_id)
    if protocol.to_stored() == before.to_stored():
        return version
    if db.scalar(select(exists().where(Participant.study_id == study_id))):
        version = ProtocolVersion(study_id=study_id, number=version.number + 1)
        db.add(version)
    version.protocol = protocol
    if dict(protocol.thresholds) != dict(before.thresholds):
        db.execute(update(SessionSummary).where(SessionSummary.study_id == study_id).values(stale=True))
    db.flush()
    return version


def find_recorded_study(db: Session, name: str | None) -> Study:
    """The named study or, given no name, the only one that has sessions."""
    return find_study(db, name, fits=exists().where(RecordingSession.study_id == Study.id))
