"""Add users and an index of names"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("user", sa.Text()))
    for name, columns in (("ix_jobs_users", ["user", "number"]), ("ix_jobs_names", ["name"])):
        where = sa.text(f'"{columns[0]}" IS NOT NULL')
        op.create_index(name, "jobs", columns, postgresql_where=where, sqlite_where=where)
