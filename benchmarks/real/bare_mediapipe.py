"""MediaPipe's face mesh as it comes, which the benchmarks put beside our figures."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh

from gazehatch.curator.extractors.landmarks import Landmarks
from gazehatch.curator.extractors.mediapipe_model import INDICES
from gazehatch.schemas.columns.column import SIDES


class MeshEyes(NamedTuple):
    """NaN where there is no face."""

    irises: np.ndarray
    """Sides x coordinates, in pixels."""
    aspect_ratio: float


def bare_mediapipe(images: Iterable[np.ndarray], are_stills: bool) -> Iterator[MeshEyes]:
    with FaceMesh(static_image_mode=are_stills, refine_landmarks=True) as mesh:
        for image in images:
            if not (found := mesh.process(image).multi_face_landmarks):
                yield MeshEyes(np.full((2, 2), np.nan), np.nan)
                continue
            points = np.multiply([(point.x, point.y) for point in found[0].landmark], image.shape[1::-1]) - 0.5
            face = Landmarks(points, INDICES)
            irises = np.array([face[f"{side}_iris_centre"] for side in SIDES])
            yield MeshEyes(irises, sum(_aspect_ratio(face, side) for side in SIDES) / len(SIDES))


def _aspect_ratio(face: Landmarks, side: str) -> float:
    """Soukupova and Cech's (2016): two gaps between the lids over the eye's width."""
    gaps = np.linalg.norm(face[f"{side}_upper_lid"] - face[f"{side}_lower_lid"], axis=1)[::2]
    return float(gaps.mean() / np.linalg.norm(np.subtract(*face[f"{side}_eye_corners"])))
