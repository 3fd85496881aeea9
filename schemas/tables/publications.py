"""Publications on the Hub, and the purges that withdrawals and retention make due."""

from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from gazehatch.schemas.tables.base import Base, now, owned_by
from gazehatch.schemas.tables.releases import Release


class Publication(Base):
    """Inserted before the first upload, so that a publish that failed is known to a withdrawal too."""

    __tablename__ = "publications"
    __table_args__ = (UniqueConstraint("release_id", "endpoint", "repo_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    release_id: Mapped[int] = owned_by("releases.id")
    endpoint: Mapped[str]
    repo_id: Mapped[str]
    started_at: Mapped[datetime] = mapped_column(default=now)
    published_at: Mapped[datetime | None]
    """Null until it has been read back and tagged, and again once it is purged."""

    release: Mapped[Release] = relationship()


class XetHash(Base):
    """What a repository on storage version 2 knows a file by. Inserted before the file is first sent to one."""

    __tablename__ = "xet_hashes"

    release_file_id: Mapped[int] = owned_by("release_files.id", primary_key=True)
    xet_hash: Mapped[str]


class Purge(Base):
    """What a repository on the Hub may still hold of someone who withdrew, or of a face that is past retention."""

    __tablename__ = "purges"

    id: Mapped[int] = mapped_column(primary_key=True)
    participant_id: Mapped[str] = mapped_column(index=True)
    study_id: Mapped[int] = owned_by("studies.id")
    faces_only: Mapped[bool] = mapped_column(default=False, server_default=false())
    endpoint: Mapped[str]
    repo_id: Mapped[str]
    hashes: Mapped[list[Any]]
    """SHA-256 and Xet hashes, as far as they were recorded."""
    confirmed: Mapped[bool]
    purged_at: Mapped[datetime | None]
