"""What must be done before the first job: the schema and the store."""

from contextlib import closing

from jobs.cli.display.output import say
from jobs.errors import DatabaseBehind, ServiceError
from jobs.settings import Settings


def migrate_all(settings: Settings, *, adopt_store: bool = False) -> None:
    """Migrates the database and prepares the storage. Without `adopt_store`, the storage is marked as this
    installation's only while the database names no object, so that an empty mount point is not taken for it."""
    from jobs.ledger.db.schema import migrate
    from jobs.ledger.jobs.queries import any_objects
    from jobs.ledger.objects.stamps import is_issued
    from jobs.runtime.journal import write_journal
    from jobs.runtime.marker import find_marker, reset_marker
    from jobs.runtime.recovery import write_missing_manifests
    from jobs.runtime.services import Services

    services = Services(settings)
    with closing(services.db):
        migrate(services.db)
        services.store.prepare()
        if (stamp := find_marker(services)) is None:
            if adopt_store or not any_objects(services.db):
                reset_marker(services)
        elif not is_issued(services.db, stamp):
            say(str(DatabaseBehind()), style="yellow")
        else:
            try:
                if written := write_missing_manifests(services):
                    say(f"Wrote a manifest beside each of {written} older videos.")
                write_journal(services)
            except ServiceError as error:
                if adopt_store:
                    raise
                # The local stack must start on a full disk too, because that is how jobs get deleted.
                say(f"Some older videos have no manifest yet. The next start tries again. {error}", style="yellow")


def forget_workers(settings: Settings) -> None:
    """A new broker has none of the old workers, so no job should be sent to one or wait for its message to them."""
    from jobs.ledger.db.database import Database
    from jobs.ledger.fleet import dispatch, workers

    with closing(Database(settings.database)) as db:
        dispatch.withdraw(db, workers.forget_workers(db, workers.silent_workers(db, seconds=0)))
