"""What is run again after a change, and what a stage may read and write."""

from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from sqlalchemy import func, select, update

from gazehatch import api
from gazehatch.curator.pipeline.graph import BadStage, Graph
from gazehatch.curator.pipeline.reading import read_images
from gazehatch.curator.pipeline.stage import Raw, Stage
from gazehatch.curator.pipeline.stages import STAGES, pipeline_version
from gazehatch.curator.pipeline.work import count_jobs
from gazehatch.curator.privacy.retention import erase_raw_faces
from gazehatch.curator.storage.studies import create_study
from gazehatch.schemas.columns.column import IMAGE, Column
from gazehatch.schemas.protocol import Data, Protocol
from gazehatch.schemas.tables.base import now
from gazehatch.schemas.tables.recordings import Artifact, Clip, RecordingSession
from gazehatch.schemas.tables.studies import Participant
from tests.fixtures.comparisons import assert_sound, contents, flip_a_byte, frame_rows
from tests.pipeline.faults import change_parameters, change_stage, derived_files, failing, raise_version, watch_stages

SCORE = Column("score", pa.float32(), "", "A number")
BADGE = Column("badge", IMAGE, "PNG", "An image")


def trial(**declared):
    def halves(inputs, parameters):
        yield {"score": [0.5] * inputs.frame_count}

    usual = {"name": "trial", "subject": "session", "inputs": ("frame",), "columns": (SCORE,), "run": halves}
    return Stage(**usual | declared)


@pytest.fixture
def add_stage(monkeypatch):
    return lambda stage: monkeypatch.setitem(STAGES._items, stage.name, stage)


@pytest.fixture
def due(workspace, simulated_recording):
    """An imported session whose retention period has ended."""
    with workspace.writing() as db:
        create_study(db, "kept", Protocol(data=Data(retention_days=30)), synthetic=True)
    (imported,) = api.import_recordings(workspace, simulated_recording, study="kept")
    with workspace.writing() as db:
        db.execute(update(Clip).values(stored_at=now() - timedelta(days=31)))
    return imported


@pytest.fixture
def erased(workspace, due):
    """The same once it is processed, and its raw clips are gone."""
    assert api.process(workspace).erased == 1
    return due


def assert_settled(workspace):
    with workspace.reading() as db:
        assert not count_jobs(db)
    assert_sound(workspace)


@pytest.mark.parametrize(
    ("name", "values", "rerun"),
    [
        ("rough_gaze", {"corner_lever_mm": 7}, ["rough_gaze"]),
        ("first_face", {"steady_frames": 3}, ["first_face", "head_pose", "gaze_3d"]),
        ("reflections", {"min_score": 0.6}, ["reflections", "rough_gaze"]),
        ("labels", {"default_latency_ms": 90}, ["labels", "reflections", "rough_gaze", "gaze_3d"]),
    ],
)
def test_other_parameters_rerun_their_stage_and_what_follows(workspace, imported, monkeypatch, name, values, rerun):
    api.process(workspace)
    rows, version = frame_rows(workspace), pipeline_version()
    with monkeypatch.context() as patch:
        change_parameters(patch, name, **values)
        ran = watch_stages(patch)
        assert api.process(workspace).frames == 60
        assert sorted(ran) == sorted(rerun) and pipeline_version() != version
        assert_settled(workspace)
    api.process(workspace)
    assert frame_rows(workspace) == rows
    with workspace.reading() as db:
        assert db.scalar(select(func.count()).select_from(Artifact)) == 2 + 6
    assert_settled(workspace)


def test_a_stage_is_rerun_after_the_raw_clips_are_erased(gazehatch, workspace, erased, monkeypatch):
    gazehatch("review", "accept", erased.session)
    first_version = pipeline_version()
    before, released = api.frames(workspace), api.release(workspace, "1.0.0").frames
    change_parameters(monkeypatch, "rough_gaze", corner_lever_mm=7)
    change_parameters(monkeypatch, "measurements", crop_jpeg_quality=90)
    assert api.release(workspace, "1.0.1").frames == released
    with failing("rough_gaze"):
        assert api.process(workspace).failures
    assert api.release(workspace, "1.0.2").frames == released

    ran = watch_stages(monkeypatch)
    assert api.process(workspace).frames == 60 and ran == ["rough_gaze"]
    after = api.frames(workspace)
    changed = [name for name in before.column_names if not before[name].equals(after[name])]
    assert changed == ["corner_gaze_x_deg", "corner_gaze_y_deg"]
    assert api.release(workspace, "1.0.3").frames == released
    with workspace.reading() as db:
        assert db.scalar(select(RecordingSession.processed_version)) not in (first_version, pipeline_version())
    assert not [key for key in workspace.files.sizes() if "previews" in key]
    assert_settled(workspace)


def test_labels_are_rerun_without_raw_clips_only_where_the_log_was_kept(simulated_study, monkeypatch):
    with simulated_study.writing() as db:
        db.execute(update(Participant).values(faces_erased_at=now()))
    change_parameters(monkeypatch, "labels", default_latency_ms=90)
    files, ran = derived_files(simulated_study), watch_stages(monkeypatch)
    assert api.process(simulated_study).failures == ran == []
    assert derived_files(simulated_study) == files
    assert_settled(simulated_study)


def test_an_import_is_labelled_again_from_the_log_that_stays(workspace, erased, monkeypatch):
    rows = frame_rows(workspace)
    change_stage(monkeypatch, "labels", version=99)
    assert api.process(workspace).frames == 60
    assert frame_rows(workspace) == rows
    assert_settled(workspace)


def test_measurements_of_other_code_are_left_alone_without_raw_clips(workspace, erased, monkeypatch):
    before = contents(workspace)
    raise_version(monkeypatch)
    assert api.process(workspace).sessions == 0
    assert contents(workspace) == before


def test_a_new_clip_stage_runs_without_decoding(workspace, imported, add_stage, monkeypatch):
    def doubled(clip, parameters):
        yield {"score": pc.multiply(clip.table()["frame"], 2), "badge": b"png"}

    api.process(workspace)
    add_stage(trial(subject="clip", columns=(SCORE, BADGE), run=doubled))
    ran = watch_stages(monkeypatch)
    assert api.process(workspace).frames == 60 and ran == ["trial", "trial"]
    frames = api.frames(workspace)
    assert frames["score"].to_pylist() == [2 * frame for frame in frames["frame"].to_pylist()]
    assert "badge" not in frames.column_names
    assert_settled(workspace)


@pytest.mark.parametrize("subject", ["clip", "session"])
@pytest.mark.parametrize(
    ("run", "said"),
    [
        (lambda inputs, _: [{"scroe": [1] * inputs.frame_count}], "gave scroe, but declares only score"),
        (lambda inputs, _: [{}], "declares score, but gave no values"),
        (lambda inputs, _: [{"score": [1]}], "gave 1 rows"),
        (lambda inputs, _: ({"score": frame} for frame in range(inputs.frame_count)), "gave more rows"),
        (lambda inputs, _: [{"score": ["high"] * inputs.frame_count}], "trial failed"),
        (lambda inputs, _: inputs.batches("target_x_px"), "reads target_x_px, which is not among its inputs"),
        (lambda inputs, _: inputs.clips[0].log(), "not among its inputs"),
    ],
)
def test_a_stage_that_breaks_its_declaration_fails_until_it_is_removed(simulated_study, subject, run, said):
    before = frame_rows(simulated_study), derived_files(simulated_study)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(STAGES._items, "trial", trial(subject=subject, run=run))
        failures = api.process(simulated_study).failures
        assert failures and all(said in failure for failure in failures)
    outcome = api.process(simulated_study)
    assert (outcome.sessions, outcome.failures, outcome.left_out) == (0, [], [])
    assert (frame_rows(simulated_study), derived_files(simulated_study)) == before
    assert_settled(simulated_study)


@pytest.mark.parametrize(
    ("declared", "said"),
    [
        ({"inputs": ("left_iris_z",)}, "no stage declares"),
        ({"inputs": ("target_x_px",)}, "leak the label"),
        ({"inputs": ("cue",)}, "leak the label"),
        ({"inputs": (Raw.display,)}, "leak the label"),
        ({"inputs": ("same_face",), "subject": "clip"}, "whole session"),
        ({"inputs": ("score",)}, "wait for each other"),
        ({"columns": (Column("blend", pa.float32(), "", ""),)}, "is taken"),
        ({"columns": (Column("session", pa.float32(), "", ""),)}, "is taken"),
        ({"columns": (Column("portrait", IMAGE, "", "", file="previews.parquet"),)}, "unreleased image"),
        ({"name": "../up"}, "needs a name"),
    ],
)
def test_stages_that_do_not_fit_are_refused(declared, said):
    with pytest.raises(BadStage, match=said):
        Graph([*STAGES.values(), trial(**declared)])


def test_what_was_made_from_the_target_is_kept_from_extractors_too():
    error = trial(inputs=("target_x_px",), sees_target=True)
    reader = trial(name="reader", inputs=("score",), columns=())
    assert list(Graph([error, *STAGES.values()]).stages).index("trial") > 1
    with pytest.raises(BadStage, match="leak the label"):
        Graph([*STAGES.values(), error, reader])


def test_images_are_stored_in_small_groups_and_read_across_groups_and_clips(
    workspace, imported, add_stage, monkeypatch
):
    def numbered(clip, parameters):
        yield {"badge": [f"{clip.name} {frame}".encode() for frame in range(clip.frame_count)]}

    monkeypatch.setattr("gazehatch.curator.pipeline.artifacts.BATCH_ROWS", 12)
    monkeypatch.setattr("gazehatch.curator.pipeline.artifacts.CLIP_GROUP_ROWS", 12)
    add_stage(trial(subject="clip", columns=(BADGE,), run=numbered))
    api.process(workspace)
    with workspace.reading() as db:
        session = db.get(RecordingSession, imported.session).processed
    bulky = [key for key in derived_files(workspace) if session.clips[0].id in key]
    assert [pq.read_metadata(workspace.files.path(key)).num_row_groups for key in bulky] == [3] * 4
    images = read_images(workspace.files, session, ["badge", "screen_thumbnail", "left_eye"], 23, 43)
    every = [f"{clip.name} {frame}".encode() for clip in session.clips for frame in range(30)]
    assert images["badge"].to_pylist() == every[23:43]
    assert len(read_images(workspace.files, session, ["badge"], 5, 5)) == 0


def test_a_single_value_fills_its_clip(workspace, imported, add_stage):
    add_stage(trial(subject="clip", run=lambda clip, _: [{"score": int(clip.name == "clip-001.ghclip")}]))
    api.process(workspace)
    assert api.frames(workspace)["score"].to_pylist() == [0] * 30 + [1] * 30


def test_a_column_of_another_type_is_made_again(workspace, imported, add_stage):
    add_stage(trial())
    api.process(workspace)
    add_stage(trial(columns=(Column("score", pa.string(), "", "A word"),), run=lambda *_: [{"score": "half"}]))
    api.process(workspace)
    assert api.frames(workspace)["score"].to_pylist() == ["half"] * 60


@pytest.mark.parametrize("columns", [(SCORE, BADGE), (Column("score", pa.list_(pa.float32()), "", "Numbers"),)])
def test_a_plugin_that_outgrows_its_artifacts_holds_up_no_erased_session(gazehatch, workspace, due, add_stage, columns):
    add_stage(trial(subject="clip", inputs=(Raw.video,)))
    assert api.process(workspace).erased == 1
    gazehatch("review", "accept", due.session)
    add_stage(trial(subject="clip", inputs=(Raw.video,), columns=columns, version=2))
    add_stage(trial(name="other", columns=(Column("other", pa.int8(), "", ""),), run=lambda *_: [{"other": 1}]))
    assert not api.process(workspace).failures
    assert api.release(workspace, "1.0.0").frames
    assert_settled(workspace)


def test_a_release_names_a_lost_clip_after_erasure_and_a_new_stage(gazehatch, workspace, due, add_stage):
    with workspace.reading() as db:
        clip = db.scalar(select(Clip).filter_by(ordinal=0))
        study_id = clip.session.study_id
    flip_a_byte(workspace, clip.media_key)
    api.process(workspace)
    assert erase_raw_faces(workspace, study_id).erased == 1
    gazehatch("review", "accept", due.session)
    add_stage(trial(subject="clip"))
    assert api.process(workspace).frames == 30
    assert f"such as {clip.name}" in " ".join(api.release(workspace, "1.0.0").notes)
    assert_settled(workspace)


def test_a_stage_keeps_the_faces_of_a_session_recorded_after_an_erasure(workspace, due, add_stage):
    portrait = Column("portrait", IMAGE, "JPEG", "A face", released=False, file="previews.parquet")
    add_stage(trial(columns=(portrait,), run=lambda session, _: [{"portrait": [b"face"] * session.frame_count}]))
    with workspace.writing() as db:
        db.execute(update(Participant).values(faces_erased_at=now() - timedelta(days=1)))
        db.execute(update(Clip).values(stored_at=now()))
        study_id = db.scalar(select(Participant.study_id))
    api.process(workspace)
    files = derived_files(workspace)
    assert erase_raw_faces(workspace, study_id).erased == 0
    assert derived_files(workspace) == files
