"""The marker: one object that ties the storage to its database, and shows when the database is from the past.

The marker holds a stamp, which is replaced all the time. The database issues each stamp before it is written, so a
crash between the two writes is harmless. A backup does not know the stamps that were issued after it was made. So when
the database does not know the marker's stamp, the marker stands still and nothing is deleted, until `longtake recover`.
"""

import threading
import time
import uuid
from datetime import UTC, datetime
from functools import partial

from jobs.errors import DamagedObject, DatabaseBehind, ServiceError
from jobs.faults import fault_point
from jobs.ledger.objects import stamps
from jobs.runtime.background import try_call
from jobs.runtime.services import Services
from jobs.storage.keys import marker_key

# This is held while a step of the marker is put off, so that one such step serves all who ask meanwhile.
_PUT_OFF = threading.Lock()


def find_marker(services: Services) -> str | None:
    try:
        return b"".join(services.store.read_range(marker_key(services.installation))).decode(errors="replace")
    except DamagedObject:
        return None


def read_marker(services: Services) -> str:
    """Raises ServiceError unless the store holds the marker that `migrate` wrote.

    Without this check, a wrong URL or an empty mount point would look as if committed segments had been lost.
    """
    if (stamp := find_marker(services)) is None:
        raise ServiceError(
            "storage",
            "it is not this installation's. Check LONGTAKE_STORAGE_URL and that the volume is mounted. "
            "If its data is really lost, run `longtake migrate`, and unfinished jobs start over.",
        )
    return stamp


def is_in_step(services: Services) -> bool:
    return stamps.is_issued(services.db, read_marker(services))


def check_in_step(services: Services) -> None:
    if not is_in_step(services):
        raise DatabaseBehind


def advance_marker(services: Services, *, wait: bool = False) -> None:
    """From here on, every backup that was made before this call is known to be from the past.

    If the storage cannot take another write yet, that holds from about a second later. It takes that long with `wait`.
    """
    if not (seconds := _try_to_advance(services)):
        return
    if wait:
        time.sleep(seconds)
        _try_to_advance(services)
    elif _PUT_OFF.acquire(blocking=False):
        threading.Thread(target=_advance_later, args=(services, seconds), name="marker", daemon=True).start()


def _advance_later(services: Services, seconds: float) -> None:
    time.sleep(seconds)
    _PUT_OFF.release()
    # If it is too early again, another process has just issued a stamp, which serves as well.
    try_call(partial(_try_to_advance, services))


def _try_to_advance(services: Services) -> float:
    """Returns how long to wait, if it is too early."""
    stamp, gap = _new_stamp(), services.store.seconds_between_rewrites
    if not (seconds := stamps.issue_after(services.db, read_marker(services), stamp, gap)):
        fault_point("marker.issued")
        _write(services, stamp)
    return seconds


def reset_marker(services: Services) -> None:
    """Makes the storage this database's, whatever its marker holds."""
    stamps.issue(services.db, stamp := _new_stamp())
    _write(services, stamp)


def _new_stamp() -> str:
    return f"Longtake stamp {uuid.uuid4().hex}, issued at {datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC.\n"


def _write(services: Services, stamp: str) -> None:
    services.store.write(marker_key(services.installation), [stamp.encode()])
