"""Copies the journal's new entries to the storage, and reads them back. The ledger's `journal.py` explains them."""

import io
from contextlib import closing

from pydantic import ValidationError

from jobs.errors import DamagedObject
from jobs.faults import fault_point
from jobs.ledger.objects import evidence, journal
from jobs.ledger.objects.journal import Entry
from jobs.planning.batch.shots import Shot, read_shot
from jobs.runtime.marker import advance_marker, check_in_step
from jobs.runtime.services import Services
from jobs.storage.keys import journal_key


def write_journal(services: Services, batch_id: str | None = None) -> None:
    """Any number of processes may do this at once, because they write the same bytes under the same key."""
    while entry_ids := journal.unwritten_entries(services.db, batch_id):
        # A copy of the database, as in a drill, must not write its decisions into the live storage.
        check_in_step(services)
        for entry_id in entry_ids:
            fault_point("journal.writing")
            item = services.store.write(
                journal_key(services.installation, entry_id), journal.lines_of(services.db, entry_id)
            )
            if not journal.note_written(services.db, entry_id, item.key):
                evidence.discard(services.db, [item.key])
        # A restore is then noticed even if it comes before the marker's next regular step.
        advance_marker(services)


def read_entry(services: Services, key: str) -> tuple[Entry, list[Shot]]:
    with closing(services.store.read_range(key)) as chunks:
        lines = io.BytesIO(b"".join(chunks))
    try:
        return Entry.model_validate_json(lines.readline()), list(map(read_shot, lines))
    except ValidationError as error:
        raise DamagedObject("It is damaged, or a newer version of Longtake wrote it.") from error
