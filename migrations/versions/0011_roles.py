"""Give accounts a role, which leaves every right to those that exist.

Summaries are recounted too: they held latencies in steps of 5 ms, and shares that did not name the warm-up.
"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("curators", sa.Column("role", sa.String(), nullable=False, server_default="curator"))
    op.execute(sa.table("session_summaries", sa.column("stale", sa.Boolean())).update().values(stale=True))
