"""A batch of images to draw on, with random numbers, textures and shapes that differ from image to image."""

import math

import torch
from torch import Tensor
from torch.nn import functional

PATCH_SIZE = (48, 32)
MM_PER_PX = 0.875
"""The network's input, as `extractors/eye_network.py` cuts it."""
OVERSAMPLING = 2


class Canvas:
    """`x` and `y` are millimetres on the face from the middle of the eye's corners, away from the nose and down."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.size = (OVERSAMPLING * PATCH_SIZE[1], OVERSAMPLING * PATCH_SIZE[0])
        down, across = ((torch.arange(side) - (side - 1) / 2) * MM_PER_PX / OVERSAMPLING for side in self.size)
        # The face mesh misplaces the patch, and a turned head narrows the eye.
        slip = 1 + self.chance(0.2)
        self._shift = self.normal(0, 1.1) * slip, self.normal(0, 1.0) * slip
        self._turn, self.scale = self.normal(0, 0.07), self.uniform(0.84, 1.16)
        self.squeeze = 1 - 0.3 * self.uniform() ** 4
        across, down = across - self._shift[0], down[:, None] - self._shift[1]
        self.x = (across * self._turn.cos() + down * self._turn.sin()) / (self.scale * self.squeeze)
        self.y = (down * self._turn.cos() - across * self._turn.sin()) / self.scale

    def to_patch(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """A point of the face, in the patch's millimetres from its middle."""
        x, y, cos, sin = x * self.scale * self.squeeze, y * self.scale, self._turn.cos(), self._turn.sin()
        return x * cos - y * sin + self._shift[0], x * sin + y * cos + self._shift[1]

    def uniform(self, low: float = 0, high: float = 1, channels: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(self.count, channels, 1, 1)

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def normal(self, mean: float, sigma: float, channels: int = 1) -> Tensor:
        return mean + sigma * torch.randn(self.count, channels, 1, 1)

    def chance(self, share: float) -> Tensor:
        return (self.uniform() < share).float()

    def tint(self, sigma: float) -> Tensor:
        return self.normal(0, sigma, 3).exp()

    def colour(self, first: tuple[float, ...], second: tuple[float, ...]) -> Tensor:
        """Somewhere between two colours."""
        ends = torch.tensor([first, second], dtype=torch.float32)[..., None, None]
        return torch.lerp(ends[0], ends[1], self.uniform())

    def noise(self, rows: int, columns: int, channels: int = 1) -> Tensor:
        """A smooth texture of about unit variance, with so many cells."""
        cells = torch.randn(self.count, channels, rows, columns)
        return functional.interpolate(cells, self.size, mode="bicubic" if rows < 10 else "bilinear")

    def streaks(self, position: Tensor) -> Tensor:
        """Noise that varies with one coordinate only, once in each unit of it."""
        values = torch.randn(self.count, 128)
        below, above = (values.gather(1, (position.floor().long().flatten(1) + step) % 128) for step in (0, 1))
        return torch.lerp(below.view_as(position), above.view_as(position), position % 1)

    def blob(self, x: Tensor, y: Tensor, half_width: Tensor, half_height: Tensor) -> Tensor:
        return (-(((self.x - x) / half_width) ** 2) - ((self.y - y) / half_height) ** 2).exp()

    def outside_box(self, x: Tensor, y: Tensor, half_width: Tensor, half_height: Tensor, tilt: float) -> Tensor:
        """The signed distance from a tilted box, whose corners are anything from sharp to fully round."""
        turn, rounding = self.normal(0, tilt), torch.minimum(half_width, half_height) * self.uniform(0.1, 1)
        across = ((self.x - x) * turn.cos() + (self.y - y) * turn.sin()).abs() - half_width + rounding
        down = ((self.y - y) * turn.cos() - (self.x - x) * turn.sin()).abs() - half_height + rounding
        return torch.hypot(across.relu(), down.relu()) + torch.maximum(across, down).clamp(max=0) - rounding


def step(distance: Tensor, width: Tensor | float = 0.45) -> Tensor:
    """From 0 to 1 as the distance turns positive."""
    return (distance / width + 0.5).clamp(0, 1)


def ridge(distance: Tensor, width: Tensor | float) -> Tensor:
    return (-((distance / width) ** 2)).exp()
