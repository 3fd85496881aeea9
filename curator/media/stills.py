"""A session's stills as one clip: the image files end to end, unchanged.

8 bytes    b"GHSTILL", format version
4 bytes    number of stills, unsigned, little-endian
stills     for each, its length in 4 such bytes, and then its file
"""

import io
import logging
import os
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from gazehatch.curator.media.frame import Frame
from gazehatch.curator.media.still import MAX_STILL_BYTES, blank_still, check_still, decode_still
from gazehatch.schemas.clip_log import STILL_INTERVAL_MS
from gazehatch.schemas.errors import BadInput

SIGNATURE = b"GHSTILL\x01"
SUFFIX = ".ghstills"
_NUMBER = struct.Struct("<I")
_DAMAGED = "The file of stills is cut short or damaged. Copy or export it again."

log = logging.getLogger(__name__)


def is_stills(file: BinaryIO) -> bool:
    file.seek(0)
    return file.read(len(SIGNATURE)) == SIGNATURE


def pack_stills(paths: Sequence[Path], check: bool = True) -> BinaryIO:
    """The clip as a stream that holds one still at a time. With `check`, a bad still raises `BadInput` on the way."""
    return io.BufferedReader(_Stream(_packed(paths, check)))


def still_files(file: BinaryIO) -> Iterator[bytes]:
    """Each still's original bytes."""
    for size_bytes in _sizes(file):
        yield file.read(size_bytes)


def count_frames(file: BinaryIO) -> int:
    return len(frame_times_ms(file))


def frame_times_ms(file: BinaryIO) -> list[float]:
    return [index * STILL_INTERVAL_MS for index, _ in enumerate(_sizes(file))]


def read_frames(file: BinaryIO, mirrored: bool) -> Iterator[Frame]:
    for index, content in enumerate(still_files(file)):
        try:
            frame = decode_still(content, index * STILL_INTERVAL_MS, mirrored)
        except BadInput as error:
            log.warning("Still %d has no face, since it does not decode. %s", index + 1, error)
            frame = blank_still(index * STILL_INTERVAL_MS)
        yield frame


def _sizes(file: BinaryIO) -> Iterator[int]:
    """Each still's length, with the file at its first byte."""
    end = file.seek(0, os.SEEK_END)
    position = file.seek(len(SIGNATURE)) + _NUMBER.size
    count = _read_number(file)
    for _ in range(count):
        size_bytes = _read_number(file)
        position += _NUMBER.size + size_bytes
        if position > end or size_bytes > MAX_STILL_BYTES:
            raise BadInput(_DAMAGED)
        yield size_bytes
        file.seek(position)
    if position != end or not count:
        raise BadInput(_DAMAGED)


def _read_number(file: BinaryIO) -> int:
    if len(encoded := file.read(_NUMBER.size)) < _NUMBER.size:
        raise BadInput(_DAMAGED)
    return _NUMBER.unpack(encoded)[0]


def _packed(paths: Sequence[Path], check: bool) -> Iterator[bytes]:
    yield SIGNATURE + _NUMBER.pack(len(paths))
    for path in paths:
        try:
            with path.open("rb", buffering=0) as file:
                if os.fstat(file.fileno()).st_size > MAX_STILL_BYTES:
                    raise BadInput(f"The image is larger than {MAX_STILL_BYTES >> 20} MiB. Save it as a JPEG.")
                content = file.readall()
            if check:
                check_still(content)
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from error
        yield _NUMBER.pack(len(content))
        yield content


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
