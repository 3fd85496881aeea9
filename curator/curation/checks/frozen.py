"""Frames that repeat an old image, which no longer belongs to their label."""

import numpy as np
from pydantic import Field

from gazehatch.curator.curation.check import Check, Frames
from gazehatch.schemas.protocol import Thresholds


class FrozenThresholds(Thresholds):
    min_picture_change: float = Field(default=0.08, ge=0)
    """A picture stands still when it differs from the one before by less than this many grey levels on average."""
    min_frozen_ms: float = Field(default=190, ge=0)
    """A picture that stands still for this long is frozen. An exact repeat always is."""


def find(frames: Frames, thresholds: FrozenThresholds) -> np.ndarray:
    """An encoder skips the blocks of a calm face for a frame or two, although the camera took a new picture."""
    change, time_ms = frames["picture_change"], frames["time_ms"]
    stands = (change < thresholds.min_picture_change) & (frames["still"] != 1)
    frozen = stands & (change == 0)
    for start, stop in np.flatnonzero(np.diff(stands, prepend=False, append=False)).reshape(-1, 2):
        frozen[start:stop] |= time_ms[stop - 1] - time_ms[max(start - 1, 0)] >= thresholds.min_frozen_ms
    return frozen


CHECK = Check(
    name="frozen",
    meaning="The camera repeated the frame before",
    reason="The camera repeated the picture before, so it is older than its label.",
    find=find,
    thresholds=FrozenThresholds,
)
