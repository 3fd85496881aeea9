"""Registering a user's function as a check of one study, and running it wherever this process has it."""

import logging
import secrets
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from gazehatch.curator.curation.added_columns import column_sets, holding, read_added, with_added
from gazehatch.curator.curation.check import Check as Check
from gazehatch.curator.curation.check import Frames as Frames
from gazehatch.curator.curation.checks import CHECKS
from gazehatch.curator.curation.flags import flag_frames
from gazehatch.curator.curation.frame_filters import known_column
from gazehatch.curator.curation.function_checks import CheckFunction as CheckFunction
from gazehatch.curator.curation.function_checks import check_from as check_from
from gazehatch.curator.curation.judged import load_sessions
from gazehatch.curator.curation.study_checks import checks_of, missing_checks, remember_installed
from gazehatch.curator.curation.summary import refresh_summaries
from gazehatch.curator.curation.tallies import study_totals
from gazehatch.curator.geometry.screen import without_wrong_centimetres
from gazehatch.curator.pipeline.reading import read_stored
from gazehatch.curator.storage.packed_columns import pack
from gazehatch.curator.storage.studies import find_recorded_study
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.errors import BadInput, Conflict, NotFound
from gazehatch.schemas.protocol import Thresholds
from gazehatch.schemas.tables.columns import AddedValues, StudyCheck, StudyCheckFlags
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.summaries import SessionSummary

READABLE = "A check reads measurements, labels, flags and added columns, but no verdict and no value of the session."

_AT_HAND: dict[str, Check[Any]] = {}
"""The checks that this process registered, by token."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CheckRecord:
    name: str
    reason: str
    disqualifies: bool
    origin: str
    """`built in`, `plugin` or `study`."""
    frames: int
    """How many of the study's have the flag."""
    sessions_unchecked: int
    """Those that a study's own function has yet to see. If it disqualifies, they are held for review."""


class _CheckedFrames(Frames):
    """Raises the installed checks' flags only for a function that reads one, since that takes most of the time."""

    def __init__(self, table: pa.Table, thresholds: Thresholds) -> None:
        super().__init__(table)
        self._thresholds = thresholds

    def __missing__(self, name: str) -> np.ndarray:
        if known_column(name, [*self.table.column_names, *CHECKS], READABLE) not in CHECKS:
            if self.table[name].type == pa.bool_():
                return self.setdefault(name, self.table[name].fill_null(False).to_numpy().copy())
            return super().__missing__(name)
        flagged = flag_frames(self.table, self._thresholds)
        self.update({flag: flagged[flag] for flag in CHECKS})
        return self[name]


def add(workspace: Workspace, check: Check[Any], study: str | None) -> CheckRecord:
    """Run it on every processed session, and only then store it, in place of one of its name."""
    from gazehatch.curator.services.column_names import require_free  # Here, to keep releases out of `process`.

    with workspace.reading() as db:
        study_id = find_recorded_study(db, study).id
        if check.name in CHECKS:
            raise Conflict(f"There is already a check named {check.name!r}. Give yours another name.")
        require_free(db, [check.name], but=db.scalars(select(StudyCheck.name)).all())
        session_ids = db.scalars(select(RecordingSession.id).filter_by(study_id=study_id)).all()
    reads: set[str] = set()
    found, token = list(_run(workspace, check, session_ids, reads)), secrets.token_hex(8)
    with workspace.writing() as db:
        db.execute(delete(StudyCheck).filter_by(study_id=study_id, name=check.name))
        about = {"name": check.name, "reason": check.reason, "disqualifies": check.disqualifies}
        db.add(row := StudyCheck(study_id=study_id, token=token, reads=[], **about))
        db.flush()
        _store(db, row, found, reads)
        _outdate_study(db, study_id)
    _AT_HAND[token] = check
    return next(each for each in listing(workspace, study) if each.name == check.name)


def run_those_at_hand(workspace: Workspace) -> None:
    """Bring up to date the checks whose functions this process has.

    The caller's own work is saved by now, so a function that fails only leaves its sessions unchecked.
    """
    with workspace.reading() as db:
        rows = db.scalars(select(StudyCheck).where(StudyCheck.token.in_(_AT_HAND))).all()
        due = {row.token: _runnable(db, row) for row in rows}
    for token, session_ids in due.items():
        reads: set[str] = set()
        try:
            found = list(_run(workspace, check := _AT_HAND[token], session_ids, reads))
        except BadInput as error:
            log.warning("The check %s was not run: %s Mend it with add_check, or use remove_check.", check.name, error)
            continue
        if found:
            with workspace.writing() as db:
                if row := db.scalar(select(StudyCheck).filter_by(token=token)):
                    _store(db, row, found, reads)
                    db.execute(
                        update(SessionSummary).where(SessionSummary.session_id.in_(session_ids)).values(stale=True)
                    )


def outdate_readers(db: Session, set_name: str, session_ids: Collection[str] | None) -> None:
    """The checks that read these added columns must see these sessions again or, given None, all."""
    for row in db.scalars(select(StudyCheck)).all():
        if set_name in row.reads:
            chosen = [] if session_ids is None else [StudyCheckFlags.session_id.in_(list(session_ids))]
            db.execute(update(StudyCheckFlags).filter_by(check_id=row.id).where(*chosen).values(result=""))
            _outdate_study(db, row.study_id)


def listing(workspace: Workspace, study: str | None) -> list[CheckRecord]:
    with workspace.reading() as db:
        study_id = find_recorded_study(db, study).id
    refresh_summaries(workspace, RecordingSession.study_id == study_id)
    counts = study_totals(workspace, study_id).tallies.get("flags", {})
    with workspace.reading() as db:
        own = db.scalars(select(StudyCheck).filter_by(study_id=study_id))
        checks, unchecked = checks_of(db, study_id), {row.name: len(_unchecked(db, row)) for row in own}
    origins = dict.fromkeys(CHECKS, "built in") | dict.fromkeys(CHECKS.added(), "plugin")
    return [
        CheckRecord(
            name,
            check.reason,
            check.disqualifies,
            origins.get(name, "study"),
            counts.get(name, 0),
            0 if name in origins else unchecked[name],
        )
        for name, check in checks.items()
    ]


def remove(workspace: Workspace, name: str, study: str | None) -> None:
    """For a plugin's check that is no longer installed, this only stops releases from saying so."""
    with workspace.writing() as db:
        study_id = find_recorded_study(db, study).id
        own = db.scalars(select(StudyCheck.name).filter_by(study_id=study_id)).all()
        if name in own:
            db.execute(delete(StudyCheck).filter_by(study_id=study_id, name=name))
            _outdate_study(db, study_id)
        elif name in missing_checks(db):
            remember_installed(db, forget=name)
        else:
            raise NotFound(f"The study has no check of its own named {name!r}. It has: {', '.join(own) or 'none'}.")


def _outdate_study(db: Session, study_id: int) -> None:
    db.execute(update(SessionSummary).filter_by(study_id=study_id).values(stale=True))


def _unchecked(db: Session, check: StudyCheck) -> list[str]:
    seen = dict(
        db.execute(select(StudyCheckFlags.session_id, StudyCheckFlags.result).filter_by(check_id=check.id)).all()
    )
    results = db.scalars(select(RecordingSession.processed).filter_by(study_id=check.study_id))
    return [each.session for each in results if each and seen.get(each.session) != each.folder]


def _runnable(db: Session, check: StudyCheck) -> list[str]:
    """A new session waits for the added columns that the check reads, since on nulls it would pass unseen."""
    seen = set(db.scalars(select(StudyCheckFlags.session_id).filter_by(check_id=check.id)))
    filled = [set(db.scalars(select(AddedValues.session_id).filter_by(set_name=name))) for name in check.reads]
    return [each for each in _unchecked(db, check) if each in seen or all(each in holders for holders in filled)]


def _run(
    workspace: Workspace, check: Check[Any], session_ids: Collection[str], reads: set[str]
) -> Iterator[StudyCheckFlags]:
    """`reads` gains the names of the column sets that the function read."""
    for session_id in session_ids:
        with workspace.reading() as db:
            record = next(load_sessions(db, RecordingSession.id == session_id), None)
            if record is None:
                continue
            session, sets = record.processed, column_sets(db)
            added = read_added(db, sets, [session])[session_id]
        stored = without_wrong_centimetres(read_stored(workspace.files, session), session.setup)
        table = with_added(stored, (column for columns in sets.values() for column in columns), added)
        frames = _CheckedFrames(table, record.thresholds)
        flags = pa.table({check.name: check.find(frames, (check.thresholds or Thresholds)())})
        reads.update(holding(sets, frames.keys()))
        yield StudyCheckFlags(session_id=session_id, result=session.folder, content=pack(flags, session))


def _store(db: Session, check: StudyCheck, found: list[StudyCheckFlags], reads: set[str]) -> None:
    present = set(db.scalars(select(RecordingSession.id).filter_by(study_id=check.study_id)))
    check.reads = sorted(reads.union(check.reads))
    for row in found:
        if row.session_id in present:
            row.check_id = check.id
            db.merge(row)
