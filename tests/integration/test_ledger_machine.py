"""Any transition, with any token ever minted, in any order, against a plain model of what must happen."""

from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from sqlalchemy import delete, update

from jobs.errors import EngineFault, JobFailed, OutOfMemory, Rewind, Stopped, StopReason
from jobs.ledger.db import tables
from jobs.ledger.fleet import workers
from jobs.ledger.fleet.dispatch import assign
from jobs.ledger.jobs import queries, transitions
from jobs.ledger.jobs.records import Progress
from jobs.planning.kind import Stage
from jobs.rules.verdicts import Situation, judge
from jobs.stored import Kind
from tests.support.cluster import ENDINGS
from tests.support.ledger import an_object, claim, commit, complete, submit

SEGMENTS = 2
# Counted from the newest token, which is picked most, or few runs would get far.
AGES = st.sampled_from([0, 0, 0, 0, 1, 2])


@dataclass
class Expected:
    status: str = "queued"
    token: str | None = None
    claimed: bool = False
    expired: bool = False
    segments: int = 0
    progress: int = 0
    low_memory: bool = False
    rewinds: int = 0


class LedgerMachine(RuleBasedStateMachine):
    def __init__(self, db, endings_seen):
        super().__init__()
        self.db, self.endings_seen = db, endings_seen
        self.tokens = ["never minted"] * 3
        with db.write() as connection:
            connection.execute(delete(tables.jobs))
        workers.report_worker(db, "gpu", "gpu", {"demo": None})
        workers.report_worker(db, "control", "control", {})

    @initialize()
    def next_job(self):
        """The old job's tokens stay in play: they must not touch this one."""
        self.job, self.expected = submit(self.db), Expected()

    @rule()
    def replace_an_ended_job(self):
        ended = self.expected.status not in ("queued", "in_progress")
        assert transitions.remove(self.db, self.job.id) == ended
        if ended:
            self.next_job()

    @rule(age=AGES, lease=st.sampled_from([60, 60, -1]))
    def dispatch_and_claim(self, age, lease):
        expected = self.expected
        minted = assign(self.db, 3600)
        assert len(minted) == (expected.status in ("queued", "in_progress") and expected.token is None)
        if minted:
            expected.token = minted[0].token
            self.tokens.append(expected.token)
            workers.free_slot(self.db, expected.token)  # So that the job never has to wait for one.
        token = self.tokens[-1 - age]
        landed = claim(self.db, token, lease) is not None
        assert landed == (token == expected.token and not expected.claimed)
        if landed:
            expected.status, expected.claimed, expected.expired = "in_progress", True, lease < 0

    @rule(age=AGES, percent=st.integers(0, 99))
    def work(self, age, percent):
        expected = self.expected
        if expected.segments == SEGMENTS:
            if self.fenced(age, lambda token: complete(self.db, token)):
                self.void("completed")
                expected.progress = 100
        elif self.fenced(age, lambda token: commit(self.db, token, expected.segments, percent)):
            expected.segments += 1
            expected.progress = max(expected.progress, percent)
            if expected.segments == SEGMENTS:
                self.void()

    @rule(age=AGES)
    def write_out_of_order(self, age):
        token, ahead = self.tokens[-1 - age], self.expected.segments + 1
        assert not commit(self.db, token, ahead)
        assert not transitions.commit_checkpoint(self.db, token, ahead, 0, "print", an_object())
        assert self.expected.segments == SEGMENTS or not complete(self.db, token)

    @rule(age=AGES, percent=st.integers(0, 99))
    def heartbeat(self, age, percent):
        if self.fenced(age, lambda token: transitions.renew_lease(self.db, token, 60, Progress(percent), None)):
            self.expected.expired, self.expected.progress = False, max(self.expected.progress, percent)

    @rule(age=AGES, how=st.sampled_from(["rescue", "revoke", "cancel"]))
    def interrupt(self, age, how):
        db, expected = self.db, self.expected
        if how == "rescue":
            assert list(transitions.rescue_expired(db, 99).values()) == [expected.token] * expected.expired
            with db.write() as connection:  # An assembly backs off after a rescue.
                connection.execute(update(tables.jobs).values(not_before=0))
            if expected.expired:
                self.void()
        elif how == "cancel":
            assert transitions.cancel(db, self.job.id) == (expected.token if expected.claimed else None)
            if expected.status in ("queued", "in_progress"):
                self.void("cancelled")
        else:
            token = self.tokens[-1 - age]
            assert transitions.cancel_by_token(db, token) == (token == expected.token)
            if token == expected.token:
                self.void("cancelled")

    @rule(age=AGES, how=st.sampled_from(["yield", "crash", "rewind", "memory", "fail"]))
    def end_attempt(self, age, how):
        db, expected = self.db, self.expected
        error = {
            "yield": Stopped(StopReason.YIELD),
            "crash": EngineFault("cause"),
            "rewind": Rewind(0, "cause"),
            "memory": OutOfMemory("cause"),
            "fail": JobFailed("code", "cause"),
        }[how]
        verdict = judge(error, Situation(Stage.RENDER, max_crashes=99, low_memory=expected.low_memory))
        if not self.fenced(age, lambda token: transitions.settle(db, token, verdict)):
            return
        fatal = {"fail": True, "memory": expected.low_memory, "rewind": expected.rewinds >= transitions.MAX_REWINDS}
        self.void("failed" if fatal.get(how) else "in_progress")
        expected.low_memory |= how == "memory"
        if how == "rewind" and not fatal[how]:
            expected.segments, expected.rewinds = 0, expected.rewinds + 1

    def teardown(self):
        """Few random runs come to a failure, so a job that is left over ends in one."""
        if self.expected.status in ("queued", "in_progress"):
            self.dispatch_and_claim(age=0, lease=60)
            self.end_attempt(age=0, how="fail")
            self.the_ledger_matches()

    def fenced(self, age, transition):
        token, before = self.tokens[-1 - age], self.snapshot()
        landed = bool(transition(token))
        assert landed == (token == self.expected.token and self.expected.claimed)
        assert landed or self.snapshot() == before
        return landed

    def void(self, status="in_progress"):
        expected = self.expected
        expected.status, expected.token, expected.claimed, expected.expired = status, None, False, False

    def snapshot(self):
        db, job_id = self.db, self.job.id
        return (
            queries.find_job(db, job_id),
            queries.list_events(db, job_id),
            queries.list_objects(db, job_id, Kind.SEGMENT),
        )

    @invariant()
    def the_ledger_matches(self):
        (job, events, segments), expected = self.snapshot(), self.expected
        assert (job.status, job.token, job.progress) == (expected.status, expected.token, expected.progress)
        assert job.segments_done == len(segments) == expected.segments
        assert [event.seq for event in events] == list(range(1, len(events) + 1))
        endings = [event for event in events if event.type in ENDINGS]
        assert endings == (events[-1:] if job.ended else [])
        self.endings_seen.update(event.type for event in endings)


@pytest.mark.parametrize("dialect", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)], indirect=True)
def test_the_ledger_follows_its_model(db):
    endings_seen = set()
    options = settings(
        max_examples=40,
        stateful_step_count=60,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: LedgerMachine(db, endings_seen), settings=options)
    assert endings_seen == set(ENDINGS)
