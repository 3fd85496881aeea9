"""An artifact's files, which have one row a frame. Writing holds a stage to the columns that it declared."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import pyarrow as pa

from gazehatch.curator.pipeline.graph import BadStage, Graph
from gazehatch.curator.pipeline.stage import Batch, Stage
from gazehatch.curator.storage.derived import FOR_IMAGES, reading_table, writing_table
from gazehatch.curator.storage.files import Files
from gazehatch.schemas.columns.column import IMAGE, Column, names
from gazehatch.schemas.sources import ProcessedSession

BATCH_ROWS = 100
"""Images are held, written and read this many at a time."""
CLIP_GROUP_ROWS = 20
"""A reader of one eye crop must read its whole row group. A session's images repeat, and gain from larger ones."""
NUMBER_ROWS = 5000
"""Numbers are read whole, which is fastest from few row groups."""


def write_artifact(files: Files, stage: Stage, folder: str, batches: Iterable[Batch], frame_count: int) -> None:
    by_file, schema = defaultdict(list), _schema(stage.columns)
    for column in stage.columns:
        by_file[stage.file_of(column)].append(column)
    with ExitStack() as stack:
        streamed, numbers, count = [], {}, 0
        for name, columns in by_file.items():
            is_bulky = any(column.type == IMAGE for column in columns)
            # A dictionary pays only for the screens, which repeat.
            options = FOR_IMAGES | {"use_dictionary": stage.subject == "session"} if is_bulky else {}
            writer = stack.enter_context(writing_table(files, f"{folder}/{name}", _schema(columns), **options))
            if is_bulky:
                streamed.append(writer)
            else:
                numbers[writer] = [writer.schema.empty_table()]
        for batch in batches:
            table = _as_table(stage, batch, schema, frame_count)
            if (count := count + len(table)) > frame_count:
                raise BadStage(
                    f"The stage {stage.name} gave more rows than its {frame_count} frames. "
                    "A batch of single values stands for all of them, so put one frame's values in lists."
                )
            for writer in streamed:
                writer.write_table(
                    table.select(writer.schema.names), CLIP_GROUP_ROWS if stage.subject == "clip" else BATCH_ROWS
                )
            for writer, waiting in numbers.items():
                waiting.append(table.select(writer.schema.names))
        if count < frame_count:
            raise BadStage(f"The stage {stage.name} gave {count} rows for {frame_count} frames.")
        for writer, waiting in numbers.items():
            writer.write_table(pa.concat_tables(waiting), NUMBER_ROWS)


def batch_of_rows(stage: Stage, rows: list[dict[str, Any]]) -> pa.RecordBatch:
    """For a stage that works frame by frame. A row may leave out the columns that are null in it."""
    _require_declared(stage, set(names(stage.columns)).union(*rows))
    return pa.RecordBatch.from_pylist(rows, _schema(stage.columns))


def _as_table(stage: Stage, batch: Batch, schema: pa.Schema, frame_count: int) -> pa.Table:
    columns = batch if isinstance(batch, Mapping) else dict(zip(batch.column_names, batch.columns, strict=True))
    _require_declared(stage, columns.keys())
    rows = next((len(values) for values in columns.values() if _is_array(values)), frame_count)

    def array(values: Any, type: pa.DataType) -> pa.Array | pa.ChunkedArray:
        if isinstance(values, pa.Array | pa.ChunkedArray):
            return values.cast(type)
        if not _is_array(values):
            return pa.repeat(pa.scalar(values, type, from_pandas=True), rows)
        return pa.array(list(values) if getattr(values, "ndim", 1) > 1 else values, type, from_pandas=True)

    return pa.table([array(columns[field.name], field.type) for field in schema], schema=schema)


def _is_array(values: object) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str | bytes)


def _require_declared(stage: Stage, given: Collection[str]) -> None:
    declared = names(stage.columns)
    if undeclared := sorted(set(given).difference(declared)):
        raise BadStage(f"The stage {stage.name} gave {', '.join(undeclared)}, but declares only {', '.join(declared)}.")
    if missing := [name for name in declared if name not in given]:
        raise BadStage(f"The stage {stage.name} declares {', '.join(missing)}, but gave no values.")


def read_batches(
    files: Files, graph: Graph, session: ProcessedSession, wanted: Sequence[str], start: int, stop: int, rows: int
) -> Iterator[pa.Table]:
    """Columns of any stages for the session's frames from `start` to `stop`, in tables of `rows` but for the last."""
    by_file = defaultdict(list)
    for name in wanted:
        stage, column = graph.producers[name], graph.columns[name]
        by_file[stage, stage.file_of(column)].append(column)
    streams = [
        _rebatched(_read_row_groups(files, session, stage, file, _schema(columns), start, stop), rows)
        for (stage, file), columns in by_file.items()
    ]
    for tables in zip(*streams, strict=True):
        found = {name: table[name] for table in tables for name in table.column_names}
        yield pa.table({name: found[name] for name in wanted})


def _read_row_groups(
    files: Files, session: ProcessedSession, stage: Stage, file: str, schema: pa.Schema, start: int, stop: int
) -> Iterator[pa.Table]:
    """Only those that hold the rows are read. A subject without the artifact, such as a plain video, gives nulls."""
    subjects = session.clips if stage.subject == "clip" else [session]
    for index, own_start, own_stop in _overlaps([subject.frame_count for subject in subjects], start, stop):
        if not (folder := subjects[index].folders.get(stage.name)):
            yield conform(pa.table({}), schema, own_stop - own_start)
            continue
        with reading_table(files, f"{folder}/{file}") as parquet:
            sizes = [parquet.metadata.row_group(group).num_rows for group in range(parquet.num_row_groups)]
            for group, first, last in _overlaps(sizes, own_start, own_stop):
                found = parquet.read_row_group(group, schema.names, use_threads=False)[first:last]
                yield conform(found, schema, last - first)


def conform(stored: pa.Table, schema: pa.Schema, rows: int) -> pa.Table:
    """A stored table in today's schema. A column that it lacks, or whose values do not fit a new type, is null."""

    def column(field: pa.Field) -> pa.Array | pa.ChunkedArray:
        try:
            return stored[field.name].cast(field.type)
        except (KeyError, pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError):
            return pa.nulls(rows, field.type)

    if stored.schema.equals(schema):
        return stored
    return pa.table([column(field) for field in schema], schema=schema)


def _overlaps(sizes: Sequence[int], start: int, stop: int) -> Iterator[tuple[int, int, int]]:
    """For pieces laid end to end: each one that meets the range, and the range within it."""
    offset = 0
    for index, size in enumerate(sizes):
        first, last = max(start - offset, 0), min(stop - offset, size)
        if first < last:
            yield index, first, last
        offset += size


def _rebatched(tables: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    waiting, count = [], 0
    for table in tables:
        waiting.append(table)
        count += len(table)
        while count >= rows:
            whole = pa.concat_tables(waiting)
            yield whole[:rows]
            count -= rows
            waiting = [whole[rows:]] if count else []
    if count:
        yield pa.concat_tables(waiting)


def _schema(columns: Iterable[Column]) -> pa.Schema:
    return pa.schema([(column.name, column.stored_type or column.type) for column in columns])
