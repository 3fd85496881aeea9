"""Accounts, with their roles, passwords and login links. A name is the same in any letter case."""

import hmac
import re
import secrets
import unicodedata
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import get_args

from itsdangerous import BadData, URLSafeTimedSerializer
from sqlalchemy import ColumnElement, Row, delete, func, select
from sqlalchemy.orm import Session
from werkzeug.security import check_password_hash, generate_password_hash

from gazehatch.curator.storage.text_search import folded
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.errors import BadInput, Conflict, GazehatchError, NotFound
from gazehatch.schemas.tables.base import now
from gazehatch.schemas.tables.review import Curator, LoginAttempt, SignIn
from gazehatch.schemas.tables.review import Role as Role

OWNER = "owner"
"""The account of whoever can run commands on the workspace."""

ROLES: tuple[Role, ...] = get_args(Role)
NAME_PATTERN = re.compile(r"\w[\w .@'-]{0,63}")
PASSWORD_LENGTHS = range(10, 257)
LINK_LIFETIME = timedelta(hours=24)
SIGN_IN_LIFETIME = timedelta(days=14)
THROTTLE_WINDOW = timedelta(minutes=15)
MAX_FAILURES_PER_NAME = 5
MAX_FAILURES_PER_ADDRESS = 20


class SignInRefused(GazehatchError):
    """The password or the link is wrong."""


class Throttled(SignInRefused):
    """There have been too many wrong passwords."""


def add_curator(workspace: Workspace, name: str, password: str, role: str = "curator") -> str:
    """Returns the name as it is stored, like every function here that changes an account."""
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not NAME_PATTERN.fullmatch(name):
        raise BadInput(f"{name!r} cannot name an account. Use up to 64 letters, digits, spaces, dots and hyphens.")
    name = OWNER if _key(name) == OWNER else name
    curator = Curator(name=name, role=_checked_role(name, role), password_hash=_hashed(password))
    with workspace.writing() as db:
        if taken := _namesakes(db, name):
            raise Conflict(f"An account named {taken[0]!r} already exists. Choose another name.")
        db.add(curator)
    return name


def list_curators(workspace: Workspace) -> Sequence[Row[str, bool, datetime, Role]]:
    has_password = Curator.password_hash.is_not(None).label("has_password")
    with workspace.reading() as db:
        rows = db.execute(select(Curator.name, has_password, Curator.created_at, Curator.role))
        return sorted(rows, key=lambda row: (_key(row.name), row.name))


def set_password(workspace: Workspace, name: str, password: str) -> str:
    """For whoever can run commands, and so needs no old password. It ends the account's sign-ins and links."""
    password_hash = _hashed(password)
    with workspace.writing() as db:
        return _replace_password(db, _find(db, name), password_hash)


def change_password(workspace: Workspace, name: str, present: str, password: str, address: str) -> None:
    """Like `set_password`, for the account's own use. If it has a password, guesses at that count as at signing in."""
    password_hash = _hashed(password)
    with workspace.reading() as db:
        before = _find(db, name).password_hash
    refusal = SignInRefused("Your present password is wrong, so nothing was changed.")
    if before:
        _check_password(workspace, name, present, address, refusal)
    with workspace.writing() as db:
        if (curator := _find(db, name)).password_hash != before:
            raise refusal
        _replace_password(db, curator, password_hash)


def set_role(workspace: Workspace, name: str, role: str, by: str | None = None) -> str:
    """It holds from the account's next request. `by` is the account that asks. A command has none."""
    with workspace.writing() as db:
        curator = _find(db, name)
        if curator.name == by:
            raise Conflict("You cannot change your own role. Ask another curator.")
        curator.role = _checked_role(curator.name, role)
    return curator.name


def remove_curator(workspace: Workspace, name: str, by: str | None = None) -> str:
    with workspace.writing() as db:
        curator = _find(db, name)
        if curator.name == by:
            raise Conflict("You cannot remove your own account. Ask another curator.")
        db.delete(curator)
    return curator.name


def login_path(workspace: Workspace, name: str = OWNER) -> str:
    """The path of a link that signs its holder in. Put the server's address before it."""
    signer = _link_signer(workspace)
    with workspace.writing() as db:
        if name == OWNER and not db.get(Curator, OWNER):
            db.add(Curator(name=OWNER))
        curator = _find(db, name)
        return f"/curator/login?token={signer.dumps([curator.name, curator.link_nonce])}"


def sign_in_by_link(workspace: Workspace, token: str) -> str:
    """Returns the sign-in's ID, which the browser keeps."""
    refusal = SignInRefused("This link has expired or is incomplete. Print a new one with `gazehatch review link`.")
    try:
        name, nonce = _link_signer(workspace).loads(token, max_age=int(LINK_LIFETIME.total_seconds()))
    except BadData as error:
        raise refusal from error
    with workspace.writing() as db:
        if not db.scalar(select(Curator).filter_by(name=name, link_nonce=nonce)):
            raise refusal
        return _sign_in(db, name)


def sign_in_by_password(workspace: Workspace, name: str, password: str, address: str) -> str:
    refusal = SignInRefused("The name or the password is wrong.")
    curator = _check_password(workspace, name, password, address, refusal)
    with workspace.writing() as db:
        # During the slow check, the account may have been removed or given a new password.
        if not db.scalar(select(Curator).filter_by(name=curator.name, password_hash=curator.password_hash)):
            raise refusal
        return _sign_in(db, curator.name)


def signed_in_as(workspace: Workspace, sign_in_id: str) -> Row[str, Role] | None:
    """The account's name and role."""
    account = select(Curator.name, Curator.role).join(SignIn)
    with workspace.reading() as db:
        return db.execute(account.where(SignIn.id == sign_in_id, SignIn.expires_at > now())).first()


def sign_out(workspace: Workspace, sign_in_id: str) -> None:
    with workspace.writing() as db:
        db.execute(delete(SignIn).filter_by(id=sign_in_id))


def _check_password(workspace: Workspace, name: str, password: str, address: str, refusal: SignInRefused) -> Curator:
    secret = workspace.secret_key.encode()
    # The attempt counts before the slow check, or guesses sent at once would all get through.
    with workspace.writing() as db:
        curator = db.get(Curator, names[0]) if len(names := _namesakes(db, name)) == 1 else None
        # Every spelling of a name shares one allowance of guesses.
        name_hash, address_hash = (
            hmac.new(secret, text.encode(), "sha256").hexdigest()
            for text in (curator.name if curator else _key(name), address)
        )
        db.execute(delete(LoginAttempt).where(LoginAttempt.tried_at < now() - THROTTLE_WINDOW))
        if (
            _failures(db, LoginAttempt.name_hash == name_hash) >= MAX_FAILURES_PER_NAME
            or _failures(db, LoginAttempt.address_hash == address_hash) >= MAX_FAILURES_PER_ADDRESS
        ):
            raise Throttled("Too many wrong passwords. Wait 15 minutes, or use a link from `gazehatch review link`.")
        db.add(LoginAttempt(name_hash=name_hash, address_hash=address_hash))
    if not (curator and curator.password_hash):
        generate_password_hash(password)  # It costs one hash too, so that timing does not tell which names exist.
        raise refusal
    if not check_password_hash(curator.password_hash, password):
        raise refusal
    with workspace.writing() as db:
        db.execute(delete(LoginAttempt).filter_by(name_hash=name_hash))
    return curator


def _replace_password(db: Session, curator: Curator, password_hash: str) -> str:
    curator.password_hash, curator.link_nonce = password_hash, secrets.token_urlsafe(9)
    db.execute(delete(SignIn).filter_by(curator_name=curator.name))
    return curator.name


def _failures(db: Session, which: ColumnElement[bool]) -> int:
    return db.execute(select(func.count()).where(which)).scalar_one()


def _sign_in(db: Session, name: str) -> str:
    db.execute(delete(SignIn).where(SignIn.expires_at < now()))
    sign_in = SignIn(curator_name=name, expires_at=now() + SIGN_IN_LIFETIME)
    db.add(sign_in)
    db.flush()
    return sign_in.id


def _key(name: str) -> str:
    return folded(" ".join(unicodedata.normalize("NFKC", name).split()))


def _namesakes(db: Session, name: str) -> list[str]:
    """The account of exactly this name, or else those spelt alike. Only an older workspace can have several."""
    key, names = _key(name), db.scalars(select(Curator.name)).all()
    return [name.strip()] if name.strip() in names else sorted(each for each in names if _key(each) == key)


def _find(db: Session, name: str) -> Curator:
    names = _namesakes(db, name)
    if not names:
        raise NotFound(f"There is no account named {name!r}. `gazehatch review accounts list` names them.")
    if len(names) > 1:
        raise BadInput(f"{name!r} fits the accounts {' and '.join(map(repr, names))}. Spell it exactly.")
    return db.get_one(Curator, names[0])


def _checked_role(name: str, role: str) -> Role:
    if role not in ROLES:
        raise BadInput(f"There is no role {role!r}. Choose {' or '.join(ROLES)}.")
    if name == OWNER and role != "curator":
        raise Conflict(f"The account {OWNER!r} is for whoever runs the server, and is always a curator.")
    return role


def _hashed(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS:
        raise BadInput(f"A password needs {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters.")
    return generate_password_hash(password)


def _link_signer(workspace: Workspace) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(workspace.secret_key, salt="curator-login")
