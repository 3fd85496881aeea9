"""Head and gaze in the camera's axes, as in OpenCV: x to the unmirrored image's right, y down, z toward the person."""

import numpy as np
import pyarrow as pa

from gazehatch.schemas.columns.column import Column

VECTOR = pa.list_(pa.float32(), 3)

HEAD_POSE = (
    Column("gaze_origin_mm", VECTOR, "mm", "Between the eyes. From the camera: x right, y down, z toward the person"),
    Column("head_rotation", VECTOR, "radians", "Rodrigues vector from the head's axes to the camera's; 0 is frontal"),
    Column("head_translation_mm", VECTOR, "mm", "The face centre, halfway between the eyes and the base of the nose"),
)
GAZE_LABELS = (
    Column("target_mm", VECTOR, "mm", "Target in the camera's axes; null where the screen's size or place is unknown"),
    Column("gaze_direction", VECTOR, "unit vector", "From `gaze_origin_mm` to `target_mm`"),
)


def vectors_of(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A column of fixed-size lists as an array with a row a frame. NaN for a null row or cell."""
    lists = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    values = np.full((len(lists), lists.type.list_size), np.nan)
    values[np.asarray(lists.is_valid(), bool)] = np.reshape(lists.flatten(), (-1, values.shape[1]))
    return values


def vector_column(values: np.ndarray) -> pa.Array:
    """The inverse of `vectors_of`. A row with any NaN is null."""
    known = np.isfinite(values).all(axis=1)
    # Arrow casts the cells under a null too, and NaN has no integer.
    cells = pa.array(np.where(known[:, None], values, 0).ravel(), pa.float32())
    return pa.FixedSizeListArray.from_arrays(cells, values.shape[1], mask=pa.array(~known))
