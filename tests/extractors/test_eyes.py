"""Irises, lids and glare on the simulator's people, whom the eye network was not trained on."""

import numpy as np
import pandas as pd
import pytest

from gazehatch import api
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.simulator.cases import draw_case
from gazehatch.simulator.recording import write_recording
from gazehatch.simulator.stills import still, write_stills

SIZE = (720, 1280)
LIGHT, DARK = (236, 196, 172), (80, 54, 42)


def photograph(scene, down=0.3, lid_closure=0):
    area = scene.setup.area
    return still(scene, (area.width_px / 2, down * area.height_px), lid_closure=lid_closure)


def miss_in_radii(shot, side, eye):
    truth = [shot.truth[f"{side}_iris_{axis}"] for axis in "xy"]
    return np.linalg.norm(eye.centre - truth) / shot.truth[f"{side}_iris_radius"]


@pytest.mark.parametrize("skin", [LIGHT, DARK])
@pytest.mark.parametrize("iris", ["pale", "blue", "dark"])
def test_openness_halves_with_the_lids_and_a_shut_eye_has_no_iris_whatever_the_colours(see, skin, iris):
    scene = draw_case(11, skin=skin, iris=iris, frame_size=SIZE)
    open_eye, half_shut, shut = (see(photograph(scene, lid_closure=each).whole()).eyes["left"] for each in (0, 0.5, 1))
    assert open_eye.openness > 0.5
    assert shut.openness < half_shut.openness < 0.65 * open_eye.openness
    assert shut.iris is None and shut.captured and not shut.hidden


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(
    "cases",
    [
        ("narrow_eyes",),
        ("pale_irises",),
        ("narrow_eyes", "pale_irises"),
        ("looking_down",),
        ("shaded_eyes", "busy_room"),
        ("glare_beside_iris",),
        ("faint_glare",),
    ],
    ids=" ".join,
)
def test_an_open_eye_has_its_iris(see, cases, seed):
    shot = photograph(draw_case(seed, *cases, frame_size=SIZE), down=0.9)
    for side, eye in see(shot.whole()).eyes.items():
        assert eye.iris
        assert miss_in_radii(shot, side, eye) < 0.3  # 0.03 of the distance between the eyes


@pytest.mark.parametrize("seed", range(6))
def test_a_webcams_iris_is_found_with_less_confidence(see, seed):
    small, large = (photograph(draw_case(seed, "webcam", frame_size=size)) for size in ((640, 480), (2560, 1920)))
    for (side, eye), sharp in zip(see(small.whole()).eyes.items(), see(large.whole()).eyes.values(), strict=True):
        assert miss_in_radii(small, side, eye) < 0.15
        assert eye.iris.confidence < sharp.iris.confidence


@pytest.mark.parametrize("case", ["narrow_eyes", "pale_irises", "glare_beside_iris"])
def test_blinks_are_flagged_and_open_eyes_kept(tmp_path, frames_of, case):
    scene = draw_case(5, case, frame_size=(540, 960), blinks_per_s=1)
    folder = write_recording(tmp_path / "recording", scene, clips=1, seconds=2.5)
    frames, closure = frames_of(folder), pd.read_csv(folder / "truth.csv").lid_closure
    lost = frames[["blink", "glare", "blur", "bad_exposure"]].any(axis=1) | frames.left_iris_x.isna()
    assert (closure > 0.6).any() and frames.blink[closure > 0.6].all()
    assert lost[closure == 0].mean() <= 0.03


def test_a_screen_mirrored_over_an_iris_is_glare_and_no_blink(tmp_path, frames_of):
    scene = draw_case(5, "glare_over_one_iris", frame_size=(540, 960), blinks_per_s=0)
    folder = write_recording(tmp_path / "recording", scene, clips=1, seconds=1.5)
    frames, truth = frames_of(folder), pd.read_csv(folder / "truth.csv")
    hidden = truth[["left_glare", "right_glare"]].max(axis=1) > 0.9
    assert hidden.any() and frames.glare[hidden].all() and not frames.usable[hidden].any()
    assert not frames.blink.any()
    assert (frames.left_iris_x.notna() | frames.right_iris_x.notna()).all()


def test_stills_keep_the_bottom_of_a_tablet(tmp_path):
    scene = draw_case(4, "looking_down", frame_size=(480, 640))
    with Workspace(tmp_path / "workspace") as workspace:
        size, table = (scene.setup.area.width_px, scene.setup.area.height_px), write_stills(tmp_path / "stills", scene)
        api.import_recordings(workspace, table, columns="image=image,x=x,y=y", screen_px=size)
        api.process(workspace)
        frames = api.frames(workspace).to_pandas()
    assert frames.left_openness.min() < 0.75 * frames.left_openness.max()
    assert not frames.blink.any() and frames[["left_iris_x", "right_iris_x"]].notna().all(axis=None)
