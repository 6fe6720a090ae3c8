"""Runs the Alembic migrations, and checks that they were run."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select

from jobs.errors import ConfigurationError
from jobs.faults import fault_point
from jobs.ledger.db.database import Database
from jobs.ledger.db.postgresql import allow_slow_statements

MIGRATION_LOCK = 0x4C6F6E67


def alembic_config(connection: Connection | None = None) -> Config:
    package = Path(__file__).parents[2]
    in_wheel = package / "_migrations"
    folder = in_wheel if (in_wheel / "env.py").exists() else package.parent / "migrations"
    # Alembic's configuration treats "%" as interpolation. So we pass a connection instead of a URL, which may hold that
    # sign, and we escape it in the path.
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def migrate(db: Database) -> None:
    fault_point("migrate")
    with db.write() as connection:
        if connection.dialect.name == "postgresql":
            allow_slow_statements(connection, seconds=3600)
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        if not _is_current(connection):
            command.upgrade(alembic_config(connection), "head")


def check_schema(db: Database) -> None:
    with db.read() as connection:
        if not _is_current(connection):
            raise ConfigurationError("The database's schema is missing or out of date. Run `longtake migrate`.")


def _is_current(connection: Connection) -> bool:
    found = MigrationContext.configure(connection).get_current_revision()
    if found is not None and found not in _revisions():
        raise ConfigurationError(f"The database's schema ({found}) is from a newer Longtake. Upgrade Longtake here.")
    return found == _revisions()[0]


@cache
def _revisions() -> list[str]:
    """Returns the ids of all revisions, the newest first.

    They are read only once, so that they still match the running code after the package is upgraded on disk.
    """
    return [script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()]
