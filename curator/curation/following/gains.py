"""How far rough gaze moves for each degree that the target does, and what that says about following.

Results are indexed by cue, axis and group of samples. A gain's sign is never fitted away: a log that runs the wrong
way has a negative one.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gazehatch.curator.curation.following.samples import MESH, Series

LEAST_GAIN = np.array([[0.4, 0.3], [0.4, 0.15]])[..., None]
MOST_GAIN = 3.0
"""The range of an eye that follows. In a small image the eye corners rise and sink with the iris, hence the 0.15."""
USUAL_GAIN = 2 * LEAST_GAIN
"""What a webcam shows of most eyes."""
UNKNOWN_SCALE = 3.0
"""How much wider that range is without the screen's size: a pixel is guessed at 0.2 mm, and may be 0.06 or 0.6."""
DRIFT_DEG = np.array([[0.6, 1.5], [0.6, 1.0]])[..., None]
"""The standard deviation of a cue's slow wander that runs along with the target by chance."""
MIN_SIGNAL_TO_NOISE = np.array([0.8, 0.5])[:, None]
"""Explained over unexplained movement, across and up: correlations of 0.62 and 0.45."""
STANDARD_ERRORS = 2.5
MIN_SPREAD_DEG = 1.0
"""A target with a smaller standard deviation counts as at rest on that axis."""
MIN_SAMPLES = 4
MIN_NOISE_DEG = 0.05
ROUNDS = 3
DEVIATIONS_PER_MEAN_MISS = 1.4
"""It is 1.25 for normal noise, and more here because the weights discount the larger misses."""


@dataclass(frozen=True)
class Gains:
    gain: np.ndarray
    """NaN where the target rests or the cue is missing."""
    spread_deg: np.ndarray
    """The target's standard deviation."""
    noise_deg: np.ndarray
    """A robust standard deviation of the cue about the fitted line."""
    independent: np.ndarray
    """How many independent samples the correlated ones are worth."""
    weights: np.ndarray
    """Of each sample: near 1 on the line, and near 0 far from it."""

    @property
    def signal_to_noise(self) -> np.ndarray:
        return self.gain * self.spread_deg / self.noise_deg

    @property
    def upper_limit(self) -> np.ndarray:
        """The largest gain that noise and drift could be hiding."""
        variance = self.noise_deg**2 / self.independent + DRIFT_DEG**2
        return self.gain + STANDARD_ERRORS * np.sqrt(variance) / self.spread_deg

    def is_evidence(self, scale: float) -> np.ndarray:
        """A physically possible gain that noise does not explain. `scale` is how far the degrees may be off."""
        needed = np.maximum(MIN_SIGNAL_TO_NOISE, STANDARD_ERRORS / np.sqrt(self.independent))
        return (self.gain >= LEAST_GAIN / scale) & (self.gain <= MOST_GAIN * scale) & (self.signal_to_noise >= needed)

    def is_against(self, scale: float) -> np.ndarray:
        """What would be evidence for the mirrored log."""
        return replace(self, gain=-self.gain).is_evidence(scale)

    def runs_backward(self, usual_gain: np.ndarray) -> np.ndarray:
        """Where the mesh went the wrong way, and surely not as usual. A webcam's corners do that by themselves."""
        return ((self.gain < 0) & (self.upper_limit < usual_gain))[MESH]

    def without_contradicted(self, scale: float) -> Self:
        """Without the corners wherever the mesh clearly went the other way, and further."""
        mesh_gain = np.where(self.is_evidence(scale) | self.is_against(scale), self.gain, 0)[MESH]
        contradicted = (self.gain * mesh_gain < 0) & (np.abs(mesh_gain) > np.abs(self.gain))
        return replace(self, gain=np.where(contradicted, np.nan, self.gain))


def fit_gains(samples: Series, *, by_clip: bool = False, within_clips: bool = False) -> Gains:
    """Robust lines, by iteratively reweighted least squares with Cauchy weights.

    There is one for the session, or one `by_clip`. With `within_clips` they share a slope but not an offset, so that a
    change of posture between clips is no noise.
    """
    count, whole = len(samples), np.zeros(1, int)
    starts = samples.clip_starts if by_clip else whole
    offset_starts = samples.clip_starts if by_clip or within_clips else whole
    known = np.isfinite(samples.gaze)
    gaze, weights = np.where(known, samples.gaze, 0), known.astype(float)

    def mean(values: np.ndarray, starts: np.ndarray = starts) -> np.ndarray:
        return np.add.reduceat(weights * values, starts, axis=-1) / (np.add.reduceat(weights, starts, axis=-1) + 1e-9)

    def each(values: np.ndarray, starts: np.ndarray = starts) -> np.ndarray:
        return np.repeat(values, np.diff(starts, append=count), axis=-1)

    for _ in range(ROUNDS):
        asked, seen = (values - each(mean(values, offset_starts), offset_starts) for values in (samples.target, gaze))
        spread_deg = np.sqrt(mean(asked**2)) + 1e-9
        gain = mean(asked * seen) / spread_deg**2
        residuals = seen - each(gain) * asked
        noise_deg = np.maximum(DEVIATIONS_PER_MEAN_MISS * mean(np.abs(residuals)), MIN_NOISE_DEG)
        weights = known * cauchy_weights(residuals, each(noise_deg))

    sample_count = np.add.reduceat(known, starts, axis=-1, dtype=int)
    independent = independent_count(weights * residuals, starts, sample_count)
    # However long a marker is looked at, it is one observation.
    independent = np.minimum(independent, np.maximum(np.add.reduceat(samples.new_target, starts, dtype=int), 1))
    gain[(spread_deg < MIN_SPREAD_DEG) | (sample_count < MIN_SAMPLES)] = np.nan
    return Gains(gain, spread_deg, noise_deg, independent, weights)


def cauchy_weights(residuals: np.ndarray, noise_deg: np.ndarray) -> np.ndarray:
    """For iteratively reweighted least squares. A miss of twice the noise counts half."""
    return 1 / (1 + (residuals / (2 * noise_deg)) ** 2)


def independent_count(residuals: np.ndarray, starts: np.ndarray, count: np.ndarray | int) -> np.ndarray:
    """The effective sample size of each group, from its residuals' correlation with their neighbours, as for AR(1)."""
    products = np.add.reduceat(residuals * np.roll(residuals, 1, axis=-1), starts, axis=-1)
    correlation = (products / (np.add.reduceat(residuals**2, starts, axis=-1) + 1e-9)).clip(0, 1)
    return np.maximum(count * (1 - correlation) / (1 + correlation), 2)
