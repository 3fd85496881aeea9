"""Store added columns, the flags of a study's own checks, and each session's verdicts."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def _owned_by(table: str, column: str, key: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [key], name=f"fk_{table}_{column}", ondelete="CASCADE")


def _create_for_sessions(table: str, *parts: sa.schema.SchemaItem, key: tuple[str, ...] = ()) -> None:
    op.create_table(
        table,
        *parts,
        sa.Column("session_id", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        _owned_by(table, "session_id", "sessions.id"),
        sa.PrimaryKeyConstraint(*key, "session_id", name=f"pk_{table}"),
    )
    op.create_index(f"ix_{table}_session_id", table, ["session_id"])


def upgrade() -> None:
    op.create_table(
        "column_sets",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("arrow_schema", sa.LargeBinary(), nullable=False),
        sa.Column("description", sa.String(), nullable=False),
        sa.Column("added_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_column_sets"),
    )
    _create_for_sessions(
        "added_values",
        sa.Column("set_name", sa.String(), nullable=False),
        sa.Column("frames", sa.Integer(), nullable=False),
        _owned_by("added_values", "set_name", "column_sets.name"),
        key=("set_name",),
    )
    op.create_table(
        "study_checks",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("disqualifies", sa.Boolean(), nullable=False),
        sa.Column("token", sa.String(), nullable=False),
        sa.Column("reads", sa.JSON(none_as_null=True), nullable=False),
        _owned_by("study_checks", "study_id", "studies.id"),
        sa.PrimaryKeyConstraint("id", name="pk_study_checks"),
        sa.UniqueConstraint("study_id", "name", name="uq_study_checks_study_id_name"),
    )
    op.create_index("ix_study_checks_study_id", "study_checks", ["study_id"])
    _create_for_sessions(
        "study_check_flags",
        sa.Column("check_id", sa.Integer(), nullable=False),
        sa.Column("result", sa.String(), nullable=False),
        _owned_by("study_check_flags", "check_id", "study_checks.id"),
        key=("check_id",),
    )
    _create_for_sessions("session_verdicts", sa.Column("judged_with", sa.String(), nullable=False))
