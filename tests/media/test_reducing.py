import av
import cv2
import numpy as np
import pytest

from gazehatch.curator.media.captured import CapturedFrame
from gazehatch.curator.media.frame import Box
from gazehatch.curator.media.planar import Orientation, planar_frame
from gazehatch.curator.media.reducing import reduced_region

SMOOTH = cv2.resize(np.random.default_rng(0).integers(60, 200, (9, 12, 3), np.uint8), (962, 722))


def captured(brighter=0):
    overview, box = cv2.resize(SMOOTH, (320, 240), interpolation=cv2.INTER_AREA), Box(301, 203, 509, 331)
    return CapturedFrame(0, 962, 722, overview, [(box, SMOOTH[box.within(Box(0, 0, 962, 722))] + brighter)])


def planar(*turns, layout="yuv420p"):
    return planar_frame(av.VideoFrame.from_ndarray(SMOOTH, "rgb24").reformat(format=layout), 0, Orientation(*turns))


@pytest.mark.parametrize("step", [1, 2, 8])
@pytest.mark.parametrize(
    "make",
    [captured, planar, lambda: planar(True, True), lambda: planar(True, False, True, layout="yuv422p")],
    ids=["captured", "upright", "turned", "turned 4:2:2"],
)
def test_a_reduced_region_shows_the_frame_where_its_map_says(make, step):
    frame = make()
    pixels, to_region = reduced_region(frame, Box(131, -40, 655, 500), step)
    expected = cv2.warpPerspective(frame.region(frame.bounds), to_region, pixels.shape[1::-1])
    assert cv2.absdiff(pixels, expected).mean() < 1
    assert reduced_region(frame, Box(-300, 0, -100, 100), step) is None


def test_a_patch_of_another_tone_leaves_no_edge():
    plain, toned = (reduced_region(captured(brighter), Box(200, 100, 600, 400), 2)[0] for brighter in (0, 12))
    assert cv2.absdiff(plain, toned).max() <= 1


def test_a_patch_is_sharp_in_its_middle_and_fades_out():
    frame = captured()
    box, patch = frame.patches[0]
    patch[::2] += 40
    pixels, to_region = reduced_region(frame, box, 1)
    inside = pixels[box.within(Box(*(-to_region[:2, 2]).astype(int), 0, 0))]
    contrast = abs(np.diff(inside[64:66, :, 0].astype(int), axis=0))[0]
    assert contrast[40:-40].min() > 35 and contrast[[0, -1]].max() < 4
