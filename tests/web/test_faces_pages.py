from playwright.sync_api import expect

from gazehatch.curator.storage.studies import current_protocol


def test_a_curator_asks_for_faces_and_adds_them_to_a_release(simulated_study, open_app):
    page = open_app("studies/1/protocol")
    page.select_option("[name='consent.faces']", "ask")
    expect(page.locator("#preview")).to_contain_text("unless you tick the separate box")
    page.get_by_role("button", name="Save protocol").click()
    expect(page.locator("#protocol")).to_contain_text("Version 2")
    with simulated_study.reading() as db:
        assert current_protocol(db, 1).consent.faces == "ask"

    page.goto("studies/1/releases")
    page.check("[name=configurations][value=faces]")
    page.select_option("[name=audience]", "public")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#job")).to_contain_text("whose face may not go to this audience")
    page.select_option("[name=audience]", "team")
    page.get_by_role("button", name="Build release").click()
    expect(page.locator("[data-version='1.0.0']")).to_contain_text("With faces")
