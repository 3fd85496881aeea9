"""Tracks of the measured face through a session, and whether position alone shows it to be the same face."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from gazehatch.curator.extractors.parameters.faces import SEARCH_EVERY

NEARBY_FRAMES = 2 * SEARCH_EVERY
"""A second face may be there for this long before or after it is counted."""
SUDDEN_CHANGE = 24
"""In grey levels of `picture_change`. Quick turns of the head in real clips reached 22."""


class MotionLimit(NamedTuple):
    """How far one face may move."""

    shift_spans: float
    """In distances between the outer eye corners, of about 9 cm."""
    size_ratio: float

    def covers(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        smaller, larger = np.sort([before[..., 2], after[..., 2]], axis=0)
        shift_px = np.linalg.norm(after[..., :2] - before[..., :2], axis=-1)
        return (shift_px <= self.shift_spans * smaller) & (larger <= self.size_ratio * smaller)


STEP = MotionLimit(0.7, 1.2)
"""Between two frames. Two heads side by side are at least 1.5 spans apart."""
PAUSE = MotionLimit(2.0, 1.5)
"""Between clips, or while the face is lost."""


class FaceTracks:
    """The face's tracks, from the `TRACK_COLUMNS` of a whole session."""

    def __init__(self, frames: pa.Table) -> None:
        self.found = frames["eye_bounds"].is_valid().to_numpy()
        self._faces = _face_positions(frames)
        self._clip = np.cumsum(np.diff(frames["frame"].to_numpy(), prepend=np.inf) <= 0)
        second_face = np.pad(frames["face_count"].to_numpy() > 1, NEARBY_FRAMES)
        self.crowded = np.convolve(second_face, np.ones(2 * NEARBY_FRAMES + 1), "valid") > 0

        rows = np.arange(len(frames))
        joined = self._within(STEP, rows[:-1], rows[1:]) & (np.diff(self._clip) == 0)
        self.continues = np.r_[False, joined][: len(frames)]
        """Whether the face is where it was in the frame before."""
        firsts, lasts = (rows[self.found & ~ends] for ends in (np.r_[False, joined], np.r_[joined, False]))
        self.tracks = list(zip(firsts, lasts, strict=True))
        """The first and last row of each run of frames in which the face does not jump."""

    def without_handovers(self, same: np.ndarray) -> np.ndarray:
        """Where tracking jumps from the first face to one beside it, that is another, however alike they look."""
        same = same.copy()
        for (_, before), (first, last) in pairwise(self.tracks):
            if same[before] and self.crowded[before] and self._jumps(before, first):
                same[first : last + 1] = False
        return same

    def same_by_position(self, picture_change: ArrayLike = 0) -> np.ndarray:
        """For frames without signatures: a track is of the first face if it starts where that was last seen."""
        same, limit = np.zeros(len(self.found), bool), STEP if self.crowded.any() else PAUSE
        last_seen = self.tracks[0][0] if self.tracks else 0
        for first, last in self.tracks:
            if self._within(limit, last_seen, first) and not self._jumps(last_seen, first):
                same[first : last + 1], last_seen = True, last
        # Beside a second face, a sudden change around the eyes may be that one moving in front. Nothing later is sure.
        covered = self.crowded & (np.asarray(picture_change, float) > SUDDEN_CHANGE) & same & np.r_[False, same[:-1]]
        return same & ~np.logical_or.accumulate(covered)

    def _jumps(self, before: int, after: int) -> bool:
        at_once = self._clip[before] == self._clip[after] and after - before <= SEARCH_EVERY
        return at_once and not self._within(STEP, before, after)

    def _within(self, limit: MotionLimit, before: np.ndarray | int, after: np.ndarray | int) -> np.ndarray:
        return limit.covers(self._faces[before], self._faces[after])


def same_eyes(frames: pa.Table, again: pa.Table) -> np.ndarray:
    """Whether two measurements of the same frames are of one face."""
    return STEP.covers(_face_positions(frames), _face_positions(again))


def _face_positions(frames: pa.Table) -> np.ndarray:
    """In pixels, x and y of the middle between the eyes, and the span of their outer corners. NaN without a face."""
    bounds = frames["eye_bounds"]
    corners = np.full((len(frames), 4, 2), np.nan)
    corners[np.asarray(bounds.is_valid(), bool)] = pc.list_flatten(bounds.drop_null()).to_numpy().reshape(-1, 4, 2)
    corners *= np.column_stack([frames["frame_width"], frames["frame_height"]])[:, None]
    return np.column_stack([corners.mean(axis=1), np.linalg.norm(corners[:, 1] - corners[:, 2], axis=1)])
