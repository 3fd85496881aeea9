"""What one frame shows of a face and its eyes."""

import cmath
from dataclasses import dataclass

import numpy as np

from gazehatch.curator.extractors.eye_network import EyeEstimate, estimate_eyes
from gazehatch.curator.extractors.eye_roi import EyeRoi
from gazehatch.curator.extractors.face_finder import Faces
from gazehatch.curator.extractors.iris import IrisEllipse, fit_iris
from gazehatch.curator.extractors.landmarks import Landmarks
from gazehatch.curator.extractors.lids import Lids, read_lids
from gazehatch.curator.extractors.parameters.measurement import MEASUREMENT, IrisParameters
from gazehatch.curator.media.frame import Box, Frame
from gazehatch.schemas.columns.column import SIDES

CROP_HALF_SIZE = np.array([2.8, 1.4])
"""Half the width and height of an eye crop, in iris radii. Releases read stored crops by it."""


@dataclass(frozen=True)
class Eye:
    centre: np.ndarray
    """Of the iris in the frame, or the landmarks' guess at it where the eye is shut or hidden."""
    radius_px: float
    iris: IrisEllipse | None
    """None where the eye is shut, hidden or not captured."""
    corners: np.ndarray
    openness: float
    """NaN where glare hides the iris."""
    shut: bool
    glare_share: float
    hidden: bool
    """Whether glare hides the iris."""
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


def detect(
    frame: Frame, faces: Faces, parameters: IrisParameters = MEASUREMENT.iris, lids: Lids | None = None
) -> Detection:
    """Refine both eyes at native resolution, from the `faces` that were found in the frame's overview.

    `lids` has seen the earlier frames of a video.
    """
    if faces.landmarks is None:
        return Detection(frame.overview, 0, None, {})
    face = faces.landmarks.scaled(*np.divide(frame.bounds.size, frame.overview.shape[1::-1]))
    estimates = estimate_eyes(frame, face)
    seen = {side: each for side, each in estimates.items() if not is_hidden(each, parameters)}
    readings = {side: read_lids(face, side, each, parameters) for side, each in seen.items()}
    openness, shut = (lids or Lids(parameters)).judge(readings)
    eyes = {
        side: _eye(frame, face, side, each, openness.get(side), side in shut, parameters)
        for side, each in estimates.items()
    }
    return Detection(frame.overview, *faces, eyes)


def rough_iris_radius(face: Landmarks, parameters: IrisParameters = MEASUREMENT.iris) -> float:
    """Iris radius in pixels: half from the iris landmarks, which can be a quarter off, half from the face's size."""
    widths = [np.linalg.norm(np.subtract(*face[f"{side}_iris_sides"])) for side in SIDES]
    return float(sum(widths) / 8 + face.eye_span / parameters.iris_widths_per_span / 4)


def is_hidden(estimate: EyeEstimate, parameters: IrisParameters) -> bool:
    """Whether glare blots the iris out, or confuses it with a pattern of its own."""
    is_unsure = estimate.centre_error > parameters.max_confused_error
    return estimate.hidden > (parameters.confusing_hidden_share if is_unsure else parameters.max_hidden_share)


def _eye(
    frame: Frame,
    face: Landmarks,
    side: str,
    estimate: EyeEstimate,
    openness: float | None,
    shut: bool,
    parameters: IrisParameters,
) -> Eye:
    """An eye without `openness` is hidden."""
    centre, radius_px, iris = face[f"{side}_iris_centre"][:2], rough_iris_radius(face, parameters), None
    hidden = openness is None
    if not (hidden or shut):
        roi = EyeRoi.cut(frame, estimate.centre, cmath.rect(radius_px, cmath.phase(complex(*face.eye_line[:2]))))
        iris = fit_iris(roi, estimate, complex(*centre), parameters)
        centre, radius_px = roi.to_frame(iris.centre), radius_px * iris.half_width
    box = Box.around(centre, *radius_px * CROP_HALF_SIZE)
    captured = frame.covers(box)
    return Eye(
        centre=centre,
        radius_px=radius_px,
        iris=iris if captured else None,
        corners=face[f"{side}_eye_corners"][:, :2],
        openness=np.nan if openness is None else openness,
        shut=shut,
        glare_share=estimate.glare,
        hidden=hidden,
        captured=captured,
        pixels=frame.region(box),
        box=box,
    )
