"""Finds the frames that a filter picks. Cheap conditions go first, so that dear ones read fewer sessions."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.fs import LocalFileSystem
from sqlalchemy.orm import Session

from gazehatch.curator.curation.added_columns import holding, is_number, read_as_stored
from gazehatch.curator.curation.frame_filters import Condition, from_expression, from_values, matches, passing_rows
from gazehatch.curator.curation.judged import SessionRecord, load_sessions
from gazehatch.curator.query.catalogue import Catalogue, Source
from gazehatch.curator.query.loading import Picked, SessionGone, load, session_table
from gazehatch.curator.storage.frame_ids import sessions_holding
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.filters import as_texts
from gazehatch.schemas.tables.recordings import RecordingSession

CHUNK_SESSIONS = 100
"""Filtered together. Their numbers take about 70 MB at most."""
MAX_FLAGS_TRIED = 2
IDS = ("participant", "session", "study")
TRUTHS = (True, False, None)

Where: TypeAlias = pc.Expression | Mapping[str, Any] | None


@dataclass
class Filter:
    of_sessions: dict[str, list[str]] = field(default_factory=dict)
    conditions: list[Condition] = field(default_factory=list)
    frame_ids: pa.Array | None = None
    """Where they are known, only their sessions are looked at."""


def parse_filter(catalogue: Catalogue, where: Where) -> Filter:
    if isinstance(where, pc.Expression):
        listed = _listed_ids(where)
        where = where if listed is None else pc.field("frame_id").isin(listed)
        parsed = Filter(conditions=[from_expression(where, catalogue.schema)], frame_ids=listed)
    elif where is None or isinstance(where, Mapping):
        parsed = Filter()
        for name, values in (where or {}).items():
            column, wanted = catalogue.schema.field(catalogue.resolve(name)), as_texts(values)
            if catalogue.sources[name] == Source.session and column.type == pa.string():
                parsed.of_sessions[name] = wanted
            else:
                parsed.conditions.append(from_values(column, wanted))
            if name == "frame_id":
                parsed.frame_ids = pa.array([each.strip().lower() for each in wanted], pa.string())
    else:
        example = 'pyarrow.compute.field("distance_mm") < 300, or a dict such as {"usable": True}'
        raise BadInput(f"`where` is an expression such as {example}, and not {type(where).__name__}.")
    if any(_dearest(catalogue, each) == Source.image for each in parsed.conditions):
        raise BadInput("Frames cannot be filtered by an image. Use a measurement, such as `left_iris_radius`.")
    parsed.conditions = in_order(catalogue, parsed.conditions)
    return parsed


def in_order(catalogue: Catalogue, conditions: Sequence[Condition]) -> list[Condition]:
    return sorted(conditions, key=lambda each: _dearest(catalogue, each))


def matching(workspace: Workspace, catalogue: Catalogue, chosen: Filter) -> Iterator[list[Picked]]:
    """The frames that pass, in order, a few sessions at a time.

    No transaction stays open in between, and the caller may then narrow the conditions.
    """
    session_ids = list(catalogue.sessions)
    if chosen.frame_ids is not None:
        with workspace.reading() as db:
            holders = sessions_holding(db, chosen.frame_ids)
        session_ids = [each for each in session_ids if each in holders]
    for start in range(0, len(session_ids), CHUNK_SESSIONS):
        chunk = session_ids[start : start + CHUNK_SESSIONS]
        try:
            picks = _match(workspace, catalogue, chosen, chunk)
        except SessionGone:
            picks = _match(workspace, catalogue, chosen, chunk)
        if picks:
            yield picks


def narrowed(picks: Sequence[Picked], kept: np.ndarray) -> list[Picked]:
    """`kept` has ascending indices among all the picked frames."""
    starts = np.cumsum([0, *(len(pick.rows) for pick in picks)])
    parts = np.split(kept, np.searchsorted(kept, starts[1:-1]))
    return [
        Picked(pick.record, pick.rows[part - start])
        for pick, part, start in zip(picks, parts, starts, strict=False)
        if len(part)
    ]


def _match(workspace: Workspace, catalogue: Catalogue, chosen: Filter, session_ids: list[str]) -> list[Picked]:
    with workspace.reading() as db:
        for condition in chosen.conditions:
            session_ids = _with_passing_values(db, catalogue, session_ids, condition)
        records = list(load_sessions(db, RecordingSession.id.in_(session_ids))) if session_ids else []
    for name, wanted in chosen.of_sessions.items():
        values = [catalogue.session_row(record.processed).get(name) for record in records]
        passing = {value for value in set(values) if any(matches(value, each, is_id=name in IDS) for each in wanted)}
        records = [record for record, value in zip(records, values, strict=True) if value in passing]
    for condition in chosen.conditions:
        records = _possible(catalogue, records, condition)
    picks = [Picked(record, np.arange(count)) for record in records if (count := record.processed.frame_count)]
    for condition in chosen.conditions:
        if picks:
            columns = load(workspace, catalogue, picks, condition.columns)
            picks = narrowed(picks, passing_rows(columns, sum(len(pick.rows) for pick in picks), [condition]))
    return picks


def _with_passing_values(db: Session, catalogue: Catalogue, session_ids: list[str], condition: Condition) -> list[str]:
    """A condition on one set of added columns rules out sessions before anything else of theirs is loaded.

    It may read a few flags too, as in `usable & (error > 5)`, which are then tried with every value.
    """
    sets, types = holding(catalogue.sets, condition.columns), catalogue.schema
    flags = [name for name in condition.columns if catalogue.sources.get(name) != Source.added]
    if len(sets) != 1 or len(flags) > MAX_FLAGS_TRIED or any(types.field(name).type != pa.bool_() for name in flags):
        return session_ids
    added = condition.columns.difference(flags)

    def may_pass(values: Mapping[str, pa.Array], count: int) -> np.ndarray:
        tries = product([pa.repeat(pa.scalar(each, pa.bool_()), count) for each in TRUTHS], repeat=len(flags))
        tables = ({**values, **dict(zip(flags, each, strict=True))} for each in tries)
        return np.concatenate([passing_rows(columns, count, [condition]) for columns in tables])

    if len(may_pass({name: pa.nulls(1, types.field(name).type) for name in added}, 1)):
        return session_ids
    if not (stored := read_as_stored(db, next(iter(sets)), session_ids)):
        return []
    values, ends = pa.concat_tables(stored.values()), np.cumsum([len(each) for each in stored.values()])
    rows = may_pass({name: values[name].combine_chunks() for name in added}, len(values))
    return np.array(list(stored))[np.unique(np.searchsorted(ends, rows, side="right"))].tolist()


def _listed_ids(expression: pc.Expression) -> pa.Array | None:
    """The IDs of an expression that is just `field("frame_id").isin(ids)`. Only its encoding lists them all."""
    if not str(expression).startswith("is_in(frame_id,"):
        return None
    _, (encoded,) = expression.__reduce__()
    ids = pa.ipc.open_file(encoded).get_batch(0).column(0)[0]["value_set"].values
    return None if is_number(ids.type) else ids.cast(pa.string()).drop_null()


def _dearest(catalogue: Catalogue, condition: Condition) -> Source:
    return max((catalogue.sources[name] for name in condition.columns), default=Source.session)


def _possible(catalogue: Catalogue, records: list[SessionRecord], condition: Condition) -> list[SessionRecord]:
    """Without the sessions whose own values rule the condition out, as Arrow prunes the partitions of a data set."""
    constant = [name for name in condition.columns if catalogue.sources[name] == Source.session]
    if not (constant and records):
        return records
    import pyarrow.dataset as ds  # Here, since it loads pandas.

    table = session_table(catalogue, records, pa.schema(map(catalogue.schema.field, constant)))
    guarantees = [
        reduce(operator.and_, (_equals(name, table[name][index]) for name in constant)) for index in range(len(records))
    ]
    schema = pa.schema(map(catalogue.schema.field, condition.columns))
    # The paths only number the sessions, and are never opened.
    paths = [str(index) for index in range(len(records))]
    partitions = ds.FileSystemDataset.from_paths(paths, schema, ds.IpcFileFormat(), LocalFileSystem(), guarantees)
    return [records[int(each.path)] for each in partitions.get_fragments(condition.expression)]


def _equals(name: str, value: pa.Scalar) -> pc.Expression:
    return pc.field(name) == value if value.is_valid else pc.field(name).is_null()
