"""Data normalisation (Zhang, Sugano and Bulling, ETRA 2018): a virtual camera that looks straight at the face.

Vectors are in the camera's axes. Every function takes one value or a stack of them, and NaN gives NaN.
"""

from typing import NamedTuple

import numpy as np

from gazehatch.curator.geometry.camera import unit_vectors


class VirtualCamera(NamedTuple):
    focal_px: float
    distance_mm: float
    size: tuple[int, int]
    """Width and height of its image."""

    @property
    def matrix(self) -> np.ndarray:
        """The principal point is at half the size, as in the published data sets."""
        width, height = self.size
        return np.array([[self.focal_px, 0, width / 2], [0, self.focal_px, height / 2], [0, 0, 1]])


FACE_CAMERA = VirtualCamera(960, 600, (224, 224))
"""ETH-XGaze's."""
EYE_CAMERA = VirtualCamera(960, 600, (60, 36))
"""MPIIGaze's."""


def normalization_rotation(centre_mm: np.ndarray, head: np.ndarray) -> np.ndarray:
    """Rows right, down and forward of a camera that faces `centre_mm`, level with the `head` rotation matrix."""
    forward = unit_vectors(centre_mm)
    down = unit_vectors(np.cross(forward, head[..., :, 0]))
    return np.stack([np.cross(down, forward), down, forward], axis=-2)


def normalization_warp(
    camera: np.ndarray, rotation: np.ndarray, centre_mm: np.ndarray, virtual: VirtualCamera = FACE_CAMERA
) -> np.ndarray:
    """The homography from the frame's pixels to the normalised image's, as `cv2.warpPerspective` takes it."""
    scaled = np.array(rotation, float)
    scaled[..., 2, :] *= virtual.distance_mm / np.linalg.norm(centre_mm, axis=-1, keepdims=True)
    return virtual.matrix @ scaled @ np.linalg.inv(camera)


def normalized_gaze(rotation: np.ndarray, centre_mm: np.ndarray, target_mm: np.ndarray) -> np.ndarray:
    """Pitch and yaw in radians of the line from the centre to the target. It is rotated, and never scaled."""
    return gaze_angles(np.einsum("...ij,...j->...i", rotation, target_mm - centre_mm))


def denormalized_gaze(rotation: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """The inverse of `normalized_gaze`: a unit vector in the real camera's axes, from the same centre."""
    return np.einsum("...ji,...j->...i", rotation, gaze_vectors(angles))


def normalized_head_pose(rotation: np.ndarray, head: np.ndarray) -> np.ndarray:
    """Pitch and yaw in radians. The head's z axis points backward, so these are the angles of a gaze straight ahead."""
    return gaze_angles(-(rotation @ head)[..., :, 2])


def gaze_angles(vectors: np.ndarray) -> np.ndarray:
    """Pitch (up) and yaw (toward the image's left) in radians. Both are 0 along the negative z axis."""
    x, y, z = np.moveaxis(unit_vectors(vectors), -1, 0)
    return np.stack([np.arcsin(np.clip(-y, -1, 1)), np.arctan2(-x, -z)], axis=-1)


def gaze_vectors(angles: np.ndarray) -> np.ndarray:
    """The inverse of `gaze_angles`."""
    pitch, yaw = np.moveaxis(np.asarray(angles), -1, 0)
    return -np.stack([np.cos(pitch) * np.sin(yaw), np.sin(pitch), np.cos(pitch) * np.cos(yaw)], axis=-1)


def angle_between_deg(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(first, second), axis=-1), np.sum(first * second, axis=-1)))
