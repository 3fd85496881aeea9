"""One decision on 100,000 frames against one on 10,000, in a study of 1.8 million, and reading frames after it.

The study is `benchmarks.review`'s: copies of one simulated session.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from sqlalchemy import select

import gazehatch
from benchmarks.review import multiplied, simulate_one_session
from gazehatch.curator.curation.summary import refresh_summaries
from gazehatch.curator.storage.frame_ids import frame_ids
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.tables.recordings import RecordingSession

PEOPLE = 225
SIZES = (10_000, 100_000)
REPEATS = 3


def seconds(work: Callable[[], object]) -> float:
    """CPU time, with that of the processes it starts, which other work on the machine changes least."""
    start_s = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - start_s


def reject_and_undo(workspace: Workspace, rows: pa.Table, path: Path) -> tuple[float, float, float]:
    """Seconds for Python's `reject`, its `undo`, and the command with its start."""
    effects = []
    rejecting_s = seconds(lambda: effects.append(gazehatch.reject(workspace, rows)))
    undoing_s = seconds(partial(gazehatch.undo, workspace, effects))
    pyarrow.csv.write_csv(rows, path)
    command = [sys.executable, "-m", "gazehatch", "review", "reject", "--from", path, "-w", workspace.root]
    printed = []
    command_s = seconds(lambda: printed.append(subprocess.check_output(command)))
    gazehatch.undo(workspace, int(printed[0].split()[-1]))
    return rejecting_s, undoing_s, command_s


def read_usable(workspace: Workspace) -> None:
    gazehatch.frames(workspace, where={"usable": True}, columns=["frame_id"])


def time_decisions(workspace: Workspace, scratch: Path) -> None:
    refresh_summaries(workspace)
    with workspace.reading() as db:
        ids = pa.concat_arrays(list(map(frame_ids, db.scalars(select(RecordingSession.processed)))))
    shuffled = ids.take(np.random.default_rng(0).permutation(len(ids)))
    print(f"Of {len(ids):,} frames, median CPU s  {SIZES[0]:>12,}{SIZES[1]:>9,}   ratio")
    for layout, pool in (("Adjacent", ids), ("Scattered", shuffled)):
        tables = [pa.table({"frame_id": pool[:size]}) for size in SIZES]
        turns = [[reject_and_undo(workspace, each, scratch / "rows.csv") for each in tables] for _ in range(REPEATS)]
        for name, (small_s, large_s) in zip(("reject", "undo", "command"), np.median(turns, axis=0).T, strict=True):
            print(f"{f'{layout}, {name}':38}{small_s:9.2f}{large_s:9.2f}{large_s / small_s:8.1f}")
    ratios = []
    for _ in range(REPEATS):
        before_s = seconds(partial(read_usable, workspace))
        effect = gazehatch.reject(workspace, shuffled[: SIZES[-1]])
        ratios.append(seconds(partial(read_usable, workspace)) / before_s)
        gazehatch.undo(workspace, effect)
    print(f"Every usable frame's ID, {before_s:.2f} s, right after over before: {statistics.median(ratios):.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        simulate_one_session(original := Path(scratch, "original"))
        time_decisions(multiplied(original, Path(scratch, "large"), PEOPLE), Path(scratch))


if __name__ == "__main__":
    main()
