"""Releases of imported stills, which have no screens, many targets in a clip, and perhaps a split of their own."""

import pandas as pd
import pytest

from gazehatch import api
from gazehatch.simulator.scene import draw_scene
from gazehatch.simulator.stills import write_stills
from tests.release.looking import table_of


def test_stills_keep_their_stated_splits_and_load_with_faces_but_no_geometry(workspace, tmp_path, hub):
    from datasets import load_dataset

    scene = draw_scene(2, frame_size=(720, 1280))
    table = write_stills(tmp_path / "stills", scene, 8)
    stated = pd.read_csv(table).assign(who=[*"aaaabbbb"], split=["test"] * 4 + ["validation"] * 4)
    stated.to_csv(table, index=False)
    api.import_recordings(
        workspace,
        table,
        columns="image=image,x=x,y=y,participant=who,split=split",
        screen_px=(scene.setup.screen.width_px, scene.setup.screen.height_px),
        audience="public",
        face_audience="gated",
    )
    assert not api.process(workspace).failures
    release = api.release(workspace, "1.0.0", output=tmp_path / "copy", audience="gated", configurations=["faces"])
    assert any("`normalized_gaze` is null in 2 sessions" in note for note in release.notes)

    for name in ("default", "faces", "markers", "sessions"):
        assert set(load_dataset(str(tmp_path / "copy"), name)) == {"validation", "test"}
    faces = load_dataset(str(tmp_path / "copy"), "faces", split="test")
    assert faces[0]["face"].size == (224, 224) and faces[0]["normalized_gaze"] is None
    assert list(faces["target_x_px"]) == pytest.approx([stated["x"][frame] for frame in faces["frame"]])
    markers, frames = (table_of(tmp_path / "copy", name) for name in ("markers", "labels"))
    assert markers["frame_ids"].to_pylist() == [[each] for each in frames["frame_id"].to_pylist()]
    assert markers["target_x_px"].equals(frames["target_x_px"])
