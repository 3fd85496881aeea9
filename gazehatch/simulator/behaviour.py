"""What a simulated person does during a clip: where they look, when they blink and how their head moves."""

from collections.abc import Sequence

import numpy as np

from gazehatch.curator.tasks import recorded_task
from gazehatch.schemas.clip_log import ClipLog, DisplayLog
from gazehatch.simulator.optics import IRIS_AHEAD_MM, Display, Head, rotation_of, unit
from gazehatch.simulator.scene import Scene

BLINK_MS = (0, 70, 110, 270)
BLINK_CLOSURE = (0, 1, 1, 0)
"""A lid falls quickly and rises slowly."""
GLANCE_MS = 800
TREMOR_DEG = 0.08
AWAY_DEG = (18, 32)
"""How far a wandering gaze is from where it should be: clear of a phone's screen."""
HEAD_SHARE = 0.4
"""The head faces a point this far from the camera toward the screen's middle."""
NECK_PIVOT_MM = np.array([0, 35, 75])
"""What the head turns about, in head coordinates."""


def targets_px(display: DisplayLog, times_ms: np.ndarray) -> np.ndarray:
    """The target's position at each time, or NaN where none was drawn."""
    drawn = np.array([display.target_x_px, display.target_y_px], float)
    return np.column_stack([np.interp(times_ms, display.time_ms, values) for values in drawn])


def resting_head(scene: Scene) -> Head:
    """Facing the device, but for the scene's own yaw and pitch."""
    centre_mm, angles_deg = _rest(scene)
    return Head.of(centre_mm, rotation_of(*angles_deg))


def head_poses(scene: Scene, times_ms: np.ndarray) -> list[Head]:
    """The head sways, and swings by `turn_deg` about its neck."""
    rng, (centre_mm, angles_deg) = scene.random(11, scene.sitting), _rest(scene)
    periods_ms, phases = rng.uniform(1800, 9000, (3, 4)), rng.uniform(0, 2 * np.pi, (3, 4))
    waves = np.sin(2 * np.pi * times_ms[:, None, None] / periods_ms + phases).sum(axis=1) / np.sqrt(1.5)
    sway = waves * scene.sway_mm * (1, 1, 1.5, 0.17)
    # Yaw and pitch have unlike periods, so that a long clip has every mix of them.
    cycles = times_ms[:, None] / (1000 * scene.turn_period_s) * (1, 1.37) + rng.random(2)
    turns_deg = np.column_stack([np.sin(2 * np.pi * cycles) * scene.turn_deg, sway[:, 3]])
    neck_mm = centre_mm + rotation_of(*angles_deg) @ NECK_PIVOT_MM
    rotations = [rotation_of(*angles) for angles in angles_deg + turns_deg]
    return [
        Head.of(neck_mm + shift_mm - rotation @ NECK_PIVOT_MM, rotation)
        for shift_mm, rotation in zip(sway[:, :3], rotations, strict=True)
    ]


def _rest(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """The place between the eyes, and yaw, pitch and roll."""
    rng, display = scene.random(3, scene.sitting), Display.of(scene.setup)
    middle_mm = display.to_space(display.size_px / 2)
    centre_mm = np.array([*(0.15 * middle_mm[:2] + rng.normal((0, -25), 8)), scene.distance_mm + IRIS_AHEAD_MM])
    if scene.cut_below_eyes_mm is not None:
        # The cut is measured on the face, which is tipped up toward the camera.
        edge_rad = np.arctan(scene.frame_size[1] / 2 / scene.focal_px)
        below_rad = scene.cut_below_eyes_mm * np.cos(edge_rad) / (centre_mm[2] - 10)
        centre_mm[1] = centre_mm[2] * np.tan(edge_rad - below_rad)
    x, y, z = unit(HEAD_SHARE * middle_mm - centre_mm)
    yaw_deg, pitch_deg = np.degrees([np.arctan2(x, -z), -np.arcsin(y)])
    own_deg = np.array([scene.head_yaw_deg, scene.head_pitch_deg, scene.head_roll_deg])
    return centre_mm, own_deg + np.array([yaw_deg, pitch_deg, rng.normal(0, 1.4)])


def lid_closures(scene: Scene, times_ms: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How far the lids are closed at each time: 0 is open and 1 is shut."""
    closures = np.zeros(len(times_ms))
    if scene.blinks_per_s:
        gap_ms = 1000 / scene.blinks_per_s
        start_ms = times_ms[0] + rng.uniform(0, gap_ms)
        while start_ms < times_ms[-1]:
            closures = np.maximum(closures, np.interp(times_ms - start_ms, BLINK_MS, BLINK_CLOSURE))
            start_ms += gap_ms * rng.uniform(0.5, 1.5)
    return closures


def gaze_points(
    scene: Scene,
    log: ClipLog,
    times_ms: np.ndarray,
    letters_px: Sequence[tuple[float, float]],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The point in space that is looked at, at each time, and whether that is what the person was asked to do."""
    display, count = Display.of(scene.setup), len(times_ms)
    middle = display.to_space(display.size_px / 2)
    elapsed_ms = times_ms - times_ms[0]
    if recorded_task(log.task).looks_at == "cue":
        points = np.zeros((count, 3)) if log.cue == "camera" else _wandering(scene, np.zeros(3), elapsed_ms, rng)
    elif letters_px:
        points = display.to_space(_visiting(np.array(letters_px), elapsed_ms, rng))
    else:
        points = display.to_space(targets_px(log.display, times_ms))
        points = np.where(np.isnan(points), middle, points)

    attentive = np.full(count, scene.attention in ("following", "glancing"))
    # A glance fills a marker's whole clip, so only some of those get one.
    if scene.attention == "glancing" and (elapsed_ms[-1] > GLANCE_MS or rng.random() < 0.2):
        attentive = np.abs(elapsed_ms - elapsed_ms[-1] / 2) > GLANCE_MS / 2
    elsewhere = middle if scene.attention == "still" else _wandering(scene, middle, elapsed_ms, rng)
    points = np.where(attentive[:, None], points, elsewhere)
    points[:, :2] += rng.normal(0, np.radians(TREMOR_DEG) * scene.distance_mm, (count, 2))
    return points, attentive


def _wandering(scene: Scene, around_mm: np.ndarray, elapsed_ms: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Fixations of about 0.7 s each, well away from a point."""
    fixation = (elapsed_ms // 700).astype(int)
    direction = rng.uniform(0, 2 * np.pi, fixation[-1] + 1)
    reach_mm = scene.distance_mm * np.tan(np.radians(rng.uniform(*AWAY_DEG, len(direction))))
    offsets = np.column_stack([np.cos(direction), 0.7 * np.sin(direction), 0 * direction]) * reach_mm[:, None]
    return around_mm + offsets[fixation]


def _visiting(points_px: np.ndarray, elapsed_ms: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rest on each point for an uneven while, with a saccade of 50 ms between them."""
    ends_ms = np.cumsum(rng.uniform(0.7, 1.3, len(points_px)))
    ends_ms *= (elapsed_ms[-1] + 50) / ends_ms[-1]
    knots_ms = np.column_stack([np.r_[0, ends_ms[:-1]], ends_ms - 50]).ravel()
    return np.column_stack([np.interp(elapsed_ms, knots_ms, values.repeat(2)) for values in points_px.T])
