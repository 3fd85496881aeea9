"""Frames lost with open eyes, blinks caught and small irises, on real people, through import, process and frames.

A frame is lost to any disqualifying flag or null iris. The paper's pipeline loses those that it calls blinks. Bare
MediaPipe has no such rule, so it is given the simplest personal one: an eye aspect ratio under 70% of the median.
"""

import argparse
import runpy
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.real import eye_sets
from benchmarks.real.altered_eyes import narrowed, paled
from benchmarks.real.eye_sets import OPEN, Sample
from gazehatch import api
from gazehatch.cli.output import print_rows
from gazehatch.curator.curation.losses import disqualifying_flags
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.columns.column import SIDES

METHODS = ("MediaPipe", "paper", "ours")
THIRDS = ("top", "middle", "bottom")
Measure = Callable[[pd.DataFrame, str], float]


def judge(samples: Iterable[Sample], paper: dict[str, Any] | None) -> pd.DataFrame:
    """A row a frame with its truth, and for each method `lost`, `blink` and the irises."""
    tables = []
    with tempfile.TemporaryDirectory() as scratch, Workspace(Path(scratch, "workspace")) as workspace:
        sessions = {_import(workspace, each, Path(scratch, f"{index}.csv")): each for index, each in enumerate(samples)}
        if failures := api.process(workspace).failures:
            raise SystemExit("\n".join(failures))
        for session, frames in api.frames(workspace).to_pandas().groupby("session"):
            sample = sessions[session]
            about = {"person": sample.person, "tuned": sample.tuned, "glasses": sample.glasses, "session": session}
            others = [_others(sample, paper)] if paper else []
            tables.append(pd.concat([sample.truth.assign(**about), _ours(frames.reset_index()), *others], axis=1))
    return pd.concat(tables, ignore_index=True)


def _import(workspace: Workspace, sample: Sample, table: Path) -> str:
    if sample.video:
        return api.import_recordings(workspace, sample.video, participant=table.stem, on_notice=len)[0].session
    truth, folder = sample.truth, sample.truth["image"][0].parents[1]
    images = [path.relative_to(folder) for path in truth["image"]]
    # A table of stills needs targets, so those that have none all get the middle, which tells nothing.
    targets = truth[["x", "y"]] if truth["x"].notna().all() else truth[[]].assign(x=0.5, y=0.5)
    targets.assign(image=images).to_csv(table, index=False)
    options = {"columns": "image=image,x=x,y=y", "units": "fraction", "screen_px": (2048, 2732), "images": folder}
    return api.import_recordings(workspace, table, participant=table.stem, **options)[0].session  # type: ignore[arg-type]


def _ours(frames: pd.DataFrame) -> pd.DataFrame:
    irises = {f"ours {side}": frames[f"{side}_iris_x"] + 1j * frames[f"{side}_iris_y"] for side in SIDES}
    causes = frames[disqualifying_flags()].assign(no_iris=pd.DataFrame(irises).isna().any(axis=1))
    lost = causes.any(axis=1)
    verdict = {"ours lost": lost, "ours blink": frames["blink"], "cause": causes.idxmax(axis=1).where(lost)}
    return pd.DataFrame(irises | verdict | {"glare": frames["glare"]})


def _others(sample: Sample, paper: dict[str, Any]) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    with paper["mp"].solutions.face_mesh.FaceMesh(static_image_mode=not sample.video, refine_landmarks=True) as mesh:
        found = pd.DataFrame([paper["measure"](rgb, mesh, None, rng) for rgb in sample.pictures()])
    blinks = {"paper": found["blink"], "MediaPipe": found["openness"] < 0.7 * found["openness"].median()}
    columns = {}
    for method, name in (("paper", "iris"), ("MediaPipe", "mediapipe")):
        columns |= {f"{method} blink": blinks[method], f"{method} lost": blinks[method] | found["openness"].isna()}
        columns |= {f"{method} {side}": found[f"{side}_{name}_x"] + 1j * found[f"{side}_{name}_y"] for side in SIDES}
    return pd.DataFrame(columns)


def lost(frames: pd.DataFrame, method: str) -> float:
    return frames.loc[frames["blink_id"] == OPEN, f"{method} lost"].mean()


def lost_by_worst_person(frames: pd.DataFrame, method: str) -> float:
    return max(lost(own, method) for _, own in frames.groupby("person"))


def caught(frames: pd.DataFrame, method: str) -> float:
    return frames[frames["blink_id"] >= 0].groupby(["session", "blink_id"])[f"{method} blink"].any().mean()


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


def _all_rows(data: Path, shared: Path | None, scratch: Path) -> Iterator[dict]:
    run = partial(judge, paper=runpy.run_path(str(shared / "tools/paper_baseline.py")) if shared else None)
    zju, tablet = list(eye_sets.zju(data)), list(eye_sets.tablet(data))
    frames = run(zju)
    yield from _rows("Open frames lost, ZJU without glasses", frames[~frames["glasses"]])
    yield from _rows("Open frames lost, ZJU with glasses", frames[frames["glasses"]])
    yield from _rows("Open frames lost, ZJU's worst person", frames, lost_by_worst_person)
    yield from _rows("Blinks caught, ZJU", frames, caught)
    yield from _by_third("tablet stills", run(tablet))
    yield from _rows("Lost, tablet stills without targets", run(map(eye_sets.without_targets, tablet)))
    yield from _by_third("selfies", run(eye_sets.selfies(data)))

    frontal = [each for each in zju if each.video and each.video.stem.endswith("FNN")]
    faces = list(eye_sets.portraits(shared, scratch / "portraits")) if shared else []
    for change in (narrowed, paled):
        for name, samples in (("ZJU stills", frontal), ("tablet stills", tablet), ("portraits", faces)):
            folder = scratch / change.__name__ / name
            if altered := [eye_sets.as_stills(each, folder / str(index), change) for index, each in enumerate(samples)]:
                yield from _rows(f"Lost, {change.__name__} {name}", frames := run(altered))
                if samples is frontal:
                    yield from _rows("  blinks caught", frames, caught)

    for name, webcam in (("clean", False), ("as a webcam's", True)) if shared else ():
        frames = run(eye_sets.portraits(shared, scratch / name, small=True, webcam=webcam))  # type: ignore[arg-type]
        for share in (0.05, 0.015):
            yield from _rows(f"13 px irises within {share}, {name}", frames, partial(irises_within, share))


def rows(data: Path, shared: Path | None) -> list[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        return list(_all_rows(data, shared, Path(scratch)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="A folder with the public sets of real people.")
    parser.add_argument("--shared", type=Path, help="A folder with the paper's pipeline and the portraits.")
    arguments = parser.parse_args()
    print_rows(rows(arguments.data, arguments.shared), as_json=False)


if __name__ == "__main__":
    main()
