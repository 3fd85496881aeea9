"""Real faces that the frame's edge cuts off, as videos, as stills and in the participant's guidance.

Each picture is moved within its frame until the edge passes through the face. The eyes count as found where both irises
are measured within 0.05 of the distance between the eyes of where they are in the whole picture.
"""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd

from benchmarks.real import sets
from benchmarks.real.bare_mediapipe import bare_mediapipe
from benchmarks.real.footage import write_video
from benchmarks.real.photos import processed, read_photo, write_table
from gazehatch.cli.output import print_rows
from gazehatch.curator.extractors.finder import find_eyes
from gazehatch.curator.media.jpeg import rgb_to_jpeg
from gazehatch.schemas.columns.column import SIDES

CUTS = {"upper lip": (0, 0.9), "nose tip": (0, 0.6), "cheeks": (0, 0.35), "brows": (0, -0.35), "temple": (1.0, 0)}
"""Where the edge passes: right of and below the point between the eyes, in distances between them."""
TOLERANCE = 0.05
VIDEO_FRAMES = 12
FACE_FLAGS = ["no_face", "other_face", "second_face", "eyes_outside"]

Images = Sequence[np.ndarray]


def rows(data: Path, shared: Path | None) -> list[dict]:
    results = []
    for kind, tuning, sources in _sources(data, shared):
        whole, _ = _measure(kind, sources)
        for name, cut in CUTS.items():
            shifts = [_shift(images[0], eyes, cut) for images, eyes in zip(sources, whole, strict=True)]
            moved = [[_moved(image, shift) for image in images] for images, shift in zip(sources, shifts, strict=True)]
            expected = np.concatenate([eyes + shift for eyes, shift in zip(whole, shifts, strict=True)])
            eyes, frames = _measure(kind, moved)
            guided = [_guided(image) for images in moved for image in images] if kind == "stills" else None
            bare = [eyes.irises for images in moved for eyes in bare_mediapipe(images, kind == "stills")]
            results.append(
                {
                    "measure": f"Eyes found, {kind} cut at the {name}",
                    "tuning": tuning,
                    "frames": int(np.isfinite(expected).all(axis=(1, 2)).sum()),
                    "ours": _share_right(np.concatenate(eyes), expected),
                    "guidance": guided and _share_right(np.array(guided), expected),
                    "mediapipe": _share_right(np.array(bare), expected),
                    "lost_to_face_flags": round(frames[FACE_FLAGS].any(axis=1).mean(), 3),
                }
            )
    return results


def _sources(data: Path, shared: Path | None) -> Iterator[tuple[str, bool, list[Images]]]:
    zju, runs = [path for path in sets.zju_videos(data) if path.suffix == ".avi"], sets.pursuit_videos(data)
    portraits = sets.portraits(shared)
    for tuning, half, day, part in ((True, 0, "20250519", "training"), (False, 1, "20250520", "test")):
        if videos := [*zju[20 * half : 20 * half + 20 : 5], *(runs[:1] if tuning else runs[3::3])]:
            yield "videos", tuning, [_first_frames(path) for path in videos]
        of_day = [path for path in sets.selfies(data) if path.name.startswith(day)]
        selfies, tablet = of_day[:: len(of_day) // 6 or 1][:6], sets.tablet_stills(data, part)[:24:12]
        if photos := [*selfies, *portraits[10 * half : 10 * half + 10], *tablet]:
            yield "stills", tuning, [[read_photo(path)] for path in photos]


def _first_frames(video: Path) -> Images:
    with av.open(str(video), metadata_errors="ignore") as container:
        return [frame.to_ndarray(format="rgb24") for frame in islice(container.decode(video=0), 5, 5 + VIDEO_FRAMES)]


def _measure(kind: str, sources: Sequence[Images]) -> tuple[list[np.ndarray], pd.DataFrame]:
    """Each source is a session. Its irises are frames x sides x coordinates."""
    with tempfile.TemporaryDirectory() as folder:
        if kind == "stills":
            path = write_table(Path(folder), {f"{index:03}": images for index, images in enumerate(sources)})
        else:
            for index, images in enumerate(sources):
                write_video(images, (path := Path(folder)) / f"{index:03}.mp4", np.random.default_rng(0))
        frames = processed(path)
    names = [f"{side}_iris_{axis}" for side in SIDES for axis in "xy"]
    sessions = frames.groupby("participant" if kind == "stills" else "clip")
    return [session[names].to_numpy(float).reshape(-1, 2, 2) for _, session in sessions], frames


def _shift(image: np.ndarray, eyes: np.ndarray, cut: tuple[float, float]) -> np.ndarray:
    left, right = np.nanmedian(eyes, axis=0)
    edge = (left + right) / 2 + np.multiply(cut, np.linalg.norm(left - right))
    border = np.greater(cut, 0) * image.shape[1::-1]
    return np.nan_to_num(np.round(np.where(cut, border - edge, 0)))


def _moved(image: np.ndarray, shift: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(image, np.c_[np.eye(2), shift], image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def _guided(image: np.ndarray) -> np.ndarray:
    seen = find_eyes(rgb_to_jpeg(image, 80))
    return np.multiply(seen.eyes[::-1], image.shape[1::-1]) - 0.5 if seen else np.full((2, 2), np.nan)


def _share_right(eyes: np.ndarray, expected: np.ndarray) -> float:
    """Of the frames whose eyes were measured in the whole picture."""
    spacing = np.linalg.norm(expected[:, 0] - expected[:, 1], axis=1)
    errors = np.linalg.norm(eyes - expected, axis=2).max(axis=1) / spacing
    return round(float(np.mean(errors[np.isfinite(spacing)] <= TOLERANCE)), 3)


def main() -> None:
    print_rows(rows(**vars(sets.parser(__doc__).parse_args())), as_json=False)


if __name__ == "__main__":
    main()
