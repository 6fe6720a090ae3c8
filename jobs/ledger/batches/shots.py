"""Keeps each shot's row in step with its state and its takes, and answers what follows from those rows.

`planning/batch/shots.py` decides which take fills a shot. The row repeats the answer, so that SQL can join and count.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select, update

from jobs.ledger.db.database import in_chunks
from jobs.ledger.db.tables import jobs, needs, shot_states, shots
from jobs.planning.batch.request import Fields
from jobs.planning.batch.shots import LOST, Shot, judge_drafts, read_shot
from jobs.planning.needs import is_still, with_followers

IN_SHEET = shots.c.position > 0
# This also holds for the stills that the sheet asks for.
IN_USE = shots.c.position.is_not(None)

_STATE = (
    select(shot_states.c.state)
    .where(*(shot_states.c[name] == shots.c[name] for name in ("batch_id", "key", "revision")))
    .scalar_subquery()
)


@dataclass(frozen=True)
class Review:
    """What a person should know of a batch's shots. The lists hold their positions."""

    behind: list[int] = field(default_factory=list)
    drafts: list[int] = field(default_factory=list)
    finals: Fields | None = None
    # This counts the takes that a retry would go on with, by their status.
    to_retry: dict[str, int] = field(default_factory=lambda: dict.fromkeys(LOST, 0))


def derived_columns(shot: Shot) -> dict[str, Any]:
    lost = [shot.statuses[take_id] for take_id in shot.to_retry]
    quality = shot.takes[shot.filler].quality.as_text() if shot.filler and not is_still(shot.key) else None
    start, end, *_ = shot.row.stills or (0, 0)
    columns = {"job_id": shot.filler, "name": shot.row.name, "follows": shot.row.follows, "behind": shot.is_behind}
    columns |= {"quality": quality, "start_still": start or None, "end_still": end or None}
    return columns | {f"{status}_takes": lost.count(status) for status in LOST}


def read_shots(connection: Connection, batch_id: str, keys: Collection[int]) -> Iterator[tuple[Shot, dict[str, Any]]]:
    """Yields each shot with its row."""
    for some in in_chunks(sorted(keys), size=500):
        statuses: defaultdict[int, dict[str, str]] = defaultdict(dict)
        takes = select(jobs.c.shot, jobs.c.id, jobs.c.status).where(jobs.c.batch_id == batch_id, jobs.c.shot.in_(some))
        for key, take_id, status in connection.execute(takes):
            statuses[key][take_id] = status
        chosen = select(shots, _STATE.label("state")).where(shots.c.batch_id == batch_id, shots.c.key.in_(some))
        for row in connection.execute(chosen).mappings().all():
            shot = read_shot(row["state"])
            known = {take_id: status for take_id, status in statuses[shot.key].items() if take_id in shot.takes}
            yield replace(shot, statuses=known), dict(row)


def refill(connection: Connection, batch_id: str, keys: Collection[int], lost: Collection[str] = ()) -> None:
    """Call this whenever a shot has a new state, or one of its takes is deleted or has just been `lost`.

    It locks the shots, so the caller must have locked all the jobs that it needs before.
    """
    for some in in_chunks(sorted(keys), size=500):
        own = (shots.c.batch_id == batch_id) & shots.c.key.in_(some)
        connection.execute(select(shots.c.key).where(own).order_by(shots.c.key).with_for_update())
        # When a batch is cancelled, most of its rows change alike, and one statement does for them all.
        alike = defaultdict(list)
        for shot, row in read_shots(connection, batch_id, some):
            if changes := frozenset(derived_columns(shot).items() - row.items()):
                alike[changes].append(shot.key)
            if row["job_id"] in lost and row["job_id"] != shot.filler:
                _tie_needs_to(connection, batch_id, shot.key, row["job_id"])
        for changes, changed in alike.items():
            connection.execute(
                update(shots).where(shots.c.batch_id == batch_id, shots.c.key.in_(changed)), dict(changes)
            )


def _tie_needs_to(connection: Connection, batch_id: str, key: int, lost_id: str) -> None:
    """What was ordered for the lost take fails with it, and is not made from the older take that is back."""
    ordered_at = select(jobs.c.number).where(jobs.c.id == lost_id).scalar_subquery()
    waiting = jobs.alias()
    is_later = select(waiting.c.number).where(waiting.c.id == needs.c.job_id).scalar_subquery() > ordered_at
    unmet = (needs.c.batch_id == batch_id) & (needs.c.shot == key) & ~needs.c.met & needs.c.needed_id.is_(None)
    connection.execute(update(needs).where(unmet, is_later).values(needed_id=lost_id))


def review(connection: Connection, batch_id: str) -> Review:
    own = (shots.c.batch_id == batch_id) & IN_USE
    sums = [func.sum(shots.c[f"{status}_takes"]).label(status) for status in LOST]
    query = select(shots.c.quality, shots.c.behind, func.count().label("shots"), *sums)
    groups = connection.execute(query.where(own).group_by(shots.c.quality, shots.c.behind)).all()
    qualities = Counter[str]()
    for group in (group for group in groups if group.quality):
        qualities[group.quality] += group.shots
    finals, lesser = judge_drafts(qualities)
    marked = []
    if lesser or any(group.behind for group in groups):
        columns = select(shots.c.position, shots.c.behind, shots.c.quality).order_by(shots.c.position)
        marked = list(connection.execute(columns.where(own, IN_SHEET, shots.c.behind | shots.c.quality.in_(lesser))))
    return Review(
        behind=[shot.position for shot in marked if shot.behind],
        drafts=[shot.position for shot in marked if shot.quality in lesser],
        finals=finals,
        to_retry={status: sum(group._mapping[status] for group in groups) for status in LOST},
    )


def draft_keys(connection: Connection, batch_id: str) -> set[int]:
    positions = review(connection, batch_id).drafts
    keys = select(shots.c.key).where(shots.c.batch_id == batch_id)
    return {key for some in in_chunks(positions) for key in connection.scalars(keys.where(shots.c.position.in_(some)))}


def out_of_date_shots(connection: Connection, batch_id: str, keys: Collection[int] | None = None) -> list[Row[Any]]:
    """Returns, in order, the shots and stills that were made from other takes than those that are picked now, and the
    shots that continue them.

    With `keys`, it looks only at those shots and the ones that they continue.
    """
    chosen = (shots.c.batch_id == batch_id) & IN_USE
    if keys is not None:
        line = select(shots.c.key, shots.c.follows).where(shots.c.batch_id == batch_id, shots.c.key.in_(keys))
        upward = line.cte(recursive=True)
        above = (shots.c.batch_id == batch_id) & (shots.c.key == upward.c.follows)
        upward = upward.union(select(shots.c.key, shots.c.follows).join(upward, above))
        chosen &= shots.c.key.in_(select(upward.c.key))
    earlier = shots.alias()
    is_stale = (
        select(needs.c.job_id)
        .join(earlier, (earlier.c.batch_id == needs.c.batch_id) & (earlier.c.key == needs.c.shot))
        .where(needs.c.job_id == shots.c.job_id, needs.c.met, needs.c.needed_id.is_distinct_from(earlier.c.job_id))
        .exists()
    )
    # Most batches have neither chains nor stills, and then no need is looked at.
    if not connection.scalar(select(exists().where(shots.c.batch_id == batch_id, shots.c.key < 0))):
        chosen &= shots.c.follows.is_not(None)
    columns = select(shots.c.position, shots.c.key, shots.c.follows, shots.c.job_id, is_stale.label("is_stale"))
    rows = sorted(connection.execute(columns.where(chosen)))
    stale = with_followers([row.key for row in rows if row.is_stale], {row.key: row.follows for row in rows})
    return [row for row in rows if row.key in stale and row.job_id]
