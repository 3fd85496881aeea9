import json

import av
import numpy as np
import pytest
from PIL import Image

from gazehatch.curator.importers.folder_writer import write_recording
from gazehatch.schemas.clip_log import ClipLog, DisplayLog
from gazehatch.schemas.recording import RecordingDescription


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def describe(folder, **fields):
    path = folder / "recording.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def add_clip(folder, name):
    (folder / name).write_bytes((folder / "clip-000.mp4").read_bytes() + b"\0\0\0\x08skip")
    for log in (folder / "frames.csv", folder / "display.csv"):
        text = log.read_text()
        log.write_text(text + text.replace("clip-000.mp4", name))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "noise.mp4"
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=20, width=64, height=48)
        for pixels in np.random.default_rng(0).integers(0, 255, (4, 48, 64, 3), np.uint8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def make_folder(tmp_path_factory, video):
    def make():
        folder = tmp_path_factory.mktemp("folder")
        display = DisplayLog(
            time_ms=[5000, 5083.33, 5166.67],
            target_x_px=[40, 48.25, 356.5],
            target_y_px=[199.75] * 3,
            screen_a=["a.png"] * 3,
            screen_b=["b.png"] * 3,
            blend=[0, 0.125, 1],
        )
        log = ClipLog(frame_times_ms=[5007.04, 5056.07, 5107.97, 5157.5], display=display)
        description = RecordingDescription(format=1, participant="P-07", screen={"width_px": 430, "height_px": 932})
        write_recording(folder, description, {"clip-000.mp4": log})
        (folder / "clip-000.mp4").write_bytes(video.read_bytes() + b"\0\0\0\x08free")  # Other footage than `video`.
        (folder / "screens").mkdir()
        for name, colour in (("a.png", "white"), ("b.png", "black")):
            Image.new("RGB", (43, 93), colour).save(folder / "screens" / name)
        return folder

    return make


@pytest.fixture
def folder(make_folder):
    return make_folder()
