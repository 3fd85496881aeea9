"""Frames with a bystander, who gave no consent."""

import numpy as np

from gazehatch.curator.curation.check import Check, Frames
from gazehatch.curator.extractors.parameters.faces import SEARCH_EVERY
from gazehatch.schemas.protocol import Thresholds


def find(frames: Frames, thresholds: Thresholds) -> np.ndarray:
    return may_show_second_face(frames)


def may_show_second_face(frames: Frames) -> np.ndarray:
    """Faces are counted only every few frames until there are two, so the frames since the last count are included.

    Every still is counted, and says nothing of the one before.
    """
    flagged = frames["face_count"] > 1
    counted = flagged & (frames["still"] != 1)
    for clip in frames.clips if counted.any() else ():
        for ahead in range(1, SEARCH_EVERY):
            flagged[clip][:-ahead] |= counted[clip][ahead:]
    return flagged


CHECK = Check(
    name="second_face",
    meaning="Someone else's face is in the picture",
    reason="A second face is in the picture, so the frame may show someone else.",
    find=find,
    shown_in_face=True,
)
