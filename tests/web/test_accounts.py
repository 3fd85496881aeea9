"""Accounts' names and passwords."""

import pytest

from gazehatch.curator.services import accounts
from gazehatch.schemas.errors import Conflict
from tests.web.test_access import PASSWORD, try_password

NEW = {"password": "another password", "again": "another password"}


@pytest.mark.parametrize("kind", ["workspace", "remote_workspace"])
def test_a_name_is_the_same_in_any_letter_case(kind, request):
    opened = request.getfixturevalue(kind)
    for name, alike in (("Ana Lü", "ANA  LU\u0308 "), ("Groß", "GROSS")):
        accounts.add_curator(opened, name, PASSWORD)
        with pytest.raises(Conflict, match=f"'{name}' already exists"):
            accounts.add_curator(opened, alike, PASSWORD)
        assert accounts.signed_in_as(opened, accounts.sign_in_by_password(opened, alike, PASSWORD, "")).name == name
        assert accounts.remove_curator(opened, alike) == name


def test_other_spellings_give_no_more_guesses(workspace, sign_in):
    accounts.add_curator(workspace, "Ana", PASSWORD)
    visitor = sign_in(None)
    tried = [try_password(visitor, name, "wrong") for name in ("ana", "Ana", "ANA", "aNa", "anA", "AnA")]
    assert tried == [401] * 5 + [429]


def test_a_new_password_takes_the_old_one_and_is_typed_twice(workspace, sign_in, monkeypatch):
    accounts.add_curator(workspace, "ana", PASSWORD)
    ana, mistyped = sign_in("ana"), NEW | {"again": "another passwort"}
    assert "differ" in ana.post("accounts", 400, name="ben", role="curator", **mistyped)["error"]
    assert "differ" in ana.post("accounts/password", 400, present=PASSWORD, **mistyped)["error"]
    assert "present password is wrong" in ana.post("accounts/password", 400, **NEW)["error"]
    with monkeypatch.context() as stricter:
        stricter.setattr(accounts, "MAX_FAILURES_PER_NAME", 1)
        assert "Too many" in ana.post("accounts/password", 400, present=PASSWORD, **NEW)["error"]
    ana.post("accounts/password", present=PASSWORD, **NEW)
    assert [try_password(sign_in(None), "ana", each) for each in (PASSWORD, NEW["password"])] == [401, 302]
