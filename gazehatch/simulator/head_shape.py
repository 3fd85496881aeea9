"""A head as a solid, and where rays from the camera meet it.

Head coordinates are millimetres from the mean of the four eye corners: x to the person's left, y down and z to the
back. Shape and skin are laid out for an average head, which `Scene.head_scale` stretches to the person's.
Proportions follow Farkas, Anthropometry of the Head and Face (1994).
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from gazehatch.simulator.optics import rotation_of, unit
from gazehatch.simulator.scene import MEAN_EYE_SPACING_MM, Scene

MOUTH_CORNER_MM, NOSE_BASE_MM = (25, 70), (14, 45)
_HALF_SIZE_MM = 140
_OUTSIDE_MM = 200
_DEPTHS_MM = np.arange(-50, 111, 5, dtype=np.float32)
"""Steps along a ray, from before the nose to behind the ears. A step is shorter than an ear is thick."""
_BISECTIONS = 4
_SECTIONS_MM = np.array(
    [
        # y, half the width, z of the midline without nose and lips, z where the section is widest
        (-122, 1, 70, 75),
        (-117, 30, 45, 75),
        (-103, 55, 20, 72),
        (-85, 69, 3, 70),
        (-60, 76, -9, 68),
        (-40, 77, -15, 65),
        (-22, 77, -19, 65),
        (-5, 76, -14, 65),
        (15, 76, -14, 65),
        (40, 73, -15, 62),
        (62, 69, -13, 58),
        (76, 65, -12, 54),
        (90, 58, -12, 46),
        (104, 46, -15, 38),
        (114, 31, -11, 32),
        (121, 14, -1, 28),
        (124, 1, 15, 26),
    ]
)
_SQUARENESS = 2.2
"""The exponent of a section's superellipse. A face is flatter than an ellipse."""
_NOSE_MM = np.array(
    [(-16, 0, 7), (-6, 3, 6), (9, 13, 6.5), (23, 21, 7.5), (33, 24, 9), (40, 20, 9), (48, 5, 9), (53, 0, 9)]
)
"""y, the ridge's height and its standard deviation across."""


class Hits(NamedTuple):
    """One value a ray. Points and normals mean nothing where it missed."""

    hit: np.ndarray
    points_mm: np.ndarray
    """On the average head."""
    normals: np.ndarray


def cast_rays(scene: Scene, origin_mm: np.ndarray, directions: np.ndarray) -> Hits:
    """The first point of the head on each ray of a grid, all in head coordinates."""
    solid, normals = _solid(scene)
    origin_mm, directions = origin_mm / scene.head_scale, directions / scene.head_scale
    slopes = (directions[..., :2] / directions[..., 2:]).astype(np.float32)
    at_zero = (origin_mm[:2] + _HALF_SIZE_MM - slopes * origin_mm[2]).astype(np.float32)

    depth = np.full(slopes.shape[:2], _OUTSIDE_MM, np.float32)
    for z in _DEPTHS_MM[::-1]:
        front, back = cv2.split(_sample(solid, cv2.scaleAdd(slopes, float(z), at_zero), cv2.INTER_NEAREST))
        np.copyto(depth, z, where=(front < z) & (z < back))
    hit, step = depth < _OUTSIDE_MM, float(_DEPTHS_MM[1] - _DEPTHS_MM[0]) / 2
    depth -= step
    for _ in range(_BISECTIONS):
        step /= 2
        front = _sample(solid, at_zero + slopes * cv2.merge([depth, depth]))[..., 0]
        depth += np.float32(step) * np.sign(front - depth)
    texels = at_zero + slopes * cv2.merge([depth, depth])
    return Hits(hit, np.dstack([texels - _HALF_SIZE_MM, depth]), _sample(normals, texels))


@lru_cache(maxsize=2)
def face_plane(scene: Scene) -> np.ndarray:
    """Turns axes whose x and y lie in the plane of the eye and mouth corners, as MPIIGaze's do, into the head's."""
    _, down, back = _on_skin_mm(scene, *MOUTH_CORNER_MM)
    return rotation_of(0, -np.degrees(np.arctan2(back, down)), 0)


@lru_cache(maxsize=2)
def face_centre_mm(scene: Scene) -> np.ndarray:
    """Halfway between the mean of the eye corners and that of the two sides of the nose's base, as in ETH-XGaze."""
    return _on_skin_mm(scene, *NOSE_BASE_MM) * (0, 0.5, 0.5)


def _on_skin_mm(scene: Scene, x: int, y: int) -> np.ndarray:
    return scene.head_scale * (x, y, _solid(scene)[0][y + _HALF_SIZE_MM, x + _HALF_SIZE_MM, 0])


def _sample(image: np.ndarray, texels: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    return cv2.remap(image, texels, None, interpolation, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


@lru_cache(maxsize=2)
def _solid(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """The z of the head's front and back over x and y, a millimetre a texel, and the front's normals."""
    rng = scene.random(9)
    y = np.arange(-_HALF_SIZE_MM, _HALF_SIZE_MM + 1, dtype=np.float32)
    x = np.abs(y)

    def profile(table: np.ndarray) -> np.ndarray:
        columns = np.column_stack([np.interp(y, table[:, 0], column) for column in table.T[1:]])
        return cv2.GaussianBlur(columns, (1, 0), 0.1, sigmaY=2.5).T[..., None].astype(np.float32)

    def bump(at_x: float, at_y: float, spread_x: float, spread_y: float) -> np.ndarray:
        return np.outer(np.exp(-0.5 * ((y - at_y) / spread_y) ** 2), np.exp(-0.5 * ((x - at_x) / spread_x) ** 2))

    nose, lips, chin, cheeks, jaw = np.clip(rng.normal(1, (0.12, 0.2, 0.6, 0.4, 0.04)), 0, 2).tolist()
    half_width, midline, widest = profile(_SECTIONS_MM)
    half_width = half_width * np.interp(y, (0, 80), (1, jaw))[:, None]
    bulge = np.maximum(1 - (x / half_width) ** _SQUARENESS, 0) ** (1 / _SQUARENESS)
    ridge, spread = profile(_NOSE_MM)
    relief = nose * (ridge * np.exp(-0.5 * (x / spread) ** 2) + 6 * bump(14, 39, 4, 5))
    relief += lips * (8 * bump(0, 66, 15, 14) + 3 * bump(0, 63, 13, 3.5) + 3.5 * bump(0, 76, 12, 3.5))
    relief += 3 * chin * bump(0, 104, 14, 9) + 3.5 * cheeks * bump(44, 27, 14, 13)
    eye = MEAN_EYE_SPACING_MM / 2
    relief -= 8 * bump(eye - 13, -1, 6.5, 9) + 2 * bump(eye, -1, 9, 10) + 4.5 * bump(eye + 14, -1, 7, 9)
    front, back = widest - (widest - midline) * bulge - relief, widest + 8 + 90 * bulge

    is_head = (bulge > 0) & (np.abs(y - 1) < 123)[:, None]
    is_ear = ~is_head & (np.hypot((x - 77 + 0.15 * (y[:, None] - 16)) / 13, (y[:, None] - 16) / 29) < 1)
    front, back = np.where(is_ear, 70 + (x - 76), front), np.where(is_ear, 84 + (x - 76), back)
    down, across = np.gradient(cv2.GaussianBlur(front, (0, 0), 1))
    normals = unit(np.dstack([across, down, -np.ones_like(front)]))
    solid = np.dstack([np.where(is_head | is_ear, front, _OUTSIDE_MM), back])
    return solid.astype(np.float32), normals.astype(np.float32)
