"""Paging, and long work, through HTTP."""

import html
import re
import threading

import pytest
from PIL import Image
from playwright.sync_api import expect
from sqlalchemy import select, update

from gazehatch import api
from gazehatch.curator.curation.overview import latencies
from gazehatch.curator.services import jobs, overview
from gazehatch.curator.storage.studies import create_study
from gazehatch.schemas.errors import Conflict
from gazehatch.schemas.protocol import Protocol
from gazehatch.schemas.tables.base import now
from gazehatch.schemas.tables.summaries import SessionTerm
from gazehatch.schemas.tables.workspace import Run


def across_pages(curator, path, item):
    found, following = [], [path]
    while following:
        page = curator.get(following[0].removeprefix("/curator/")).text
        found += re.findall(item, page)
        following = [html.unescape(address) for address in re.findall(r'href="([^"]+)">Next', page)]
    return found


def test_paging_shows_everything_once(workspace, sessions, sign_in, monkeypatch):
    monkeypatch.setattr("gazehatch.curator.services.queue.PAGE_SESSIONS", 2)
    monkeypatch.setattr("gazehatch.curator.services.sheets.SHEET_FRAMES", 30)
    monkeypatch.setattr("gazehatch.curator.web.views.people.PAGE_PEOPLE", 2)
    curator, frames = sign_in(), api.frames(workspace).to_pandas()
    listed = across_pages(curator, "studies/1/queue?view=undecided", r'aria-label="Select (s\w+)"')
    assert sorted(listed) == sorted(session.id for session in sessions.values())
    assert sorted(across_pages(curator, "studies/1/people", r">(sim-\d)<")) == sorted(sessions)
    flagged = frames.assign(row=frames.groupby("session").cumcount()).query("warmup")
    tiles = across_pages(curator, "studies/1/flags/warmup", r'sessions/(\w+)#(\d+)"')
    assert len(tiles) > 60
    assert sorted(tiles) == sorted(zip(flagged.session, flagged.row.astype(str), strict=True))


def test_the_library_is_filtered_by_tone_and_name(gazehatch, sign_in, tmp_path):
    for name, grey in (("day & <sun>", 240), ("night", 10)):
        picture = Image.new("L", (400, 800), grey)
        picture.paste(128, (40, 40, 360, 160))
        picture.save(tmp_path / f"{name}.png")
    gazehatch("screens", "import", *tmp_path.glob("*.png"))
    curator = sign_in()
    for query, names in (("view=dark", ["night.png"]), ("q=SUN", ["day &amp; &lt;sun&gt;.png"]), ("view=blocked", [])):
        assert across_pages(curator, f"screens?{query}", r'alt="([^"]+)"') == names


def test_any_server_shows_a_jobs_progress_its_interruption_and_its_failure(workspace, sign_in):
    with workspace.writing() as db:
        create_study(db, "study", Protocol())
    reported, finish = threading.Event(), threading.Event()

    def work(progress):
        progress(3, 8)
        reported.set()
        finish.wait()
        raise Conflict("The disk is full.")

    jobs.start(workspace, 1, "Long work", work)
    (thread,) = [each for each in threading.enumerate() if each.name == "Long work"]
    try:
        reported.wait()
        assert 'value="3" max="8"' in sign_in().get("studies/1/releases").text
        with pytest.raises(Conflict, match="Wait for this"):
            jobs.start(workspace, 1, "More", work)
    finally:
        finish.set()
        thread.join()
    assert "The disk is full." in sign_in().get("studies/1/releases").text
    with workspace.writing() as db:
        db.execute(update(Run).values(state="running", lease_until=now()))
    assert "stopped before this finished" in jobs.latest(workspace, 1).error


def test_clearing_the_last_page_shows_the_one_before_and_tabs_count_what_fits(sessions, open_app, monkeypatch):
    monkeypatch.setattr("gazehatch.curator.services.queue.PAGE_SESSIONS", 2)
    page = open_app("studies/1/queue?view=undecided&page=3")
    page.check("[name=target]")
    page.fill("[name=note]", "müde")
    page.click("button[value=accept]")
    expect(page.locator(".pager")).to_contain_text("Page 2 of 2")
    expect(page.locator(".session-row")).to_have_count(2)
    page.fill("[name=q]", "MÜDE")
    page.keyboard.press("Enter")
    expect(page.locator(".empty")).to_contain_text("Other tabs have 1")
    expect(page.locator(".tabs .badge")).to_have_text(["1", "0", "0", "0", "1", "0"])
    page.goto("studies/1/queue?device=none")
    expect(page.locator(".tabs .badge")).to_have_text(["0"] * 6)


def test_a_page_past_the_end_of_any_list_is_its_last(sessions, sign_in):
    curator = sign_in()
    for path, item in (("studies/1/people", "sim-1"), ("studies/1/queue", "session 1"), ("screens", "Block")):
        for number in (-1, 99, 10**30):
            assert item in curator.get(f"{path}?page={number}").text


def test_the_median_latency_is_the_median_and_a_share_names_its_frames(workspace, sessions, sign_in):
    frames = api.frames(workspace).to_pandas()
    measured = frames.query("latency_source == 'measured'").groupby("session").latency_ms.first()
    with workspace.reading() as db:
        devices = dict(db.execute(select(SessionTerm.session_id, SessionTerm.value).filter_by(kind="device")).all())
    (even,) = latencies({"sessions:device": {"Phone": 4}, "latency:Phone": {"54": 2, "105": 1, "300": 1}})
    assert even["median_ms"] == 79.5
    shown = {row["device"]: row["median_ms"] for row in overview.of_study(workspace, 1)["latencies"] if row["measured"]}
    assert shown == pytest.approx(measured.groupby(devices).median().to_dict(), abs=0.5)
    assert "In 100% of the frames after the warm-up, the eyes" in sign_in().get("studies/1/queue").text
