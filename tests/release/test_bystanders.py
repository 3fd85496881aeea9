import shutil

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from sqlalchemy import update

from gazehatch import api
from gazehatch.curator.curation.checks import CHECKS
from gazehatch.curator.curation.judged import judged_frames, load_sessions
from gazehatch.curator.privacy.erasure import erase_participant
from gazehatch.curator.release import shards
from gazehatch.curator.release.configurations import base
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.tables.base import now
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.studies import Participant
from gazehatch.simulator.filming import film
from gazehatch.simulator.recording import pursuit_log, starter_screens
from gazehatch.simulator.scene import draw_scene
from tests.fixtures.bystanders import STORIES, measured_faces, write_story
from tests.release.looking import table_of


@pytest.fixture(scope="module")
def stories_folder(tmp_path_factory):
    from skimage.data import astronaut

    scene = draw_scene(11, frame_size=(1080, 1920), distance_mm=400, focal_share=0.66, blinks_per_s=0)
    screens = starter_screens(scene, count=2)
    shot = next(film(scene, pursuit_log(scene, list(screens), seconds=0.1), screens))
    x, y = (round((shot.truth[f"left_iris_{axis}"] + shot.truth[f"right_iris_{axis}"]) / 2) for axis in "xy")
    portraits = {"participant": shot.window(x - 450, y - 400, 900, 900), "other": astronaut()[:240, 105:345]}
    folder = tmp_path_factory.mktemp("stories")
    with Workspace(folder / "workspace") as workspace:
        for name, clips in STORIES.items():
            api.import_recordings(workspace, write_story(folder / name, clips, portraits))
        assert not api.process(workspace).failures
    return folder / "workspace"


@pytest.fixture
def stories(stories_folder, workspace):
    """Each story's session in `workspace`, accepted."""
    workspace.engine.dispose()
    shutil.rmtree(workspace.root)
    shutil.copytree(stories_folder, workspace.root)
    with workspace.reading() as db:
        sessions = dict(zip(STORIES, (record.processed for record in load_sessions(db)), strict=True))
    accept(workspace, sessions, [None, "not_following", "frozen"])
    return sessions


def accept(workspace, sessions, flags):
    with workspace.writing() as db:
        for each in sessions.values():
            subject = {"participant_id": each.participant, "session_id": each.session}
            db.add_all(Decision(**subject, verdict="accept", flag=flag, decided_by="Ada") for flag in flags)


def frames_and_faces(workspace, story, session):
    with workspace.reading() as db:
        frames = judged_frames(workspace.files, next(load_sessions(db, RecordingSession.id == session.session)))
    return frames, measured_faces(STORIES[story], frames["eye_bounds"].to_pylist())


def released_rows(folder, story, session):
    """Those with a measured face, by their place in the session."""
    starts = np.cumsum([0, *map(len, STORIES[story])])
    # `all` has shards of its own only where a frame is flagged.
    names = ["default", "private", "labels", *(path.name for path in folder.glob("data/all"))]
    tables = [table_of(folder, name) for name in names]
    measured = (pc.field("session") == session.session) & (pc.field("face_count") > 0)
    rows = (row for table in tables for row in table.filter(measured).select(["clip", "frame"]).to_pylist())
    return sorted({starts[int(row["clip"])] + row["frame"] for row in rows})


def forget_identities(workspace, sessions):
    """As processed before faces were told apart, with the raw clips erased since."""
    for session in sessions.values():
        path = workspace.files.path(session.frames_key)
        pq.write_table(pq.read_table(path).drop_columns(["same_face", "face_mismatch"]), path)
    with workspace.writing() as db:
        db.execute(update(Participant).values(faces_erased_at=now()))
        db.execute(update(RecordingSession).values(processed_version="2.1"))


def test_exactly_the_frames_of_the_other_face_are_flagged(stories, workspace):
    for story, session in stories.items():
        frames, whose = frames_and_faces(workspace, story, session)
        assert frames["other_face"].to_pylist() == (whose == "other").tolist(), story
        assert ("other" in whose) == (story != "a larger face enters"), story


def test_by_default_only_frames_of_the_participant_alone_leave(stories, workspace, gazehatch, tmp_path):
    gazehatch("release", "1.0.0", "-o", tmp_path / "out")
    for story, session in stories.items():
        seatings = [seating for clip in STORIES[story] for seating in clip]
        shown = [list(seatings[row]) for row in released_rows(tmp_path / "out", story, session)]
        assert shown == [["participant"]] * len(shown) and len(shown) >= 12, story
    assert "| `other_face` |" in (tmp_path / "out/README.md").read_text()
    gazehatch("release", "verify")


@pytest.mark.parametrize("reprocessable", [True, False])
def test_no_decision_releases_the_other_face(stories, workspace, gazehatch, tmp_path, reprocessable):
    if not reprocessable:
        forget_identities(workspace, stories)
        # Position alone cannot tell of someone who took the participant's very place unseen.
        del stories["the other takes the seat"]
    accept(workspace, stories, list(CHECKS))
    gazehatch("release", "1.0.0", "-o", tmp_path / "out")
    for story, session in stories.items():
        _, whose = frames_and_faces(workspace, story, session)
        assert released_rows(tmp_path / "out", story, session) == np.flatnonzero(whose == "participant").tolist(), story


def test_clearing_second_face_adds_nothing_to_faces(stories, workspace, gazehatch, tmp_path):
    """Faces are not counted in every frame, so a bystander can be in one that has a count of one."""
    accept(workspace, stories, list(CHECKS))
    gazehatch("release", "1.0.0", "--config", "labels", "--config", "faces", "-o", tmp_path / "out")
    faces = table_of(tmp_path / "out", "faces")
    for story, session in stories.items():
        rows = faces.filter(pc.field("session") == session.session).select(["clip", "frame"]).to_pylist()
        shown = [list(STORIES[story][int(row["clip"])][row["frame"]]) for row in rows]
        assert shown == [["participant"]] * len(shown) and len(shown) >= 12, story


def test_an_earlier_release_with_other_faces_is_named_and_goes_no_further(
    stories, workspace, gazehatch, monkeypatch, hub, tmp_path
):
    with monkeypatch.context() as earlier:
        earlier.setattr(base, "releasable_frames", lambda frames: True)
        earlier.setattr(shards, "FORMAT", 0)
        gazehatch("release", "1.0.0")
    said = gazehatch("release", "verify", fails=True)
    assert "Release 1.0.0" in said.err and "gazehatch release VERSION" in said.err
    lines = {story: next(x for x in said.out.splitlines() if each.session in x) for story, each in stories.items()}
    assert "16 frames measured on another face" in lines["the other takes the seat"]
    assert "with a second face" in lines["a larger face enters"] and "another" not in lines["a larger face enters"]
    for *command, target in (("release", "copy", "1.0.0", "-o", "out"), ("export", "labels", "1.0.0", "-o", "out.csv")):
        assert "may not be released" in gazehatch(*command, tmp_path / target, fails=True).err
        assert not (tmp_path / target).exists()
    assert "may not be released" in gazehatch("publish", "1.0.0", "lab/gaze", fails=True).err and not hub.repos

    erase_participant(workspace, stories["they swap places"].participant)
    assert "may not be released" in gazehatch("release", "reissue", "1.0.0", "1.0.1", fails=True).err
    gazehatch("release", "1.0.1")
    gazehatch("release", "verify")


def test_verify_sees_that_earlier_tracking_had_moved_to_the_larger_face(stories, workspace, gazehatch):
    session = stories["a larger face enters"]
    path = workspace.files.path(session.frames_key)
    today = pq.read_table(path)
    bounds, index = today["eye_bounds"].to_pylist(), today.column_names.index("eye_bounds")
    bounds[22:26] = [np.add(each, [0.5, 0] * 4).tolist() for each in bounds[22:26]]
    pq.write_table(today.set_column(index, today.field(index), pa.array(bounds, today.field(index).type)), path)
    accept(workspace, stories, ["second_face", "blink"])
    gazehatch("release", "1.0.0")
    pq.write_table(today, path)
    said = gazehatch("release", "verify", "1.0.0", fails=True).out
    assert f"Session {session.session} of {session.participant} has 4 frames measured on another face." in said
