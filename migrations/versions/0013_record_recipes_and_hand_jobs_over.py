"""Record recipes, and hand jobs over"""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_jobs = sa.table("jobs", sa.column("recipe", sa.JSON()), sa.column("attempts"), sa.column("completed_at"))
_HANDED_OVER = sa.text("completed_at IS NULL AND token IS NULL AND NOT paused AND handed_over")


def upgrade() -> None:
    op.add_column("jobs", sa.Column("recipe", sa.JSON()))
    op.add_column("jobs", sa.Column("handed_over", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index(
        "ix_jobs_handed_over", "jobs", ["rank", "number"], postgresql_where=_HANDED_OVER, sqlite_where=_HANDED_OVER
    )
    # A job that is under way then ends with the frames that it would have had.
    under_way = (_jobs.c.attempts > 0) & _jobs.c.completed_at.is_(None)
    op.execute(sa.update(_jobs).where(under_way).values(recipe={"speed": "plain"}))
