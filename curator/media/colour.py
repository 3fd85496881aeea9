"""From a video's Y'CbCr, in any standard, to the sRGB that everything else assumes.

Colour standards are known by their numbers in ITU-T H.273, which FFmpeg uses too. HDR follows ITU-R BT.2100 for its
curves and BT.2408 for its reference white. HLG is converted in scene light, as BT.2408 does to match cameras: no
display's gamma is applied, so light that adds up in the eye still adds up once sRGB's curve is undone.
"""

from collections.abc import Callable
from functools import cache, reduce

import cv2
import numpy as np

Conversion = Callable[[np.ndarray], np.ndarray]
"""From three channels a pixel to 8-bit sRGB."""

PQ, HLG = 16, 18
RGB = 0
BT601_WEIGHTS = (0.299, 0.114)
RED_AND_BLUE_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}
"""By the matrix's number: BT.709 and BT.2020."""

BT2020, DISPLAY_P3, UNSPECIFIED = 9, 12, 2
SRGB_PRIMARIES = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
WIDE_PRIMARIES = {
    BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    DISPLAY_P3: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}
D65 = (0.3127, 0.3290)

HLG_REFERENCE_WHITE, PQ_REFERENCE_WHITE_NITS = 0.75, 203
KNEE = 0.5
"""In HDR, light above this share of white is compressed, since phones expose up to five times white."""
BRIGHTEST = 8
"""In whites. The tables end here."""
TOP = 2**16 - 1


def is_plain(transfer: int, primaries: int) -> bool:
    """Whether a matrix alone makes it sRGB."""
    return transfer not in (PQ, HLG) and primaries not in WIDE_PRIMARIES


@cache
def to_srgb(matrix: int, full_range: bool, transfer: int, primaries: int, bits: int) -> Conversion:
    """A plain standard takes 8 bits. The others take 16-bit numbers of which the low `bits` are used."""
    is_hdr = transfer in (PQ, HLG)
    to_signal = _to_signal(BT2020 if is_hdr and matrix == UNSPECIFIED else matrix, full_range, bits)
    if is_plain(transfer, primaries):
        return lambda pixels: cv2.transform(pixels, 255 * to_signal)

    levels = np.linspace(0, 1, TOP + 1)
    light = {HLG: _hlg_light, PQ: _pq_light}.get(transfer, _srgb_light)(levels)
    scale = BRIGHTEST if is_hdr else 1
    to_light = (TOP * np.minimum(light / scale, 1)).round().astype(np.uint16)
    to_gain = (_compress(scale * levels) / np.maximum(levels, 1 / TOP)).astype(np.float32)
    to_grey_level = (255 * _srgb_signal(levels)).round().astype(np.uint8)
    source = WIDE_PRIMARIES.get(BT2020 if primaries == UNSPECIFIED else primaries, SRGB_PRIMARIES)
    to_primaries = np.linalg.solve(_to_xyz(SRGB_PRIMARIES), _to_xyz(source))

    def convert(pixels: np.ndarray) -> np.ndarray:
        linear = cv2.transform(to_light.take(cv2.transform(pixels, TOP * to_signal)), to_primaries)
        if is_hdr:  # One gain for all three channels keeps a bright colour's hue and saturation.
            gain = to_gain.take(reduce(cv2.max, cv2.split(linear)))
            linear = cv2.multiply(linear, cv2.merge([gain] * 3), dtype=cv2.CV_16U)
        return to_grey_level.take(linear)

    return convert


def _to_signal(matrix: int, full_range: bool, bits: int) -> np.ndarray:
    """The affine map from stored Y'CbCr to R'G'B' between 0 and 1."""
    if matrix == RGB:
        return np.eye(3, 4) / (2**bits - 1)
    red, blue = RED_AND_BLUE_WEIGHTS.get(matrix, BT601_WEIGHTS)
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
    step = 2 ** (bits - 8)
    black, spans = (0, np.full(3, 2**bits - 1)) if full_range else (16, step * np.array([219, 224, 224]))
    linear = np.linalg.inv(to_yuv) / spans
    return np.column_stack([linear, -step * linear @ (black, 128, 128)])


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> np.ndarray:
    x, y = np.transpose([*primaries, D65])
    xyz = np.array([x, y, 1 - x - y]) / y
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3])


def _hlg_light(signal: np.ndarray) -> np.ndarray:
    """The inverse of BT.2100's HLG OETF, in reference whites."""
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    signal = np.append(signal, HLG_REFERENCE_WHITE)
    light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    return light[:-1] / light[-1]


def _pq_light(signal: np.ndarray) -> np.ndarray:
    """BT.2100's PQ EOTF, in reference whites."""
    m1, m2, c1, c2, c3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
    root = signal ** (1 / m2)
    return 10_000 * (np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1) / PQ_REFERENCE_WHITE_NITS


def _srgb_light(signal: np.ndarray) -> np.ndarray:
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _srgb_signal(light: np.ndarray) -> np.ndarray:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def _compress(light: np.ndarray) -> np.ndarray:
    """Reinhard's curve above the knee, which it joins smoothly."""
    excess = np.maximum(light - KNEE, 0)
    return np.minimum(light, KNEE) + excess / (1 + excess / (1 - KNEE))
