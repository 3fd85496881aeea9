"""Any set of a session's frames, at a bit a frame, so that scattered frames cost no more than a range."""

import re
from collections.abc import Iterator, Mapping
from typing import Self

from gazehatch.schemas.document import Document


def range_bits(first_frame: int, last_frame: int) -> int:
    """The bitmap of a range, with both ends included."""
    return (1 << last_frame + 1) - (1 << first_frame)


def bit_ranges(bitmap: int) -> Iterator[tuple[int, int]]:
    """The first and the last frame of each run in a bitmap."""
    return ((run.start(), run.end() - 1) for run in re.finditer("1+", f"{bitmap:b}"[::-1]))


class FrameSet(Document):
    clips: dict[int, str]
    """By ordinal, a hexadecimal number whose bit N stands for frame N."""

    @classmethod
    def from_bitmaps(cls, bitmaps: Mapping[int, int]) -> Self:
        return cls(clips={ordinal: f"{bitmaps[ordinal]:x}" for ordinal in sorted(bitmaps)})

    @property
    def bitmaps(self) -> dict[int, int]:
        return {ordinal: int(digits, 16) for ordinal, digits in self.clips.items()}

    @property
    def count(self) -> int:
        return int("".join(self.clips.values()), 16).bit_count()
