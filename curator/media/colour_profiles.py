"""From a photograph's colour profile to sRGB. Phones save Display P3, which looks pale when it is taken for sRGB."""

import io
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from gazehatch.curator.media.colour import RGB, Conversion, is_plain, to_srgb

MAX_COLORANT_ERROR = 0.005
"""In XYZ. A colour profile this close to sRGB is one of its many copies."""


def from_profile(image: Image.Image) -> Conversion:
    """A missing or damaged profile is taken for sRGB."""
    return _from_nclx(image.info.get("nclx_profile")) or _from_icc(image.info.get("icc_profile"))


def _from_nclx(profile: dict[str, int] | None) -> Conversion | None:
    """A HEIC file may give its colours by number, as a video does."""
    if not profile or is_plain(*(standard := (profile["transfer_characteristics"], profile["color_primaries"]))):
        return None
    convert = to_srgb(RGB, True, *standard, 8)
    return lambda pixels: convert(pixels.astype(np.uint16))


@lru_cache(4)
def _from_icc(profile: bytes | None) -> Conversion:
    with suppress(OSError, TypeError, ImageCms.PyCMSError):
        source, srgb = ImageCms.ImageCmsProfile(io.BytesIO(profile or b"")), ImageCms.createProfile("sRGB")
        colorants = [[each.red_colorant, each.green_colorant] for each in (source.profile, srgb)]
        if all(colorants[0]) and np.abs(np.subtract(*np.array(colorants))).max() > MAX_COLORANT_ERROR:
            transform = ImageCms.buildTransform(source, srgb, "RGB", "RGB")
            return lambda pixels: np.array(transform.apply(Image.fromarray(pixels)))
    return np.ascontiguousarray
