"""Logs as labs keep them: a row a trial, a row a frame, or stills; and none of them with screens."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError

from gazehatch.curator.curation.check import Frames
from gazehatch.curator.curation.checks import dark_screen, display_gap, warmup
from gazehatch.curator.labels.labeller import Labeller
from gazehatch.curator.labels.parameters import INPUT_COLUMNS
from gazehatch.schemas.clip_log import ClipLog, DisplayLog
from gazehatch.simulator.scene import PHONE

TRIALS = [(0, 50), (1000, 300), (2000, 60), (3500, 200)]


def log_of(rows, frames_ms, **fields):
    time_ms, x_px = map(list, zip(*rows, strict=True))
    display = DisplayLog(time_ms=time_ms, target_x_px=x_px, target_y_px=x_px)
    return ClipLog(frame_times_ms=list(frames_ms), display=display, **fields)


def labelled(log, latency_ms=None, batch=7):
    """The labels, and the flags that follow from them."""
    time_ms = np.array(log.frame_times_ms)
    measured = pa.table(dict.fromkeys(INPUT_COLUMNS, np.full(len(time_ms), 300.0)) | {"time_ms": time_ms})
    labeller = Labeller([("clip", log, measured)], PHONE.model_copy(update={"latency_ms": latency_ms}), {}.__getitem__)
    starts = range(0, len(time_ms), batch)
    batches = [labeller.label("clip", time_ms[start : start + batch], start) for start in starts]
    labels = {
        name: np.concatenate([np.broadcast_to(each[name], len(each["blend"])) for each in batches])
        for name in batches[0]
    }
    frames = Frames(pa.table(labels))
    for check in (dark_screen.CHECK, display_gap.CHECK, warmup.CHECK):
        labels[check.name] = check.find(frames, check.thresholds and check.thresholds())
    return labels | {"findings": [finding.name for finding in display_gap.findings(frames, None)]}


@given(st.floats(0, 200).filter(lambda latency_ms: latency_ms >= 1))
def test_a_fixation_target_holds_until_the_next_row_and_the_eyes_get_time_to_arrive(latency_ms):
    frames_ms = np.arange(0, 6000, 33.0)
    labels = labelled(log_of(TRIALS, frames_ms, task="fixation"), latency_ms)
    onsets_ms, x_px = np.transpose(TRIALS)
    trial = (np.searchsorted(onsets_ms, frames_ms - latency_ms, side="right") - 1).clip(0)
    assert_array_equal(labels["target_x_px"], x_px[trial])
    assert_array_equal(labels["warmup"], frames_ms - latency_ms - onsets_ms[trial] < 500)
    assert not labels["display_gap"].any()
    assert set(zip(labels["latency_ms"], labels["latency_source"], strict=True)) == {(latency_ms, "stated")}


def test_the_last_target_is_unsure_once_it_has_far_outlasted_the_others():
    labels = labelled(log_of(TRIALS, [6400, 7000, 60_000], task="fixation"), 0)
    assert labels["target_x_px"].tolist() == [200] * 3
    assert labels["display_gap"].tolist() == [False, True, True]


def test_a_single_marker_holds_throughout_and_needs_no_warmup():
    labels = labelled(log_of([(0, 50)], [0, 100, 60_000], task="fixation"))
    assert labels["target_x_px"].tolist() == [50] * 3
    assert not (labels["display_gap"] | labels["warmup"]).any()


def test_an_empty_row_ends_a_target_and_its_return_is_a_new_trial():
    rows = [(0, 50), (1000, None), (1500, 50), (2500, None)]
    labels = labelled(log_of(rows, [900, 1200, 1600, 2100, 2600], task="fixation"), 0)
    assert_allclose(labels["target_x_px"], [50, np.nan, 50, 50, np.nan])
    assert labels["warmup"].tolist() == [False, False, True, False, False]


def test_a_fixation_log_with_a_row_a_refresh_still_has_gaps_and_an_end():
    rows = [(time_ms, 50 if time_ms < 1000 else 70) for time_ms in range(0, 3000, 16) if not 2000 < time_ms < 2500]
    labels = labelled(log_of(rows, [1000, 1100, 1700, 2200, 5000], task="fixation"), 0)
    assert_allclose(labels["target_x_px"], [50, 70, 70, 70, np.nan])
    assert labels["warmup"][:3].tolist() == [False, True, False]
    assert labels["display_gap"].tolist() == [False, False, False, True, True]


@pytest.mark.parametrize(
    ("path", "is_jump"),
    [
        (lambda t: t / 10 + 200 * (t >= 1000), True),
        (lambda t: t / 10 + 60 * (t >= 1000), False),
        (lambda t: 15 * t, False),
    ],
    ids=["jump", "step", "fast"],
)
def test_a_jump_in_a_path_gets_a_warmup_and_a_step_or_a_fast_path_does_not(path, is_jump):
    labels = labelled(log_of([(t, path(t)) for t in range(0, 2000, 10)], [800, 1200, 1600]), 0)
    assert labels["warmup"].tolist() == [False, is_jump, False]


@given(st.lists(st.tuples(st.integers(0, 400), st.none() | st.floats(0, 400)), min_size=1, max_size=20))
def test_a_row_a_frame_labels_each_frame_with_its_row_and_says_that_no_latency_was_applied(steps):
    time_ms, x_px = np.cumsum([step for step, _ in steps]).tolist(), [x for _, x in steps]
    labels = labelled(log_of(list(zip(time_ms, x_px, strict=True)), time_ms, pairing="frame"))
    assert_array_equal(labels["target_x_px"], np.array(x_px, float))
    assert set(zip(labels["latency_ms"], labels["latency_source"], strict=True)) == {(0, "none")}
    assert not (labels["display_gap"] | labels["dark_screen"]).any()
    assert labels["findings"] == ["latency_default"] * any(x is not None for x in x_px)
    assert {*labels["screen_a"], *labels["screen_thumbnail"]} == {None}
    assert np.isnan([labels["blend"], labels["screen_luminance"]]).all()


def test_a_stated_latency_shifts_a_row_a_frame_but_no_still():
    log = log_of([(0, 10), (50, 20), (100, 30)], [0, 50, 100], pairing="frame")
    assert labelled(log, 25)["target_x_px"].tolist() == [10, 15, 25]
    own_cm = [(1, -2), None, (3, -4)]
    stills = labelled(ClipLog.of_stills([10, None, 300], [5, None, 5], target_cm=own_cm), 25, batch=2)
    assert_array_equal([stills["target_x_px"], stills["target_y_cm"]], [[10, np.nan, 300], [-2, np.nan, -4]])
    assert set(stills["latency_source"]) == {"none"}
    assert not stills["findings"]
    assert not (stills["warmup"] | stills["display_gap"]).any()


@pytest.mark.parametrize(("stamp", "default_ms"), [("capture", 50), ("arrival", 100), (None, 100)])
def test_the_default_latency_depends_on_what_the_browser_stamped(stamp, default_ms):
    labels = labelled(log_of([(t, t / 10) for t in range(0, 2000, 10)], [1000], frame_stamp=stamp))
    assert (labels["latency_ms"][0], labels["latency_source"][0]) == (default_ms, "default")
    assert labels["target_x_px"][0] == pytest.approx(100 - default_ms / 10)


def test_a_log_that_is_paired_with_frames_needs_a_row_for_each():
    with pytest.raises(ValidationError, match="4 rows for 2 frames"):
        log_of(TRIALS, [0, 33], pairing="frame")
