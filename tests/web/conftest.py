import re

import pytest
from sqlalchemy import select

from gazehatch.app import create_app
from gazehatch.curator.services.accounts import OWNER, login_path
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.studies import Identity
from gazehatch.server.running import running


class Curator:
    """One browser, without the browser. Each has an app of its own, as with several server processes."""

    def __init__(self, workspace, name=OWNER):
        self.client = create_app(workspace).test_client()
        page = self.client.get(login_path(workspace, name) if name else "/curator/login", follow_redirects=True)
        self.token = re.findall(r'name="csrf_token" value="([^"]+)', page.text)[0]

    def get(self, path, status=200):
        response = self.client.get(f"/curator/{path}")
        assert response.status_code == status, response.text
        return response

    def post(self, path, status=200, **form):
        headers = {"Accept": "application/json"}
        response = self.client.post(f"/curator/{path}", data={"csrf_token": self.token, **form}, headers=headers)
        assert response.status_code == status, response.text
        return response.json


@pytest.fixture
def sign_in(workspace):
    return lambda name=OWNER: Curator(workspace, name)


@pytest.fixture
def sessions(simulated_study):
    """The simulated study's sessions, by recruiting ID."""
    named = select(Identity.value, RecordingSession).where(Identity.participant_id == RecordingSession.participant_id)
    with simulated_study.reading() as db:
        return dict(db.execute(named).all())


@pytest.fixture(scope="module")
def shared_browser(playwright, chromium_path):
    from tests.fixtures.browser import QUIET_FLAGS

    with playwright.chromium.launch(executable_path=chromium_path, args=QUIET_FLAGS) as launched:
        yield launched


@pytest.fixture
def open_app(shared_browser, workspace):
    """Gives a signed-in page. A script error, or a request to any other server, fails the test."""
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    problems, contexts = [], []
    with running(create_app(workspace)) as base_url:

        def open_page(path="", name=OWNER, **device):
            contexts.append(shared_browser.new_context(base_url=f"{base_url}/curator/", **device))
            page = contexts[-1].new_page()
            page.set_default_timeout(60_000)
            page.on("pageerror", lambda error: problems.append(error))
            page.on("request", lambda sent: sent.url.startswith((base_url, "data:")) or problems.append(sent.url))
            page.on("dialog", lambda dialog: dialog.accept())
            if name:
                page.request.get(base_url + login_path(workspace, name))
            page.goto(path or ".")
            return page

        yield open_page
        for context in contexts:
            context.close()
    assert not problems
