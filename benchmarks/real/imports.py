"""Two real sets, each through one import, `process`, `release` and `load_dataset`, with labels held against their logs.

They are the pursuit runs of https://github.com/Project-EyeTracking/EyeGaze and the tablet stills of
https://github.com/jamiekoe/Geometric-Gaze-Estimation. Neither states a licence, so they are used only to measure.
"""

import tempfile
from pathlib import Path

import datasets
import numpy as np
import pandas as pd

from benchmarks.real import sets
from benchmarks.real.following import PEOPLE
from benchmarks.real.stills import TABLET
from gazehatch import api
from gazehatch.cli.output import print_rows
from gazehatch.curator.storage.workspace import Workspace

PURSUIT_RIG = """
columns = { frame = "Frame", time = "Time", x = "GameX", y = "GameY" }
screen_px = [2560, 1440]
screen_mm = [613, 345]
target_offset_px = [15, 15]
name_pattern = "{direction}/game_video_{_run}.mp4"
log = "../../game_csv/{direction}/game_coordinates_{_run}.csv"
files = "people.csv"
"""


def rows(data: Path, shared: Path | None = None) -> list[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        measures = {sets.TABLET: _tablet, sets.PURSUIT: _pursuit}
        return [each(data, Path(scratch, each.__name__)) for part, each in measures.items() if sets.has(data, part)]


def _pursuit(data: Path, scratch: Path) -> dict:
    output = data / sets.PURSUIT
    scratch.mkdir()
    (scratch / "rig.toml").write_text(PURSUIT_RIG)
    people = [f"game_video_{run}.mp4,{person}" for person, runs in PEOPLE.items() for run in runs]
    (scratch / "people.csv").write_text("\n".join(["file,participant", *people]))
    videos = sorted(output.glob("game_video/*/*.mp4"))
    logs = [output / "game_csv" / each.parent.name / f"game_coordinates_{each.stem[-10:]}.csv" for each in videos]
    logged_px = [pd.read_csv(log)[["GameX", "GameY"]].to_numpy() + 15 for log in logs]
    return _measure("pursuit runs", scratch, [output / "game_video"], {"rig": scratch / "rig.toml"}, logged_px)


def _tablet(data: Path, scratch: Path) -> dict:
    tables = [data / sets.TABLET / part / "pog.csv" for part in ("training", "test")]
    logged_px = [pd.read_csv(table)[["x", "y"]].to_numpy() * TABLET["screen_px"] for table in tables]
    return _measure("tablet stills", scratch, tables, TABLET | {"participant": "T"}, logged_px)


def _measure(name: str, scratch: Path, paths: list[Path], options: dict, logged_px: list[np.ndarray]) -> dict:
    with Workspace(scratch / "workspace") as workspace:
        imported = api.import_recordings(workspace, *paths, on_notice=lambda notice: None, **options)
        if failures := api.process(workspace).failures:
            raise SystemExit("\n".join(failures))
        api.release(workspace, "1.0.0", output=scratch / "release")
        frames = api.frames(workspace).to_pandas()
    splits = datasets.load_dataset(str(scratch / "release"), cache_dir=str(scratch / "cache"))
    columns = ["session", "frame", "target_x_px", "target_y_px"]
    released = pd.concat(split.select_columns(columns).to_pandas() for split in splits.values())
    logs = {each.session: log for each, log in zip(imported, logged_px, strict=True)}
    errors_px = [
        abs(own[columns[2:]].to_numpy() - logs[session][own.frame]).max()
        for table in (frames, released)
        for session, own in table.groupby("session")
    ]
    return {
        "set": name,
        "imported": len(frames),
        "in load_dataset": len(released),
        "largest label difference from the log, px": round(float(np.max(errors_px)), 3),
    }


def main() -> None:
    print_rows(rows(**vars(sets.parser(__doc__).parse_args())), as_json=False)


if __name__ == "__main__":
    main()
