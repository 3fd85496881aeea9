"""What we, bare MediaPipe and the paper's pipeline make of each frame's eyes.

A frame is lost to any disqualifying flag or null iris. The paper's pipeline loses those that it calls blinks. Bare
MediaPipe has no such rule, so it is given the simplest personal one: an eye aspect ratio under 70% of the median.
"""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.real.bare_mediapipe import bare_mediapipe
from benchmarks.real.eye_sets import Sample
from gazehatch import api
from gazehatch.curator.curation.losses import disqualifying_flags
from gazehatch.curator.extractors.blinks import BLINK_OPENNESS
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.columns.column import SIDES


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
            others = [_mediapipe(sample), *([_paper(sample, paper)] if paper else [])]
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


def _mediapipe(sample: Sample) -> pd.DataFrame:
    irises, ratios = map(np.array, zip(*bare_mediapipe(sample.pictures(), not sample.video), strict=True))
    blink = ratios < BLINK_OPENNESS * pd.Series(ratios).median()
    columns = {f"MediaPipe {side}": each for side, each in zip(SIDES, (irises @ (1, 1j)).T, strict=True)}
    return pd.DataFrame(columns | {"MediaPipe blink": blink, "MediaPipe lost": blink | np.isnan(ratios)})


def _paper(sample: Sample, paper: dict[str, Any]) -> pd.DataFrame:
    rng, names = np.random.default_rng(0), [f"{side}_iris_{axis}" for side in SIDES for axis in "xy"]
    with paper["mp"].solutions.face_mesh.FaceMesh(static_image_mode=not sample.video, refine_landmarks=True) as mesh:
        measured = [paper["measure"](rgb, mesh, None, rng) for rgb in sample.pictures()]
    found = pd.DataFrame(measured, columns=["blink", "openness", *names])
    columns = {f"paper {side}": found[f"{side}_iris_x"] + 1j * found[f"{side}_iris_y"] for side in SIDES}
    return pd.DataFrame(columns | {"paper blink": found.blink, "paper lost": found.blink | found.openness.isna()})
