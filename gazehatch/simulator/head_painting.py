"""Paints the head in perspective, with its neck and shoulders.

Casting rays is the costly part, so a view is cast once and moved in the image while the head only sways.
"""

from functools import lru_cache

import cv2
import numpy as np

from gazehatch.simulator import artwork
from gazehatch.simulator.head_shape import cast_rays
from gazehatch.simulator.optics import Head, PinholeCamera, toward
from gazehatch.simulator.scene import Scene

WALL_GREY = 0.74
AMBIENT_SHARE = 0.4
"""Of the light on the face. The rest comes from one direction."""
_PX_PER_MM = (0.5, 1.0, 1.5, 2.0, 3.0)
"""A view is painted at about the size it is seen at, since warping alone would alias."""
_RAY_MM = 1.5
_BOX_MM = np.array([234, 294])
"""Holds the head however it turns."""
_SKULL_MM, _NECK_MM = np.array([0, 2, 38]), np.array([0, 100, 62])
_ANCHORS_MM = np.array([[-32, 0, -4], [32, 0, -4], [0, 70, -15]])
"""The eyes and the mouth, which a moved view keeps in their true places."""


def paint_head(
    scene: Scene, camera: PinholeCamera, size: tuple[int, int], head: Head, view: Head, gains: tuple[float, float]
) -> np.ndarray:
    """RGB without the eyes. `view` is a pose near `head`, and `gains` are of the light on the face and the wall."""
    seen_px_per_mm = camera.focal_px / scene.distance_mm
    px_per_mm = next((each for each in _PX_PER_MM if each > 0.8 * seen_px_per_mm), _PX_PER_MM[-1])
    in_view = (_on_canvas_mm(view, _ANCHORS_MM) - artwork.BODY_CORNER_MM) * px_per_mm - 0.5
    in_image = camera.project(head.to_space(_ANCHORS_MM))
    transform = np.linalg.solve(np.column_stack([in_view, np.ones(3)]), in_image).T
    image = cv2.warpAffine(_view(scene, view, px_per_mm), transform, size, borderMode=cv2.BORDER_REPLICATE)
    person, wall = (
        cv2.cvtColor(image, cv2.COLOR_RGBA2RGB),
        cv2.cvtColor(cv2.extractChannel(image, 3), cv2.COLOR_GRAY2RGB),
    )
    return cv2.addWeighted(person, gains[0], wall, gains[1] * WALL_GREY, 0, person)


def _on_canvas_mm(view: Head, points_mm: np.ndarray) -> np.ndarray:
    """Where points of the head appear on the canvas, a plane that faces the camera between the eyes."""
    points, centre = view.to_space(points_mm), view.centre_mm
    return points[..., :2] * centre[2] / points[..., 2:] - centre[:2]


@lru_cache(maxsize=4)
def _view(scene: Scene, view: Head, px_per_mm: float) -> np.ndarray:
    """RGB on black, and how much of the wall shows through."""
    skin, body = _paintings(scene, px_per_mm)
    shift = (_on_canvas_mm(view, _NECK_MM) - artwork.NECK_MM) * px_per_mm
    moving = np.column_stack([np.eye(2), shift])
    canvas = cv2.warpAffine(body, moving, body.shape[1::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)

    corner_mm, skin_mm, shade, wall = _surface(scene, view)
    width, height = size = (_BOX_MM * px_per_mm).astype(int)
    left, top = ((corner_mm - artwork.BODY_CORNER_MM) * px_per_mm).astype(int)
    texels = cv2.resize(skin_mm * np.float32(px_per_mm) - np.float32(0.5), size)
    head = cv2.remap(skin, texels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    head = cv2.multiply(head, cv2.resize(shade, size), scale=1 / 200)
    behind = canvas[top : top + height, left : left + width]
    behind[:] = cv2.add(head, cv2.multiply(behind, cv2.resize(wall, size), scale=1 / 255))
    return canvas


@lru_cache(maxsize=2)
def _surface(scene: Scene, view: Head) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The head's box on the canvas: its corner, and each ray's place on the skin, light and transparency."""
    corner_mm = (_on_canvas_mm(view, _SKULL_MM) - _BOX_MM / 2) // 2 * 2
    corner_mm = np.clip(corner_mm, artwork.BODY_CORNER_MM, artwork.BODY_CORNER_MM + artwork.BODY_SIZE_MM - _BOX_MM)
    x, y, z = view.centre_mm
    camera = PinholeCamera(z / _RAY_MM, -(corner_mm + np.array([x, y])) / _RAY_MM - 0.5)
    rays = camera.rays(*(_BOX_MM / _RAY_MM).astype(int))
    hit, points, normals = cast_rays(scene, view.from_space(np.zeros(3)), rays @ view.rotation)

    facing = np.maximum(normals @ (toward(*scene.light_deg) @ view.rotation).astype(np.float32), 0)
    shade = cv2.pow(AMBIENT_SHARE + (1.1 - AMBIENT_SHARE) * facing, 1 / artwork.GAMMA)
    values = np.dstack([artwork.unwrap(points), shade])
    # Rays that miss take their neighbours' values, which interpolation mixes into the outline.
    weights = hit.astype(np.float32)
    nearby = cv2.blur(values * weights[..., None], (5, 5)) / (cv2.blur(weights, (5, 5))[..., None] + 1e-6)
    values = np.where(hit[..., None], values, nearby)
    cover = cv2.GaussianBlur(weights, (3, 3), 0.7)
    lit, missed = cv2.convertScaleAbs(values[..., 2] * cover, alpha=200), cv2.convertScaleAbs(1 - cover, alpha=255)
    return corner_mm, values[..., :2].copy(), cv2.merge([lit] * 4), cv2.merge([missed] * 4)


@lru_cache(maxsize=4)
def _paintings(scene: Scene, px_per_mm: float) -> tuple[np.ndarray, ...]:
    shrink = px_per_mm / artwork.PX_PER_MM
    paintings = artwork.paint_skin(scene), artwork.paint_body(scene)
    return tuple(cv2.resize(each, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) for each in paintings)
