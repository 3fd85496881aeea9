import numpy as np
import pandas as pd
import pytest

from benchmarks.gaze_3d import label_errors
from benchmarks.real.photos import processed
from gazehatch.curator.geometry.normalization import angle_between_deg
from gazehatch.simulator.scene import draw_scene
from gazehatch.simulator.stills import write_stills
from tests.release.looking import table_of

HEAD, GAZE = ["gaze_origin_mm", "head_rotation", "head_translation_mm"], ["target_mm", "gaze_direction"]


def test_labels_match_the_truth_of_turning_heads_also_mirrored_and_from_below(tmp_path):
    cases = [(), ("mirrored",), ("camera_below",)]
    errors = pd.concat(label_errors(tmp_path / str(seed), seed, *each) for seed, each in enumerate(cases, 1000))
    assert len(errors) >= 80
    assert errors["direction_deg"].mean() < 1 and errors["head_deg"].mean() < 3
    assert errors["target_mm"].max() < 2 and errors["head_translation_mm"].mean() < 15


def test_without_the_screens_size_there_is_a_head_but_no_target(tmp_path):
    table = write_stills(tmp_path / "stills", draw_scene(3, frame_size=(480, 640)), 3)
    frames = processed(table, columns="image=image,x=x,y=y", screen_px=(430, 932))
    assert frames[HEAD].notna().all(axis=None) and frames[GAZE].isna().all(axis=None)


def test_a_release_has_the_labels_and_says_what_an_assumed_focal_length_costs(released, gazehatch, tmp_path):
    gazehatch("release", "1.0.1", "-o", tmp_path / "out")
    sessions = table_of(tmp_path / "out", "sessions").to_pandas()
    for name in ("default", "private", "labels"):
        assert not any(table_of(tmp_path / "out", name)[column].null_count for column in HEAD + GAZE)
    frames = table_of(tmp_path / "out", "labels").to_pandas()
    for session in sessions.itertuples():
        own = frames[frames["session"] == session.session]
        origin, target, direction = (np.stack(own[name]) for name in ("gaze_origin_mm", *GAZE))
        on_screen = 10 * own[["target_x_cm", "target_y_cm"]].to_numpy() @ [session.screen_x_axis, session.screen_y_axis]
        assert target == pytest.approx(session.screen_origin_mm + on_screen, abs=0.01)
        change_deg = angle_between_deg(direction, target - origin * (1, 1, 0.8)).mean()
        assert (session.intrinsics_source, session.intrinsics_error_deg) == ("assumed", pytest.approx(change_deg, 0.2))
