"""A head's pose before the camera, from landmarks that have depth.

The head's axes are MPIIGaze's: x from the right eye to the left, y down in the plane of the eyes' and the mouth's
corners, and z backward. Its origin is ETH-XGaze's face centre, halfway between the eyes and the base of the nose.
"""

from typing import NamedTuple

import numpy as np

from gazehatch.curator.geometry.camera import pixel_rays, unit_vectors

EYE_SPACING_MM = 63.0
"""Between the middles of an adult's eyes."""


class HeadFit(NamedTuple):
    """Lengths are those of a head of average size."""

    rotation: np.ndarray
    between_eyes_mm: np.ndarray
    face_centre_mm: np.ndarray


def fit_head(points: np.ndarray, camera: np.ndarray) -> HeadFit:
    """From the right eye's corners, the left eye's, the nose's base and the mouth's corners, two points each."""
    in_space = _lifted(points, camera)
    right, left, nose, mouth = in_space.reshape(4, 2, 3).mean(axis=1)
    eyes, across = (right + left) / 2, unit_vectors(left - right)
    back = unit_vectors(np.cross(across, mouth - eyes))
    scale = EYE_SPACING_MM / np.linalg.norm(left - right)
    return HeadFit(np.column_stack([across, np.cross(back, across), back]), scale * eyes, scale * (eyes + nose) / 2)


def on_face_plane_mm(pixels: np.ndarray, camera: np.ndarray, head: np.ndarray, origin_mm: np.ndarray) -> np.ndarray:
    """Where pixels lie on the head's frontal plane through `origin_mm`: an eye's centre, from its corners' middle."""
    rays, normal = pixel_rays(pixels, camera), head[..., :, 2]
    return rays * (np.sum(origin_mm * normal, axis=-1) / np.sum(rays * normal, axis=-1))[..., None]


def _lifted(points: np.ndarray, camera: np.ndarray) -> np.ndarray:
    """Landmarks in space, with the first four at a distance of 1. Their depth runs along the line to the face."""
    rays = pixel_rays(points[:, :2], camera)
    forward = unit_vectors(rays[:4].mean(axis=0))
    radians_per_px = forward[2] ** 1.5 / camera[0, 0]
    depths = 1 + (points[:, 2] - points[:4, 2].mean()) * radians_per_px
    return rays * (depths / (rays @ forward))[:, None]
