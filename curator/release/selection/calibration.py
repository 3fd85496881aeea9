"""The fixed calibration subset: a few of a person's frames at each of nine well-spread targets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gazehatch.curator.privacy.disclosure import releasable_frames
from gazehatch.curator.release.configurations.base import SessionFrames
from gazehatch.schemas.columns.identity import CALIBRATION_POINT

CENTRE = [(0.5, 0.5)]
CORNERS = [(0.1, 0.1), (0.9, 0.9), (0.9, 0.1), (0.1, 0.9)]
EDGES = [(0.5, 0.1), (0.5, 0.9), (0.1, 0.5), (0.9, 0.5)]
POINTS = np.array(CENTRE + CORNERS + EDGES)
"""The usual 1, 5 and 9 point layouts, as shares of the extent of the person's targets."""
POINT_RADIUS = 0.04
"""Targets this close, as a share of the drawing area, count as one point."""
FRAMES_A_POINT = 5
LARGEST_SHARE = 0.1
"""Of a person's frames. Someone with few gets fewer a point, down to one, so that most are left to test on."""


def with_calibration_points(sessions: Sequence[SessionFrames]) -> list[SessionFrames]:
    """One person's sessions, each with the column. It depends on nothing but their usable frames' targets."""
    if not sessions:
        return []
    clips = np.concatenate([np.asarray(each.frames["frame"]) == 0 for each in sessions]).cumsum()
    ranks = rank_points(np.concatenate([_usable_targets(each) for each in sessions]), clips)
    parts = np.split(ranks, np.cumsum([len(each.frames) for each in sessions])[:-1])
    columns = (pa.array(part, CALIBRATION_POINT.type, mask=part == 0) for part in parts)
    return [
        replace(each, frames=each.frames.append_column(CALIBRATION_POINT.name, column))
        for each, column in zip(sessions, columns, strict=True)
    ]


def rank_points(targets: np.ndarray, clips: np.ndarray) -> np.ndarray:
    """Each frame's point from 1, or 0. Targets are in recorded order, as shares of the drawing area, or NaN."""
    ranks, free = np.zeros(len(targets), np.int8), np.flatnonzero(np.isfinite(targets).all(axis=1))
    if not len(free):
        return ranks
    low, extent = targets[free].min(axis=0), np.ptp(targets[free], axis=0)
    count = int(np.clip(LARGEST_SHARE * len(free) / len(POINTS), 1, FRAMES_A_POINT))
    for rank, point in enumerate(low + POINTS * extent, 1):
        if not len(free):
            break
        # Of the clips that come about equally near, the earliest: a real calibration precedes use.
        distance = np.linalg.norm(targets[free] - point, axis=1)
        clip = clips[free[np.argmax(distance <= distance.min() + POINT_RADIUS / 2)]]
        nearest = free[np.argmin(np.where(clips[free] == clip, distance, np.inf))]
        at_point = np.linalg.norm(targets[free] - targets[nearest], axis=1) <= POINT_RADIUS
        rows = free[at_point & (clips[free] == clip)]
        ranks[rows[np.argsort(abs(rows - nearest), kind="stable")[:count]]] = rank
        free = free[~at_point]
    return ranks


def _usable_targets(session: SessionFrames) -> np.ndarray:
    frames, setup = session.frames, session.processed.setup
    if setup is None:
        return np.full((len(frames), 2), np.nan)
    shares = np.column_stack([frames["target_x_px"], frames["target_y_px"]]) / (
        setup.area.width_px,
        setup.area.height_px,
    )
    in_area = (abs(shares - 0.5) <= 0.5).all(axis=1)
    shares[~(in_area & np.asarray(frames["usable"]) & releasable_frames(frames))] = np.nan
    return shares
