"""What the storage holds, and the pruning of finished jobs. The sizes come from the rows, and not from a listing."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, case, exists, func, literal, select, union_all, update

from jobs.ledger.db.database import Database, Now, in_chunks
from jobs.ledger.db.tables import batch_inputs, batches, files, jobs, objects, schedule_inputs, schedules
from jobs.ledger.jobs.records import Status
from jobs.ledger.objects.evidence import drop_rows
from jobs.ledger.owners.terms import owned_by
from jobs.stored import Kind

PRUNED_KINDS = (Kind.SEGMENT, Kind.CARRY)
MOST_PRUNED_AT_ONCE = 1000


@dataclass(frozen=True)
class Holding:
    owner: str
    kind: str
    objects: int
    bytes: int


@dataclass(frozen=True)
class Pruning:
    jobs: int
    # These bytes become free. A segment that a branch shares stays for the branch.
    bytes: int
    has_more: bool


def holdings(db: Database, *, owner: str | None) -> list[Holding]:
    """An object that several of an owner's jobs share counts once, and as an input only if it is nothing else."""
    of_jobs = select(jobs.c.owner, objects.c.key, objects.c.kind, objects.c.size).join_from(objects, jobs)
    of_files = select(files.c.owner, files.c.key, literal("file"), files.c.size)
    of_cuts = select(batches.c.owner, batch_inputs.c.key, literal(Kind.INPUT.value), batch_inputs.c.size).join_from(
        batch_inputs, batches
    )
    holders = ((of_jobs, jobs), (of_files, files), (of_cuts, batches))
    rows = union_all(*(held.where(*owned_by(table, owner)) for held, table in holders)).subquery()
    kind = func.coalesce(func.max(case((rows.c.kind != Kind.INPUT, rows.c.kind))), Kind.INPUT).label("kind")
    each = select(rows.c.owner, kind, func.max(rows.c.size).label("size")).group_by(rows.c.owner, rows.c.key).subquery()
    sums = select(each.c.owner, each.c.kind, func.count(), func.sum(each.c.size)).group_by(each.c.owner, each.c.kind)
    with db.read() as connection:
        found = [Holding(name, kind, count, int(size)) for name, kind, count, size in connection.execute(sums)]
    return sorted([*found, *_held_by_schedules_alone(db, owner)], key=lambda holding: (holding.owner, -holding.bytes))


def prune(
    db: Database, *, owner: str | None, ids: Collection[str], older_than_seconds: float, dry_run: bool
) -> Pruning:
    """`ids` may name jobs and batches. Without any, every job that completed so long ago is pruned."""
    is_due = (jobs.c.status == Status.COMPLETED) & ~jobs.c.pruned & (jobs.c.completed_at <= Now() - older_than_seconds)
    due = select(jobs.c.id).where(is_due, *owned_by(jobs, owner))
    due = due.where(jobs.c.id.in_(ids) | jobs.c.batch_id.in_(ids)) if ids else due
    with db.read() as connection:
        if dry_run:
            count = connection.execute(due.with_only_columns(func.count())).scalar_one()
            return Pruning(count, int(connection.scalar(_bytes_freed_by(due)) or 0), has_more=False)
        found = connection.scalars(due.order_by(jobs.c.number).limit(MOST_PRUNED_AT_ONCE + 1)).all()
    count = freed = 0
    for chunk in in_chunks(found[:MOST_PRUNED_AT_ONCE], size=20):
        with db.write() as connection:
            # A branch locks its old job too, so it gets all of the segments or is refused.
            locked = connection.scalars(due.where(jobs.c.id.in_(chunk)).order_by(jobs.c.number).with_for_update()).all()
            count, freed = count + len(locked), freed + int(connection.scalar(_bytes_freed_by(locked)) or 0)
            drop_rows(connection, objects, _pruned_objects_of(locked))
            connection.execute(update(jobs).where(jobs.c.id.in_(locked)).values(pruned=True))
    return Pruning(count, freed, len(found) > MOST_PRUNED_AT_ONCE)


def _pruned_objects_of(job_ids: Select[str] | Collection[str]) -> ColumnElement[bool]:
    return objects.c.job_id.in_(job_ids) & objects.c.kind.in_(PRUNED_KINDS)


def _bytes_freed_by(job_ids: Select[str] | Collection[str]) -> Select[int]:
    """An object is freed if all the rows that name it are dropped."""
    dropped = select(objects.c.key, func.max(objects.c.size).label("size"), func.count().label("holders"))
    each = dropped.where(_pruned_objects_of(job_ids)).group_by(objects.c.key).subquery()
    all_holders = select(func.count()).where(objects.c.key == each.c.key).scalar_subquery()
    return select(func.sum(each.c.size)).where(each.c.holders == all_holders)


def _held_by_schedules_alone(db: Database, owner: str | None) -> list[Holding]:
    """Only a schedule's snapshot knows the sizes of these."""
    is_alone = [~exists().where(table.c.key == schedule_inputs.c.key) for table in (objects, files, batch_inputs)]
    sizes: defaultdict[str, dict[str, int]] = defaultdict(dict)
    with db.read() as connection:
        keys = set(connection.scalars(select(schedule_inputs.c.key).where(*is_alone)))
        inputs = select(schedules.c.owner, schedules.c.snapshot["inputs"]).where(*owned_by(schedules, owner))
        for name, by_reference in connection.execute(inputs) if keys else ():
            items = [given["item"] for given in by_reference.values()]
            sizes[name] |= {item["key"]: item["size"] for item in items if item["key"] in keys}
    return [Holding(name, "schedule", len(own), sum(own.values())) for name, own in sizes.items() if own]
