"""A large part of a frame at a fraction of its resolution, without making all of its pixels first."""

from functools import lru_cache

import cv2
import numpy as np

from gazehatch.curator.media.captured import CapturedFrame
from gazehatch.curator.media.frame import Box, Frame, resample
from gazehatch.curator.media.planar import PlanarFrame
from gazehatch.curator.media.still import RgbFrame

FEATHER_SHARE = 0.25
"""Of a patch's shorter side. The lids begin about 0.3 from its edge, so the eye itself stays wholly sharp."""


def reduced_region(frame: Frame, wanted: Box, step: int) -> tuple[np.ndarray, np.ndarray] | None:
    """RGB pixels that each average `step` x `step` of the frame's, and the 3 x 3 map from the frame's pixels to them.

    `step` is a power of two. The region ends at the frame's edges, and is None if it lies wholly beyond them.
    """
    grid = 2 * step  # A video has one colour sample for 2 x 2 pixels.
    padded = Box(wanted.left - grid, wanted.top - grid, wanted.right + grid, wanted.bottom + grid)
    box = _aligned(padded.overlap(frame.bounds), grid)
    if box is None:
        return None
    if isinstance(frame, CapturedFrame):
        pixels = _composed(frame, box, step)
    elif isinstance(frame, PlanarFrame) and step > 1:
        pixels = frame.to_rgb(cv2.merge([_shrunk_plane(plane, frame, box, step) for plane in frame.planes]))
    elif isinstance(frame, RgbFrame):
        pixels = frame.to_rgb(_shrunk(frame.pixels[box.within(frame.bounds)], step))
    else:
        pixels = _shrunk(frame.region(box), step)
    x, y = (0.5 - np.array(box[:2])) / step - 0.5
    return pixels, np.array([[1 / step, 0, x], [0, 1 / step, y], [0, 0, 1]])


def _composed(frame: CapturedFrame, box: Box, step: int) -> np.ndarray:
    """The overview, with each sharp patch matched to its tone and faded in, so that no edge shows."""
    reduced = _divided(box, step)
    scale = np.divide(frame.overview.shape[1::-1], frame.bounds.size)
    to_overview = np.column_stack([np.diag(step * scale), (np.array(box[:2]) + step / 2) * scale - 0.5])
    pixels = resample(frame.overview, to_overview, reduced.size)
    for patch_box, patch in frame.patches:
        whole = _aligned(patch_box, step)
        if whole and (shared := whole.overlap(box)):
            sharp = _shrunk(patch[shared.within(patch_box)], step)
            soft = pixels[_divided(shared, step).within(reduced)]
            sharp = cv2.add(sharp, np.subtract(cv2.mean(soft), cv2.mean(sharp)))
            at_frame_edge = tuple(own == outer for own, outer in zip(patch_box, frame.bounds, strict=True))
            weights = _feather(_divided(whole, step).size, at_frame_edge)
            weights = weights[_divided(shared, step).within(_divided(whole, step))]
            soft[:] = cv2.blendLinear(sharp, soft, weights, 1 - weights)
    return pixels


@lru_cache(8)
def _feather(size: tuple[int, int], at_frame_edge: tuple[bool, ...]) -> np.ndarray:
    """Weights that rise smoothly from 0 at each edge, but for those that the patch shares with the frame."""
    ramps = []
    for axis, length in enumerate(size):
        rising = np.minimum((np.arange(length, dtype=np.float32) + 0.5) / (FEATHER_SHARE * min(size)), 1)
        rising = rising * rising * (3 - 2 * rising)
        ramps.append(np.maximum(rising, at_frame_edge[axis]) * np.maximum(rising[::-1], at_frame_edge[axis + 2]))
    return np.outer(ramps[1], ramps[0])


def _shrunk_plane(plane: np.ndarray, frame: Frame, box: Box, step: int) -> np.ndarray:
    """A colour plane may have half the frame's size along either side."""
    across, down = 1 + (plane.shape[1] < frame.width), 1 + (plane.shape[0] < frame.height)
    part = plane[box.top // down : box.bottom // down, box.left // across : box.right // across]
    return cv2.resize(_shrunk(part, step // max(across, down)), _divided(box, step).size, interpolation=cv2.INTER_AREA)


def _shrunk(view: np.ndarray, step: int) -> np.ndarray:
    """OpenCV copies a turned or flipped view first, so the stored pixels are shrunk and the result is turned."""
    if abs(view.strides[0]) < abs(view.strides[1]):
        return cv2.transpose(_shrunk(view.swapaxes(0, 1), step))
    for axis in (0, 1):
        if view.strides[axis] < 0:
            return cv2.flip(_shrunk(np.flip(view, axis), step), axis)
    for _ in range(step.bit_length() - 1):
        view = cv2.resize(view, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # Fast for halves only.
    return view


def _aligned(box: Box | None, grid: int) -> Box | None:
    """The largest box inside whose edges are multiples of `grid`."""
    if box is None:
        return None
    return box.overlap(Box(*(edge + -edge % grid for edge in box[:2]), *(edge - edge % grid for edge in box[2:])))


def _divided(box: Box, step: int) -> Box:
    return Box(*(edge // step for edge in box))
