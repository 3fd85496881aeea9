"""A face's look as a vector, to tell people apart within one session. It is too weak to recognise anyone elsewhere."""

from collections.abc import Sequence

import cv2
import numpy as np

from gazehatch.curator.extractors.landmarks import Landmarks
from gazehatch.curator.extractors.parameters.faces import SignatureParameters
from gazehatch.curator.media.frame import resample

HALF_SIZE = (20, 48)
"""Width and height of half a flattened face, in samples about 3 mm apart."""
OVERSAMPLING = 3
EDGE_MARGIN = np.ones((11, 11), np.uint8)
"""Within 15 mm of the frame's edge the landmarks are guesses, so what is there counts as unseen."""
BRIDGE_ROW, MOUTH_ROW = 18, 36
"""Without a mouth to see, the landmarks squeeze the lower face, and only what is above the cheeks holds."""
LID_ROW, FOREHEAD_SPANS = 3, 0.36
"""The landmark grid's row just above the eyes, and how far its top row is above that, in eye spans."""
UNSEEN = -128
"""Stored for a sample that lies outside the frame on both sides of the face."""


def face_signature(rgb: np.ndarray, landmarks: Landmarks, parameters: SignatureParameters) -> bytes:
    """Local contrast of the face, flattened along its landmarks and folded down its middle.

    The contrast is Tan and Triggs's (2010), which little depends on the light. Folding cancels light from one side.
    """
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    grids = landmarks["half_grids"]
    # The forehead's landmarks slide with a fringe, a hat or a cut-off chin, so its height is set by the eyes' span.
    rises = grids[:LID_ROW] - grids[LID_ROW]
    height_px = np.linalg.norm(rises[0], axis=-1).mean()
    grids[:LID_ROW] = grids[LID_ROW] + rises * FOREHEAD_SPANS * landmarks.eye_span / (height_px + 1e-6)
    halves = grids[..., :2].astype(np.float32).swapaxes(0, 1)
    contrasts, seen = np.swapaxes([_contrast(grey, grid, parameters) for grid in halves], 0, 1)
    sides_seen = seen.sum(axis=0)
    folded = (contrasts * seen).sum(axis=0) / np.maximum(sides_seen, 1)
    return np.where(sides_seen > 0, np.round(127 * folded), UNSEEN).astype(np.int8).tobytes()


def as_vectors(signatures: Sequence[bytes]) -> np.ndarray:
    """One or more stored signatures as rows, with exactly 0 for what was not seen."""
    stored = np.frombuffer(b"".join(signatures), np.int8).reshape(len(signatures), -1)
    return np.where(stored == UNSEEN, 0, stored + np.float32(0.25))


class Gallery:
    """Views of a face, to compare others with."""

    def __init__(self, views: np.ndarray) -> None:
        self.views, self._squares, self._seen = views, views**2, (views != 0).astype(np.float32)

    def with_view(self, vector: np.ndarray, max_views: int) -> "Gallery":
        """A full gallery is thinned by half."""
        return Gallery(np.vstack([self.views[::2] if len(self.views) >= max_views else self.views, vector]))

    def distances(self, vectors: np.ndarray) -> np.ndarray:
        """From each row to each view: the distance between unit vectors, over the samples that both have."""
        energies = (vectors**2 @ self._seen.T) * ((vectors != 0).astype(np.float32) @ self._squares.T)
        return np.sqrt(np.maximum(2 - 2 * (vectors @ self.views.T) / np.sqrt(energies + 1e-9), 0))


def _contrast(grey: np.ndarray, grid: np.ndarray, parameters: SignatureParameters) -> tuple[np.ndarray, np.ndarray]:
    """Half a face's contrast from -1 to 1, and 1 where it lies in the frame."""
    rows, columns = grid.shape[:2]
    size = np.multiply(HALF_SIZE, OVERSAMPLING)
    to_grid = np.diag([columns - 1, rows - 1, 0])[:2] / (size[:, None] - 1)
    pixels = resample(np.ascontiguousarray(grid), to_grid, tuple(size))
    face = cv2.remap(grey, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    # In the logarithm, a change of exposure or an even light adds a constant.
    face = np.log(cv2.resize(face, HALF_SIZE, interpolation=cv2.INTER_AREA) + np.float32(parameters.black_level))
    fine, coarse = (cv2.GaussianBlur(face, (0, 0), sigma) for sigma in parameters.band_sigmas)
    middles = np.ascontiguousarray(pixels[1::OVERSAMPLING, 1::OVERSAMPLING])
    seen = cv2.erode(cv2.inRange(middles, np.zeros(2), np.array(grey.shape[::-1]) - 1.0), EDGE_MARGIN)
    if not seen[MOUTH_ROW, 0]:
        seen[BRIDGE_ROW:] = 0
    typical = cv2.mean(np.abs(fine - coarse), seen)[0]
    return np.tanh((fine - coarse) / (2 * typical + 1e-6)), seen / np.float32(255)
