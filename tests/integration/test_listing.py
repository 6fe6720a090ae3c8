"""The list's filters, its search and its pages, on both databases."""

import pytest

from jobs.ledger.jobs import transitions
from jobs.ledger.jobs.listing import Filter, count_jobs, list_jobs
from jobs.ledger.jobs.records import Status
from tests.support.ledger import add_owner, submit, submit_batch


def test_each_filter_narrows_the_list_and_they_combine(db):
    jobs = [
        submit(db, prompt="A red Fox, at dawn", name="Straße 100%", metadata={"scene": 12, "ok": True}),
        submit(db, prompt="a ball", timeline=[{"at": 1, "prompt": "then a fox"}], model="other", user="u1"),
        submit(db, prompt="雪の中の狐", metadata={"scene": "12"}, owner=add_owner(db, "art"), user="u1"),
        submit(db, prompt="a_b ねこ", metadata={"scene": 120}),
    ]
    transitions.cancel(db, jobs[1].id)

    def found(owner=None, **wanted):
        page, _ = list_jobs(db, Filter(owner, **wanted), limit=9, newest_first=False)
        assert count_jobs(db, Filter(owner, **wanted)) == len(page)
        return [[job.id for job in jobs].index(each.id) for each in page]

    searches = {"fox": [0, 1], "DAWN  fox": [0], "STRASSE red": [0], "狐": [2], "%": [0], "_": [3], "wolf": []}
    searches |= {"fóx DAWN": [0], jobs[2].id: [2], f"{jobs[0].id[6:14]} fox": [0], "ねこ": [3], "ねご": []}
    assert {text: found(text=text) for text in searches} == searches
    assert (found(metadata={"scene": "12"}), found(metadata={"scene": "12", "ok": "true"})) == ([0, 2], [0])
    assert (found(model="other"), found(kind="film"), found("art"), found("")) == ([1], [], [2], [])
    assert (found(user="u1"), found("admin", user="u1"), found("art", text="fox")) == ([1, 2], [1], [])
    assert (found(text="fox", status=Status.QUEUED), found("admin", status=Status.QUEUED)) == ([0], [0, 3])
    assert (found(created_after=jobs[2].created_at), found(created_before=jobs[2].created_at)) == ([2, 3], [0, 1])
    transitions.remove(db, jobs[1].id)
    assert found(text="fox") == [0]


@pytest.mark.parametrize(("owner", "newest_first"), [(None, True), ("admin", False)])
def test_a_page_before_a_job_is_the_one_that_led_to_it(db, owner, newest_first):
    def page(wanted, **cursor):
        found, more = list_jobs(db, Filter(owner, **wanted), limit=3, newest_first=newest_first, **cursor)
        return [job.id for job in found], more

    batch_id = submit_batch(db, 7)
    for wanted in (
        {},
        {"text": "ball"},
        {"text": batch_id},
        {"status": Status.QUEUED},
        {"batch_id": batch_id, "model": "demo"},
    ):
        assert count_jobs(db, Filter(owner, **wanted)) == 7
        first = page(wanted)
        second = page(wanted, after=first[0][-1])
        third = page(wanted, after=second[0][-1])
        assert (len({*first[0], *second[0], *third[0]}), third[1]) == (7, False)
        assert (page(wanted, before=third[0][0]), page(wanted, before=second[0][0])) == (second, (first[0], False))
