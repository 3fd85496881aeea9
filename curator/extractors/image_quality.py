"""The measurements of a frame's pixels that flags and the latency estimate need."""

import cv2
import numpy as np

from gazehatch.curator.extractors.detection import CROP_HALF_SIZE, Detection, Eye
from gazehatch.curator.extractors.parameters.measurement import QualityParameters
from gazehatch.webui_screens.tone import REC_709_WEIGHTS

ANCHORS_ALIGNED = np.array([[4, 20], [44, 20], [24, 35]], np.float32)
"""Where the landmarks' `rigid_groups` lie in the aligned face."""
SKIN = np.zeros((48, 48), np.uint8)
"""Forehead, nose and cheeks, in the aligned face."""
SKIN[:8, 10:38] = SKIN[8:25, 22:26] = SKIN[25:40, 6:42] = 1

SAMPLE_STEP_PX = 6
MIN_IRIS_RADIUS_PX = 2
MAX_EYE_WIDTH_PX = 200
"""A wider crop is halved before it is measured, to bound the cost."""
CROP_WIDTH_IRISES = float(CROP_HALF_SIZE[0])


class QualityMeter:
    """Measures one clip's frames, in order."""

    def __init__(self, parameters: QualityParameters) -> None:
        self._parameters = parameters
        self._previous: np.ndarray | None = None
        self._background: np.ndarray | None = None

    def measure(self, seen: Detection) -> dict[str, float]:
        measured = {}
        around_eyes: tuple[slice, slice] = np.s_[::SAMPLE_STEP_PX, ::SAMPLE_STEP_PX]
        if seen.landmarks:
            face = seen.landmarks.flat
            anchors = face["rigid_groups"].mean(axis=1)
            aligned = cv2.warpAffine(seen.overview, cv2.getAffineTransform(anchors, ANCHORS_ALIGNED), SKIN.shape)
            measured["face_brightness"] = _brightness(aligned, SKIN)
            measured["background_brightness"] = self._measure_background(seen.overview, face.points)
            left, top, width, height = cv2.boundingRect(anchors)
            around_eyes = np.s_[max(top - height // 2, 0) : top + height, max(left, 0) : left + width]
        if self._previous is not None and self._previous.shape == seen.overview.shape:
            now, before = seen.overview[around_eyes], self._previous[around_eyes]
            if now.size:
                measured["picture_change"] = cv2.norm(now, before, cv2.NORM_L1) / now.size
        self._previous = seen.overview
        visible = [eye for eye in seen.eyes.values() if eye.captured and not eye.hidden]
        eyes = [_measure_eye(eye, self._parameters) for eye in visible if eye.radius_px >= MIN_IRIS_RADIUS_PX]
        return measured | {name: sum(eye[name] for eye in eyes) / len(eyes) for name in (eyes[0] if eyes else ())}

    def _measure_background(self, overview: np.ndarray, landmarks: np.ndarray) -> float:
        """The region stays where it is for the whole clip, so that only the camera's exposure changes it."""
        if self._background is None:
            self._background = np.ones(np.array(overview.shape[:2]) // SAMPLE_STEP_PX + 1, np.uint8)
            left, top, width, height = cv2.boundingRect(landmarks / np.float32(SAMPLE_STEP_PX))
            self._background[:, max(left - width // 3, 0) : left + width * 4 // 3] = 0
            self._background[max(top + height, 0) :] = 0
        sample = cv2.resize(overview, self._background.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return _brightness(sample, self._background)


def _brightness(pixels: np.ndarray, mask: np.ndarray) -> float:
    """Mean luma under a mask, because codecs keep colour far more coarsely."""
    return REC_709_WEIGHTS @ cv2.mean(pixels, mask)[:3] / 255


def _measure_eye(eye: Eye, parameters: QualityParameters) -> dict[str, float]:
    grey = cv2.cvtColor(eye.pixels, cv2.COLOR_RGB2GRAY)
    cornea = _cornea_brightness(grey, eye, parameters.cornea_sigma) if eye.iris else np.nan
    while grey.shape[1] > MAX_EYE_WIDTH_PX:
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)
    height, width = grey.shape
    iris_px = width / CROP_WIDTH_IRISES
    opening = grey[height // 4 : -(height // 4), width // 6 : -(width // 6)]
    share_darker = np.bincount(opening.ravel()).cumsum() / opening.size
    black, white = share_darker.searchsorted(parameters.level_quantiles) / 255
    reach_px = round(0.4 * iris_px) + 1
    edge_px = max(_edge_width_px(opening.T, reach_px), _edge_width_px(grey[:, width // 6 : -(width // 6)], reach_px))
    return {
        "cornea_brightness": cornea,
        "eye_white_level": white,
        "eye_black_level": black,
        "eye_blur": max(edge_px / iris_px - parameters.sharp_edge_px / (2 * eye.radius_px), 0),
    }


def _cornea_brightness(grey: np.ndarray, eye: Eye, sigma: float) -> float:
    """The mean grey level under a Gaussian window on the iris's centre."""
    across, down = (
        np.exp(-0.5 * ((np.arange(size) - middle) / (sigma * eye.radius_px)) ** 2)
        for size, middle in zip(grey.shape[::-1], eye.centre - eye.box[:2], strict=True)
    )
    rows = down > 0.001
    return down[rows] @ grey[rows] @ across / (255 * down.sum() * across.sum())


def _edge_width_px(grey: np.ndarray, reach_px: int) -> float:
    """Edge width: each column's largest rise over its steepest slope, so that skin and iris colour cancel."""
    grey = cv2.GaussianBlur(grey, (5, 3), 0)  # Sensor noise would pass for a steep edge.
    rise, slope = (
        cv2.mean(cv2.reduce(cv2.absdiff(grey[step:], grey[:-step]), 0, cv2.REDUCE_MAX))[0] for step in (reach_px, 1)
    )
    return rise / max(slope, 0.5)
