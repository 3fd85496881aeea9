"""The screen's light as the corneas mirror it, frame by frame.

The reflection covers a fiftieth of a cornea patch, among lamps and lashes that are far brighter. So it is first
located, as the spot whose changes follow the screen's at some delay, and only that spot's light is used.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazehatch.curator.extractors.reflections.background import GRID_IRIS_RADIUS, remove_background
from gazehatch.curator.labels.chance import SHIFTS_MS, ChanceParameters, beats_chance
from gazehatch.curator.labels.parameters import CorneaParameters
from gazehatch.curator.labels.timeline import Timeline

SPOTS = np.linspace(-0.42, 0.42, 15)
"""Where the reflection's centre is looked for along each axis, in iris radii from the iris's centre."""
MAX_LOG_RATIO = 80
"""Its exponential still fits in 32 bits."""
PRIOR_FRAMES = 4
"""A stretch's noise is measured, as if it also had this many frames with the noise that their weights predict."""


@dataclass(frozen=True)
class Cornea:
    """One eye over some seconds. Each frame is taken less its background, which `operator` makes of other frames."""

    clip: str
    timeline: Timeline
    time_ms: np.ndarray
    operator: np.ndarray
    scores: np.ndarray
    """(frames, spots): the weighted light under a reflection at each spot."""
    precisions: np.ndarray
    """(frames, spots): the score that a unit of light there would give, which is also the score's variance."""

    @classmethod
    def of(
        cls,
        clip: str,
        timeline: Timeline,
        time_ms: np.ndarray,
        patches: list[bytes],
        size: np.ndarray,
        parameters: CorneaParameters,
    ) -> "Cornea":
        """The reflection's `size` across and down is in iris radii."""
        changes = remove_background(patches, time_ms, parameters.background)
        side = changes.residuals.shape[-1]
        offsets = (np.arange(side) - (side - 1) / 2) / GRID_IRIS_RADIUS - SPOTS[:, None]
        across, down = (
            np.exp(-0.5 * offsets**2 / (each**2 / 12 + parameters.blur**2)).astype(np.float32) for each in size
        )
        scores = down @ (changes.weights * changes.residuals) @ across.T
        precisions = down**2 @ changes.weights @ across.T**2
        return cls(
            clip,
            timeline,
            time_ms,
            changes.operator,
            *(each.reshape(len(time_ms), -1) for each in (scores, precisions)),
        )

    def expected(self, shown: np.ndarray, delays_ms: np.ndarray) -> np.ndarray:
        """(delays, frames): what a value with one entry for each row of the log would leave in these frames."""
        return np.interp(self.time_ms - delays_ms[:, None], self.timeline.time_ms, shown) @ self.operator.T


def locate(
    corneas: Sequence[Cornea], delays_ms: np.ndarray, parameters: CorneaParameters, chance: ChanceParameters
) -> list[tuple[np.ndarray, np.ndarray]] | None:
    """Each cornea's scores and precisions at its reflection's spot. None unless the log clearly explains them.

    One delay and one gain serve all corneas. The spot may differ between stretches, since the eyes move.
    """
    pairs = [(cornea, _stretches(cornea.time_ms, parameters.stretch_ms)) for cornea in corneas]

    def evidence_of(gains: np.ndarray, delays_ms: np.ndarray) -> np.ndarray:
        """(gains, all stretches, delays): the log likelihood ratio of a reflection at any spot, against none."""
        ratios = [_ratios(*pair, gains, delays_ms, parameters).sum(axis=-1) for pair in pairs]
        return np.log(np.concatenate(ratios, axis=1) + parameters.hidden_share)

    gains = np.array(parameters.gains, np.float32)
    evidence = evidence_of(gains, delays_ms)
    gain, delay = np.unravel_index(evidence.sum(axis=1).argmax(), (len(gains), len(delays_ms)))

    middles_ms = np.concatenate([each @ cornea.time_ms / each.sum(axis=1) for cornea, each in pairs])
    clips = np.concatenate([np.full(len(each), cornea.clip) for cornea, each in pairs])
    is_elsewhere = (np.abs(middles_ms - middles_ms[:, None]) > 0.4 * parameters.stretch_ms) | (clips != clips[:, None])
    if (is_elsewhere @ evidence[gain, :, delay]).min() < parameters.min_evidence:
        return None
    rivals_ms = delays_ms[delay] + SHIFTS_MS
    light = np.hstack([cornea.expected(cornea.timeline.light, rivals_ms) for cornea in corneas])
    if not beats_chance(evidence_of(gains[[gain]], rivals_ms)[0].sum(axis=0), light, chance):
        return None

    located = []
    for cornea, stretches in pairs:
        ratios = _ratios(cornea, stretches, gains[[gain]], delays_ms[[delay]], parameters)[0, :, 0]
        chances = stretches.T @ (ratios / (ratios.sum(axis=1, keepdims=True) + parameters.hidden_share))
        located.append(((chances * cornea.scores).sum(axis=1), (chances * cornea.precisions).sum(axis=1)))
    return located


def _stretches(time_ms: np.ndarray, length_ms: float) -> np.ndarray:
    """(stretches, frames): triangular windows that overlap by half, so that each frame's weights add up to 1."""
    step_ms = length_ms / 2
    steps = (time_ms - time_ms[0]) / step_ms
    middles = np.unique([np.floor(steps), np.ceil(steps)])
    return (1 - np.abs(steps - middles[:, None])).clip(0).astype(np.float32)


def _ratios(
    cornea: Cornea, stretches: np.ndarray, gains: np.ndarray, delays_ms: np.ndarray, parameters: CorneaParameters
) -> np.ndarray:
    """(gains, stretches, delays, spots): the likelihood ratio of a Student regression, with each spot's prior."""
    light = cornea.expected(cornea.timeline.light, delays_ms).astype(np.float32)
    matched = (stretches[:, None] * light) @ cornea.scores
    expected = (stretches[:, None] * light**2) @ cornea.precisions + 1e-9
    squares = (stretches @ (cornea.scores**2 / cornea.precisions) + PRIOR_FRAMES)[:, None]
    gain = gains[:, None, None, None]
    gain = np.clip(matched / expected, gain / parameters.gain_tolerance, gain * parameters.gain_tolerance)
    explained = gain * (2 * matched - gain * expected) / squares
    prior = -0.5 * np.add.outer(SPOTS**2, SPOTS**2).ravel().astype(np.float32) / parameters.spot_spread**2
    frames = stretches.sum(axis=1)[:, None, None] + PRIOR_FRAMES
    prior += np.log((1 - parameters.hidden_share) / np.exp(prior).sum())
    return np.exp(np.minimum(prior - frames / 2 * np.log1p(-np.minimum(explained, 0.9999)), MAX_LOG_RATIO))
