"""Turns a clip's log into camera frames and the truth about each. Only what is asked for is rendered."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor

import cv2
import numpy as np
from PIL import Image

from gazehatch.schemas.clip_log import ClipLog, DisplayLog
from gazehatch.schemas.setup import Setup
from gazehatch.simulator import behaviour
from gazehatch.simulator.artwork import GAMMA
from gazehatch.simulator.compositing import disc
from gazehatch.simulator.eye_painting import paint_eye
from gazehatch.simulator.glasses import paint_glasses
from gazehatch.simulator.head_painting import paint_head
from gazehatch.simulator.moment import Moment
from gazehatch.simulator.optics import OUTWARD, Display, Eyeball, Head, PinholeCamera
from gazehatch.simulator.scene import Scene
from gazehatch.simulator.sensor import NOISE_MARGIN_PX, develop
from gazehatch.simulator.truth import frame_truth
from gazehatch.webui_screens.thumbnails import cut_box
from gazehatch.webui_screens.tone import REC_709_WEIGHTS

SCREEN_LONG_SIDE_PX = 96
VIEW_TOLERANCE = 0.02
"""A view of the head serves until the camera has moved around it by this share of the distance, about a degree."""


@dataclass(frozen=True)
class SimulatedFrame:
    """One camera frame. Its truth is never mirrored, though its images are when the set-up says so."""

    scene: Scene
    moment: Moment
    truth: dict[str, float]
    noise_offset: tuple[int, int]

    def whole(self, scale: float = 1.0) -> np.ndarray:
        width, height = (round(side * scale) for side in self.scene.frame_size)
        return self.window(0, 0, width, height, width / self.scene.frame_size[0])

    def window(self, x: int, y: int, width: int, height: int, scale: float = 1.0) -> np.ndarray:
        """RGB, of that size, starting at pixel (x, y) of the whole frame."""
        scene, moment = self.scene, self.moment
        left = scene.frame_size[0] - x - width / scale if scene.setup.mirrored else x
        camera = PinholeCamera.of(scene).window(left, y, scale)
        image = paint_head(scene, camera, (width, height), moment.head, moment.view, (moment.gain, moment.wall_gain))
        for side in OUTWARD:
            paint_eye(image, camera, scene, moment, side)
        paint_glasses(image, camera, scene, moment)
        image = develop(image, scene, scale, self.noise_offset)
        return cv2.flip(image, 1) if scene.setup.mirrored else image


def film(
    scene: Scene,
    log: ClipLog,
    screens: Mapping[str, np.ndarray],
    letters_px: Sequence[tuple[float, float]] = (),
    closures: Sequence[float] = (),
) -> Iterator[SimulatedFrame]:
    """A frame for each of the log's frame times, showing the world as it was one camera latency before.

    `screens` holds an RGB image, as shown, for each name in the log. `letters_px` are looked at in turn.
    `closures`, one a frame, replace the blinks that the scene would draw.
    """
    drawn, display = log.display, Display.of(scene.setup)
    rng = scene.random(4, abs(round(log.frame_times_ms[0])))
    times_ms = np.array(log.frame_times_ms) - scene.latency_ms
    size = np.round(display.size_px * SCREEN_LONG_SIDE_PX / display.size_px.max()).astype(int)
    small = {
        name: cv2.resize(screens[name], size, interpolation=cv2.INTER_AREA) / np.float32(255) for name in drawn.screens
    }
    rows = np.interp(times_ms, drawn.time_ms, range(len(drawn.time_ms)))
    targets, heads = behaviour.targets_px(drawn, times_ms), behaviour.head_poses(scene, times_ms)
    closures = closures if len(closures) else behaviour.lid_closures(scene, times_ms, rng).tolist()
    points, attentive = behaviour.gaze_points(scene, log, times_ms, letters_px, rng)
    noise_offsets = rng.integers(NOISE_MARGIN_PX, size=(len(rows), 2))
    adaptation = 1 - np.exp(-np.diff(times_ms, prepend=-np.inf) / scene.exposure_lag_ms)
    metered, middle, view = 0.0, len(rows) // 2, behaviour.resting_head(scene)

    for index, row in enumerate(rows):
        if not middle < index <= middle + scene.frozen_frames:
            shown = _blend(drawn, small, row)
            screen_mean = _brightness(shown)
            screen = cv2.pow(shown, scene.screen_gamma)
            _draw_target(screen, targets[index], scene, display)

            light = scene.room_light + scene.screen_light * _brightness(screen)
            metered += adaptation[index] * (light - metered)
            exposure = 0.9 * scene.exposure * (scene.room_light / metered) ** scene.auto_exposure
            gain, wall_gain = ((exposure * np.array([light, scene.room_light])) ** (1 / GAMMA)).tolist()
            eyes = {side: Eyeball.looking_at(points[index], scene, heads[index], side) for side in OUTWARD}
            view = _view_for(heads[index], view, scene)
            moment = Moment(heads[index], view, eyes, float(closures[index]), screen, gain, wall_gain)
            truth = frame_truth(scene, moment, targets[index], points[index])
            truth |= {"attentive": int(attentive[index]), "screen_mean": screen_mean}
            frame = SimulatedFrame(scene, moment, truth, tuple(noise_offsets[index]))
        yield frame


def as_shown(image: Image.Image, setup: Setup, scale: float = 1.0) -> np.ndarray:
    """A screen cut to fill the drawing area, at `scale` pixels to the CSS pixel."""
    area = (setup.area.width_px, setup.area.height_px)
    size = (round(area[0] * scale), round(area[1] * scale))
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR, cut_box(image.size, area)))


def _blend(drawn: DisplayLog, screens: Mapping[str, np.ndarray], row: float) -> np.ndarray:
    """The screen between two refreshes, as an exposure of one refresh sees it."""
    before, after = (
        cv2.addWeighted(
            screens[drawn.screen_a[at]], 1 - drawn.blend[at], screens[drawn.screen_b[at]], drawn.blend[at], 0
        )
        for at in (floor(row), ceil(row))
    )
    return cv2.addWeighted(before, 1 - row % 1, after, row % 1, 0)


def _brightness(image: np.ndarray) -> float:
    return float(np.dot(cv2.mean(image)[:3], REC_709_WEIGHTS))


def _draw_target(screen: np.ndarray, target_px: np.ndarray, scene: Scene, display: Display) -> None:
    if np.isnan(target_px).any():
        return
    scale = screen.shape[1] / display.size_px[0]
    for diameter_mm, grey in scene.target_discs:
        if spot := disc(screen, target_px * scale - 0.5, diameter_mm / 2 / display.mm_per_px[1] * scale):
            part, cover = spot
            part += cover * ((grey / 255) ** scene.screen_gamma - part)


def _view_for(head: Head, view: Head, scene: Scene) -> Head:
    """The pose to cast rays for: the last one while it serves, and each frame's own where the head turns."""
    moved_mm = np.linalg.norm(head.from_space(np.zeros(3)) - view.from_space(np.zeros(3)))
    return head if any(scene.turn_deg) or moved_mm > VIEW_TOLERANCE * scene.distance_mm else view
