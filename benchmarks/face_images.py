"""What the `faces` stage costs beyond decoding, in CPU time, and whether its memory grows with a clip's length."""

import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import pyarrow as pa
from sqlalchemy import select

from gazehatch import api
from gazehatch.curator.pipeline.graph import Graph
from gazehatch.curator.pipeline.inputs import Inputs
from gazehatch.curator.pipeline.on_request import StageRunner
from gazehatch.curator.pipeline.stages import STAGES
from gazehatch.curator.pipeline.stages.faces import FACE_CUTTING
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.simulator.capture import write_video
from gazehatch.simulator.recording import write_recording
from gazehatch.simulator.scene import draw_scene
from gazehatch.simulator.stills import still

FOUR_K, SMALL = (2160, 3840), (480, 640)


def captured(folder: Path, size: tuple[int, int], frames: int) -> Path:
    return write_recording(folder / "recording", draw_scene(2, frame_size=size), seconds=frames / 40)


def video(folder: Path, size: tuple[int, int], frames: int) -> Path:
    pixels = still(draw_scene(2, frame_size=size), (100, 100)).whole()
    frame: Any = SimpleNamespace(whole=lambda: pixels)
    write_video(folder / "video.mp4", [frame] * frames, size, 20)
    return folder / "video.mp4"


def cpu_s(work: Callable[[], object]) -> float:
    started_s = time.process_time()
    work()
    return time.process_time() - started_s


def measure(make: Callable[[Path, tuple[int, int], int], Path], size: tuple[int, int], frames: int) -> str:
    with TemporaryDirectory() as folder, Workspace(Path(folder, "workspace")) as workspace:
        api.import_recordings(workspace, make(Path(folder), size, frames))
        api.process(workspace)
        with workspace.reading() as db:
            session: Any = db.scalar(select(RecordingSession.processed))
        files, runner = workspace.files, StageRunner(workspace, workspace.files)

        def decode() -> None:
            for clip in Inputs(files, Graph([*STAGES.values(), FACE_CUTTING]), FACE_CUTTING, session, {}).clips:
                with clip.video() as decoded:
                    sum(1 for _ in decoded)

        def cut() -> None:
            for key in (key for key in files.sizes() if "-faces-" in key):
                files.remove(key)
            runner.batches(FACE_CUTTING, session)

        decoding_s, cutting_s = (min(cpu_s(work) for _ in range(2)) for work in (decode, cut))
        pa.set_memory_pool(pool := pa.proxy_memory_pool(usual := pa.default_memory_pool()))
        tracemalloc.start()
        cut()
        peak_mb = (tracemalloc.get_traced_memory()[1] + pool.max_memory()) / 1e6
        tracemalloc.stop()
        pa.set_memory_pool(usual)
        faces = sum(len(batch) - batch["face_crop"].null_count for batch in runner.batches(FACE_CUTTING, session))
    return (
        f"{make.__name__} {size[0]} x {size[1]}, {faces} faces: {1000 * (cutting_s - decoding_s) / faces:.2f} ms "
        f"a frame beyond {1000 * decoding_s / faces:.1f} of decoding; NumPy, Python and Arrow peak at {peak_mb:.0f} MB"
    )


def main() -> None:
    for case in ((captured, FOUR_K, 100), (video, FOUR_K, 100), (video, SMALL, 300), (video, SMALL, 1200)):
        print(measure(*case), flush=True)


if __name__ == "__main__":
    main()
