"""The one shape of a camera frame: a small overview, and native-resolution pixels on request."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

OVERVIEW_SIDE_PX = 640
"""Enough for a face model, which looks at a few hundred pixels."""


class Box(NamedTuple):
    """Whole pixels, from `left` and `top` up to but without `right` and `bottom`."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, centre: np.ndarray, half_width: float, half_height: float) -> "Box":
        x, y = centre
        return cls(round(x - half_width), round(y - half_height), round(x + half_width) + 1, round(y + half_height) + 1)

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    def overlap(self, other: "Box") -> "Box | None":
        shared = Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))
        return shared if min(shared.size) > 0 else None

    def contains(self, other: "Box") -> bool:
        return self.overlap(other) == other

    def within(self, outer: "Box") -> tuple[slice, slice]:
        """This box's rows and columns in the pixels of `outer`."""
        return np.s_[self.top - outer.top : self.bottom - outer.top, self.left - outer.left : self.right - outer.left]


@dataclass
class Frame(ABC):
    """Upright and not mirrored. All pixels are 8-bit RGB."""

    time_ms: float
    width: int
    height: int
    overview: np.ndarray
    is_still: bool = field(default=False, kw_only=True)
    """A photograph, which has nothing to do with the frame before it and may differ from it in size."""

    @property
    def bounds(self) -> Box:
        return Box(0, 0, self.width, self.height)

    @abstractmethod
    def covers(self, box: Box) -> bool:
        """Whether all of the box was recorded at native resolution."""

    @abstractmethod
    def region(self, box: Box) -> np.ndarray:
        """The best pixels there are for the box. Beyond the frame they are black."""


def overview_size(width: int, height: int) -> tuple[int, int]:
    scale = min(1, OVERVIEW_SIDE_PX / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def enlarge(reduced: np.ndarray, whole: Box, box: Box) -> np.ndarray:
    """The pixels of `box`, upsampled from a reduced copy of the `whole` image."""
    x_scale, y_scale = np.divide(reduced.shape[1::-1], whole.size)
    to_reduced = np.array(
        [[x_scale, 0, (box.left + 0.5) * x_scale - 0.5], [0, y_scale, (box.top + 0.5) * y_scale - 0.5]]
    )
    return resample(reduced, to_reduced, box.size)


def resample(image: np.ndarray, to_source: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A bilinear warp, by the affine map from the result's pixels to the image's. Edges are repeated outward."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
