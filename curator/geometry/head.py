"""A head's pose before the camera, from landmarks that have depth.

The head's axes are MPIIGaze's: x from the right eye to the left, y down in the plane of the eyes' and the mouth's
corners, and z backward. Its origin is ETH-XGaze's face centre, halfway between the eyes and the base of the nose.
"""

import math
from typing import NamedTuple

import numpy as np

from gazehatch.curator.geometry.camera import pixel_rays, unit_vectors
from gazehatch.curator.geometry.normalization import normalization_rotation
from gazehatch.curator.geometry.rotations import rotation_matrices

EYE_SPACING_MM = 60.5
"""Between the middles of an adult's eye corners, which lie a little inside the pupils' 63 mm."""
PITCH_GAIN = 1.13
"""The mesh's depth shows too little of a nod, by this factor on simulated heads. It shows a turn in full."""


class HeadFit(NamedTuple):
    """Lengths are those of a head of average size."""

    rotation: np.ndarray
    between_eyes_mm: np.ndarray
    face_centre_mm: np.ndarray


def fit_head(points: np.ndarray, camera: np.ndarray) -> HeadFit:
    """From the right eye's corners, the left eye's, the nose's base and the mouth's corners, two points each."""
    rays = pixel_rays(points[:, :2], camera)
    # The landmarks were fitted to a crop around the face, so their depth runs along the line to its middle.
    view = normalization_rotation(rays[4] + rays[5], np.eye(3))
    depths = 1 + (points[:, 2] - points[:4, 2].mean()) * view[2, 2] ** 1.5 / camera[0, 0]
    in_view = rays @ view.T
    right, left, nose, mouth = (in_view * (depths / in_view[:, 2])[:, None]).reshape(4, 2, 3).mean(axis=1)

    eyes, spacing = (right + left) / 2, math.dist(left, right)
    across = (left - right) / spacing
    down = unit_vectors(mouth - eyes - across * (across @ (mouth - eyes)))
    back = np.cross(across, down)
    missed_rad = (PITCH_GAIN - 1) * math.atan2(down[2], back[2])
    rotation = np.column_stack([across, down, back]) @ rotation_matrices([missed_rad, 0, 0])
    to_mm = EYE_SPACING_MM / spacing * view.T
    return HeadFit(view.T @ rotation, to_mm @ eyes, to_mm @ (eyes + nose) / 2)


def on_face_plane_mm(pixels: np.ndarray, camera: np.ndarray, head: np.ndarray, origin_mm: np.ndarray) -> np.ndarray:
    """Where pixels lie on the head's frontal plane through `origin_mm`: an eye's centre, from its corners' middle."""
    rays, normal = pixel_rays(pixels, camera), head[..., :, 2]
    return rays * (np.sum(origin_mm * normal, axis=-1) / np.sum(rays * normal, axis=-1))[..., None]
