"""Brings a restored database up to date with its storage, and writes the manifests that make this possible."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from hashlib import sha256

from pydantic import ValidationError

from jobs.errors import DamagedObject
from jobs.ledger.jobs import queries
from jobs.ledger.objects import evidence, manifests
from jobs.ledger.objects.manifests import JobRecord
from jobs.ledger.recovery import adoption, replay
from jobs.planning.batch.board import BatchSettings
from jobs.planning.batch.strays import Stray
from jobs.planning.kinds import read_plan
from jobs.runtime.collect import Fate, find_unnamed
from jobs.runtime.journal import read_entry, write_journal
from jobs.runtime.marker import is_in_step, reset_marker
from jobs.runtime.services import Services
from jobs.storage.keys import is_journal_entry, job_of, jobs_prefix, kind_of, manifest_key, token_of
from jobs.storage.store import Listed
from jobs.stored import Kind, StoredObject

WRITES_AT_ONCE = 8


@dataclass
class Report:
    was_behind: bool
    # These are the ids of the jobs whose videos are adopted, the oldest first.
    adopted: list[str] = field(default_factory=list)
    # These are the keys of videos that stay in the storage, but whose job has ended without them.
    spare_videos: list[str] = field(default_factory=list)
    # This counts the journal's entries that are carried out again, by their kind.
    replayed: dict[str, int] = field(default_factory=dict)
    # These manifests and entries cannot be used, and each key maps to the reason.
    unusable: dict[str, str] = field(default_factory=dict)
    # These jobs are completed in the database, but their video is not in the storage.
    missing_videos: list[str] = field(default_factory=list)
    unknown: list[Listed] = field(default_factory=list)


def recover(services: Services, *, dry_run: bool) -> Report:
    """The stop is lifted last, so a run that is cut short can simply be repeated."""
    report = Report(was_behind=not is_in_step(services))
    candidates, unknown = _survey(services, report)
    batches: dict[str, int] = {}
    strays: defaultdict[str, list[Stray]] = defaultdict(list)
    for key in candidates:
        manifest, stored = _read(services, key)
        # An ended job never changes, so it does not get a video that it has ended without.
        state = queries.state_of(services.db, manifest.id)
        ended = (state and state.ended) or manifest.id in report.adopted[-1:]
        if not ended and (
            dry_run or adoption.adopt(services.db, manifest, stored, pruned=_was_pruned(services, manifest))
        ):
            report.adopted.append(manifest.id)
            if batch := manifest.batch:
                batches[batch.id] = batch.total
                if manifest.shot or manifest.position:
                    strays[batch.id].append(Stray(manifest.id, manifest.shot, manifest.position, manifest.spare))
            for item in manifest.objects:
                unknown.pop(item.key, None)
        elif not queries.keys_with_rows(services.db, [manifest.video.key]):
            report.spare_videos.append(manifest.video.key)
    _replay_journal(services, report, unknown, batches.keys(), dry_run=dry_run)
    for batch_id, total in {} if dry_run else batches.items():
        replay.place_strays(services.db, batch_id, strays[batch_id], total)
    report.unknown = list(unknown.values())
    report.missing_videos = list(_missing_videos(services))
    if not dry_run:
        if report.was_behind:
            evidence.distrust_attempts(services.db)
        for key in report.spare_videos:
            adoption.keep_with_job(services.db, token_of(key), job_of(key))
        reset_marker(services)
        write_missing_manifests(services)
        write_journal(services)
    return report


def _replay_journal(
    services: Services, report: Report, unknown: dict[str, Listed], returning: Collection[str], *, dry_run: bool
) -> None:
    """Takes the entries that it can use out of `unknown`. `returning` has the batches that have adopted videos."""
    due = []
    for key in filter(is_journal_entry, list(unknown)):
        try:
            entry, _ = read_entry(services, key)
        except DamagedObject as error:
            report.unusable[key] = str(error)
            continue
        if replay.is_due(services.db, entry) or (dry_run and entry.batch_id in returning):
            due.append((entry.created_at, entry.number, key, entry.kind))
    for *_, key, kind in sorted(due):
        entry, states = read_entry(services, key)
        if not dry_run:
            replay.replay(services.db, entry, key, states)
        report.replayed[kind] = report.replayed.get(kind, 0) + 1
        del unknown[key]
        for given in BatchSettings.model_validate(entry.settings or {}).kept_inputs:
            unknown.pop(given.item.key, None)


def write_missing_manifests(services: Services) -> int:
    def write(job_id: str, video: StoredObject) -> None:
        if manifest := manifests.describe_job(services.db, job_id, video):
            item = services.store.write(manifest_key(video.key), [manifest.model_dump_json().encode()])
            if not manifests.add_manifest(services.db, job_id, item):
                evidence.discard(services.db, [item.key])

    with ThreadPoolExecutor(WRITES_AT_ONCE) as threads:
        pages = manifests.videos_without_manifest(services.db)
        return sum(len(list(threads.map(write, *zip(*page, strict=True)))) for page in pages)


def _survey(services: Services, report: Report) -> tuple[list[str], dict[str, Listed]]:
    """Returns the keys of the usable manifests that no row names, in the order of their jobs, and the unknown objects.

    If a job has two manifests, the later one comes first, because its attempt is the one that completed the job.
    """
    found: list[tuple[float, int, str, float, str]] = []
    unknown: dict[str, Listed] = {}
    # A restored database still holds the tokens of attempts that have ended since, so no token counts as live here.
    for batch in find_unnamed(services, jobs_prefix(services.installation), trust_tokens=not report.was_behind):
        unknown |= {each.entry.key: each.entry for each in batch if each.fate == Fate.UNKNOWN}
        for key in (each.entry.key for each in batch if each.fate == Fate.FINISHED):
            if kind_of(key) == Kind.MANIFEST:
                try:
                    manifest = _read(services, key)[0]
                    found.append(
                        (
                            manifest.created_at,
                            manifest.number or manifest.position or 0,
                            manifest.id,
                            -manifest.completed_at,
                            key,
                        )
                    )
                except DamagedObject as error:
                    report.unusable[key] = str(error)
    return [key for *_, key in sorted(found)], unknown


def _read(services: Services, key: str) -> tuple[JobRecord, StoredObject]:
    data = b"".join(services.store.read_range(key))
    try:
        manifest = JobRecord.model_validate_json(data)
        read_plan(manifest.plan)
    except ValidationError as error:
        raise DamagedObject("It is damaged, or a newer version of Longtake wrote it.") from error
    videos = [item.key for item in manifest.objects if item.kind == Kind.VIDEO]
    if manifest.id != job_of(key) or list(map(manifest_key, videos)) != [key]:
        raise DamagedObject("It describes a video in another place.")
    if not services.store.exists(videos[0]):
        raise DamagedObject("Its video is missing.")
    return manifest, StoredObject(key, len(data), sha256(data).hexdigest())


def _was_pruned(services: Services, manifest: JobRecord) -> bool:
    """A branch may have kept the first segments, so only the last one tells."""
    last = [item.key for item in manifest.objects if item.kind == Kind.SEGMENT][-1:]
    return not any(map(services.store.exists, last))


def _missing_videos(services: Services) -> Iterator[str]:
    listing = services.store.list(jobs_prefix(services.installation))
    listed = {entry.key for entry in listing if kind_of(entry.key) == Kind.VIDEO}
    for job_id, key in queries.video_keys(services.db):
        # A video that is not listed may have been finished during the listing.
        if key not in listed and not services.store.exists(key):
            yield job_id
