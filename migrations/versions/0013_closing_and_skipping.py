"""Let a closed study keep its enrolled people, and a session name the clips that its page gave up."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("studies", sa.Column("keeps_enrolled", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("sessions", sa.Column("skipped", sa.JSON(none_as_null=True), nullable=False, server_default="{}"))
