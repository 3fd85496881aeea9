"""Simulated stills: a photograph for each target, with the head in another pose each time."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazehatch.curator.media.jpeg import rgb_to_jpeg
from gazehatch.schemas.clip_log import ClipLog, DisplayLog
from gazehatch.simulator.filming import SimulatedFrame, film
from gazehatch.simulator.scene import Scene
from gazehatch.simulator.truth import write_truth

TABLE_FILE = "targets.csv"
APART_MS = 2300
JPEG_QUALITY = 92
_SCREENS = {"grey": np.full((8, 8, 3), 215, np.uint8)}


def still(scene: Scene, target_px: tuple[float, float], time_ms: float = 0, lid_closure: float = 0) -> SimulatedFrame:
    """One frame of the person looking at a target on a light grey screen."""
    x_px, y_px = target_px
    display = DisplayLog(
        time_ms=[time_ms], target_x_px=[x_px], target_y_px=[y_px], screen_a=["grey"], screen_b=["grey"], blend=[0]
    )
    return next(film(scene, ClipLog(frame_times_ms=[time_ms], display=display), _SCREENS, closures=[lid_closure]))


def stills(scene: Scene, count: int) -> Iterator[SimulatedFrame]:
    """Targets are spread at random over the screen. Nobody blinks."""
    area = scene.setup.area
    targets_px = scene.random(14).uniform(0.05, 0.95, (count, 2)) * (area.width_px, area.height_px)
    # The head shifts more between photographs than within a clip.
    restless = replace(scene, sway_mm=3 * scene.sway_mm)
    return (still(restless, (x, y), index * APART_MS) for index, (x, y) in enumerate(targets_px.round(1).tolist()))


def write_stills(folder: Path, scene: Scene, count: int = 25) -> Path:
    """JPEG files with their truth. Returns the table for `gazehatch import`, with columns `image`, `x` and `y`."""
    folder.mkdir(parents=True)
    truth = []
    for index, frame in enumerate(stills(scene, count)):
        name = f"still-{index:04}.jpg"
        (folder / name).write_bytes(rgb_to_jpeg(frame.whole(), JPEG_QUALITY))
        truth.append({"image": name, "frame": index, **frame.truth})
    write_truth(folder, scene, truth)
    targets = pd.DataFrame(truth, columns=["image", "target_x_px", "target_y_px"])
    targets.to_csv(folder / TABLE_FILE, index=False, header=["image", "x", "y"])
    return folder / TABLE_FILE
