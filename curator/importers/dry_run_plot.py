"""The dry run's picture: for each clip and axis, the target and the eyes over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gazehatch.curator.importers.eye_trace import MIN_TARGET_SPREAD, EyeTrace, Targets
from gazehatch.schemas.clip_log import STILL_INTERVAL_MS

TARGET_COLOUR, EYE_COLOUR = "#0072b2", "#d55e00"
AXIS_LABELS = ("x (px), left to right", "y (px), top to bottom")
SCREENS_PER_EYE_WIDTH = 4
"""A usual scale for the eyes, where the target moves too little to set one."""


@dataclass(frozen=True)
class Panel:
    title: str
    trace: EyeTrace
    targets: Targets
    is_stills: bool


def draw(panels: Sequence[Panel], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 4.6 * len(panels)), layout="constrained")
    for panel, pair in zip(panels, figure.subplots(2 * len(panels), squeeze=False).reshape(-1, 2), strict=True):
        for axis, plot in enumerate(pair):
            _draw_axis(plot, panel, axis)
        pair[0].set_title(panel.title, loc="left", parse_math=False)
        pair[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
        pair[1].set_xlabel("Still" if panel.is_stills else "Seconds from the video's first frame")
    figure.savefig(path, dpi=110)


def _draw_axis(plot: Any, panel: Panel, axis: int) -> None:
    trace, side_px = panel.trace, panel.targets.size_px[axis]
    start_ms, end_ms = (trace.time_ms[0], trace.time_ms[-1]) if len(trace.time_ms) else (0, 0)
    start_ms, ms_per_step = (0, STILL_INTERVAL_MS) if panel.is_stills else (start_ms, 1000)
    time_ms = trace.time_ms if panel.is_stills else np.linspace(start_ms, end_ms, 3000)
    target, eyes = panel.targets.at(time_ms)[:, axis], _scaled(trace.position[:, axis], panel, axis)
    plot.axhspan(0, side_px, color="0.93", label="The screen")
    style = {"drawstyle": "steps-mid"} if panel.is_stills else {}
    plot.plot((time_ms - start_ms) / ms_per_step, target * side_px, color=TARGET_COLOUR, label="Target", **style)
    steps = (trace.time_ms - start_ms) / ms_per_step
    plot.plot(steps, eyes * side_px, ".", color=EYE_COLOUR, markersize=4, label="Eyes, scaled to the target's range")
    # A stray sample would otherwise set the range.
    limits = np.nanmin([*target, 0]) - 0.15, np.nanmax([*target, 1]) + 0.15
    plot.set(ylabel=AXIS_LABELS[axis], ylim=side_px * np.array(limits[::-1] if axis else limits))


def _scaled(eyes: np.ndarray, panel: Panel, axis: int) -> np.ndarray:
    """With the target's middle and spread but never its sign, so that a reversed axis stays reversed."""
    target = panel.targets.at(panel.trace.time_ms)[:, axis]
    if np.isnan(eyes).all():
        return eyes
    low, high = np.nanpercentile(eyes, [5, 95])
    first, last = np.nanpercentile(target, [5, 95]) if np.isfinite(target).any() else (0.5, 0.5)
    gain = (last - first) / (high - low + 1e-9) if last - first > 3 * MIN_TARGET_SPREAD else SCREENS_PER_EYE_WIDTH
    return (first + last) / 2 + gain * (eyes - (low + high) / 2)
