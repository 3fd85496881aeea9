"""Tables that a user passes in, from pandas or Arrow, and the types that an added column may have."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gazehatch.curator.curation.added_columns import is_number
from gazehatch.schemas.errors import BadInput

FRAME_ID = "frame_id"


def is_keyed(table: Any) -> bool:
    """Whether it is pandas', and has `frame_id` in its index alone."""
    return (
        hasattr(table, "reset_index")
        and FRAME_ID in table.index.names
        and FRAME_ID not in getattr(table, "columns", ())
    )


def as_arrow(table: Any) -> pa.Table:
    """Also takes a dict of columns. Of a DataFrame's index, only one that is named `frame_id` is kept."""
    try:
        if hasattr(table, "reset_index"):
            table = table.to_frame() if table.ndim == 1 else table
            table = table.reset_index(level=FRAME_ID) if is_keyed(table) else table
            return pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()
        if isinstance(table, Mapping):
            return pa.table(
                {name: list(each) if getattr(each, "ndim", 1) > 1 else each for name, each in table.items()}
            )
        if hasattr(table, "__arrow_c_stream__"):
            return pa.table(table).replace_schema_metadata()
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise BadInput(f"The table cannot be read: {' '.join(map(str, error.args))}") from error
    raise BadInput(f"Give a pandas or Arrow table, and not {type(table).__name__}.")


def split_ids(table: pa.Table) -> tuple[pa.Array, pa.Table]:
    """The frame IDs, each of which must be there once, and the other columns in the types that they are stored in."""
    if repeated := [name for name, count in Counter(table.column_names).items() if count > 1]:
        raise BadInput(f"The table has two columns named {repeated[0]!r}.")
    if FRAME_ID not in table.column_names:
        raise BadInput(f"The table needs the column frame_id. It has: {', '.join(table.column_names[:10]) or 'none'}.")
    if not len(table) or table.num_columns == 1:
        raise BadInput(
            f"The table has no {'column besides frame_id' if len(table) else 'rows'}, so nothing was stored."
        )
    ids = _storable(FRAME_ID, table[FRAME_ID])
    if ids.type != pa.string() or ids.null_count:
        raise BadInput("Every row needs its frame_id as text, just as `frames` or a release gives it.")
    if len(pc.unique(ids)) < len(ids):
        counts = pc.value_counts(ids)
        twice = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
        raise BadInput(f"Frames with more than one row: {len(twice):,}, such as {twice[0]}. Give each frame one.")
    values = {name: _storable(name, table[name]) for name in table.column_names if name != FRAME_ID}
    return ids, pa.table(values)


def _storable(name: str, column: pa.ChunkedArray) -> pa.Array:
    """NaN becomes null, so that there is one way for a value to be missing."""
    array = column.combine_chunks()
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    type = array.type
    if type in (pa.string(), pa.large_string(), pa.string_view()):
        return array.cast(pa.string())
    if pa.types.is_floating(type):
        array = array.cast(pa.float32()) if type == pa.float16() else array
        return pc.if_else(pc.is_nan(array), None, array)
    if type == pa.bool_() or is_number(type):
        return array
    is_list = pa.types.is_list(type) or pa.types.is_large_list(type) or pa.types.is_fixed_size_list(type)
    if is_list and is_number(type.value_type):
        return array.cast(pa.list_(type.value_type))
    what = "has no values" if type == pa.null() else f"is of the type {type}"
    raise BadInput(f"The column {name!r} {what}. A column can hold numbers, booleans, text or lists of numbers.")
