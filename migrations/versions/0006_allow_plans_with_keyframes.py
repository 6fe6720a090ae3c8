"""Allow plans with keyframes.

No table changes. The revision stops the processes of older releases, which cannot read a plan of format 3.
"""

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    pass
