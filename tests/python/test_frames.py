import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from PIL import Image
from sqlalchemy import delete, update

import gazehatch as gh
from gazehatch.curator.curation.judged import judged_frames, load_sessions
from gazehatch.curator.pipeline.reading import read_images
from gazehatch.curator.privacy.identity import IMPORTED
from gazehatch.curator.query import filtering, loading
from gazehatch.curator.query.contact_sheet import IRIS, TARGET
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.studies import Identity, Participant

field = pc.field


@pytest.fixture(autouse=True)
def several_chunks(monkeypatch):
    monkeypatch.setattr(filtering, "CHUNK_SESSIONS", 2)


def ids(workspace, **query):
    return gh.frames(workspace, columns=["frame_id"], **query)["frame_id"].to_pylist()


def judged_afresh(workspace):
    with workspace.reading() as db:
        return pa.concat_tables(judged_frames(workspace.files, record) for record in load_sessions(db))


def test_frames_are_those_that_judging_gives_after_every_kind_of_change(simulated_study):
    def assert_the_same():
        fresh = judged_afresh(simulated_study)
        assert gh.frames(simulated_study).select(fresh.column_names).to_pandas().equals(fresh.to_pandas())
        return pc.sum(fresh["usable"]).as_py()

    usable = assert_the_same()
    decision = gh.reject(simulated_study, ids(simulated_study, where={"usable": True}, limit=7))
    assert assert_the_same() == usable - 7
    gh.undo(simulated_study, decision)
    gh.set_thresholds(simulated_study, max_distance_mm=10)
    assert assert_the_same() == 0


def test_a_filter_picks_what_the_same_filter_picks_from_the_whole_table(simulated_study, scored):
    with simulated_study.writing() as db:
        for session, posture in zip(scored.session.unique(), ("Lying", "sitting", None, 3), strict=False):
            db.execute(update(RecordingSession).filter_by(id=session).values(conditions={"posture": posture}))
    whole, person = gh.frames(simulated_study), scored.participant.iloc[-1]
    atoms = [
        field("usable"),
        field("participant") == person,
        field("condition_posture").isin(["sitting", "3"]),
        field("condition_posture").is_null(),
        field("condition_posture") != "Lying",
        field("model_error") > 5,
        field("model_error").is_null(),
        field("target_x_px") < 200,
        field("frame_id").isin(scored.frame_id[::9].tolist()),
        pc.list_element(field("gaze_direction"), 0) > 0,
    ]
    chance = np.random.default_rng(0)
    mixed = [[atoms[index] for index in chance.choice(len(atoms), 3)] for _ in range(10)]
    rare = field("model_error") > 9.6
    atoms += [rare, rare & field("usable"), rare & ~field("usable") & ~field("blink"), rare | field("blink")]
    for where in (*atoms, *(a & b | c for a, b, c in mixed), *(~(a | b) & c for a, b, c in mixed)):
        assert ids(simulated_study, where=where) == whole.filter(where)["frame_id"].to_pylist(), where

    frames, blend = whole.to_pandas(), scored.target_x_px.dropna().iloc[3]
    for where, wanted in (
        ({"posture": "lying", "usable": "yes"}, (frames.condition_posture == "Lying") & frames.usable),
        ({"posture": ["1..5", "sitting"]}, frames.condition_posture.isin(["3", "sitting"])),
        ({"model_error": ["..1", 5, None]}, ~(frames.model_error > 1) | (frames.model_error == 5)),
        ({"target_x_px": blend}, frames.target_x_px == blend),
        ({"frame_id": frames.frame_id[::9], "blink": False}, (frames.index % 9 == 0) & ~frames.blink),
        ({"frame_id": ["", "nothing"]}, frames.frame < 0),
        ({"frame": []}, frames.frame < 0),
        *(({"model_error": each}, frames.model_error.isna()) for each in (np.nan, [pd.NA], pa.scalar(None))),
        *(({"frame": each}, frames.frame == 3) for each in (np.array(3), np.int8(3), pa.scalar(3), pd.Index([3]), {3})),
        (field("frame_id").isin([]), frames.frame < 0),
        (field("frame_id").isin(frames.frame_id[:2].astype("category")), frames.index < 2),
    ):
        assert ids(simulated_study, where=where) == frames.frame_id[wanted].tolist(), where


def test_only_what_is_asked_for_is_read(simulated_study, scored, monkeypatch):
    ids(simulated_study, where={"usable": True})
    read, really_read = [], loading.read_stored
    monkeypatch.setattr(loading, "judged_frames", None)
    monkeypatch.setattr(loading, "read_stored", lambda *given: read.append(given[2].names) or really_read(*given))
    assert ids(simulated_study, where=field("usable") & (field("model_error") > 5)) and not read
    where = (field("participant") == scored.participant[0]) & (field("distance_mm") > 0)
    assert gh.frames(simulated_study, where=where, columns=["blend"]).column_names == ["blend"]
    assert read == [["distance_mm"], ["blend"]]


def test_frames_have_their_sessions_conditions_answers_and_device(simulated_study, everything):
    person = everything.participant[0]
    with simulated_study.writing() as db:
        db.execute(update(Participant).values(answers={}))
        db.execute(update(Participant).filter_by(id=person).values(answers={"glasses": "yes"}))
        db.execute(update(RecordingSession).values(conditions={"posture": "lying", "outside": True}))
    rows = gh.frames(simulated_study, columns=["participant", "glasses", "condition_outside", "device", "study"])
    rows = rows.to_pandas()
    assert (rows.glasses == "yes").equals(rows.participant == person)
    assert rows.device.str.startswith("Simulated").all()
    assert (set(rows.condition_outside), set(rows.study)) == ({"yes"}, {"simulated"})


@pytest.mark.parametrize("descending", [False, True])
def test_sorting_puts_nulls_last_and_keeps_ties_in_order(simulated_study, scored, descending):
    wanted = scored.sort_values("model_error", ascending=not descending, kind="stable").frame_id.tolist()
    for limit in (None, 1, 30, len(scored) - 5):
        assert ids(simulated_study, sort_by="model_error", descending=descending, limit=limit) == wanted[:limit]


@pytest.mark.parametrize("query", [{}, {"limit": 70}, {"sort_by": "model_error", "where": {"usable": True}}])
def test_batches_add_up_to_the_table_and_each_image_is_its_frames(simulated_study, scored, query):
    query = {"columns": ["frame_id", "session", "face"], "images": True, **query}
    batches, table = list(gh.iter_frames(simulated_study, batch_size=64, **query)), gh.frames(simulated_study, **query)
    assert {len(each) for each in batches[:-1]} == {64} and pa.concat_tables(batches).equals(table)
    with simulated_study.reading() as db:
        sessions = [record.processed for record in load_sessions(db)]
    names = ["left_eye", "screen_thumbnail", "face"]
    stored = pa.concat_tables(read_images(simulated_study.files, each, names, 0, each.frame_count) for each in sessions)
    assert table.select(names).equals(stored.take(pd.Index(scored.frame_id).get_indexer(table["frame_id"].to_pylist())))
    assert Image.open(io.BytesIO(table["left_eye"].drop_null()[0].as_py())).size == (500, 250)


def test_streaming_holds_up_no_withdrawal_and_then_gives_none_of_the_persons_frames(simulated_study, everything):
    batches = gh.iter_frames(simulated_study, batch_size=10)
    next(batches)
    gh.withdraw(simulated_study, leaver := everything.participant.iloc[-1])
    assert leaver not in pa.concat_tables(batches)["participant"].to_pylist()


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ({"columns": ["distance"]}, "Did you mean distance_mm"),
        ({"columns": []}, "at least one"),
        ({"where": field("blinks")}, "no column 'blinks'. Did you mean blink"),
        ({"where": field("distance_mm") > "far"}, "does not fit"),
        ({"where": field("distance_mm")}, "does not fit"),
        ({"where": "usable"}, "is an expression"),
        ({"where": {"distance_mm": "<5"}}, "a range such as"),
        ({"where": {"area_width_px": "<500"}}, "a range such as"),
        ({"where": {"distance_mm": (200, 900)}}, '"200..900" for a range'),
        ({"where": {"distance_mm": "900..200"}}, "lower end first"),
        ({"where": {"task": "0..3"}}, "is text"),
        ({"where": {"device": b"phone"}}, "not bytes"),
        ({"where": {"frame_id": pd.DataFrame({"frame_id": ["a"]})}}, "one column of a table"),
        ({"where": {"usable": "maybe"}}, "true or false"),
        ({"where": {"target_mm": 1}}, "several values"),
        ({"where": field("left_eye").is_null()}, "by an image"),
        ({"sort_by": "target_mm"}, "cannot be sorted"),
        ({"limit": -1}, "whole number"),
        ({"batch_size": 0}, "one frame or more"),
        ({"study": "other"}, "no study named"),
    ],
)
def test_a_mistake_is_named_before_anything_is_read(simulated_study, query, said):
    with pytest.raises(gh.GazehatchError, match=said):
        gh.iter_frames(simulated_study, **query)


def test_an_empty_workspace_and_an_empty_result_have_the_columns(workspace):
    assert {"frame_id", "usable", "left_eye"} <= set(gh.frames(workspace, images=True, sort_by="frame").column_names)


def test_the_command_filters_too(simulated_study, scored, gazehatch, tmp_path):
    gazehatch("frames", "-o", tmp_path / "f.parquet", "--where", "model_error=9..", "--column", "frame_id")
    assert pq.read_table(tmp_path / "f.parquet").to_pydict() == {
        "frame_id": [*scored.frame_id[scored.model_error >= 9]]
    }


def test_a_sheet_is_the_same_from_arrow_pandas_and_ids_and_has_its_marks(simulated_study, scored):
    rows = gh.frames(simulated_study, where={"usable": True}, images=True, sort_by="model_error", limit=6)
    sheet = gh.show(rows)
    by_id = gh.show(rows["frame_id"].to_pylist(), workspace=simulated_study, captions=["model_error"])
    assert sheet.tobytes() == gh.show(rows.to_pandas()).tobytes() == by_id.tobytes()
    for colour in (IRIS, TARGET):
        marked = [
            (np.asarray(each) == [*bytes.fromhex(colour[1:])]).all(axis=2)
            for each in (sheet, gh.show(rows, overlays=False))
        ]
        assert marked[0].sum() > 6 * 20 and not marked[1].any()
    assert gh.show(rows[:0]).size[0] > 0
    with pytest.raises(gh.GazehatchError, match="images=True"):
        gh.show(scored[:3])
    with pytest.raises(gh.GazehatchError, match="No processed frame has the ID c1-000001"):
        gh.show(["c1-000001"], workspace=simulated_study)


def test_a_sheet_of_ids_has_the_studys_flags_and_the_added_columns(simulated_study, scored):
    gh.add_check(simulated_study, lambda frames: frames["frame"] > 45, name="late")
    rows = gh.frames(simulated_study, where={"late": True}, images=True, limit=3)
    by_id = gh.show(rows["frame_id"], workspace=simulated_study)
    assert by_id.tobytes() == gh.show(rows).tobytes() != gh.show(rows.drop_columns("late")).tobytes()


def test_reject_and_show_take_the_same_rows(simulated_study, everything, tmp_path):
    table = everything[everything.usable][:1]
    (one,), keyed, arrow = table.frame_id, table.set_index("frame_id"), pa.table(table[["frame_id", "frame"]])
    sheet = gh.show([one], workspace=simulated_study, captions=[]).tobytes()
    for rows in (
        *(one, {one}, table, table.frame_id, table.iloc[0], table.astype({"frame_id": "category"})),
        *(keyed, keyed.index, keyed.blend, table.set_index(["participant", "frame_id"])[["blend"]]),
        *(arrow, arrow.to_batches(), arrow.to_pylist(), list(arrow["frame_id"])),
    ):
        assert gh.show(rows, workspace=simulated_study, captions=[]).tobytes() == sheet
        decision = gh.reject(simulated_study, rows)
        assert ids(simulated_study, where={"rejected": True}) == [one]
        gh.undo(simulated_study, decision)
    table.to_csv(tmp_path / "rows.csv")
    gh.reject(simulated_study, str(tmp_path / "rows.csv"))
    assert ids(simulated_study, where={"rejected": True}) == [one]
    for mask in (keyed.blend > 5, keyed[["blend"]] > 5):
        with pytest.raises(gh.GazehatchError, match="is a mask"):
            gh.reject(simulated_study, mask)


def test_ids_that_read_as_the_same_number_are_two_people(simulated_study, everything):
    people = everything.participant.unique()
    with simulated_study.writing() as db:
        db.execute(delete(Identity))
        for person, given in zip(people, ("1.1", "1.10", "7"), strict=False):
            db.add(Identity(study_id=1, participant_id=person, kind=IMPORTED, value=given))
    for wanted, found in (("1.1", {"1.1"}), (7, {"7"}), ("1..2", {"1.1", "1.10"})):
        assert {*gh.frames(simulated_study, where={"participant": wanted})["participant"].to_pylist()} == found
