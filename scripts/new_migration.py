"""Drafts a migration from the difference between `jobs/ledger/db/tables.py` and the migrations so far.

python scripts/new_migration.py 0002 "Add batches"
"""

import sys
import tempfile

from alembic import command

from jobs.ledger.db.database import Database
from jobs.ledger.db.schema import alembic_config, migrate


def main(revision: str, message: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        db = Database(f"sqlite:///{folder}/draft.db")
        migrate(db)
        with db.write() as connection:
            command.revision(alembic_config(connection), message, autogenerate=True, rev_id=revision)


if __name__ == "__main__":
    main(*sys.argv[1:])
