"""A video with a lab's own table of targets."""

import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazehatch import api
from gazehatch.curator.importers.logged_video import read_video
from gazehatch.curator.importers.recording_folder import read_folder
from gazehatch.curator.services.recordings import import_options
from tests.importers.conftest import describe
from tests.importers.lab_files import SCREEN, write_table, write_video

COLUMNS = ("--columns", "time=t,x=x,y=y")
TRIALS = [(0, 100, 50), (1, 900, 50), (2, 500, 250), (3, 100, 450)]
PATH = [(n / 50, 100 + 4 * n, 250) for n in range(200)]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Forty frames, 100 ms apart."""
    return write_video(tmp_path_factory.mktemp("lab") / "run.mp4")


def read(clip, log, columns="time=t,x=x,y=y", **options):
    options = {"screen_px": "1000x500", "log": log, "columns": columns} | options
    (recording,) = read_video(clip, import_options(**options))
    assert not recording.objections
    return recording.clips[0].log


def rows(log):
    return list(zip(log.display.time_ms, log.display.target_x_px, log.display.target_y_px, strict=True))


def labels(workspace):
    assert not api.process(workspace).failures
    frames = api.frames(workspace).to_pandas()
    return frames[~frames.rejected]


@pytest.mark.parametrize(
    ("units", "top_left", "other"),
    [
        ("px", (0, 0), (750, 125)),
        ("fraction", (0, 0), (0.75, 0.25)),
        ("pix", (-500, 250), (250, 125)),
        ("height", (-1, 0.5), (0.5, 0.25)),
        ("norm", (-1, 1), (0.5, 0.5)),
        ("cm", (-20, 10), (10, 5)),
    ],
)
def test_each_unit_gives_the_same_pixels(clip, tmp_path, units, top_left, other):
    table = write_table(tmp_path / "log.csv", "t,x,y", [(0, *top_left), (2, *other)])
    log = read(clip, table, units=units, screen_mm="400x200", video_start=0, task="fixation")
    assert rows(log) == [(0, 0, 0), (2000, 750, 125)]


@given(start=st.sampled_from([0, 12.5, 1738772966.25]), unit=st.sampled_from(["s", "ms"]), is_stated=st.booleans())
def test_any_clock_gives_the_same_times(clip, start, unit, is_stated):
    scale = {"s": 1, "ms": 1000}[unit]
    table = write_table(clip.with_name("clock.csv"), "t,x,y", [((start + t) * scale, x, y) for t, x, y in PATH])
    log = read(clip, table, video_start=start * scale, time_unit=unit if is_stated else None)
    assert log.task == "pursuit" and np.allclose(log.display.time_ms, np.arange(200) * 20, atol=0.01)


@pytest.mark.parametrize(
    "cell", ['"[0.5, 0.25]"', '"(0.5, 0.25)"', "[0.5  0.25]", '"[np.float64(.5), np.float64(.25)]"']
)
@pytest.mark.parametrize("columns", ["time=dot.started,xy=pos", "time=dot.started, x=pos, y=pos"])
def test_a_psychopy_file(clip, tmp_path, cell, columns):
    (tmp_path / "log.csv").write_text(
        "pos,dot.started,dot_started,key.rt,participant,\n"
        ",,,1.2,P1,\n"
        f"{cell},10.5,x,None,P1,\n"
        "[0. 0.],11.5,x,,P1,\n"
        '"[0.1, 0.1]",None,x,,P1,\n'
        ",,,,P1,\n",
        "utf-8-sig",
    )
    log = read(clip, tmp_path / "log.csv", columns, units="height", video_start=10, task="fixation")
    assert rows(log) == [(0, None, None), (500, 750, 125), (1500, 500, 250), (2500, None, None)]


def test_a_target_ends_when_its_row_says(clip, tmp_path):
    table = write_table(tmp_path / "log.csv", "t,off,x,y", [(0, 0.5, 100, 50), (1, 2, 900, 50), (2, 3.5, 500, 50)])
    log = read(clip, table, "time=t,end=off,x=x,y=y", video_start=0, task="fixation")
    assert rows(log) == [(0, 100, 50), (500, None, None), (1000, 900, 50), (2000, 500, 50), (3500, None, None)]


def test_a_table_without_a_header(clip, tmp_path):
    (tmp_path / "log.txt").write_text("0 100 50\n2 900 50\n")
    log = read(clip, tmp_path / "log.txt", "time=#1,x=#2,y=#3", video_start=0, task="fixation")
    assert rows(log) == [(0, 100, 50), (2000, 900, 50)]


def test_a_row_a_refresh_shows_a_target_that_holds(clip, tmp_path):
    table = write_table(tmp_path / "log.csv", "t,x,y", [(n / 50, *TRIALS[n // 50][1:]) for n in range(200)])
    assert read(clip, table, video_start=0).task == "fixation"


@pytest.mark.parametrize("first", [0, 1])
def test_a_row_a_frame_labels_each_frame_with_its_row(gazehatch, workspace, clip, tmp_path, first):
    table = write_table(tmp_path / "log.csv", "n,t,x,y", [(n + first, 7 + n * 0.09, 10 * n, 200) for n in range(40)])
    options = ("--columns", "frame=n,time=t,x=x,y=y", "--target-offset-px", "15,15")
    gazehatch("import", clip, "--log", table, *SCREEN, *options, "--screen-mm", "400x200", "--camera-mm", "200,-10")
    frames = labels(workspace)
    assert frames.target_x_px.tolist() == [15 + 10 * n for n in range(40)]
    assert np.allclose(frames.time_ms, np.arange(40) * 90) and np.allclose(frames.target_y_cm, -9.6)


def test_a_stated_pursuit_runs_straight_between_few_rows(gazehatch, workspace, clip, tmp_path):
    table = write_table(tmp_path / "log.csv", "t,x,y", [(0, 100, 50), (2, 900, 50), (4, 100, 50)])
    gazehatch("import", clip, "--log", table, *SCREEN, *COLUMNS, "--task=pursuit", "--latency-ms=0", "--video-start=0")
    frames = labels(workspace)
    assert np.allclose(frames.target_x_px, 900 - 40 * abs(np.arange(40) - 20)) and not frames.display_gap.any()


def test_a_row_a_trial_invents_no_position_and_corrections_relabel(gazehatch, workspace, clip, tmp_path):
    table = write_table(tmp_path / "log.csv", "t,x,y", TRIALS)
    command = ("import", clip, "--log", table, *SCREEN, *COLUMNS, "--task", "fixation", "--latency-ms", 0)
    gazehatch(*command, "--video-start", 0.5)
    assert "replaces session" in gazehatch(*command, "--video-start", 0).out
    assert "already imported" in gazehatch(*command, "--video-start", 0).out
    frames = labels(workspace)
    assert frames.target_x_px.tolist() == [x for _, x, _ in TRIALS for _ in range(10)]
    assert set(frames.latency_source) == {"stated"} and frames.target_x_cm.isna().all()


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (PATH, "", "nothing ties the clock"),
        (TRIALS, "--video-start 0", "Give --task fixation"),
        (PATH, "--video-start 100", "does not overlap"),
        (TRIALS, "--video-start 100 --task fixation", "does not overlap"),
        (PATH, "--video-start 0 --time-unit ms", "Give --time-unit s"),
        ([(1000 * t, x, y) for t, x, y in TRIALS], "--video-start 0 --time-unit s --task fixation", "--time-unit ms"),
        ([(0, 100, 50), (50, 900, 50)], "--video-start 0 --task fixation", "does not show the log's unit"),
        ([*PATH, (4, 1011, 250)], "--video-start 0", "line 202: the target is at 1011, 250 px, outside"),
        ([(t, x - 500, 0) for t, x, _ in PATH], "--video-start 0", "would fit with --units pix."),
        ([(t, x / 1000, 0.5) for t, x, _ in PATH], "--video-start 0", "these are not pixels"),
        ([*PATH, (1, 100, 250)], "--video-start 0", "line 202: time runs backward"),
        ([*PATH, (4, 100, "")], "--video-start 0", "only one of x and y"),
        (PATH, "--video-start 0 --units cm", "needs --screen-mm"),
        (PATH, "--video-start 0 --units deg", "'height'"),
        (PATH, "--video-start nan", "finite"),
        (PATH, "--video-start 0 --task saccade", "no task 'saccade'"),
        (PATH, "--video-start 0 --screen-mm 20x10", "centimetres or inches"),
        (PATH, "--video-start 0 --camera-mm 12", "not two numbers"),
        (PATH, "--video-start 0 --face-audience public", "Faces cannot go further"),
    ],
)
def test_a_refusal_names_its_cause(gazehatch, workspace, clip, tmp_path, table, options, cause):
    log = write_table(tmp_path / "log.csv", "t,x,y", table)
    assert cause in gazehatch("import", clip, "--log", log, *SCREEN, *COLUMNS, *options.split(), fails=True).err
    assert not workspace.files.sizes("people")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("frame=t,x=x,y=y", "the video has 40 frames, but log.csv numbers 200"),
        ("time=when,x=x,y=y", "no column when. It needs when, x, y, and has: t, x, y"),
        ("time=t,x=x", "needs x= and y="),
        ("time=t,x=x,y=y,z=y", "no role 'z'"),
        ("time=t,x=x,x=y", "each role once"),
    ],
)
def test_wrong_columns(gazehatch, clip, tmp_path, columns, cause):
    log = write_table(tmp_path / "log.csv", "t,x,y", PATH)
    assert cause in gazehatch("import", clip, "--log", log, *SCREEN, "--columns", columns, fails=True).err


def test_no_option_is_silently_ignored(gazehatch, clip, folder, tmp_path):
    log = write_table(tmp_path / "log.csv", "t,x,y", PATH)
    assert "needs --columns" in gazehatch("import", clip, "--log", log, fails=True).err
    assert "needs --screen-px" in gazehatch("import", clip, "--log", log, *COLUMNS, fails=True).err
    assert "do not apply" in gazehatch("import", folder, *SCREEN, *COLUMNS, fails=True).err
    assert "names one table" in gazehatch("import", clip, clip, "--log", log, *SCREEN, *COLUMNS, fails=True).err


def test_options_amend_a_folder_but_not_a_plain_video(gazehatch, workspace, clip, folder):
    gazehatch("import", folder, "--latency-ms", 20, "--task", "fixation")
    frames = labels(workspace)
    assert set(zip(frames.latency_ms, frames.latency_source, frames.task, strict=True)) == {(20, "stated", "fixation")}
    assert "--mirrored needs a table" in gazehatch("import", clip, "--mirrored", fails=True).err


def test_a_table_beside_a_video_is_named_and_can_be_added(gazehatch, workspace, tmp_path):
    video = write_video(tmp_path / "lab" / unicodedata.normalize("NFD", "Zoë.mp4"))
    write_table(tmp_path / "lab" / "Zoë.csv", "t,x,y", PATH)
    plain = gazehatch("import", tmp_path / "lab" / "Zoë.mp4")
    assert "imported 40 frames" in plain.out and "Zoë.csv beside it was not used" in plain.err and "--log" in plain.err
    logged = gazehatch("import", video.parent, *SCREEN, *COLUMNS, "--video-start", 0, "--participant", "Zoë")
    assert "replaces session" in logged.out and not logged.err
    assert logged.out.split(")")[0].split()[-1] in plain.out, "the same person, who now has an ID"


def test_an_archive_is_to_be_unpacked(gazehatch, tmp_path):
    (tmp_path / "download").mkdir()
    (tmp_path / "download" / "data.zip").write_bytes(b"PK\x05\x06" + bytes(18))
    for path in (tmp_path / "download", tmp_path / "download" / "data.zip"):
        assert "Unpack" in gazehatch("import", path, fails=True).err


def test_a_folder_needs_neither_screens_nor_frame_times(gazehatch, workspace, tmp_path):
    folder = write_video(tmp_path / "P1" / "a.mp4").parent
    write_table(
        folder / "display.csv",
        "clip,time_ms,target_x_px,target_y_px",
        [("a.mp4", 1000 * t, x, y) for t, x, y in TRIALS],
    )
    (folder / "recording.json").write_text(
        '{"format": 1, "latency_ms": 0, "screen": {"width_px": 1000, "height_px": 500}, '
        '"clips": {"a.mp4": {"task": "fixation"}}}'
    )
    gazehatch("import", folder)
    assert labels(workspace).target_x_px.tolist() == [x for _, x, _ in TRIALS for _ in range(10)]


def test_a_folder_with_a_target_off_its_screen_is_refused(gazehatch, folder):
    (folder / "display.csv").write_text((folder / "display.csv").read_text().replace("356.5", "436"))
    assert "outside the 430 x 932 screen" in gazehatch("import", folder, fails=True).err


def test_each_folder_is_listed_once(folder, monkeypatch):
    import os

    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    assert len(read_folder(folder).screens) == 2 and sorted(listed) == [str(folder), str(folder / "screens")]


@pytest.mark.parametrize("rate", [50, 5])
def test_a_path_does_not_glide_through_a_break_in_its_log(gazehatch, workspace, clip, tmp_path, rate):
    times = [n / rate for n in range(4 * rate + 1) if not 1.2 < n / rate < 2.4]
    table = write_table(tmp_path / "log.csv", "t,x,y", [(t, 100 + 100 * t, 50 if t < 2 else 450) for t in times])
    gazehatch("import", clip, "--log", table, *SCREEN, *COLUMNS, "--task=pursuit", "--latency-ms=0", "--video-start=0")
    frames = labels(workspace)
    assert set(frames.target_y_px.dropna()) == {50, 450} and frames.target_y_px[13:24].isna().all()
    assert frames.warmup[24:].tolist() == [True] * 5 + [False] * 11


def test_waypoints_stop_at_a_row_without_a_time(clip, tmp_path):
    waypoints = [(0, 100, 50), (1, 900, 50), ("", "", "None"), (3, 100, 450), (4, 900, 450)]
    log = read(clip, write_table(tmp_path / "log.csv", "t,x,y", waypoints), video_start=0, task="pursuit")
    assert {y for _, _, y in rows(log)} == {50, None, 450} and (950, 860, 50) in rows(log)


def test_psychopys_height_is_not_taken_for_centimetres(gazehatch, clip, tmp_path):
    table = write_table(tmp_path / "log.csv", "t,x,y", [(0, -0.4, 0.4), (2, 0.4, -0.4)])
    options = ("--units=cm", "--screen-mm=400x200", "--task=fixation", "--video-start=0")
    assert "not centimetres" in gazehatch("import", clip, "--log", table, *SCREEN, *COLUMNS, *options, fails=True).err


def test_a_labs_table_may_be_named_like_a_recording_folders(gazehatch, tmp_path):
    table = write_table(write_video(tmp_path / "lab" / "a.mp4").with_name("frames.csv"), "t,x,y", PATH)
    assert "imported 40" in gazehatch("import", table.parent, "--log", table, *SCREEN, *COLUMNS, "--video-start=0").out


def test_a_file_name_may_give_the_start(gazehatch, workspace, tmp_path):
    write_table(write_video(tmp_path / "lab" / "a_0.5.mp4").with_suffix(".csv"), "t,x,y", PATH)
    (rig := tmp_path / "rig.toml").write_text('name_pattern = "*_{video_start}.mp4"\nconditions.participant = 7')
    command = ("import", tmp_path / "lab", "--rig", rig, *SCREEN, *COLUMNS, "--latency-ms=0")
    gazehatch(*command)
    assert labels(workspace)[["participant", "target_x_px"]].iloc[0].tolist() == ["7", 200]
    write_table(write_video(tmp_path / "lab" / "b_late.mp4").with_suffix(".csv"), "t,x,y", PATH)
    assert "video_start is 'late'" in gazehatch(*command, fails=True).err


def test_a_folder_of_trials_without_its_task_says_how(gazehatch, folder):
    rows = [("clip-000.mp4", 5000 + 1000 * t, 100, y) for t, _, y in TRIALS]
    write_table(folder / "display.csv", "clip,time_ms,target_x_px,target_y_px", rows)
    assert "--task fixation" in gazehatch("import", folder).err
    assert "--task" not in gazehatch("import", folder, "--task", "fixation").err


@pytest.mark.parametrize("note", [{"orientation": "landscape"}, {"orientation": [90]}, {"screen_size": "24 in"}])
def test_an_apps_own_notes_are_passed_over(folder, note):
    plain = read_folder(folder)
    describe(folder, **note)
    noted = read_folder(folder)
    assert noted == plain and repr(*note) in noted.notices[0]
