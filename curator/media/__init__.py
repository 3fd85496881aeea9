"""Videos, captured clips and stills, read into one shape of frame."""

from collections.abc import Iterator
from types import ModuleType
from typing import BinaryIO

from gazehatch.curator.media import captured, stills, video
from gazehatch.curator.media.frame import Frame
from gazehatch.schemas.captured_clip import is_captured_clip


def probe(file: BinaryIO) -> int:
    """Count the frames. Refuses a file that is cut short, past a limit, or not media at all."""
    return _reader(file).count_frames(file)


def frame_times_ms(file: BinaryIO) -> list[float]:
    """The file's own time for each frame. A video's start at 0. Refuses what `probe` refuses of a video."""
    return _reader(file).frame_times_ms(file)


def read_frames(file: BinaryIO, mirrored: bool = False) -> Iterator[Frame]:
    """Each frame in presentation order, upright, and flipped back if it was recorded `mirrored`."""
    return _reader(file).read_frames(file, mirrored)


def _reader(file: BinaryIO) -> ModuleType:
    return captured if is_captured_clip(file) else stills if stills.is_stills(file) else video
