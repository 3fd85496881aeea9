from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pytest
from scipy.interpolate import LinearNDInterpolator

from gazehatch.curator.extractors.crops import eye_crop
from gazehatch.curator.extractors.face_finder import FaceFinder
from gazehatch.curator.extractors.finder import find_eyes
from gazehatch.curator.extractors.measurement import measure_frames
from gazehatch.curator.extractors.parameters.faces import SEARCH_EVERY
from gazehatch.curator.media.captured import CapturedFrame
from gazehatch.curator.media.frame import Box, overview_size
from gazehatch.schemas.errors import BadInput
from gazehatch.simulator.filming import film
from gazehatch.simulator.recording import pursuit_log, starter_screens
from gazehatch.simulator.scene import draw_scene


def first_shot(**overrides):
    scene = draw_scene(11, frame_size=(1080, 1920), blinks_per_s=0, **overrides)
    screens = starter_screens(scene, count=2)
    return next(film(scene, pursuit_log(scene, list(screens), seconds=0.1), screens))


def jpeg(rgb):
    return cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes()


def test_a_real_iris_moves_with_its_image_to_a_fraction_of_a_pixel(see, portrait):
    turn = cv2.getRotationMatrix2D((480.3, 400.7), 20, 1.1)
    before, after = see(portrait), see(cv2.warpAffine(portrait, turn, (960, 960), flags=cv2.INTER_CUBIC))
    for side, eye in before.eyes.items():
        assert after.eyes[side].centre == pytest.approx(turn @ (*eye.centre, 1), abs=0.8)
        assert after.eyes[side].radius_px == pytest.approx(1.1 * eye.radius_px, rel=0.05)
    assert before.eyes["right"].centre[0] < before.eyes["left"].centre[0]


def pose_deg(rgb):
    size = rgb.shape[1::-1]
    frame = CapturedFrame(0, *size, cv2.resize(rgb, overview_size(*size)), [(Box(0, 0, *size), rgb)])
    (row,) = measure_frames(iter([frame]), 1, None)
    return np.array([row[f"head_{angle}_deg"] for angle in ("yaw", "pitch", "roll")])


@pytest.mark.parametrize("anticlockwise_deg", [-20, 20])
def test_rotating_the_image_changes_the_roll_alone(portrait, anticlockwise_deg):
    turn = cv2.getRotationMatrix2D((480, 400), anticlockwise_deg, 1)
    change = pose_deg(cv2.warpAffine(portrait, turn, (960, 960))) - pose_deg(portrait)
    assert change[2] == pytest.approx(-anticlockwise_deg, abs=2)
    assert change[:2] == pytest.approx(0, abs=6)


def turned(rgb, face, nose_moves):
    """The image with the head turned by 15 degrees, as a surface through its landmarks' depths."""
    x, y, depth = face.points.T
    rows, columns = np.mgrid[:960, :960].astype(np.float32)
    shifts = np.outer(depth.mean() - depth, nose_moves) * np.tan(np.radians(15))
    border = [(0, 0), (0, 959), (959, 0), (959, 959)]
    field = LinearNDInterpolator([*(np.c_[x, y] + shifts), *border], [*shifts, *np.zeros((4, 2))], 0)(columns, rows)
    return cv2.remap(rgb, (np.dstack([columns, rows]) - field).astype(np.float32), None, cv2.INTER_CUBIC)


@pytest.mark.parametrize(("angle", "nose_moves"), [(0, (1, 0)), (1, (0, -1))], ids=["yaw", "pitch"])
def test_head_angles_grow_as_the_nose_turns_to_the_persons_left_and_up(see, portrait, angle, nose_moves):
    face = see(portrait).landmarks.scaled(1.5, 1.5)
    forth, back = (pose_deg(turned(portrait, face, np.multiply(nose_moves, sign))) for sign in (1, -1))
    assert (forth - back)[angle] == pytest.approx(30, abs=10)
    assert (forth - back)[1 - angle] == pytest.approx(0, abs=6)


def test_the_crop_has_the_iris_in_its_middle_and_2_8_iris_widths_across(see):
    crop = cv2.imdecode(np.frombuffer(eye_crop(see(first_shot(iris="brown").whole()).eyes["left"], 95), np.uint8), 1)
    assert crop.shape == (250, 500, 3)
    row = crop[124:126, 140:360, 0].mean(axis=0)
    iris = 140 + np.flatnonzero(row < row[0] / 2 + row[40] / 2)
    assert (iris[0], iris[-1]) == pytest.approx((160, 339), abs=4)
    blue, _, red = crop[124, 185].astype(int)
    assert red > blue + 20


def test_an_eye_outside_the_patches_has_no_iris(see, portrait):
    eyes = see(portrait, Box(0, 0, 480, 960)).eyes
    assert eyes["right"].captured and eyes["right"].iris
    assert not eyes["left"].captured and eyes["left"].iris is None


def test_a_clip_keeps_to_its_first_face_and_goes_back_to_it(portrait):
    alone, stranger = np.full((2, 360, 640, 3), 128, np.uint8)
    alone[100:300, 20:220] = cv2.resize(portrait, (200, 200))
    stranger[:, 280:] = cv2.resize(portrait, (360, 360))
    together = np.hstack([alone[:, :280], stranger[:, 280:]])
    seen = []
    with closing(FaceFinder(tracking=True)) as finder:
        for image in (alone, together, stranger, together):
            *_, faces = (finder.find(image) for _ in range(SEARCH_EVERY + 2))
            seen.append((faces.face_count, "stranger" if faces.landmarks["nose_tip"][0] > 280 else "first"))
    assert seen == [(1, "first"), (2, "first"), (1, "stranger"), (2, "first")]


def test_the_finder_gives_every_thread_the_eyes_size_and_light():
    shot = first_shot()
    with ThreadPoolExecutor(6) as threads:
        (found,) = set(threads.map(find_eyes, [jpeg(shot.whole(1 / 3))] * 12))
    truth = [[shot.truth[f"{side}_iris_{axis}"] for axis in "xy"] for side in ("right", "left")]
    assert np.multiply(found.eyes, (1080, 1920)) == pytest.approx(np.array(truth), abs=10)
    assert found.iris_width * 1080 == pytest.approx(2 * shot.truth["left_iris_radius"], rel=0.12)
    assert found.distance_mm == pytest.approx(shot.scene.distance_mm, rel=0.15)
    assert find_eyes(jpeg(shot.whole(1 / 3) // 2)).brightness == pytest.approx(found.brightness / 2, abs=0.03)


def test_the_finder_survives_images_without_a_face(portrait):
    assert find_eyes(jpeg(np.zeros((1, 1, 3), np.uint8))) is None
    with pytest.raises(BadInput):
        find_eyes(b"")
    assert find_eyes(jpeg(portrait)).face_count == 1
