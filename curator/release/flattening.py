"""Vector columns as a column for each axis, which pandas can compare and compute with."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def flattened(table: pa.Table) -> pa.Table:
    """Each vector becomes the columns `NAME_0`, `NAME_1` and so on."""
    columns: dict[str, pa.ChunkedArray] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_fixed_size_list(column.type):
            columns |= {f"{name}_{index}": pc.list_element(column, index) for index in range(column.type.list_size)}
        else:
            columns[name] = column
    return pa.table(columns)


def flattened_vectors(frames: pd.DataFrame, name: str) -> np.ndarray:
    """A flattened column of three numbers. NaN if the table lacks it."""
    return frames.reindex(columns=[f"{name}_{axis}" for axis in range(3)]).to_numpy(float)
