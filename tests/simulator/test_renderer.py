import json
from dataclasses import replace

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazehatch.curator.extractors.finder import find_eyes
from gazehatch.curator.media import read_frames
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.setup import ScreenSize, Setup
from gazehatch.simulator.filming import film
from gazehatch.simulator.optics import Display, Eyeball, Head, unit
from gazehatch.simulator.recording import pursuit_log, write_fake_camera, write_recording
from gazehatch.simulator.scene import CAMERA_BELOW, DIM_ROOM, LAPTOP, PHONE, draw_scene

WHITE, BLACK = np.full((93, 43, 3), 255, np.uint8), np.zeros((93, 43, 3), np.uint8)
PLAIN = {"frame_size": (2160, 3840), "distance_mm": 300, "blinks_per_s": 0, "noise": 0, "lamps": (), "upper_lid_mm": 7}
PLAIN |= {"windows": (), "gamma": 2.2, "contrast": 0, "sharpening": 0, "cornea_radius_mm": 7.8, "iris_radius_mm": 5.85}


def shoot(scene, *screens, ordinal=0, seconds=0.2):
    named = {str(index): screen for index, screen in enumerate(screens or [WHITE])}
    return list(film(scene, pursuit_log(scene, list(named), ordinal, seconds), named))


def truth_of(shots):
    return pd.DataFrame(shot.truth for shot in shots)


def around_iris(shot, side):
    x, y = (round(shot.truth[f"{side}_iris_{axis}"]) - 70 for axis in "xy")
    return shot.window(x, y, 140, 140).astype(float), np.array([x, y])


def centroid(weights):
    return np.array([np.average(indices, weights=weights) for indices in np.indices(weights.shape)[::-1]])


def mirrored_light(scene, screen, side):
    """What a screen adds to an eye, in linear light, with the window's corner and the truth."""
    lit, unlit = (shoot(replace(scene, screen_light=0), each)[0] for each in (screen, BLACK))
    (with_screen, corner), (without, _) = around_iris(lit, side), around_iris(unlit, side)
    return (with_screen**2.2 - without**2.2).mean(axis=2), corner, lit.truth


@given(x=st.floats(0, 430), y=st.floats(0, 932), seed=st.integers(0, 1000))
def test_a_ray_to_a_glint_is_mirrored_back_to_its_source(x, y, seed):
    scene = draw_scene(seed)
    source = Display.of(PHONE).to_space(np.array([x, y]))
    eye = Eyeball.looking_at(np.zeros(3), scene, Head((10, -20, scene.distance_mm), (0.1, 0.3, 0.05)), "left")
    assert eye.mirrored(unit(eye.glints(source))) == pytest.approx(source, abs=0.02)


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_reflection_is_painted_where_the_truth_says(side):
    light, corner, truth = mirrored_light(draw_scene(1, iris="dark", target_discs=(), **PLAIN), WHITE, side)
    expected = [truth[f"{side}_reflection_{axis}"] for axis in "xy"]
    # The cornea squeezes the far end of the screen, which moves the centroid toward the camera.
    assert centroid(light) + corner == pytest.approx(np.subtract(expected, (0, 0.7)), abs=0.25)
    area_px = truth[f"{side}_reflection_width"] * truth[f"{side}_reflection_height"]
    assert light.sum() / light.max() == pytest.approx(area_px, rel=0.2)
    assert truth[f"{side}_reflection_width"] / (2 * truth[f"{side}_iris_radius"]) == pytest.approx(0.075, abs=0.005)


def test_the_camera_sees_the_screen_mirrored_and_upright():
    top_left = BLACK.copy()
    top_left[:46, :21] = 255
    light, corner, truth = mirrored_light(draw_scene(1, target_discs=(), **PLAIN), top_left, "left")
    x, y = centroid(light) + corner
    assert x > truth["left_reflection_x"] + 1
    assert y < truth["left_reflection_y"] - 2


def test_the_pupil_is_painted_where_the_truth_says():
    shot = shoot(draw_scene(1, iris="blue", target_discs=(), **PLAIN), BLACK)[0]
    pixels, corner = around_iris(shot, "right")
    darkness = np.clip(60 - pixels[40:100, 40:100, 2], 0, None)
    expected = [shot.truth["right_iris_x"], shot.truth["right_iris_y"]]
    assert centroid(darkness) + corner + 40 == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize(("ordinal", "axis", "size", "sign"), [(0, "x", "width", 1), (1, "y", "height", -1)])
def test_the_reflection_vector_spans_one_over_the_screen(ordinal, axis, size, sign):
    truth = truth_of(shoot(draw_scene(3, **PLAIN), ordinal=ordinal, seconds=3))
    vector = (truth[f"left_reflection_{axis}"] - truth[f"left_iris_{axis}"]) / truth[f"left_reflection_{size}"]
    slope = np.polyfit(truth[f"target_{axis}_px"] / getattr(PHONE.screen, f"{size}_px"), vector, 1)[0]
    assert 1 < sign * slope < 1.5


def test_a_window_is_that_part_of_the_whole_frame():
    shot = shoot(draw_scene(2, frame_size=(720, 1280), noise=0))[0]
    x, y = (round(shot.truth[f"left_iris_{axis}"]) - 60 for axis in "xy")
    assert np.abs(shot.window(x, y, 120, 120) - shot.whole()[y : y + 120, x : x + 120].astype(int)).max() <= 3


def test_the_screen_lights_the_face_and_not_the_wall_one_latency_late():
    scene = draw_scene(2, latency_ms=200, noise=0, sway_mm=0, auto_exposure=0)
    images = [shot.whole(0.05) for shot in shoot(scene, BLACK, WHITE, seconds=0.8)]
    cheek = [int(image[len(image) // 2, image.shape[1] // 2].sum()) for image in images]
    # The dissolve starts at 400 ms, which is frame 8, and the camera shows that four frames later.
    assert np.ptp(cheek[:12]) <= 1
    assert cheek[14] > cheek[11] + 3
    assert len({tuple(image[0, 0]) for image in images}) == 1


@pytest.mark.parametrize("seed", range(1, 13))
def test_mediapipe_finds_the_eyes(seed):
    scene = draw_scene(seed, (PHONE, CAMERA_BELOW, LAPTOP)[seed % 3], room_light=DIM_ROOM if seed > 9 else 1)
    shot = shoot(replace(scene, blinks_per_s=0))[0]
    overview = cv2.cvtColor(shot.whole(640 / max(scene.frame_size)), cv2.COLOR_RGB2BGR)
    found = np.array(find_eyes(cv2.imencode(".jpg", overview)[1].tobytes()).eyes) * scene.frame_size
    expected = [[shot.truth[f"{side}_iris_{axis}"] for axis in "xy"] for side in ("right", "left")]
    assert np.abs(found - expected).max() < 0.5 * shot.truth["left_iris_radius"]


def test_attention():
    truths = {
        attention: truth_of(shoot(draw_scene(4, attention=attention), seconds=3))
        for attention in ("following", "still", "distracted", "glancing")
    }
    miss_px = {
        attention: np.hypot(truth["gaze_x_px"] - truth["target_x_px"], truth["gaze_y_px"] - truth["target_y_px"])
        for attention, truth in truths.items()
    }
    assert miss_px["following"].max() < 15
    assert np.ptp(truths["still"]["gaze_x_px"]) < 25 < 250 < np.ptp(truths["still"]["target_x_px"])
    assert miss_px["distracted"].median() > 200
    assert list(miss_px["glancing"] < 15) == list(truths["glancing"]["attentive"] == 1)
    assert (truths["glancing"]["attentive"] == 0).sum() == 16


def test_a_blink_hides_the_iris():
    shots = shoot(draw_scene(1, **PLAIN | {"blinks_per_s": 1, "iris": "blue"}), seconds=3)
    closures = truth_of(shots)["lid_closure"]
    open_eye, shut_eye = (around_iris(shots[index], "left")[0] for index in (closures.argmin(), closures.argmax()))
    assert (open_eye[..., 2] > open_eye[..., 0] + 20).mean() > 0.2
    assert not (shut_eye[..., 2] > shut_eye[..., 0] + 20).any()


def test_a_frozen_camera_repeats_an_image_and_a_seed_repeats_everything():
    first, again = ([shot.whole(0.05) for shot in shoot(draw_scene(5, frozen_frames=2), seconds=0.4)] for _ in range(2))
    assert np.array_equal(first, again)
    assert [index for index in range(1, 8) if np.array_equal(first[index], first[index - 1])] == [5, 6]


def test_a_device_of_unknown_size_is_refused():
    with pytest.raises(BadInput, match="size of its screen"):
        shoot(draw_scene(1, Setup(screen=ScreenSize(width_px=400, height_px=800))))


def test_the_pipeline_recovers_the_truth_of_a_recording(simulated_recording, gazehatch, tmp_path):
    gazehatch("import", simulated_recording)
    gazehatch("process", "--workers", 1)
    gazehatch("frames", "-o", tmp_path / "frames.parquet")
    truth = pd.read_csv(simulated_recording / "truth.csv")
    rows = truth.merge(pd.read_parquet(tmp_path / "frames.parquet"), on=["clip", "frame"], suffixes=("_true", ""))
    assert len(rows) == 60
    assert rows["synthetic"].all()
    for column in ("left_iris_x", "right_iris_y", "left_reflection_y", "right_reflection_x"):
        assert (rows[column] - rows[f"{column}_true"]).abs().median() < 0.7


def test_videos_hold_every_frame(tmp_path):
    scene = draw_scene(1, frame_size=(360, 640))
    folder = write_recording(tmp_path / "phone", scene, clips=1, seconds=0.5, video=True, screens={"white.png": WHITE})
    with (folder / "clip-000.mp4").open("rb") as file:
        assert [(frame.width, frame.height) for frame in read_frames(file)] == [(360, 640)] * 10
    assert json.loads((folder / "truth.json").read_text())["latency_ms"] == scene.latency_ms
    with av.open(write_fake_camera(tmp_path / "camera.y4m", scene, 0.5)) as camera:
        assert len(list(camera.decode())) == 10
