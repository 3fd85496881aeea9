import cv2
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazehatch.curator.geometry import normalization as norm
from gazehatch.curator.geometry.camera import camera_matrix, unit_vectors
from gazehatch.curator.geometry.head import EARS_BELOW_EYES_MM, EYE_SPACING_MM, fit_head, on_face_plane_mm
from gazehatch.curator.geometry.rotations import rodrigues_vectors, rotation_matrices
from gazehatch.curator.geometry.screen import camera_on_screen_mm, screen_plane, to_camera_mm, to_cm
from gazehatch.schemas.columns.gaze_3d import vector_column, vectors_of
from gazehatch.schemas.setup import Camera, DrawingArea, ScreenPose, ScreenSize, Setup

CAMERA = np.array([[900.0, 0, 330], [0, 905, 250], [0, 0, 1]])
SCREEN = ScreenSize(width_px=1000, height_px=500, width_mm=300, height_mm=150)


def vectors(*ranges):
    return st.tuples(*(st.floats(*each) for each in ranges)).map(np.array)


TURNS = vectors(*[(-0.6, 0.6)] * 3)
PLACES = vectors((-120, 120), (-120, 120), (280, 700))


def project(points_mm):
    return cv2.projectPoints(np.reshape(points_mm, (-1, 3)), np.zeros(3), np.zeros(3), CAMERA, None)[0][:, 0]


@given(vectors(*[(-1.7, 1.7)] * 3))
def test_rotations_agree_with_opencv_and_go_back(turn):
    assert rotation_matrices(turn) == pytest.approx(cv2.Rodrigues(turn)[0], abs=1e-9)
    assert rodrigues_vectors(rotation_matrices([turn, turn]))[1] == pytest.approx(turn, abs=1e-9)


@given(TURNS, PLACES)
def test_a_normalised_face_is_central_level_and_of_one_size(turn, centre_mm):
    head = rotation_matrices(turn)
    rotation = norm.normalization_rotation(centre_mm, head)
    warp = norm.normalization_warp(CAMERA, rotation, centre_mm)
    points = project([centre_mm, centre_mm + 30 * head[:, 0], centre_mm + 50 * rotation[1]])
    middle, beside, below = cv2.perspectiveTransform(points[None], warp)[0]
    assert middle == pytest.approx([112, 112]) and below == pytest.approx([112, 112 + 50 * 960 / 600])
    assert beside[1] == pytest.approx(112) and beside[0] > 112


@given(TURNS, PLACES, vectors((-200, 200), (-200, 200), (0, 20)))
def test_normalised_gaze_goes_back_to_the_line_to_the_target(turn, centre_mm, target_mm):
    rotation = norm.normalization_rotation(centre_mm, rotation_matrices(turn))
    angles = norm.normalized_gaze(rotation, centre_mm, target_mm)
    assert norm.denormalized_gaze(rotation, angles) == pytest.approx(unit_vectors(target_mm - centre_mm), abs=1e-7)
    assert norm.normalized_gaze(rotation, centre_mm, np.zeros(3)) == pytest.approx([0, 0], abs=1e-7)


def test_angles_have_the_published_signs():
    assert norm.gaze_angles(np.array([[0, -1.0, -1], [-1, 0, -1]])) == pytest.approx(np.eye(2) * np.pi / 4)
    heads = rotation_matrices([[-0.3, 0, 0], [0, 0.2, 0]])
    assert norm.normalized_head_pose(np.eye(3), heads) == pytest.approx(np.diag([0.3, 0.2]))


@given(st.floats(-1, 1), PLACES)
def test_a_head_that_faces_the_camera_is_recovered_anywhere_in_the_frame(roll, centre_mm):
    eye = EYE_SPACING_MM / 2
    shape = np.array([(-eye - 14, 0, 0), (14 - eye, 0, 0), (eye - 14, 0, 0), (eye + 14, 0, 0)])
    shape = np.vstack([shape, [(-15, 45, 0), (15, 45, 0), (-25, 70, 0), (25, 70, 0)]])
    shape = np.vstack([shape, [(x, EARS_BELOW_EYES_MM, 70) for x in (-75, 75)]])
    view = norm.normalization_rotation(centre_mm, np.eye(3))
    head = view.T @ rotation_matrices([0, 0, roll])
    points_mm = (shape - (0, 45, 0)) @ head.T + centre_mm
    eyes_mm = points_mm[:4].mean(axis=0)
    depths_px = points_mm @ view[2] * CAMERA[0, 0] / (eyes_mm @ view[2]) / view[2, 2] ** 1.5

    fit = fit_head(np.column_stack([project(points_mm), depths_px]), CAMERA)
    assert fit.rotation == pytest.approx(head, abs=0.005)
    assert fit.between_eyes_mm == pytest.approx(eyes_mm, abs=0.5)
    assert fit.face_centre_mm == pytest.approx((eyes_mm + centre_mm) / 2, abs=0.5)
    assert on_face_plane_mm(project(points_mm), CAMERA, head, eyes_mm)[:8] == pytest.approx(points_mm[:8])


def test_a_stated_principal_point_is_flipped_with_a_mirrored_recording():
    camera = Camera(focal_px=900, focal_y_px=905, principal_x_px=330, principal_y_px=250)
    assert camera_matrix(Setup(screen=SCREEN, camera=camera), 640, 480) == pytest.approx(CAMERA)
    assert camera_matrix(Setup(screen=SCREEN, camera=camera, mirrored=True), 640, 480)[0, 2] == 309
    assert camera_matrix(None, 640, 480)[:2, 2].tolist() == [319.5, 239.5]


def test_the_participants_right_is_the_cameras_left_and_unknown_geometry_is_null():
    area = DrawingArea(x_px=100, y_px=0, width_px=900, height_px=500)
    setup = Setup(screen=SCREEN, camera=Camera(x_mm=150, y_mm=160), drawing_area=area)
    assert to_camera_mm([900], [0], setup) == pytest.approx(np.array([[-150, -160, 0]]))
    for unknown in ({"camera": Camera()}, {"screen": ScreenSize(width_px=1000, height_px=500)}):
        assert vector_column(to_camera_mm([900], [0], setup.model_copy(update=unknown))).to_pylist() == [None]


@given(vectors((-0.3, 0.3), (2.9, 3.3), (-0.3, 0.3)), vectors((100, 200), (-20, 20), (-30, 30)))
def test_a_tilted_screens_centimetres_and_millimetres_name_one_point(turn, corner_mm):
    pose = ScreenPose(rotation=tuple(turn), translation_mm=tuple(corner_mm))
    x_mm, y_mm = camera_on_screen_mm(pose)
    setup = Setup(screen=SCREEN, camera=Camera(x_mm=x_mm, y_mm=y_mm), screen_pose=pose)
    expected = cv2.Rodrigues(turn)[0] @ (60, 120, 0) + corner_mm
    assert to_camera_mm(200, 400, setup) == pytest.approx(expected)
    assert np.r_[1, 10 * np.array(to_cm(200, 400, setup))] @ screen_plane(setup) == pytest.approx(expected)


def test_vectors_keep_their_nulls_in_slices_and_chunks():
    column = vector_column(np.array([[1, 2, 3], [np.nan, 0, 0], [4, 5, 6]]))
    expected = [[np.nan] * 3, [4, 5, 6], [1, 2, 3]]
    np.testing.assert_array_equal(vectors_of(pa.chunked_array([column[1:], column[:1]])), expected)
