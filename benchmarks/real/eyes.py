"""Frames lost with open eyes, blinks caught and small irises, on real people, through import, process and frames."""

import runpy
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real import eye_sets, sets
from benchmarks.real.altered_eyes import glared, lined, narrowed, paled
from benchmarks.real.eye_sets import OPEN, Sample
from benchmarks.real.eye_verdicts import judge
from gazehatch.cli.output import print_rows
from gazehatch.schemas.columns.column import SIDES

METHODS = ("MediaPipe", "paper", "ours")
THIRDS = ("top", "middle", "bottom")
Measure = Callable[[pd.DataFrame, str], float]
Judge = Callable[[Iterable[Sample]], pd.DataFrame]


def lost(frames: pd.DataFrame, method: str) -> float:
    return frames.loc[frames["blink_id"] == OPEN, f"{method} lost"].mean()


def lost_by_worst_person(frames: pd.DataFrame, method: str) -> float:
    return max(lost(own, method) for _, own in frames.groupby("person"))


def caught(frames: pd.DataFrame, method: str) -> float:
    return frames[frames["blink_id"] >= 0].groupby(["session", "blink_id"])[f"{method} blink"].any().mean()


def without_iris(frames: pd.DataFrame, method: str) -> float:
    return frames.loc[frames["shut"], [f"{method} {side}" for side in SIDES]].isna().all(axis=1).mean()


def taken_for_blinks(frames: pd.DataFrame, method: str) -> float:
    return frames.loc[frames["blink_id"] == OPEN, f"{method} blink"].mean()


def with_glare(frames: pd.DataFrame, method: str) -> float:
    return frames.loc[frames["blink_id"] == OPEN, "glare"].mean() if method == "ours" else 0


def irises_within(share: float, frames: pd.DataFrame, method: str) -> float:
    """Faces on which both irises are within this share of the distance between the pupils. A null is a miss."""
    limit = share * (frames["left"] - frames["right"]).abs()
    return np.all([(frames[f"{method} {side}"] - frames[side]).abs() <= limit for side in SIDES], axis=0).mean()


def _rows(title: str, frames: pd.DataFrame, measure: Measure = lost) -> Iterator[dict]:
    for tuned, own in frames.groupby("tuned"):
        shares = {each: f"{measure(own, each):.1%}" if f"{each} lost" in own else "" for each in METHODS}
        causes = own.loc[own["blink_id"] == OPEN, "cause"].value_counts() if measure is lost else {}
        lost_to = ", ".join(f"{cause} {count}" for cause, count in causes.items())
        yield {"measure": title, "set": "tuning" if tuned else "held out", "frames": len(own), **shares, "to": lost_to}


def _by_third(title: str, frames: pd.DataFrame) -> Iterator[dict]:
    yield from _rows(f"Lost, {title}", frames)
    for index, third in enumerate(THIRDS):
        yield from _rows(f"  {third} third", frames[(3 * frames["y"]).astype(int) == index])


def _unaltered_rows(run: Judge, data: Path) -> Iterator[dict]:
    if zju := list(eye_sets.zju(data)):
        frames = run(zju)
        yield from _rows("Open frames lost, ZJU without glasses", frames[~frames["glasses"]])
        yield from _rows("Open frames lost, ZJU with glasses", frames[frames["glasses"]])
        yield from _rows("Open frames lost, ZJU's worst person", frames, lost_by_worst_person)
        yield from _rows("Blinks caught, ZJU", frames, caught)
        yield from _rows("Shut eyes without an iris, ZJU", frames, without_iris)
    if tablet := list(eye_sets.tablet(data)):
        yield from _by_third("tablet stills", run(tablet))
        yield from _rows("Lost, tablet stills without targets", run(map(eye_sets.without_targets, tablet)))
    if selfies := list(eye_sets.selfies(data)):
        yield from _by_third("selfies without targets", run(selfies))


def _altered_rows(run: Judge, data: Path, shared: Path | None, scratch: Path) -> Iterator[dict]:
    frontal = [each for each in eye_sets.zju(data) if each.video and each.video.stem.endswith("FNN")]
    faces = list(eye_sets.portraits(shared, scratch / "portraits"))
    originals = {"ZJU stills": frontal, "tablet stills": list(eye_sets.tablet(data)), "portraits": faces}
    for change, (name, samples) in product((narrowed, paled, lined, glared), originals.items()):
        # ZJU's eyes are too coarse to draw on.
        if not samples or (samples is frontal and change in (lined, glared)):
            continue
        title, folder = f"{change.__name__} {name}", scratch / change.__name__ / name
        frames = run(eye_sets.as_stills(each, folder / str(index), change) for index, each in enumerate(samples))
        if change is glared:
            yield from _rows(f"Flagged blink, {title}", frames, taken_for_blinks)
            yield from _rows("  flagged glare", frames, with_glare)
            continue
        yield from _rows(f"Lost, {title}", frames)
        if samples is frontal:
            yield from _rows("  blinks caught", frames, caught)


def _small_iris_rows(run: Judge, shared: Path | None, scratch: Path) -> Iterator[dict]:
    for name, webcam in (("clean", False), ("as a webcam's", True)):
        if faces := list(eye_sets.portraits(shared, scratch / name, small=True, webcam=webcam)):
            frames = run(faces)
            for share in (0.05, 0.015):
                yield from _rows(f"13 px irises within {share}, {name}", frames, partial(irises_within, share))


def rows(data: Path, shared: Path | None) -> list[dict]:
    paper = runpy.run_path(str(shared / sets.PAPER)) if sets.has(shared, sets.PAPER) and shared else None
    run = partial(judge, paper=paper)
    with tempfile.TemporaryDirectory() as scratch:
        return [
            *_unaltered_rows(run, data),
            *_altered_rows(run, data, shared, Path(scratch)),
            *_small_iris_rows(run, shared, Path(scratch)),
        ]


def main() -> None:
    print_rows(rows(**vars(sets.parser(__doc__).parse_args())), as_json=False)


if __name__ == "__main__":
    main()
