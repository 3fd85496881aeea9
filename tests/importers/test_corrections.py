"""Whatever was imported last stands, and the curators' decisions follow the footage."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from gazehatch import api
from gazehatch.api import review
from gazehatch.curator.curation.decisions import decide, undo
from gazehatch.curator.curation.precedence import accepted_and_rejected
from gazehatch.curator.importers.ownership import fingerprint_of
from gazehatch.curator.importers.recording_folder import read_folder
from gazehatch.curator.pipeline.work import current_clips
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.sources import ProcessedSession
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.summaries import SessionTerm
from tests.fixtures.comparisons import assert_sound, contents
from tests.importers.conftest import add_clip, describe, edit


def standing(workspace):
    """Each frame that is not rejected, as (session, clip name, frame)."""
    frames = []
    with workspace.reading() as db:
        for session in db.scalars(select(RecordingSession)):
            clips = current_clips(db, session.id)
            in_force = select(Decision).filter_by(session_id=session.id, undone_at=None).order_by(Decision.id)
            _, rejected = accepted_and_rejected(ProcessedSession.model_construct(clips=clips), db.scalars(in_force))
            named = [(session.id, clip.name, frame) for clip in clips for frame in range(clip.frame_count)]
            frames += [each for each, is_rejected in zip(named, rejected, strict=True) if not is_rejected]
    return frames


def whole(imported, clip="clip-000.mp4", frames=range(4)):
    return [(imported.session, clip, frame) for frame in frames]


def swap_screens(folder):
    a, b = folder / "screens/a.png", folder / "screens/b.png"
    first, second = a.read_bytes(), b.read_bytes()
    a.write_bytes(second)
    b.write_bytes(first)


CORRECTIONS = {
    "mirrored": lambda folder: describe(folder, mirrored=True),
    "latency": lambda folder: describe(folder, latency_ms=40),
    "display log": lambda folder: edit(folder / "display.csv", "48.25", "50"),
    "frame times": lambda folder: edit(folder / "frames.csv", "5056.07", "5060"),
    "screens under each other's names": swap_screens,
}


@pytest.mark.parametrize("what", CORRECTIONS)
def test_a_correction_and_its_reversal_each_stand(workspace, make_folder, what):
    original, corrected = make_folder(), make_folder()
    CORRECTIONS[what](corrected)
    (a,) = api.import_recordings(workspace, original)
    (b,) = api.import_recordings(workspace, corrected)
    assert b.is_new and b.replaces == (a.session,) and standing(workspace) == whole(b)
    for folder, stands, replaced in ((original, a, b), (corrected, b, a)):
        (again,) = api.import_recordings(workspace, folder)
        assert (again.is_new, again.is_updated, again.replaces) == (False, True, (replaced.session,))
        assert standing(workspace) == whole(stands)
    before = contents(workspace)
    assert not api.import_recordings(workspace, corrected)[0].is_updated and contents(workspace) == before
    assert_sound(workspace)


def test_a_decision_on_a_set_follows_a_correction_and_stays_one(workspace, make_folder):
    original, corrected = make_folder(), make_folder()
    describe(corrected, latency_ms=40)
    (a,) = api.import_recordings(workspace, original)
    effect = review.reject(workspace, [{"session": a.session, "clip": 0, "frame": frame} for frame in (0, 2)])
    for folder in (corrected, original, corrected):
        (last,) = api.import_recordings(workspace, folder)
        assert standing(workspace) == whole(last, frames=[1, 3])
    assert len(review.decided_frames(workspace, effect)) == 4
    review.undo(workspace, effect)
    assert standing(workspace) == whole(last)


def test_corrected_conditions_change_in_place(gazehatch, workspace, folder):
    for posture in ("sitting", "standing", "sitting"):
        describe(folder, conditions={"posture": posture})
        assert "already imported" not in gazehatch("import", folder).out
        api.process(workspace)
        assert len(json.loads(gazehatch("review", "list", "--json").out)) == 1
        with workspace.reading() as db:
            assert db.scalars(select(RecordingSession.conditions)).all() == [{"posture": posture}]
            assert db.scalars(select(SessionTerm.value).filter_by(kind="posture")).all() == [posture]


def test_a_stated_latency_is_used_and_recorded(gazehatch, workspace, folder):
    describe(folder, latency_ms=7.04)
    gazehatch("import", folder)
    api.process(workspace)
    first = api.frames(workspace).to_pylist()[0]
    assert (first["latency_source"], first["latency_uncertainty_ms"]) == ("stated", None)
    second = api.frames(workspace).to_pylist()[1]
    assert second["latency_ms"] == pytest.approx(7.04)
    assert second["target_x_px"] == pytest.approx(40 + 8.25 * (5056.07 - 7.04 - 5000) / 83.33)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from(["import", "reject", "undo"]), st.integers(0, 2)), min_size=4, max_size=12))
def test_the_last_import_stands_less_what_curators_rejected(make_folder, steps):
    versions = [make_folder() for _ in range(3)]
    for number, folder in enumerate(versions):
        describe(folder, latency_ms=10 * number)
    with tempfile.TemporaryDirectory() as root, Workspace(Path(root)) as workspace:
        (last,), rejected = api.import_recordings(workspace, versions[0]), set()
        for action, number in steps:
            if action == "import":
                (last,) = api.import_recordings(workspace, versions[number])
            where = {"participant_id": last.participant, "session_id": last.session, "clip_ordinal": 0}
            where |= {"first_frame": number, "last_frame": number}
            with workspace.writing() as db:
                if action == "reject":
                    decide(db, Decision(**where, verdict="reject", decided_by="ada"))
                    rejected.add(number)
                elif action == "undo":
                    for decision in db.scalars(select(Decision).filter_by(**where, undone_at=None)).all():
                        undo(db, decision.id, "ada")
                    rejected.discard(number)
            assert standing(workspace) == whole(last, frames=sorted(set(range(4)) - rejected))


def test_a_rejected_session_stays_rejected_and_the_user_is_told(gazehatch, workspace, folder):
    (first,) = api.import_recordings(workspace, folder)
    gazehatch("review", "reject", first.session, "--by", "ada", "--note", "a bystander")
    describe(folder, mirrored=True)
    assert "decision 2: ada rejected the session" in gazehatch("import", folder).out
    assert standing(workspace) == []
    gazehatch("review", "undo", 2)
    assert len(standing(workspace)) == 4


def test_decisions_find_their_clip_when_clips_are_added_and_removed(gazehatch, workspace, folder, make_folder):
    (first,) = api.import_recordings(workspace, folder)
    gazehatch("review", "reject", first.session, "--clip", 0, "--frames", "0-1")
    gazehatch("review", "accept", first.session)
    add_clip(folder, "before.mp4")
    (longer,) = api.import_recordings(workspace, folder)
    assert standing(workspace) == whole(longer, "before.mp4") + whole(longer, frames=[2, 3])
    assert len(longer.carried_over) == 1, "nobody has accepted the new clip"
    api.import_recordings(workspace, make_folder())
    assert standing(workspace) == whole(first, frames=[2, 3])


def test_a_clip_given_as_a_plain_video_does_not_replace_its_labels(workspace, folder):
    (labelled,) = api.import_recordings(workspace, folder)
    (plain,) = api.import_recordings(workspace, folder / "clip-000.mp4")
    assert (plain.is_new, plain.session) == (False, labelled.session) and standing(workspace) == whole(labelled)


def test_the_fingerprint_is_that_of_the_first_release(folder):
    edit(folder / "display.csv", "356.5", "1056.5")
    recording = read_folder(folder)
    hashes = {path: path.name for path in (recording.clips[0].path, *recording.screens.values())}
    released = "559ae5398c120de08ad6ff179af8ce22a85d79e3f336145139d97f471f07aa37"
    assert fingerprint_of(recording, hashes, "P-07") == released


def test_an_id_is_one_person_in_either_unicode_form(gazehatch, workspace, folder, video):
    describe(folder, participant="Zoe\u0308")
    (first,) = api.import_recordings(workspace, folder)
    describe(folder, participant="Zo\u00eb")
    (again,) = api.import_recordings(workspace, folder)
    (other,) = api.import_recordings(workspace, video, participant="Zo\u00eb")
    assert (again.is_new, again.session) == (False, first.session) and other.participant == first.participant


def test_an_id_that_differs_only_in_case_is_queried(gazehatch, workspace, folder, video, tmp_path):
    (first,) = api.import_recordings(workspace, folder, participant="\u00c9mile")
    query = gazehatch("import", video, "--participant", "e\u0301mile", fails=True).err
    assert "--participant '\u00c9mile'" in query and "--case-sensitive-ids" in query
    assert first.participant not in gazehatch("import", video, "--participant", "émile", "--case-sensitive-ids").out
    later = Path(shutil.copy(video, tmp_path / "later.mp4"))
    later.write_bytes(later.read_bytes() + 2 * b"\0\0\0\x08free")
    assert api.import_recordings(workspace, later, participant="émile")[0].is_new, "it is asked only once"
