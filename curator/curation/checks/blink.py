"""Closed and half-closed eyes, against the same person's open eye at that gaze."""

import numpy as np
from pydantic import Field

from gazehatch.curator.curation.check import Check, Frames, quantile
from gazehatch.curator.extractors.blinks import BLINK_OPENNESS, find_blinks, running_median
from gazehatch.schemas.protocol import Thresholds

SHUT = 0.1
"""Where `*_shut` was never stored, an eye open less than this is shut."""
USUAL = 0.75
"""The quantile of openness that stands for the open eye, so that most frames may be blinks."""
BANDS, MIN_BAND_FRAMES = 4, 3
"""The targets' heights are cut into so many bands, each with its own open eye if it has so many frames."""
LOWEST_BY_TARGET, LOWEST_BY_IRIS = 0.45, 0.65
"""Looking down leaves at least this share of the open eye. The iris also sinks in a blink, so it excuses less."""
WIDEST_STILL = 0.85
"""A head that moves between stills hides some of the iris's sinking, so no more than this share is expected."""
SINKING_PER_SPAN = 16
"""The openness lost as the mesh's iris sinks, in spans of the eyes: 0.18 a millimetre, as on a tablet and phones."""


class BlinkThresholds(Thresholds):
    blink_openness: float = Field(default=BLINK_OPENNESS, ge=0, le=1)
    """A blink is an eye open less than this share of the person's own open eye at that part of the screen."""


def find(frames: Frames, thresholds: BlinkThresholds) -> np.ndarray:
    each, seen_shut = frames.both_eyes("openness"), frames.both_eyes("shut")
    shut = np.where(np.isnan(seen_shut), each < SHUT, seen_shut == 1).any(axis=0) & ~frames["other_face"]
    openness = np.where(shut | frames["other_face"], np.nan, _mean_of_eyes(each))
    opening = np.where(shut, 0, openness / _usual(frames, openness))
    # A still has no neighbours, so its session is its only reference.
    share, still = thresholds.blink_openness, frames["still"] == 1
    return np.where(still, opening < share, find_blinks(opening, frames["time_ms"], frames.clips, share))


def _usual(frames: Frames, openness: np.ndarray) -> np.ndarray:
    """The open eye at each frame's gaze, which the target tells or else the iris."""
    by_target = _usual_at_targets(openness, frames["target_y_px"])
    iris_y = np.where(np.isnan(openness), np.nan, _mean_of_eyes(frames.both_eyes("mesh_iris_y")))
    steady_y = np.concatenate([running_median(iris_y[clip], frames["time_ms"][clip]) for clip in frames.clips])
    sunk = np.fmax(np.where(frames["still"] == 1, iris_y, steady_y) - quantile(iris_y, 1 - USUAL), 0)
    wide = quantile(openness, USUAL)
    widest = np.where(frames["still"] == 1, WIDEST_STILL, 1)
    by_iris = np.clip(wide - SINKING_PER_SPAN * sunk, LOWEST_BY_IRIS * wide, widest * wide)
    return np.where(np.isnan(by_target), by_iris, by_target)


def _usual_at_targets(openness: np.ndarray, down_px: np.ndarray) -> np.ndarray:
    """A curve through bands of the screen, which only falls toward the bottom. NaN where it cannot be told."""
    known_px = np.where(np.isnan(openness), np.nan, down_px)
    edges = np.linspace(quantile(known_px, 0.02), quantile(known_px, 0.98), BANDS + 1)[1:-1]
    band_of = np.where(np.isnan(known_px), -1, np.searchsorted(edges, known_px))
    bands = [rows for band in range(BANDS) if (rows := band_of == band).sum() >= MIN_BAND_FRAMES]
    if len(bands) < 2:
        return np.full(len(openness), np.nan)
    levels = np.maximum.accumulate([quantile(openness[rows], USUAL) for rows in bands[::-1]])[::-1]
    heights_px = [quantile(down_px[rows], 1 - USUAL) for rows in bands]
    return np.interp(down_px, heights_px, np.maximum(levels, LOWEST_BY_TARGET * levels[0]))


def _mean_of_eyes(values: np.ndarray) -> np.ndarray:
    """Where one eye's is unknown, the other's."""
    return (np.fmin(*values) + np.fmax(*values)) / 2


CHECK = Check(
    name="blink",
    meaning="The eyes are closed or half closed",
    reason="The eyes are closed or half closed.",
    find=find,
    thresholds=BlinkThresholds,
)
