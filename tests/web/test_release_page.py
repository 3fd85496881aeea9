"""The Releases page while its jobs run and fail, and the question before a protocol is reset."""

import threading

import pytest
from playwright.sync_api import expect

from gazehatch.curator import services
from gazehatch.curator.release.configurations import CONFIGURATIONS
from gazehatch.schemas.errors import Conflict
from tests.web.test_study_pages import job_ends, says


def test_a_running_job_leaves_open_forms_alone(released, open_app):
    finish = threading.Event()

    def build_later(progress):
        progress(1, 2)
        finish.wait()
        services.building.build(released, 1, "1.1.0", services.building.checked_settings(), None)
        return {}

    services.jobs.start(released, 1, "Slow", build_later)
    try:
        page = open_app("studies/1/releases")
        page.select_option("[name=audience]", "gated")
        old = page.locator("[data-version='1.0.0']")
        old.get_by_text("Publish to the").click()
        old.locator("[name=token]").fill("hf_secret")
        old.locator("[name=repo_id]").press_sequentially("lab/")
        page.evaluate("new Promise((done) => addEventListener('refreshed', done, true))")
        page.keyboard.type("ga")
    finally:
        finish.set()
    job_ends(page, "Slow")
    page.keyboard.type("ze")
    expect(page.locator("[data-version] h2")).to_contain_text(["1.1.0", "1.0.0"])
    fields = (old.locator("[name=repo_id]"), old.locator("[name=token]"), page.locator("[name=audience]"))
    assert [field.input_value() for field in fields] == ["lab/gaze", "hf_secret", "gated"]
    expect(page.locator("[name=version]")).to_have_value("1.2.0")
    assert "hf_secret" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_values_outlive_a_failure_and_a_built_version_is_not_proposed(released, open_app, hub, monkeypatch):
    page = open_app("studies/1/releases")
    page.fill("[name=version]", "2.0.0")
    page.select_option("[name=audience]", "public")
    page.click("summary:has-text('Configurations')")
    page.check("[value=words]")
    for button, title in (("Preview", "Preview of 2.0.0"), ("Build release", "Release 2.0.0")):
        page.click(f"button:text('{button}')")
        job_ends(page, title, "Failed")
        expect(page.locator("#job")).to_contain_text("words would be empty")
    page.goto("studies/1")
    page.goto("studies/1/releases")
    assert (page.input_value("[name=version]"), page.input_value("[name=audience]")) == ("2.0.0", "public")
    expect(page.locator("[value=words]")).to_be_checked()

    def refuse(*_):
        raise Conflict("The Hub is away. Run this again.")

    monkeypatch.setattr(services.publishing, "publish_release", refuse)
    page.click("text=Publish to the")
    page.fill("[name=repo_id]", "lab/gaze")
    page.click("button:text('Publish')")
    job_ends(page, "Publishing 1.0.0 to lab/gaze", "Failed")
    expect(page.locator("#job .notice")).to_have_text("The Hub is away. Try again.")
    expect(page.locator("[name=repo_id]:visible")).to_have_value("lab/gaze")

    page.uncheck("[value=words]")
    page.click("text=Build release")
    expect(page.locator("[data-version='2.0.0']")).to_contain_text("Public")
    expect(page.locator("[name=version]")).to_have_value("2.1.0")


@pytest.mark.parametrize(
    ("taken", "proposed"),
    [
        ("", "1.0.0"),
        ("1.1.0 1.0.1", "1.2.0"),
        ("1.10.0 1.9.0", "1.11.0"),
        ("1.0.0 2.0.0-rc1", "2.0.0"),
        ("2.0.0 2.0.0-rc1", "2.1.0"),
    ],
)
def test_the_proposed_version_is_above_all_others(taken, proposed):
    assert services.building.next_version(taken.split()) == proposed


def test_a_preview_refuses_the_configurations_that_a_build_refuses_and_writes_nothing(simulated_study):
    def refusal(work, version, name, *rest):
        try:
            work(simulated_study, 1, version, services.building.checked_settings(configurations=[name]), *rest)
        except Conflict as error:
            return str(error)

    files = simulated_study.files.sizes("people")
    previews = {name: refusal(services.building.preview, "1.0.0", name, lambda *_: None) for name in CONFIGURATIONS}
    assert simulated_study.files.sizes("people") == files
    assert {name for name, said in previews.items() if said} == {"look_ahead", "markers", "words"}
    for number, name in enumerate(("markers", "all")):
        assert refusal(services.building.build, f"1.{number}.0", name, None) == previews[name]


def test_toml_resets_what_it_leaves_out_only_once_asked(gazehatch, workspace, open_app, sign_in):
    gazehatch("study", "create", "pilot", "--protocol", "quick")
    before = services.protocols.current(workspace, 1)
    form = {"toml": "", "seen": services.protocols.fingerprint(before), "reset": "Sessions"}
    assert "would reset: Postures" in sign_in().post("studies/1/protocol", 409, **form)["error"]

    page = open_app("studies/1/protocol?toml=1")
    page.evaluate("() => { asked = new Promise((tell) => (confirm = (question) => (tell(question), window.answer))); }")
    page.fill("[name=toml]", "")
    expect(page.locator("#resets")).to_contain_text("Pursuit, Horizontal paths")
    page.click("text=Save protocol")
    assert "\nCapture, Min iris (px)\n" in page.evaluate("asked")
    assert services.protocols.current(workspace, 1) == before
    page.evaluate("window.answer = true")
    page.click("text=Save protocol")
    says(page, "Saved as version 1")
    assert services.protocols.current(workspace, 1).sessions > 1
