import json
from io import BytesIO

import pyarrow.parquet as pq
import pytest
from sqlalchemy import delete, select

from gazehatch import api
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.studies import Participant, ProtocolVersion
from tests.fixtures.comparisons import flip_a_byte, frame_rows


def key_ending(workspace, ending):
    return next(key for key in workspace.files.sizes() if key.endswith(ending))


def problems(gazehatch):
    return {(each["key"], each["kind"]) for each in json.loads(gazehatch("check", "--json", fails=True).out)}


@pytest.mark.parametrize("ending", [".ghclip", "eye_crops.parquet", "frames.parquet"])
def test_it_finds_a_flipped_byte_a_missing_file_and_orphans(gazehatch, simulated_study, ending):
    assert "is intact" in gazehatch("check").out
    flipped, gone = key_ending(simulated_study, ending), key_ending(simulated_study, "previews.parquet")
    flip_a_byte(simulated_study, flipped)
    simulated_study.files.remove(gone)
    orphans = [f"{flipped}.copy", "people/nobody/raw/clip", "people/stray.txt", "stray.txt"]
    for key in orphans:
        simulated_study.files.write(key, b"?")
    assert problems(gazehatch) == {(flipped, "altered"), (gone, "missing"), *((key, "orphan") for key in orphans)}


def test_it_finds_a_flipped_byte_in_a_release(gazehatch, simulated_study):
    gazehatch("release", "1.0.0")
    gazehatch("check")
    shard = next(key for key in simulated_study.files.sizes() if "/shards/" in key)
    flip_a_byte(simulated_study, shard)
    assert problems(gazehatch) == {(shard, "altered")}


def test_repair_and_process_bring_back_a_derived_file(gazehatch, simulated_study):
    rows = frame_rows(simulated_study)
    flip_a_byte(simulated_study, key_ending(simulated_study, "measurements.parquet"))
    simulated_study.files.write(key_ending(simulated_study, "frames.parquet") + ".copy", b"?")
    gazehatch("check", "--repair")
    assert api.process(simulated_study).sessions == 1
    assert frame_rows(simulated_study) == rows
    gazehatch("check")


def test_repair_keeps_sound_results_whose_raw_clip_is_gone(gazehatch, simulated_study):
    crops = {key for key in simulated_study.files.sizes() if "eye_crops" in key}
    labels = key_ending(simulated_study, "frames.parquet")
    flip_a_byte(simulated_study, labels)
    simulated_study.files.remove(labels.partition("/derived/")[0] + "/raw")
    gazehatch("check", "--repair", fails=True)
    assert crops <= simulated_study.files.sizes().keys()


def test_nothing_of_people_whom_the_database_lacks_goes_by_default(gazehatch, simulated_study):
    files = simulated_study.files.sizes()
    with simulated_study.writing() as db:
        db.execute(delete(Participant))
    assert "orphan" in gazehatch("check", "--repair", fails=True).err
    assert "wrong database" in gazehatch("check", "--discard-orphans", "--yes", fails=True).err
    assert simulated_study.files.sizes() == files
    gazehatch("check", "--discard-orphans", "--even-strangers", "--yes")
    assert simulated_study.files.sizes("people") == {}


def test_a_stored_value_that_breaks_a_later_rule_is_a_finding(gazehatch, simulated_study):
    with simulated_study.writing() as db:
        session, version = db.scalars(select(RecordingSession)).first(), db.scalars(select(ProtocolVersion)).one()
        screen = session.setup.screen.model_copy(update={"width_mm": 7.12, "height_mm": 15.44})
        session.setup = session.setup.model_copy(update={"screen": screen})
        version.protocol = version.protocol.model_copy(update={"sessions": 99})
    said = gazehatch("check")
    assert "is intact" in said.out and session.id in said.err and "protocol of simulated" in said.err


def test_a_damaged_database_is_named(gazehatch, tmp_path):
    (tmp_path / "gazehatch.sqlite").write_bytes(b"not a database" * 100)
    assert "not a database" in gazehatch("check", "-w", tmp_path, fails=True).err


@pytest.mark.parametrize(
    ("ending", "command"), [("frames.parquet", "frames -o f.parquet"), ("eye_crops.parquet", "release 1.0.0")]
)
def test_a_damaged_derived_file_is_never_passed_on(gazehatch, simulated_study, tmp_path, monkeypatch, ending, command):
    monkeypatch.chdir(tmp_path)
    for key in simulated_study.files.sizes():
        if key.endswith(ending):
            content = bytearray(simulated_study.files.read(key))
            group = pq.read_metadata(BytesIO(content)).row_group(0)
            column = group.column(group.num_columns - 1)
            content[(column.dictionary_page_offset or column.data_page_offset) + column.total_compressed_size - 1] ^= 1
            simulated_study.files.write(key, bytes(content))
    assert "gazehatch check" in gazehatch(*command.split(), fails=True).err
