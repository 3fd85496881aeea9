"""A separate consent for faces, which nobody has given yet, and purges of faces whose retention period ended."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("participants", sa.Column("face_audience", sa.String(), nullable=False, server_default="team"))
    op.add_column("purges", sa.Column("faces_only", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("purges", sa.Column("study_id", sa.Integer()))
    study = "SELECT study_id FROM withdrawals WHERE withdrawals.participant_id = purges.participant_id"
    op.execute(f"UPDATE purges SET study_id = ({study})")
    with op.batch_alter_table("purges") as batch:
        batch.drop_constraint("fk_purges_participant_id", type_="foreignkey")
        batch.alter_column("study_id", existing_type=sa.Integer(), nullable=False)
        batch.create_foreign_key("fk_purges_study_id", "studies", ["study_id"], ["id"], ondelete="CASCADE")
        batch.create_index("ix_purges_study_id", ["study_id"])
