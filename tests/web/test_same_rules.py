"""The command line and the curator's app follow the same rules."""

import csv
import io
import json
import re
from html import unescape

import pytest

from gazehatch.curator.services import accounts, thresholds
from gazehatch.curator.services.subjects import Subject

PASSWORD = "a long password"


@pytest.fixture(params=["command", "page"])
def by_command(request):
    return request.param == "command"


def test_an_account_named_with_a_stray_space_can_sign_in(gazehatch, sign_in, monkeypatch, by_command):
    if by_command:
        monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD))
        gazehatch("review", "accounts", "add", "ana ")
    else:
        sign_in().post("accounts", name="ana ", role="curator", password=PASSWORD, again=PASSWORD)
    sign_in(None).post("login", status=302, name="ana ", password=PASSWORD)


@pytest.mark.parametrize("change", [accounts.remove_curator, lambda *who: accounts.set_password(*who, "another one!")])
def test_a_password_that_is_revoked_while_it_is_checked_signs_nobody_in(workspace, sign_in, monkeypatch, change):
    accounts.add_curator(workspace, "ana", PASSWORD)
    check = accounts.check_password_hash

    def check_slowly(*arguments):
        change(workspace, "ana")
        return check(*arguments)

    monkeypatch.setattr(accounts, "check_password_hash", check_slowly)
    sign_in(None).post("login", status=401, name="ana", password=PASSWORD)


def test_a_repeated_subject_is_one_decision_and_its_note_is_trimmed(sessions, gazehatch, sign_in, by_command):
    person = sessions["sim-1"].participant_id
    if by_command:
        gazehatch("review", "reject", "sim-1", person, "--note", " Asleep\n")
        gazehatch("review", "undo", 1, 1)
    else:
        curator, subject = sign_in(), str(Subject(participant_id=person, seen=0))
        curator.post("decisions", target=[subject, subject], ruling="reject", note=" Asleep\n")
        curator.post("decisions/undo", decision=[1, 1])
    (decision,) = json.loads(gazehatch("review", "log", "--json").out)
    assert decision["note"] == "Asleep"
    assert decision["undone_at"]


def test_a_misspelt_flag_is_refused_and_not_an_empty_queue(sessions, gazehatch, sign_in):
    assert "The flags are" in gazehatch("review", "list", "--flag", "wink", fails=True).err
    for page in ("queue", "sessions.csv"):
        assert "The flags are" in sign_in().get(f"studies/1/{page}?flag=wink", status=404).text


def test_a_listing_counts_by_the_thresholds_in_force(workspace, sessions, gazehatch, sign_in, by_command):
    def usable():
        if by_command:
            rows = json.loads(gazehatch("review", "list", "--json").out)
        else:
            rows = csv.DictReader(io.StringIO(sign_in().get("studies/1/sessions.csv").data.decode("utf-8-sig")))
        return sum(int(row["usable_frames"]) for row in rows)

    before = usable()
    sign_in().post("studies/1/thresholds", warmup_ms="900", seen=thresholds.current(workspace, 1)[1])
    assert usable() < before


def test_thresholds_that_changed_since_their_preview_are_not_applied(
    workspace, sessions, gazehatch, sign_in, monkeypatch, by_command
):
    def someone_else(*_):
        thresholds.apply(workspace, 1, {"warmup_ms": "700"}, seen=None)
        return []

    if by_command:
        monkeypatch.setattr(thresholds, "all_moves", someone_else)
        refusal = gazehatch("review", "thresholds", "warmup_ms=900", "--apply", fails=True).err
    else:
        curator = sign_in()
        (seen,) = map(unescape, re.findall(r'name="seen" value="([^"]+)"', curator.get("studies/1/thresholds").text))
        someone_else()
        refusal = curator.post("studies/1/thresholds", status=409, warmup_ms="900", seen=seen)["error"]
    assert "Someone changed" in refusal
    assert thresholds.current(workspace, 1)[0].warmup_ms == 700


def test_a_misspelt_threshold_is_refused_and_not_ignored(workspace, sessions, gazehatch, sign_in):
    assert "no threshold" in gazehatch("review", "thresholds", "warmup=1", "--apply", fails=True).err
    seen = thresholds.current(workspace, 1)[1]
    assert "no threshold" in sign_in().post("studies/1/thresholds", status=400, warmup="1", seen=seen)["error"]
