"""A study's own checks as every process sees them: the flags that a user's function left in the database."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from gazehatch.curator.curation.check import Check, Finding, Frames
from gazehatch.curator.curation.checks import CHECKS
from gazehatch.curator.storage.packed_columns import unpack
from gazehatch.schemas.sources import ProcessedSession
from gazehatch.schemas.tables.columns import StudyCheck, StudyCheckFlags
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.workspace import Setting

INSTALLED_CHECKS = "installed_checks"


@dataclass(frozen=True)
class StoredCheck:
    """One check, with what it found in one session."""

    name: str
    reason: str
    disqualifies: bool
    content: bytes | None = None
    is_current: bool = False
    """False where the function has not seen the session as it is now. What it flagged before stays flagged."""

    def as_check(self, session: ProcessedSession | None = None) -> Check[Any]:
        def find(frames: Frames, _: object) -> np.ndarray:
            if not (self.content and session):
                return np.zeros(frames.count, bool)
            return unpack(self.content, session).column(0).fill_null(False).to_numpy()

        def findings(*_: object) -> Iterator[Finding]:
            if not self.is_current:
                reason = f"The study's check {self.name} has yet to see these frames. Run `add_check` again in Python."
                yield Finding(f"{self.name}_not_run", reason, holds=self.disqualifies)

        meaning = self.reason.removesuffix(".")
        return Check(self.name, meaning, self.reason, find, findings=findings, disqualifies=self.disqualifies)

    @property
    def field(self) -> pa.Field:
        """The flag's column, from which `checks_in` knows the check again."""
        return pa.field(self.name, pa.bool_(), metadata={"reason": self.reason, "disqualifies": str(self.disqualifies)})


def stored_checks(
    db: Session, *where: ColumnElement[bool]
) -> Callable[[int, ProcessedSession], tuple[StoredCheck, ...]]:
    """A look-up by study ID and result, for the sessions that `where` picks."""
    by_study = defaultdict(list)
    for check in _declared(db):
        by_study[check.study_id].append(check)
    rows = select(StudyCheckFlags).join(RecordingSession).join(RecordingSession.participant).where(*where)
    found = {(row.check_id, row.session_id): row for row in db.scalars(rows)} if by_study else {}

    def of_session(check: StudyCheck, session: ProcessedSession) -> StoredCheck:
        row = found.get((check.id, session.session))
        seen = (row.content, row.result == session.folder) if row else (None, False)
        return StoredCheck(check.name, check.reason, check.disqualifies, *seen)

    return lambda study_id, session: tuple(of_session(check, session) for check in by_study[study_id])


def own_checks(db: Session, study_id: int | None) -> dict[str, Check[Any]]:
    """Those of one study or, given None, of all. They describe their flags, and find none."""
    rows = _declared(db, *([] if study_id is None else [StudyCheck.study_id == study_id]))
    return {row.name: StoredCheck(row.name, row.reason, row.disqualifies).as_check() for row in rows}


def checks_of(db: Session, study_id: int) -> dict[str, Check[Any]]:
    """Every check that judges a study: the installed ones, and then its own."""
    return {**CHECKS, **own_checks(db, study_id)}


def checks_in(judged: pa.Table) -> dict[str, Check[Any]]:
    """Every check whose flag is in a session's judged frames."""
    own = (
        StoredCheck(field.name, about[b"reason"].decode(), about[b"disqualifies"] == b"True")
        for field in judged.schema
        if (about := field.metadata) and b"reason" in about
    )
    return {**CHECKS, **{each.name: each.as_check() for each in own}}


def remember_installed(db: Session, forget: str | None = None) -> None:
    """Note the plugins' checks that have judged this workspace, so that a release can say when one is missing."""
    known = {*_remembered(db), *CHECKS.added()} - {forget}
    db.merge(Setting(name=INSTALLED_CHECKS, value=" ".join(sorted(known))))


def missing_checks(db: Session) -> list[str]:
    """Those that have judged this workspace, and that this process lacks."""
    return [name for name in _remembered(db) if name not in CHECKS]


def _remembered(db: Session) -> list[str]:
    return setting.value.split() if (setting := db.get(Setting, INSTALLED_CHECKS)) else []


def _declared(db: Session, *where: ColumnElement[bool]) -> list[StudyCheck]:
    """A function that has since been installed under the same name takes the study's check's place."""
    return [
        row for row in db.scalars(select(StudyCheck).where(*where).order_by(StudyCheck.id)) if row.name not in CHECKS
    ]
