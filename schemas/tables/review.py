"""Curators' accounts and the review app's caches."""

import secrets
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import String
from sqlalchemy.orm import Mapped, mapped_column

from gazehatch.schemas.tables.base import Base, now, owned_by

Role = Literal["curator", "reviewer"]
"""A curator can do everything. A reviewer can only judge, and knows people by their pseudonyms alone."""


class Curator(Base):
    __tablename__ = "curators"

    name: Mapped[str] = mapped_column(primary_key=True)
    password_hash: Mapped[str | None]
    """Null for an account that signs in by link only."""
    link_nonce: Mapped[str] = mapped_column(default=lambda: secrets.token_urlsafe(9))
    """Part of every login link, so that changing it revokes them."""
    created_at: Mapped[datetime] = mapped_column(default=now)
    role: Mapped[Role] = mapped_column(String, server_default="curator")


class SignIn(Base):
    """One signed-in browser. Deleting the row signs it out in every server process."""

    __tablename__ = "sign_ins"

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: secrets.token_urlsafe(24))
    curator_name: Mapped[str] = owned_by("curators.name")
    expires_at: Mapped[datetime]


class LoginAttempt(Base):
    """A recent wrong password. Name and address are keyed hashes, since people type passwords into the name field."""

    __tablename__ = "login_attempts"

    id: Mapped[int] = mapped_column(primary_key=True)
    name_hash: Mapped[str]
    address_hash: Mapped[str]
    tried_at: Mapped[datetime] = mapped_column(default=now)


class StudyTotals(Base):
    """The sum of a study's session tallies, kept up to date as they change. It is rebuilt if deleted."""

    __tablename__ = "study_totals"

    study_id: Mapped[int] = owned_by("studies.id", primary_key=True)
    tallies: Mapped[dict[str, Any]]
    revision: Mapped[int] = mapped_column(default=lambda: secrets.randbits(30))
    """Goes up with each change of the tallies. It starts at random, so that a rebuilt row is told from the old one."""
    geometric: Mapped[dict[str, Any] | None]
    """The geometric check's result, until the next change."""
