"""The files that the database says there are, one person at a time so that memory stays flat."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from gazehatch.curator.storage.screen_files import original_key
from gazehatch.schemas.sources import WHOLE_FACE_FILES
from gazehatch.schemas.tables.recordings import Clip, DerivedFile, RecordingSession
from gazehatch.schemas.tables.releases import ReleaseFile
from gazehatch.schemas.tables.screens import Screen
from gazehatch.schemas.tables.studies import Participant

UNLISTED_FOLDERS = ("screens/starter/", "screens/sized/")
"""Filled on demand, with no row in the database."""


@dataclass(frozen=True, order=True)
class Problem:
    key: str
    kind: Literal["missing", "altered", "orphan", "database"]
    derived_from: str | None = None


@dataclass(frozen=True)
class Expected:
    sha256: str
    derived_from: str | None = None
    """The session whose processing can make the file again."""
    may_be_gone: bool = False

    def judge(self, key: str, found_sha256: str | None) -> Problem | None:
        if found_sha256 == self.sha256 or (found_sha256 is None and self.may_be_gone):
            return None
        return Problem(key, "altered" if found_sha256 else "missing", self.derived_from)


def files_of(db: Session, owner: str | None) -> dict[str, Expected]:
    """By key: a participant's files or, given None, those that belong to no one person."""
    return _person_files(db, owner) if owner else _common_files(db)


def _person_files(db: Session, participant_id: str) -> dict[str, Expected]:
    person = db.get(Participant, participant_id)
    if person is None:
        return {}
    faces_erased = person.faces_erased_at is not None
    is_theirs = RecordingSession.participant_id == participant_id
    found = _release_files(db, participant_id)
    for clip in db.scalars(select(Clip).join(Clip.session).where(is_theirs)):
        found[clip.media_key] = Expected(clip.media_sha256, may_be_gone=faces_erased)
        if clip.log_key and clip.log_sha256:
            found[clip.log_key] = Expected(clip.log_sha256)
    for screens in db.scalars(select(RecordingSession.screens).where(is_theirs)):
        found |= {screen.key: Expected(screen.sha256) for screen in screens.values() if screen.as_shown}
    for file in db.scalars(select(DerivedFile).join(RecordingSession).where(is_theirs)):
        is_erased_face = faces_erased and file.key.endswith(WHOLE_FACE_FILES)
        found[file.key] = Expected(file.sha256, None if faces_erased else file.session_id, is_erased_face)
    return found


def _common_files(db: Session) -> dict[str, Expected]:
    screens = {original_key(sha256): Expected(sha256) for sha256 in db.scalars(select(Screen.sha256))}
    return screens | _release_files(db, None)


def _release_files(db: Session, participant_id: str | None) -> dict[str, Expected]:
    files = db.execute(select(ReleaseFile.key, ReleaseFile.sha256).filter_by(participant_id=participant_id))
    return {key: Expected(sha256) for key, sha256 in files}
