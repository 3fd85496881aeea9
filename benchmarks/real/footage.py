"""Lively videos of real faces with large irises, made from what the public sets have: small videos, and stills."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice, pairwise
from pathlib import Path

import av
import cv2
import numpy as np

from gazehatch.curator.extractors.face_finder import FaceFinder
from gazehatch.curator.geometry.eye import EYE

FRAME_SIZE_IRISES = np.array([18, 22])
"""A frame's width and height in iris widths, which holds a face and costs little to process."""
FRAME_COUNT, FRAME_RATE, NOISE_LEVELS = 100, 20, 2.0


def enlarged(video: Path, iris_px: float, first_frame: int = 0) -> Iterator[np.ndarray]:
    """A video's own movements and blinks. Its corneas are softer than a camera would show them at this size."""
    with av.open(str(video), metadata_errors="ignore") as container:
        frames = (frame.to_ndarray(format="rgb24") for frame in islice(container.decode(video=0), first_frame, None))
        first = next(frames)
        crop = _face_crop(first, iris_px)
        yield from (_cut(frame, crop, iris_px) for frame in chain([first], frames))


def morphed(stills: Sequence[Path], iris_px: float, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """From each still to the next along the optical flow. Eyes, lids and lamps move, and the corneas stay sharp."""
    images = (cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB) for path in stills)
    faces = (_cut(image, _face_crop(image, iris_px), iris_px) for image in images)
    flow_finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    for before, after in pairwise(faces):
        grey = [cv2.cvtColor(face, cv2.COLOR_RGB2GRAY) for face in (before, after)]
        flow = flow_finder.calc(grey[0], grey[1], np.zeros((*grey[0].shape, 2), np.float32))
        grid = np.dstack(np.indices(grey[0].shape, np.float32)[::-1])
        steps = np.linspace(-1, 1, rng.integers(4, 12), endpoint=False)
        for share in (0.5 + 0.5 * np.tanh(rng.uniform(1.5, 5) * steps)).tolist():
            ends = [
                cv2.remap(face, grid + flow * along, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
                for face, along in ((before, -share), (after, 1 - share))
            ]
            yield cv2.addWeighted(ends[0], 1 - share, ends[1], share, 0)


def write_photo(still: Path, iris_px: float, path: Path) -> Path:
    image = cv2.cvtColor(cv2.imread(str(still)), cv2.COLOR_BGR2RGB)
    cv2.imwrite(str(path), _cut(image, _face_crop(image, iris_px), iris_px)[..., ::-1])
    return path


def write_video(frames: Iterable[np.ndarray], path: Path, rng: np.random.Generator) -> Path:
    """With a sensor's noise and a web video's compression."""
    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", rate=FRAME_RATE, options={"crf": "21", "preset": "superfast"})
        for index, frame in enumerate(islice(frames, FRAME_COUNT)):
            if not index:
                stream.height, stream.width = frame.shape[:2]
                noise = (NOISE_LEVELS * rng.standard_normal((2 * stream.height, stream.width, 1))).astype(np.int16)
                noise = noise.repeat(3, axis=2)
            noisy = cv2.add(frame, noise[rng.integers(stream.height) :][: stream.height], dtype=cv2.CV_8U)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, "rgb24")))
        video.mux(stream.encode())
    return path


def _face_crop(image: np.ndarray, iris_px: float) -> tuple[np.ndarray, float]:
    """The point between the eyes, and the enlargement that gives irises this wide."""
    shrink = min(1, 640 / max(image.shape))
    with closing(FaceFinder(tracking=False)) as finder:
        face = finder.find(cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)).landmarks
    assert face is not None
    middle = (face["left_eye_corners"] + face["right_eye_corners"]).mean(axis=0)[:2] / 2
    return middle / shrink, iris_px * EYE.iris_widths_per_span * shrink / face.eye_span


def _cut(image: np.ndarray, crop: tuple[np.ndarray, float], iris_px: float) -> np.ndarray:
    (middle, zoom), size = crop, (FRAME_SIZE_IRISES * iris_px // 2 * 2).astype(int)
    if zoom < 1:
        image, middle, zoom = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), middle * zoom, 1
    matrix = np.column_stack([np.eye(2) * zoom, (size * (0.5, 0.42) - middle * zoom).round()])
    return cv2.warpAffine(image, matrix, size.tolist(), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
