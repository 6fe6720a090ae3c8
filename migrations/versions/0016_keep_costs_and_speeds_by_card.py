"""Keep costs, and speeds by card"""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    for table, name in (("usage", "idle_seconds"), ("usage", "cost"), ("jobs", "charged_cost")):
        op.add_column(table, sa.Column(name, sa.Double(), nullable=False, server_default="0"))
    for table, name in (("jobs", "price_per_hour"), ("speeds", "price_per_hour"), ("stamps", "issued_at")):
        op.add_column(table, sa.Column(name, sa.Double()))
    op.create_table(
        "card_speeds",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("card", sa.Text(), nullable=False),
        sa.Column("seconds_per_work", sa.Double(), nullable=False),
        sa.Column("price_per_hour", sa.Double()),
        sa.Column("workers", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("model", "card", name="pk_card_speeds"),
    )
