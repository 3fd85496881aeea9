"""Flags and verdicts as they were when a session's summary was made, which spares a query from judging again."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

import pyarrow as pa
from sqlalchemy import select
from sqlalchemy.orm import Session

from gazehatch.curator.curation.checks import CHECKS
from gazehatch.curator.pipeline.stages import stored_columns
from gazehatch.curator.storage.packed_columns import is_intact, pack, unpack
from gazehatch.curator.tasks import TASKS
from gazehatch.schemas.columns.column import names
from gazehatch.schemas.sources import ProcessedSession
from gazehatch.schemas.tables.summaries import SessionSummary, SessionVerdicts

JUDGING_PACKAGES = ("curation", "geometry", "tasks")


def judged_with() -> str:
    """Changes with gazehatch's code for judging, and when a plugin's check or task is installed or removed."""
    return " ".join([_code_digest(), *CHECKS.added(), *TASKS.added()])


def is_in_use() -> bool:
    """False beside a plugin's check or task, since nothing tells when its code has changed."""
    return not (CHECKS.added() or TASKS.added())


@cache
def _code_digest() -> str:
    curator = Path(str(files("gazehatch.curator")))
    sources = sorted(path for package in JUDGING_PACKAGES for path in (curator / package).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def verdicts_row(judged: pa.Table, session: ProcessedSession) -> SessionVerdicts:
    content = pack(judged.drop_columns(names(stored_columns())), session)
    return SessionVerdicts(session_id=session.session, judged_with=judged_with(), content=content)


def read_verdicts(db: Session, sessions: Iterable[ProcessedSession]) -> dict[str, pa.Table]:
    """By session ID, those that still hold."""
    if not is_in_use():
        return {}
    by_id = {session.session: session for session in sessions}
    rows = (
        select(SessionVerdicts.session_id, SessionVerdicts.content)
        .join(SessionSummary, SessionSummary.session_id == SessionVerdicts.session_id)
        .where(SessionVerdicts.session_id.in_(by_id), SessionVerdicts.judged_with == judged_with())
        .where(~SessionSummary.stale)
    )
    return {each: unpack(content, by_id[each]) for each, content in db.execute(rows) if is_intact(content)}
