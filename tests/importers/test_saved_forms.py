"""A recording's files as people, Windows and spreadsheets save them."""

import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazehatch.curator.csv_reader import read_rows
from gazehatch.curator.importers.recording_folder import read_folder
from gazehatch.schemas.errors import BadInput
from tests.fixtures.damage import damage


def meaning(folder):
    recording = read_folder(folder)
    return recording.participant, recording.setup, [(clip.path.name.lower(), clip.log) for clip in recording.clips]


@given(
    separator=st.sampled_from(",;\t"),
    decimal_comma=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    case=st.sampled_from([str, str.upper, str.title, lambda name: f" {name.replace('_', ' ')} "]),
    title=st.sampled_from([[], [["Export of clip times"], []], [["sep=;"]]]),
    gap=st.sampled_from([[], [[]], [["", "", ""]]]),
    order=st.sampled_from([1, -1]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    make_folder, separator, decimal_comma, encoding, newline, quoting, case, title, gap, order
):
    folder = make_folder()
    expected = meaning(folder)
    for path in folder.glob("*.csv"):
        header, *rows = csv.reader(io.StringIO(path.read_text()))
        if decimal_comma:
            rows = [[cell.replace(".", ",") if cell[0].isdigit() else cell for cell in row] for row in rows]
        with path.open("w", encoding=encoding, newline="") as file:
            writer = csv.writer(file, delimiter=separator, lineterminator=newline, quoting=quoting)
            writer.writerows([*title, [*map(case, header)][::order], *gap, *(row[::order] for row in rows), *gap])
    assert meaning(folder) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_description_and_file_names_in_any_case(folder, encoding):
    expected = meaning(folder)
    written = json.loads((folder / "recording.json").read_text())
    written["screen"] = {key.upper(): str(value) for key, value in written["screen"].items()}
    (folder / "recording.json").write_text(json.dumps({k.title(): v for k, v in written.items()}), encoding)
    for path in list(folder.iterdir()):
        path.rename(path.with_name(path.name.upper()))
    assert meaning(folder) == expected


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["5.007,16", "12,5"], [5007.16, 12.5]),
        (["5,007.16", "1,000"], [5007.16, 1000]),
        (["5 007,16", "0,125"], [5007.16, 0.125]),
        (["5.007", "5007.16"], [5.007, 5007.16]),
        (["1,5E+03", "\u22122"], [1500, -2]),
    ],
)
def test_one_decimal_mark_holds_for_the_file(tmp_path, cells, values):
    (tmp_path / "t.csv").write_text("a;b\n" + ";".join(cells), "utf-8")
    assert list(read_rows(tmp_path / "t.csv", [], ["a", "b"])[0].cells.values()) == values


def test_a_number_that_could_be_two_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("a;b\n1;5,007\n")
    with pytest.raises(BadInput, match=r"line 2: b is '5,007', which could be 5007 or 5\.007"):
        read_rows(tmp_path / "t.csv", [], ["a", "b"])


@settings(max_examples=200)
@given(st.sampled_from(["recording.json", "frames.csv", "display.csv", "clip-000.mp4", "screens/a.png"]), damage())
def test_any_damage_is_read_or_refused_and_never_crashes(make_folder, name, spoil):
    folder = make_folder()
    (folder / name).write_bytes(spoil((folder / name).read_bytes()))
    with suppress(BadInput):
        assert all(clip.frame_count == len(clip.log.frame_times_ms) for clip in read_folder(folder).clips)
