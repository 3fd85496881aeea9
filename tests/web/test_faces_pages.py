from playwright.sync_api import expect
from sqlalchemy import select

from gazehatch.curator.storage.studies import current_protocol, newest_version
from gazehatch.schemas.tables.studies import Participant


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


def test_a_curator_edits_the_datasheet_and_sees_a_persons_choice(simulated_study, open_app):
    page = open_app("studies/1/protocol")
    page.locator("summary", has_text="datasheet").click()
    page.fill("[name='dataset.authors']", "Family, Given Names\n\nSight and Sound Lab\n")
    page.fill("[name='dataset.purpose']", "To test trackers")
    page.fill("[name='dataset.year']", "2031")
    page.get_by_role("button", name="Save protocol").click()
    expect(page.locator(".toast")).to_contain_text("Saved")
    expect(page.locator("[name='dataset.authors']")).to_have_value("Family, Given Names\nSight and Sound Lab")
    with simulated_study.writing() as db:
        version, person = newest_version(db, 1), db.scalar(select(Participant).filter_by(audience="public"))
        assert (version.number, version.protocol.dataset.year) == (1, 2031)
        assert version.protocol.dataset.authors == ["Family, Given Names", "Sight and Sound Lab"]
        person.face_audience = "gated"
    page.goto(f"people/{person.id}")
    expect(page.locator("dt:text('Whole face may go to') + dd")).to_contain_text("pproved")
