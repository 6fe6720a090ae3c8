"""The forms of cron that people write."""

import itertools
from datetime import datetime

import pytest

from jobs.errors import InvalidRequest
from jobs.planning.cron import Cron

# The clocks of Berlin change twice within the times that are compared.
START = datetime.fromisoformat("2027-03-20T12:00+01:00").timestamp()


def times(expression):
    (cron := Cron(expression, "Europe/Berlin")).check(START)
    return list(itertools.islice(cron.after(START), 400))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("30 2 * * SAT-SUN", "30 2 * * 0,6"),
        ("0 9 * * mon-sun", "0 9 * * *"),
        ("0 9 1 * MON-SUN", "0 9 * * *"),
        ("0 22-2 * * *", "0 0,1,2,22,23 * * *"),
        ("0 22-2/2 * NOV-FEB 1-5", "0 0,2,22 * 1,2,11,12 1-5"),
        ("0 9 29-L * *", "0 9 29,30,31 * *"),
        ("0 9 * * 7-0", "0 9 * * *"),
        ("@midnight", "0 0 * * *"),
        ("@yearly", "0 0 1 1 *"),
        ("@hourly", "0 * * * *"),
        (" @Daily ", "0 0 * * *"),
        ("@weekly", "0 0 * * 0"),
        ("@monthly", "0 0 1 * *"),
    ],
)
def test_a_form_is_due_when_its_plain_spelling_is(written, meant):
    assert times(written) == times(meant)


def test_a_schedule_is_put_into_words():
    assert Cron("0 18 * * SAT-SUN", "UTC").in_words() == "At 18:00 on Sunday and Saturday"


@pytest.mark.parametrize(
    ("expression", "cause"),
    [("@reboot", "must be minute"), ("0 22-25 * * *", "Bad hour"), ("0 １８ * * *", "full-width")],
)
def test_a_bad_form_is_refused(expression, cause):
    with pytest.raises(InvalidRequest, match=cause):
        times(expression)
