import json

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from sqlalchemy import select, update

import gazehatch as gh
from gazehatch.curator.storage.packed_columns import pack, unpack
from gazehatch.schemas.tables.columns import AddedValues
from gazehatch.schemas.tables.recordings import RecordingSession


def errors(workspace):
    return gh.frames(workspace, columns=["frame_id", "model_error"]).to_pandas().set_index("frame_id").model_error


def released(folder, configuration):
    return pq.read_table(sorted(folder.glob(f"data/{configuration}/*/*.parquet")), partitioning=None).to_pandas()


def test_every_type_comes_back_on_its_frame_from_pandas_and_arrow(simulated_study, everything):
    ids = everything.frame_id[[400, 3, 120]].tolist()
    values = {"x": [0.5, None, 2.0], "n": [1, 2, None], "ok": [True, None, False], "kind": ["a", "=é", None]}
    values["vector"] = [[1.0, 2.0], None, [3.0, 4.0]]
    table = pd.DataFrame(values, pd.Index(ids, name="frame_id")).astype({"n": "Int64", "kind": "category"})
    for given in (table, table.reset_index()[::-1], pa.table({"frame_id": ids, **values, "x": [0.5, np.nan, 2.0]})):
        assert gh.add_columns(simulated_study, "m", given).frames == 3
        rows = {row["frame_id"]: row for row in gh.frames(simulated_study).to_pylist()}
        assert {name: [rows[each][f"m_{name}"] for each in ids] for name in values} == values
        assert sum(row["m_vector"] is not None for row in rows.values()) == 2


def test_replacing_appending_listing_and_removing(simulated_study, scored, caplog):
    before, first = errors(simulated_study), scored.frame_id[:2].tolist()
    gh.add_columns(simulated_study, "model", {"frame_id": first, "error": [70, None]}, append=True)
    before[first] = [70, np.nan]
    assert errors(simulated_study).equals(before)
    (listed,) = gh.list_columns(simulated_study)
    assert (listed.columns, listed.frames, listed.description) == (["model_error"], before.count(), "Off by, in *cm*")
    with pytest.raises(gh.GazehatchError, match="same columns"):
        gh.add_columns(simulated_study, "model", {"frame_id": first, "other": [1, 2]}, append=True)

    gh.add_columns(simulated_study, "was", {"frame_id": first, "wrong": [True, False]})
    for name, values in (("was", {"wrong": [0.1, 0.9]}), ("model", {"error": ["1", "2"]})):
        with pytest.raises(gh.GazehatchError, match=r"holds .*, and this table has"):
            gh.add_columns(simulated_study, name, {"frame_id": first, **values}, append=True)
    gh.remove_columns(simulated_study, "was")

    gh.add_columns(simulated_study, "model", {"frame_id": first, "error": [1.0, 2.0]})
    assert errors(simulated_study).dropna().to_dict() == dict(zip(first, [1, 2], strict=True))
    assert "4 sessions lost its values" in caplog.text
    gh.remove_columns(simulated_study, "model")
    assert gh.list_columns(simulated_study) == [] and "model_error" not in gh.frames(simulated_study).column_names
    with pytest.raises(gh.GazehatchError, match="No columns were added as 'model'"):
        gh.remove_columns(simulated_study, "model")


def test_a_bad_table_is_named_and_changes_nothing(simulated_study, scored):
    before, (one, two) = errors(simulated_study), scored.frame_id[:2]
    for name, table, said in (
        ("model", {"id": [one], "error": [1]}, "needs the column frame_id"),
        ("model", {"frame_id": [one]}, "no column besides"),
        ("model", scored[["frame_id", "blend"]][:0], "no rows"),
        ("model", {"frame_id": [1], "error": [1]}, "as text"),
        ("model", {"frame_id": [one, None], "error": [1, 2]}, "as text"),
        ("model", {"frame_id": [one, two, one], "error": [1, 2, 3]}, f"more than one row: 1, such as {one}"),
        ("model", {"frame_id": [one, f"{one}0"], "error": [1, 2]}, f"1 of 2, such as {one}0.*skip_unknown"),
        ("model", {"frame_id": ["x"], "error": [1]}, "from this workspace"),
        ("model", {"frame_id": [one], "error": [b"jpeg"]}, "of the type binary"),
        ("model", pd.DataFrame({"frame_id": [one, two], "error": [1, "a"]}), "cannot be read"),
        ("model", {"frame_id": [one], "a b": [1]}, "Rename the column 'a b'"),
        ("model", [one], "pandas or Arrow"),
        ("../m", {"frame_id": [one], "error": [1]}, "cannot name columns"),
        ("target", {"frame_id": [one], "x_px": [1]}, "'target_x_px' is taken"),
        ("face", {"frame_id": [one], "box": [1]}, "'face_box' is taken"),
        ("answer", {"frame_id": [one], "age": [1]}, "is taken"),
    ):
        with pytest.raises(gh.GazehatchError, match=said):
            gh.add_columns(simulated_study, name, table)
    assert errors(simulated_study).equals(before) and len(gh.list_columns(simulated_study)) == 1
    assert gh.add_columns(simulated_study, "a", {"frame_id": [one, "x"], "b_c": [1, 2]}, skip_unknown=True).frames == 1
    with pytest.raises(gh.GazehatchError, match="'a_b_c' is taken"):
        gh.add_columns(simulated_study, "a_b", {"frame_id": [one], "c": [1]})


def test_values_find_their_frames_after_a_clip_came_or_went(simulated_study):
    with simulated_study.reading() as db:
        session = next(each for each in db.scalars(select(RecordingSession.processed)) if len(each.clips) == 2)
    first, second = session.clips
    later = session.model_copy(update={"clips": [first.model_copy(update={"id": "new", "frame_count": 2}), second]})
    packed = pack(pa.table({"row": range(session.frame_count)}), session)
    assert unpack(packed, later)["row"].to_pylist() == [None, None, *range(first.frame_count, session.frame_count)]


def test_columns_survive_reprocessing_and_a_backup_and_are_erased_with_the_person(simulated_study, scored, tmp_path):
    before, leaver = errors(simulated_study), scored.participant.iloc[-1]
    gh.add_columns(simulated_study, "about", {"frame_id": [scored.frame_id.iloc[-1]], "note": ["wore a red hat"]})
    with simulated_study.writing() as db:
        db.execute(update(RecordingSession).filter_by(participant_id=leaver).values(revision=99))
    assert gh.process(simulated_study).sessions == 1 and errors(simulated_study).equals(before)
    assert gh.backup(simulated_study, tmp_path / "backup") == []
    assert b"red hat" in b"".join(each.read_bytes() for each in simulated_study.root.glob("gazehatch.sqlite*"))

    gh.withdraw(simulated_study, leaver)
    assert b"red hat" not in b"".join(each.read_bytes() for each in simulated_study.root.glob("gazehatch.sqlite*"))
    assert gh.restore(tmp_path / "backup", tmp_path / "restored").left_out == {leaver}
    with gh.Workspace(tmp_path / "restored") as restored:
        for workspace in (simulated_study, restored):
            assert errors(workspace).equals(before[(scored.participant != leaver).to_numpy()])
            assert gh.list_columns(workspace)[0].frames == 0 and gh.check(workspace).problems == []


def test_a_changed_byte_is_refused_and_reported(simulated_study, scored):
    with simulated_study.writing() as db:
        row = db.scalars(select(AddedValues)).first()
        row.content = row.content[:-40] + bytes([row.content[-40] ^ 1]) + row.content[-39:]
    with pytest.raises(gh.GazehatchError, match="damaged"):
        errors(simulated_study)
    assert [each.key for each in gh.check(simulated_study).problems] == ["call add_columns again for 'model'"]


def test_a_release_is_filtered_by_frame_columns_and_says_so(simulated_study, scored, gazehatch, tmp_path):
    gazehatch("release", "1.0.0", "-o", tmp_path / "a", "--where", "model_error=..5", "--where", "target_x_px=100..")
    passes = (scored.model_error <= 5) & (scored.target_x_px >= 100)
    assert set(released(tmp_path / "a", "labels").frame_id) == set(scored.frame_id[passes & scored.usable])
    assert set(released(tmp_path / "a", "all").frame_id) <= set(scored.frame_id[passes & ~scored.usable])
    assert released(tmp_path / "a", "sessions").frames.sum() == (passes & scored.usable).sum()
    assert not any(b"model_error" in each.read_bytes() for each in (tmp_path / "a").glob("data/*/*/*"))
    assert r"Only frames whose model\_error is ..5 are included" in (tmp_path / "a/README.md").read_text()
    left_out = json.loads((tmp_path / "a/release.json").read_text())["frames_left_out"]
    assert left_out["filtered"] == (~passes).sum()
    assert sum(left_out.values()) == len(scored) - (passes & scored.usable).sum()

    where = (pc.field("model_error") > 5) & pc.starts_with(pc.field("device"), "Simulated")
    gh.release(simulated_study, "2.0.0", output=tmp_path / "b", where=where, added_columns=["model"])
    wanted = scored[(scored.model_error > 5) & scored.usable].set_index("frame_id").model_error.to_dict()
    loaded = datasets.load_dataset(str(tmp_path / "b"), cache_dir=str(tmp_path / "cache"))
    assert {row["frame_id"]: row["model_error"] for split in loaded.values() for row in split} == wanted
    card = (tmp_path / "b/README.md").read_text()
    assert r"model\_error \> 5" in card and r"| `model_error` | float64 |  | Off by, in \*cm\* |" in card
    assert gh.show(released(tmp_path / "b", "default")[:2]).height > 100

    gh.withdraw(simulated_study, "sim-1")
    gh.remove_columns(simulated_study, "model")
    gh.reissue_release(simulated_study, "2.0.0", "2.0.1", output=tmp_path / "c")
    assert r"model\_error \> 5" in (tmp_path / "c/README.md").read_text()


def test_new_values_make_new_shards(simulated_study, scored, tmp_path):
    settings = {"added_columns": ["model_error"], "configurations": ["labels"]}
    gh.release(simulated_study, "1.0.0", **settings)
    gh.add_columns(simulated_study, "model", scored[["frame_id"]].assign(error=-1.0))
    gh.release(simulated_study, "1.0.1", output=tmp_path / "new", **settings)
    assert set(released(tmp_path / "new", "labels").model_error) == {-1}


def test_columns_and_checks_move_to_postgresql_and_work_there(simulated_study, scored, database_url):
    gh.add_check(simulated_study, lambda frames: frames["model_error"] > 9, name="far_off")
    query = {"where": {"usable": True, "model_error": "3.."}, "sort_by": "model_error", "limit": 50}
    before = gh.frames(simulated_study, **query).to_pandas()
    gh.move(simulated_study, database_url=database_url)
    with gh.Workspace(simulated_study.root) as moved:
        assert moved.engine.dialect.name == "postgresql" and gh.frames(moved, **query).to_pandas().equals(before)
        gh.add_columns(moved, "model", {"frame_id": before.frame_id[:1], "error": [10]}, append=True)
        assert gh.frames(moved, where={"frame_id": before.frame_id[0]})["far_off"].to_pylist() == [True]
        gh.withdraw(moved, "sim-5")
        assert gh.check(moved).problems == []


def test_a_release_refuses_a_filter_that_it_cannot_keep(simulated_study, scored):
    for settings, said in (
        ({"where": {"participant": "p1"}}, "naming someone"),
        ({"where": pc.field("session") != "s1"}, "naming someone"),
        ({"where": {"model_eror": "..1"}}, "Did you mean model_error"),
        ({"where": {"model_error": "low"}}, "a range such as"),
        ({"where": {"model_error": "99.."}}, "would be empty"),
        ({"expression": "usable"}, "as a PyArrow expression"),
        ({"added_columns": ["other"]}, "Choose from: model, model_error"),
    ):
        with pytest.raises(gh.GazehatchError, match=said):
            gh.preview_release(simulated_study, "1.0.0", **settings)
