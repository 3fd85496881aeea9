"""The checksum of each file of a recording. Reading the stills for it also shows that they are images."""

import hashlib
import os
from pathlib import Path

from gazehatch.curator.importers.importer import Recording
from gazehatch.curator.media.still import MAX_STILL_BYTES, check_still
from gazehatch.schemas.errors import BadInput

JPEG_END, JPEG_FRAME_HEADER, JPEG_FRAME_HEADER_BYTES = b"\xff\xd9", b"\xff\xc0", 9
PNG_END, PNG_HEADER_BYTES = b"IEND\xaeB`\x82", 33


class Hashes(dict[Path, str]):
    """Each file's checksum."""

    def __init__(self) -> None:
        self.stills: dict[str, Path] = {}
        """By checksum."""
        self.stamps: list[tuple[int, int]] = []
        """Each still's size and time of change as it was hashed, which spares hashing it again as it is copied."""


def hash_files(recording: Recording) -> Hashes:
    hashes, checked_header = Hashes(), None
    for path in recording.stills:
        with open(path, "rb", buffering=0) as still:  # noqa: PTH123 (twice as fast)
            hashes.stamps.append(stamp_of(os.fstat(still.fileno())))
            if hashes.stamps[-1][0] > MAX_STILL_BYTES:
                raise BadInput(f"{path}: The image is larger than {MAX_STILL_BYTES >> 20} MiB. Save it as a JPEG.")
            content = still.readall()
        # Parsing a header takes longer than hashing a small file, and one camera writes the same one each time.
        if (header := _header_if_whole(content)) is None or header != checked_header:
            try:
                check_still(content)
            except BadInput as error:
                raise BadInput(f"{path}: {error}") from error
            checked_header = header
        hashes[path] = sha256 = hashlib.sha256(content).hexdigest()
        hashes.stills[sha256] = path
    for path in (*(clip.path for clip in recording.clips if not clip.stills), *recording.screens.values()):
        with path.open("rb") as file:
            hashes[path] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def stamp_of(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _header_if_whole(content: bytes) -> bytes | None:
    """A JPEG or PNG file up to and with its size in pixels, if it ends as it should."""
    if content.endswith(PNG_END):
        return content[:PNG_HEADER_BYTES]
    if content.endswith(JPEG_END) and (start := content.find(JPEG_FRAME_HEADER)) >= 0:
        return content[: start + JPEG_FRAME_HEADER_BYTES]
    return None
