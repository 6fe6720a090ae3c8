"""Give owners their own secrets, and charge films"""

import base64
import secrets

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_owners = sa.table("owners", sa.column("name"), sa.column("webhook_secrets", sa.JSON()))


def upgrade() -> None:
    op.add_column("owners", sa.Column("webhook_secrets", sa.JSON()))
    op.add_column("owners", sa.Column("control_standing", sa.Double(), nullable=False, server_default="0"))
    op.add_column("usage", sa.Column("control_seconds", sa.Double(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("hangs", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("warnings", sa.JSON()))
    op.add_column("jobs", sa.Column("model_commits", sa.JSON()))
    op.add_column("schedules", sa.Column("revision", sa.Integer(), nullable=False, server_default="1"))
    for name in op.get_bind().scalars(sa.select(_owners.c.name).where(_owners.c.name != "admin")).all():
        secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
        op.execute(sa.update(_owners).where(_owners.c.name == name).values(webhook_secrets=[secret]))
