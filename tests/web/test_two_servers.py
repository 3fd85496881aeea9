"""Two curators on two server processes that share a PostgreSQL database."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

import gazehatch as gh
from gazehatch.curator.services.accounts import OWNER, add_curator, login_path
from gazehatch.curator.services.subjects import Subject
from gazehatch.schemas.errors import Overtaken

SERVE = """import sys, gazehatch
from gazehatch.server.running import running
with running(gazehatch.create_app(gazehatch.Workspace(sys.argv[1]))) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def workspace(remote_workspace, simulated_recording):
    gh.import_recordings(remote_workspace, simulated_recording, participant="zoe")
    gh.process(remote_workspace)
    add_curator(remote_workspace, "ana", "a long password")
    return remote_workspace


@pytest.fixture
def open_on_own_server(workspace, shared_browser):
    expect.set_options(timeout=60_000)
    with ExitStack() as stack:

        def open_page(name, path):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            server = stack.enter_context(subprocess.Popen([sys.executable, "-c", SERVE, workspace.root], **pipes))
            url = server.stdout.readline().strip()
            page = stack.enter_context(shared_browser.new_context(base_url=f"{url}/curator/")).new_page()
            page.request.get(url + login_path(workspace, name))
            page.goto(path)
            return page

        yield open_page


def test_no_decision_is_reversed_unseen(workspace, open_on_own_server, sign_in):
    (session,) = (row["session"] for row in gh.review_queue(workspace))
    ana, owner = (open_on_own_server(name, f"sessions/{session}") for name in ("ana", OWNER))
    ana.click("#verdict >> text=Reject")
    expect(ana.locator(".toast")).to_contain_text("Rejected the session")
    ana.goto(f"sessions/{session}#3")
    ana.select_option("#part [name=ruling]", "reject:blur")
    ana.click("#part >> text=Apply")
    expect(ana.locator(".decision")).to_have_count(2)

    owner.click("#verdict >> text=Accept")
    unseen = owner.locator("#problem li")
    expect(unseen).to_have_text([re.compile("ana rejected the session"), re.compile("ana raised “Blur” on frame 3")])
    ana.keyboard.press("u")
    expect(ana.locator(".toast")).to_contain_text("Undid")
    frames = gh.reject(workspace, gh.frames(workspace)[10:20], by="ana")
    owner.click("text=Save mine anyway")
    expect(unseen).to_have_text([re.compile("ana undid .* raised “Blur”"), re.compile("ana rejected 10 frames")])
    owner.click("text=Save mine anyway")
    expect(owner.locator(".toast")).to_contain_text("Still in force: ana rejected 10 frames")
    log = gh.decision_log(workspace)
    assert [(row["overruled"], row["overruled_by"]) for row in log] == [("wholly", "4"), *[(None, None)] * 3]
    with pytest.raises(Overtaken):
        gh.accept(workspace, gh.decided_frames(workspace, frames), by="bo")

    # Of several who saw the same page and decide at once, one is saved.
    target = Subject(participant_id=log[0]["participant"], session_id=session, seen=5)

    def decide(curator):
        form = {"csrf_token": curator.token, "target": str(target), "ruling": "reject"}
        return curator.client.post("/curator/decisions", data=form).status_code

    with ThreadPoolExecutor() as threads:
        assert sorted(threads.map(decide, [sign_in(name) for name in ("ana", OWNER) * 2])) == [303, 409, 409, 409]
