"""The marker: one object that ties the storage to its database, and shows when the database is from the past.

The marker holds a stamp, which is replaced all the time. The database issues each stamp before it is written, so a
crash between the two writes is harmless. A backup does not know the stamps that were issued after it was made. So when
the database does not know the marker's stamp, the marker stands still and nothing is deleted, until `longtake recover`.
"""

import uuid
from datetime import UTC, datetime

from jobs.errors import DamagedObject, DatabaseBehind, ServiceError
from jobs.faults import fault_point
from jobs.ledger.objects import stamps
from jobs.runtime.services import Services
from jobs.storage.keys import marker_key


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


def advance_marker(services: Services) -> None:
    """From here on, every backup that was made before this call is known to be from the past."""
    stamp = _new_stamp()
    if not stamps.issue_after(services.db, read_marker(services), stamp):
        raise DatabaseBehind
    fault_point("marker.issued")
    _write(services, stamp)


def reset_marker(services: Services) -> None:
    """Makes the storage this database's, whatever its marker holds."""
    stamps.issue(services.db, stamp := _new_stamp())
    _write(services, stamp)


def _new_stamp() -> str:
    return f"Longtake stamp {uuid.uuid4().hex}, issued at {datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC.\n"


def _write(services: Services, stamp: str) -> None:
    services.store.write(marker_key(services.installation), [stamp.encode()])
