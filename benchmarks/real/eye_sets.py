"""The public sets as sessions to import, with what is known of each frame's eyes."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd

from benchmarks.real import sets
from benchmarks.real.altered_eyes import as_webcam
from gazehatch.curator.extractors.face_finder import FaceFinder
from gazehatch.curator.extractors.landmarks import Landmarks

OPEN, UNTAGGED = -1, -2
"""In the column `blink_id`, where a blink has its number."""
SMALL_IRIS_SPACING_PX = 68
"""Between the pupils of a face whose irises are 13 px wide."""
SELFIE_STEP, SELFIE_PAUSE = 7, pd.Timedelta(minutes=1)
SELFIE_HANDOVER = pd.Timestamp("2025-05-20 12:30:15")
"""The other person takes the phone after a shorter pause."""
HEIGHTS = {"top": 1 / 6, "middle": 0.5, "bottom": 5 / 6}


@dataclass(frozen=True)
class Sample:
    """One session. `truth` has a row a frame, and for stills their `image` and target `x` and `y` in fractions.

    A still without `x` has no known target.
    """

    person: str
    tuned: bool
    truth: pd.DataFrame
    video: Path | None = None
    glasses: bool = False

    def pictures(self) -> Iterator[np.ndarray]:
        if self.video is None:
            yield from (_read(path) for path in self.truth["image"])
            return
        with av.open(str(self.video), metadata_errors="ignore") as container:
            yield from (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))


def zju(data: Path) -> Iterator[Sample]:
    """The last letter but one of a clip's name is N without glasses."""
    for video in sets.zju_videos(data):
        person, (tag,) = int(video.name[:6]), video.parent.glob("*.tag")
        yield Sample(f"ZJU {person}", person <= 5, _tags(tag, video), video, glasses=tag.stem[-2] != "N")


def tablet(data: Path) -> Iterator[Sample]:
    for part in ("training", "test") if sets.has(data, sets.TABLET) else ():
        folder = data / sets.TABLET / part
        truth = pd.read_csv(folder / "pog.csv")
        images = [folder / f"rgb/{frame:03}.png" for frame in truth.pop("frame")]
        yield Sample("tablet", part == "training", truth.assign(image=images, blink_id=OPEN))


def selfies(data: Path) -> Iterator[Sample]:
    """Some of each sitting. The set gives no targets and tags no blinks, so all count as open."""
    paths = sets.selfies(data)
    y = [HEIGHTS[path.parent.name.split("-")[0]] for path in paths]
    taken = pd.Series(pd.to_datetime([path.name[:15] for path in paths], format="%Y%m%d_%H%M%S"))
    truth = pd.DataFrame({"image": paths, "x": np.nan, "y": y, "blink_id": OPEN})
    for _, sitting in truth.groupby([(taken.diff() > SELFIE_PAUSE).cumsum(), taken > SELFIE_HANDOVER]):
        name = sitting["image"].iloc[0].name
        yield Sample(name[:15], name.startswith("20250519"), sitting[::SELFIE_STEP].reset_index(drop=True))


def portraits(shared: Path | None, folder: Path, small: bool = False, webcam: bool = False) -> Iterator[Sample]:
    """`truth` also has each pupil, as x + iy."""
    folder.mkdir()
    for index, path in enumerate(sets.portraits(shared)):
        rgb, pupils = _read(path), np.loadtxt(path.with_suffix(".tem"), skiprows=1, max_rows=2) @ (1, 1j)
        scale = SMALL_IRIS_SPACING_PX / abs(pupils[1] - pupils[0]) if small else 0.6
        rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        image = _write(folder / f"{index}.png", as_webcam(rgb, np.random.default_rng(index)) if webcam else rgb)
        right, left = (pupils + 0.5 + 0.5j) * scale - 0.5 - 0.5j
        truth = {"image": image, "x": 0.5, "y": 0.5, "blink_id": OPEN, "left": left, "right": right}
        yield Sample(path.stem, index < 10, pd.DataFrame([truth]))


def without_targets(sample: Sample) -> Sample:
    return replace(sample, truth=sample.truth.assign(x=np.nan))


def as_stills(sample: Sample, folder: Path, change: Callable[[np.ndarray, Landmarks], np.ndarray]) -> Sample:
    """Every other frame as a still, with its eyes changed."""
    folder.mkdir(parents=True)
    images = []
    with closing(FaceFinder(tracking=False)) as finder:
        for index, rgb in list(enumerate(sample.pictures()))[::2]:
            face = finder.find(rgb).landmarks
            images.append(_write(folder / f"{index}.png", change(rgb, face) if face else rgb))
    truth = sample.truth[::2].reset_index(drop=True).assign(image=images)
    return replace(sample, truth=truth if "x" in truth else truth.assign(x=np.nan, y=np.nan), video=None)


def _tags(tag: Path, video: Path) -> pd.DataFrame:
    """Tags count the original file's packets. The MP4 copies filled its gaps, so there tags are spread evenly.

    That is too rough to say in which frames both eyes are `shut`.
    """
    lines = [line.split(":") for line in tag.read_text(errors="ignore").splitlines() if line[:1].isdigit()]
    tags = pd.DataFrame({"blink_id": {int(each[0]): int(each[1]) for each in lines}})
    shut = {int(each[0]) for each in lines if each[3] == each[5] == "C" and video.suffix != ".mp4"}
    with av.open(str(video), metadata_errors="ignore") as container:
        numbers = [number for number, packet in enumerate(container.demux(video=0)) for _ in packet.decode()]
    if video.suffix == ".mp4":
        packets = len(tag.with_suffix(".txt").read_text().splitlines())
        numbers = [round(frame * packets / len(numbers)) for frame in range(len(numbers))]
    tags = tags.reindex(numbers).fillna({"blink_id": UNTAGGED}).reset_index(drop=True)
    return tags.assign(shut=[number in shut for number in numbers])


def _read(path: Path) -> np.ndarray:
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)


def _write(path: Path, rgb: np.ndarray) -> Path:
    cv2.imwrite(str(path), rgb[..., ::-1])
    return path
