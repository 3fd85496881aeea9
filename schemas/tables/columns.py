"""Columns that no stage makes: those that a user added, and the flags of a study's own checks.

Each `content` is one session's columns, as `storage/packed_columns.py` writes them.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from gazehatch.schemas.tables.base import Base, now, owned_by


class ColumnSet(Base):
    """What one call of `add_columns` stored. It holds nothing about a person."""

    __tablename__ = "column_sets"

    name: Mapped[str] = mapped_column(primary_key=True)
    arrow_schema: Mapped[bytes]
    """With the columns' full names, in Arrow's IPC format."""
    description: Mapped[str]
    added_at: Mapped[datetime] = mapped_column(default=now)


class AddedValues(Base):
    __tablename__ = "added_values"

    set_name: Mapped[str] = mapped_column(ForeignKey("column_sets.name", ondelete="CASCADE"), primary_key=True)
    session_id: Mapped[str] = owned_by("sessions.id", primary_key=True)
    frames: Mapped[int]
    """How many have a value."""
    content: Mapped[bytes]


class StudyCheck(Base):
    """A user's function that flags frames. Only what it found is stored, and never its code."""

    __tablename__ = "study_checks"
    __table_args__ = (UniqueConstraint("study_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[int] = owned_by("studies.id")
    name: Mapped[str]
    reason: Mapped[str]
    disqualifies: Mapped[bool]
    token: Mapped[str]
    """Random for each registration, so that a process can tell whether the function that it has is still the one."""
    reads: Mapped[list[Any]]
    """The names of the column sets that it read."""


class StudyCheckFlags(Base):
    __tablename__ = "study_check_flags"

    check_id: Mapped[int] = mapped_column(ForeignKey("study_checks.id", ondelete="CASCADE"), primary_key=True)
    session_id: Mapped[str] = owned_by("sessions.id", primary_key=True)
    result: Mapped[str]
    """The folder of the session's result that the check saw. Empty once the added columns that it read changed."""
    content: Mapped[bytes]
