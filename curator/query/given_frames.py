"""The frames that a table, a list or a file names, by their IDs or as ranges."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gazehatch.curator.csv_reader import MissingColumn, read_rows
from gazehatch.curator.query.given_tables import FRAME_ID, is_keyed
from gazehatch.curator.storage.frame_ids import INDEX_DIGITS
from gazehatch.schemas.errors import BadInput, NotFound

ID_PATTERN = rf"^(?P<clip>\w+)-(?P<frame>[0-9]{{{INDEX_DIGITS}}}|[1-9][0-9]{{{INDEX_DIGITS},8}})$"
RANGES, SINGLES = ("session", "clip", "first_frame", "last_frame"), ("session", "clip", "frame")
LAYOUTS = ((FRAME_ID,), RANGES, SINGLES)
NEEDS = "the column frame_id, or else session and clip with either frame or first_frame and last_frame"

Columns = dict[str, list[Any]]
"""The columns of one of the `LAYOUTS`."""


def from_rows(rows: Any) -> Columns:
    """Takes an Arrow or pandas table, a column of IDs, or a list of IDs, dicts or tables."""
    if isinstance(rows, pa.Table | pa.RecordBatch):
        return {name: rows[name].to_pylist() for name in _layout(rows.column_names, "The table")}
    if is_keyed(rows):
        if {each.kind for each in ([rows.dtype] if rows.ndim == 1 else rows.dtypes)} == {"b"}:
            raise BadInput("This is a mask, and would name every frame in it. Give the index of the rows to take.")
        return {FRAME_ID: rows.index.get_level_values(FRAME_ID).tolist()}
    if hasattr(rows, "to_dict") and getattr(rows, "ndim", None) == 1 and FRAME_ID in rows.index:
        rows = rows.to_dict()  # One row of a DataFrame.
    if hasattr(rows, "columns") or isinstance(rows, Mapping):
        return {name: _values(rows[name]) for name in _layout(list(getattr(rows, "columns", rows)), "The table")}
    items = _values(rows)
    if not any(map(_is_table, items)):
        return {FRAME_ID: [each.as_py() if isinstance(each, pa.Scalar) else each for each in items]}
    parts = [from_rows(item) for item in items]
    if any(part.keys() != parts[0].keys() for part in parts):
        raise BadInput("The rows name frames in different ways. Give each of them a frame_id.")
    return {name: [value for part in parts for value in part[name]] for name in parts[0]}


def from_file(path: Path) -> Columns:
    """Reads Parquet, CSV, or a text file with an ID on each line."""
    if not path.is_file():
        raise NotFound(f"There is no file {path}.")
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(b"PAR1"):
        try:
            return from_rows(pq.read_table(path, columns=list(_layout(pq.read_schema(path).names, path.name))))
        except (pa.ArrowInvalid, OSError) as error:
            raise BadInput(f"{path.name} is not a whole Parquet file: {error}") from error
    words = start.decode("utf-8-sig", "replace").split()
    if words and all(re.match(ID_PATTERN, word.strip('"')) for word in words[:2]):
        return {FRAME_ID: [row.cells["#1"] for row in read_rows(path, ["#1"], [])]}
    try:
        return {FRAME_ID: [row.cells[FRAME_ID] for row in read_rows(path, [FRAME_ID], [])]}
    except MissingColumn as without_ids:
        ends = ("frame", "first_frame", "last_frame")
        try:
            rows = read_rows(path, ("session", "clip"), ends, optional=ends)
        except MissingColumn:
            raise BadInput(f"{without_ids} Ranges need {', '.join(RANGES)} instead.") from None
    return {name: [row.cells[name] for row in rows] for name in _layout(list(rows[0].cells), path.name)}


def _layout(names: Sequence[Any], source: str) -> tuple[str, ...]:
    for layout in LAYOUTS:
        if set(layout) <= set(names):
            return layout
    raise BadInput(f"{source} needs {NEEDS}. It has: {', '.join(map(str, names[:20])) or 'no column'}.")


def _is_table(item: Any) -> bool:
    return not isinstance(item, str | bytes) and isinstance(item, Iterable | pa.Table | pa.RecordBatch)


def _values(column: Any) -> list[Any]:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column.to_pylist()
    if isinstance(column, str):
        return [column]
    values = column.tolist() if hasattr(column, "tolist") else column
    return list(values) if _is_table(values) else [values]
