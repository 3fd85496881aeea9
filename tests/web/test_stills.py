"""Stills of two sizes without screens, from their import to the player, a backup, retention and a release."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from datasets import load_dataset
from PIL import ExifTags, Image
from playwright.sync_api import expect
from sqlalchemy import update

from gazehatch import api
from gazehatch.curator.storage.studies import create_study
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.protocol import Data, Protocol
from gazehatch.schemas.tables.base import now
from gazehatch.schemas.tables.recordings import Clip
from gazehatch.simulator.scene import draw_scene
from gazehatch.simulator.stills import write_stills
from tests.fixtures.comparisons import assert_sound, frame_rows

COUNT = 25


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = write_stills(tmp_path_factory.mktemp("lab") / "stills", draw_scene(3, frame_size=(720, 1280)), COUNT)
    smaller, sideways = (path.parent / name for name in pd.read_csv(path).image[1:3])
    Image.open(smaller).resize((540, 960)).save(smaller)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.open(sideways).rotate(90, expand=True).save(sideways, exif=exif)
    return path


def test_stills_from_import_to_release(gazehatch, workspace, open_app, table, tmp_path):
    with workspace.writing() as db:
        create_study(db, "lab", Protocol(data=Data(retention_days=30)))
    described = {"columns": "image=image,x=x,y=y", "screen_px": (430, 932), "participant": "A", "study": "lab"}
    (imported,) = api.import_recordings(workspace, table, **described)
    assert not api.process(workspace).failures
    frames = api.frames(workspace).to_pandas()
    assert np.allclose(frames[["target_x_px", "target_y_px"]], pd.read_csv(table)[["x", "y"]])
    assert frames.frame_width[:4].tolist() == [720, 540, 720, 720]
    assert frames.still.all() and frames.usable.all() and not frames.dark_screen.any()
    assert frames[["screen_a", "blend", "left_reflection_x"]].isna().all(axis=None)

    page = open_app(f"sessions/{imported.session}")
    for row in range(3):
        expect(page.locator("#player")).to_have_attribute("data-row", str(row))
        page.keyboard.press("ArrowRight")

    rows = frame_rows(workspace)
    gazehatch("backup", tmp_path / "backup")
    gazehatch("restore", tmp_path / "backup", "-w", tmp_path / "restored")
    with Workspace(tmp_path / "restored") as restored:
        assert frame_rows(restored) == rows
        assert_sound(restored)

    with workspace.writing() as db:
        db.execute(update(Clip).values(stored_at=now() - timedelta(days=31)))
    assert api.process(workspace).erased == 1
    assert not [key for key in workspace.files.sizes() if "stills" in key or "previews" in key]
    assert_sound(workspace)

    api.release(workspace, "1.0.0", output=tmp_path / "release", audience="team")
    (released,) = load_dataset(str(tmp_path / "release"), cache_dir=tmp_path / "cache").values()
    assert len(released) == COUNT
    assert released[0]["left_eye"].size == (500, 250) and released[0]["screen_thumbnail"] is None
