"""Deletes the objects that are known to be of no use, and the jobs that have expired.

Every object is deleted through `_delete`, and only on the evidence that `ledger/objects/evidence.py` describes.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from jobs.errors import ServiceError
from jobs.faults import fault_point
from jobs.ledger.db.database import in_chunks
from jobs.ledger.jobs import queries, retention
from jobs.ledger.objects import evidence
from jobs.ledger.objects.installation import note_unknown_objects
from jobs.ledger.objects.journal import forget_old_cancels
from jobs.runtime.marker import advance_marker, check_in_step
from jobs.runtime.reserve import with_room
from jobs.runtime.services import Services
from jobs.storage.keys import is_input, is_journal_entry, job_prefix, jobs_prefix, kind_of, manifest_key, token_of
from jobs.storage.store import Listed
from jobs.stored import Kind

KEYS_AT_ONCE = 500

log = logging.getLogger(__name__)


class Fate(Enum):
    """What becomes of an object that no row names, and that no running attempt can still commit."""

    # This database saw the attempt that wrote it end, so it is deleted.
    LEFTOVER = auto()
    # It is a manifest, or a video that has one. It stays until this database has seen its job deleted.
    FINISHED = auto()
    # This database has not heard of it. It stays until an operator says otherwise.
    UNKNOWN = auto()


@dataclass(frozen=True)
class Unnamed:
    entry: Listed
    fate: Fate


def delete_discarded(services: Services) -> None:
    db, last = services.db, 0
    while discarded := evidence.first_discarded(db, KEYS_AT_ONCE, after=last):
        # `recover` adds rows that may name these keys, so the rows count only once it is over.
        check_in_step(services)
        keys, last = set(discarded.values()), max(discarded)
        try:
            _delete(services, sorted(keys - queries.keys_with_rows(db, keys)))
        except ServiceError as error:
            # The storage may refuse just one of these keys. They stay for the next call, and the others go on.
            log.warning("%s", error)
        else:
            with_room(services.settings, partial(evidence.forget_discarded, db, discarded))


def delete_expired(services: Services) -> None:
    if keep_seconds := services.settings.retention_seconds:
        check_in_step(services)
        remove_some = partial(retention.remove_expired_jobs, services.db, keep_seconds)
        while expired := with_room(services.settings, remove_some):
            for job_id in expired:
                log.info("Job %s: expired, and deleted.", job_id)
            delete_discarded(services)
        retention.remove_emptied_batches(services.db, keep_seconds)


def delete_leftovers_of(services: Services, job_id: str) -> None:
    """Deletes what is left in the folder of a job that has just been deleted, without waiting for a collection."""
    for batch in find_unnamed(services, job_prefix(services.installation, job_id)):
        _delete(services, [found.entry.key for found in batch])


def collect(services: Services) -> None:
    """Goes through the whole storage. It deletes what ended attempts left behind, and reports what is unknown."""
    check_in_step(services)
    forget_old_cancels(services.db)
    delete_discarded(services)
    grace_seconds = services.settings.collect_grace_seconds
    outdated, cutoff = evidence.outdated_attempts(services.db, grace_seconds), time.time() - grace_seconds
    deleted = unknown = 0
    for batch in find_unnamed(services, jobs_prefix(services.installation)):
        old = [found for found in batch if found.entry.modified_at <= cutoff]
        _delete(services, leftovers := [found.entry.key for found in old if found.fate == Fate.LEFTOVER])
        deleted += len(leftovers)
        unknown += sum(found.fate == Fate.UNKNOWN for found in old)
    evidence.forget_attempts(services.db, outdated)
    note_unknown_objects(services.db, unknown)
    log.info("Collected %d objects that attempts left behind.", deleted)
    if unknown:
        log.warning("The database knows nothing of %d objects. `longtake recover --dry-run` lists them.", unknown)


def delete_unknown(services: Services) -> int:
    """Only an operator asks for this. A young upload or entry of the journal is spared, as its row may yet come."""
    cutoff, deleted = time.time() - services.settings.collect_grace_seconds, 0
    for batch in find_unnamed(services, jobs_prefix(services.installation)):
        unknown = [found.entry for found in batch if found.fate == Fate.UNKNOWN]
        keys = [each.key for each in unknown if each.modified_at <= cutoff or not _comes_before_its_row(each.key)]
        _delete(services, keys)
        deleted += len(keys)
    return deleted


def _comes_before_its_row(key: str) -> bool:
    return is_input(key) or is_journal_entry(key)


def abort_abandoned_uploads(services: Services) -> None:
    """Aborts the multipart uploads that killed processes left behind.

    Their parts do not appear in a listing of objects, but the provider still charges for them. They need no evidence,
    because they are not objects yet, and an upload that is aborted by mistake fails with an error.
    """
    cutoff = time.time() - services.settings.collect_grace_seconds
    for upload in services.store.unfinished_uploads(jobs_prefix(services.installation)):
        if upload.modified_at <= cutoff and not queries.live_tokens(services.db, [token_of(upload.key)]):
            check_in_step(services)
            upload.abort()


def find_unnamed(services: Services, prefix: str, *, trust_tokens: bool = True) -> Iterator[list[Unnamed]]:
    """With `trust_tokens`, the objects of the attempts that hold a token are left out."""
    db = services.db
    for batch in in_chunks(services.store.list(prefix), KEYS_AT_ONCE):
        keys = [entry.key for entry in batch]
        tokens = set(map(token_of, keys))
        # Read the tokens before the rows. Once its token is void, an attempt can add no row. In the other order, an
        # attempt could commit and end between the two reads, and we would delete the object that it committed.
        live = queries.live_tokens(db, tokens) if trust_tokens else set()
        fault_point("collect.checking")
        spoken_for = queries.keys_with_rows(db, keys) | evidence.discarded_among(db, keys)
        attempts = evidence.recorded_attempts(db, tokens)
        yield [
            Unnamed(entry, _fate(services, entry.key, attempts))
            for entry in batch
            if entry.key not in spoken_for and token_of(entry.key) not in live
        ]


def _fate(services: Services, key: str, job_exists: dict[str, bool]) -> Fate:
    token = token_of(key)
    if token in job_exists and not job_exists[token]:
        return Fate.LEFTOVER
    if kind_of(key) in (Kind.VIDEO, Kind.MANIFEST) and services.store.exists(manifest_key(key)):
        return Fate.FINISHED
    return Fate.LEFTOVER if token in job_exists else Fate.UNKNOWN


def _delete(services: Services, keys: Sequence[str]) -> None:
    """Looks at the marker only after the evidence was read, in case the database was restored in between."""
    if keys:
        check_in_step(services)
        services.store.delete(keys)
        # A backup from before now names objects that are gone. If the disk is too full for this, a later call does it.
        with suppress(ServiceError):
            advance_marker(services)
