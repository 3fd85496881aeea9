import io
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.simulator import SCREENS, shots_of
from gazehatch.schemas.captured_clip import read_header
from gazehatch.simulator.capture import write_captured_clip
from gazehatch.simulator.cases import CASES, draw_case, draw_mixed_scene
from gazehatch.simulator.filming import film
from gazehatch.simulator.optics import PinholeCamera
from gazehatch.simulator.recording import pursuit_log
from gazehatch.simulator.scene import PHONE, Glasses, draw_scene
from gazehatch.simulator.stills import still, write_stills

CLEAN = {"frame_size": (1080, 1920), "distance_mm": 300, "noise": 0, "blinks_per_s": 0}
MIDDLE = (215, 466)


def iris_pixels(frame, side="left"):
    """Grey levels of the square within the iris."""
    reach = round(0.55 * frame.truth[f"{side}_iris_radius"])
    x, y = (round(frame.truth[f"{side}_iris_{axis}"]) - reach for axis in "xy")
    return frame.window(x, y, 2 * reach + 1, 2 * reach + 1).mean(axis=2)


def under_black_and_white(scene):
    log = pursuit_log(scene, ["screen"], seconds=0.1)
    return [next(film(scene, log, {"screen": np.full((9, 4, 3), level, np.uint8)})) for level in (0, 255)]


def test_people_and_cameras_differ_as_real_ones_do():
    scenes = [draw_scene(seed) for seed in range(300)]
    expected = {
        "iris_radius_mm": (5.86, 0.21),
        "cornea_radius_mm": (7.8, 0.26),
        "eye_spacing_mm": (63, 3.6),
        "focal_share": (0.755, 0.066),
        "gamma": (2.15, 0.14),
        "exposure_lag_ms": (373, 170),
    }
    for name, (mean, deviation) in expected.items():
        values = [getattr(scene, name) for scene in scenes]
        assert np.mean(values) == pytest.approx(mean, abs=deviation / 4)
        assert np.std(values) == pytest.approx(deviation, rel=0.15)
    assert np.std([scene.offsets_deg[0][0] for scene in scenes]) > 1
    assert 0.25 < np.mean([draw_mixed_scene(seed).glasses is not None for seed in range(300)]) < 0.4


@settings(max_examples=15, deadline=None)
@given(
    seed=st.integers(0, 1000),
    cases=st.lists(st.sampled_from(list(CASES)), max_size=4),
    angles_deg=st.tuples(st.floats(-30, 30), st.floats(-30, 30)),
    corner=st.tuples(st.integers(0, 300), st.integers(0, 400)),
)
def test_any_mix_of_cases_renders(seed, cases, angles_deg, corner):
    scene = draw_case(seed, *cases, frame_size=(360, 480), head_yaw_deg=angles_deg[0], head_pitch_deg=angles_deg[1])
    frame = still(scene, MIDDLE)
    assert np.isfinite(list(frame.truth.values())).all()
    assert frame.whole().std() > 5
    assert frame.window(*corner, 48, 32).shape == (32, 48, 3)


def test_narrow_eyes_and_a_falling_gaze_hide_the_iris():
    wide, narrow = (still(draw_case(1, *cases), MIDDLE).truth for cases in ([], ["narrow_eyes"]))
    assert narrow["left_iris_visible"] < 0.6 < 0.75 < wide["left_iris_visible"]
    top, bottom = (still(draw_case(1, "looking_down"), (512, y_px)).truth for y_px in (50, 1300))
    assert 0.4 < bottom["left_lid_opening_mm"] / top["left_lid_opening_mm"] < 0.7
    shut = still(draw_scene(1), MIDDLE, lid_closure=1).truth
    assert (shut["left_lid_opening_mm"], shut["left_iris_visible"]) == pytest.approx((0, 0))


def test_a_pale_iris_is_nearly_as_bright_as_the_white():
    frame = still(draw_case(1, "pale_irises", **CLEAN), MIDDLE)
    x, y, radius = (frame.truth[f"left_iris_{name}"] for name in ("x", "y", "radius"))
    white = frame.window(round(x + 1.3 * radius), round(y), 2, 2).mean()
    assert 0.75 < np.percentile(iris_pixels(frame), 70) / white < 0.95


@pytest.mark.parametrize(
    ("case", "hidden"),
    [
        ("glasses", []),
        ("faint_glare", []),
        ("glare_beside_iris", []),
        ("glare_over_one_iris", ["left"]),
        ("glare_over_iris", ["left", "right"]),
    ],
)
def test_glare_is_painted_where_the_truth_says(case, hidden):
    frame = still(draw_case(2, case, iris="dark", **CLEAN), MIDDLE)
    for side in ("left", "right"):
        assert frame.truth[f"{side}_glare"] == pytest.approx(int(side in hidden), abs=0.1)
        assert (np.median(iris_pixels(frame, side)) > 200) == (side in hidden)


def test_glare_needs_a_bright_screen_and_slides_off_as_the_head_turns():
    dark, lit = under_black_and_white(draw_scene(2, glasses=Glasses(2), target_discs=()))
    assert (dark.truth["left_glare"], lit.truth["left_glare"]) == pytest.approx((0, 1), abs=0.05)
    shares = [shot.truth["left_glare"] for shot in shots_of(draw_case(2, "glare_over_iris", turn_deg=(15, 0)))]
    assert (min(shares), max(shares)) == pytest.approx((0, 1), abs=0.05)


@pytest.mark.parametrize(("case", "in_cornea"), [("only_corneas_lit", True), ("unlit", False)])
def test_a_screen_that_does_not_light_the_face(case, in_cornea):
    dark, lit = under_black_and_white(draw_case(3, case, **CLEAN))
    changed_rows = np.flatnonzero(cv2.absdiff(dark.whole(), lit.whole()).any(axis=(1, 2)))
    assert (np.abs(changed_rows - lit.truth["left_iris_y"]) < 2 * lit.truth["left_iris_radius"]).all()
    assert ((iris_pixels(lit) - iris_pixels(dark)).max() > 20) == in_cornea


def test_the_room_shows_in_the_cornea_but_not_through_the_device():
    scene = draw_case(3, "unlit", iris="dark", lamps=(), windows=(), **CLEAN | {"frame_size": (2160, 3840)})
    bare, furnished = (still(replace(scene, room_reflection=light), MIDDLE) for light in (0, 0.05))
    assert np.median(iris_pixels(furnished) - iris_pixels(bare)) > 15
    x, y = (round(bare.truth[f"left_reflection_{axis}"]) for axis in "xy")
    assert furnished.window(x, y, 1, 1).mean() == pytest.approx(bare.window(x, y, 1, 1).mean(), abs=2)


def test_the_tone_curve_bends_and_sharpening_overshoots():
    plain = draw_scene(3, gamma=2.2, contrast=0, sharpening=0, **CLEAN)
    flat, bent, sharp = (
        iris_pixels(still(replace(plain, **change), MIDDLE)) for change in ({}, {"contrast": 0.7}, {"sharpening": 2})
    )
    assert np.median(bent) < np.median(flat) - 3
    assert sharp.mean() == pytest.approx(flat.mean(), abs=1)
    assert sharp.max() > flat.max() + 5


@pytest.mark.parametrize("seed", range(4))
def test_a_face_held_low_loses_its_mouth_and_keeps_its_eyes(seed):
    scene = draw_case(seed, "held_low")
    frame, camera = still(scene, MIDDLE), PinholeCamera.of(scene)
    nose_tip_y, mouth_y = camera.project(frame.moment.head.to_space(scene.head_scale * [[0, 33, -38], [0, 70, -22]]))[
        :, 1
    ]
    assert frame.truth["left_iris_y"] < nose_tip_y < scene.frame_size[1] < mouth_y


def test_a_mirrored_camera_flips_the_images_and_not_the_truth():
    scene = draw_case(1, "mirrored", **CLEAN)
    mirrored, plain = (shots_of(each, seconds=0.05) for each in (scene, replace(scene, setup=PHONE)))
    assert mirrored[0].truth == plain[0].truth
    assert np.array_equal(mirrored[0].whole(0.25), plain[0].whole(0.25)[:, ::-1])
    file = io.BytesIO()
    write_captured_clip(file, mirrored, pursuit_log(scene, list(SCREENS), seconds=0.05))
    file.seek(0)
    x, y = scene.frame_size[0] - 1 - plain[0].truth["left_iris_x"], plain[0].truth["left_iris_y"]
    assert any(
        patch.x < x < patch.x + patch.width and patch.y < y < patch.y + patch.height
        for patch in read_header(file).frames[0].patches
    )


def test_stills_come_with_a_table_and_their_truth(tmp_path):
    table = write_stills(tmp_path / "stills", draw_case(1, "webcam"), 4)
    targets, truth = pd.read_csv(table), pd.read_csv(table.with_name("truth.csv"))
    assert [cv2.imread(str(table.with_name(name))).shape for name in targets["image"]] == [(480, 640, 3)] * 4
    assert truth[["gaze_x_px", "gaze_y_px"]].to_numpy() == pytest.approx(targets[["x", "y"]].to_numpy(), abs=15)
    assert truth["left_iris_x"].std() > 1
    assert truth["left_iris_radius"].between(4.5, 7.5).all()
