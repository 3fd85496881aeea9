"""Harder eyes made from real ones, for the people whom the public sets lack."""

import cv2
import numpy as np

from gazehatch.curator.extractors.detection import rough_iris_radius
from gazehatch.curator.extractors.landmarks import Landmarks
from gazehatch.curator.geometry.camera import GAMMA
from gazehatch.schemas.columns.column import SIDES

NARROWING = (0.28, 0.17)
"""The shares of the opening that the upper and the lower lid move in by."""
PALENESS = 0.7
"""How far an iris's colour moves toward the sclera's."""
EYELINER_RADII = (0.6, 0.3)
"""Its width along the upper and the lower lid, in iris radii."""
MONITOR_LIGHT, MONITOR_HALF_SIZE_RADII = np.array([0.4, 0.55, 0.7]), (2.2, 1.3)
"""In linear light, where white is 1. It leaves some irises visible and hides others."""


def narrowed(rgb: np.ndarray, face: Landmarks) -> np.ndarray:
    """Both lids are drawn over the eyeball, which stays as it is."""
    columns, rows = np.indices(rgb.shape[:2], np.float32)[::-1]
    source_rows, reach = rows.copy(), 0.12 * face.eye_span
    for side in SIDES:
        upper, lower = _lids(face, side, columns[0])
        down, up = (share * (lower - upper) for share in NARROWING)
        source_rows -= down * (rows < upper + down) * np.clip(1 - (upper - rows) / reach, 0, 1)
        source_rows += up * (rows > lower - up) * np.clip(1 - (rows - lower) / reach, 0, 1)
    return cv2.remap(rgb, columns, source_rows, cv2.INTER_LINEAR)


def paled(rgb: np.ndarray, face: Landmarks) -> np.ndarray:
    """Irises turn a light blue-grey, and the pupils stay dark."""
    columns, rows = np.indices(rgb.shape[:2], np.float32)[::-1]
    picture, radius = rgb.astype(np.float32), rough_iris_radius(face)
    for side in SIDES:
        upper, lower = _lids(face, side, columns[0])
        opening = np.clip(np.minimum(rows - upper, lower - rows) / (0.15 * radius), 0, 1)
        x, y, _ = face[f"{side}_iris_centre"]
        out = np.hypot(columns - x, rows - y) / radius
        if len(sclera := picture[(opening == 1) & (out > 1.1)]):
            cover = PALENESS * opening * np.clip((out - 0.27) / 0.12, 0, 1) * np.clip((1.25 - out) / 0.15, 0, 1)
            pale = np.percentile(sclera.mean(axis=1), 70) * np.array([0.9, 1, 1.08])
            picture += cover[..., None] * np.maximum(pale - picture, 0)
    return picture.clip(0, 255).astype(np.uint8)


def lined(rgb: np.ndarray, face: Landmarks) -> np.ndarray:
    """Heavy black eyeliner runs along both lids."""
    columns, rows = np.indices(rgb.shape[:2], np.float32)[::-1]
    cover, radius = np.zeros_like(rows), rough_iris_radius(face)
    above, below = (share * radius for share in EYELINER_RADII)
    for side in SIDES:
        upper, lower = _lids(face, side, columns[0])
        cover += (lower > upper) * (rows > upper - above) * (rows < lower + below) * ((rows < upper) | (rows > lower))
    return (rgb * (1 - 0.9 * cv2.GaussianBlur(cover, (0, 0), radius / 8)[..., None])).astype(np.uint8)


def glared(rgb: np.ndarray, face: Landmarks) -> np.ndarray:
    """Glasses mirror a page on a monitor over both irises."""
    columns, rows = np.indices(rgb.shape[:2], np.float32)[::-1]
    cover, radius = np.zeros_like(rows), rough_iris_radius(face)
    half_width, half_height = np.multiply(MONITOR_HALF_SIZE_RADII, radius)
    for side in SIDES:
        x, y, _ = face[f"{side}_iris_centre"]
        cover += (np.abs(columns - x) < half_width) * (np.abs(rows - y) < half_height)
    cells = np.random.default_rng(0).normal(1, 0.4, np.multiply(rows.shape, (3 / radius, 1 / radius)).astype(int))
    page = cv2.GaussianBlur(cover * cv2.resize(cells, rows.shape[::-1]).clip(0.1), (0, 0), radius / 8)
    linear = (rgb / 255) ** GAMMA + page[..., None] * MONITOR_LIGHT
    return (255 * linear.clip(0, 1) ** (1 / GAMMA)).astype(np.uint8)


def as_webcam(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Soft, dull, noisy and compressed."""
    dull = 0.6 * cv2.GaussianBlur(rgb.astype(np.float32), (0, 0), 0.8) + 12 + rng.normal(0, 5, rgb.shape)
    jpeg = cv2.imencode(".jpg", dull.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 50])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _lids(face: Landmarks, side: str, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each lid's row in each column, as a parabola through its landmarks. Beyond the corners they coincide."""
    corners = face[f"{side}_eye_corners"]
    upper, lower = (
        np.polynomial.Polynomial.fit(*np.r_[corners, face[f"{side}_{lid}_lid"]].T[:2], 2)(columns)
        for lid in ("upper", "lower")
    )
    between = (columns > corners[0, 0]) & (columns < corners[1, 0])
    return upper.astype(np.float32), np.where(between, np.maximum(lower, upper), upper).astype(np.float32)
