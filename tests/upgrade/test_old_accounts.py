import pytest
from sqlalchemy import MetaData, Table
from werkzeug.security import generate_password_hash

from gazehatch.curator.services import accounts
from gazehatch.curator.storage import database
from gazehatch.curator.storage.settings import read_settings
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.errors import BadInput, Conflict
from gazehatch.schemas.tables.base import now


def test_accounts_that_differ_only_in_case_both_keep_their_password_and_every_right(old_root):
    passwords = {"ivy": "the first password", "Ivy": "the second password"}
    engine = database.connect(read_settings(old_root).database_url)
    with database.for_writing(engine).begin() as connection:
        insert = Table("curators", MetaData(), autoload_with=connection).insert().values(created_at=now())
        for name, password in passwords.items():
            connection.execute(
                insert.values(name=name, password_hash=generate_password_hash(password), link_nonce=name)
            )
    engine.dispose()

    with Workspace(old_root) as workspace:
        assert {each.role for each in accounts.list_curators(workspace)} == {"curator"}
        for name, password in passwords.items():
            sign_in_id = accounts.sign_in_by_password(workspace, name, password, "")
            assert accounts.signed_in_as(workspace, sign_in_id) == (name, "curator")
        with pytest.raises(accounts.SignInRefused):
            accounts.sign_in_by_password(workspace, "Ivy", passwords["ivy"], "")
        with pytest.raises(BadInput, match="Spell it exactly"):
            accounts.remove_curator(workspace, "IVY")
        with pytest.raises(Conflict, match="already exists"):
            accounts.add_curator(workspace, "IVY", "a third password")
        accounts.remove_curator(workspace, "Ivy")
        assert accounts.set_role(workspace, "IVY", "reviewer") == "ivy"
