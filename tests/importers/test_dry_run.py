"""Trying an import, and going on to `load_dataset`, on rendered faces."""

import re

import av
import datasets
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazehatch as package
from gazehatch.simulator.scene import draw_scene
from gazehatch.simulator.stills import write_stills
from tests.importers.lab_files import write_table

TRIAL_S, RATE = 0.8, 15


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Nine stills with their table, and a video that holds each for a trial, on a log's clock that starts at 50 s."""
    folder, scene = tmp_path_factory.mktemp("lab") / "stills", draw_scene(2, frame_size=(720, 1280))
    write_stills(folder, scene, 9)
    rows = pd.read_csv(folder / "targets.csv")
    with av.open(str(folder / "run.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=RATE, width=720, height=1280, options={"preset": "ultrafast"})
        for name in rows.image.repeat(round(TRIAL_S * RATE)):
            container.mux(stream.encode(av.VideoFrame.from_image(Image.open(folder / name))))
        container.mux(stream.encode())
    # The eyes arrive 0.3 s after each target.
    write_table(folder / "log.csv", "t,x,y", zip(49.7 + TRIAL_S * rows.index, rows.x, rows.y, strict=True))
    screen = scene.setup.area
    return folder, rows, f"{screen.width_px}x{screen.height_px}"


def test_it_suggests_a_clock_and_stores_nothing(gazehatch, lab, tmp_path):
    folder, _, screen = lab
    command = ("import", folder / "run.mp4", "--log", folder / "log.csv", "--columns", "time=t,x=x,y=y", "--dry-run")
    command += ("--screen-px", screen, "--task", "fixation", "-o", tmp_path / "a.png", "-w", tmp_path / "none")
    outcome = gazehatch(*command, fails=True)
    assert "nothing ties the clock" in outcome.err
    assert float(re.search(r"--video-start ([\d.]+)", outcome.out)[1]) == pytest.approx(50, abs=0.15)
    tied = gazehatch(*command, "--video-start", 50).out
    assert tied.count("the eyes go with the target") == 2 and "fit the targets best" not in tied
    assert Image.open(tmp_path / "a.png").width > 1000 and not (tmp_path / "none").exists()


def test_it_names_a_reversed_axis_and_still_draws_a_wrong_unit(lab, tmp_path):
    folder, _, screen = lab
    options = {"columns": "image=image,x=x,y=y", "screen_px": screen, "output": tmp_path / "a.png"}
    text = "\n".join(package.dry_run(folder / "targets.csv", mirrored=True, **options).lines)
    assert "In x, the eyes go AGAINST" in text and "In y, the eyes go with" in text
    wrong = package.dry_run(folder / "targets.csv", units="norm", **options)
    assert "would fit with --units px" in wrong.refusals[0] and wrong.picture.exists()


def test_stills_reach_their_stated_split_with_their_labels(workspace, lab, tmp_path):
    folder, rows, screen = lab
    rows.assign(split="test").to_csv(tmp_path / "t.csv")
    columns = {"image": "image", "x": "x", "y": "y", "split": "split"}
    package.import_recordings(workspace, tmp_path / "t.csv", columns=columns, screen_px=screen, images=folder)
    package.process(workspace)
    package.release(workspace, "1.0.0", output=tmp_path / "release")
    released = datasets.load_dataset(str(tmp_path / "release"), cache_dir=str(tmp_path / "cache"))
    assert list(released) == ["test"] and len(released["test"]) >= 7
    assert np.allclose(released["test"]["target_x_px"], rows.x[list(released["test"]["frame"])])
