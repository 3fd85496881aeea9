"""Flags and verdicts as they were when a session's summary was made, which spares a query from judging again.

Acceptances and rejections since then are applied on reading, so a decision on many sessions slows no query.
"""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

import pyarrow as pa
from sqlalchemy import select
from sqlalchemy.orm import Session

from gazehatch.curator.curation.checks import CHECKS
from gazehatch.curator.curation.judged import Judgement, SessionRecord
from gazehatch.curator.curation.losses import Undecided, verdict
from gazehatch.curator.curation.precedence import accepted_and_rejected
from gazehatch.curator.pipeline.stages import stored_columns
from gazehatch.curator.storage.packed_columns import is_intact, pack, unpack
from gazehatch.curator.tasks import TASKS
from gazehatch.schemas.columns.column import names
from gazehatch.schemas.tables.summaries import SessionVerdicts

JUDGING_PACKAGES = ("curation", "geometry", "tasks")
UNDECIDED_COLUMNS = tuple(f"undecided.{name}" for name in Undecided._fields)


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


def verdicts_row(judgement: Judgement, record: SessionRecord) -> SessionVerdicts:
    table = judgement.frames.drop_columns(names(stored_columns()))
    for name, values in zip(UNDECIDED_COLUMNS, judgement.undecided, strict=True):
        table = table.append_column(name, pa.array(values))
    key = f"{judged_with()} {_inputs_digest(record)}:{_verdicts_digest(record)}"
    return SessionVerdicts(session_id=record.processed.session, judged_with=key, content=pack(table, record.processed))


def read_verdicts(db: Session, records: Iterable[SessionRecord]) -> dict[str, pa.Table]:
    """By session ID, those that still hold. Each table also has the `UNDECIDED_COLUMNS`."""
    if not is_in_use():
        return {}
    by_id, code, found = {record.processed.session: record for record in records}, judged_with(), {}
    rows = select(SessionVerdicts.session_id, SessionVerdicts.judged_with, SessionVerdicts.content)
    for session_id, key, content in db.execute(rows.where(SessionVerdicts.session_id.in_(by_id))):
        record, (inputs, _, verdicts) = by_id[session_id], key.rpartition(":")
        if inputs == f"{code} {_inputs_digest(record)}" and is_intact(content):
            table = unpack(content, record.processed)
            found[session_id] = table if verdicts == _verdicts_digest(record) else _decided_again(table, record)
    return found


def _inputs_digest(record: SessionRecord) -> str:
    """Of everything in the record but its acceptances and rejections."""
    on_flags = [each.id for each in record.decisions if each.flag]
    inputs = record.processed.model_dump_json(), record.thresholds.model_dump_json(), record.checks, on_flags
    return _digest(inputs)


def _verdicts_digest(record: SessionRecord) -> str:
    return _digest([each.id for each in record.decisions])


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _decided_again(table: pa.Table, record: SessionRecord) -> pa.Table:
    undecided = Undecided(*(table[name].to_numpy() for name in UNDECIDED_COLUMNS))
    for name, values in verdict(undecided, *accepted_and_rejected(record.processed, record.decisions)).items():
        table = table.set_column(table.schema.get_field_index(name), name, pa.array(values))
    return table
