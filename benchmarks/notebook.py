"""`frames`, `add_columns`, `add_check` and sorted sheets, at the paper's 186,000 frames and at ten times that.

Every session is a copy of one simulated session. The copies have their own frame IDs and share its files, so images
have their real size but come from the page cache.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from sqlalchemy import select, update

import gazehatch
from benchmarks.review import multiplied, simulate_one_session
from gazehatch.curator.curation.summary import refresh_summaries
from gazehatch.curator.services import sheets
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.tables.recordings import Clip, RecordingSession
from gazehatch.schemas.tables.summaries import SessionSummary

REPEATS = 5
FETCHED = 100


def give_each_session_its_frame_ids(workspace: Workspace) -> None:
    with workspace.writing() as db:
        for number, session in enumerate(db.scalars(select(RecordingSession)).all()):
            clips = [
                each.model_copy(update={"id": f"c{number:08}{each.ordinal:04}"}) for each in session.processed.clips
            ]
            session.processed = session.processed.model_copy(update={"clips": clips})
            for clip in clips:
                db.execute(update(Clip).filter_by(session_id=session.id, ordinal=clip.ordinal).values(id=clip.id))
        db.execute(update(SessionSummary).values(stale=True))
    refresh_summaries(workspace)


def seconds(work: Callable[[], object], repeats: int = REPEATS) -> tuple[float, float]:
    """The median on the clock, and of the CPU."""
    taken = []
    for _ in range(repeats):
        start = time.perf_counter(), time.process_time()
        work()
        taken.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    return statistics.median(each[0] for each in taken), statistics.median(each[1] for each in taken)


def measure(workspace: Workspace, repeats: int = REPEATS) -> dict[str, tuple[float, float]]:
    chance, ids = np.random.default_rng(0), gazehatch.frames(workspace, columns=["frame_id"])["frame_id"]
    print(f"{len(ids):,} frames", flush=True)
    errors = chance.permutation(len(ids)).astype(np.float32)
    scattered, worst = ids.take(chance.choice(len(ids), FETCHED, replace=False)), len(ids) - FETCHED
    person = gazehatch.frames(workspace, where={"frame_id": ids[-1].as_py()})["participant"][0]

    def fetch(**query: object) -> Callable[[], None]:
        def work() -> None:
            found = gazehatch.frames(workspace, images=True, **query)
            assert len(found) == FETCHED and found["left_eye"].null_count < FETCHED

        return work

    def too_near(frames: gazehatch.Frames) -> np.ndarray:
        return frames["distance_mm"] < 100

    once = {"add_columns, every frame": lambda: gazehatch.add_columns(workspace, "m", {"frame_id": ids, "e": errors})}
    repeated = {
        "100 usable, with images": fetch(where={"usable": True}, limit=FETCHED),
        "100 of the last person, by a stored column": fetch(
            where=(pc.field("participant") == person) & (pc.field("distance_mm") > 0), limit=FETCHED
        ),
        "100 scattered, by a list of frame_id": fetch(where={"frame_id": scattered}),
        "100 scattered, by an expression on frame_id": fetch(where=pc.field("frame_id").isin(scattered)),
        "100 scattered, by an added column": fetch(where=pc.field("m_e") >= worst),
        "100 scattered, by a flag and an added column": fetch(where=~pc.field("rejected") & (pc.field("m_e") >= worst)),
        "100 worst usable, by sort_by": fetch(where={"usable": True}, sort_by="m_e", descending=True, limit=FETCHED),
        "a sorted contact sheet": lambda: sheets.contact_sheet(workspace, 1, "usable", None, sheets.Position(), "-m_e"),
    }
    slow = {
        "one stored column of every frame": lambda: gazehatch.frames(workspace, columns=["distance_mm"]),
        "iter_frames, every column": lambda: sum(map(len, gazehatch.iter_frames(workspace))),
        "add_check": lambda: gazehatch.add_check(workspace, too_near),
    }
    times = {name: seconds(work, 1) for name, work in once.items()}
    times |= {name: seconds(work, repeats) for name, work in repeated.items()}
    return times | {name: seconds(work, 1) for name, work in slow.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=23)
    people, results = parser.parse_args().people, []
    with tempfile.TemporaryDirectory() as scratch:
        simulate_one_session(original := Path(scratch, "original"))
        for count in (people, 10 * people):
            with multiplied(original, Path(scratch, str(count)), count) as workspace:
                give_each_session_its_frame_ids(workspace)
                results.append(measure(workspace))
    small, large = results
    print(f"{'':46}{'seconds':>16}{'CPU seconds':>16}{'ratio':>7}")
    for name, (small_s, small_cpu_s) in small.items():
        large_s, large_cpu_s = large[name]
        print(f"{name:46}{small_s:8.2f}{large_s:8.2f}{small_cpu_s:8.2f}{large_cpu_s:8.2f}{large_s / small_s:7.1f}")


if __name__ == "__main__":
    main()
