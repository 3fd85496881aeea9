"""Where the public sets lie under `--data`, and the command line that the benchmarks on them share."""

import argparse
from functools import cache
from pathlib import Path

ZJU = "NJIT_REU_Eye_Blinks/blink-detection/data_sets/zju"
TABLET = "Geometric-Gaze-Estimation/data/exp"
SELFIES = "EyeGazeTracking/dataset"
PURSUIT = "EyeGaze/output"

PAPER, REFLECTION_TOOL = "tools/paper_baseline.py", "tools/add_reflection.py"
PORTRAITS, CLIPS = "data/portraits", "data/clips"
"""These four lie under `--shared`."""
DEFAULT_SHARED = Path(__file__).parents[3] / "shared"


@cache
def has(folder: Path | None, part: str) -> bool:
    """Says once what is missing."""
    if folder and (folder / part).exists():
        return True
    print(f"Skipped what needs {part}, which is not in {folder or 'a folder given as --shared'}.")
    return False


def selfies(data: Path) -> list[Path]:
    """In the order in which they were taken."""
    return sorted((data / SELFIES).glob("*-*/*.jpg"), key=lambda path: path.name) if has(data, SELFIES) else []


def portraits(shared: Path | None) -> list[Path]:
    return sorted((shared / PORTRAITS).glob("*.jpg")) if has(shared, PORTRAITS) and shared else []


def zju_videos(data: Path) -> list[Path]:
    """People 1 to 10, by name. The others are left for independent measurement."""
    paths = (data / ZJU).glob("*/*") if has(data, ZJU) else ()
    videos = (path for path in paths if path.suffix in (".avi", ".mp4") and int(path.name[:6]) <= 10)
    return sorted(videos, key=lambda path: path.name)


def pursuit_videos(data: Path) -> list[Path]:
    """In the order in which they were recorded."""
    paths = (data / PURSUIT).glob("game_video/*/*.mp4") if has(data, PURSUIT) else ()
    return sorted(paths, key=lambda path: path.name)


def tablet_stills(data: Path, part: str) -> list[Path]:
    return sorted((data / TABLET / part).glob("rgb/*.png")) if has(data, TABLET) else []


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--data", type=Path, required=True, help="A folder with the public sets of real people.")
    options.add_argument(
        "--shared",
        type=Path,
        default=DEFAULT_SHARED if DEFAULT_SHARED.is_dir() else None,
        help="A folder with the paper's pipeline, add_reflection.py and the reference data. Default: ../shared.",
    )
    return options
