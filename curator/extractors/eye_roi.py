"""The region of interest around an eye: its grey levels, in coordinates that follow the head."""

from dataclasses import dataclass

import cv2
import numpy as np

from gazehatch.curator.media.frame import Box, Frame, resample

REACH = 1.6
"""Half the side, in iris radii. It holds every ray of the iris fit."""
MAX_OVERSAMPLING = 4


@dataclass(frozen=True)
class EyeRoi:
    """A point is a complex number, in iris radii: its real part runs along the eyes, and its imaginary part down."""

    grey: np.ndarray
    box: Box
    origin: complex
    """Where 0 lies in the frame."""
    unit: complex
    """The step in the frame from 0 to 1."""

    @classmethod
    def cut(cls, frame: Frame, origin: complex, unit: complex) -> "EyeRoi":
        box = Box.around(np.array([origin.real, origin.imag]), REACH * abs(unit) + 2, REACH * abs(unit) + 2)
        grey = cv2.cvtColor(frame.region(box), cv2.COLOR_RGB2GRAY).astype(np.float32)
        return cls(cv2.GaussianBlur(grey, (0, 0), max(0.6, abs(unit) / 35)), box, origin, unit)

    @property
    def pixel(self) -> float:
        """The length of one camera pixel."""
        return 1 / abs(self.unit)

    def to_frame(self, point: complex) -> np.ndarray:
        position = self.origin + self.unit * point
        return np.array([position.real, position.imag])

    def from_frame(self, position: complex) -> complex:
        return (position - self.origin) / self.unit

    def sample(self, points: np.ndarray) -> np.ndarray:
        """The grey level at each point of a 2D array, interpolated bilinearly."""
        positions = (self.origin - complex(*self.box[:2]) + self.unit * points).astype(np.complex64, copy=False)
        lookup = positions.view(np.float32).reshape(*points.shape, 2)
        return cv2.remap(self.grey, lookup, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def resample_averaged(image: np.ndarray, centre: np.ndarray, axes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """An image of `size` around `centre`. The columns of `axes` are the steps in `image` for a pixel right and down."""
    # Sampling alone would alias, so the image is warped at about its own resolution and then averaged down.
    fine = int(np.clip(np.ceil(np.linalg.norm(axes[:, 0])), 1, MAX_OVERSAMPLING))
    origin = centre - axes @ (np.array(size) - 1 / fine) / 2
    warped = resample(image, np.column_stack([axes / fine, origin]), (size[0] * fine, size[1] * fine))
    return cv2.resize(warped, size, interpolation=cv2.INTER_AREA)
