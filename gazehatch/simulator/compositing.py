"""Painting on part of an image: boxes, discs and added light."""

import cv2
import numpy as np

from gazehatch.simulator.artwork import GAMMA


def part_around(image: np.ndarray, points: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray] | None:
    """The part of an image around some points, and its corner."""
    corner = np.maximum(points.min(axis=0) - margin, 0).astype(int)
    right, bottom = np.maximum(points.max(axis=0) + margin + 1, 0).astype(int)
    part = image[corner[1] : bottom, corner[0] : right]
    return (part, corner) if part.size else None


def disc(image: np.ndarray, centre: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray] | None:
    """The part of an image under a disc, and the share of each pixel that it covers, however small it is."""
    box = part_around(image, centre[None], radius + 1)
    if box is None:
        return None
    part, corner = box
    x, y = centre - corner
    across, down = np.abs(np.arange(part.shape[1]) - x), np.abs(np.arange(part.shape[0])[:, None] - y)
    if radius < 0.56:
        return part, (np.maximum(1 - across, 0) * np.maximum(1 - down, 0) * np.pi * radius**2)[..., None]
    return part, np.clip(radius + 0.5 - np.hypot(across, down), 0, 1)[..., None]


def add_light(part: np.ndarray, light: np.ndarray) -> None:
    """Add linear light, where 1 is the sensor's white, to painted grey levels."""
    linear = cv2.pow(part * np.float32(1 / 255), GAMMA) + light.astype(np.float32, copy=False)
    part[:] = 255 * cv2.pow(np.minimum(linear, 1), 1 / GAMMA)
