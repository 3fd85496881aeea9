"""A face's look as a vector, to tell people apart within one sitting. It is too weak to recognise anyone elsewhere."""

from collections.abc import Sequence

import cv2
import numpy as np

from gazehatch.curator.extractors.landmarks import Landmarks
from gazehatch.curator.extractors.parameters.faces import SignatureParameters

SIDE_PX = 48
ANCHORS_ALIGNED = SIDE_PX * np.array([[0.32, 0.38], [0.68, 0.38], [0.5, 0.68]], np.float32)
"""Where the right eye, left eye and philtrum lie in the aligned face."""
_ANGLES = np.arange(8) * np.pi / 4
DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
STORED_SCALE = 500
"""Brings the entries of a unit vector to the range of int8."""


def face_signature(rgb: np.ndarray, landmarks: Landmarks, parameters: SignatureParameters) -> bytes:
    """Histograms of oriented gradients and local contrast, both at landmarks, so that they move with the head."""
    flat = landmarks.flat
    anchors = np.mean([flat[name] for name in ("right_eye_corners", "left_eye_corners", "philtrum")], axis=1)
    transform = cv2.getAffineTransform(anchors, ANCHORS_ALIGNED)
    doubled = cv2.warpAffine(rgb, 2 * transform, (2 * SIDE_PX, 2 * SIDE_PX), borderMode=cv2.BORDER_REPLICATE)
    grey = cv2.resize(cv2.cvtColor(doubled, cv2.COLOR_RGB2GRAY), (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    # In the logarithm, a change of exposure or an even light adds a constant.
    face = cv2.GaussianBlur(np.log(grey.astype(np.float32) + parameters.black_level), (0, 0), 0.8)
    aligned = Landmarks(flat.points @ transform[:, :2].T + transform[:, 2], flat.indices).flat

    slopes = np.maximum(np.dstack(np.gradient(face)[::-1]) @ DIRECTIONS, 0)
    energy = cv2.GaussianBlur(slopes**2, (0, 0), 1.5)
    edges = np.sqrt(np.hstack([_sample(half, aligned["steady"]) for half in np.dsplit(energy, 2)]))
    strength = np.linalg.norm(edges, axis=1, keepdims=True)
    edges /= strength + parameters.weak_edge_share * strength.mean() + 1e-9
    contrast = _sample(face - cv2.GaussianBlur(face, (0, 0), 5), aligned["surface"])
    vector = np.concatenate([_standardised(edges), _standardised(contrast)]) / np.sqrt(2)
    return np.round(STORED_SCALE * vector).clip(-127, 127).astype(np.int8).tobytes()


def as_vectors(signatures: Sequence[bytes]) -> np.ndarray:
    """One or more stored signatures, as rows of unit length."""
    vectors = np.frombuffer(b"".join(signatures), np.int8).reshape(len(signatures), -1).astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)


def _sample(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Bilinear samples of an image of up to four channels."""
    return cv2.remap(image, points[None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]  # type: ignore[call-overload]


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values.ravel() - values.mean()
    return centred / (np.linalg.norm(centred) + 1e-9)
