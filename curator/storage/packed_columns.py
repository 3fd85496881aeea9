"""One session's columns as bytes for the database: compressed Arrow IPC behind a checksum.

They name their clips, so that each value finds its frame again after the session gained, lost or replaced one.
"""

import json
import zlib
from itertools import accumulate

import numpy as np
import pyarrow as pa

from gazehatch.curator.storage.derived import Damaged
from gazehatch.schemas.sources import ProcessedSession

CHECKSUM_BYTES = 4
COMPRESS_FROM_BYTES = 2**14
"""Smaller tables are quicker to read as they are."""
_CLIPS = b"clips"
_READING = pa.ipc.IpcReadOptions(use_threads=False)


def pack(table: pa.Table, session: ProcessedSession) -> bytes:
    """`table` has a row for each of the session's frames."""
    table, sink = table.replace_schema_metadata({_CLIPS: _layout(session)}), pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd" if table.nbytes >= COMPRESS_FROM_BYTES else None)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())
    body = sink.getvalue().to_pybytes()
    return _checksum(body) + body


def is_intact(content: bytes) -> bool:
    return content[:CHECKSUM_BYTES] == _checksum(content[CHECKSUM_BYTES:])


def unpack_as_stored(content: bytes) -> pa.Table:
    if not is_intact(content):
        raise Damaged("Columns that the database holds for a session are damaged. `gazehatch check` says which.")
    return pa.ipc.open_stream(content[CHECKSUM_BYTES:], options=_READING).read_all()


def unpack(content: bytes, session: ProcessedSession) -> pa.Table:
    """A row for each frame that the session has now. Those that it did not have then are null."""
    table = unpack_as_stored(content)
    layout, table = table.schema.metadata[_CLIPS], table.replace_schema_metadata()
    if layout == _layout(session):
        return table
    counts = json.loads(layout)
    starts = dict(zip(counts, accumulate(counts.values(), initial=0), strict=False))
    rows = []
    for clip in session.clips:
        frames = np.arange(clip.frame_count)
        rows.append(pa.array(starts.get(clip.id, 0) + frames, mask=frames >= counts.get(clip.id, 0)))
    return table.take(pa.concat_arrays(rows))


def _layout(session: ProcessedSession) -> bytes:
    return json.dumps({clip.id: clip.frame_count for clip in session.clips}).encode()


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(CHECKSUM_BYTES)
