"""Derived Parquet files. Each page has a checksum, so that a damaged one is refused and never read as other numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.implementations.local import LocalFileSystem

from gazehatch.curator.storage.files import Files
from gazehatch.schemas.errors import GazehatchError

FOR_IMAGES: dict[str, object] = {"compression": "none", "write_statistics": False}
"""Encoded images do not compress."""


class Damaged(GazehatchError):
    """A derived file cannot be read."""


@contextmanager
def writing_table(files: Files, key: str, schema: pa.Schema, **options: object) -> Iterator[pq.ParquetWriter]:
    with files.create(key) as file, pq.ParquetWriter(file, schema, write_page_checksum=True, **options) as writer:
        yield writer


def _open(files: Files, key: str) -> BinaryIO:
    """Arrow reads a local file itself, so that threads do not wait for each other."""
    return pa.OSFile(files.path(key)) if isinstance(files.filesystem, LocalFileSystem) else files.open(key)


@contextmanager
def reading_table(files: Files, key: str) -> Iterator[pq.ParquetFile]:
    with _open(files, key) as file:
        try:
            yield pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)
        except (OSError, pa.ArrowInvalid) as error:
            remedy = "Run `gazehatch check --repair`, then `gazehatch process`."
            raise Damaged(f"{key} cannot be read ({str(error).strip()}). {remedy}") from error
