import json
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from sqlalchemy import delete, update

import gazehatch as gh
from gazehatch.curator.services import study_checks
from gazehatch.schemas.tables.columns import AddedValues, StudyCheckFlags
from gazehatch.schemas.tables.recordings import RecordingSession


def left_edge(frames, margin_px=230):
    """The target is at the left edge"""
    return (frames["target_x_px"] < margin_px) & ~frames["blink"] & (frames["task"] == "pursuit")


def table(workspace):
    return gh.frames(workspace).to_pandas()


def reprocess(workspace, session):
    with workspace.writing() as db:
        db.execute(update(RecordingSession).filter_by(id=session).values(revision=RecordingSession.revision + 1))
    return gh.process(workspace)


def test_a_registered_function_is_a_flag_everywhere(simulated_study, everything, gazehatch, tmp_path):
    wanted = (everything.target_x_px < 230) & ~everything.blink
    record = gh.add_check(simulated_study, left_edge)
    assert (record.reason, record.frames, record.origin) == ("The target is at the left edge.", wanted.sum(), "study")
    frames = table(simulated_study)
    assert frames.left_edge.equals(wanted)
    assert frames.usable.equals(everything.usable & ~wanted & ~frames.session_failed)
    assert sum(row["left_edge"] for row in gh.review_queue(simulated_study, flag="left_edge")) == wanted.sum()

    cleared = everything.frame_id[everything.usable & wanted & ~frames.session_failed][:2].tolist()
    assert cleared
    gh.accept(simulated_study, cleared, flag="left_edge")
    command = [
        sys.executable,
        "-m",
        "gazehatch",
        "release",
        "1.0.0",
        "-o",
        tmp_path / "out",
        "-w",
        simulated_study.root,
    ]
    subprocess.run(command, check=True, capture_output=True)
    labels = pq.read_table(sorted(tmp_path.glob("out/data/labels/*/*")), partitioning=None)
    assert set(labels["frame_id"].to_pylist()) == {*frames.frame_id[frames.usable], *cleared}
    assert "left_edge" in labels.column_names
    assert json.loads((tmp_path / "out/release.json").read_text())["frames_left_out"]["left_edge"] > 0
    assert "| `left_edge` | The target is at the left edge. |" in (tmp_path / "out/README.md").read_text()

    gh.remove_check(simulated_study, "left_edge")
    assert table(simulated_study).equals(everything)


def test_a_session_that_the_function_has_not_seen_is_held_and_keeps_its_flags(simulated_study):
    def late(frames):
        return frames["frame"] > 45

    gh.add_check(simulated_study, late)
    checked = table(simulated_study)
    session = checked.session[checked.usable].iloc[0]
    assert not reprocess(simulated_study, session).kept_out and table(simulated_study).usable.equals(checked.usable)

    study_checks._AT_HAND.clear()  # As in any other process.
    (said,) = reprocess(simulated_study, session).kept_out
    frames = table(simulated_study)
    assert "held for review" in said and "late has yet to see" in said
    assert frames.late.equals(checked.late) and not frames.usable[frames.session == session].any()
    assert gh.list_checks(simulated_study)[-1].sessions_unchecked == 1
    assert any("held for review" in note for note in gh.preview_release(simulated_study, "1.0.0").notes)
    assert gh.add_check(simulated_study, late).sessions_unchecked == 0
    assert table(simulated_study).usable.equals(checked.usable)


def test_a_check_follows_the_added_columns_that_it_reads(simulated_study, scored):
    gh.add_check(simulated_study, lambda frames: frames["model_error"] > 9, name="wrong_label")
    gh.add_check(simulated_study, lambda frames: frames["gaze_direction"][:, 0] > 0, name="right", disqualifies=False)
    assert table(simulated_study).usable.equals(scored.usable & ~(scored.model_error > 9))
    gh.add_columns(simulated_study, "model", scored[["frame_id"]].assign(error=scored.frame / 5))
    assert table(simulated_study).wrong_label.equals(scored.frame > 45)

    study_checks._AT_HAND.clear()
    gh.add_columns(simulated_study, "other", scored[["frame_id", "blend"]])
    assert table(simulated_study).usable.any()
    gh.add_columns(simulated_study, "model", scored[["frame_id"]].assign(error=0))
    assert not table(simulated_study).usable.any()


def test_a_new_session_is_held_until_it_has_the_columns_that_the_check_reads(simulated_study, scored):
    gh.add_check(simulated_study, lambda frames: frames["model_error"] > 9, name="wrong_label")
    checked = table(simulated_study)
    session = checked.session[checked.usable].iloc[0]
    with simulated_study.writing() as db:  # As a corrected import leaves it.
        for rows in (AddedValues, StudyCheckFlags):
            db.execute(delete(rows).filter_by(session_id=session))
    gh.process(simulated_study)
    assert not table(simulated_study).usable[checked.session == session].any()
    values = scored.loc[scored.session == session, ["frame_id", "model_error"]].rename(columns={"model_error": "error"})
    gh.add_columns(simulated_study, "model", values, append=True)
    assert table(simulated_study).usable.equals(checked.usable)


def test_an_added_boolean_is_a_flag_as_it_stands(simulated_study, everything):
    gh.add_columns(simulated_study, "model", {"frame_id": everything.frame_id[:2], "wrong": [False, True]})
    gh.add_check(simulated_study, lambda frames: frames["model_wrong"], name="wrong")
    assert table(simulated_study).query("wrong").index.tolist() == [1]


def test_a_function_that_can_no_longer_run_stops_no_other_work(simulated_study, scored, caplog):
    gh.add_check(simulated_study, lambda frames: frames["model_error"] > 9, name="wrong_label")
    gh.remove_columns(simulated_study, "model")
    assert gh.add_columns(simulated_study, "other", scored[["frame_id", "frame"]]).frames == len(scored)
    assert reprocess(simulated_study, scored.session[0]).sessions == 1
    assert "wrong_label was not run: There is no column 'model_error'" in caplog.text
    assert not table(simulated_study).usable.any()


def test_a_faulty_function_is_named_and_replaces_nothing(simulated_study):
    gh.add_check(simulated_study, left_edge)
    before = table(simulated_study)
    for function, name, said in (
        (lambda frames: frames["distance_mm"], "left_edge", "must return a boolean .* float64"),
        (lambda frames: None, "left_edge", "must return a boolean"),
        (lambda frames: [True, False], "left_edge", r"shape \(2,\)"),
        (lambda frames: 1 / 0, "left_edge", "raised ZeroDivisionError"),
        (lambda frames: frames["distance"] > 1, "left_edge", "Did you mean distance_mm"),
        (lambda frames: frames["condition_posture"] == "lying", "left_edge", "no value of the session"),
        (lambda frames: False, None, "cannot name a flag"),
        (lambda frames: False, "blink", "already a check"),
        (lambda frames: False, "usable", "is taken"),
    ):
        with pytest.raises(gh.GazehatchError, match=said):
            gh.add_check(simulated_study, function, name=name)
    assert table(simulated_study).equals(before)


def test_an_entry_point_names_a_plain_function(simulated_study, everything, install_plugin):
    uninstall = install_plugin("head_turned", "head_turned")
    limit = float(everything.head_yaw_deg.abs().quantile(0.8))
    assert not table(simulated_study).head_turned.any()
    gh.set_thresholds(simulated_study, head_turned_max_yaw_deg=limit)
    assert table(simulated_study).head_turned.equals(everything.head_yaw_deg.abs().astype(float) > limit)
    record = gh.list_checks(simulated_study)[-1]
    assert (record.origin, record.reason) == ("plugin", "The head is turned so far that one eye is hard to see.")

    uninstall()
    assert any("not installed here: head_turned" in each for each in gh.preview_release(simulated_study, "1.0.0").notes)
    gh.remove_check(simulated_study, "head_turned")
    assert not any("head_turned" in each for each in gh.preview_release(simulated_study, "1.0.0").notes)
