"""What commit 8b72345 stored opens whole. `make_8b72345.py` tells who is in it."""

import json

import pyarrow.parquet as pq
import pytest
from sqlalchemy import select

from gazehatch import api
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.tables.studies import ProtocolVersion
from tests.release.looking import splits_of

LABELS = ["session", "clip", "frame", "time_ms", "target_x_px", "target_y_px", "screen_a", "rejected"]


@pytest.fixture
def old(gazehatch, old_root):
    return lambda *arguments, **options: gazehatch(*arguments, "-w", old_root, **options)


def same_fields(rows, expected_rows):
    """Later releases may add fields."""
    return [{name: row[name] for name in expected} for row, expected in zip(rows, expected_rows, strict=True)]


def test_every_frame_label_decision_and_release_is_there(old, old_root, unpacked, expected):
    stored = pq.read_table(unpacked / "frames.parquet")
    with Workspace(old_root) as workspace:
        assert api.frames(workspace).select(stored.column_names).to_pylist() == stored.to_pylist()
        with workspace.reading() as db:
            protocols = db.scalars(select(ProtocolVersion.protocol).order_by(ProtocolVersion.number)).all()
    assert [each.thresholds.warmup_ms for each in protocols] == [500, 300]
    for name, command in (("decisions", ("review", "log")), ("releases", ("release", "list"))):
        assert same_fields(json.loads(old(*command, "--json").out), expected[name]) == expected[name]
    old("release", "verify", "1.0.1")
    assert "retired" in old("release", "verify", "1.0.0", fails=True).err
    old("check")


def test_it_makes_a_new_release_with_the_same_people_splits_and_labels(old, old_root, unpacked, expected, tmp_path):
    import datasets

    old("process", "--workers", "1")
    old("release", "1.1.0", "-o", tmp_path / "new")
    assert splits_of(tmp_path / "new") == {each["pseudonym"]: each["split"] for each in expected["people"].values()}

    stored = pq.read_table(unpacked / "frames.parquet").to_pandas()
    with Workspace(old_root) as workspace:
        frames = api.frames(workspace).to_pandas()
    assert frames[LABELS].round().equals(stored[LABELS].round())

    faceless = expected["people"]["sim-3"]
    released = datasets.load_dataset(str(tmp_path / "new"), cache_dir=tmp_path / "cache")[faceless["split"]]
    usable = stored.usable[stored.participant == faceless["pseudonym"]].sum()
    assert list(released["participant"]).count(faceless["pseudonym"]) == usable > 0
    old("release", "verify", "1.0.1")
    old("check")


def test_it_can_be_curated_from_python_before_it_is_processed_again(old_root):
    with Workspace(old_root) as workspace:
        rows = api.frames(workspace, where={"usable": True}, images=True, sort_by="distance_mm", limit=3)
        ids = rows["frame_id"].to_pylist()
        api.add_columns(workspace, "model", {"frame_id": ids, "error": [3.0, 2.0, 1.0]})
        assert api.add_check(workspace, lambda frames: frames["model_error"] > 2.5, name="far_off").frames == 1
        api.reject(workspace, ids[1:2], overrule=True)
        assert api.show(ids, workspace=workspace).height > 100
        query = {"sort_by": "model_error", "descending": True, "limit": 3}
        wanted = rows.select(["frame_id", "frame", "session"]).to_pydict() | {"usable": [False, False, True]}
        assert api.frames(workspace, columns=wanted, **query).to_pydict() == wanted
        assert api.process(workspace).sessions
        assert api.frames(workspace, columns=wanted, **query).to_pydict() == wanted


def test_its_people_can_withdraw_and_it_can_be_backed_up(old, gazehatch, old_root, expected, tmp_path):
    old("backup", tmp_path / "backup")
    assert "Retired 1.0.0, 1.0.1" in old("withdraw", "sim-3", "--yes").out
    old("release", "reissue", "1.0.1", "1.0.2")
    assert "without 1 participant" in gazehatch("restore", tmp_path / "backup", "-w", tmp_path / "restored").out
    gazehatch("check", "-w", tmp_path / "restored")


def test_a_backup_that_it_made_is_restored(gazehatch, unpacked, tmp_path):
    import shutil

    backup = shutil.copytree(unpacked / "workspace", tmp_path / "backup")
    (backup / "gazehatch.sqlite").rename(backup / "backup.sqlite")
    (backup / "origin.txt").write_text(str(tmp_path / "gone"))
    before = {path: path.read_bytes() for path in backup.rglob("*") if path.is_file()}
    gazehatch("restore", backup, "--original-lost", "-w", tmp_path / "restored")
    gazehatch("release", "verify", "1.0.1", "-w", tmp_path / "restored")
    assert all(path.read_bytes() == content for path, content in before.items())
