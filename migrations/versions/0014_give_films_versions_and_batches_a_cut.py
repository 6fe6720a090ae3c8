"""Give films versions, and batches a cut"""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_jobs = sa.table("jobs", sa.column("kind"), sa.column("version"), sa.column("cut_digest"))


def upgrade() -> None:
    op.add_column("jobs", sa.Column("version", sa.Text()))
    op.add_column("jobs", sa.Column("cut_digest", sa.Text()))
    op.execute(sa.update(_jobs).where(_jobs.c.kind == "film").values(version="main", cut_digest=""))
    op.add_column("batches", sa.Column("cut_digest", sa.Text(), nullable=False, server_default=""))
    op.create_table(
        "batch_inputs",
        sa.Column("batch_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("batch_id", "key", name="pk_batch_inputs"),
        sa.ForeignKeyConstraint(["batch_id"], ["batches.id"], name="fk_batch_inputs_batch_id"),
    )
    op.create_index("ix_batch_inputs_key", "batch_inputs", ["key"])
