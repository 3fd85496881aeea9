"""Whether the log's clock is tied to the video's, from the shift at which the video fits the log best."""

from typing import NamedTuple

import numpy as np

from gazehatch.curator.curation.check import Frames
from gazehatch.curator.curation.following.gains import MIN_NOISE_DEG, ROUNDS, cauchy_weights, independent_count
from gazehatch.curator.curation.following.samples import Series

_STEPS_MS = np.array([100, 200, 300, 400, 500, 600, 700, 800, 1000, 1200, 1500, 2000, 2500, 3000])
SHIFTS_MS = np.r_[0, _STEPS_MS, -_STEPS_MS]
CROSS_TALK_SPREAD_DEG = 3.0
"""Where the target has this standard deviation on the other axis, its leak into this one is fitted."""
MIN_STEP_DEG = 0.1
"""A smaller step between samples has no direction."""
MIN_TURNS_BETWEEN_CLIPS = 3
"""Along one straight path, a shift in time is only a shift in place. So is the difference between two of them."""
MIN_SAMPLES = 16
MAX_SAMPLES = 600
"""A longer session is thinned, to bound the cost."""
SURE_EVIDENCE, LIKELY_EVIDENCE = 16, 2.5
"""A sure offset fails a session, and a likely one holds it."""
EYE_LAG_MS = 50
"""Eyes that follow are a little behind their target."""
MISS_LIMIT = 4
"""In medians of the misses."""
MAX_LIGHT_CLIPS = 4
LIGHT_STEP_MS, STEPS_PER_CHANGE = 100, 1.5
MIN_LIGHT_CHANGE = 0.01
MAX_LIGHT_CORRELATION = 0.995
"""It bounds the evidence of a few steps that happen to match."""
MAX_LATENCY_MS = 300
"""A shift of the light up to this long is the camera's latency, which labelling has dealt with."""


class LogOffset(NamedTuple):
    late_ms: float = 0
    """How much later the log has the target where the eyes already are. Negative if the log is early."""
    evidence: float = 0
    """Twice the log-likelihood ratio against no offset, which is about the square of a z-score."""


def clocks_are_tied(frames: Frames) -> bool:
    """A latency that the screens' light showed has tied the log's clock to the video's already."""
    return bool(frames.equals("latency_source", "measured").any())


def offset_by_gaze(checked: Series, samples: Series, gaze: np.ndarray) -> LogOffset:
    """`gaze` is one cue's value for each axis and sample, with NaN on an axis that does not follow the target."""
    # A session is judged by its sideways movement if it can be, since lids and posture bend vertical gaze.
    for axis in range(2):
        travels = samples.travels(axis) & np.isfinite(gaze[axis])
        rows = np.flatnonzero(travels)[:: 1 + travels.sum() // MAX_SAMPLES]
        if len(rows) >= MIN_SAMPLES and _turns_back(chosen := samples.where(rows), axis):
            evidence = _fit_at_each_shift(chosen, _shifted_targets(checked, chosen, axis), gaze[axis, rows], axis)
            likelihood = np.exp((evidence - evidence.max()) / 2)
            return LogOffset(float(np.average(SHIFTS_MS, weights=likelihood)) + EYE_LAG_MS, float(evidence.max()))
    return LogOffset()


def offset_by_light(frames: Frames) -> LogOffset:
    """The same from the screen's light on the face or corneas, which tells even on one straight path."""
    found = [LogOffset()]
    changes = [_light_changes(frames, clip) for clip in frames.clips[:MAX_LIGHT_CLIPS]]
    shown, seen = (np.concatenate(parts, axis=1) for parts in zip(*changes, strict=True))
    for light in seen:
        known = np.isfinite(shown + light)
        asked, got = np.where(known, shown, 0), np.where(known, light, 0)
        correlation = (asked * got).sum(axis=1) / np.sqrt((asked**2).sum(axis=1) * (got**2).sum(axis=1) + 1e-12)
        # One dissolve spans several steps, and only the steps in which the screen changed say anything.
        independent = np.maximum((np.abs(asked) > MIN_LIGHT_CHANGE).sum(axis=1) / STEPS_PER_CHANGE - 2, 0)
        evidence = -independent * np.log(1 - correlation.clip(0, MAX_LIGHT_CORRELATION) ** 2)
        in_time = evidence[np.abs(SHIFTS_MS) <= MAX_LATENCY_MS].max()
        found.append(LogOffset(float(SHIFTS_MS[evidence.argmax()]), float(evidence.max() - in_time)))
    return max(found, key=lambda offset: offset.evidence)


def _light_changes(frames: Frames, clip: slice) -> tuple[np.ndarray, np.ndarray]:
    """In even steps, the change of the screen's brightness at each shift, and that of the face and the corneas."""
    time_ms = frames["time_ms"][clip]
    steps_ms = np.arange(time_ms[0], min(time_ms[-1], time_ms[0] + MAX_SAMPLES * LIGHT_STEP_MS) + 1, LIGHT_STEP_MS)
    shown = np.interp(steps_ms + SHIFTS_MS[:, None], time_ms, frames["screen_luminance"][clip], np.nan, np.nan)
    seen = [np.where(frames["blink"][clip], np.nan, frames[f"{part}_brightness"][clip]) for part in ("face", "cornea")]
    return np.diff(shown), np.diff([np.interp(steps_ms, time_ms, light) for light in seen])


def _turns_back(samples: Series, axis: int) -> bool:
    steps = np.diff(samples.target[axis]) * (np.diff(samples.clip) == 0)
    moves = np.flatnonzero(np.abs(steps) > MIN_STEP_DEG)
    turns = np.diff(np.sign(steps[moves])) != 0
    return bool((turns & (np.diff(samples.clip[moves]) == 0)).any() or turns.sum() >= MIN_TURNS_BETWEEN_CLIPS)


def _shifted_targets(checked: Series, samples: Series, axis: int) -> np.ndarray:
    """The target at each shift and sample. Beyond its clip's ends, a moving one carries straight on."""
    shifted = np.empty((len(SHIFTS_MS), len(samples)))
    for start, stop in zip(starts := samples.clip_starts, [*starts[1:], len(samples)], strict=True):
        own = slice(*np.searchsorted(checked.clip, samples.clip[start] + np.arange(2)))
        time_ms, target = checked.time_ms[own], checked.target[axis, own]
        wanted_ms = samples.time_ms[start:stop] + SHIFTS_MS[:, None]
        shifted[:, start:stop] = np.interp(wanted_ms, time_ms, target)
        if samples.moving[start]:
            mirrored_ms = 2 * wanted_ms.clip(time_ms[0], time_ms[-1]) - wanted_ms
            shifted[:, start:stop] += shifted[:, start:stop] - np.interp(mirrored_ms, time_ms, target)
    return shifted


def _fit_at_each_shift(samples: Series, shifted: np.ndarray, gaze: np.ndarray, axis: int) -> np.ndarray:
    """The evidence for each shift. A bent response, drift and cross-talk are fitted, or they would pass for one."""
    asked, other = (shifted - shifted[0].mean()) / shifted[0].std(), samples.target[1 - axis]
    fixed = [np.ones(len(gaze)), np.linspace(-1, 1, len(gaze))]
    if other.std() > CROSS_TALK_SPREAD_DEG:
        fixed.append((other - other.mean()) / other.std())
    design = np.stack(np.broadcast_arrays(asked, asked * asked, asked * asked * asked, *fixed), axis=1)
    weights, ridge = np.ones_like(asked), 1e-6 * np.eye(design.shape[1])
    for _ in range(ROUNDS):
        weighted = design * weights[:, None]
        fitted = np.linalg.solve(weighted @ design.mT + ridge, weighted @ gaze[:, None])
        residuals = gaze - (fitted.mT @ design)[:, 0]
        # A glance must not outweigh the rest, so each miss counts up to a limit that all shifts share.
        limit_deg = MISS_LIMIT * np.median(np.abs(residuals), axis=1).min() + MIN_NOISE_DEG
        noise_deg = np.maximum(np.minimum(np.abs(residuals), limit_deg).mean(axis=1), MIN_NOISE_DEG)
        weights = cauchy_weights(residuals, noise_deg[:, None])
    best = noise_deg.argmin()
    independent = independent_count((weights * residuals)[best], np.zeros(1, int), len(gaze))
    return 2 * independent * np.log(noise_deg[0] / noise_deg)
