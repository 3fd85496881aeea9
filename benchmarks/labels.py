"""Blinks and `not_following` against the truth.

With --shared it adds the rendered recordings, the real clips and the published pipeline's blink rule.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
from rich.console import Console
from rich.table import Table

from gazehatch import api
from gazehatch.curator.curation.checks.not_following import following_of
from gazehatch.curator.curation.findings import thresholds_model
from gazehatch.curator.curation.flags import flag_frames
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.simulator.recording import write_recording
from gazehatch.simulator.scene import CAMERA_BELOW, LAPTOP, PHONE, draw_scene

Row = tuple[str, str, str]
TARGETS = [f"target_{axis}_{unit}" for unit in ("px", "cm", "deg") for axis in "xy"]

# The checks were tuned on other seeds.
PEOPLE = (
    (PHONE, {"frame_size": (1440, 2560)}),
    (PHONE, {"frame_size": (720, 1280), "upper_lid_mm": 3.4}),
    (PHONE, {"frame_size": (1080, 1920), "skin": (70, 46, 36), "iris": "dark", "room_light": 0.3}),
    (PHONE, {"frame_size": (1080, 1920), "iris": "blue", "auto_exposure": 1.0, "sway_mm": 8.0}),
    (PHONE, {"frame_size": (1080, 1920), "screen_light": 0.0, "distance_mm": 450}),
    (CAMERA_BELOW, {"frame_size": (1080, 1920), "auto_exposure": 0.6}),
    (LAPTOP, {"frame_size": (1280, 720), "auto_exposure": 0.6}),
    (LAPTOP, {"frame_size": (640, 480), "distance_mm": 450}),
)


def processed(path: Path) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as scratch, Workspace(scratch) as workspace:
        api.import_recordings(workspace, path)
        api.process(workspace)
        return api.frames(workspace).to_pandas()


@dataclass
class Scored:
    frames: pd.DataFrame
    truth: pd.DataFrame
    height_px: float

    @classmethod
    def of(cls, folder: Path) -> "Scored":
        height_px = json.loads((folder / "recording.json").read_text())["screen"]["height_px"]
        return cls(processed(folder), pd.read_csv(folder / "truth.csv"), height_px)


def blink_shares(recordings: list[Scored], blinks: list[pd.Series]) -> list[str]:
    if not blinks:
        return ["", ""]
    rows = pd.concat(
        each.truth.assign(blink=blink, third=3 * each.truth.target_y_px // each.height_px)
        for each, blink in zip(recordings, blinks, strict=True)
    )
    closed, thirds = rows.blink[rows.lid_closure >= 0.5], rows[rows.lid_closure == 0].groupby("third").blink.mean()
    return [f"{closed.mean():.0%} of {len(closed)}", ", ".join(f"{share:.1%}" for share in thirds)]


def wrong_logs(recordings: list[Scored]) -> str:
    """No feature depends on the target, so exchanging the stored labels is the same as exchanging the log."""
    caught = []
    for frames in (each.frames for each in recordings):
        for _, clip in frames.groupby("clip"):
            own = clip[TARGETS].to_numpy()
            sideways = own[:, [1, 0, 3, 2, 5, 4]] - own.mean(axis=0)[[1, 0, 3, 2, 5, 4]] + own.mean(axis=0)
            for other in (own[::-1], sideways):
                paired = clip.assign(**dict(zip(TARGETS, other.T, strict=True)))
                thresholds = thresholds_model()()
                caught.append(following_of(flag_frames(pa.table(paired), thresholds), thresholds) == "unverified")
    honest = pd.concat(each.frames.not_following for each in recordings)
    return f"{sum(caught)} of {len(caught)}; {honest.mean():.1%} of honest frames"


def recording_rows(title: str, folders: list[Path], paper_blinks: list[pd.Series]) -> Iterator[Row]:
    recordings = [Scored.of(folder) for folder in folders]
    measures = f"Half-closed or closed eyes flagged, {title}", f"Open eyes flagged: top, middle, bottom, {title}"
    ours = blink_shares(recordings, [each.frames.blink for each in recordings])
    yield from zip(measures, blink_shares(recordings, paper_blinks), ours, strict=True)
    yield f"Paths with another path's log caught, {title}", "none", wrong_logs(recordings)


def real_blinks_row(folder: Path) -> Row:
    found, others = [], []
    for name, spans in pd.read_csv(folder / "closed_eyes.csv").groupby("clip"):
        blink = processed(folder / str(name)).blink
        for span in spans.itertuples():
            found.append(blink.loc[span.first_frame : span.last_frame].any())
            blink = blink.drop(range(span.first_frame - 1, span.last_frame + 2), errors="ignore")
        others.append(blink)
    ours = f"{sum(found)} of {len(found)}; {pd.concat(others).mean():.1%} of other frames"
    return "Blinks found, real clips", "", ours


def glance_row(folders: list[Path]) -> Row:
    rows = pd.concat(Scored.of(folder).frames.join(pd.read_csv(folder / "truth.csv").attentive) for folder in folders)
    away, attentive = (rows[rows.attentive == value] for value in (0, 1))
    ours = f"{1 - away.usable.mean():.0%} of {len(away)}; {attentive.not_following.mean():.1%} of the rest flagged"
    return "Frames of a glance away kept out, simulated", "none", ours


def table_rows(shared: Path | None) -> list[Row]:
    rows: list[Row] = []
    if shared:
        from benchmarks.features import run_paper

        rendered = sorted(shared.glob("data/rendered/*/"))
        blinks = [run_paper(shared / "tools/paper_baseline.py", folder)[0].blink for folder in rendered]
        rows += [*recording_rows("rendered", rendered, blinks), real_blinks_row(shared / "data/clips")]
    with tempfile.TemporaryDirectory() as scratch:

        def record(seed: int, clips: int, seconds: float, **behaviour: object) -> Path:
            setup, looks = PEOPLE[seed % len(PEOPLE)]
            scene = draw_scene(seed, setup, blinks_per_s=0.4, **looks, **behaviour)
            return write_recording(Path(scratch, str(seed)), scene, clips, seconds)

        rows += recording_rows("simulated", [record(seed, 2, 6) for seed in range(800, 808)], [])
        rows.append(glance_row([record(seed, 1, 3.5, attention="glancing") for seed in range(808, 816)]))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, help="a folder with tools/paper_baseline.py and data/")
    table = Table("Measure", "Paper's pipeline", "Ours")
    for row in table_rows(parser.parse_args().shared):
        table.add_row(*row)
    Console().print(table)


if __name__ == "__main__":
    main()
