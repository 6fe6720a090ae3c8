"""Add films, takes and needs"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("kind", sa.Text(), nullable=False, server_default="video"))
    op.add_column("jobs", sa.Column("branched_from", sa.Text()))
    jobs = sa.table("jobs", sa.column("plan", sa.JSON()), sa.column("branched_from"))
    origin = jobs.c.plan["origin", "job_id"].as_string()
    op.execute(jobs.update().where(origin.is_not(None)).values(branched_from=origin))
    _partial_index("ix_jobs_films", "jobs", ["batch_id", "number"], "kind = 'film'")
    _partial_index("ix_jobs_branches", "jobs", ["branched_from"], "branched_from IS NOT NULL")

    op.add_column("batches", sa.Column("storyboard", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("batches", sa.Column("size", sa.Text()))

    op.add_column("shots", sa.Column("key", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("shots", sa.Column("digest", sa.Text()))
    op.add_column("shots", sa.Column("takes", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("shots", sa.Column("follows", sa.Integer()))
    op.add_column("shots", sa.Column("finals", sa.JSON()))
    op.execute('UPDATE shots SET "key" = position')
    op.create_index("ix_shots_key", "shots", ["batch_id", "key"])

    op.create_table(
        "needs",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("needed_id", sa.Text()),
        sa.Column("batch_id", sa.Text()),
        sa.Column("shot", sa.Integer()),
        sa.Column("met", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_needs_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "part", name=op.f("pk_needs")),
    )
    _partial_index("ix_needs_of_job", "needs", ["needed_id"], "NOT met")
    _partial_index("ix_needs_of_shot", "needs", ["batch_id", "shot"], "NOT met")

    op.create_table(
        "displaced",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_displaced_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_displaced")),
    )
    op.create_index(op.f("ix_displaced_job_id"), "displaced", ["job_id"])


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    on_sqlite = where.replace("NOT met", "met = 0")
    op.create_index(name, table, columns, postgresql_where=sa.text(where), sqlite_where=sa.text(on_sqlite))
