"""Counts the faces in an image, and chooses the one to measure."""

from typing import NamedTuple

import cv2
import numpy as np

from gazehatch.curator.extractors.landmarks import LandmarkModel, Landmarks
from gazehatch.curator.extractors.mediapipe_model import MediaPipeModel
from gazehatch.curator.extractors.parameters.faces import SEARCH_EVERY, FaceParameters
from gazehatch.curator.extractors.parameters.measurement import MEASUREMENT
from gazehatch.curator.media.frame import Box


class Faces(NamedTuple):
    face_count: int
    landmarks: Landmarks | None = None
    """Of the followed face."""


class FaceFinder:
    """Finds the largest face and, with `tracking`, keeps to it through one clip. Not for two threads at once."""

    def __init__(self, tracking: bool, parameters: FaceParameters = MEASUREMENT.face) -> None:
        self._model: LandmarkModel = MediaPipeModel(tracking, parameters.min_detection_confidence)
        self._tracking, self._parameters, self._until_search = tracking, parameters, 0
        self._first_face: Box | None = None
        """Where it was last seen."""

    def find(self, rgb: np.ndarray, *, search: bool = False) -> Faces:
        """`search` looks for other faces even if a search is not due."""
        rgb = np.ascontiguousarray(rgb)
        face = self._model.landmarks(rgb)
        self._until_search -= 1
        others: list[Box] = []
        if face and (search or self._until_search <= 0 or self._first_face is None):
            boxes = self._model.face_boxes(rgb)
            others = [box for box in boxes if not face.is_in(box)]
            if wanted := self._face_to_follow(face, boxes, others):
                face = self._move_to(wanted, rgb)
            self._until_search = 0 if others else SEARCH_EVERY
        if face is None:
            return Faces(0)
        if self._tracking and (self._first_face is None or face.is_in(self._first_face)):
            points = face.points[:, :2]
            self._first_face = Box(*points.min(axis=0).astype(int), *points.max(axis=0).astype(int))
        return Faces(1 + len(others), face)

    def close(self) -> None:
        self._model.close()

    def _face_to_follow(self, face: Landmarks, boxes: list[Box], others: list[Box]) -> Box | None:
        """At first a clearly larger one. After that only the first face, if it is back where it was lost."""
        if self._first_face is None:
            own_width = max((box.size[0] for box in boxes if box not in others), default=np.inf)
            larger = [box for box in others if box.size[0] > self._parameters.clearly_larger * own_width]
            return max(larger, key=lambda box: box.size, default=None)
        if face.is_in(self._first_face):
            return None
        middle = Box.around(np.reshape(self._first_face, (2, 2)).mean(axis=0), 0, 0)
        return next((box for box in others if box.contains(middle)), None)

    def _move_to(self, face: Box, rgb: np.ndarray) -> Landmarks | None:
        """Show the model a blank, so that it lets go, and then only that face. Failing that, it takes any."""
        alone = np.full_like(rgb, cv2.mean(rgb)[:3])
        self._model.landmarks(alone)
        margin = face.size[0] // 2
        head = np.s_[max(face.top - margin, 0) : face.bottom + margin, max(face.left - margin, 0) : face.right + margin]
        alone[head] = rgb[head]
        return self._model.landmarks(alone) or self._model.landmarks(rgb)
