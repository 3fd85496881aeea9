"""Where in an image a face may be, also one that fills it or that its edge cuts off.

The detectors miss a face whose middle is near the edge of what they are shown. So they are also shown the image with
its edges drawn outward. The landmarks then need no more than the brows, the eyes and the bridge of the nose.
"""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from gazehatch.curator.extractors.landmarks import FaceRegion, LandmarkModel
from gazehatch.curator.extractors.parameters.faces import FaceParameters

VIEW_SIDE_PX = 256
"""A little more than the detectors' inputs, of 128 and 192 px."""
BOTTOM_VIEWS = ((0.5, 1.0), (0.5, 0.55), (0.27, 0.55), (0.73, 0.55))
"""Squares on the bottom edge: the middle as a share of the width, and the side as one of the short side."""


def find_close_up(model: LandmarkModel, rgb: np.ndarray, parameters: FaceParameters) -> list[FaceRegion]:
    """Faces that are too large for the far detector, whole or not."""
    size = np.array(rgb.shape[1::-1])
    return _detect_in(model, rgb, size / 2, size.max() * (1 + 2 * parameters.padding_share), near=True)


def find_at_edges(model: LandmarkModel, rgb: np.ndarray, parameters: FaceParameters) -> Iterator[list[FaceRegion]]:
    """What each further view shows, the likeliest first. Each costs about as much as the landmarks."""
    size = np.array(rgb.shape[1::-1])
    yield _detect_in(model, rgb, size / 2, size.max() * (1 + 2 * parameters.padding_share), near=False)
    yield model.detect(rgb, near=True)
    # A small face loses too much detail in those, so the bottom edge, where most are cut, is seen from closer.
    for x_share, side_share in BOTTOM_VIEWS:
        side = side_share * size.min()
        yield _detect_in(model, rgb, np.array([x_share * size[0], size[1] - side / 8]), side, near=True)


def _detect_in(model: LandmarkModel, rgb: np.ndarray, centre: np.ndarray, side: float, near: bool) -> list[FaceRegion]:
    """Detect in a square that may reach beyond the image."""
    scale = VIEW_SIDE_PX / side
    corner = centre - side / 2
    to_view = scale * np.column_stack([np.eye(2), -corner])
    view = cv2.warpAffine(rgb, to_view, (VIEW_SIDE_PX, VIEW_SIDE_PX), borderMode=cv2.BORDER_REPLICATE)
    return [
        replace(face, centre=corner + face.centre / scale, side_px=face.side_px / scale)
        for face in model.detect(view, near)
    ]
