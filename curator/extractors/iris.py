"""The iris's edge (the limbus) to a fraction of a pixel: edges along rays, and a robust ellipse through them.

The limbus looks flatter when the person looks down the screen, and the lids hide its top and bottom. A circle through
what is left would move the centre up or down, so the flattening is fitted too. The fit is iteratively reweighted least
squares with Geman-McClure weights and a Gaussian prior, which is what the eye network and the mesh say.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from gazehatch.curator.extractors.eye_network import EyeEstimate
from gazehatch.curator.extractors.eye_roi import EyeRoi
from gazehatch.curator.extractors.parameters.measurement import IrisParameters

RAY_STEP = np.radians(3)
_side = np.arange(np.radians(-60), np.radians(76), RAY_STEP)
ANGLES = np.concatenate([_side, np.pi - _side])
"""The rays' directions, from high on each side to near the bottom."""
RAYS = np.exp(1j * ANGLES).astype(np.complex64)
SELDOM_HIDDEN = np.abs(RAYS.imag - 0.1) < 0.75
"""The rays that point sideways, which start the fit."""
STEPS = np.linspace(-1, 1, 21, dtype=np.float32)
"""Samples along a ray, as shares of the band around the ellipse."""
SIGMAS_PER_ERROR = 1.25
"""A standard deviation over a mean absolute error."""

# An ellipse is x, y, mean radius, flattening and slant, in iris radii. It is linear in all five.
TERMS = np.column_stack([RAYS.real, RAYS.imag, np.ones(len(RAYS)), np.cos(2 * ANGLES), np.sin(2 * ANGLES)])


@dataclass(frozen=True)
class IrisEllipse:
    """In the coordinates of its `EyeRoi`."""

    centre: complex
    half_width: float
    half_height: float
    confidence: float


def fit_iris(roi: EyeRoi, estimate: EyeEstimate, mesh_centre: complex, parameters: IrisParameters) -> IrisEllipse:
    """Where the edges say little, as at a low resolution, the result stays at the estimates, with a low confidence."""
    ellipse, prior_precision = _prior(roi, estimate, mesh_centre, parameters)
    prior_pull = prior_precision @ ellipse
    # On an iris a few pixels wide, the lids' blur bends every edge.
    min_scatter = 0.002 + 1.5 * roi.pixel**2
    scatter = max(0.02, min_scatter)
    for first in (True, False):
        offsets, quality = _find_edges(roi, ellipse, parameters.edge_band)
        edges = TERMS @ ellipse + offsets
        weights = quality * (SELDOM_HIDDEN if first else _robust_weights(offsets, parameters.outlier_sigmas * scatter))
        for _ in range(3):
            weighted = TERMS.T * (weights / (parameters.rays_per_error * scatter**2))
            covariance = cv2.invert(weighted @ TERMS + prior_precision, flags=cv2.DECOMP_CHOLESKY)[1]
            ellipse = covariance @ (weighted @ edges + prior_pull)
            residuals = edges - TERMS @ ellipse
            scatter = max(min_scatter, 1.25 * (weights @ np.abs(residuals)) / (weights.sum() + 1e-6))
            weights = quality * _robust_weights(residuals, parameters.outlier_sigmas * scatter)
    x, y, radius, flattening, _ = ellipse.tolist()
    # A fit that may have started further off than it searches can lock onto other edges, however well they agree.
    variance = covariance[0, 0] + covariance[1, 1] + max(estimate.centre_error - parameters.edge_band, 0) ** 2
    confidence = 1 / (1 + variance / parameters.half_confidence_error**2)
    return IrisEllipse(complex(x, y), radius + flattening, radius - flattening, float(confidence))


def _prior(
    roi: EyeRoi, estimate: EyeEstimate, mesh_centre: complex, parameters: IrisParameters
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the precision matrix of the ellipse, from the network's estimate and the mesh's."""
    of_network, of_mesh = (np.array([roi.from_frame(each)]).view(float) for each in (estimate.centre, mesh_centre))
    network = (SIGMAS_PER_ERROR * roi.pixel * np.array(estimate.errors_px)) ** -2
    mesh = 1 / (parameters.mesh_centre_sigma**2 + (parameters.glared_mesh_sigma * estimate.glare**2) ** 2)
    centre = (network * of_network + mesh * of_mesh) / (network + mesh)
    # Where the two disagree by more than their errors allow, one is wrong, and the centre is that much less sure.
    surprise = np.maximum((of_network - of_mesh) ** 2 / (1 / network + 1 / mesh), 1)
    precision = [*(network + mesh) / surprise, *np.array([parameters.radius_sigma, *parameters.shape_sigma]) ** -2]
    return np.array([*centre, roi.pixel * estimate.radius_px, parameters.flattening_mean, 0]), np.diag(precision)


def _robust_weights(residuals: np.ndarray, scale: float) -> np.ndarray:
    return (1 + (residuals / scale) ** 2) ** -2


def _find_edges(roi: EyeRoi, ellipse: np.ndarray, band: float) -> tuple[np.ndarray, np.ndarray]:
    """For each ray, how far outside the ellipse its edge is, and from 0 to 1 how much that looks like the sclera's."""
    steps = STEPS * np.float32(max(band, 1.5 * roi.pixel))
    radii = (TERMS[:, 2:] @ ellipse[2:]).astype(np.float32)
    levels = roi.sample(complex(*ellipse[:2]) + RAYS[:, None] * (radii[:, None] + steps))
    slopes = levels[:, 2:] - levels[:, :-2]
    steepest = slopes[:, 2:-2].max(axis=1)
    crest = np.maximum(slopes - steepest[:, None] / 2, 0) + 1e-6
    offsets = crest @ steps[1:-1] / crest.sum(axis=1)

    # Each side is judged against its own best rays, since light seldom falls evenly.
    strengths = np.stack([steepest, levels[:, -2] - levels[:, 1]])
    best = np.sort((strengths * SELDOM_HIDDEN).reshape(2, 2, -1))[..., -6:-5]
    shares = (strengths.reshape(2, 2, -1) / np.maximum(best, 0.1)).min(axis=0)
    quality = np.minimum(np.maximum(2.5 * shares - 1, 0), 1)
    # An edge that runs across the ellipse is a lid's, and so, in part, is that of the ray beside it.
    by_side = offsets.reshape(2, -1)
    quality[:, 1:-1] *= np.abs(by_side[:, 2:] - by_side[:, :-2]) < RAY_STEP
    return offsets, cv2.erode(quality, np.ones((1, 3), np.uint8)).ravel()
