import numpy as np
import pyarrow.compute as pc
from hypothesis import given
from hypothesis import strategies as st

from gazehatch import frames
from gazehatch.curator.release.selection.calibration import POINTS, rank_points
from tests.release.looking import table_of


def test_a_release_joins_the_workspace_on_frame_id(released, gazehatch, tmp_path):
    gazehatch("release", "copy", "1.0.0", "-o", tmp_path / "copy")
    own = frames(released)
    assert len(own["frame_id"].unique()) == len(own)
    for name in ("default", "all", "private", "labels"):
        rows = table_of(tmp_path / "copy", name)
        same = own.take(pc.index_in(rows["frame_id"], own["frame_id"].combine_chunks()))
        assert all(same[column].equals(rows[column]) for column in ("session", "frame", "target_x_px"))
    marked = table_of(tmp_path / "copy", "labels").select(["participant", "calibration_point"]).to_pandas()
    for _, points in marked.groupby("participant")["calibration_point"]:
        assert set(points.dropna()) == set(range(1, 10)) and points.count() <= max(9, len(points) / 10)


def test_calibration_points_are_the_centre_then_the_corners_then_the_edges_of_the_first_session():
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 51)] * 2), axis=-1).reshape(-1, 2)
    ranks = rank_points(np.concatenate([grid, grid]), np.repeat([0, 1], len(grid)))
    assert not ranks[len(grid) :].any() and np.bincount(ranks)[1:].tolist() == [5] * 9
    assert np.allclose([grid[ranks[: len(grid)] == rank].mean(axis=0) for rank in range(1, 10)], POINTS, atol=0.01)


@given(st.lists(st.tuples(*[st.sampled_from([0, 0.3, 0.5, 1, np.nan])] * 2), min_size=1, max_size=60))
def test_each_calibration_point_is_another_target(targets):
    targets = np.array(targets)
    ranks = rank_points(targets, np.zeros(len(targets)))
    points = min(len({tuple(each) for each in targets if np.isfinite(each).all()}), 9)
    assert sorted(ranks[ranks > 0]) == list(range(1, points + 1))
    assert len({tuple(each) for each in targets[ranks > 0]}) == points
