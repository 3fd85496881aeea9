"""Where a session fell short of its plan. These findings tell the curator, and cost no frame."""

from collections import Counter

import numpy as np
import pyarrow as pa

from gazehatch.curator.curation.check import Finding
from gazehatch.schemas.plan import LOWEST_FPS, SKIP_REASONS
from gazehatch.schemas.tables.recordings import RecordingSession


def missing_clips(session: RecordingSession, present: int) -> Finding | None:
    planned = len(session.planned_clips)
    if present >= planned:
        return None
    skipped = Counter(session.skipped.values())
    causes = [f"{count} left out because {SKIP_REASONS[reason]}" for reason, count in skipped.items()]
    if not session.finished_at:
        causes.append("the person stopped early")
    cause = f": {', '.join(causes)}" if causes else ""
    return Finding("missing_clips", f"It has only {present} of its {planned} clips{cause}.", fails=False)


def slow_camera(frames: pa.Table, planned_fps: float) -> Finding | None:
    """By the median interval between frames of one clip."""
    intervals_ms = np.diff(frames["time_ms"].to_numpy())[frames["frame"].to_numpy()[1:] > 0]
    if not len(intervals_ms) or (interval_ms := np.median(intervals_ms)) <= 1000 / LOWEST_FPS:
        return None
    reason = f"Its camera gave only {1000 / interval_ms:.1f} frames a second, of {planned_fps:g}."
    return Finding("slow_camera", reason, fails=False)
