"""Template matching on one cornea: weighted normalised cross-correlation with the screen's predicted reflection."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from gazehatch.curator.extractors.parameters.reflections import ReflectionParameters
from gazehatch.curator.extractors.reflections.cornea import IRIS_RADIUS, MIDDLE, SpecularImage
from gazehatch.curator.extractors.reflections.corneal_projection import CornealProjection

REACH = np.array([22, 28])
"""How far from the iris's centre a reflection's is looked for, in patch pixels."""
LEFT, TOP = (MIDDLE - REACH).tolist()
SEARCHED = np.s_[TOP:-TOP, LEFT:-LEFT]
LAMP_MARGIN = np.ones((5, 5), np.uint8)
"""A lamp's glow reaches about two patch pixels beyond it."""


@dataclass(frozen=True)
class Cornea:
    """One eye in one frame, and what the screen showed."""

    specular: SpecularImage
    projection: CornealProjection
    screen_light: np.ndarray


@dataclass(frozen=True)
class Match:
    """Maps over the searched positions."""

    correlation: np.ndarray
    gain: np.ndarray
    """The reflection's light as a share of the screen's, if it is there."""
    score: np.ndarray
    """The correlation, less for a brightness or a position that the screen's reflection would not have."""


def peak(score: np.ndarray) -> tuple[int, int]:
    """Row and column of the highest score."""
    return divmod(int(score.argmax()), score.shape[1])


def match(cornea: Cornea, gain: float, scale: float, parameters: ReflectionParameters) -> Match:
    """`gain` is the share of the screen's light that is expected back, and `scale` corrects the geometry's size."""
    projection, light = cornea.projection.scaled(scale), cornea.specular.light
    template = projection.template(cornea.screen_light)
    brightest = gain * float(template.max())
    weights = 1 / (cornea.specular.variance + ((parameters.model_error * brightest) ** 2 + parameters.sensor_noise**2))
    # What is far brighter than the screen could be is a lamp or a window.
    outshone = cv2.dilate(light, LAMP_MARGIN) > 2 * brightest + 0.01
    weights[outshone] = 1
    correlation, gains = _correlate(light, template - template.mean(), weights, parameters.sensor_noise)

    outline = (projection.size // 2 * 2 + 3).astype(int).tolist()
    # The part of a reflection that shows beside a lamp can look like another part.
    clear = np.clip(1.6 - 2 * cv2.blur(outshone.astype(np.float32), outline)[SEARCHED], 0, 1)
    score = correlation * gain_fit(gains, gain, parameters) * clear * position_prior(*projection.size.round().tolist())
    return Match(correlation, gains, score)


def _correlate(
    light: np.ndarray, template: np.ndarray, weights: np.ndarray, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """At each searched position, the weighted correlation of light and template, and the slope of one on the other."""
    height, width = template.shape

    def summed(image: np.ndarray) -> np.ndarray:
        return cv2.boxFilter(image, -1, (width, height), normalize=False, borderType=cv2.BORDER_CONSTANT)[SEARCHED]

    def filtered(image: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        padded = cv2.copyMakeBorder(image, height // 2, height // 2, width // 2, width // 2, cv2.BORDER_CONSTANT)
        return cv2.matchTemplate(padded[SEARCHED], kernel, cv2.TM_CCORR)

    weighted = weights * light
    count, light_sum, template_sum = summed(weights), summed(weighted), filtered(weights, template)
    covariance = filtered(weighted, template) - light_sum * template_sum / count
    template_variance = np.maximum(filtered(weights, template**2) - template_sum**2 / count, 1e-9)
    # A window with less in it than the sensor's noise holds nothing to correlate.
    light_variance = np.maximum(summed(weighted * light) - light_sum**2 / count, count * (0.1 * noise) ** 2)
    correlation = covariance / np.sqrt(template_variance * light_variance)
    return correlation.clip(-1, 1), np.maximum(covariance / template_variance, 1e-6)


def gain_fit(gains: np.ndarray, expected: float, parameters: ReflectionParameters) -> np.ndarray:
    """The log-normal likelihood of each gain, which is 1 at the expected one."""
    return np.exp(-0.5 * (np.log(gains / expected) / parameters.gain_tolerance) ** 2)


@lru_cache(maxsize=64)
def position_prior(*size: float) -> np.ndarray:
    """Whoever looks anywhere at the screen has its reflection near the middle of the iris."""
    across, down = (
        np.exp(-((np.maximum(np.abs(np.arange(-reach, reach + 1)) - 0.75 * extent - 0.15 * IRIS_RADIUS, 0) / 25) ** 2))
        for reach, extent in zip(REACH, size, strict=True)
    )
    return np.outer(down, across).astype(np.float32)


def calibrate_gain(probes: list[Cornea], scale: float, parameters: ReflectionParameters) -> float:
    """From a coarse grid. It depends on the room and on the screen's setting."""
    return max(_score(probes, gain, scale, parameters) for gain in parameters.starting_gains)[1]


def _score(probes: list[Cornea], gain: float, scale: float, parameters: ReflectionParameters) -> tuple[float, float]:
    """How well one gain explains the best match of every probe, and that gain."""
    matches = [match(probe, gain, scale, parameters) for probe in probes]
    correlations = np.array([each.correlation[peak(each.score)] for each in matches])
    gains = np.array([each.gain[peak(each.score)] for each in matches])
    found = float(np.median(gains))
    return float(np.mean(correlations * gain_fit(gains, found, parameters) ** 4)), found
