"""MediaPipe's face mesh and face detector. No other module imports MediaPipe or knows its indices."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gazehatch.curator.extractors.landmarks import Landmarks
from gazehatch.curator.media.frame import Box

_STEADY = [
    *(70, 63, 105, 66, 107, 336, 296, 334, 293, 300, 9, 8),  # Brows
    *(168, 197, 5, 1, 2, 98, 327, 129, 358, 114, 343),  # Nose
    *(33, 133, 362, 263, 230, 450, 223, 443),  # Around the eyes
    *(0, 61, 291, 17, 18, 164, 165, 391),  # Mouth
    *(50, 280, 205, 425, 216, 436, 199, 151, 108, 337),  # Cheeks, chin and forehead
    *(10, 67, 297, 54, 284, 162, 389, 234, 454, 58, 288, 136, 365, 152),  # Outline
]
INDICES = {
    "left_iris_centre": 473,
    "right_iris_centre": 468,
    "left_iris_sides": [474, 476],
    "right_iris_sides": [469, 471],
    "left_eye_corners": [362, 263],
    "right_eye_corners": [33, 133],
    "left_upper_lid": [385, 386, 387],
    "right_upper_lid": [160, 159, 158],
    "left_lower_lid": [380, 374, 373],
    "right_lower_lid": [144, 145, 153],
    "forehead": 10,
    "nose_tip": 1,
    "chin": 152,
    "nose_base": [98, 327],
    "mouth_corners": [61, 291],
    "philtrum": [2, 0],
    "rigid_groups": np.array([[33, 133, 127, 234], [362, 263, 356, 454], [2, 98, 327, 164]]),
    "steady": np.array(_STEADY),
    "surface": slice(0, 468, 2),
}
FULL_RANGE_DETECTOR = 1
SERIALIZED_POINT = np.dtype([("header", "V2"), ("coordinates", [("tag", "V1"), ("value", "<f4")], 3)])

_building = threading.Lock()
warnings.filterwarnings("ignore", message=r"SymbolDatabase\.GetPrototype", category=UserWarning)


class MediaPipeModel:
    """A `LandmarkModel`. Not for two threads at once."""

    def __init__(self, tracking: bool, min_detection_confidence: float) -> None:
        with _building, _silenced_stderr():
            # Importing takes a second, which those who only read results should not pay.
            from mediapipe.python.solutions import face_detection, face_mesh

            self._mesh = face_mesh.FaceMesh(static_image_mode=not tracking, refine_landmarks=True)
            self._detector = face_detection.FaceDetection(model_selection=FULL_RANGE_DETECTOR)
            for model in (self._mesh, self._detector):
                model.process(np.zeros((16, 16, 3), np.uint8))
        self._min_confidence = min_detection_confidence

    def landmarks(self, rgb: np.ndarray) -> Landmarks | None:
        found = self._mesh.process(rgb).multi_face_landmarks
        if not found:
            return None
        height, width = rgb.shape[:2]
        # Reading the 478 messages one by one takes a fifth as long as finding them.
        points = np.frombuffer(found[0].SerializeToString(), SERIALIZED_POINT)["coordinates"]["value"]
        return Landmarks(points * (width, height, width) - 0.5, INDICES)

    def face_boxes(self, rgb: np.ndarray) -> list[Box]:
        size = np.array(rgb.shape[1::-1])
        # This release ignores the detector's own argument for the threshold.
        faces = [each for each in self._detector.process(rgb).detections or () if each.score[0] >= self._min_confidence]
        boxes = [face.location_data.relative_bounding_box for face in faces]
        return [
            Box.around(
                size * (box.xmin + box.width / 2, box.ymin + box.height / 2), *size * (box.width, box.height) / 2
            )
            for box in boxes
        ]

    def close(self) -> None:
        self._mesh.close()
        self._detector.close()


@contextmanager
def _silenced_stderr() -> Iterator[None]:
    """MediaPipe's native code logs to descriptor 2 whatever its settings, until its first image."""
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
