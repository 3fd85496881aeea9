import html
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import gazehatch as gh
from gazehatch.curator.services import sheets


@pytest.fixture
def scored(simulated_study):
    frames = gh.frames(simulated_study).to_pandas()
    frames["error"] = np.random.default_rng(0).integers(0, 20, len(frames)) / 4
    added = frames[["frame_id", "error"]].assign(sure=frames.frame > 30, kind="<b>" + frames["clip"])
    gh.add_columns(simulated_study, "model", added)
    return frames


def next_sheet(page):
    found = re.search(r'href="/curator/([^"]+)">Next sheet', page)
    return found and html.unescape(found[1])


@pytest.mark.parametrize("sort", ["-model_error", "model_error"])
def test_sorted_sheets_show_each_frame_once_though_earlier_ones_are_rejected(
    scored, workspace, sign_in, monkeypatch, sort
):
    monkeypatch.setattr(sheets, "SHEET_FRAMES", 45)
    wanted = scored.assign(row=scored.groupby("session").cumcount())[scored.usable]
    wanted = wanted.sort_values("error", ascending=sort[0] != "-", kind="stable")
    curator, address, shown = sign_in(), f"studies/1/flags/usable?sort={sort}", []
    while address:
        page = curator.get(address).text
        shown += re.findall(r'<data value="([^"]+)">.*?sessions/(\w+)#(\d+)', page, re.S)
        gh.reject(workspace, [wanted.frame_id.iloc[len(shown) - 1]])
        address = next_sheet(page)
    assert shown == [(str(each.error), each.session, str(each.row)) for each in wanted.itertuples()]
    curator.get("studies/1/flags/usable?sort=blend", 404)


def test_clearing_the_last_sheet_says_what_is_left(simulated_study, open_app, monkeypatch):
    def early(frames):
        """It is early in the clip."""
        return frames["frame"] < 5

    monkeypatch.setattr(sheets, "SHEET_FRAMES", 40)
    assert gh.add_check(simulated_study, early).frames == 45
    page = open_app("studies/1/flags/early")
    expect(page.get_by_text("It is early in the clip.")).to_be_visible()
    page.get_by_role("link", name="Next sheet").click()
    expect(page.locator("[data-item]")).to_have_count(5)
    page.get_by_label("Select all").check()
    page.get_by_role("button", name="Clear the flag").click()
    expect(page.locator(".empty")).to_contain_text("Still on earlier sheets: 40 frames.")
    page.get_by_role("link", name="earlier sheets").click()
    expect(page.locator("[data-item]")).to_have_count(40)


def test_the_player_draws_added_columns_and_leads_to_their_sheet(scored, workspace, open_app):
    own = scored[scored.session == scored.session[scored.usable].iloc[0]].reset_index()
    page = open_app(f"sessions/{own.session[0]}#40")
    expect(page.locator("#frame-numbers")).to_contain_text(
        f"model_error {own.error[40]:g} · model_sure true · model_kind <b>{own['clip'][40]}"
    )
    with_lanes = page.locator("#timeline canvas").bounding_box()["height"]
    page.get_by_role("link", name="by model_error").click()
    expect(page.locator("[data-item] data").first).to_have_text(f"{own.error[own.usable].max():g}")
    page.locator("[data-item] input").first.check()
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("[data-item]")).to_have_count(int(own.usable.sum()) - 1)
    page.get_by_label("Order").select_option("model_error")
    page.get_by_role("button", name="Sort").click()
    expect(page.locator("[data-item] data").first).to_have_text(f"{own.error[own.usable].min():g}")

    gh.remove_columns(workspace, "model")
    page.goto(f"sessions/{own.session[0]}#40")
    expect(page.locator("#frame-numbers")).to_contain_text("Openness")
    assert page.locator("#timeline canvas").bounding_box()["height"] < with_lanes - 60


def test_a_reviewer_sees_added_text_without_ids(scored, workspace, sign_in):
    gh.add_columns(workspace, "lab", {"frame_id": scored.frame_id[5:6], "note": ["sim-1 sneezed"]})
    gh.add_account(workspace, "rita", "a long password", role="reviewer")
    page = sign_in("rita").get(f"sessions/{scored.session[5]}").text
    assert "sneezed" in page and "sim-1" not in page
