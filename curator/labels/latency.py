"""A session's camera latency, from the screens' light on the face and in the corneas.

Each cue is fitted on its own, so that one can contradict the other. They are combined by inverse variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

import numpy as np
import pandas as pd

from gazehatch.curator.labels.delay_fit import fit_delay
from gazehatch.curator.labels.parameters import LABELS, SIGNALS, LabelParameters
from gazehatch.curator.labels.timeline import Timeline


@dataclass(frozen=True)
class Latency:
    ms: float = LABELS.default_latency_ms
    uncertainty_ms: float | None = None
    source: Literal["default", "measured", "stated", "none"] = "default"


def estimate_latency(
    clips: Sequence[tuple[Timeline, dict[str, np.ndarray]]],
    stated_ms: float | None = None,
    parameters: LabelParameters = LABELS,
) -> Latency:
    """The latency from each clip's timeline and `LIGHT_COLUMNS`, or the default unless the light shows it clearly."""
    if stated_ms is not None:
        return Latency(stated_ms, source="stated")
    default, delays_ms = Latency(parameters.default_latency_ms), np.arange(*parameters.delay_range_ms)
    if not clips:
        return default
    stride = sum(len(light["time_ms"]) for _, light in clips) // parameters.max_samples + 1
    screens, signals = zip(
        *(_steps(timeline, light, stride, delays_ms, parameters) for timeline, light in clips), strict=True
    )
    stimuli = np.concatenate(screens, axis=1)
    cornea, face, background, *pose = np.concatenate(signals, axis=1)

    def estimates(signal: np.ndarray, floor_ms: float, *nuisance_sets: list[np.ndarray]) -> list[tuple[float, float]]:
        """The error and the delay of the surest fit, if any is beyond chance."""
        fits = (
            fit_delay(signal, stimuli, nuisances, delays_ms, parameters.outlier_scale) for nuisances in nuisance_sets
        )
        clear = [fit for fit in fits if fit and fit.evidence >= parameters.min_evidence]
        return sorted((np.hypot(fit.error_ms, floor_ms), fit.ms) for fit in clear)[:1]

    # The background shows what the camera's exposure did, unless the screen lights it as much as the face.
    found = estimates(cornea, parameters.cornea_error_ms, [])
    found += estimates(face, parameters.face_error_ms, pose, [background, *pose])
    if not found:
        return default
    errors_ms, found_ms = np.transpose(found)
    weights = errors_ms**-2
    mean_ms = np.average(found_ms, weights=weights)
    # Cues that differ by more than their errors allow show that those errors are too small.
    uncertainty_ms = np.sqrt(max(1, weights @ (found_ms - mean_ms) ** 2) / weights.sum())
    if not uncertainty_ms <= parameters.max_uncertainty_ms:  # Also where it is NaN.
        return default
    return Latency(float(mean_ms), float(uncertainty_ms), "measured")


def _steps(
    timeline: Timeline, light: dict[str, np.ndarray], stride: int, delays_ms: np.ndarray, parameters: LabelParameters
) -> tuple[np.ndarray, np.ndarray]:
    """Changes from frame to frame, which drop slow drift: the screen's at each delay, and the measured ones."""
    time_ms = light["time_ms"]
    repeated = light["picture_change"] < parameters.min_image_change
    fresh = np.flatnonzero(
        ~repeated & (time_ms >= timeline.time_ms[0] + parameters.lead_in_ms) & (time_ms <= timeline.time_ms[-1])
    )
    pairs = np.array([fresh[:-1], fresh[1:]])[:, ::stride]
    moments_ms = time_ms[pairs][:, None] - delays_ms[:, None]
    terms = _terms(timeline, parameters)
    before, after = np.stack([np.interp(moments_ms, timeline.time_ms, term) for term in terms], axis=-1)
    signals = np.array([light[name] for name in SIGNALS], float)[:, pairs]
    return after - before, signals[:, 1] - signals[:, 0]


def _terms(timeline: Timeline, parameters: LabelParameters) -> list[np.ndarray]:
    """The screen's light, and three ways in which a camera distorts it that would otherwise pass for a delay."""
    light = timeline.light
    refresh_ms = max(1, np.median(np.diff(timeline.time_ms, prepend=timeline.time_ms[0])))
    tone_curve = timeline.luminance - light
    settled = pd.Series(light).ewm(com=parameters.settling_ms / refresh_ms, adjust=False).mean().to_numpy()
    band = parameters.codec_dead_band
    held_back = accumulate(np.diff(light).tolist(), lambda held, step: min(max(held + step, -band), band), initial=0.0)
    return [light, tone_curve, settled, np.fromiter(held_back, float)]
