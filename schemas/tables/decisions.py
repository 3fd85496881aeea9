"""What curators decided. A decision names frames by ordinal and index, so it outlives reprocessing."""

from datetime import datetime
from typing import Literal

from sqlalchemy import String
from sqlalchemy.orm import Mapped, mapped_column

from gazehatch.schemas.frame_set import FrameSet
from gazehatch.schemas.tables.base import Base, Stored, now, owned_by

Verdict = Literal["accept", "reject"]


class Decision(Base):
    """Without `frames`, each null among session, clip and range widens the decision to all of them.

    A decision on a set of frames has a row for each session, so that a withdrawal takes only that person's part.
    """

    __tablename__ = "decisions"
    # An ID that a withdrawal frees is not given out again, since a notebook may still hold it for an undo.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    participant_id: Mapped[str] = owned_by("participants.id")
    session_id: Mapped[str | None] = owned_by("sessions.id")
    clip_ordinal: Mapped[int | None]
    first_frame: Mapped[int | None]
    last_frame: Mapped[int | None]
    frames: Mapped[FrameSet | None] = mapped_column(Stored(FrameSet))
    """The session's part of a set of frames, in place of a clip and a range."""
    part_of: Mapped[int | None] = mapped_column(index=True)
    """Shared by the rows of one set: the ID that the first of them got."""
    flag: Mapped[str | None]
    """Where set, `accept` clears this flag and `reject` raises it."""
    verdict: Mapped[Verdict] = mapped_column(String)
    note: Mapped[str] = mapped_column(default="")
    decided_by: Mapped[str]
    decided_at: Mapped[datetime] = mapped_column(default=now)
    undone_by: Mapped[str | None]
    undone_at: Mapped[datetime | None]
    undone_after: Mapped[int | None]
    """The newest ID when it was undone, which orders undos among decisions whatever the servers' clocks say."""

    @property
    def number(self) -> int:
        """The ID that a curator knows it by."""
        return self.part_of or self.id
