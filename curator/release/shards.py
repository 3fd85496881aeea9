"""One person's Parquet files. Each is named by what it is made from, so that it is written once for all releases."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import zip_longest
from typing import Any, BinaryIO, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from gazehatch.curator.storage.files import Files
from gazehatch.curator.storage.keys import shard_folder
from gazehatch.curator.storage.runs import new_attempt
from gazehatch.schemas.columns.column import IMAGE, Column, arrow_schema, names
from gazehatch.schemas.errors import GazehatchError
from gazehatch.schemas.release import Shard, release_folder

FORMAT = 1
"""Raise it when the same rows would be written differently."""
IMAGE_GROUP_ROWS, PLAIN_GROUP_ROWS = 100, 20_000
"""A streaming reader fetches a row group whole, so those with images are small."""
WRITE_BYTES = 2**20
ATTEMPT_AND_SUFFIX = re.compile(r"(_[0-9a-f]+)?\.parquet$")
STORED_IMAGE = pa.struct([("bytes", IMAGE), ("path", pa.string())])
STORED_TYPES = {IMAGE: STORED_IMAGE, pa.list_(IMAGE): pa.list_(STORED_IMAGE)}

Row = dict[str, Any]
Rows: TypeAlias = pa.Table | list[Row]


def typed_table(rows: Rows, columns: Sequence[Column]) -> pa.Table:
    """The rows must have exactly these columns. Arrow alone would drop a misspelt one, and leave nulls in its stead."""
    declared = set(names(columns))
    for given in [rows.column_names] if isinstance(rows, pa.Table) else rows:
        if differing := declared.symmetric_difference(given):
            raise GazehatchError(f"A configuration's rows and columns differ in: {', '.join(sorted(differing))}.")
    return rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows, arrow_schema(columns))


def fingerprint(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, pa.Table):
            for batch in part.to_batches():
                digest.update(batch.serialize())
        else:
            digest.update(repr(part).encode())
    return digest.hexdigest()[:20]


@dataclass(frozen=True)
class ShardSpec:
    name: str
    inputs: str
    """Tells this shard from every other of its name and person."""
    columns: Sequence[Column]
    tables: Iterable[Rows]
    """Read only if no release has the shard already."""


class ShardStore:
    """The files of one attempt at a release. Their keys hold the attempt, so that no other can overwrite them."""

    def __init__(self, files: Files, known: Iterable[Shard]) -> None:
        self.files, self.attempt = files, new_attempt()
        self.known = {ATTEMPT_AND_SUFFIX.sub("", shard.key): shard for shard in known}
        self.written: dict[str, Shard] = {}

    def card_folder(self, study_id: int, version: str) -> str:
        """Holds the card, its images and the manifest."""
        return release_folder(study_id, f"{version}_{self.attempt}")

    def store(self, participant_id: str, specs: Iterable[ShardSpec]) -> dict[str, Shard]:
        """Write or reuse each shard, and return them by name. One without rows is left out, since it would not load."""
        shards, writers, sources = {}, {}, []
        with ExitStack() as open_files:
            for spec in specs:
                stamp = fingerprint(FORMAT, spec.inputs, [(each.name, str(each.type)) for each in spec.columns])
                stem = f"{shard_folder(participant_id)}/{spec.name}-{stamp}"
                known = self.known.get(stem)
                if known and self.files.exists(known.key):
                    shards[spec.name] = known
                else:
                    # A lost shard goes back under its own key, which repairs the releases that have it.
                    key = known.key if known else f"{stem}_{self.attempt}.parquet"
                    writers[spec.name] = _Writer(self.files, key, spec.columns, open_files)
                    sources.append(map(partial(typed_table, columns=spec.columns), spec.tables))
            for tables in zip_longest(*sources):
                for writer, table in zip(writers.values(), tables, strict=True):
                    writer.add(table)
            for writer in writers.values():
                writer.flush()
        written = {name: writer.shard() for name, writer in writers.items() if writer.rows}
        self.written.update({shard.key: shard for shard in written.values()})
        return shards | written


def read_shard(files: Files, shard: Shard, columns: list[str] | None = None) -> pa.Table:
    with files.open(shard.key) as file:
        return pq.ParquetFile(file).read(columns)


def read_schema(files: Files, shard: Shard) -> pa.Schema:
    with files.open(shard.key) as file:
        return pq.read_schema(file)


class _HashingSink:
    closed = False

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.digest, self.size_bytes = file, hashlib.sha256(), 0

    def close(self) -> None:
        self.closed = True

    def write(self, content: bytes) -> None:
        self.file.write(content)
        self.digest.update(content)
        self.size_bytes += len(content)


class _Writer:
    """Gathers rows into even groups, and creates its file with the first of them."""

    def __init__(self, files: Files, key: str, columns: Sequence[Column], open_files: ExitStack) -> None:
        self.files, self.key, self.open_files, self.schema = files, key, open_files, _schema(columns)
        self.images = {column.name for column in columns if column.type in STORED_TYPES}
        self.group_rows = IMAGE_GROUP_ROWS if self.images else PLAIN_GROUP_ROWS
        self.waiting: pa.Table | None = None
        self.rows = 0

    def add(self, table: pa.Table | None) -> None:
        if table:
            waiting = pa.concat_tables([self.waiting, table]) if self.waiting else table
            whole_groups = len(waiting) - len(waiting) % self.group_rows
            self._write(waiting[:whole_groups])
            self.waiting = waiting[whole_groups:]

    def flush(self) -> None:
        self._write(self.waiting)

    def shard(self) -> Shard:
        return Shard(key=self.key, sha256=self.sink.digest.hexdigest(), size_bytes=self.sink.size_bytes, rows=self.rows)

    def _write(self, table: pa.Table | None) -> None:
        if table:
            stored = [_as_images(table[name]) if name in self.images else table[name] for name in self.schema.names]
            self.parquet.write_table(pa.table(stored, schema=self.schema), self.group_rows)
            self.rows += len(table)

    @cached_property
    def sink(self) -> _HashingSink:
        return _HashingSink(self.open_files.enter_context(self.files.create(self.key)))

    @cached_property
    def parquet(self) -> pq.ParquetWriter:
        buffered = pa.output_stream(pa.PythonFile(self.sink, mode="w"), buffer_size=WRITE_BYTES)
        writer = pq.ParquetWriter(
            self.open_files.enter_context(buffered),
            self.schema,
            compression="none" if self.images else "zstd",
            use_dictionary=[path for field in self.schema if (path := _repetitive_leaf(field))],
            write_statistics=[name for name in self.schema.names if name not in self.images],
            write_page_index=True,
        )
        return self.open_files.enter_context(writer)


def _repetitive_leaf(field: pa.Field) -> str | None:
    """The Parquet path of text or of a mask, which without a dictionary takes four bytes a cell."""
    if pa.types.is_fixed_size_list(field.type) and field.type.value_type == pa.uint8():
        return f"{field.name}.list.element"
    return field.name if field.type == pa.string() else None


def _schema(columns: Sequence[Column]) -> pa.Schema:
    """`datasets` needs to be told which columns are images, and takes the rest from their types."""
    image = {"_type": "Image"}
    features = {
        column.name: image if column.type == IMAGE else {"feature": image, "_type": "List"}
        for column in columns
        if column.type in STORED_TYPES
    }
    metadata = {"huggingface": json.dumps({"info": {"features": features}})} if features else None
    return pa.schema([(column.name, STORED_TYPES.get(column.type, column.type)) for column in columns], metadata)


def _as_images(column: pa.ChunkedArray) -> pa.ChunkedArray:
    def wrap(encoded: pa.Array) -> pa.Array:
        if pa.types.is_list(encoded.type):
            return pa.ListArray.from_arrays(encoded.offsets, wrap(encoded.values))
        no_paths = pa.nulls(len(encoded), pa.string())
        return pa.StructArray.from_arrays([encoded, no_paths], type=STORED_IMAGE, mask=encoded.is_null())

    return pa.chunked_array([wrap(chunk) for chunk in column.chunks])
