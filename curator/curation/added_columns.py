"""Reading the columns that users added."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import pyarrow as pa
from sqlalchemy import select
from sqlalchemy.orm import Session

from gazehatch.curator.storage.packed_columns import unpack, unpack_as_stored
from gazehatch.schemas.columns.column import Column
from gazehatch.schemas.sources import ProcessedSession
from gazehatch.schemas.tables.columns import AddedValues, ColumnSet

ColumnSets = Mapping[str, tuple[Column, ...]]
"""Each set's columns under their full names, by the set's name."""


def column_sets(db: Session) -> dict[str, tuple[Column, ...]]:
    return {
        row.name: tuple(
            Column(field.name, field.type, "", row.description or "Added by the study's team", released=False)
            for field in pa.ipc.read_schema(pa.py_buffer(row.arrow_schema))
        )
        for row in db.scalars(select(ColumnSet).order_by(ColumnSet.name))
    }


def holding(sets: ColumnSets, wanted: Collection[str]) -> ColumnSets:
    """The sets that have any of these columns."""
    return {name: columns for name, columns in sets.items() if any(column.name in wanted for column in columns)}


def read_added(db: Session, sets: ColumnSets, sessions: Iterable[ProcessedSession]) -> dict[str, dict[str, pa.Array]]:
    """By session ID, each column of the sets that have values there, row for row with its frame table."""
    by_id = {session.session: session for session in sessions}
    rows = select(AddedValues.session_id, AddedValues.content)
    rows = rows.where(AddedValues.set_name.in_(sets), AddedValues.session_id.in_(by_id))
    found: dict[str, dict[str, pa.Array]] = defaultdict(dict)
    for session_id, content in db.execute(rows) if sets else ():
        table = unpack(content, by_id[session_id])
        found[session_id].update(zip(table.column_names, table.columns, strict=True))
    return found


def read_as_stored(db: Session, set_name: str, session_ids: Collection[str]) -> dict[str, pa.Table]:
    """By session ID, one set's values. Their rows need not be those that the session has now."""
    rows = select(AddedValues.session_id, AddedValues.content).filter_by(set_name=set_name)
    found = db.execute(rows.where(AddedValues.session_id.in_(session_ids)))
    return {session_id: unpack_as_stored(content) for session_id, content in found}


def with_added(frames: pa.Table, columns: Iterable[Column], values: Mapping[str, pa.Array]) -> pa.Table:
    """One session's frames and then these columns, which are null where `read_added` found none."""
    for column in columns:
        frames = frames.append_column(column.name, values.get(column.name, pa.nulls(len(frames), column.type)))
    return frames


def is_number(type: pa.DataType) -> bool:
    return pa.types.is_floating(type) or pa.types.is_integer(type)
