"""Named points on a face, whichever model found them. Left and right are the person's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from gazehatch.curator.media.frame import Box


@dataclass(frozen=True)
class Landmarks:
    """`face[name]` is a point or an array of points: x and y in pixels, and depth on the same scale.

    forehead, nose_tip, chin, {side}_iris_centre   One point each
    {side}_iris_sides, {side}_eye_corners          Two each. Corners come image-left first
    {side}_upper_lid, {side}_lower_lid             Points that face each other across the opening
    nose_base, mouth_corners                       Two each, image-left first
    philtrum                                       Under the nose and on the upper lip
    rigid_groups                                   By the right eye, left eye and nose: moved by neither lids nor lips
    steady                                         Spread over the face, away from the irises and lids
    surface                                        A dense, even sample of the face
    """

    points: np.ndarray
    indices: Mapping[str, Any]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.points[self.indices[name]]

    @cached_property
    def flat(self) -> "Landmarks":
        """Without depth and in single precision, as OpenCV takes points."""
        return Landmarks(self.points[:, :2].astype(np.float32), self.indices)

    @cached_property
    def eye_line(self) -> np.ndarray:
        """From the outer corner of the right eye to that of the left."""
        return self["left_eye_corners"][1] - self["right_eye_corners"][0]

    @cached_property
    def eye_span(self) -> float:
        return float(np.linalg.norm(self.eye_line))

    def scaled(self, x_scale: float, y_scale: float) -> "Landmarks":
        """The same landmarks in a resized image, whose pixel centres are at integers too."""
        return Landmarks((self.points + 0.5) * (x_scale, y_scale, x_scale) - 0.5, self.indices)

    def is_in(self, box: Box) -> bool:
        return box.contains(Box.around(self["nose_tip"][:2], 0, 0))


class LandmarkModel(Protocol):
    def landmarks(self, rgb: np.ndarray) -> Landmarks | None:
        """The landmarks of one face. A tracking model keeps to the face of the image before, until it loses it."""

    def face_boxes(self, rgb: np.ndarray) -> list[Box]: ...

    def close(self) -> None: ...
