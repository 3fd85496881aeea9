"""A known screen added to real corneas: how often its reflection is found, through import, process and frames.

The latency is our own estimate. `--varied` adds reflections of other sizes, strengths and speeds than the tool's.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.features import run_paper
from benchmarks.real import sets
from benchmarks.real.lit_recordings import load_tool, sources, write_footage, write_recordings
from benchmarks.real.photos import processed
from gazehatch.cli.output import print_rows
from gazehatch.schemas.columns.column import SIDES

RIGHT_PX, WRONG_PX = 1.5, 3
VARIATIONS: dict[str, dict[str, float]] = {
    "half as bright": {"SHARE_OF_WHITE": 0.1},
    "from 22 cm": {"DISTANCE_MM": 220},
    "from 40 cm": {"DISTANCE_MM": 400},
    "a longer lever": {"LEVER": 1.9, "NASAL_MM": 0.1},
}
FAST = "four times as fast"


def rows(
    data: Path, shared: Path | None, recordings: Path | None = None, varied: bool = False, paper: bool = True
) -> list[dict]:
    if not sets.has(shared, sets.REFLECTION_TOOL) or shared is None:
        return []
    errors_px, found = load_tool(shared).errors_px, defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = recordings or Path(scratch)
        for source, lit in write_recordings(data, shared, folder):
            kind = "photos" if source.kind == "photo" else "lively videos"
            found[f"Reflection, {kind}", source.tuning, "ours"].append(errors_px(lit, processed(lit)))
            if paper and not source.tuning and sets.has(shared, sets.PAPER):
                theirs = run_paper(shared / sets.PAPER, lit)[0]
                found[f"Reflection, {kind}", source.tuning, "paper"].append(errors_px(lit, theirs))
        for source, unlit in write_recordings(data, shared, folder, unlit=True):
            reported = processed(unlit)[[f"{side}_reflection_x" for side in SIDES]].notna().to_numpy().ravel()
            found["Reflection, unlit copies", source.tuning, "ours"].append(np.where(reported, np.inf, np.nan))
        for name, lit in _varied(data, shared, folder) if varied else ():
            found[f"Reflection, lively videos, {name}", False, "ours"].append(errors_px(lit, processed(lit)))
    return [_summary(*key, each) for key, each in sorted(found.items())]


def _varied(data: Path, shared: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    videos = [source for source in sources(data, shared) if not source.tuning and source.kind != "photo"][::2]
    for name in (*VARIATIONS, FAST):
        tool = load_tool(shared, VARIATIONS.get(name))
        if name == FAST:
            vars(tool)["shown"] = _to_and_fro(tool.shown)
        for seed, source in enumerate(videos, 100):
            with tempfile.TemporaryDirectory() as scratch:
                tool.make(write_footage(source, folder / "footage"), Path(scratch, source.name), seed)
                yield name, Path(scratch, source.name)


def _to_and_fro(shown: Callable) -> Callable:
    """The same screens, under a target that runs along its 5 s path and back twice."""

    def faster(time_ms: float, seed: int = 0) -> tuple:
        return shown(5000 - abs(4 * time_ms % 10_000 - 5000), seed)[0], *shown(time_ms, seed)[1:]

    return faster


def _summary(measure: str, tuning: bool, method: str, recordings: list[np.ndarray]) -> dict:
    errors = np.concatenate(recordings)
    return {
        "measure": measure,
        "tuning": tuning,
        "method": method,
        "recordings": len(recordings),
        "within_1.5_px": round(float(np.mean(errors < RIGHT_PX)), 3),
        "3_px_or_more_off": round(float(np.mean(errors >= WRONG_PX)), 3),
        "worst_recording": round(min(float(np.mean(each < RIGHT_PX)) for each in recordings), 2),
    }


def main() -> None:
    parser = sets.parser(__doc__)
    parser.add_argument("--recordings", type=Path, help="A folder that keeps the recordings for the next run.")
    parser.add_argument("--varied", action="store_true", help="Also vary the reflection's light, size and path.")
    parser.add_argument("--no-paper", dest="paper", action="store_false", help="Leave out the paper's pipeline.")
    print_rows(rows(**vars(parser.parse_args())), as_json=False)


if __name__ == "__main__":
    main()
