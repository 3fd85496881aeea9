"""A clip's frames as the bits of one integer, which is how a set of frames is stored, and as NumPy masks."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np


def to_mask(bitmap: int, frame_count: int) -> np.ndarray:
    """Frames from `frame_count` on are dropped."""
    octets = (bitmap & (1 << frame_count) - 1).to_bytes(frame_count // 8 + 1, "little")
    return np.unpackbits(np.frombuffer(octets, np.uint8), count=frame_count, bitorder="little").view(bool)


def to_bitmap(mask: Sequence[bool]) -> int:
    return int.from_bytes(np.packbits(np.array(mask, bool), bitorder="little").tobytes(), "little")


def to_bitmaps(clips: np.ndarray, frames: np.ndarray, frame_counts: np.ndarray) -> list[int]:
    """One for each of `frame_counts`. `clips` says for each of the `frames` which of those it belongs to."""
    starts = np.cumsum([0, *(frame_counts // 8 + 1).tolist()])
    octets = np.zeros(starts[-1], np.uint8)
    np.bitwise_or.at(octets, starts[clips] + frames // 8, (1 << frames % 8).astype(np.uint8))
    joined = octets.tobytes()
    return [int.from_bytes(joined[start:stop], "little") for start, stop in pairwise(starts.tolist())]
