"""The list of jobs, with its filters and its search."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import ColumnElement, FromClause, Select, false, func, select

from jobs.errors import InvalidRequest
from jobs.ledger.batches.shots import IN_SHEET
from jobs.ledger.db.database import Database, Position
from jobs.ledger.db.tables import findable, jobs, shots
from jobs.ledger.jobs.findable import label_of, words_of
from jobs.ledger.jobs.queries import page_of_jobs, place_of, with_status, with_value
from jobs.ledger.jobs.records import Job, Status
from jobs.ledger.owners.terms import owned_by

SAMPLED_JOBS = 200


@dataclass(frozen=True)
class Filter:
    owner: str | None
    status: Status | None = None
    # This gives the jobs that fill the batch's shots, by position.
    batch_id: str | None = None
    user: str | None = None
    # Each of these words must occur in the name or in a prompt, if only as a part of a word, or start its id.
    text: str = ""
    model: str | None = None
    kind: str | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    created_after: float | None = None
    created_before: float | None = None


def list_jobs(
    db: Database, wanted: Filter, *, limit: int, newest_first: bool, after: str | None = None, before: str | None = None
) -> tuple[list[Job], bool]:
    """Returns a page, and whether there is more. With `before`, that is the page which ends just before that job, and
    whether there is more before it."""
    descending, last = newest_first != bool(before), None
    if cursor := before or after:
        with db.read() as connection:
            last = place_of(connection, jobs.c.number, cursor, wanted.owner, param := "before" if before else "after")
            if wanted.batch_id:
                of_take = (shots.c.batch_id == jobs.c.batch_id) & (shots.c.key == jobs.c.shot)
                if (last := connection.scalar(select(shots.c.position).where(of_take, jobs.c.id == cursor))) is None:
                    raise InvalidRequest(param, f"`{param}` must be an id from this list.")
    if len(words := words_of(wanted.text)) > 1:
        wanted = replace(wanted, text=" ".join(_rarest_first(db, words)))
    found, has_more = page_of_jobs(db, _query(wanted, last, descending, limit), limit)
    return found[::-1] if before else found, has_more


def count_jobs(db: Database, wanted: Filter) -> int:
    with db.read() as connection:
        matching = _query(wanted, None, descending=False, limit=None).order_by(None)
        return connection.execute(matching.with_only_columns(func.count(jobs.c.number))).scalar_one()


def _query(wanted: Filter, last: int | None, descending: bool, limit: int | None) -> Select[Any]:
    def ordered(query: Select[Any], order: ColumnElement[int]) -> Select[Any]:
        beyond = [] if last is None else [order < last if descending else order > last]
        return query.where(*beyond).order_by(order.desc() if descending else order)

    of_job = [
        column == value for column, value in ((jobs.c.user, wanted.user), (jobs.c.status, wanted.status)) if value
    ]
    of_owner, searched = owned_by(jobs, wanted.owner), list(_search(wanted))
    if wanted.batch_id:
        query = select(jobs).join(findable).where(*searched) if searched else select(jobs)
        query = query.join(shots, shots.c.job_id == jobs.c.id).where(shots.c.batch_id == wanted.batch_id, IN_SHEET)
        return ordered(query.where(*of_job, *of_owner), shots.c.position)
    if searched:
        numbers = select(findable.c.number).where(*searched, *owned_by(findable, wanted.owner))
        numbers = numbers.where(findable.c.number.in_(select(jobs.c.number).where(*of_job))) if of_job else numbers
        page = ordered(numbers, findable.c.number).limit(limit and limit + 1)
        return ordered(select(jobs).where(jobs.c.number.in_(page)), jobs.c.number)
    if wanted.status and not wanted.user:
        return with_status(wanted.status, last, descending=descending).where(*of_owner)
    if wanted.owner is not None and not wanted.user:
        return with_value(jobs.c.owner, wanted.owner, last, descending=descending)
    return ordered(select(jobs).where(*of_job, *of_owner), jobs.c.number)


def _search(wanted: Filter) -> Iterator[ColumnElement[bool]]:
    if wanted.model:
        yield findable.c.model == wanted.model
    if wanted.kind:
        yield findable.c.kind == wanted.kind
    if wanted.created_after is not None:
        yield findable.c.created_at >= wanted.created_after
    if wanted.created_before is not None:
        yield findable.c.created_at < wanted.created_before
    for key, value in wanted.metadata.items():
        yield Position(findable.c.labels, label_of(key, value)) > 0
    for word in words_of(wanted.text):
        yield _has_word(findable, word) | _has_id(word)


def _rarest_first(db: Database, words: list[str]) -> list[str]:
    """The database tries the words in the order given, so with a rare one first it reads most rows only once."""
    newest = select(findable).order_by(findable.c.number.desc()).limit(SAMPLED_JOBS).subquery()
    with db.read() as connection:
        counts = connection.execute(select(*(func.count().filter(_has_word(newest, word)) for word in words))).one()
    return [word for _, word in sorted(zip(counts, words, strict=True))]


def _has_word(rows: FromClause, word: str) -> ColumnElement[bool]:
    return (Position(rows.c.name, word) > 0) | (Position(rows.c.prompt, word) > 0)


def _has_id(word: str) -> ColumnElement[bool]:
    """A short word of these letters, such as face, is only a word."""
    if not (start := re.fullmatch(r"(?:(video|batch)_|(?=.{6}))([0-9a-f]{1,32})", word)):
        return false()
    kind, column = ("batch", jobs.c.batch_id) if start[1] == "batch" else ("video", jobs.c.id)
    lowest, highest = (f"{kind}_{start[2].ljust(32, digit)}" for digit in "0f")
    return findable.c.number.in_(select(jobs.c.number).where(column.between(lowest, highest)).correlate(None))
