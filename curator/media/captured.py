"""Frames of a clip that a browser captured: an overview and a few native-resolution patches each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import cv2
import numpy as np

from gazehatch.curator.media.frame import Box, Frame, enlarge, overview_size
from gazehatch.curator.media.jpeg import decode_jpeg
from gazehatch.schemas.captured_clip import ClipHeader, PatchEntry, read_header, read_stored_header
from gazehatch.schemas.errors import BadInput

MAX_PATCH_PIXELS = 4096 * 2304
"""Of one frame's patches together."""

Patch = tuple[Box, np.ndarray]


@dataclass
class CapturedFrame(Frame):
    patches: list[Patch]

    def covers(self, box: Box) -> bool:
        return any(patch_box.contains(box) for patch_box, _ in self.patches)

    def region(self, box: Box) -> np.ndarray:
        pixels = np.zeros((*box.size[::-1], 3), np.uint8)
        if not self.covers(box) and (inside := box.overlap(self.bounds)):
            pixels[inside.within(box)] = enlarge(self.overview, self.bounds, inside)
        for patch_box, patch in self.patches:
            if shared := box.overlap(patch_box):
                pixels[shared.within(box)] = patch[shared.within(patch_box)]
        return pixels


def count_frames(file: BinaryIO) -> int:
    return len(_decodable(read_header(file)).frames)


def frame_times_ms(file: BinaryIO) -> list[float]:
    return _decodable(read_header(file)).log.frame_times_ms


def read_frames(file: BinaryIO, mirrored: bool) -> Iterator[Frame]:
    header = _decodable(read_stored_header(file))
    for entry, time_ms in zip(header.frames, header.log.frame_times_ms, strict=True):
        overview = decode_jpeg(file.read(entry.overview_bytes))
        patches = [_read_patch(file, patch) for patch in entry.patches]
        if overview.shape[:2] == (header.height, header.width):
            patches.insert(0, (Box(0, 0, header.width, header.height), overview))
        overview = cv2.resize(overview, overview_size(*overview.shape[1::-1]), interpolation=cv2.INTER_AREA)
        if mirrored:
            overview = cv2.flip(overview, 1)
            patches = [
                (
                    patch_box._replace(left=header.width - patch_box.right, right=header.width - patch_box.left),
                    pixels[:, ::-1],
                )
                for patch_box, pixels in patches
            ]
        yield CapturedFrame(time_ms, header.width, header.height, overview, patches)


def _decodable(header: ClipHeader) -> ClipHeader:
    if any(sum(patch.width * patch.height for patch in frame.patches) > MAX_PATCH_PIXELS for frame in header.frames):
        raise BadInput(f"A frame's patches have over {MAX_PATCH_PIXELS:,} pixels. Capture only the eyes.")
    return header


def _read_patch(file: BinaryIO, entry: PatchEntry) -> Patch:
    pixels = decode_jpeg(file.read(entry.size_bytes), (entry.width, entry.height))
    if pixels.shape[:2] != (entry.height, entry.width):
        raise BadInput(f"A patch is smaller than the {entry.width} x {entry.height} px that the clip's header says.")
    return Box(entry.x, entry.y, entry.x + entry.width, entry.y + entry.height), pixels
