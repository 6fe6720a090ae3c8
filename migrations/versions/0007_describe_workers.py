"""Describe workers: their card, their placement and their version"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("workers", sa.Column("about", sa.JSON(), nullable=True))
