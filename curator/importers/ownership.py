"""Which study and session a recording belongs to, by its content and what was imported before."""

import hashlib
import json
import unicodedata
from collections.abc import Collection
from pathlib import Path

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from gazehatch.curator.importers.checksums import Hashes
from gazehatch.curator.importers.importer import Recording
from gazehatch.curator.importers.known_stills import Stills, any_withdrawn, clips_sharing
from gazehatch.curator.privacy.erasure import media_mark
from gazehatch.curator.protocols.model import complete_protocol
from gazehatch.curator.storage.studies import create_study
from gazehatch.schemas.errors import Conflict
from gazehatch.schemas.protocol import Protocol
from gazehatch.schemas.tables.privacy import WithdrawnMedia
from gazehatch.schemas.tables.recordings import Clip, RecordingSession
from gazehatch.schemas.tables.studies import Study


class ImportRefused(Conflict):
    """One recording cannot join the study. The others of an import go ahead."""


def fingerprint_of(recording: Recording, hashes: dict[Path, str], participant: str | None) -> str:
    """Workspaces store it, so it must never change. It leaves out the conditions, which are corrected in place."""
    content: list[object] = [list(hashes.values()) if recording.stills else sorted(hashes.values())]
    if recording.setup is not None:
        content += [participant, recording.setup.model_dump(exclude_defaults=True)]
        content += [clip.log.model_dump(exclude_defaults=True) for clip in recording.clips if clip.log]
    return _sha256(content)


def find_import(
    db: Session, study_id: int, recording: Recording, hashes: Hashes
) -> tuple[RecordingSession | None, str]:
    """The session that holds this very recording, if there is one, and the fingerprint to store it under."""
    in_study = select(RecordingSession).filter_by(study_id=study_id)
    roles = (
        [hashes.get(clip.path) for clip in recording.clips],
        {name: hashes[path] for name, path in sorted(recording.screens.items())},
    )
    name = recording.participant
    spellings = [name and unicodedata.normalize(form, name) for form in ("NFC", "NFD")]
    for spelling in dict.fromkeys([*spellings, name]):
        fingerprint = fingerprint_of(recording, hashes, spelling)
        session = db.scalar(in_study.filter_by(import_sha256=fingerprint))
        if session and not hashes.stills and _roles(db, session) != roles:
            # The same files under each other's names, which the fingerprint alone does not tell apart.
            fingerprint = _sha256([fingerprint, roles])
            session = db.scalar(in_study.filter_by(import_sha256=fingerprint))
        if session:
            break
    return session, fingerprint


def _roles(db: Session, session: RecordingSession) -> tuple[list[str], dict[str, str]]:
    clips = db.scalars(select(Clip.media_sha256).filter_by(session_id=session.id).order_by(Clip.ordinal))
    return list(clips), {name: screen.sha256 for name, screen in session.screens.items()}


def _sha256(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def refuse_withdrawn(db: Session, media_hashes: Collection[str], stills: Stills) -> None:
    marked = exists().where(WithdrawnMedia.mark.in_(map(media_mark, media_hashes)))
    if db.scalar(select(marked)) or any_withdrawn(db, stills):
        raise ImportRefused("This footage is of someone who withdrew, so it was not imported. Delete it.")


def study_for(db: Session, name: str | None, synthetic: bool) -> Study:
    if name is None:
        name = "imported-synthetic" if synthetic else "imported"
    study = db.scalar(select(Study).filter_by(name=name)) or create_study(
        db, name, complete_protocol(Protocol()), synthetic=synthetic
    )
    if study.synthetic != synthetic:
        raise ImportRefused(
            f"Simulated and real data never mix, so this recording cannot join {name!r}. Use another study."
        )
    return study


def same_media(db: Session, study_id: int, media_hashes: Collection[str], stills: Stills) -> list[Clip]:
    clips = select(Clip).join(Clip.session).where(RecordingSession.study_id == study_id)
    in_order = clips.order_by(RecordingSession.started_at, Clip.session_id, Clip.ordinal)
    is_copy = Clip.id.in_(clips_sharing(db, study_id, stills)) if stills else Clip.media_sha256.in_(media_hashes)
    return list(db.scalars(in_order.where(is_copy)))
