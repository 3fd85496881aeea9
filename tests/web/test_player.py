"""The session page and the queue, in Chromium."""

import io
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from playwright.sync_api import expect
from sqlalchemy import select, update

from gazehatch import api
from gazehatch.curator.curation.judged import load_sessions
from gazehatch.curator.services.accounts import add_curator
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.recordings import RecordingSession

# Notes, each time that a frame is drawn, the row that the page claims and the row that each picture's grey stands for.
WATCH = """() => {
  const player = document.querySelector("#player");
  window.drawn = [];
  new MutationObserver(() => drawn.push([+player.dataset.row, ...[...player.querySelectorAll("[data-view]")].map(
    (canvas) => Math.round(canvas.getContext("2d").getImageData(1, 1, 1, 1).data[0] / 2))])
  ).observe(player, { attributes: true });
}"""
CENTRE_OF = """([view, [red, green, blue]]) => {
  const canvas = document.querySelector(`[data-view=${view}]`), { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height), xs = [], ys = [];
  for (let at = 0; at < width * height; at++) {
    if (Math.hypot(data[4 * at] - red, data[4 * at + 1] - green, data[4 * at + 2] - blue) < 12) {
      xs.push(at % width + 0.5); ys.push(Math.floor(at / width) + 0.5);
    }
  }
  return [(Math.min(...xs) + Math.max(...xs)) / 2 / width, (Math.min(...ys) + Math.max(...ys)) / 2 / height];
}"""


def decisions(workspace):
    columns = (Decision.verdict, Decision.flag, Decision.clip_ordinal, Decision.first_frame, Decision.last_frame)
    with workspace.reading() as db:
        return db.execute(select(*columns).filter_by(undone_at=None).order_by(Decision.id)).all()


def processed(workspace, session):
    with workspace.reading() as db:
        return next(load_sessions(db, RecordingSession.id == session.id)).processed


def paint_each_picture_with_its_row(workspace, session):
    def grey(row):
        Image.new("L", (8, 8), 2 * row).save(picture := io.BytesIO(), "PNG")
        return picture.getvalue()

    starts, start = {f"{session.folders[stage]}/screen_images.parquet": 0 for stage in ("labels", "reflections")}, 0
    for clip in session.clips:
        starts |= {f"{clip.folders['measurements']}/{name}.parquet": start for name in ("eye_crops", "previews")}
        start += clip.frame_count
    for key, first in starts.items():
        table = pq.read_table(workspace.files.path(key))
        column = [grey(first + index) for index in range(len(table))]
        pq.write_table(
            pa.table(dict.fromkeys(table.column_names, column)), workspace.files.path(key), row_group_size=16
        )
    return start


def at_row(page, row):
    expect(page.locator("#player")).to_have_attribute("data-row", str(row))


def test_what_is_shown_for_frame_n_is_frame_n(workspace, sessions, open_app):
    session = processed(workspace, sessions["sim-1"])
    row_count = paint_each_picture_with_its_row(workspace, session)
    page, held = open_app(), []
    page.route(re.compile(r"/screen\?"), lambda route: route.abort())
    page.route(re.compile(r"/pictures/3"), lambda route: held.append(route))
    page.goto(f"sessions/{session.session}#0")
    at_row(page, 0)
    page.evaluate(WATCH)

    page.evaluate("location.hash = 65")
    while not held:
        page.wait_for_timeout(20)
    page.evaluate("location.hash = 7")
    held[0].continue_()
    at_row(page, 7)

    track = page.locator("#timeline .track")
    track.scroll_into_view_if_needed()
    box = track.bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 30)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 1, box["y"] + 30, steps=30)
    page.mouse.up()
    at_row(page, row_count - 1)
    page.keyboard.press(",")
    at_row(page, session.clips[0].frame_count)
    expect(page.locator("#position")).to_contain_text(f"Clip 1 ({session.clips[1].name}) · frame 0 ")
    page.keyboard.press("z")
    page.keyboard.press(" ")
    at_row(page, row_count - 1)

    drawn = page.evaluate("drawn")
    assert {row for row, *_ in drawn} >= set(range(session.clips[0].frame_count, row_count))
    assert [views for views in drawn if views != [views[0]] * 7] == []


def test_the_marks_lie_where_the_frame_table_says(workspace, sessions, open_app):
    session = sessions["sim-1"]
    frames = api.frames(workspace).to_pandas().query("session == @session.id").reset_index()
    row = frames.query("usable and left_reflection_x.notna()").index[-1]
    frame, area = frames.loc[row], session.setup.area.model_dump()
    page = open_app(f"sessions/{session.id}#{row}")
    at_row(page, row)
    target = [frame.target_x_px / area["width_px"], frame.target_y_px / area["height_px"]]
    assert page.evaluate(CENTRE_OF, ["screen", [255, 79, 154]]) == pytest.approx(target, abs=0.01)
    reflection = [
        0.5 + (frame[f"left_reflection_{axis}"] - frame[f"left_iris_{axis}"]) / (radii * frame.left_iris_radius)
        for axis, radii in (("x", 5.6), ("y", 2.8))
    ]
    assert page.evaluate(CENTRE_OF, ["left_eye", [255, 216, 74]]) == pytest.approx(reflection, abs=0.01)


def test_pictures_of_a_later_processing_are_refused(workspace, sessions, open_app):
    page = open_app(f"sessions/{sessions['sim-1'].id}#0")
    at_row(page, 0)
    with workspace.writing() as db:
        db.execute(update(RecordingSession).filter_by(id=sessions["sim-1"].id).values(revision=99))
    api.process(workspace)
    page.evaluate("location.hash = 90")
    expect(page.locator("#load-error")).to_contain_text("processed again")
    at_row(page, 0)


def test_working_through_the_queue_by_keys(workspace, sessions, open_app):
    page = open_app("studies/1/queue")
    order = [link.get_attribute("href") for link in page.locator(".session-row a").all()]
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile(order[0]))
    expect(page.locator(".findings")).to_contain_text("Accepting would make")
    page.fill("#verdict [name=note]", "Reading, not tracking")
    page.keyboard.press("Enter")
    for key, place in (("r", 1), ("n", 2), ("a", 3)):
        expect(page.locator("[data-key=r]")).to_be_enabled()
        page.keyboard.press(key)
        page.wait_for_url(re.compile(order[place]))
    assert [each.verdict for each in decisions(workspace)] == ["reject", "accept"]
    page.keyboard.press("u")
    expect(page.locator(".toast")).to_contain_text("Undid 1 decision")
    assert [each.verdict for each in decisions(workspace)] == ["reject"]

    page.goto("studies/1/queue")
    page.keyboard.press("/")
    page.keyboard.type("not tracking\n")
    expect(page.locator(".session-row")).to_have_count(1)
    expect(page.locator(".session-row")).to_contain_text("Rejected")
    page.goto("studies/1/queue?view=undecided")
    with page.expect_navigation():
        page.select_option("[name=posture]", "sitting")
    page.check("[data-all]")
    page.keyboard.press("a")
    expect(page.locator(".empty")).to_be_visible()
    assert [each.verdict for each in decisions(workspace)] == ["reject"] + ["accept"] * 4


def test_deciding_on_frames_clips_and_flags(workspace, sessions, open_app):
    session = processed(workspace, sessions["sim-1"])
    last = session.clips[0].frame_count - 1
    page = open_app(f"sessions/{session.session}#{last - 1}")
    at_row(page, last - 1)
    for _ in range(4):
        page.keyboard.press("Shift+ArrowRight")
    expect(page.locator("#scope")).to_contain_text("5 selected frames")
    page.keyboard.press("d")
    expect(page.locator(".decision")).to_have_count(2)
    expect(page.locator("#frame-flags")).to_contain_text("Rejected")
    page.select_option("#part [name=ruling]", "reject:blur")
    page.select_option("#scope", "clip")
    page.click("#part >> text=Apply")
    expect(page.locator(".decision")).to_have_count(3)
    assert decisions(workspace) == [
        ("reject", None, 0, last - 1, last),
        ("reject", None, 1, 0, 2),
        ("reject", "blur", 1, None, None),
    ]

    page.click(".bars >> text=Blur")
    expect(page.locator(".sheet img")).to_have_count(session.clips[1].frame_count)
    page.wait_for_load_state()
    page.locator(".sheet input").nth(3).click()
    page.locator(".sheet input").nth(6).click(modifiers=["Shift"])
    page.keyboard.press("c")
    expect(page.locator(".sheet img")).to_have_count(session.clips[1].frame_count - 4)
    assert decisions(workspace)[-1] == ("accept", "blur", 1, 3, 6)


def test_a_curator_who_was_overtaken_is_told_and_keeps_their_note(workspace, sessions, open_app, gazehatch):
    add_curator(workspace, "ana", "a long password")
    gazehatch("review", "reject", sessions["sim-1"].id, "--flag", "not_following")
    path = f"sessions/{sessions['sim-1'].id}"
    first, second = open_app(path, "ana"), open_app(path)
    first.click("#verdict >> text=Reject")
    expect(first.locator(".toast")).to_contain_text("Rejected the session")
    second.fill("#verdict [name=note]", "The flag is wrong")
    second.click("text=Accept and clear")
    expect(second.locator("#problem")).to_contain_text("ana rejected the session")
    expect(second.locator("#verdict [name=note]")).to_have_value("The flag is wrong")
    second.click("text=Save mine anyway")
    expect(second.locator(".toast")).to_contain_text(re.compile(r"Usable frames: \+\d"))
    assert [each[:2] for each in decisions(workspace)[1:]] == [
        ("reject", None),
        ("accept", None),
        ("accept", "not_following"),
    ]


def test_every_task_and_a_plain_video_can_be_reviewed(workspace, open_app, tmp_path):
    from gazehatch.curator.storage.studies import create_study
    from gazehatch.curator.tasks.fixation import Fixation
    from gazehatch.curator.tasks.keyboard import Keyboard
    from gazehatch.curator.tasks.look_ahead import LookAhead
    from gazehatch.schemas.protocol import Protocol
    from gazehatch.simulator.recording import write_recording
    from gazehatch.simulator.scene import draw_scene
    from gazehatch.simulator.study import cast, simulate

    protocol = Protocol(
        sessions=1,
        tasks=["fixation", "keyboard", "look_ahead"],
        fixation=Fixation(columns=1, rows=1, frames=1),
        keyboard=Keyboard(words=["a"]),
        look_ahead=LookAhead(trials=1, duration_s=0.2),
    )
    with workspace.writing() as db:
        create_study(db, "tasks", protocol, synthetic=True)
    simulate(workspace, "tasks", cast(1, protocol))
    write_recording(tmp_path / "film", draw_scene(1, frame_size=(540, 960)), clips=1, seconds=0.5, video=True)
    api.import_recordings(workspace, next((tmp_path / "film").glob("*.mp4")))
    assert not api.process(workspace).failures

    frames = api.frames(workspace, study="tasks").to_pandas()
    page = open_app(f"sessions/{frames.session[0]}")
    assert set(frames.task) == {"fixation", "word", "look_ahead"}
    for row, cue in frames.drop_duplicates("task").cue.items():
        page.evaluate(f"location.hash = {row}")
        at_row(page, row)
        expect(page.locator("#frame-numbers")).to_contain_text(f"Cue: {cue}")

    page.goto("studies/2")
    expect(page.locator("main")).to_contain_text("No label")
    page.click("text=Review 1 session")
    page.click(".session-row a")
    at_row(page, 0)
    expect(page.locator("#frame-flags")).to_contain_text("No label")
    expect(page.locator("[data-view]")).to_have_count(3)
