"""The estimate on brightness traces and cornea patches that are made with a known delay."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazehatch.curator.extractors.reflections.cornea import SIDE
from gazehatch.curator.labels.latency import measure_latency
from gazehatch.curator.labels.lit_clips import LitClip, read_corneas
from gazehatch.curator.labels.parameters import LABELS
from gazehatch.curator.labels.timeline import ScreenBlends, Timeline
from gazehatch.schemas.clip_log import DisplayLog
from gazehatch.simulator.scene import PHONE

BLENDS = ScreenBlends(lambda name: np.full((101, 50, 3), int(name), np.uint8))


@dataclass
class Clip:
    timeline: Timeline
    columns: dict
    eyes: np.ndarray
    """Grey levels, by eye, frame, row and column."""


def measure(*clips):
    def patches_of(index, start, stop):
        return pa.table([[patch.tobytes() for patch in eye[start:stop]] for eye in clips[index].eyes], ["a", "b"])

    lit = [LitClip.of(index, each.timeline, pa.table(each.columns), LABELS) for index, each in enumerate(clips)]
    return measure_latency(lit, read_corneas(lit, PHONE, patches_of, LABELS.cornea))


def corneas(rng, reflected):
    """A drifting reflection beside a lamp that is a hundred times as bright, in patches whose position jitters."""

    def spot(centres, width, height):
        across, down = (np.arange(SIDE) - SIDE // 2 - centres[..., axis, None] for axis in (0, 1))
        return np.exp(-((down / height) ** 2))[..., None] * np.exp(-((across / width) ** 2))[..., None, :]

    jitter = rng.normal(0, 0.4, (2, len(reflected), 2))
    path = np.linspace(*rng.uniform(-8, 8, (2, 2)), len(reflected))
    return (
        0.02
        + 0.8 * spot(jitter + rng.choice([-14, 14], 2), 4, 4)
        + reflected[:, None, None] * spot(jitter + path, 5, 9)
    )


def dissolves(levels, seconds, dissolve_ms):
    time_ms = np.arange(0, 1000 * seconds, 1000 / 60)
    turn, since_ms = np.divmod(time_ms, 400)
    a, b = (levels[turn.astype(int) + step].astype(str).tolist() for step in (0, 1))
    blend = np.clip((since_ms - 400) / dissolve_ms + 1, 0, 1)
    nowhere = [None] * len(a)
    log = DisplayLog(time_ms=time_ms, target_x_px=nowhere, target_y_px=nowhere, screen_a=a, screen_b=b, blend=blend)
    return Timeline(log, BLENDS.dissolve)


def clip(seed, latency_ms, seconds=5, on_face=0.1, in_cornea=1.0, auto_exposure=0.0, pattern=(), fps=20, fade_ms=200):
    """A swaying head in a room, whose camera cancels a share of the screen's light a moment later."""
    rng = np.random.default_rng(seed)
    levels = np.resize(pattern or rng.integers(30, 255, 3 * seconds + 2), 3 * seconds + 2)
    timeline = dissolves(levels, seconds, fade_ms)
    count = fps * seconds
    time_ms = np.arange(count) * 1000 / fps + rng.uniform(0, 4, count)
    screen = np.interp(time_ms - latency_ms, timeline.time_ms, timeline.light)
    yaw_deg = rng.normal(0, 0.5, count).cumsum()
    room = 1 + on_face * screen
    metered = room.copy()
    for index in range(1, count):
        metered[index] = metered[index - 1] + 0.25 * (room[index - 1] - metered[index - 1])

    def recorded(light, noise):
        return (light * metered**-auto_exposure) ** (1 / 2.2) + rng.normal(0, noise, np.shape(light) or count)

    eyes = corneas(rng, 0.02 * in_cornea * screen)
    eyes = np.moveaxis(recorded(np.moveaxis(eyes, 1, -1), 0.006), -1, 1)
    columns = {
        "time_ms": time_ms,
        "picture_change": np.ones(count),
        "distance_mm": np.full(count, 300.0),
        "face_brightness": recorded(0.2 * room * (1 + 0.004 * yaw_deg), 0.0003),
        "background_brightness": recorded(0.4, 0.0003),
        "head_yaw_deg": yaw_deg,
        "head_pitch_deg": rng.normal(0, 0.2, count),
    }
    return Clip(timeline, columns, (255 * eyes).clip(0, 255).round().astype(np.uint8))


seeds, latencies_ms = st.integers(0, 10_000), st.floats(0, 400)
few = settings(max_examples=15)


@pytest.mark.parametrize(
    "conditions",
    [{}, {"in_cornea": 0}, {"on_face": 0}, {"in_cornea": 0, "on_face": 0.5, "auto_exposure": 1}, {"fps": 10}],
    ids=["both cues", "face alone", "cornea alone", "auto-exposure", "slow camera"],
)
def test_the_latency_is_found_within_its_uncertainty(conditions):
    truths_ms = np.linspace(0, 400, 12)
    found = [measure(clip(seed, truth_ms, 7, **conditions)) for seed, truth_ms in enumerate(truths_ms)]
    errors_ms = np.abs([each.ms for each in found] - truths_ms)
    assert errors_ms.mean() < 5
    assert (errors_ms < [each.uncertainty_ms for each in found]).all()


@pytest.mark.parametrize("fade_ms", [200, 1], ids=["dissolves", "hard cuts in step with the frames"])
def test_the_uncertainty_covers_95_percent_of_errors_however_faint_the_light(fade_ms):
    rng, covered = np.random.default_rng(0), []
    for seed in range(60):
        truth_ms, on_face, in_cornea = rng.uniform(0, (400, 0.04, 0.5))
        if found := measure(clip(seed, truth_ms, int(rng.integers(2, 6)), on_face, in_cornea, fade_ms=fade_ms)):
            covered.append(abs(found.ms - truth_ms) <= found.uncertainty_ms)
    assert len(covered) >= 20
    assert np.mean(covered) >= 0.95


@few
@given(seeds)
def test_flicker_that_has_nothing_to_do_with_the_screens_gives_none(seed):
    unlit = clip(seed, 70, on_face=0, in_cornea=0)
    flicker = 1 + np.random.default_rng(seed).standard_t(2, 100).cumsum() / 100
    for name in ("face_brightness", "background_brightness"):
        unlit.columns[name] *= flicker
    unlit.eyes = (unlit.eyes * flicker[:, None, None]).clip(0, 255).astype(np.uint8)
    assert measure(unlit) is None


@pytest.mark.parametrize("on_face", [0, 0.1])
def test_another_recordings_log_or_a_late_one_gives_none(on_face):
    for seed in range(10):
        assert measure(replace(clip(seed, 70, on_face=on_face), timeline=clip(seed + 100, 70).timeline)) is None
        assert measure(clip(seed, -930 if seed % 2 else 1070, on_face=on_face)) is None


def test_two_screens_that_take_turns_show_the_latency():
    alternating = clip(1, 130, on_face=0, pattern=[40, 220])
    assert measure(alternating).ms == pytest.approx(130, abs=5)


@pytest.mark.parametrize(
    "conditions",
    [{"pattern": [200]}, {"on_face": 0, "in_cornea": 0}, {"latency_ms": 1500}],
    ids=["one screen", "no light", "beyond the range"],
)
def test_what_cannot_be_measured_gives_none(conditions):
    assert measure(clip(**{"seed": 1, "latency_ms": 70} | conditions)) is None


def test_cues_that_contradict_each_other_give_no_confident_answer():
    assert measure(replace(clip(1, 60), columns=clip(1, 200).columns)) is None


@pytest.mark.parametrize("cue", [{"on_face": 0}, {"in_cornea": 0}])
def test_blinks_lost_faces_and_repeated_frames_do_not_move_it(cue):
    spoilt = clip(2, 85, 7, **cue)
    spoilt.eyes[:, 30:35, :40] = 150
    spoilt.eyes[:, 100:110] = spoilt.eyes[:, 99:100]
    spoilt.columns["face_brightness"][60:75] = np.nan
    spoilt.columns["face_brightness"][100:110] = spoilt.columns["face_brightness"][99]
    spoilt.columns["picture_change"][100:110] = 0
    assert measure(spoilt).ms == pytest.approx(85, abs=5)


@pytest.mark.parametrize("cue", [{"on_face": 0}, {"in_cornea": 0}])
def test_clips_too_short_on_their_own_add_up(cue):
    clips = [clip(seed, 45, seconds=1, **cue) for seed in range(12)]
    assert measure(clips[0]) is None
    assert measure(*clips).ms == pytest.approx(45, abs=5)
