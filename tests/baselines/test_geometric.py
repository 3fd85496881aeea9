import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from gazehatch.curator.curation.geometric import drawing_area_cm, geometric_error, predict_left_out
from gazehatch.schemas.columns.gaze_3d import vectors_of
from gazehatch.schemas.setup import ScreenSize, Setup
from gazehatch.simulator.scene import CAMERA_BELOW, LAPTOP, PHONE

GAIN = 1.2


def study(setups=(PHONE,) * 4, frames=200):
    """People whose vectors follow exactly from their targets, each with their own gap between the eyes."""
    random = np.random.default_rng(0)
    people = np.repeat([f"p{number}" for number in range(len(setups))], frames)
    areas_cm = np.repeat([drawing_area_cm(setup) for setup in setups], frames, axis=0)
    targets_cm = areas_cm[:, :2] + areas_cm[:, 2:] * random.uniform(-0.5, 0.5, (len(people), 2))
    vector = (GAIN * targets_cm + 0.4 - areas_cm[:, :2]) / areas_cm[:, 2:]
    gap = np.repeat(random.normal((0.5, 0), 0.1, (len(setups), 2)), frames, axis=0)
    return people, np.hstack([vector - gap, vector + gap]), targets_cm, areas_cm


def test_one_line_serves_devices_that_were_never_seen():
    assert geometric_error(*study([PHONE, CAMERA_BELOW, LAPTOP])).mean_error_cm < 1e-6


def test_a_persons_own_labels_do_not_reach_their_prediction():
    people, vectors, targets_cm, areas_cm = study()
    moved_cm = np.where(people[:, None] == "p0", 2 * targets_cm + 3, targets_cm)
    before, after = (predict_left_out(people, vectors, labels, areas_cm) for labels in (targets_cm, moved_cm))
    assert np.array_equal(before[people == "p0"], after[people == "p0"])


def test_one_eye_is_enough_and_frames_with_none_lower_the_coverage():
    people, vectors, targets_cm, areas_cm = study()
    vectors[0::4, :2], vectors[1::4, 2:], vectors[2::4] = np.nan, np.nan, np.nan
    error = geometric_error(people, vectors, targets_cm, areas_cm)
    assert error.mean_error_cm < 1e-6
    assert error.coverage == 0.75


def test_wrong_reflections_and_a_mislabelled_person_spoil_only_their_own_frames():
    people, vectors, targets_cm, areas_cm = study([PHONE] * 5)
    wrong = np.arange(len(people)) % 7 == 0
    vectors[wrong] += 3
    targets_cm[people == "p0"] += 4
    errors_cm = np.linalg.norm(predict_left_out(people, vectors, targets_cm, areas_cm) - targets_cm, axis=1)
    assert errors_cm[~wrong & (people != "p0")].max() < 1e-6


def test_mirrored_labels_show_as_a_large_error():
    people, vectors, targets_cm, areas_cm = study()
    assert geometric_error(people, vectors, targets_cm * (-1, 1), areas_cm).mean_error_cm > 3


def test_a_path_across_says_nothing_of_the_slope_down():
    people, vectors, targets_cm, areas_cm = study([PHONE] * 2)
    across = people == "p0"
    targets_cm[across, 1], vectors[across, 1::2] = targets_cm[0, 1], vectors[0, 1::2]
    assert geometric_error(people, vectors, targets_cm, areas_cm).by_participant["p1"] < 0.8


@pytest.mark.parametrize("setups", [[PHONE], [PHONE, Setup(screen=ScreenSize(width_px=400, height_px=800))]])
def test_there_is_no_error_without_two_people_measured_in_centimetres(setups):
    assert geometric_error(*study(setups)) is None


def test_masked_vectors_become_nan():
    column = pa.array([[1, 2, None, None], None], pa.list_(pa.float32(), 4))
    np.testing.assert_array_equal(vectors_of(column), [[1, 2, np.nan, np.nan], [np.nan] * 4])


def test_unseen_rendered_people_are_within_a_centimetre(baseline, pursuit_release):
    report = baseline("geometric", pursuit_release, "-w", "unused")
    assert report["mean_error_cm"] < 1 < report["centre_guess_error_cm"]
    assert report["synthetic"] is True
    assert "simulated 1.0.0" in report["source"]
    assert sum(row["frames"] for row in report["by_participant"]) == report["frames"]


def test_the_private_configuration_gives_the_same_error(baseline, pursuit_release, private_release):
    assert baseline("geometric", private_release)["methods"] == baseline("geometric", pursuit_release)["methods"]


def test_the_base_install_is_enough(pursuit_release, tmp_path):
    script = """
from importlib.machinery import PathFinder
find = PathFinder.find_spec
extra = {"torch", "torchvision", "timm", "sklearn", "statsmodels"}
PathFinder.find_spec = lambda name, *place: None if name in extra else find(name, *place)
from gazehatch.cli import main
main()
"""

    def run(name):
        command = [sys.executable, "-c", script, "baseline", name, pursuit_release, "-o", "out"]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    assert "Mean error" in run("geometric").stdout
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert "needs the `baselines` extra" in run("hifigaze").stderr
