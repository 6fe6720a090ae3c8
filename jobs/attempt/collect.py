"""Removes the objects that no job needs."""

import itertools
import time
from collections.abc import Iterable

from jobs.attempt.services import Services
from jobs.faults import fault_point
from jobs.ledger import queries
from jobs.storage.keys import job_prefix, jobs_prefix, token_of

KEYS_AT_ONCE = 500


def collect_orphans(services: Services) -> int:
    cutoff = time.time() - services.settings.collect_grace_seconds
    listing = services.store.list(jobs_prefix(services.installation))
    return delete_unreferenced(services, (entry.key for entry in listing if entry.modified_at <= cutoff))


def delete_job_objects(services: Services, job_id: str, keys: Iterable[str]) -> None:
    """Of a job whose rows are gone: those that they named, and whatever else its attempts wrote."""
    listing = services.store.list(job_prefix(services.installation, job_id))
    delete_unreferenced(services, {*keys, *(entry.key for entry in listing)})


def delete_unreferenced(services: Services, keys: Iterable[str]) -> int:
    deleted, remaining = 0, iter(keys)
    while batch := list(itertools.islice(remaining, KEYS_AT_ONCE)):
        # Tokens before rows. A void token can add no row; the other way round, a commit could slip in between.
        live = queries.live_tokens(services.db, {token_of(key) for key in batch})
        fault_point("collect.checking")
        named = queries.keys_with_rows(services.db, batch)
        orphans = [key for key in batch if token_of(key) not in live and key not in named]
        services.store.delete(orphans)
        deleted += len(orphans)
    return deleted
