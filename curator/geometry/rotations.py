"""Rotations as matrices and as Rodrigues vectors, one or a stack at a time. NaN gives NaN."""

import numpy as np
from numpy.typing import ArrayLike


def rotation_matrices(rodrigues: ArrayLike) -> np.ndarray:
    """By Rodrigues' formula. SciPy's refuses NaN, and OpenCV's takes one vector at a time."""
    vectors = np.asarray(rodrigues, float)
    angle = np.linalg.norm(vectors, axis=-1)[..., None, None]
    cross = np.cross(np.eye(3), vectors[..., None, :])
    return np.eye(3) + np.sinc(angle / np.pi) * cross + np.sinc(angle / (2 * np.pi)) ** 2 / 2 * cross @ cross


def rodrigues_vectors(matrices: np.ndarray) -> np.ndarray:
    """The inverse of `rotation_matrices`, for less than half a turn."""
    doubled_sine = (matrices - np.swapaxes(matrices, -1, -2))[..., (2, 0, 1), (1, 2, 0)]
    angle = np.arctan2(np.linalg.norm(doubled_sine, axis=-1), np.trace(matrices, axis1=-2, axis2=-1) - 1)
    return doubled_sine / (2 * np.sinc(angle / np.pi))[..., None]
