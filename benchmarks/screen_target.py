"""How much the target changes a simulated eye in a 4K camera, against the sensor's noise."""

from dataclasses import replace
from typing import Any

import numpy as np

from gazehatch.simulator.filming import film
from gazehatch.simulator.recording import pursuit_log
from gazehatch.simulator.scene import draw_scene
from gazehatch.webui_screens.target import TARGET_DISCS

NOISE_LEVELS = 2.0
"""The standard deviation of a 4K front camera's noise."""
GREYS = (0, 32, 64, 128, 196, 255)
TARGETS = {
    "Our target": TARGET_DISCS,
    "A plain dark disc": ((3.3, 64), (0.7, 255)),
    "With a 6 mm white halo": ((6, 255), (3.3, 64), (0.7, 255)),
}
WINDOW_PX = 48
SENSOR: dict[str, Any] = {"gamma": 2.2, "contrast": 0, "sharpening": 0, "focal_share": 0.73, "cornea_radius_mm": 7.8}
"""A typical lens and eye, before the tone curve and sharpening, which amplify noise as much as the target."""


def peak_change(discs: tuple[tuple[float, int], ...], grey: int, distance_mm: float) -> float:
    """The most that the target changes any pixel of a noiseless dark eye, in levels, as a mean over a path."""
    scene = draw_scene(0, frame_size=(2160, 3840), distance_mm=distance_mm, iris="dark", noise=0, blinks_per_s=0)
    scene = replace(scene, **SENSOR)
    log, screens = pursuit_log(scene, ["plain"], seconds=1), {"plain": np.full((932, 430, 3), grey, np.uint8)}
    peaks = []
    for shots in zip(*(film(replace(scene, target_discs=each), log, screens) for each in (discs, ())), strict=True):
        x, y = (round(shots[0].truth[f"left_reflection_{axis}"] - WINDOW_PX / 2) for axis in "xy")
        with_target, without = (shot.window(x, y, WINDOW_PX, WINDOW_PX).mean(axis=2) for shot in shots)
        peaks.append(np.abs(with_target - without).max())
    return float(np.mean(peaks))


def main() -> None:
    print(f"Peak change over noise, on screens of grey {GREYS}")
    for name, discs in TARGETS.items():
        for distance_mm in (250, 300, 350, 450):
            ratios = (f"{peak_change(discs, grey, distance_mm) / NOISE_LEVELS:5.2f}" for grey in GREYS)
            print(f"{name:24}{distance_mm} mm", *ratios)


if __name__ == "__main__":
    main()
