"""A session's camera latency, from the screens' light on the face and in the corneas.

Each cue is fitted on its own, so that one can contradict the other. They are combined by inverse variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

import numpy as np
import pandas as pd

from gazehatch.curator.labels.chance import SHIFTS_MS, beats_chance
from gazehatch.curator.labels.corneal_light import Cornea, locate
from gazehatch.curator.labels.delay_fit import Delay, fit_delay
from gazehatch.curator.labels.lit_clips import LitClip
from gazehatch.curator.labels.parameters import LABELS, SIGNALS, LabelParameters
from gazehatch.curator.labels.timeline import Timeline

NORMAL_95 = 1.96
RUN_MS = 400
"""Neighbouring frames share their errors for about this long, and so do both eyes."""


@dataclass(frozen=True)
class Latency:
    ms: float
    source: Literal["default", "measured", "stated", "none"]
    uncertainty_ms: float | None = None
    """A measured latency is within this of the true one 95% of the time."""


def measure_latency(
    clips: Sequence[LitClip], corneas: Sequence[Cornea], parameters: LabelParameters = LABELS
) -> Latency | None:
    """None unless the light shows it clearly."""
    delays_ms = np.arange(*parameters.delay_range_ms)
    cues = [
        (_fit_corneas(corneas, delays_ms, parameters), parameters.cornea_error_ms),
        (_fit_face(clips, delays_ms, parameters), parameters.face_error_ms),
    ]
    found = [(fit.ms, np.hypot(fit.margin_ms, NORMAL_95 * floor_ms)) for fit, floor_ms in cues if fit]
    if not found:
        return None
    found_ms, margins_ms = np.transpose(found)
    weights = margins_ms**-2
    mean_ms = np.average(found_ms, weights=weights)
    # Cues that differ by more than their errors allow show that those errors are too small.
    chi_squared = NORMAL_95**2 * weights @ (found_ms - mean_ms) ** 2
    uncertainty_ms = np.sqrt(max(1, chi_squared) / weights.sum())
    if not uncertainty_ms <= parameters.max_uncertainty_ms:  # Also where it is NaN.
        return None
    return Latency(float(mean_ms), "measured", float(uncertainty_ms))


def _fit_corneas(corneas: Sequence[Cornea], delays_ms: np.ndarray, parameters: LabelParameters) -> Delay | None:
    if not (corneas and (located := locate(corneas, delays_ms[::2], parameters.cornea, parameters.chance))):
        return None
    scores, precisions = map(np.concatenate, zip(*located, strict=True))
    terms = {timeline: _terms(timeline, parameters) for timeline in {cornea.timeline for cornea in corneas}}
    stimuli = np.hstack(
        [np.dstack([each.expected(term, delays_ms) for term in terms[each.timeline]]) for each in corneas]
    )
    scale = np.sqrt(precisions) + 1e-9
    runs = np.array([f"{cornea.clip} {run}" for cornea in corneas for run in cornea.time_ms // RUN_MS])
    return fit_delay(runs, scores / scale, stimuli * scale[:, None], [], delays_ms, parameters.outlier_scale)


def _fit_face(clips: Sequence[LitClip], delays_ms: np.ndarray, parameters: LabelParameters) -> Delay | None:
    """The surest fit, if any is beyond chance. Changes from frame to frame are fitted, which drops slow drift."""
    stride = sum(len(clip.frames) for clip in clips) // parameters.max_samples + 1
    steps = [_Steps(clip, np.array([clip.frames[:-1], clip.frames[1:]])[:, ::stride]) for clip in clips]
    runs = np.array([f"{each.clip.id} {run}" for each in steps for run in each.times_ms[0] // RUN_MS])
    if not len(runs):
        return None
    face, background, *pose = (np.concatenate([each.measured(name) for each in steps]) for name in SIGNALS)
    stimuli = np.hstack(
        [
            np.dstack([each.expected(term, delays_ms) for term in _terms(each.clip.timeline, parameters)])
            for each in steps
        ]
    )

    def is_clear(fit: Delay) -> bool:
        rivals_ms = fit.ms + SHIFTS_MS
        light = np.hstack([each.expected(each.clip.timeline.light, rivals_ms) for each in steps])[:, fit.samples]
        explained = (light @ fit.signal).clip(0) ** 2 / ((light**2).sum(axis=1) + 1e-12)
        return fit.evidence >= parameters.min_evidence and beats_chance(explained, light, parameters.chance)

    # The background shows what the camera's exposure did, unless the screen lights it as much as the face.
    fits = (
        fit_delay(runs, face, stimuli, nuisances, delays_ms, parameters.outlier_scale)
        for nuisances in (pose, [background, *pose])
    )
    return min(filter(is_clear, filter(None, fits)), key=lambda fit: fit.margin_ms, default=None)


@dataclass(frozen=True)
class _Steps:
    """Changes in a clip, from the frames in row 0 of `pairs` to those in row 1."""

    clip: LitClip
    pairs: np.ndarray

    @property
    def times_ms(self) -> np.ndarray:
        return self.clip.measured["time_ms"][self.pairs]

    def measured(self, name: str) -> np.ndarray:
        return np.diff(self.clip.measured[name][self.pairs].astype(float), axis=0)[0]

    def expected(self, shown: np.ndarray, delays_ms: np.ndarray) -> np.ndarray:
        """(delays, pairs), of a value with one entry for each row of the log."""
        before, after = np.interp(self.times_ms[:, None] - delays_ms[:, None], self.clip.timeline.time_ms, shown)
        return after - before


def _terms(timeline: Timeline, parameters: LabelParameters) -> list[np.ndarray]:
    """The screen's light, and three ways in which a camera distorts it that would otherwise pass for a delay."""
    light = timeline.light
    refresh_ms = max(1, np.median(np.diff(timeline.time_ms, prepend=timeline.time_ms[0])))
    tone_curve = timeline.luminance - light
    settled = pd.Series(light).ewm(com=parameters.settling_ms / refresh_ms, adjust=False).mean().to_numpy()
    band = parameters.codec_dead_band
    held_back = accumulate(np.diff(light).tolist(), lambda held, step: min(max(held + step, -band), band), initial=0.0)
    return [light, tone_curve, settled, np.fromiter(held_back, float)]
