"""Simulated recording folders with their truth, and video for a browser's fake camera."""

from collections.abc import Mapping
from math import ceil
from pathlib import Path

import numpy as np
from PIL import Image

from gazehatch.curator.importers import folder_writer
from gazehatch.curator.tasks.plans import make_plan
from gazehatch.curator.tasks.pursuit import Pursuit
from gazehatch.schemas.captured_clip import SUFFIX
from gazehatch.schemas.clip_log import DEFAULT_TASK, ClipLog
from gazehatch.schemas.plan import ClipPlan, Keyframe, ScreenChange
from gazehatch.schemas.protocol import Protocol
from gazehatch.schemas.recording import RecordingDescription
from gazehatch.simulator.capture import perform, write_captured_clip, write_video
from gazehatch.simulator.filming import as_shown, film
from gazehatch.simulator.optics import Display
from gazehatch.simulator.scene import Scene
from gazehatch.simulator.truth import write_truth
from gazehatch.webui_screens.starter.catalogue import StarterPage

PROTOCOL = Protocol()
FPS, SCREEN_MS = round(PROTOCOL.capture.fps), PROTOCOL.screens.change_every_ms
SPEED_MM_PER_MS = Pursuit().speed_cm_per_s / 100


def write_recording(
    folder: Path,
    scene: Scene,
    clips: int = 2,
    seconds: float = 3.0,
    video: bool = False,
    screens: Mapping[str, np.ndarray] | None = None,
) -> Path:
    """Straight paths, across and down in turn. `screens` are RGB images by file name, shown in their order."""
    screens = screens or starter_screens(scene)
    (folder / "screens").mkdir(parents=True)
    for name, image in screens.items():
        Image.fromarray(image).save(folder / "screens" / name, compress_level=1)
    logs, truth = {}, []
    for ordinal in range(clips):
        name = f"clip-{ordinal:03}{'.mp4' if video else SUFFIX}"
        log = logs[name] = pursuit_log(scene, list(screens), ordinal, seconds)
        frames = list(film(scene, log, screens))
        if video:
            write_video(folder / name, frames, scene.frame_size, FPS)
        else:
            with (folder / name).open("wb") as file:
                write_captured_clip(file, frames, log)
        truth += [{"clip": name, "frame": index, **frame.truth} for index, frame in enumerate(frames)]
    write_truth(folder, scene, truth)
    description = RecordingDescription(
        format=1, participant=f"sim-{scene.seed}", synthetic=True, **dict(scene.stated_setup)
    )
    folder_writer.write_recording(folder, description, logs)
    return folder


def write_fake_camera(path: Path, scene: Scene, seconds: float = 2.0) -> Path:
    """A .y4m for Chromium's `--use-file-for-fake-video-capture`, which plays it in a loop."""
    screens = starter_screens(scene, count=2)
    write_video(path, film(scene, pursuit_log(scene, list(screens), 0, seconds), screens), scene.frame_size, FPS)
    return path


def starter_screens(scene: Scene, count: int = 12) -> dict[str, np.ndarray]:
    """Pages of the starter set as shown on the scene's device. One in eleven is dark."""
    landscape = scene.setup.area.width_px > scene.setup.area.height_px
    pages = [StarterPage(7 + scene.seed % 19 * 11 + number, landscape) for number in range(count)]
    return {f"{page.name}.png": as_shown(page.render(), scene.setup) for page in pages}


def pursuit_log(scene: Scene, screens: list[str], ordinal: int = 0, seconds: float = 3.0) -> ClipLog:
    """A straight path at HiFiGaze's speed, which turns back at the margins, over screens that dissolve."""
    rng, display = scene.random(5, ordinal), Display.of(scene.setup)
    along, duration_ms = ordinal % 2, 1000 * seconds
    crossing_ms = 0.8 * display.size_px[along] * display.mm_per_px[1] / SPEED_MM_PER_MS
    ends_px = np.tile(display.size_px * rng.uniform(0.15, 0.85), (2, 1))
    ends_px[:, along] = display.size_px[along] * np.array([0.1, 0.9])
    turns = range(ceil(duration_ms / crossing_ms) + 1)
    corners_px = np.take(ends_px, np.add(turns, ordinal // 2), axis=0, mode="wrap")
    changes = ceil(duration_ms / SCREEN_MS)
    clip = ClipPlan(
        name="path",
        task=DEFAULT_TASK,
        duration_ms=duration_ms,
        keyframes=[Keyframe(time_ms=turn * crossing_ms, x_px=x, y_px=y) for turn, (x, y) in enumerate(corners_px)],
        screens=[
            ScreenChange(time_ms=index * SCREEN_MS, screen=screens[(ordinal * changes + index) % len(screens)])
            for index in range(changes)
        ],
    )
    return perform(make_plan(PROTOCOL, scene.setup), clip, 5000 + ordinal * (duration_ms + 2000), rng)
