import csv
import io

import numpy as np
import pandas as pd
from sqlalchemy import select

from gazehatch.api import import_recordings
from gazehatch.curator.curation.judged import judged_frames, load_sessions
from gazehatch.curator.pipeline.reading import read_images
from gazehatch.curator.services.processing import process
from gazehatch.curator.spreadsheet import write_csv
from gazehatch.schemas.columns import IMAGE_COLUMNS
from gazehatch.schemas.columns.column import names
from gazehatch.schemas.tables.recordings import RecordingSession
from tests.release.looking import splits_of, table_of


def test_labels_equal_the_release(released, gazehatch, tmp_path):
    gazehatch("release", "copy", "1.0.0", "-o", tmp_path / "copy")
    gazehatch("export", "labels", "1.0.0", "-o", tmp_path / "labels.csv")
    order = ["participant", "time_ms"]
    exported = pd.read_csv(tmp_path / "labels.csv").sort_values(order)
    frames = table_of(tmp_path / "copy", "private").to_pandas().sort_values(order)
    assert np.array_equal(exported["target_y_cm"].astype("float32"), frames["target_y_cm"])
    assert np.array_equal(exported.filter(like="eye_bounds").astype("float32"), np.stack(frames["eye_bounds"]))
    assert dict(zip(exported["participant"], exported["split"], strict=True)) == splits_of(tmp_path / "copy")


def test_a_session_imports_back_to_the_same_labels_features_and_images(simulated_study, gazehatch, people, tmp_path):
    with simulated_study.reading() as db:
        session_id = db.scalar(select(RecordingSession.id).filter_by(participant_id=people["sim-1"]))
    gazehatch("export", "session", session_id, "-o", tmp_path / "session")
    assert "not an empty folder" in gazehatch("export", "session", session_id, "-o", tmp_path, fails=True).err
    imported = import_recordings(simulated_study, tmp_path / "session")[0]
    assert not process(simulated_study).failures

    def everything(session):
        with simulated_study.reading() as db:
            [record] = load_sessions(db, RecordingSession.id == session)
        frames = judged_frames(simulated_study.files, record)
        frames = frames.drop_columns(["frame_id", "participant", "session", "clip"])
        return frames, read_images(simulated_study.files, record.processed, names(IMAGE_COLUMNS), 0, len(frames))

    for original, again in zip(everything(session_id), everything(imported.session), strict=True):
        assert [name for name in original.column_names if not original[name].equals(again[name])] == []


def test_a_spreadsheet_gets_text_as_text_and_numbers_as_numbers():
    notes = ["=1+1", " @SUM(A1)", "-2", "\tx", 'a "b",\nc', "Zoë"]
    write_csv(file := io.StringIO(newline=""), [{"=note": note, "x": -1.5, "none": None} for note in notes])
    header, *rows = csv.reader(io.StringIO(file.getvalue().encode().decode("utf-8-sig"), newline=""))
    assert header == ["'=note", "x", "none"]
    assert rows == [[cell, "-1.5", ""] for cell in ("'=1+1", "' @SUM(A1)", "'-2", "'\tx", 'a "b",\nc', "Zoë")]
