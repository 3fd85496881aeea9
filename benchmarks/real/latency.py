"""Camera latency on real faces in which only the corneas are lit, and on simulated people.

Each recording has a latency of its own, from 30 to 190 ms. Every other real one is also tried unlit, and the rest with
a log that is a second late: neither may give a latency.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real import sets
from benchmarks.real.lit_recordings import UNLIT, load_tool, sources, write_footage
from benchmarks.real.photos import processed
from gazehatch.cli.output import print_rows
from gazehatch.simulator.cases import draw_mixed_scene
from gazehatch.simulator.recording import write_recording

LATENCIES_MS = (30, 190)
LATE_MS = 1000
FIRST_SEED = 1000
"""Lower seeds were used in tuning."""

Trial = tuple[str, bool, Path, float]
"""Its row's name, whether its person was tuned on, its recording folder, and its true latency."""


def rows(data: Path, shared: Path | None, repeats: int = 1, simulated: int = 0) -> list[dict]:
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        can_light = sets.has(shared, sets.REFLECTION_TOOL)
        real = _real(data, shared, Path(scratch), repeats) if can_light and shared else iter(())
        for trials in (real, _simulated(Path(scratch), simulated)):
            for name, tuning, folder, true_ms in trials:
                first = processed(folder).iloc[0]
                results[name, tuning].append((abs(first.latency_ms - true_ms), first.latency_uncertainty_ms))
    return [_summary(*key, np.array(found, float)) for key, found in sorted(results.items())]


def _real(data: Path, shared: Path, scratch: Path, repeats: int) -> Iterator[Trial]:
    for seed, source in enumerate(sources(data, shared) * repeats, FIRST_SEED):
        footage, true_ms = write_footage(source, scratch / "footage"), _latency_ms(seed)
        with tempfile.TemporaryDirectory(dir=scratch) as parent:
            folder = Path(parent) / "lit"
            load_tool(shared, {"LATENCY_MS": true_ms}).make(footage, folder, seed)
            yield "Latency, only the corneas lit", source.tuning, folder, true_ms
            if seed % 2:
                log = pd.read_csv(folder / "display.csv")
                log.assign(time_ms=log.time_ms + LATE_MS).to_csv(folder / "display.csv", index=False)
                yield "Latency, log a second late", source.tuning, folder, true_ms - LATE_MS
            else:
                load_tool(shared, UNLIT).make(footage, folder := Path(parent) / "unlit", seed)
                yield "Latency, unlit copy", source.tuning, folder, np.nan


def _simulated(scratch: Path, count: int) -> Iterator[Trial]:
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        scene = draw_mixed_scene(seed, frame_size=(720, 1280), latency_ms=_latency_ms(seed))
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            write_recording(Path(folder), scene, clips=1, seconds=5, video=seed % 2 == 0)
            yield "Latency, simulated people", False, Path(folder), scene.latency_ms


def _latency_ms(seed: int) -> float:
    return float(np.random.default_rng(seed).uniform(*LATENCIES_MS))


def _summary(name: str, tuning: bool, found: np.ndarray) -> dict:
    errors_ms, margins_ms = found[np.isfinite(found[:, 1])].T
    row = {"measure": name, "tuning": tuning, "recordings": len(found), "measured": len(errors_ms)}
    figures = {
        "median_error_ms": lambda: np.median(errors_ms),
        "worst_error_ms": errors_ms.max,
        "median_uncertainty_ms": lambda: np.median(margins_ms),
        "covered": (errors_ms <= margins_ms).mean,
    }
    return row | {key: round(float(figure()), 2) if len(errors_ms) else None for key, figure in figures.items()}


def main() -> None:
    parser = sets.parser(__doc__)
    parser.add_argument("--repeats", type=int, default=1, help="Recordings of each face, with other screens.")
    parser.add_argument("--simulated", type=int, default=0, help="How many simulated people to add.")
    print_rows(rows(**vars(parser.parse_args())), as_json=False)


if __name__ == "__main__":
    main()
