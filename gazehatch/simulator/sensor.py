"""What a camera does to an image: defocus, its tone curve, sharpening and noise."""

from functools import lru_cache

import cv2
import numpy as np

from gazehatch.simulator.artwork import GAMMA
from gazehatch.simulator.scene import Scene

NOISE_MARGIN_PX = 64


def develop(image: np.ndarray, scene: Scene, scale: float, noise_offset: tuple[int, int]) -> np.ndarray:
    """The camera's picture of a painting at `scale` of the frame's size. The painting is overwritten."""
    if scene.blur_px:
        image = cv2.GaussianBlur(image, (0, 0), scene.blur_px * scale)
    cv2.LUT(image, tone_curve(scene.gamma, scene.contrast), image)
    # Halos are a pixel wide, so a much smaller copy has none.
    if scene.sharpening and scale > 0.5:
        amount = scene.sharpening * scale**2
        cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (3, 3), 0), -amount, 0, image)
    (left, top), (height, width) = noise_offset, image.shape[:2]
    strength = scene.noise * scene.exposure * scale / 16
    noise = _noise(width, height)[top : top + height, left : left + width]
    return cv2.addWeighted(image, 1, noise, strength, -128 * strength, image)


@lru_cache(maxsize=4)
def tone_curve(gamma: float, contrast: float) -> np.ndarray:
    """The camera's grey level for each painted one: its own gamma, bent toward a smoothstep."""
    level = np.linspace(0, 1, 256) ** (GAMMA / gamma)
    return np.round(255 * (level + contrast * (level**2 * (3 - 2 * level) - level))).astype(np.uint8)


@lru_cache(maxsize=8)
def _noise(width: int, height: int) -> np.ndarray:
    """Each frame takes another window of this, which is far quicker than drawing new noise."""
    rng = np.random.default_rng(0)
    grey = 128 + 16 * rng.standard_normal((height + NOISE_MARGIN_PX, width + NOISE_MARGIN_PX), np.float32)
    return cv2.cvtColor(cv2.convertScaleAbs(grey), cv2.COLOR_GRAY2RGB)
