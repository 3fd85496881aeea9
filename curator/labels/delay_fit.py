"""The delay at which a known stimulus best explains a measured signal, and how sure that is."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

REWEIGHTINGS = 3
MIN_SAMPLES_PER_TERM = 4
CONFIDENCE = 0.95
CLIPPED_SHARE = 0.03
RIVAL_CHI_SQUARED = 4
"""A delay within two standard errors of the best fits about as well."""


@dataclass(frozen=True)
class Delay:
    ms: float
    margin_ms: float
    """The error stays within this with the probability `CONFIDENCE`."""
    evidence: float
    """The stimulus's effect, in its standard errors."""
    samples: np.ndarray
    """Which samples were known."""
    signal: np.ndarray
    """Those samples less what the other terms explain, with the rare extreme ones clipped."""


def fit_delay(
    runs: np.ndarray,
    signal: np.ndarray,
    stimuli: np.ndarray,
    nuisances: list[np.ndarray],
    delays_ms: np.ndarray,
    outlier_scale: float,
) -> Delay | None:
    """Robust least squares at each delay, then one Gauss-Newton step from the best.

    `stimuli` is (delays, samples, terms), and its first term must raise the signal. `nuisances` may move it too.
    Samples with the same number in `runs` may share their errors.
    None where there are too few samples, or the best delay is at an end of the range.
    """
    known = np.flatnonzero(np.isfinite([signal, *nuisances]).all(axis=0))
    terms = np.dstack([stimuli, *(np.broadcast_to(nuisance, stimuli.shape[:2]) for nuisance in nuisances)])
    signal, terms = signal[known], terms[:, known]
    if len(signal) < MIN_SAMPLES_PER_TERM * terms.shape[2] or not signal.any():
        return None

    weights = _weights(signal, outlier_scale)
    for _ in range(REWEIGHTINGS):
        weighted = (terms * weights[:, None]).transpose(0, 2, 1)
        moments = weighted @ signal
        effects = (np.linalg.solve(weighted @ terms + 1e-12 * np.eye(terms.shape[2]), moments[..., None]))[..., 0]
        explained = (effects * moments).sum(axis=1) * (effects[:, 0] > 0)
        best = int(explained.argmax())
        residuals = signal - terms[best] @ effects[best]
        weights = _weights(residuals, outlier_scale)
    if not 0 < best < len(delays_ms) - 1:
        return None

    slope = (terms[best + 1] - terms[best - 1]) @ effects[best] / (delays_ms[best + 1] - delays_ms[best - 1])
    jacobian = np.column_stack([terms[best], slope]) * np.sqrt(weights)[:, None]
    influence, residuals = np.linalg.pinv(jacobian), residuals * np.sqrt(weights)
    step = influence @ residuals
    residuals -= jacobian @ step
    runs = np.unique(runs[known], return_inverse=True)[1]
    errors = _standard_errors(influence, residuals, (jacobian * influence.T).sum(axis=1), runs)
    evidence = effects[best, 0] / (errors[0] + 1e-12)

    own = signal - terms[best, :, 1:] @ effects[best, 1:]
    own = own.clip(*np.quantile(own, [CLIPPED_SHARE, 1 - CLIPPED_SHARE]))

    # Hard cuts between two samples fit a whole stretch of delays alike, which the slope at one of them cannot tell.
    rivals_ms = delays_ms[explained >= explained[best] - RIVAL_CHI_SQUARED * residuals.var()]
    if len(rivals_ms) > 2 and rivals_ms.std() > 1.5 * errors[-1]:
        return Delay(rivals_ms.mean(), (np.ptp(rivals_ms) + delays_ms[1] - delays_ms[0]) / 2, evidence, known, own)
    # An error that rests on a few dissolves is itself unsure: Student's t, with Satterthwaite's degrees of freedom.
    shares = np.bincount(runs, influence[-1] ** 2)
    freedom = shares.sum() ** 2 / (shares @ shares + 1e-300)
    return Delay(delays_ms[best] + step[-1], stdtrit(freedom, (1 + CONFIDENCE) / 2) * errors[-1], evidence, known, own)


def _standard_errors(
    influence: np.ndarray, residuals: np.ndarray, leverage: np.ndarray, runs: np.ndarray
) -> np.ndarray:
    """Jackknife errors over single samples or runs, whichever is worse, so that one lucky dissolve proves nothing."""
    left_out = influence / (1 - np.minimum(leverage, 0.99))
    singly = left_out * np.maximum(np.abs(residuals), np.median(np.abs(residuals)))
    in_runs = [np.bincount(runs, each) for each in left_out * residuals]
    return np.maximum(np.linalg.norm(singly, axis=1), np.linalg.norm(in_runs, axis=1))


def _weights(residuals: np.ndarray, scale: float) -> np.ndarray:
    """Cauchy weights for iteratively reweighted least squares."""
    sizes = np.abs(residuals)
    return 1 / (1 + (sizes / (scale * max(np.median(sizes), sizes.mean() / 10) + 1e-12)) ** 2)
