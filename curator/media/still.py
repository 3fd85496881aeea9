"""One photograph as a frame."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageOps

from gazehatch.curator.media.frame import Box, Frame, overview_size
from gazehatch.schemas.errors import BadInput

STILL_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif"}
MAX_STILL_BYTES = 2**28
BLANK_SIDE_PX = 64


@dataclass
class RgbFrame(Frame):
    pixels: np.ndarray

    def covers(self, box: Box) -> bool:
        return self.bounds.contains(box)

    def region(self, box: Box) -> np.ndarray:
        pixels = np.zeros((*box.size[::-1], 3), np.uint8)
        if inside := box.overlap(self.bounds):
            pixels[inside.within(box)] = self.pixels[inside.within(self.bounds)]
        return pixels


def check_still(content: bytes) -> None:
    """Refuse what is no whole image, without decoding it."""
    if not content.startswith((b"\xff\xd8", b"\x89PNG")):
        decode_still(content)


def blank_still(time_ms: float) -> Frame:
    """Stands for a still that does not decode, so that the others keep their rows."""
    pixels = np.zeros((BLANK_SIDE_PX, BLANK_SIDE_PX, 3), np.uint8)
    return RgbFrame(time_ms, BLANK_SIDE_PX, BLANK_SIDE_PX, pixels, pixels, is_still=True)


def decode_still(content: bytes, time_ms: float = 0, mirrored: bool = False) -> Frame:
    try:
        pixels = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB"))
    except (OSError, SyntaxError, ValueError) as error:
        raise BadInput("The file is not an image, or is damaged. Save it as a JPEG or PNG.") from error
    pixels = pixels[:, ::-1] if mirrored else pixels
    height, width = pixels.shape[:2]
    overview = cv2.resize(pixels, overview_size(width, height), interpolation=cv2.INTER_AREA)
    return RgbFrame(time_ms, width, height, overview, pixels, is_still=True)
