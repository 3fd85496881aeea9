"""The frames of a session that can show its latency: those that are new, and lit by screens that the log names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gazehatch.curator.geometry.camera import viewing_distance_mm
from gazehatch.curator.geometry.eye import EYE
from gazehatch.curator.geometry.screen import screen_cross_mm
from gazehatch.curator.labels.corneal_light import Cornea
from gazehatch.curator.labels.parameters import INPUT_COLUMNS, CorneaParameters, LabelParameters
from gazehatch.curator.labels.timeline import Timeline
from gazehatch.schemas.setup import Setup

MIN_WINDOW_FRAMES = 10

PatchReader = Callable[[str, int, int], pa.Table]
"""Gives both eyes' cornea patches, for a clip's ID and its frames from a start up to a stop."""


@dataclass(frozen=True)
class LitClip:
    id: str
    timeline: Timeline
    measured: dict[str, np.ndarray]
    frames: np.ndarray
    """The indices of those that count."""
    distance_mm: float

    @classmethod
    def of(cls, clip_id: str, timeline: Timeline, table: pa.Table, parameters: LabelParameters) -> "LitClip":
        measured = {name: table[name].to_numpy() for name in INPUT_COLUMNS}
        time_ms, is_repeated = measured["time_ms"], measured["picture_change"] < parameters.min_image_change
        is_logged = (time_ms >= timeline.time_ms[0] + parameters.lead_in_ms) & (time_ms <= timeline.time_ms[-1])
        frames = np.flatnonzero(is_logged & ~is_repeated)
        return cls(clip_id, timeline, measured, frames, viewing_distance_mm(table["distance_mm"]))


def read_corneas(
    clips: Sequence[LitClip], setup: Setup, patches_of: PatchReader, parameters: CorneaParameters
) -> list[Cornea]:
    """Each eye in the windows of frames that have most to tell."""
    windows = [
        (change, clip, frames)
        for clip in clips
        for frames in np.array_split(clip.frames, len(clip.frames) // parameters.window_frames + 1)
        if len(frames) >= MIN_WINDOW_FRAMES and (change := _change_seen(clip, frames)) > 0
    ]
    screen_mm = np.ptp(screen_cross_mm(setup)[:, :2], axis=0)
    corneas, frames_left = [], parameters.max_frames
    for _, clip, frames in sorted(windows, key=lambda window: -window[0]):
        if frames_left <= 0:
            break
        frames_left -= len(frames)
        # A convex mirror's focal length is half its radius.
        size = screen_mm * EYE.cornea_radius_mm / 2 / clip.distance_mm / EYE.iris_radius_mm
        for patches in patches_of(clip.id, frames[0], frames[-1] + 1).take(frames - frames[0]).columns:
            time_ms = clip.measured["time_ms"][frames[patches.is_valid().to_numpy()]]
            if len(time_ms) >= MIN_WINDOW_FRAMES:
                corneas.append(
                    Cornea.of(clip.id, clip.timeline, time_ms, patches.drop_null().to_pylist(), size, parameters)
                )
    return corneas


def _change_seen(clip: LitClip, frames: np.ndarray) -> float:
    """How much the screen's light changes, a frame, while an iris is in view."""
    light = np.interp(clip.measured["time_ms"][frames], clip.timeline.time_ms, clip.timeline.light)
    return float(np.mean(np.abs(np.diff(light)) * np.isfinite(clip.measured["distance_mm"][frames[1:]])))
