"""One subject of GazeCapture (Krafka et al., 2016), laid out as its README says."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat, RootModel

from gazehatch.curator.csv_reader import MAX_CSV_BYTES
from gazehatch.curator.importers.file_names import FileFinder
from gazehatch.curator.importers.importer import Importer, ImportOptions, Recording, still_clips
from gazehatch.curator.importers.targets import unlabel_outside
from gazehatch.schemas.contract import validating
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.setup import Camera, ScreenSize, Setup

NAME = "GazeCapture"
ORIENTATIONS = {1: "portrait", 2: "portrait_upside_down", 3: "landscape_right", 4: "landscape_left"}
MAX_FIT_ERROR_MM = 1.0
"""The set's centimetres are its points, scaled and shifted. Where they are not, the screen's place stays unknown."""


class _File(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Info(_File):
    Dataset: Literal["train", "val", "test"]
    DeviceName: str


class Dots(_File):
    XPts: list[float]
    YPts: list[float]
    XCam: list[float]
    YCam: list[float]


class Screens(_File):
    W: list[PositiveFloat]
    H: list[PositiveFloat]
    Orientation: list[Literal[1, 2, 3, 4]]


Model = TypeVar("Model", bound=BaseModel)


def read_subject(folder: Path, options: ImportOptions) -> Iterator[Recording]:
    """A session for each way that the device was held, since each has its own screen and camera position."""
    files = FileFinder(folder)
    info, dots = _read(files, "info.json", Info), _read(files, "dotInfo.json", Dots)
    screens = _read(files, "screen.json", Screens)
    if files.find("frames.json"):
        names = _read(files, "frames.json", RootModel[list[str]]).root
    else:
        names = [f"{index:05}.jpg" for index in range(len(dots.XPts))]
    for key, values in (*dots, *screens):
        if len(values) != len(names):
            raise BadInput(f"there are {len(names):,} frames, but {len(values):,} values of {key}. Unpack it again.")
    points, centimetres = np.array([dots.XPts, dots.YPts]).T, np.array([dots.XCam, dots.YCam]).T
    held = defaultdict(list)
    for index, way in enumerate(zip(screens.Orientation, screens.W, screens.H, strict=True)):
        held[way].append(index)
    for (orientation, *size_px), rows in held.items():
        with validating("screen.json"):
            screen, camera = _geometry(np.array(size_px), points[rows], centimetres[rows])
            stated = {"device": info.DeviceName, "orientation": ORIENTATIONS[orientation]}
            setup = Setup.model_validate({"screen": screen, "camera": camera, **stated})
        images = [files.locate(names[row], "frames") for row in rows]
        target_px, notices = unlabel_outside(points[rows], screen, ORIENTATIONS[orientation])
        yield Recording(
            still_clips(folder, images, target_px, centimetres[rows]),
            folder.resolve().name,
            setup=setup,
            conditions={"orientation": ORIENTATIONS[orientation].partition("_")[0]},
            notices=notices,
            split=info.Dataset,
            data_set=NAME,
        )


IMPORTER = Importer(
    NAME,
    recognises=lambda path, _: path.is_dir() and (path / "dotInfo.json").is_file(),
    read=read_subject,
)


def _read(files: FileFinder, name: str, model: type[Model]) -> Model:
    path = files.locate(name)
    if path.stat().st_size > MAX_CSV_BYTES:
        raise BadInput(f"{name} is larger than {MAX_CSV_BYTES >> 20} MiB.")
    try:
        written = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON: {error}. Unpack it again.") from error
    with validating(name):
        return model.model_validate(written)


def _geometry(size_px: np.ndarray, points: np.ndarray, centimetres: np.ndarray) -> tuple[ScreenSize, Camera]:
    """The screen's size and the camera's position that the dots imply, by a straight line for each axis."""
    unknown = ScreenSize(width_px=size_px[0], height_px=size_px[1]), Camera()
    from_camera_mm = centimetres * (10, -10)
    varies = np.ptp(points, axis=0) > 0
    if not varies.any():
        return unknown
    slopes = [np.polyfit(points[:, axis], from_camera_mm[:, axis], 1)[0] for axis in np.flatnonzero(varies)]
    mm_per_px = np.resize(slopes, 2)
    cameras_mm = points * mm_per_px - from_camera_mm
    width_mm, height_mm = (size_px * mm_per_px).round(3).tolist()
    screen = unknown[0].model_copy(update={"width_mm": width_mm, "height_mm": height_mm})
    if screen.size_error or np.ptp(cameras_mm, axis=0).max() > MAX_FIT_ERROR_MM:
        return unknown
    x_mm, y_mm = cameras_mm.mean(axis=0).round(3).tolist()
    return screen, Camera(x_mm=x_mm, y_mm=y_mm)
