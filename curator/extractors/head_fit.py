"""What is stored of a frame's face for the 3D labels and the face images."""

from typing import Any

import numpy as np
import pyarrow as pa

from gazehatch.curator.extractors.landmarks import Landmarks
from gazehatch.curator.extractors.parameters.faces import FACE_LANDMARKS, HEAD_FIT, LANDMARK_COUNT
from gazehatch.curator.geometry.head import fit_head
from gazehatch.curator.geometry.rotations import rodrigues_vectors


def head_columns(face: Landmarks, camera: np.ndarray) -> dict[str, Any]:
    """From landmarks in the whole frame's pixels, and its camera matrix."""
    names = ("right_eye_corners", "left_eye_corners", "nose_base", "mouth_corners", "ears")
    rotation, *positions = fit_head(np.concatenate([face[name] for name in names]), camera)
    return {
        HEAD_FIT.name: np.concatenate([rodrigues_vectors(rotation), *positions]).tolist(),
        FACE_LANDMARKS.name: face.flat.points.astype("<f4").tobytes(),
    }


def read_landmarks(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Stored `FACE_LANDMARKS` as frames x 478 x 2 pixels. NaN where there is no face."""
    points = np.full((len(column), LANDMARK_COUNT, 2), np.nan, np.float32)
    stored = np.frombuffer(b"".join(column.drop_null().to_pylist()), "<f4")
    points[np.asarray(column.is_valid(), bool)] = stored.reshape(-1, LANDMARK_COUNT, 2)
    return points
