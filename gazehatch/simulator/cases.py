"""The hard cases that real recordings have, by name, and people who draw a mix of them."""

from typing import Any

import numpy as np

from gazehatch.schemas.setup import Camera, ScreenSize, Setup
from gazehatch.simulator.scene import CAMERA_BELOW, LAPTOP, PHONE, Glasses, Lamp, Scene, Window, draw_scene

TABLET = Setup(
    screen=ScreenSize(width_px=1024, height_px=1366, width_mm=197.0, height_mm=262.8),
    camera=Camera(x_mm=98.5, y_mm=-5.0),
    device="Simulated tablet",
)
CASES: dict[str, dict[str, Any]] = {
    "turning": {"turn_deg": (30, 30), "head_yaw_deg": 0, "head_pitch_deg": 0, "distance_mm": 380},
    "narrow_eyes": {"upper_lid_mm": 3.2, "lower_lid_mm": 3.6},
    "pale_irises": {"iris": "pale", "limbal_ring": 0.95},
    "shaded_eyes": {"eye_shade": 0.6, "light_deg": (-55, 40)},
    "looking_down": {"setup": TABLET, "distance_mm": 340, "head_pitch_deg": 10, "lid_follow": 1.1},
    "held_low": {"cut_below_eyes_mm": 52},
    "glasses": {"glasses": Glasses()},
    "glare_beside_iris": {"glasses": Glasses(2.0, ((16, -10), (-16, -10)), (14, 10))},
    "glare_over_iris": {"glasses": Glasses(2.0)},
    "glare_over_one_iris": {"glasses": Glasses(2.0, ((0, 0), (-20, -10)))},
    "faint_glare": {"glasses": Glasses(0.04)},
    "busy_room": {
        "lamps": (Lamp(-14, 16, 3, 3.0), Lamp(25, 30, 4, 3.0), Lamp(18, -12, 5, 0.2)),
        "windows": (Window(-28, -5, 24, 36, 0.3), Window(50, 5, 25, 35, 0.15)),
        "room_reflection": 0.03,
        "reflection_strength": 0.4,
    },
    "harsh_camera": {"gamma": 1.9, "contrast": 0.7, "sharpening": 2.0, "auto_exposure": 0.9},
    "only_corneas_lit": {"screen_light": 0},
    "unlit": {"screen_light": 0, "reflection_strength": 0},
    "webcam": {
        "setup": LAPTOP,
        "frame_size": (640, 480),
        "distance_mm": 500,
        "reflection_strength": 0,
        "screen_light": 0.02,
        "noise": 3.0,
        "blur_px": 0.6,
    },
    "mirrored": {"setup": PHONE.model_copy(update={"mirrored": True})},
    "camera_below": {"setup": CAMERA_BELOW},
}
SHARES = (
    {"glasses": 0.15, "faint_glare": 0.08, "glare_beside_iris": 0.07, "glare_over_one_iris": 0.03},
    {"narrow_eyes": 0.15},
    {"pale_irises": 0.08},
    {"shaded_eyes": 0.4},
    {"busy_room": 0.3},
    {"harsh_camera": 0.15},
    {"only_corneas_lit": 0.3},
    {"held_low": 0.05},
)
"""How often `draw_mixed_scene` takes each case. Those of one group exclude each other."""


def draw_case(seed: int, *cases: str, **overrides: Any) -> Scene:
    """A scene with these keys of `CASES`. Later cases and then the keywords win."""
    settings = {field: value for case in cases for field, value in CASES[case].items()}
    return draw_scene(seed, **settings | overrides)


def draw_mixed_scene(seed: int, setup: Setup = PHONE, **overrides: Any) -> Scene:
    """Someone from the public, who may have any of the cases that come with a person, a room or a camera."""
    rng = np.random.default_rng([seed, 13])
    drawn = [str(rng.choice([*group, ""], p=[*group.values(), 1 - sum(group.values())])) for group in SHARES]
    posture = {"head_yaw_deg": rng.normal(0, 7), "head_pitch_deg": rng.normal(0, 6), "sway_mm": rng.uniform(1, 3)}
    return draw_case(seed, *filter(None, drawn), setup=setup, **posture | overrides)
