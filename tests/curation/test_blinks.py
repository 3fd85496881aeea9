"""`blink` and `glare` against measurements whose answer is known by construction."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazehatch.curator.curation.checks import CHECKS
from gazehatch.curator.curation.findings import session_findings, thresholds_model
from gazehatch.curator.curation.flags import flag_frames
from gazehatch.curator.curation.losses import before_decisions, count_losses, verdict

ACROSS = np.linspace(-5.5, 5.5, 70) + 8j
DOWN = 1j * np.linspace(11, -11, 140)
NO_TARGET = np.full(140, np.nan + 0j)
SCATTERED = np.random.default_rng(0).permutation(np.linspace(0, 1, 60))
"""How far down the screen each still looks."""


@pytest.fixture(scope="module")
def clip(stored_clip):
    def build(target, openness=0.75, **columns):
        shut = np.broadcast_to(openness, target.shape) == 0
        eyes = {"openness": openness, "shut": shut} | columns.pop("eyes", {})
        columns |= {f"{side}_{name}": value for side in ("left", "right") for name, value in eyes.items()}
        return stored_clip(target, target_y_px=np.where(np.isnan(target), np.nan, 450 - 40 * target.imag), **columns)

    return build


def checked(*clips):
    return flag_frames(pa.Table.from_pandas(pd.concat(clips, ignore_index=True)), thresholds_model()())


def blinks(*clips):
    return np.flatnonzero(checked(*clips)["blink"]).tolist()


@given(open_eye=st.floats(0.2, 1), at_bottom=st.floats(0.45, 1), start=st.integers(0, 135))
def test_a_blink_is_found_in_any_eye_and_looking_down_is_none(clip, open_eye, at_bottom, start):
    opening = open_eye * np.linspace(1, at_bottom, 140)
    opening[start : start + 5] *= [0.5, 0, 0, 0.3, 0.5]
    assert blinks(clip(DOWN, opening)) == list(range(start, start + 5))


def test_a_path_along_the_bottom_has_no_blinks(clip):
    assert blinks(*(clip(ACROSS - 4j * row, 0.8 - 0.08 * row) for row in range(6))) == []


def test_a_short_look_at_a_low_target_is_no_blink(clip):
    low = np.arange(140) // 8 % 4 == 3
    assert blinks(clip(np.where(low, -11j, 11j), np.where(low, 0.4, 0.8))) == []


def test_without_a_target_the_iris_tells_that_the_eyes_look_down(clip):
    low = np.arange(140) > 90
    assert blinks(clip(NO_TARGET, np.where(low, 0.35, 0.75), eyes={"mesh_iris_y": 0.02 * low})) == []


@pytest.mark.parametrize("share_open", [0, 0.45])
@pytest.mark.parametrize("target", [DOWN, NO_TARGET], ids=["labelled", "plain video"])
def test_eyes_that_stay_shut_or_half_shut_do_not_become_the_norm(clip, share_open, target):
    opening = np.full(140, 0.75)
    opening[20:65] *= share_open
    assert blinks(clip(target, opening)) == list(range(20, 65))


@pytest.mark.parametrize("still", [True, False])
def test_eyes_that_never_open_are_shut(clip, still):
    assert len(blinks(clip(ACROSS, 0, still=still))) == len(ACROSS)


def test_shut_eyes_are_found_in_a_session_that_stored_only_their_openness(clip):
    assert len(blinks(clip(ACROSS, 0.05, eyes={"shut": None}))) == len(ACROSS)


def test_a_wink_is_a_blink(clip):
    winking = clip(ACROSS)
    winking.loc[30:33, ["left_openness", "left_shut"]] = 0.5, True
    assert blinks(winking) == [30, 31, 32, 33]


def test_a_narrow_eye_whose_iris_an_earlier_version_left_null_is_no_blink(clip):
    assert blinks(clip(ACROSS, 0.18, eyes={"shut": None}).assign(left_iris_x=np.nan)) == []


@pytest.mark.parametrize("target", [11j - 22j * SCATTERED, NO_TARGET[:60]], ids=["targets", "no targets"])
@pytest.mark.parametrize("open_eye", [0.3, 0.8])
def test_stills_are_judged_by_their_session_and_not_by_their_neighbours(clip, target, open_eye):
    opening = open_eye * (1 - 0.45 * SCATTERED)
    half_shut, shut = SCATTERED.argmin(), SCATTERED.argmax()
    opening[[half_shut, shut]] *= 0.5, 0
    stills = clip(target, opening, still=True, eyes={"mesh_iris_y": 0.025 * SCATTERED})
    assert blinks(stills) == sorted([half_shut, shut])


def test_glare_costs_only_the_frames_in_which_it_hides_an_iris(clip):
    stored = clip(ACROSS, clip_time_ms=1000, eyes={"glare_share": 0.0, "iris_hidden": False})
    stored.loc[10:49, "left_glare_share"] = 0.875
    stored.loc[30:49, ["left_iris_hidden", "left_iris_x", "left_openness"]] = True, np.nan, np.nan
    frames, none = checked(stored), np.zeros(len(ACROSS), bool)
    judged = pa.table({name: frames[name] for name in CHECKS} | verdict(before_decisions(frames, []), none, none))
    assert np.flatnonzero(frames["glare"]).tolist() == list(range(10, 50))
    assert count_losses(judged) == {"glare": 20}
    assert "glare" in {found.name for found in session_findings(frames, thresholds_model()())}


def test_a_blink_is_seen_in_the_eye_that_glare_leaves_free(clip):
    stored = clip(ACROSS).assign(left_iris_hidden=True, left_iris_x=np.nan, left_openness=np.nan)
    stored.loc[30:32, "right_openness"] = 0.25
    assert blinks(stored) == [30, 31, 32]
