"""What one frame shows of a face and its eyes."""

import cmath
from dataclasses import dataclass

import numpy as np

from gazehatch.curator.extractors.eye_roi import EyeRoi
from gazehatch.curator.extractors.face_finder import Faces
from gazehatch.curator.extractors.iris import IrisEllipse, fit_iris
from gazehatch.curator.extractors.landmarks import Landmarks
from gazehatch.curator.extractors.lids import lid_gap, visible_share
from gazehatch.curator.extractors.parameters.measurement import MEASUREMENT, IrisParameters
from gazehatch.curator.media.frame import Box, Frame
from gazehatch.schemas.columns.column import SIDES

CROP_HALF_SIZE = np.array([2.8, 1.4])
"""Half the width and height of an eye crop, in iris radii. Releases read stored crops by it."""


@dataclass(frozen=True)
class Eye:
    centre: np.ndarray
    """Of the iris in the frame, or the landmarks' guess at it where the eye is shut."""
    radius_px: float
    iris: IrisEllipse | None
    """None where the eye is shut or was not captured."""
    corners: np.ndarray
    openness: float
    captured: bool
    """Whether the whole crop was recorded at native resolution."""
    pixels: np.ndarray
    """The crop, at native resolution."""
    box: Box
    """Where `pixels` lie in the frame."""


@dataclass(frozen=True)
class Detection:
    overview: np.ndarray
    face_count: int
    landmarks: Landmarks | None
    """Of the followed face, in the overview's pixels."""
    eyes: dict[str, Eye]


def detect(frame: Frame, faces: Faces, parameters: IrisParameters = MEASUREMENT.iris) -> Detection:
    """Refine both eyes at native resolution, from the `faces` that were found in the frame's overview."""
    if faces.landmarks is None:
        return Detection(frame.overview, 0, None, {})
    face = faces.landmarks.scaled(*np.divide(frame.bounds.size, frame.overview.shape[1::-1]))
    unit = cmath.rect(rough_iris_radius(face, parameters), cmath.phase(complex(*face.eye_line[:2])))
    return Detection(frame.overview, *faces, {side: _eye(frame, face, side, unit, parameters) for side in SIDES})


def rough_iris_radius(face: Landmarks, parameters: IrisParameters = MEASUREMENT.iris) -> float:
    """Iris radius in pixels: half from the iris landmarks, which can be a quarter off, half from the face's size."""
    widths = [np.linalg.norm(np.subtract(*face[f"{side}_iris_sides"])) for side in SIDES]
    return float(sum(widths) / 8 + face.eye_span / parameters.iris_widths_per_span / 4)


def _eye(frame: Frame, face: Landmarks, side: str, unit: complex, parameters: IrisParameters) -> Eye:
    centre, radius_px = face[f"{side}_iris_centre"][:2], abs(unit)
    roi = EyeRoi.cut(frame, centre, unit)
    ellipse = fit_iris(roi, parameters)
    # Landmarks miss a lid that is half down, and at a low resolution the pixels miss one that is shut.
    gap = lid_gap(face, side) * parameters.iris_widths_per_span
    openness = min(visible_share(roi, ellipse, parameters.min_sclera_contrast), gap)
    if is_open := openness >= parameters.min_openness:
        centre, radius_px = roi.to_frame(ellipse.centre), radius_px * ellipse.half_width
    box = Box.around(centre, *radius_px * CROP_HALF_SIZE)
    captured = frame.covers(box)
    iris = ellipse if captured and is_open else None
    return Eye(centre, radius_px, iris, face[f"{side}_eye_corners"][:, :2], openness, captured, frame.region(box), box)
