"""A clip's frames as the bits of one integer, which is how a set of frames is stored, and as NumPy masks."""

from collections.abc import Sequence

import numpy as np


def to_mask(bitmap: int, frame_count: int) -> np.ndarray:
    """Frames from `frame_count` on are dropped."""
    octets = (bitmap & (1 << frame_count) - 1).to_bytes(frame_count // 8 + 1, "little")
    return np.unpackbits(np.frombuffer(octets, np.uint8), count=frame_count, bitorder="little").view(bool)


def to_bitmap(frames: Sequence[int]) -> int:
    octets = bytearray(max(frames, default=0) // 8 + 1)
    for frame in frames:
        octets[frame >> 3] |= 1 << (frame & 7)
    return int.from_bytes(octets, "little")
