"""The database and the store, opened once per process."""

import logging
import time
from functools import cached_property

from jobs.catalog.reading import load_catalog
from jobs.errors import ServiceError
from jobs.ledger.db.database import Database
from jobs.ledger.db.schema import check_schema
from jobs.ledger.objects.installation import installation_id
from jobs.runtime.disk import on_disk
from jobs.settings import Settings
from jobs.storage import open_store

log = logging.getLogger(__name__)


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.catalog = load_catalog(settings.models)
        self.db = Database(settings.database, idle_seconds=settings.lease_seconds)
        self.store = open_store(settings.storage, settings.storage_timeout_seconds, settings.storage_public_endpoint)

    @cached_property
    def installation(self) -> str:
        return installation_id(self.db)

    def show_health(self) -> None:
        """Touches the file whose age a container's health check reads.

        Workers and beat have no port to probe, so they call this for as long as they can reach the services they need.
        """
        with on_disk("process"):
            self.settings.data_dir.mkdir(parents=True, exist_ok=True)
            (self.settings.data_dir / "healthy").touch()

    def wait_for_schema(self) -> None:
        """Waits for as long as the database is down. Raises if the database answers and has the wrong schema."""
        while True:
            try:
                return check_schema(self.db)
            except ServiceError as error:
                log.warning("%s. Waiting for it.", error)
                time.sleep(2)
