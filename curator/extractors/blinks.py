"""Blinks: dips of openness below the same person's open eye at that gaze, found with hysteresis."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

BLINK_OPENNESS = 0.7
"""The default share of the open eye below which it blinks."""
NEIGHBOURHOOD_MS = 1500
"""Lids sink as the eyes look down and stay there, while a blink is over in less than half of this."""
FASTEST_FRAME_MS = 8
"""Bounds the window's length where timestamps are bunched."""
LOWEST_LIDS = 0.75
"""Open lids rest no lower than this share of what is usual at that gaze."""
WIDEST_LIDS = 1.05
"""Raised brows do not make the ordinary eye next to them a blink."""
FLANKS = 1.15
"""A blink lasts for as long as the lids stay below this multiple of the limit."""


def find_blinks(opening: np.ndarray, time_ms: np.ndarray, clips: Iterable[slice], share: float) -> np.ndarray:
    """Frames of videos in a dip below `share` of the running median.

    `opening` is openness over the person's usual one at that gaze: 0 for a shut eye, and NaN where it is unknown.
    """
    blinks = np.zeros(len(opening), bool)
    for clip in clips:
        limit = share * np.clip(running_median(opening[clip], time_ms[clip]), LOWEST_LIDS, WIDEST_LIDS)
        lowered = opening[clip] < FLANKS * limit
        dips = np.cumsum(~lowered)
        blinks[clip] = lowered & np.isin(dips, dips[opening[clip] < limit])
    return blinks


def running_median(values: np.ndarray, time_ms: np.ndarray) -> np.ndarray:
    """Of one clip's known values, over a time that a blink cannot fill."""
    steps_ms = np.sort(np.diff(time_ms))
    frame_ms = np.fmax(steps_ms[len(steps_ms) // 2] if len(steps_ms) else 0, FASTEST_FRAME_MS)
    reach = round(NEIGHBOURHOOD_MS / 2 / frame_ms)
    windows = np.sort(sliding_window_view(np.pad(values, reach, constant_values=np.nan), 2 * reach + 1))
    return windows[np.arange(len(windows)), np.isfinite(windows).sum(axis=1) // 2]
