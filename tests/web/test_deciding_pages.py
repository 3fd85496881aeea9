"""A curator decides on what they see, and on nothing else. In Chromium."""

import re

import pytest
from playwright.sync_api import expect

from gazehatch.curator.services import protocols, thresholds
from tests.web.test_player import at_row, decisions

DOUBLE_CLICK_MS = 350


@pytest.fixture
def session(sessions):
    return sessions["sim-1"].id


def test_a_warning_lists_every_unseen_decision_and_covers_only_those(session, open_app, gazehatch, workspace):
    page = open_app(f"sessions/{session}")
    gazehatch("review", "reject", session, "--by", "ana", "--note", "<b>Sunglasses</b>")
    gazehatch("review", "reject", session, "--by", "ana", "--clip", 0, "--frames", 3, "--flag", "blur")
    page.click("#verdict >> text=Accept")
    expect(page.locator("#problem")).to_contain_text(re.compile("rejected the session.*<b>Sunglasses.*raised “Blur”"))
    gazehatch("review", "reject", session, "--by", "bo", "--clip", 1)
    page.click("text=Save mine anyway")
    expect(page.locator("#problem li")).to_have_text([re.compile("bo rejected clip 1")])
    assert len(decisions(workspace)) == 3
    page.click("text=Save mine anyway")
    expect(page.locator(".toast")).to_contain_text("Accepted the session")
    page.goto(f"sessions/{session}")
    expect(page.locator(".decision.overruled")).to_have_text(
        [re.compile("rejected the session.*Overruled by owner", re.S)]
    )


def test_a_warning_names_each_of_the_ticked_sessions(sessions, open_app, gazehatch):
    page, both = open_app("studies/1/queue"), [sessions[name].id for name in ("sim-1", "sim-2")]
    gazehatch("review", "reject", *both, "--by", "ana")
    page.check("[data-all]")
    page.keyboard.press("a")
    for session in both:
        expect(page.locator("#problem")).to_contain_text(f"ana rejected the session ({session})")
    expect(page.locator(".overtaken")).to_have_count(2)


def test_saving_thresholds_anyway_keeps_the_others_and_counts_again(sessions, open_app, workspace):
    page = open_app("studies/1/thresholds")
    page.fill("[name=warmup_ms]", "900")
    expect(page.locator("#apply")).to_be_enabled()
    first_count = page.inner_text("#verdict")
    thresholds.apply(workspace, 1, {"blink_openness": "0.61", "warmup_ms": "700"}, seen=None, recount=True)
    before = thresholds.present_counts(workspace, 1)[1]["usable"]
    page.click("#apply")
    expect(page.locator("#problem")).to_be_visible()
    expect(page.locator("text=Save mine anyway")).to_be_enabled()
    shown, warning = page.inner_text("#verdict"), page.inner_text("#problem")
    page.click("text=Save mine anyway")
    expect(page.locator(".toast")).to_be_visible()
    present = thresholds.current(workspace, 1)[0]
    assert (present.warmup_ms, present.blink_openness) == (900, 0.61)
    lost = before - thresholds.present_counts(workspace, 1)[1]["usable"]
    assert first_count != shown == f"Usable frames: {lost} fewer."
    assert "to 0.61" in warning and "to 700" in warning


def test_saving_a_protocol_anyway_keeps_what_the_other_curator_changed(open_app, gazehatch, workspace):
    gazehatch("study", "create", "pilot")
    mine, theirs = (open_app("studies/1/protocol") for _ in range(2))
    for name, value in (("consent.contact", "lab@example.org"), ("title", "Theirs")):
        theirs.fill(f"[name='{name}']", value)
    theirs.click("text=Save protocol")
    expect(theirs.locator(".toast")).to_be_visible()
    mine.fill("[name=title]", "Mine")
    mine.click("text=Save protocol")
    expect(mine.locator("#problem li")).to_have_text([re.compile('title .* "Theirs"'), re.compile("consent.contact")])
    mine.click("text=Save mine anyway")
    expect(mine.locator(".toast")).to_be_visible()
    present = protocols.current(workspace, 1)
    assert (present.title, present.consent.contact) == ("Mine", "lab@example.org")


def test_a_second_click_does_not_reject_the_next_session(session, open_app, workspace):
    page = open_app(f"sessions/{session}#0")
    at_row(page, 0)
    box = page.locator("#verdict >> text=Reject").bounding_box()
    with page.expect_event("load"):
        page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.locator("#verdict >> text=Reject").click(force=True)
    page.wait_for_timeout(DOUBLE_CLICK_MS)
    expect(page.locator("#verdict >> text=Reject")).to_be_enabled()
    assert len(decisions(workspace)) == 1


def test_a_second_key_press_does_not_reject_the_next_row(sessions, open_app, workspace):
    page = open_app("studies/1/queue")
    page.keyboard.press("j")
    with page.expect_event("load"):
        page.keyboard.press("r")
    page.keyboard.press("r")
    page.wait_for_timeout(DOUBLE_CLICK_MS)
    expect(page.locator("[data-key=r]")).to_be_enabled()
    assert len(decisions(workspace)) == 1


def test_only_a_frame_on_screen_is_marked(session, open_app, workspace):
    page = open_app()
    page.route(re.compile(r"/pictures/1\?"), lambda route: route.abort())
    page.goto(f"sessions/{session}#17")
    at_row(page, 17)
    page.evaluate("location.hash = 30")
    expect(page.locator("#player")).to_contain_text("could not be loaded")
    page.keyboard.press("i")
    for _ in range(5):
        page.keyboard.press("Shift+ArrowRight")
        page.wait_for_timeout(50)
    expect(page.locator("#player")).to_contain_text("could not be loaded")
    page.keyboard.press("d")
    expect(page.locator(".decision")).to_have_count(1)
    assert decisions(workspace) == [("reject", None, 0, 17, 19)]


def test_keys_work_after_a_choice_in_a_list(session, open_app, workspace):
    page = open_app(f"sessions/{session}#3")
    at_row(page, 3)
    page.focus("#scope")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#scope")).to_have_value("clip")
    at_row(page, 4)
    page.keyboard.press("d")
    expect(page.locator(".decision")).to_have_count(1)
    assert decisions(workspace) == [("reject", None, 0, None, None)]


def test_a_note_in_either_box_is_saved(session, open_app):
    page = open_app(f"sessions/{session}")
    for box, button in (("#verdict", "#part >> text=Apply"), ("#part", "#verdict >> text=Reject")):
        page.fill(f"{box} [name=note]", f"Typed in {box}")
        with page.expect_event("load"):
            page.click(button)
    page.goto(f"sessions/{session}")
    expect(page.locator(".quote")).to_have_text(["Typed in #part", "Typed in #verdict"])


def test_a_half_visible_row_can_be_ticked(sessions, open_app):
    page = open_app("studies/1/queue")
    tick = page.locator(".session-row input").nth(2)
    box = tick.bounding_box()
    page.set_viewport_size({"width": 1280, "height": round(box["y"] + box["height"])})
    page.mouse.click(box["x"] + 8, box["y"] + 8, delay=80)
    expect(tick).to_be_checked()


def test_a_status_says_when_some_frames_are_released(sessions, open_app, gazehatch, workspace):
    rejected, failed = sessions["sim-1"].id, sessions["sim-4"].id
    gazehatch("review", "reject", rejected, "--note", "Sunglasses")
    gazehatch("review", "accept", rejected, "--clip", 0, "--frames", "20-40")
    gazehatch("review", "accept", failed, "--clip", 0)
    gazehatch("review", "accept", failed, "--clip", 0, "--flag", "not_following")
    page = open_app("studies/1/queue")
    for session, status in ((rejected, "Rejected, with exceptions"), (failed, "Failed, with exceptions")):
        page.goto(f"sessions/{session}")
        expect(page.locator("h1 .badge")).to_have_text(status)
        expect(page.locator("main")).to_contain_text(re.compile(r"A release has only \d+ frames"))
        page.evaluate("location.hash = 30")
        expect(page.locator("#frame-flags")).to_contain_text("Accepted")
        page.goto("studies/1/queue")
        expect(page.locator(f".session-row:has([href*={session}]) .badge")).to_have_text(status)


def test_a_decision_that_changes_nothing_says_why(session, open_app, gazehatch):
    gazehatch("review", "reject", session, "--clip", 0, "--frames", "20-24", "--by", "ana")
    page = open_app(f"sessions/{session}#0")
    page.select_option("#part [name=ruling]", "accept")
    page.select_option("#scope", "clip")
    page.click("#part >> text=Apply")
    expect(page.locator(".toast")).to_contain_text(re.compile("no change.*ana rejected frames 20 to 24 of clip 0"))


def test_a_tablet_steps_and_drops_a_selection_by_buttons(session, open_app):
    page = open_app(f"sessions/{session}#3")
    page.set_viewport_size({"width": 820, "height": 1180})
    at_row(page, 3)
    page.click("#mark-start")
    for name, row in (("Next frame", 4), ("Next clip", 50), ("Previous frame", 49), ("Previous clip", 0)):
        page.get_by_role("button", name=name).click()
        at_row(page, row)
    page.click("#mark-end")
    expect(page.locator("#scope")).to_contain_text("selected frame")
    page.get_by_role("button", name="Drop selection").click()
    expect(page.locator("#scope")).to_contain_text("this frame")
    expect(page.locator("#timeline .selected")).to_be_hidden()


def test_going_back_ticks_the_same_sessions_and_resets_the_scope(simulated_study, open_app):
    page = open_app("studies/1/queue")
    boxes = page.locator(".session-row input")
    kept = boxes.last.get_attribute("aria-label")
    boxes.first.check()
    boxes.last.check()
    page.locator(".session-row a").first.click()
    page.select_option("#scope", "session")
    page.click("#verdict [value=reject]")
    expect(page.locator(".toast")).to_contain_text("Rejected the session")
    page.go_back()
    expect(page.locator("h1 .badge")).to_have_text("Rejected")
    expect(page.locator("#scope")).to_have_value("frames")
    page.go_back()
    expect(page.locator("[data-count]")).to_have_text("1 selected")
    expect(page.locator(".session-row input:checked")).to_have_attribute("aria-label", kept)


def test_a_tap_on_a_tile_selects_it(simulated_study, open_app):
    page = open_app("studies/1/flags/usable", viewport={"width": 820, "height": 1180}, has_touch=True, is_mobile=True)
    page.locator("[data-item] img").first.tap()
    expect(page.locator("[data-count]")).to_have_text("1 selected")
