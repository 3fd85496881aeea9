"""A session's result: its frame table, which joins the columns of all stages in one file, and its images by row."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from gazehatch.curator.pipeline.artifacts import NUMBER_ROWS, conform, read_batches
from gazehatch.curator.pipeline.stages import stage_graph, stored_columns
from gazehatch.curator.storage.derived import reading_table, writing_table
from gazehatch.curator.storage.files import Files
from gazehatch.curator.storage.frame_ids import frame_ids
from gazehatch.schemas.columns.column import IMAGE, arrow_schema
from gazehatch.schemas.sources import ProcessedSession


def read_stored(files: Files, session: ProcessedSession) -> pa.Table:
    """The session's `stored_columns`. One that an earlier result lacks is null until it is processed again."""
    with reading_table(files, session.frames_key) as parquet:
        table = parquet.read(use_threads=False)
    table = table.append_column("frame_id", frame_ids(session))
    if "same_face" not in table.column_names:
        from gazehatch.curator.extractors.first_face import match_by_position  # OpenCV and SciPy

        table = table.append_column("same_face", match_by_position(table)["same_face"])
    return conform(table, arrow_schema(stored_columns()), len(table))


def read_images(files: Files, session: ProcessedSession, columns: Sequence[str], start: int, stop: int) -> pa.Table:
    """Encoded images, for the rows of the frame table from `start` to `stop`."""
    nothing = pa.schema([(name, IMAGE) for name in columns]).empty_table()
    return next(read_batches(files, stage_graph(), session, columns, start, stop, max(stop - start, 1)), nothing)


def write_frame_table(files: Files, session: ProcessedSession) -> None:
    graph, schema = stage_graph(), arrow_schema(column for column in stored_columns() if column.name != "frame_id")
    wanted = [name for name in schema.names if name in graph.columns]
    clip_of_row = np.repeat(np.arange(len(session.clips)), [clip.frame_count for clip in session.clips])
    clip_names = pa.array([clip.name for clip in session.clips]).take(clip_of_row)
    constants = {"participant": session.participant, "session": session.session, "synthetic": session.synthetic}
    with writing_table(files, session.frames_key, schema) as writer:
        for batch in read_batches(files, graph, session, wanted, 0, session.frame_count, NUMBER_ROWS):
            columns = {name: pa.repeat(value, len(batch)) for name, value in constants.items()}
            columns["clip"], clip_names = clip_names[: len(batch)], clip_names[len(batch) :]
            writer.write_table(pa.table(columns | {name: batch[name] for name in wanted}, schema=schema))
