"""What a browser or a camera app makes of a clip: the page's log, and the encoded frames."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from gazehatch.curator.media.jpeg import rgb_to_jpeg
from gazehatch.schemas.captured_clip import ClipHeader, FrameEntry, PatchEntry, write_clip
from gazehatch.schemas.clip_log import Click, ClipLog, DisplayLog
from gazehatch.schemas.plan import ClipPlan, Plan
from gazehatch.simulator.filming import SimulatedFrame
from gazehatch.simulator.optics import OUTWARD

OVERVIEW_LONG_SIDE_PX = 640
PATCH_IRIS_WIDTHS = np.array([4.0, 2.6])


REFRESH_MS = 1000 / 60
AIMING_MS = 800
LETTER_MS = 450


def recording_ms(plan: Plan, clip: ClipPlan) -> float:
    if clip.frames:
        return clip.frames * 1000 / plan.fps
    return LETTER_MS * len(clip.cue or "") if clip.ends == "click" else clip.duration_ms


def perform(plan: Plan, clip: ClipPlan, start_ms: float, rng: np.random.Generator) -> ClipLog:
    """Recording starts at `start_ms`, on a display of 60 Hz and a camera that never drops a frame."""
    period_ms, duration_ms = 1000 / plan.fps, recording_ms(plan, clip)
    count = max(1, round(duration_ms / period_ms))
    frames_ms = np.arange(count) * period_ms + rng.uniform(5, 9, count)
    refreshes_ms = np.arange(-AIMING_MS if clip.starts_on_click else 0, duration_ms + REFRESH_MS, REFRESH_MS)
    x_px, y_px = zip(*(clip.target_at(time_ms) or (None, None) for time_ms in refreshes_ms), strict=True)
    screen_a, screen_b, blend = zip(*(plan.screens_at(clip, time_ms) for time_ms in refreshes_ms), strict=True)
    clicks_ms = [0, duration_ms] if clip.ends == "click" else [0] if clip.starts_on_click else []
    return ClipLog(
        frame_times_ms=(start_ms + frames_ms).round(2).tolist(),
        display=DisplayLog(
            time_ms=(start_ms + refreshes_ms).round(2).tolist(),
            target_x_px=x_px,
            target_y_px=y_px,
            screen_a=screen_a,
            screen_b=screen_b,
            blend=blend,
        ),
        task=clip.task,
        cue=clip.cue,
        clicks=[Click(time_ms=start_ms + time_ms, x_px=x_px[0] or 0, y_px=y_px[0] or 0) for time_ms in clicks_ms],
    )


def write_captured_clip(file: BinaryIO, frames: list[SimulatedFrame], log: ClipLog) -> None:
    """An overview and a patch around each eye, for every frame."""
    frame_size = np.array(frames[0].scene.frame_size)
    entries, images = [], []
    for frame in frames:
        overview = rgb_to_jpeg(frame.whole(min(1, OVERVIEW_LONG_SIDE_PX / frame_size.max())), 80)
        images.append(overview)
        patches = []
        for side in OUTWARD:
            size = np.ceil(PATCH_IRIS_WIDTHS * 2 * frame.truth[f"{side}_iris_radius"] / 16).astype(int) * 16
            centre = np.array([frame.truth[f"{side}_iris_{axis}"] for axis in "xy"])
            if frame.scene.setup.mirrored:
                centre[0] = frame_size[0] - 1 - centre[0]
            # Snapped to a grid, so that a patch's position does not give the iris away.
            corner = np.clip((centre - size / 2 + 4) // 8 * 8, 0, frame_size - size).astype(int)
            x, y, width, height = np.concatenate([corner, size]).tolist()
            images.append(rgb_to_jpeg(frame.window(x, y, width, height), 97))
            patches.append(PatchEntry(x=x, y=y, width=width, height=height, size_bytes=len(images[-1])))
        entries.append(FrameEntry(overview_bytes=len(overview), patches=patches))
    write_clip(file, ClipHeader(width=frame_size[0], height=frame_size[1], frames=entries, log=log), images)


def write_video(path: Path, frames: Iterable[SimulatedFrame], size: tuple[int, int], fps: int) -> None:
    """Whole frames: raw in a .y4m, and H.264 in any other container."""
    with av.open(path, "w") as container:
        if path.suffix == ".y4m":
            stream = container.add_stream("rawvideo", fps)
        else:
            stream = container.add_stream("libx264", fps, {"crf": "16", "preset": "ultrafast"})
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.whole(), "rgb24")))
        container.mux(stream.encode())
