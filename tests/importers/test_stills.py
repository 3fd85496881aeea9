"""Stills from a table, and the public data sets."""

import shutil
import unicodedata

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation
from sqlalchemy import select

from gazehatch import api
from gazehatch.api import review
from gazehatch.curator.importers import importer
from gazehatch.curator.release.exports import export_session
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.studies import Identity, Participant
from tests.importers.lab_files import (
    SCREEN,
    write_gazecapture,
    write_mpiifacegaze,
    write_still,
    write_table,
    write_video,
)

COLUMNS = ("--columns", "image=file,x=x,y=y")
PEOPLE = ("--columns", "image=file,x=x,y=y,participant=who,session=day,split=split")
HEADER = "file,x,y,who,day,split"


@pytest.fixture
def rows(tmp_path):
    """Two people, of whom the first came twice."""
    who = [("A", "mon", "test")] * 3 + [("A", "tue", "test")] * 2 + [("B", "mon", "val")] * 2
    return [
        (f"img/{write_still(tmp_path / 'lab' / 'img' / f'{n:03}.png').name}", 100 + n, 50, *who[n]) for n in range(7)
    ]


@pytest.fixture
def table(tmp_path):
    return lambda rows: write_table(tmp_path / "lab" / "stills.csv", HEADER, rows)


def current(workspace):
    assert not api.process(workspace).failures
    frames = api.frames(workspace).to_pandas()
    return frames[~frames.rejected]


def people(workspace, column=Participant.split):
    with workspace.reading() as db:
        return dict(db.execute(select(Identity.value, column).join(Participant)).all())


def test_people_sessions_and_splits(gazehatch, workspace, table, rows):
    assert gazehatch("import", table(rows), *SCREEN, *PEOPLE).out.count("imported") == 6
    assert gazehatch("import", table(rows), *SCREEN, *PEOPLE).out.count("already imported") == 3
    assert people(workspace) == {"A": "test", "B": "validation"}
    assert people(workspace, Participant.face_audience) == {"A": "team", "B": "team"}
    sessions = current(workspace).groupby("session").target_x_px.agg(list)
    assert sorted(sessions) == [[100, 101, 102], [103, 104], [105, 106]]
    gazehatch("check")


def test_sessions_without_an_id_are_one_person(workspace, table, rows):
    stored = api.import_recordings(
        workspace, table(rows), columns="image=file,x=x,y=y,session=day", screen_px=(1000, 500)
    )
    assert len(stored) == 2 and stored[0].participant == stored[1].participant


def test_a_long_session_is_several_clips(gazehatch, workspace, table, rows, monkeypatch):
    monkeypatch.setattr(importer, "STILLS_A_CLIP", 3)
    gazehatch("import", table(rows), *SCREEN, *COLUMNS)
    frames = current(workspace)
    assert frames.target_x_px.tolist() == list(range(100, 107)) and frames["clip"].nunique() == 3


def test_a_corrected_table_replaces_its_session_and_keeps_rejections(gazehatch, workspace, table, rows):
    (first,) = api.import_recordings(workspace, table(rows), columns=COLUMNS[1], screen_px="1000x500")
    with workspace.writing() as db:
        where = {"participant_id": first.participant, "session_id": first.session, "clip_ordinal": 0}
        db.add(Decision(**where, first_frame=1, last_frame=2, verdict="reject", decided_by="ann"))
    assert "replaces session" in gazehatch("import", table(rows[:0:-1]), *SCREEN, *COLUMNS).out
    assert current(workspace).target_x_px.tolist() == [106, 105, 104, 103]
    assert "updated" in gazehatch("import", table(rows), *SCREEN, *COLUMNS).out
    assert current(workspace).target_x_px.tolist() == [100, 103, 104, 105, 106]


def test_rejections_follow_stills_into_several_sessions(gazehatch, workspace, table, rows):
    (first,) = api.import_recordings(workspace, table(rows), columns=COLUMNS[1], screen_px="1000x500")
    with workspace.writing() as db:
        where = {"participant_id": first.participant, "session_id": first.session, "clip_ordinal": 0}
        db.add(Decision(**where, first_frame=2, last_frame=3, verdict="reject", decided_by="ann"))
    gazehatch("import", table(rows), *SCREEN, "--columns", "image=file,x=x,y=y,session=day")
    assert sorted(current(workspace).target_x_px) == [100, 101, 104, 105, 106]


def test_a_decision_on_a_set_follows_its_stills_and_stays_one(gazehatch, workspace, table, rows):
    gazehatch("import", table(rows), *SCREEN, *COLUMNS)
    effect = review.reject(workspace, current(workspace).iloc[[1, 3, 4]])
    for again, columns in ((rows[::-1], COLUMNS[1]), (rows, "image=file,x=x,y=y,session=day"), (rows, COLUMNS[1])):
        gazehatch("import", table(again), *SCREEN, "--columns", columns)
        assert sorted(current(workspace).target_x_px) == [100, 102, 105, 106]
    review.undo(workspace, effect)
    gazehatch("import", table(rows[::-1]), *SCREEN, *COLUMNS)
    assert len(current(workspace)) == 7


def test_an_export_keeps_each_stills_label(workspace, table, rows, tmp_path):
    (first,) = api.import_recordings(workspace, table(rows), columns=COLUMNS[1], screen_px="1000x500")
    export_session(workspace, first.session, tmp_path / "out")
    with Workspace(tmp_path / "other") as other:
        api.import_recordings(other, tmp_path / "out")
        frames = current(other)
    assert frames.target_x_px.tolist() == list(range(100, 107)) and frames.still.all()


def test_a_still_is_one_persons_but_a_blank_one_is_nobodys(gazehatch, table, rows, tmp_path):
    for name in ("000.png", "006.png"):
        Image.new("RGB", (32, 24)).save(tmp_path / "lab" / "img" / name)
    gazehatch("import", table(rows), *SCREEN, *PEOPLE)
    refused = gazehatch("import", table(rows[1:2]), *SCREEN, *COLUMNS, "--participant", "C", fails=True)
    assert "already in the study" in refused.err


def test_a_withdrawal_holds_for_any_subset(gazehatch, table, rows):
    gazehatch("import", table(rows), *SCREEN, *PEOPLE)
    gazehatch("withdraw", "A", "--yes")
    outcome = gazehatch("import", table(rows[4:]), *SCREEN, *PEOPLE, fails=True)
    assert "someone who withdrew" in outcome.err and outcome.out.count("already imported") == 1


def test_a_split_can_be_corrected_but_not_doubled(gazehatch, workspace, table, rows):
    gazehatch("import", table(rows[:3]), *SCREEN, *PEOPLE)
    assert "updated" in gazehatch("import", table([(*row[:5], "train") for row in rows[:3]]), *SCREEN, *PEOPLE).out
    assert "cannot also be in test" in gazehatch("import", table(rows[3:5]), *SCREEN, *PEOPLE, fails=True).err
    assert people(workspace) == {"A": "train"}


@pytest.mark.parametrize("cell", ["IMG\\001.PNG", "./img/001.png", "001.png", "img/001", "1", "{lab}/img/001.png"])
def test_ways_to_name_an_image(gazehatch, table, rows, tmp_path, cell):
    gazehatch("import", table(rows[1:2]), *SCREEN, *COLUMNS)
    renamed = table([(cell.format(lab=tmp_path / "lab"), *rows[1][1:])])
    assert "already imported" in gazehatch("import", renamed, *SCREEN, *COLUMNS).out


def test_images_elsewhere_and_in_another_unicode_form(gazehatch, table, tmp_path):
    write_still(tmp_path / "photos" / unicodedata.normalize("NFD", "é.jpg"))
    path = table([("../photos/é.jpg", 100, 50)])
    assert "Give --images" in gazehatch("import", path, *SCREEN, *COLUMNS, fails=True).err
    assert "imported 1 frame" in gazehatch("import", path, *SCREEN, *COLUMNS, "--images", tmp_path / "photos").out


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("img/gone.png", 100, 50, "C", "", ""), "line 9: img/gone.png is missing"),
        (("img/000.png", 900, 50, "A", "mon", "test"), "also on line 2"),
        (("stills.csv", 100, 50, "C", "", ""), "not an image"),
        (("", 100, 50, "C", "", ""), "has no image"),
        (("new.png", 100, 50, "", "", ""), "participant is empty"),
        (("new.png", 100, 50, "A", "wed", "train"), "A is in both test and train"),
        (("new.png", 100, 50, "C", "", "holdout"), "'holdout' is not a split"),
        (("new.png", 100, 506, "C", "", ""), "outside the 1000 x 500 screen"),
    ],
)
def test_a_bad_row_stores_nothing(gazehatch, workspace, table, rows, tmp_path, row, cause):
    write_still(tmp_path / "lab" / "new.png")
    assert cause in gazehatch("import", table([*rows, row]), *SCREEN, *PEOPLE, fails=True).err
    assert people(workspace) == {}


def test_a_table_or_a_still_alone_says_how(gazehatch, table, rows, tmp_path):
    for path in (table(rows), tmp_path / "lab" / rows[0][0], tmp_path / "lab"):
        assert "--columns image=NAME" in gazehatch("import", path, fails=True).err


def test_gazecapture(gazehatch, workspace, tmp_path):
    dots = [(1, 40, 40), (1, 335, 627), (1, 100, 300), (3, 600, 40), (3, 40, 335)]
    centimetres = write_gazecapture(tmp_path / "set" / "00002", "val", dots)
    write_gazecapture(tmp_path / "set" / "00003", "test", dots[:1])
    assert "stays team-only" in gazehatch("import", tmp_path / "set", "--audience", "public", fails=True).err
    assert "own IDs" in gazehatch("import", tmp_path / "set", "--participant", "P", fails=True).err
    gazehatch("import", tmp_path / "set")
    assert people(workspace) == {"00002": "validation", "00003": "test"}
    labels = current(workspace).sort_values("target_x_cm")[["target_x_cm", "target_y_cm"]]
    assert np.allclose(labels, sorted([*centimetres.tolist(), centimetres[0].tolist()]), atol=1e-5)
    with workspace.reading() as db:
        (held,) = [each for each in db.scalars(select(RecordingSession.setup)) if each.screen.width_px == 667]
    assert (held.orientation, held.screen.width_mm, held.camera.x_mm) == ("landscape_right", 104.05, -8.04)


def test_mpiifacegaze(gazehatch, workspace, table, rows, tmp_path):
    rotation = Rotation.from_euler("yx", [180, 10], degrees=True)
    targets = {"day01/0001.jpg": (640, 400), "day01/0002.jpg": (1400, 10), "day02/0001.jpg": (0, 0)}
    write_mpiifacegaze(tmp_path / "set" / "p00", targets, rotation.as_rotvec(), -rotation.apply((140, -10, 3)))
    outcome = gazehatch("import", tmp_path / "set")
    assert outcome.out.count("participant") == 2 and "outside the screen" in outcome.err
    frames = current(workspace).sort_values("target_x_px")
    expected = [(-14, -1), (0.4, -10), (np.nan, np.nan)]
    assert np.allclose(frames[["target_x_cm", "target_y_cm"]], expected, atol=1e-4, equal_nan=True)
    with workspace.reading() as db:
        camera = db.scalar(select(RecordingSession.setup)).camera
    assert (camera.focal_px, camera.focal_y_px, camera.principal_x_px, camera.principal_y_px) == (990, 995, 630, 355)
    namesake = gazehatch("import", table(rows), *SCREEN, *COLUMNS, "--participant", "p00", fails=True)
    assert "from MPIIFaceGaze, who is someone else" in namesake.err


@pytest.mark.parametrize("lost", ["00002/screen.json", "00002/frames/00000.jpg", "p00/Calibration/Camera.mat"])
def test_a_damaged_data_set_names_the_file(gazehatch, tmp_path, lost):
    write_gazecapture(tmp_path / "set" / "00002", "val", [(1, 40, 40)])
    write_mpiifacegaze(tmp_path / "set" / "p00", {"day01/0001.jpg": (640, 400)})
    shutil.copy(__file__, tmp_path / "set" / lost)
    assert lost.rpartition("/")[2] in gazehatch("import", tmp_path / "set", fails=True).err
    (tmp_path / "set" / lost).unlink()
    assert "is missing" in gazehatch("import", tmp_path / "set", fails=True).err


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("cells", "files"),
    [(("a.png", "b.png"), ("a.png", "someone/b.png")), (("1", "2"), ("rgb/001.png", "setup-photo-2.png"))],
)
def test_a_namesake_does_not_stand_in_for_a_missing_still(gazehatch, table, tmp_path, cells, files, order):
    for name in files:
        write_still(tmp_path / "lab" / name)
    path = table([(cell, 100, 50) for cell in cells[::order]])
    assert "seems to be missing" in gazehatch("import", path, *SCREEN, *COLUMNS, fails=True).err


def test_stills_that_a_replacement_lacks_are_counted(gazehatch, table, rows):
    gazehatch("import", table(rows[:5]), *SCREEN, *COLUMNS)
    assert not gazehatch("import", table(rows[:5]), *SCREEN, "--columns", "image=file,x=x,y=y,session=day").err
    assert "lacks 1 still of session" in gazehatch("import", table(rows[4:]), *SCREEN, *COLUMNS).err


def test_a_dot_off_its_screen_costs_gazecapture_one_label(gazehatch, workspace, tmp_path):
    write_gazecapture(tmp_path / "00002", "val", [(1, 40, 40), (1, 600, 40), (1, 335, 627)])
    assert "1 still (portrait) got no label" in gazehatch("import", tmp_path / "00002").err
    frames = current(workspace)
    assert frames.target_x_px.isna().tolist() == frames.target_x_cm.isna().tolist() == [False, True, False]


def test_a_labs_calibration_folder_is_not_mpiifacegaze(gazehatch, tmp_path):
    write_table(write_video(tmp_path / "P01" / "Calibration" / "a.mp4").parents[1] / "P01.txt", "notes", [])
    assert "imported 40 frames" in gazehatch("import", tmp_path / "P01").out
