"""Index the messages in the broker"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    with op.batch_alter_table("jobs") as batch_op:
        batch_op.drop_index(
            batch_op.f("ix_jobs_undispatched"), sqlite_where=sa.text("completed_at IS NULL AND token IS NULL")
        )
        batch_op.create_index(
            "ix_jobs_dispatchable",
            ["broker_priority", "number"],
            postgresql_where=sa.text("completed_at IS NULL AND token IS NULL AND NOT paused"),
            sqlite_where=sa.text("completed_at IS NULL AND token IS NULL AND paused = 0"),
        )
        batch_op.create_index(
            "ix_jobs_in_broker",
            ["queue", "broker_priority", "sent_at"],
            postgresql_where=sa.text("token IS NOT NULL AND claimed_at IS NULL"),
            sqlite_where=sa.text("token IS NOT NULL AND claimed_at IS NULL"),
        )
