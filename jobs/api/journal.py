"""Copies what a request has decided to the storage. If that fails, a control worker does it a little later."""

from contextlib import suppress
from functools import partial

from jobs.api.rooms import Room
from jobs.errors import ServiceError
from jobs.runtime.background import Errands, try_call
from jobs.runtime.journal import write_journal
from jobs.runtime.marker import check_in_step
from jobs.runtime.services import Services

# A decision may cancel a job, and that must not wait long for a storage that hangs.
STORAGE_SECONDS = 3


class Journal:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._room = Room("journal", 4)
        # These are apart from the other errands, so that a storage that hangs does not hold up dispatch.
        self._errands = Errands()

    def check_in_step(self) -> bool:
        """Raises if the database is behind its storage. Returns whether the storage has answered."""
        with suppress(ServiceError, TimeoutError):
            self._room.run_from_route(partial(check_in_step, self._services), STORAGE_SECONDS)
            return True
        return False

    def write(self, batch_id: str | None = None) -> None:
        with suppress(TimeoutError):
            self._room.run_from_route(
                partial(try_call, partial(write_journal, self._services, batch_id)), STORAGE_SECONDS
            )

    def write_soon(self) -> None:
        self._errands.add_once(self._write_all)

    def close(self) -> None:
        self._errands.close(seconds=2)

    def _write_all(self) -> None:
        write_journal(self._services)
