"""Labels at any moment of a display log, in pixels and centimetres."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from gazehatch.curator.geometry.camera import viewing_distance_mm
from gazehatch.curator.geometry.screen import to_cm
from gazehatch.curator.labels.timeline import ScreenBlends, Timeline
from gazehatch.schemas.clip_log import DisplayLog
from gazehatch.schemas.setup import Camera, DrawingArea, ScreenSize, Setup

LEVELS = {"black": 0, "white": 255, "grey": 51}
PHONE = ScreenSize(width_px=400, height_px=800, width_mm=80, height_mm=160)


def shown(rows, *moments_ms):
    columns = zip(DisplayLog.model_fields, zip(*rows, strict=True), strict=True)
    blends = ScreenBlends(lambda name: np.full((101, 50, 3), LEVELS[name], np.uint8))
    return Timeline(DisplayLog(**dict(columns)), blends.dissolve).seen_at(np.add(moments_ms, 50.0), latency_ms=50)


@given(st.floats(0, 20))
def test_target_and_dissolve_move_on_between_refreshes(moment_ms):
    labels = shown([(0, 100, 50, "black", "white", 0.2), (20, 102, 50, "black", "white", 0.3)], moment_ms)
    assert_allclose([labels["target_x_px"], labels["target_y_px"]], [[100 + moment_ms / 10], [50]])
    assert_allclose([labels["blend"], labels["screen_luminance"]], 0.2 + moment_ms / 200, atol=1e-6)


def test_a_jump_and_the_next_pair_of_screens_are_not_smeared():
    labels = shown([(0, 10, 10, "black", "white", 1), (16, 300, 10, "white", "grey", 0)], 15, 16)
    assert labels["target_x_px"].tolist() == [10, 300]
    assert labels["screen_a"].tolist() == ["black", "white"]
    assert labels["blend"].tolist() == [1, 0]


def test_a_dissolve_runs_to_its_end_after_its_last_row():
    labels = shown([(0, 10, 10, "black", "white", 0.9), (20, 10, 10, "white", "white", 0)], 10)
    assert_allclose([labels["blend"], labels["screen_luminance"]], 0.95, atol=1e-6)


def test_a_target_is_there_until_the_refresh_that_removes_it():
    labels = shown([(0, 10, 10, "grey", "grey", 0), (16, None, None, "grey", "grey", 0)], 8, 16)
    assert_allclose(labels["target_x_px"], [10, np.nan])


def test_gaps_are_measured_and_far_outside_the_log_nothing_is_known():
    rows = [(time_ms, 10, 10, "grey", "grey", 0) for time_ms in (1000, 1016, 1016, 1500)]
    labels = shown(rows, -5000, 930, 1008, 1200, 1700, 9000)
    assert labels["refresh_gap_ms"][1:5].tolist() == [20, 16, 484, 200]
    assert_allclose(labels["target_x_px"], [np.nan, 10, 10, 10, 10, np.nan])
    assert labels["screen_a"].tolist() == [None, *["grey"] * 4, None]


@pytest.mark.parametrize(
    ("camera", "area", "expected_cm"),
    [
        (Camera(x_mm=40, y_mm=5), None, (2, -1.5)),
        (Camera(x_mm=40, y_mm=155), None, (2, 13.5)),
        (Camera(x_mm=40, y_mm=5), DrawingArea(x_px=0, y_px=50, width_px=400, height_px=700), (2, -2.5)),
        (Camera(x_mm=40, y_mm=5), DrawingArea(width_px=400, height_px=700), (np.nan, np.nan)),
        (Camera(), None, (np.nan, np.nan)),
    ],
    ids=["camera above", "camera below", "under the browser's bar", "area's place unknown", "camera unknown"],
)
def test_centimetres_count_from_the_camera_to_the_right_and_up(camera, area, expected_cm):
    assert_allclose(to_cm(300, 100, Setup(screen=PHONE, camera=camera, drawing_area=area)), expected_cm)


def test_the_viewing_distance_does_not_depend_on_how_frames_were_batched():
    distances_mm = np.random.default_rng(0).normal(300, 5, 1000)
    assert len({viewing_distance_mm(pa.chunked_array(np.split(distances_mm, parts))) for parts in (1, 2, 10)}) == 1
