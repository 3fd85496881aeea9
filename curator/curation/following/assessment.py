"""One session's evidence that the eyes went with the target, or what speaks against it."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from gazehatch.curator.curation.check import Frames
from gazehatch.curator.curation.following.gains import LEAST_GAIN, UNKNOWN_SCALE, Gains, fit_gains
from gazehatch.curator.curation.following.log_offset import SURE_EVIDENCE, LogOffset, offset_by_gaze, offset_by_light
from gazehatch.curator.curation.following.misses import missed_samples, wrong_paths
from gazehatch.curator.curation.following.samples import SAMPLE_MS, Series, averaged, checked_frames, measurable

MIN_SAMPLES = 8
"""Two seconds of video, or as many stills. Fewer cannot tell."""
TELLING_SPREAD_DEG = np.array([1.7, 2.5])
"""A target with this standard deviation across or up, as on a path of 6 or 9 degrees, needs evidence on some axis."""
TELLING_AXIS_SPREAD_DEG = 5.0
"""An axis with this much needs its own. A webcam's vertical gaze is too noisy to ask for it sooner."""
SWAP_SPREAD_DEG, SWAP_STANDARD_ERRORS = 3.5, 5
"""Swapped axes overrule other evidence, so they need more. On a short path, drift often looks like them."""

AxisVerdict = Literal["untold", "followed", "unproven", "reversed", "swapped"]


@dataclass(frozen=True)
class Assessment:
    missed: np.ndarray
    """Which frames are grossly off their target."""
    axes: tuple[AxisVerdict, ...] = ("untold", "untold")
    log_offset: LogOffset = field(default_factory=LogOffset)
    duration_ms: float = 0
    """Of the samples that were fitted."""
    target_scale: float = 1
    """What the eyes say that the target's degrees must be multiplied by, where the screen's size is unknown."""


def assess_following(frames: Frames, min_gain_share: float) -> Assessment:
    """A session that was measured without the mesh's offsets has no samples, and so nothing is told of it."""
    checked, missed = checked_frames(frames), np.zeros(frames.count, bool)
    measured = measurable(frames, checked)
    if not len(measured) or len(samples := averaged(measured)) < MIN_SAMPLES:
        return Assessment(missed)
    scale = UNKNOWN_SCALE if np.isnan(frames["target_x_cm"]).all() else 1
    axes, gains = _judge_axes(samples, scale)
    if {"reversed", "swapped"} & set(axes):
        return Assessment(missed, axes)

    if len(samples.clip_starts) > 1 and len(wrong := wrong_paths(samples, scale, min_gain_share)):
        for clip in wrong:
            missed[frames.clips[clip]] = True
        if len(others := samples.where(~np.isin(samples.clip, wrong))) >= MIN_SAMPLES:
            samples, (axes, gains) = others, _judge_axes(others, scale)

    best = np.nan_to_num(gains.signal_to_noise[..., 0], nan=-np.inf).argmax(axis=0), np.arange(2)
    mapped = gains.is_evidence(scale)[best]
    gaze = np.where(mapped, samples.gaze[best], np.nan)
    missed[checked.rows] |= _frames_of(checked, samples, missed_samples(samples, gaze, gains.weights[best], scale))
    in_time = frames["still"][samples.rows] != 1
    offset = offset_by_gaze(checked, samples, np.where(in_time, gaze, np.nan))
    if np.isfinite(frames["screen_luminance"]).any() and not frames.equals("latency_source", "measured").any():
        by_light = offset_by_light(frames) if in_time.all() else LogOffset()
        offset = by_light if by_light.evidence >= SURE_EVIDENCE else offset
    target_scale = float(gains.gain[best][0, 0]) if scale > 1 and mapped[0, 0] else 1
    return Assessment(missed, axes, offset, len(samples) * SAMPLE_MS, target_scale)


def _judge_axes(samples: Series, scale: float) -> tuple[tuple[AxisVerdict, ...], Gains]:
    """Any cue may give evidence, between clips or within them. Only where none does can one speak against."""
    pooled = fit_gains(samples)
    views = [pooled, fit_gains(samples, within_clips=True)] if len(samples.clip_starts) > 1 else [pooled]
    followed = _for_any([view.is_evidence(scale) for view in views])
    spread_deg = samples.target.std(axis=1)
    needed = spread_deg >= TELLING_AXIS_SPREAD_DEG
    if not (needed | followed).any() and np.hypot(*(telling := spread_deg / TELLING_SPREAD_DEG)) >= 1:
        needed = telling == telling.max()
    short = _for_any([view.upper_limit < LEAST_GAIN / np.where(view.gain < 0, 1, scale) for view in views])
    against = _for_any([replace(view, gain=-view.gain).is_evidence(scale) for view in views]) & short
    doubted = ~followed & (needed | short)
    swapped = _fits_other_axis(samples, pooled)
    verdicts = np.select(
        [swapped, followed, against, doubted], ["swapped", "followed", "reversed", "unproven"], "untold"
    )
    return tuple(verdicts.tolist()), pooled


def _for_any(masks: list[np.ndarray]) -> np.ndarray:
    """For each axis, whether any view and cue has it."""
    return np.any(masks, axis=(0, 1, 3))


def _fits_other_axis(samples: Series, own: Gains) -> np.ndarray:
    """For each axis of the target, whether the eyes' other axis fits it, and better than their own does either way."""
    # Pixels count downward and degrees upward, so exchanging the pixels also turns both signs.
    crossed = fit_gains(replace(samples, target=-samples.target[::-1]))
    as_logged = np.fmax(np.abs(own.signal_to_noise), np.abs(own.signal_to_noise[:, ::-1]))
    is_clear = (crossed.signal_to_noise > 2 * as_logged) & (crossed.spread_deg >= SWAP_SPREAD_DEG)
    is_clear &= crossed.signal_to_noise * np.sqrt(crossed.independent) >= SWAP_STANDARD_ERRORS
    return _for_any([crossed.is_evidence(UNKNOWN_SCALE) & is_clear])[::-1]


def _frames_of(checked: Series, samples: Series, chosen: np.ndarray) -> np.ndarray:
    """The frames of the chosen samples and those up to the next. A path that is mostly chosen is taken whole."""
    sample = np.maximum(np.searchsorted(samples.rows, checked.rows, "right") - 1, 0)
    count = checked.clip[-1] + 1
    mostly = 2 * np.bincount(samples.clip, chosen & samples.moving, count) > np.bincount(samples.clip, minlength=count)
    return (chosen[sample] & (samples.clip[sample] == checked.clip)) | mostly[checked.clip]
