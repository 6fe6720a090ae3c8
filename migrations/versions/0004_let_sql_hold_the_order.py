"""Let SQL hold the order: give jobs a stage and a rank, and give workers slots"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

READY = "completed_at IS NULL AND token IS NULL AND NOT paused"


def upgrade() -> None:
    _reshape_jobs()
    op.alter_column("speeds", "queue", new_column_name="model")
    op.execute("UPDATE speeds SET model = substr(model, 5)")
    # The workers of the old version have no slots, and stop when they see this schema.
    op.execute("DELETE FROM workers")
    op.create_table(
        "slots",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("token", sa.Text()),
        sa.Column("dispatched_at", sa.Double()),
        sa.Column("held_model", sa.Text()),
        sa.Column("in_a_row", sa.Integer(), nullable=False),
        sa.Column("misses", sa.Integer(), nullable=False),
        sa.Column("missed_at", sa.Double()),
        sa.ForeignKeyConstraint(["worker"], ["workers.name"], name=op.f("fk_slots_worker"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_slots")),
        sa.UniqueConstraint("token", name=op.f("uq_slots_token")),
    )
    op.create_index(op.f("ix_slots_worker"), "slots", ["worker"])


def _reshape_jobs() -> None:
    """Changes the table in place. Copying it, as Alembic's batch mode does on SQLite, would delete every job's events
    and objects through their foreign keys."""
    for name in ("unfinished", "dispatchable", "in_broker", "unconfirmed"):
        op.drop_index(f"ix_jobs_{name}", "jobs")
    op.alter_column("jobs", "queue", new_column_name="stage_model")
    op.alter_column("jobs", "broker_priority", new_column_name="rank")
    op.add_column("jobs", sa.Column("stage", sa.Text(), nullable=False, server_default="render"))
    op.add_column("jobs", sa.Column("claimant", sa.Text()))
    op.drop_column("jobs", "sent_at")
    op.execute(
        """
        UPDATE jobs SET
            stage = CASE WHEN stage_model = 'assemble' THEN 'assemble' ELSE 'render' END,
            stage_model = CASE WHEN stage_model = 'assemble' THEN '' ELSE substr(stage_model, 5) END,
            rank = CASE priority WHEN 'high' THEN 0 WHEN 'normal' THEN 2 ELSE 4 END
                + CASE WHEN status = 'queued' THEN 1 ELSE 0 END
        """
    )
    # No worker reads the old queues any more, so the messages of waiting jobs are void.
    op.execute("UPDATE jobs SET token = NULL, dispatched_at = NULL WHERE token IS NOT NULL AND claimed_at IS NULL")
    in_order = ["stage", "stage_model", "rank", "number"]
    _partial_index("ix_jobs_unfinished", in_order, "completed_at IS NULL")
    _partial_index("ix_jobs_ready", in_order, READY)
    _partial_index("ix_jobs_urgent", ["stage_model"], f"{READY} AND priority = 'high'")
    _partial_index("ix_jobs_unclaimed", ["dispatched_at"], "token IS NOT NULL AND claimed_at IS NULL")


def _partial_index(name: str, columns: list[str], where: str) -> None:
    on_sqlite = where.replace("NOT paused", "paused = 0")
    op.create_index(name, "jobs", columns, postgresql_where=sa.text(where), sqlite_where=sa.text(on_sqlite))
