"""A decision may be on a set of frames, and an undo has a place among the decisions."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    with op.batch_alter_table(
        "decisions", recreate="always" if is_sqlite else "never", table_kwargs={"sqlite_autoincrement": True}
    ) as batch:
        batch.add_column(sa.Column("frames", sa.JSON(none_as_null=True), nullable=True))
        batch.add_column(sa.Column("part_of", sa.Integer(), nullable=True))
        batch.add_column(sa.Column("undone_after", sa.Integer(), nullable=True))
    op.create_index("ix_decisions_part_of", "decisions", ["part_of"])
    # A rejected session with an accepted part was stored as accepted.
    summaries = sa.table("session_summaries", sa.column("stale", sa.Boolean()), sa.column("session_id"))
    sessions = sa.table("sessions", sa.column("id"), sa.column("participant_id"))
    people = sa.select(sa.table("decisions", sa.column("participant_id")).c.participant_id)
    decided = sa.select(sessions.c.id).where(sessions.c.participant_id.in_(people))
    op.execute(summaries.update().where(summaries.c.session_id.in_(decided)).values(stale=True))
