"""Polls that share a read, and lists that stay on their index."""

import asyncio

from sqlalchemy import event, text

from jobs.api.polls import Polls
from jobs.ledger.jobs import listing, transitions
from jobs.ledger.jobs.records import Status
from jobs.runtime.services import Services
from jobs.settings import Settings
from tests.support.ledger import submit


def test_each_poll_gets_its_own_job_whatever_is_wrong_with_the_others(db, migrated_url, tmp_path):
    services = Services(Settings(database_url=migrated_url, data_dir=tmp_path))
    ids = [submit(db).id for _ in range(3)]

    async def poll_together():
        polls = Polls(services)
        return await asyncio.gather(*map(polls.view, [*ids, "gone"]), return_exceptions=True)

    assert [view and (view.id, view.queue_position) for view in asyncio.run(poll_together())] == [
        *zip(ids, (1, 2, 3), strict=True),
        None,
    ]
    with db.write() as connection:
        connection.execute(text("UPDATE jobs SET plan = '{}' WHERE id = :id"), {"id": ids[1]})
    first, damaged, third, _ = asyncio.run(poll_together())
    assert (first.id, isinstance(damaged, ValueError), third.id) == (ids[0], True, ids[2])
    services.db.close()


def test_held_polls_learn_with_one_query_which_jobs_go_on(db, migrated_url, tmp_path):
    services, queries = Services(Settings(database_url=migrated_url, data_dir=tmp_path)), []
    waiting, ended = submit(db).id, submit(db).id
    transitions.cancel(db, ended)
    event.listen(services.db.engine, "before_cursor_execute", lambda *call: queries.append(call[2]))

    async def poll_together():
        return await asyncio.gather(*map(Polls(services).phase, [waiting, ended, "gone"]))

    assert asyncio.run(poll_together()) == ["waiting", None, None]
    assert len([query for query in queries if "FROM jobs" in query]) == 1
    services.db.close()


def test_a_list_by_status_pages_both_ways(db):
    ids = [submit(db).id for _ in range(6)]
    for job_id in ids[::2]:
        transitions.cancel(db, job_id)

    def page(status, after, newest_first):
        jobs, _ = listing.list_jobs(db, listing.Filter(None, status), limit=9, after=after, newest_first=newest_first)
        return [ids.index(job.id) for job in jobs]

    assert [page(Status.CANCELLED, None, newest) for newest in (False, True)] == [[0, 2, 4], [4, 2, 0]]
    assert [page(Status.QUEUED, ids[3], newest) for newest in (False, True)] == [[5], [1]]
    assert [page(Status.FAILED, None, newest) for newest in (False, True)] == [[], []]
