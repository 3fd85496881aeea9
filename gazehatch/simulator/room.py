"""The room as a cornea mirrors it: walls, furniture and windows, behind the device and the lashes."""

from functools import lru_cache

import cv2
import numpy as np

from gazehatch.simulator.optics import Display
from gazehatch.simulator.scene import Scene

BEZEL_MM = 6
DAYLIGHT = np.array([0.85, 0.95, 1.1])
LASHES_UP_DEG = 38
"""Lashes hang into the view from above this angle."""
_SIDE_PX = 160


@lru_cache(maxsize=2)
def paint_room(scene: Scene) -> np.ndarray:
    """Linear RGB on a mirror ball that fills the image, seen from afar."""
    rng = scene.random(12)
    x, y = np.meshgrid(*[(np.arange(_SIDE_PX) + 0.5) / _SIDE_PX * 2 - 1] * 2)
    forward = np.sqrt(np.maximum(1 - x**2 - y**2, 0))
    right, down, ahead = 2 * forward * x, 2 * forward * y, 2 * forward**2 - 1
    right_deg, up_deg = np.degrees(np.arctan2(right, ahead)), -np.degrees(np.arcsin(np.clip(down, -1, 1)))

    furniture = cv2.resize(rng.uniform(0.2, 1.8, (14, 14)), x.shape, interpolation=cv2.INTER_NEAREST)
    light = np.repeat((scene.room_reflection * furniture * (1 + up_deg / 120))[..., None], 3, axis=2)
    for window in scene.windows:
        across = np.abs(right_deg - window.right_deg) / window.width_deg
        along = np.abs(up_deg - window.up_deg) / window.height_deg
        light[(np.maximum(across, along) < 0.5) & (np.minimum(across, along) > 0.04)] = window.brightness * DAYLIGHT

    display = Display.of(scene.setup)
    on_plane_mm = np.dstack([right, down]) * scene.distance_mm / np.maximum(ahead, 1e-3)[..., None]
    from_middle_mm = np.abs((display.to_px(on_plane_mm) - display.size_px / 2) * display.mm_per_px)
    light[(from_middle_mm < np.abs(display.size_px * display.mm_per_px) / 2 + BEZEL_MM).all(axis=2)] = 0

    lash_ends_deg = np.interp(right_deg, np.linspace(-180, 180, 90), LASHES_UP_DEG + rng.uniform(-15, 30, 90))
    light[up_deg > lash_ends_deg] *= 0.25
    return (light * scene.room_light * scene.exposure).astype(np.float32)
