"""The size, shape and light of the screen's reflection, with the cornea as a convex spherical mirror."""

from dataclasses import dataclass

import numpy as np

from gazehatch.curator.extractors.parameters.reflections import ReflectionParameters
from gazehatch.curator.extractors.reflections.cornea import IRIS_RADIUS
from gazehatch.curator.geometry.camera import unit_vectors

MARGIN = 3
"""The dark border around a template, in patch pixels."""


@dataclass(frozen=True)
class CornealProjection:
    """Where the drawing area's edges and middle lie in a cornea patch, in pixels from its middle."""

    xs: np.ndarray
    ys: np.ndarray
    blur: float

    @property
    def size(self) -> np.ndarray:
        return np.abs([self.xs[0] - self.xs[-1], self.ys[0] - self.ys[-1]])

    def scaled(self, scale: float) -> "CornealProjection":
        return CornealProjection(self.xs * scale, self.ys * scale, self.blur)

    def template(self, screen_light: np.ndarray) -> np.ndarray:
        """The reflection of one or more thumbnails, centred, at its true size and as blurred as the camera sees it."""
        rows, columns = screen_light.shape[-2:]
        down, across = (
            self._spreading(positions, count, np.arange(-reach, reach + 1))
            for positions, count in ((self.ys, rows), (self.xs, columns))
            for reach in [int(np.abs(positions).max() + self.blur + MARGIN + 1)]
        )
        return down @ screen_light @ across.T

    def draw(self, screen_lights: np.ndarray, offsets: np.ndarray, side: int) -> np.ndarray:
        """Square images with each thumbnail's reflection at its own offset from the middle."""
        xs, ys = np.arange(side) - side // 2 - offsets.T[..., None]
        _, rows, columns = screen_lights.shape
        across = self._spreading(self.xs, columns, xs).transpose(0, 2, 1)
        return self._spreading(self.ys, rows, ys) @ screen_lights @ across

    def _spreading(self, positions: np.ndarray, count: int, pixels: np.ndarray) -> np.ndarray:
        """How much of each of a thumbnail's rows or columns reaches each of these pixels."""
        edges = np.interp(np.arange(count + 1) * (len(positions) - 1) / count, np.arange(len(positions)), positions)
        below = np.tanh((pixels[..., None] - edges).astype(np.float32) * (0.85 / self.blur))
        return np.abs(below[..., 1:] - below[..., :-1]) / 2


def project_screen(
    cross_mm: np.ndarray, iris_mm: np.ndarray, iris_radius_px: float, parameters: ReflectionParameters
) -> CornealProjection:
    """Each point is seen where the cornea faces halfway between it and the camera."""
    away = unit_vectors(iris_mm)
    centre_mm = iris_mm + parameters.cornea_depth_mm * away
    glints_mm = centre_mm + parameters.cornea_radius_mm * unit_vectors(unit_vectors(cross_mm - iris_mm) - away)
    positions = glints_mm[:, :2] / glints_mm[:, 2:] * (iris_mm[2] * IRIS_RADIUS / parameters.iris_radius_mm)
    positions = np.clip(positions - positions[2], -IRIS_RADIUS, IRIS_RADIUS)
    blur = float(np.hypot(parameters.lens_blur_px * IRIS_RADIUS / iris_radius_px, 0.4))
    return CornealProjection(positions[:5, 0], positions[5:, 1], blur)
