"""Give batches stills"""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("batches", sa.Column("stills_only", sa.Boolean(), nullable=False, server_default=sa.false()))
    for name in ("start_still", "end_still"):
        op.add_column("shots", sa.Column(name, sa.Integer()))
