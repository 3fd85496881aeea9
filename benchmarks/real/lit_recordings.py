"""Recordings in which a known screen was added to real corneas, and unlit copies of them.

`tools/add_reflection.py` in the shared folder adds the screen. Each folder has its `truth.csv` and `truth.json`.
"""

import importlib.util
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Literal

import numpy as np

from benchmarks.real import footage, sets

UNLIT = {"SHARE_OF_WHITE": 0.0}


@dataclass(frozen=True)
class Source:
    name: str
    kind: Literal["photo", "morphed", "enlarged"]
    files: tuple[Path, ...]
    iris_px: float
    tuning: bool
    first_frame: int = 0


def sources(data: Path, shared: Path) -> list[Source]:
    """Those whose sets are there."""
    return [source for source in _all_sources(data, shared) if source.files]


def _all_sources(data: Path, shared: Path) -> Iterator[Source]:
    selfies, portraits = sets.selfies(data), tuple(sets.portraits(shared))

    def selfies_from(time: str, count: int) -> tuple[Path, ...]:
        return tuple([path for path in selfies if path.name >= time][:count])

    def without_glasses(person: int) -> tuple[Path, ...]:
        return tuple(path for path in sets.zju_videos(data) if path.match(f"{person:06}?_FNN.*"))

    def pursuit(run: int) -> tuple[Path, ...]:
        return tuple(path for path in sets.pursuit_videos(data) if path.stem == f"game_video_{run}")

    def clip(name: str) -> tuple[Path, ...]:
        return (shared / sets.CLIPS / name,) if sets.has(shared, f"{sets.CLIPS}/{name}") else ()

    yield Source("selfie-a", "photo", selfies_from("20250519_1612", 1), 50, True)
    yield Source("selfie-b", "photo", selfies_from("20250519_1623", 1), 42, True)
    yield Source("portrait-a", "photo", portraits[2:3], 33, True)
    yield Source("selfies-a", "morphed", selfies_from("20250519_1559", 22), 33, True)
    yield Source("selfies-b", "morphed", selfies_from("20250519_1621", 22), 25, True)
    yield Source("selfies-c", "morphed", selfies_from("20250519_2216", 22), 29, True)
    yield Source("tablet-a", "morphed", tuple(sets.tablet_stills(data, "training")), 28, True)
    yield Source("zju-1", "enlarged", without_glasses(1), 26, True)
    yield Source("zju-3", "enlarged", without_glasses(3), 30, True)
    yield Source("pursuit-a", "enlarged", pursuit(1738773752), 24, True, 200)
    yield Source("cap12", "enlarged", clip("cap12_edit.mp4"), 24, True, 300)

    yield Source("selfie-c", "photo", selfies_from("20250520_1126", 1), 60, False)
    yield Source("selfie-d", "photo", selfies_from("20250520_1231", 1), 45, False)
    yield Source("portrait-b", "photo", portraits[14:15], 33, False)
    yield Source("selfies-d", "morphed", selfies_from("20250520_1140", 22), 34, False)
    yield Source("selfies-e", "morphed", selfies_from("20250520_1245", 22), 24, False)
    yield Source("tablet-b", "morphed", tuple(sets.tablet_stills(data, "test")[:22]), 28, False)
    yield Source("zju-7", "enlarged", without_glasses(7), 28, False)
    yield Source("zju-9", "enlarged", without_glasses(9), 32, False)
    yield Source("single-face", "enlarged", clip("single_face.mp4"), 27, False)


def load_tool(shared: Path, constants: Mapping[str, object] | None = None) -> ModuleType:
    """A fresh copy of `add_reflection.py`, with some of its constants changed, such as `LATENCY_MS`."""
    spec = importlib.util.spec_from_file_location("add_reflection", shared / sets.REFLECTION_TOOL)
    assert spec and spec.loader
    tool = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tool)
    vars(tool).update(constants or {})
    return tool


def write_footage(source: Source, folder: Path) -> Path:
    """The photo or video that the tool takes. It is kept in `folder`, so that lit and unlit copies share it."""
    path = folder / f"{source.name}.{'png' if source.kind == 'photo' else 'mp4'}"
    if path.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    if source.kind == "photo":
        return footage.write_photo(source.files[0], source.iris_px, path)
    if source.kind == "morphed":
        return footage.write_video(footage.morphed(source.files, source.iris_px, rng), path, rng)
    return footage.write_video(footage.enlarged(source.files[0], source.iris_px, source.first_frame), path, rng)


def write_recordings(data: Path, shared: Path, folder: Path, unlit: bool = False) -> Iterator[tuple[Source, Path]]:
    """Each source's recording folder, under `folder`. One that is already there is used again."""
    tool = load_tool(shared, UNLIT if unlit else None)
    for seed, source in enumerate(_all_sources(data, shared)):
        if not source.files:
            continue
        recording = folder / ("tuning" if source.tuning else "held-out") / (source.name + "-unlit" * unlit)
        if not (recording / "recording.json").exists():
            tool.make(write_footage(source, folder / "footage"), recording, seed)
        yield source, recording
