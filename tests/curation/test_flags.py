"""Each check against measurements whose answer is known by construction."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazehatch.curator.curation.checks import CHECKS
from gazehatch.curator.curation.findings import session_findings, thresholds_model
from gazehatch.curator.curation.flags import flag_frames
from gazehatch.curator.tasks import TASKS
from gazehatch.schemas.columns import STORED_COLUMNS
from gazehatch.schemas.columns.column import names

ACROSS = np.linspace(-5.5, 5.5, 70) + 8j
DOWN = 1j * np.linspace(11, -11, 140)
NO_TARGET = np.full(140, np.nan + 0j)
NO_REFLECTION = {"reflection_gaze_x_deg": np.nan, "reflection_gaze_y_deg": np.nan}


def checked(*clips, **thresholds):
    return flag_frames(pa.Table.from_pandas(pd.concat(clips, ignore_index=True)), thresholds_model()(**thresholds))


def flags(*clips, **thresholds):
    frames = checked(*clips, **thresholds)
    return pd.DataFrame({name: frames[name] for name in CHECKS})


def flagged(name, *clips, **thresholds):
    return np.flatnonzero(flags(*clips, **thresholds)[name]).tolist()


def findings(*clips):
    return {found.name: found.fails for found in session_findings(checked(*clips), thresholds_model()())}


def test_a_task_is_spared_the_checks_it_names_but_never_that_of_other_faces(stored_clip, install_plugin):
    TASKS.register(replace(TASKS["pursuit"], name="lenient", exempt_from=["blur", "other_face"]))
    clips = [stored_clip(ACROSS, task=task, eye_blur=0.3, same_face=False) for task in ("pursuit", "lenient")]
    assert flagged("blur", *clips) == list(range(len(ACROSS)))
    assert flags(*clips).other_face.all()


def test_a_sound_session_loses_only_each_paths_warmup(stored_clip):
    clips = stored_clip(ACROSS), stored_clip(DOWN)
    assert not flags(*clips).drop(columns="warmup").any(axis=None)
    assert flagged("warmup", *clips) == [*range(10), *range(70, 80)]
    assert flagged("warmup", *clips, warmup_ms=100) == [0, 1, 70, 71]
    assert findings(*clips) == {}


@pytest.mark.parametrize(
    ("flag", "column", "value"),
    [
        ("no_face", "face_count", 0),
        ("other_face", "same_face", False),
        ("eyes_outside", "right_captured", False),
        ("too_far", "distance_mm", 1500),
        ("blur", "eye_blur", 0.25),
        ("bad_exposure", "eye_white_level", 0.0625),
        ("bad_exposure", "eye_black_level", 0.75),
        ("frozen", "picture_change", 0),
        ("display_gap", "refresh_gap_ms", 400),
        ("dark_screen", "screen_luminance", 0.125),
    ],
)
def test_one_bad_measurement_raises_one_flag_on_one_frame(stored_clip, flag, column, value):
    clip = stored_clip(ACROSS)
    clip.loc[30, column] = value
    raised = flags(clip).drop(columns="warmup").stack()
    assert raised[raised].index.tolist() == [(30, flag)]


def test_a_calm_face_in_compressed_video_is_not_frozen_but_a_picture_that_stands_is(stored_clip):
    clip = stored_clip(ACROSS)
    clip.loc[[12, 20, 21, *range(40, 46)], "picture_change"] = 0.03
    assert flagged("frozen", clip) == list(range(40, 46))


def test_a_second_face_is_flagged_back_to_the_count_before_it_within_its_clip(stored_clip):
    clips = stored_clip(ACROSS), stored_clip(ACROSS)
    clips[0].loc[30, "face_count"] = clips[1].loc[1, "face_count"] = 2
    assert flagged("second_face", *clips) == [26, 27, 28, 29, 30, len(ACROSS), len(ACROSS) + 1]


def test_an_assumed_focal_length_rejects_nothing_on_a_narrow_margin(stored_clip):
    assert flags(stored_clip(ACROSS, distance_mm=520, focal_source="stated"), max_distance_mm=450).too_far.all()
    assert not flags(stored_clip(ACROSS, distance_mm=520), max_distance_mm=450).too_far.any()


@pytest.mark.parametrize("cues", [{}, NO_REFLECTION], ids=["reflection", "corners only"])
class TestFollowing:
    @pytest.mark.parametrize(
        "gaze",
        [np.full(70, 8j), ACROSS[::-1], DOWN[:70], np.repeat([20, -15j, -25, 20j, 9 - 20j], 14)],
        ids=["still", "other direction", "other axis", "wandering"],
    )
    def test_a_path_that_was_not_followed_fails_the_session(self, stored_clip, cues, gaze):
        clip = stored_clip(ACROSS, gaze, **cues)
        assert flags(clip).not_following.all()
        assert findings(clip)["not_following"]

    @pytest.mark.parametrize("start", [12, 30, 60])
    def test_half_a_second_away_costs_that_half_second(self, stored_clip, cues, start):
        gaze = ACROSS.copy()
        gaze[start : start + 10] += 15
        clip = stored_clip(ACROSS, gaze, **cues)
        assert flagged("not_following", clip) == list(range(start, start + 10))
        assert not any(findings(clip).values())

    @given(seed=st.integers(0, 1000), noise_deg=st.floats(0, 5), gain=st.floats(0.75, 1.3))
    def test_a_poor_camera_or_an_unusual_eye_is_no_reason(self, stored_clip, cues, seed, noise_deg, gain):
        clips = [stored_clip(path, gain * path, noise_deg, seed, **cues) for path in (ACROSS, DOWN)]
        assert flags(*clips).not_following.mean() <= 0.02

    def test_a_target_at_rest_asks_for_no_movement(self, stored_clip, cues):
        assert flagged("not_following", stored_clip(np.full(70, 3j), **cues)) == []

    def test_markers_keep_their_ten_frames_unless_the_eyes_were_elsewhere(self, stored_clip, cues):
        grid = [np.full(10, x + 1j * y) for x in (-12, 0, 12) for y in (-7, 0, 7)]
        clips = [stored_clip(marker, task="fixation", **cues) for marker in grid]
        assert not flags(*clips).any(axis=None)
        assert findings(*clips) == {}
        clips[4] = stored_clip(grid[4], grid[4] + 25, task="fixation", **cues)
        assert flagged("not_following", *clips) == list(range(40, 50))


def test_one_wrong_path_of_several_costs_only_itself(stored_clip):
    clips = [stored_clip(ACROSS - 4j * row) for row in range(4)] + [stored_clip(ACROSS - 16j, gaze=ACROSS)]
    assert flagged("not_following", *clips) == list(range(280, 350))
    assert not any(findings(*clips).values())


@pytest.mark.parametrize(("gain", "is_caught"), [(0, True), (0.75, False)])
def test_short_paths_without_reflections_are_judged_together(stored_clip, gain, is_caught):
    short, unseen = np.linspace(-3, 3, 70) + 0j, {"reflection_gaze_x_deg": None, "reflection_gaze_y_deg": None}
    clips = [stored_clip(short, gain * short, noise_deg=1, seed=seed, **unseen) for seed in range(9)]
    assert not flags(clips[0]).not_following.all()
    assert flags(*clips).not_following.all() == is_caught


def test_a_session_without_reflections_is_worth_a_look(stored_clip):
    clip = stored_clip(ACROSS, reflection_gaze_x_deg=None, reflection_gaze_y_deg=None)
    assert findings(clip) == {"no_reflections": False}


def test_the_same_movement_on_a_far_row_is_caught(stored_clip):
    assert flags(stored_clip(ACROSS, ACROSS - 16j)).not_following.all()


@pytest.mark.parametrize(("task", "cue"), [("look_ahead", "away"), ("word", "hello")])
def test_a_task_without_a_target_is_labelled_by_its_cue(stored_clip, task, cue):
    clip = stored_clip(NO_TARGET, 2 * DOWN, task=task, cue=cue, latency_source="default")
    assert checked(clip).labelled.all()
    assert not flags(clip).any(axis=None)
    assert findings(clip) == {}


def test_a_plain_video_is_unlabelled_and_does_not_fail(stored_clip):
    clip = stored_clip(NO_TARGET, task=None, latency_source=None, clip_time_ms=np.nan)
    assert not checked(clip).labelled.any()
    assert findings(clip) == {"unlabelled": False}


def test_what_was_assumed_is_said_without_failing(stored_clip):
    clip = stored_clip(ACROSS, latency_source="default", target_x_cm=np.nan)
    assert findings(clip) == {"latency_default": False, "no_centimetres": False}


def test_a_session_of_bad_frames_fails_and_names_the_flag(stored_clip):
    assert findings(stored_clip(ACROSS, eye_blur=0.3)) == {"few_good_frames": True, "blur": False}


def test_a_dim_room_is_noted_and_costs_nothing(stored_clip):
    assert findings(stored_clip(ACROSS, eye_white_level=0.3)) == {"dim_light": False}


@given(count=st.integers(1, 30), missing=st.sets(st.sampled_from(names(STORED_COLUMNS))))
def test_any_length_and_any_missing_measurement_can_be_judged(stored_clip, count, missing):
    clip = stored_clip(
        ACROSS[:count], clip_time_ms=1000, **dict.fromkeys(missing - {"frame", "time_ms", "clip_time_ms"})
    )
    assert not flags(clip).any(axis=None)
    assert "not_following" not in findings(clip)


def test_the_manual_has_every_flag_and_every_threshold_with_its_default():
    manual = Path(__file__).parents[2].joinpath("docs/flags.md").read_text(encoding="utf-8")
    rows = [f"| `{name}` |" for name in CHECKS]
    rows += [f"| `{name}` | {default:g} |" for name, default in thresholds_model()()]
    assert [row for row in rows if row not in manual] == []
    assert rows == sorted(rows, key=manual.index), "in the order that the form has"
