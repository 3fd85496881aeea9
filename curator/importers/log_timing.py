"""What a log's times mean: their unit, whether the target moves between rows, and when it was there."""

import numpy as np

from gazehatch.curator.csv_reader import normal_name
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.rig import TimeUnit

MS_PER_UNIT: dict[TimeUnit, float] = {"ms": 1.0, "s": 1000.0}
UNIT_WORDS: dict[str, TimeUnit] = {
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("s", "sec", "secs", "seconds"), "s"),
}
FITTING_SPAN = (0.2, 3.0)
"""A log's length over its video's. The other unit is a thousand times off."""
MIN_ROW_INTERVAL_MS = 2.0
"""No display refreshes faster."""
MAX_GLIDE_INTERVAL_MS = 110.0
"""A moving target is logged at least ten times a second, give or take a refresh."""
MIN_HOLD_MS = 300.0
"""The eyes need about this long to reach a target."""
MIN_SAMPLED_SHARE = 0.8
"""A log has a row a refresh or a frame if this share of its rows follow closely. Two rows a trial reach a half."""
LAST_TRIAL_SLACK = 1.5
"""The last trial lasts as long as the others, or to the end of a video that stops within this many times that."""
MIN_BREAK_MS, MIN_BREAK_RATIO = 500.0, 3.0
"""A steadily logged path has a break where it has no row for this long, and for this many times its usual step."""
PATH_STEP_MS, MAX_LATENCY_MS = 50, 2000


def time_unit(times: np.ndarray, video_ms: float, heading: str, stated: TimeUnit | None) -> TimeUnit:
    """The stated unit, else the heading's, else the one in which the log is about as long as its video."""
    if unit := stated or UNIT_WORDS.get(normal_name(heading).rpartition("_")[2]) or fitting_unit(times, video_ms):
        return unit
    raise BadInput(
        f"{heading} runs from {times[0]:.12g} to {times[-1]:.12g} and the video lasts {video_ms / 1000:.1f} s, which "
        "does not show the log's unit. Give --time-unit s or --time-unit ms."
    )


def fitting_unit(times: np.ndarray, video_ms: float) -> TimeUnit | None:
    steps = np.diff(np.unique(times))
    for unit, ms in MS_PER_UNIT.items():
        fits = FITTING_SPAN[0] * video_ms <= steps.sum() * ms <= FITTING_SPAN[1] * video_ms
        if fits and len(steps) and np.median(steps) * ms >= MIN_ROW_INTERVAL_MS:
            return unit
    return None


def is_sampled(time_ms: np.ndarray) -> bool:
    """Whether there is a row for each refresh or frame, and not just for each trial."""
    return len(time_ms) > 1 and bool(np.mean(np.diff(time_ms) <= MAX_GLIDE_INTERVAL_MS) >= MIN_SAMPLED_SHARE)


def target_moves(time_ms: np.ndarray, target_px: np.ndarray, *, has_every_frame: bool) -> bool | None:
    """Whether the target glides, or holds and jumps. None where the rows fit both."""
    is_drawn = ~np.isnan(target_px[:, 0])
    changed_at_ms = time_ms[is_drawn][1:][np.diff(target_px[is_drawn], axis=0).any(axis=1)]
    if not len(changed_at_ms):
        return False
    if not (has_every_frame or is_sampled(time_ms)):
        return None
    holds_ms = np.diff(changed_at_ms)
    if not len(holds_ms) or np.mean(holds_ms >= MIN_HOLD_MS) >= MIN_SAMPLED_SHARE:
        return False
    return True if np.mean(holds_ms <= MAX_GLIDE_INTERVAL_MS) >= MIN_SAMPLED_SHARE else None


def with_endings(
    rows_ms: np.ndarray, ends_ms: np.ndarray, target_px: np.ndarray, video_ms: float, *, holds: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The timed rows, with an empty one wherever a trial's target ended before the next row, and before the first."""
    timed = np.flatnonzero(~np.isnan(rows_ms))
    rows_ms, ends_ms, target_px = rows_ms[timed], ends_ms[timed], target_px[timed]
    # A row without a time is a break or a closing screen, which the target before it did not last through.
    before_untimed = np.diff(timed, append=timed[-1] + 1) > 1
    if has_trials := holds and not is_sampled(rows_ms):
        ends_ms = _trial_ends_ms(rows_ms, ends_ms, ~np.isnan(target_px[:, 0]), before_untimed, video_ms)
    elif not holds:
        ends_ms = np.where(np.isnan(ends_ms) & _before_break(rows_ms, before_untimed), rows_ms, ends_ms)
    ended = np.flatnonzero(ends_ms < np.append(rows_ms[1:], np.inf))
    places, times_ms = (ended + 1).tolist(), ends_ms[ended].tolist()
    if has_trials and rows_ms[0] > 0:
        places, times_ms = [0, *places], [0, *times_ms]
    at = np.array(places, int)
    return np.insert(rows_ms, at, times_ms), np.insert(target_px, at, np.nan, axis=0)


def _trial_ends_ms(
    rows_ms: np.ndarray, ends_ms: np.ndarray, is_drawn: np.ndarray, before_untimed: np.ndarray, video_ms: float
) -> np.ndarray:
    """A trial that neither its own row nor the next one ends lasts as long as the median one."""
    lengths_ms = np.fmin(np.diff(rows_ms, append=np.nan), ends_ms - rows_ms)
    lengths_ms = lengths_ms[is_drawn & (lengths_ms > MAX_GLIDE_INTERVAL_MS)]
    if not len(lengths_ms):
        return ends_ms
    usual_ms = np.median(lengths_ms)
    is_open = np.append(before_untimed[:-1], rows_ms[-1] + LAST_TRIAL_SLACK * usual_ms < video_ms)
    return np.where(np.isnan(ends_ms) & is_open, rows_ms + usual_ms, ends_ms)


def _before_break(rows_ms: np.ndarray, before_untimed: np.ndarray) -> np.ndarray:
    """The rows at which a path stops. Its target did not glide from there, and the eyes must find it again."""
    steps_ms = np.diff(rows_ms)
    is_long = steps_ms > MIN_BREAK_MS
    is_steady = len(steps_ms) and np.mean(~is_long) >= MIN_SAMPLED_SHARE
    stops = steps_ms > MIN_BREAK_RATIO * np.median(steps_ms) if is_steady else False
    return np.append(is_long & (stops | before_untimed[:-1]), False)


def along_waypoints(rows_ms: np.ndarray, target_px: np.ndarray, video_ms: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows between those of a sparse path, whose long steps would otherwise count as a display that had stalled."""
    between_ms = np.arange(max(rows_ms[0], -MAX_LATENCY_MS), min(rows_ms[-1], video_ms + MAX_LATENCY_MS), PATH_STEP_MS)
    between_ms = np.setdiff1d(between_ms, rows_ms)
    between_px = np.column_stack([np.interp(between_ms, rows_ms, axis) for axis in target_px.T])
    at = np.searchsorted(rows_ms, between_ms)
    return np.insert(rows_ms, at, between_ms), np.insert(target_px, at, between_px, axis=0)
