"""Chooses one eye's reflection in each of a run of frames, or none: a missing one does less harm than a wrong one."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gazehatch.curator.extractors.parameters.reflections import ReflectionParameters
from gazehatch.curator.extractors.reflections.matching import REACH, Match, peak


@dataclass(frozen=True)
class Reflection:
    offset: np.ndarray
    """From the iris's centre, in patch pixels."""
    confidence: float


def track(matches: list[Match], times_ms: np.ndarray, parameters: ReflectionParameters) -> list[Reflection | None]:
    """Sure matches mark the path, and each frame takes its own best match near that path."""
    if not matches:
        return []
    scores = np.stack([each.score for each in matches]) * _follows_the_screen(matches, times_ms, parameters)
    sure = np.flatnonzero([_is_sure(score, parameters) for score in scores])
    if len(sure) < max(1, parameters.min_sure_share * len(matches)):
        return [None] * len(matches)
    # A median keeps the step of a saccade, and drops a brief jump to something else.
    positions = np.pad([peak(scores[index]) for index in sure], ((2, 2), (0, 0)), "reflect")
    path = np.median(sliding_window_view(positions, 5, axis=0), axis=-1)
    expected = np.column_stack([np.interp(times_ms, times_ms[sure], along) for along in path.T]).round().astype(int)
    waits_ms = np.abs(times_ms[:, None] - times_ms[sure]).min(axis=1)
    return [
        _peak_near(position, score, each.correlation, parameters) if wait_ms <= parameters.max_wait_ms else None
        for each, score, position, wait_ms in zip(matches, scores, expected.tolist(), waits_ms, strict=True)
    ]


def _follows_the_screen(matches: list[Match], times_ms: np.ndarray, parameters: ReflectionParameters) -> np.ndarray:
    """A regression of light on the screen's, for each frame and position: 1 where it follows, 0 on a lamp."""
    light, expected = np.stack([each.light for each in matches]), np.array([each.expected_light for each in matches])
    lag = parameters.change_frames
    change = (expected[lag:] - expected[:-lag]).astype(np.float32)
    # No one pair of frames may count for much, since a lid or a saccade can change the light far more.
    products = (light[lag:] - light[:-lag]) * change[:, None, None]
    products = products.clip(*np.multiply.outer((-1, 2), change**2)[..., None, None].astype(np.float32))
    gaps_ms = np.abs(times_ms[:, None] - (times_ms[lag:] + times_ms[:-lag]) / 2)
    weights = (np.exp(-gaps_ms / parameters.change_memory_ms) + 0.05).astype(np.float32)
    followed = np.einsum("ij,jyx->iyx", weights, products)  # BLAS would start threads, which spin.
    # While the screen holds still nothing is known, and the result of 0.85 asks for a better match.
    doubt = float(0.15 * expected.mean()) ** 2 + 1e-12
    slopes = (followed + 0.44 * doubt) / (weights @ change**2 + doubt)[:, None, None]
    return np.clip((slopes - 0.1) / 0.4, 0, 1)


def _is_sure(score: np.ndarray, parameters: ReflectionParameters) -> bool:
    rivals = score * (score == cv2.dilate(score, np.ones((3, 3), np.uint8)))
    rivals[_around(peak(score), parameters.path_radius)] = 0
    return score.max() >= max(parameters.sure_score, rivals.max() + parameters.sure_lead)


def _peak_near(
    position: list[int], score: np.ndarray, correlation: np.ndarray, parameters: ReflectionParameters
) -> Reflection | None:
    """The best match in a window around a position. A peak on the window's edge belongs to something outside it."""
    window = _around(position, parameters.path_radius)
    (row, column), (height, width) = peak(score[window]), score[window].shape
    y, x = row + window[0].start, column + window[1].start
    if score[y, x] < parameters.min_score or not (0 < column < width - 1 and 0 < row < height - 1):
        return None
    between = _subpixel_offset(*correlation[y, x - 1 : x + 2]), _subpixel_offset(*correlation[y - 1 : y + 2, x])
    return Reflection(np.add((x, y), between) - REACH, float(score[y, x]))


def _around(position: Sequence[int], radius: int) -> tuple[slice, ...]:
    return tuple(slice(max(index - radius, 0), index + radius + 1) for index in position)


def _subpixel_offset(before: float, at: float, after: float) -> float:
    """Sub-pixel offset of a peak, from a parabola through three samples."""
    return min(max((after - before) / (2 * max(2 * at - before - after, 1e-6)), -1), 1)
