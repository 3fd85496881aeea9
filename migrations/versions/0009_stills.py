"""Record the checksum of each imported still."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "stills",
        sa.Column("clip_id", sa.String(), nullable=False),
        sa.Column("frame", sa.Integer(), nullable=False),
        sa.Column("sha256", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["clip_id"], ["clips.id"], name="fk_stills_clip_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("clip_id", "frame", name="pk_stills"),
    )
    op.create_index("ix_stills_sha256", "stills", ["sha256"])
