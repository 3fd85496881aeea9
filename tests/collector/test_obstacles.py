"""No change may leave a study unable to plan sessions, and a curator hears of one that is."""

import pytest

import gazehatch as gh
from gazehatch.curator.storage.screens import set_blocked
from gazehatch.schemas.errors import Conflict
from gazehatch.schemas.tables.screens import BlockedStarterPage
from gazehatch.webui_screens.starter.catalogue import STARTER_PAGES
from tests.screens.pages import write_pages
from tests.web.conftest import Curator

DARK = [sha256 for sha256, page in STARTER_PAGES.items() if page.dark]


@pytest.fixture
def without_dark(tmp_path):
    (path := tmp_path / "light.toml").write_text("[screens]\ndark_share = 0")
    return path


@pytest.mark.parametrize(
    ("dark", "landscape", "lack"),
    [(True, True, "dark screens, and none is left for a desktop."), (False, False, "left for a phone or tablet.")],
)
def test_the_last_screen_of_a_tone_cannot_be_blocked(gazehatch, new_study, rows, dark, landscape, lack):
    new_study()
    last, *others = [name for name, page in STARTER_PAGES.items() if (page.dark, page.landscape) == (dark, landscape)]
    assert lack in gazehatch("screens", "block", last, *others, fails=True).err and rows(BlockedStarterPage) == []
    gazehatch("screens", "block", *others)
    assert "study pilot" in gazehatch("screens", "block", last, fails=True).err


def test_the_library_and_the_starter_set_stand_in_for_each_other(gazehatch, workspace, new_study, tmp_path):
    new_study()
    gazehatch("screens", "import", write_pages(tmp_path / "shots", 2, dark=True))
    gazehatch("screens", "block", *DARK)
    with pytest.raises(Conflict, match="dark screens"):
        gh.block_screens(workspace, *(each["sha256"] for each in gh.list_screens(workspace)))


def test_no_protocol_is_saved_and_no_study_opened_that_needs_what_is_blocked(gazehatch, without_dark):
    gazehatch("study", "create", "old")
    gazehatch("study", "close")
    gazehatch("screens", "block", *DARK)
    gazehatch("study", "create", "grid", "--protocol", "six-point")
    gazehatch("study", "create", "light", "--protocol", without_dark)
    for command in (["create", "new"], ["update", "light", "--protocol", "quick"], ["open", "old"]):
        assert "Nothing was changed" in gazehatch("study", *command, fails=True).err
    assert "new" not in gazehatch("study", "list").out and gazehatch("screens", "list").err == ""


def test_an_older_protocol_counts_while_someone_may_go_on_under_it(gazehatch, new_study, new_visitor, without_dark):
    person = new_visitor(new_study(sessions=2))
    person.join()
    gazehatch("study", "update", "--protocol", without_dark)
    gazehatch("study", "close", "--keep-enrolled")
    gazehatch("screens", "block", *DARK, fails=True)
    person.open_session()
    gazehatch("study", "close")
    gazehatch("screens", "block", *DARK, fails=True)
    person.finish_session()
    gazehatch("screens", "block", *DARK)


def test_a_study_that_is_stopped_already_is_named_and_can_be_mended(gazehatch, workspace, new_study):
    new_study()
    with workspace.writing() as db:
        for sha256 in DARK:
            set_blocked(db, sha256, True)
    warning, curator = "Study pilot cannot start sessions: it shows dark screens", Curator(workspace)
    for command in (["study", "show"], ["screens", "list"], ["check"]):
        assert warning in gazehatch(*command).err
    for path in ("", "screens", "studies/1", "studies/1/link"):
        assert warning in curator.get(path).text
    gazehatch("study", "update", "--protocol", "hifigaze")
    for landscape in (True, False):
        gazehatch("screens", "unblock", next(each for each in DARK if STARTER_PAGES[each].landscape == landscape))
    assert gazehatch("screens", "list").err == ""
