"""The parts of a person that are painted once: the head's skin without its eyes, the body and the iris."""

from functools import lru_cache

import cv2
import numpy as np

from gazehatch.simulator.scene import IRISES, MEAN_EYE_SPACING_MM, Scene

GAMMA = 2.2
"""How paintings encode light. The screen and the camera have their own, from the scene."""
PX_PER_MM = 3
SKIN_CORNER_MM, SKIN_SIZE_MM = np.array([-150, -130]), np.array([300, 260])
BODY_CORNER_MM, BODY_SIZE_MM = np.array([-200, -190]), np.array([400, 430])
NECK_MM = np.array([0, 84])
IRIS_MARGIN = 1.15
"""Half the side of the iris's image, in iris radii."""
_IRIS_SIDE_PX = 256


class _Canvas:
    """RGB on black, and how much of the wall shows through."""

    def __init__(self, corner_mm: np.ndarray, size_mm: np.ndarray) -> None:
        self.corner_mm = corner_mm
        self.image = np.zeros((*size_mm[::-1] * PX_PER_MM, 4), np.uint8)

    def ellipse(
        self, x: float, y: float, rx: float, ry: float, colour: np.ndarray, soft: float = 0.6, tilt: float = 0
    ) -> None:
        """Paint a shape and its mirror image, with an edge that is `soft` millimetres wide."""
        for side in (1, -1) if x else (1,):
            centre = (np.array([side * x, y]) - self.corner_mm) * PX_PER_MM
            reach = (np.array([rx, max(ry, rx) if tilt else ry]) + 2 * soft + 1) * PX_PER_MM
            left, top = np.maximum(centre - reach, 0).astype(int)
            right, bottom = (centre + reach).astype(int)
            part = self.image[top:bottom, left:right]
            mask = np.zeros(part.shape[:2], np.uint8)
            box = ((centre - (left, top) - 0.5).tolist(), (2 * rx * PX_PER_MM, 2 * ry * PX_PER_MM), side * tilt)
            cv2.ellipse(mask, box, 255, -1, cv2.LINE_AA)  # type: ignore[call-overload]
            size = int(2 * soft * PX_PER_MM) | 1
            cover = cv2.blur(cv2.blur(mask, (size, size)), (size, size)).astype(np.float32) / 255
            paint = cv2.rectangle(part.copy(), (0, 0, *part.shape[1::-1]), [*colour.tolist(), 0], -1)
            part[:] = cv2.blendLinear(paint, part, cover, 1 - cover)


def unwrap(points_mm: np.ndarray) -> np.ndarray:
    """Millimetres on the skin's painting for points of the average head, whose sides are folded outward."""
    x, y, z = np.moveaxis(points_mm, -1, 0)
    return np.dstack([x * (1 + np.maximum(z - 20, 0) / 130), y]) - SKIN_CORNER_MM.astype(np.float32)


@lru_cache(maxsize=2)
def paint_skin(scene: Scene) -> np.ndarray:
    """Colour and the shadows of hollows. The light's direction comes later, from the head's shape."""
    rng, canvas = scene.random(1), _Canvas(SKIN_CORNER_MM, SKIN_SIZE_MM)
    skin, hair, ellipse = np.array(scene.skin), np.array(scene.hair), canvas.ellipse
    eye, lips, brow_y = MEAN_EYE_SPACING_MM / 2, skin * (0.88, 0.64, 0.67), rng.uniform(-23, -19)
    canvas.image[..., :3] = hair
    ellipse(0, 20, 88, rng.uniform(88, 100), skin, 2)
    ellipse(0, 85, 125, 75, skin, 2)
    ellipse(100, 22, 40, 36, skin * 0.95, 2)
    ellipse(120, 17, 20, 33, skin * (0.95, 0.88, 0.88), 1)
    ellipse(115, 18, 5, 15, skin * 0.62, 3)
    ellipse(42, 34, 15, 12, skin * (1, 0.94, 0.94), 8)
    ellipse(eye - 3, -3, 19, 11, skin * 0.86, 4)
    ellipse(eye - 4, brow_y + 0.5, 15, 3.2, hair * 0.7 + skin * 0.1, 1.2, tilt=-6)
    ellipse(eye + 14, brow_y + 1, 11, 2.4, hair * 0.7 + skin * 0.15, 1.2, tilt=20)
    ellipse(25, 54, 1.5, 13, skin * 0.88, 2, tilt=-28)
    ellipse(0, 44, 18, 6, skin * 0.8, 2)
    ellipse(15, 39, 4.5, 7, skin * 0.74, 1)
    ellipse(12.5, 38, 5, 6.5, skin * 0.98, 1)
    ellipse(0, 36, 10, 9, skin * 1.02, 2.5)
    ellipse(8.5, 44, 4.5, 2.3, skin * 0.3, 0.8, tilt=-10)
    ellipse(0, 55, 2.5, 5, skin * 0.92, 1.5)
    ellipse(0, 85, 14, 3, skin * 0.84, 3)
    ellipse(0, 71.5, 22, rng.uniform(7, 9), lips, 1)
    ellipse(9, 66, 15, 4, lips * 0.88, 0.8, tilt=12)
    ellipse(0, 69.5, 25, 0.9, skin * 0.3)

    coarse = rng.normal(128, 2.5, SKIN_SIZE_MM[::-1]).astype(np.uint8)
    pores = cv2.resize(coarse, canvas.image.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    return cv2.multiply(canvas.image, cv2.merge([pores] * 4), scale=1 / 128)


@lru_cache(maxsize=2)
def paint_body(scene: Scene) -> np.ndarray:
    """The neck and the shoulders, which are flat."""
    rng, canvas, skin = scene.random(10), _Canvas(BODY_CORNER_MM, BODY_SIZE_MM), np.array(scene.skin)
    canvas.image[..., 3] = 255
    canvas.ellipse(0, 260, 185, 125, rng.uniform(50, 190, 3))
    canvas.ellipse(0, 95, 47, 75, skin * 0.78, 1)
    canvas.ellipse(0, 100, 38, 32, skin * 0.6, 4)
    return canvas.image


@lru_cache(maxsize=2)
def paint_iris(scene: Scene) -> np.ndarray:
    """RGB and opacity, which is a half exactly at the iris's radius."""
    rng = scene.random(2)
    across = ((np.arange(_IRIS_SIDE_PX) + 0.5) / _IRIS_SIDE_PX * 2 - 1) * IRIS_MARGIN
    radius, angle = np.hypot(across, across[:, None]), np.arctan2(across[:, None], across)
    spokes = cv2.resize(rng.normal(0, 1, (5, 140)), (720, 64), interpolation=cv2.INTER_CUBIC)
    fibres = spokes[np.minimum(radius * 63, 63).astype(int), ((angle / np.pi + 1) * 359.5).astype(int)]
    shade = (1 + 0.1 * fibres) * np.interp(radius, (0.3, 0.55, 0.85, 1), (0.9, 1.08, 0.95, scene.limbal_ring))
    pupil = scene.pupil_radius_mm / scene.iris_radius_mm
    in_pupil = np.interp(radius, (pupil - 0.015, pupil + 0.015), (1, 0))[..., None]
    colour = shade[..., None] * IRISES[scene.iris] * (1 - in_pupil) + 16 * in_pupil
    return np.dstack([colour, np.interp(radius, (0.965, 1.035), (1, 0))]).astype(np.float32)
