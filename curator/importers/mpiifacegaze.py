"""One participant of MPIIFaceGaze (Zhang et al., 2017), laid out as its readme says."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from gazehatch.curator.csv_reader import read_rows
from gazehatch.curator.geometry.screen import camera_on_screen_mm
from gazehatch.curator.importers.file_names import FileFinder
from gazehatch.curator.importers.importer import Importer, ImportOptions, Recording, still_clips
from gazehatch.curator.importers.targets import unlabel_outside
from gazehatch.schemas.contract import validating
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.setup import Camera, ScreenPose, ScreenSize, Setup

NAME = "MPIIFaceGaze"
IMAGE, X_PX, Y_PX = "#1", "#2", "#3"
CALIBRATION_FILES = ("screenSize", "Camera", "monitorPose")


def read_participant(folder: Path, options: ImportOptions) -> Iterator[Recording]:
    """A session for each day."""
    files, participant = FileFinder(folder), folder.resolve().name
    setup, annotations = _setup(files), files.locate(f"{participant}.txt")
    days = defaultdict(list)
    for row in read_rows(annotations, [IMAGE], [X_PX, Y_PX]):
        days[PurePosixPath(row.cells[IMAGE]).parent.name].append(row.cells)
    for day, rows in days.items():
        target_px = np.array([(row[X_PX], row[Y_PX]) for row in rows], float)
        target_px, notices = unlabel_outside(target_px, setup.screen, day)
        yield Recording(
            still_clips(folder, [files.locate(row[IMAGE]) for row in rows], target_px),
            participant,
            setup=setup,
            conditions={"session_name": day},
            notices=notices,
            data_set=NAME,
        )


def is_participant(path: Path) -> bool:
    """A lab's own folder may also hold a `Calibration` and a text file of its name."""
    is_calibrated = any((path / "Calibration" / f"{name}.mat").is_file() for name in CALIBRATION_FILES)
    return is_calibrated and (path / f"{path.resolve().name}.txt").is_file()


IMPORTER = Importer(NAME, recognises=lambda path, _: is_participant(path), read=read_participant)


def _setup(files: FileFinder) -> Setup:
    sizes = _read_mat(files, "screenSize", width_pixel=1, height_pixel=1, width_mm=1, height_mm=1)
    ((focal_px, _, principal_x_px, _, focal_y_px, principal_y_px, *_),) = _read_mat(files, "Camera", cameraMatrix=9)
    rotation, translation_mm = _read_mat(files, "monitorPose", rvects=3, tvecs=3)
    with validating("Calibration"):
        (width_px,), (height_px,), (width_mm,), (height_mm,) = sizes
        pose = ScreenPose.model_validate({"rotation": rotation, "translation_mm": translation_mm})
        x_mm, y_mm = camera_on_screen_mm(pose)
        camera = Camera(
            x_mm=round(x_mm, 6),
            y_mm=round(y_mm, 6),
            focal_px=focal_px,
            focal_y_px=focal_y_px,
            principal_x_px=principal_x_px,
            principal_y_px=principal_y_px,
        )
        screen = ScreenSize(width_px=width_px, height_px=height_px, width_mm=width_mm, height_mm=height_mm)
        return Setup(screen=screen, camera=camera, screen_pose=pose)


def _read_mat(files: FileFinder, name: str, **lengths: int) -> list[list[float]]:
    """Each variable's numbers, by rows."""
    from scipy.io import loadmat

    path = files.locate(f"Calibration/{name}.mat")
    try:
        variables: dict[str, Any] = loadmat(path)
        # The readme says `rvecs` where the files have `rvects`.
        variables.setdefault("rvects", variables.get("rvecs", ()))
        values = [np.ravel(variables.get(key, ())).astype(float).tolist() for key in lengths]
    except Exception as error:  # SciPy raises many kinds for a damaged file.
        raise BadInput(f"Calibration/{path.name} is not a MATLAB file of numbers. Unpack it again.") from error
    for (key, length), numbers in zip(lengths.items(), values, strict=True):
        if len(numbers) != length:
            raise BadInput(f"Calibration/{path.name} has {len(numbers)} numbers for {key}, and needs {length}.")
    return values
