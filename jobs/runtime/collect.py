"""Removes the objects that no job needs, and the jobs that have expired."""

import itertools
import logging
import time
from collections.abc import Iterable

from jobs.faults import fault_point
from jobs.ledger import queries, retention
from jobs.runtime.services import Services
from jobs.storage.keys import job_prefix, jobs_prefix, token_of

KEYS_AT_ONCE = 500

log = logging.getLogger(__name__)


def collect_orphans(services: Services) -> int:
    cutoff = time.time() - services.settings.collect_grace_seconds
    listing = services.store.list(jobs_prefix(services.installation))
    return delete_unreferenced(services, (entry.key for entry in listing if entry.modified_at <= cutoff))


def abort_abandoned_uploads(services: Services) -> None:
    """Aborts the multipart uploads that killed processes left behind.

    Their parts do not appear in a listing of objects, but the provider still charges for them.
    """
    cutoff = time.time() - services.settings.collect_grace_seconds
    for upload in services.store.unfinished_uploads(jobs_prefix(services.installation)):
        if upload.modified_at <= cutoff and not queries.live_tokens(services.db, [token_of(upload.key)]):
            upload.abort()


def delete_expired(services: Services) -> None:
    if keep_seconds := services.settings.retention_seconds:
        while expired := retention.remove_expired_jobs(services.db, keep_seconds):
            for job_id in expired:
                log.info("Job %s: expired, and deleted.", job_id)
            delete_unreferenced(services, itertools.chain.from_iterable(expired.values()))
        retention.remove_emptied_batches(services.db, keep_seconds)


def delete_job_objects(services: Services, job_id: str, keys: Iterable[str]) -> None:
    """Deletes the objects of a job whose rows are already gone, unless another row still names them.

    `keys` are the objects that the job's rows named. Whatever else its attempts wrote is found by listing the store.
    """
    listing = services.store.list(job_prefix(services.installation, job_id))
    delete_unreferenced(services, {*keys, *(entry.key for entry in listing)})


def delete_unreferenced(services: Services, keys: Iterable[str]) -> int:
    deleted, remaining = 0, iter(keys)
    while batch := list(itertools.islice(remaining, KEYS_AT_ONCE)):
        # Read the tokens before the rows. Once its token is void, an attempt can add no row. In the other order, an
        # attempt could commit and end between the two reads, and we would delete the object that it committed.
        live = queries.live_tokens(services.db, {token_of(key) for key in batch})
        fault_point("collect.checking")
        named = queries.keys_with_rows(services.db, batch)
        orphans = [key for key in batch if token_of(key) not in live and key not in named]
        services.store.delete(orphans)
        deleted += len(orphans)
    return deleted
