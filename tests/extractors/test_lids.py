"""When an eye is shut or hidden, and what glare does to the iris, given the network's estimates."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from gazehatch.curator.extractors.detection import is_hidden
from gazehatch.curator.extractors.eye_network import EyeEstimate
from gazehatch.curator.extractors.eye_roi import EyeRoi
from gazehatch.curator.extractors.iris import fit_iris
from gazehatch.curator.extractors.lids import LidReading, Lids
from gazehatch.curator.extractors.parameters.measurement import MEASUREMENT
from gazehatch.curator.media.frame import Box

CENTRE, RADIUS_PX = 50 + 50j, 20
CLEAR = EyeEstimate(CENTRE, RADIUS_PX, (1, 1), openness=0.7, openness_error=0.05, shut=0, glare=0, hidden=0)
WIDE, NARROW, SHUT = LidReading(0.7, 0.7, 0.001), LidReading(0.3, 0.35, 0.02), LidReading(0.1, 0.2, 0.2)
MADE_UP = LidReading(0.02, 0.7, 0.9)
"""Open eyes that the network takes for shut."""


def judged(*readings):
    lids = Lids(MEASUREMENT.iris)
    return [lids.judge({"left": each, "right": each}) for each in readings][-1]


@pytest.mark.parametrize(
    ("earlier", "now", "is_shut"),
    [
        ([], SHUT, True),
        ([], NARROW, False),
        ([WIDE] * 10, NARROW, True),
        ([WIDE] * 2, NARROW, False),
        ([WIDE] * 10, LidReading(0.3, 0.4, 0.002), False),  # Looking down
        ([NARROW] * 10, LidReading(0.28, 0.3, 0.1), False),
        ([NARROW] * 10, SHUT, True),
        ([SHUT] * 10, SHUT, True),
        ([WIDE] * 10, LidReading(0.2, 0.6, 0.5), True),  # The mesh barely follows a blink in a tiny eye.
        ([MADE_UP] * 10, MADE_UP._replace(mesh_openness=0.52), False),
        ([MADE_UP] * 10, SHUT, True),
        ([WIDE] * 300 + [NARROW] * 100, NARROW, False),
    ],
)
def test_doubtful_lids_are_judged_against_the_persons_recent_ones(earlier, now, is_shut):
    assert judged(*earlier, now)[1] == ({"left", "right"} if is_shut else set())


@pytest.mark.parametrize("earlier", [[], [WIDE] * 10, [MADE_UP] * 10])
def test_the_network_alone_cannot_shut_eyes_that_the_mesh_sees_wide_open(earlier):
    assert judged(*earlier, MADE_UP) == ({"left": 0.7, "right": 0.7}, set())


@pytest.mark.parametrize(
    ("hidden", "error_px", "expected"), [(0.6, 1, True), (0.2, 6, True), (0.2, 1, False), (0.02, 6, False)]
)
def test_glare_hides_an_iris_that_it_blots_out_or_confuses(hidden, error_px, expected):
    estimate = replace(CLEAR, glare=0.9, hidden=hidden, errors_px=(error_px, error_px))
    assert is_hidden(estimate, MEASUREMENT.iris) == expected


def fitted(estimate, mesh_centre, iris_level):
    grey = cv2.circle(np.full((101, 101), 200, np.float32), (50, 50), RADIUS_PX, iris_level, -1)
    roi = EyeRoi(cv2.GaussianBlur(grey, (0, 0), 1), Box(0, 0, 101, 101), CENTRE, RADIUS_PX)
    return fit_iris(roi, estimate, mesh_centre, MEASUREMENT.iris)


def test_under_glare_the_mesh_does_not_pull_the_iris_away():
    unsure = replace(CLEAR, errors_px=(2, 2))
    clear, glared = (fitted(replace(unsure, glare=glare), CENTRE + 10, 200) for glare in (0, 0.95))
    assert abs(glared.centre) < 0.05 < 0.2 < abs(clear.centre)


def test_sharp_edges_give_no_confidence_where_the_iris_may_be_elsewhere():
    sure, unsure = (fitted(replace(CLEAR, errors_px=(each, each)), CENTRE, 50) for each in (1, 4))
    assert unsure.confidence < 0.2 < 0.6 < sure.confidence
