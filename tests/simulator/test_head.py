import json
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest

from benchmarks.simulator import mesh_turns_deg, shots_of
from gazehatch.curator.extractors.face_finder import FaceFinder
from gazehatch.simulator.cases import draw_case
from gazehatch.simulator.optics import PinholeCamera
from gazehatch.simulator.recording import write_recording
from gazehatch.simulator.scene import draw_scene
from gazehatch.simulator.stills import still
from gazehatch.simulator.truth import vectors

SMALL = (480, 640)


@pytest.fixture(scope="module")
def finder():
    finder = FaceFinder(tracking=False)
    yield finder
    finder.close()


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_mediapipes_mesh_turns_with_the_head(finder, seed):
    turns_deg = [(30, 0), (-30, 0), (0, 30), (0, -30), (15, -15)]
    assert mesh_turns_deg(finder, seed, turns_deg) == pytest.approx(np.array(turns_deg), abs=7)


@pytest.mark.parametrize(("yaw_deg", "pitch_deg"), [(0, 0), (30, 0), (-20, -20), (0, 20)])
def test_the_true_rotation_is_that_of_the_plane_of_eyes_and_mouth(finder, yaw_deg, pitch_deg):
    scene = draw_scene(4, frame_size=SMALL, head_yaw_deg=yaw_deg, head_pitch_deg=pitch_deg, distance_mm=380)
    frame = still(scene, (215, 300))
    truth, points = pd.DataFrame([frame.truth]), finder.find(frame.whole()).landmarks.points
    rotation, origin_mm = cv2.Rodrigues(vectors(truth, "head_rotation")[0])[0], vectors(truth, "gaze_origin_mm")
    mouth_mm = origin_mm + (scene.head_scale * [[-25, 72, 4], [25, 72, 4]]) @ rotation.T
    true_mm = np.array([mouth_mm.mean(axis=0), vectors(truth, "head_translation_mm")[0]])
    mouth, eyes, nose = (points[rows, :2].mean(axis=0) for rows in ([61, 291], [33, 133, 263, 362], [98, 327]))
    misses_px = PinholeCamera.of(scene).project(true_mm) - (mouth, (eyes + nose) / 2)
    assert np.abs(misses_px).max() * scene.distance_mm / scene.focal_px < 3.5


@pytest.mark.parametrize("case", ["mirrored", "camera_below", "webcam"])
def test_the_3d_truth_agrees_with_the_pixels(case):
    scene = draw_case(5, "turning", case)
    truth = pd.DataFrame(shot.truth for shot in shots_of(scene))
    origins_mm, targets_mm = vectors(truth, "gaze_origin_mm"), vectors(truth, "target_mm")
    irises_px = (truth[["left_iris_x", "left_iris_y"]].to_numpy() + truth[["right_iris_x", "right_iris_y"]]) / 2
    misses_mm = (PinholeCamera.of(scene).project(origins_mm) - irises_px) * origins_mm[:, 2:] / scene.focal_px
    assert misses_mm.abs().max(axis=None) < 9, "An iris moves by no more than this in its socket"

    screen, camera = scene.setup.screen, scene.setup.camera
    assert targets_mm[:, 0] == pytest.approx(camera.x_mm - truth.target_x_px * screen.width_mm / screen.width_px)
    assert targets_mm[:, 1] == pytest.approx(truth.target_y_px * screen.height_mm / screen.height_px - camera.y_mm)
    reach_mm = np.linalg.norm(targets_mm - origins_mm, axis=1, keepdims=True)
    assert origins_mm + reach_mm * vectors(truth, "gaze_direction") == pytest.approx(targets_mm)
    assert np.degrees(np.ptp(vectors(truth, "head_rotation")[:, :2], axis=0)) == pytest.approx([60, 60], abs=5)


def test_a_reused_view_looks_like_one_that_is_cast_anew():
    scene = draw_scene(2, frame_size=SMALL, noise=0, sway_mm=3)
    shots = shots_of(scene)
    assert len({shot.moment.view for shot in shots}) < len(shots) / 5
    for shot in shots[::15]:
        exact = replace(shot, moment=replace(shot.moment, view=shot.moment.head))
        assert cv2.absdiff(shot.whole(), exact.whole()).mean() < 1


def test_the_focal_length_is_stated_only_on_request(tmp_path):
    for states_focal in (False, True):
        scene = draw_scene(1, frame_size=SMALL, states_focal=states_focal)
        screens = {"white.png": np.full((93, 43, 3), 255, np.uint8)}
        folder = write_recording(tmp_path / str(states_focal), scene, clips=1, seconds=0.1, screens=screens)
        stated, true = (json.loads((folder / name).read_text()) for name in ("recording.json", "truth.json"))
        assert stated["camera"].get("focal_px") == (true["focal_px"] if states_focal else None)
