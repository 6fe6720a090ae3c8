"""Any change to a batch, any ending of its jobs and any restore, in any order."""

import os
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import select

from jobs.errors import InvalidRequest
from jobs.ledger.batches import revisions, steering
from jobs.ledger.batches.boards import read_board, read_past
from jobs.ledger.batches.queries import find_batch
from jobs.ledger.batches.shots import derived_columns, read_shots
from jobs.ledger.db import tables
from jobs.ledger.jobs import needs, transitions
from jobs.planning.batch.changes import Delete, OrderFilm, Pick, Redo, Retake, Retry, Update
from jobs.planning.batch.request import BatchRequest
from jobs.planning.batch.revise import plan_batch, plan_revision
from jobs.planning.batch.rows import Planner
from jobs.planning.batch.shots import LOST, shot_id
from jobs.planning.film.request import FilmOptions
from jobs.planning.inputs import Need
from jobs.planning.needs import output_of
from jobs.planning.request import BranchRequest
from jobs.runtime.collect import delete_discarded, delete_unknown
from jobs.runtime.journal import write_journal
from jobs.runtime.marker import reset_marker
from jobs.runtime.recovery import recover
from jobs.runtime.services import Services
from jobs.settings import Settings
from tests.support import stand_in
from tests.support.backups import back_up, restore

# A longer search takes a number of examples from here, and draws other ones at each run.
LONGER_SEARCH = int(os.environ.get("MACHINE_EXAMPLES", "0"))
ANY = st.integers(0, 99)
ROW = st.fixed_dictionaries(
    {"place": st.sampled_from("abcde")},
    optional={
        "edit": st.just(" at night"),
        "continues": st.just("previous"),
        "takes": st.just(2),
        "still": st.sampled_from(["a", "b", "{Mara}"]),
    },
)
SHEET = st.builds(
    lambda rows, naming, film, storyboard, mara: BatchRequest(
        jobs=[as_row(row, number, naming, storyboard) for number, row in enumerate(rows, start=1)],
        storyboard=storyboard and len(rows) > 1,
        chain_stills=storyboard and film,
        cast={"Mara": mara},
        defaults={"num_frames": 29, "num_inference_steps": 2},
        film=FilmOptions() if film else None,
    ),
    st.lists(ROW, min_size=1, max_size=4),
    st.sampled_from(["by place", "by place", "by number", "none"]),
    st.booleans(),
    st.sampled_from([False, False, True]),
    st.sampled_from(["a red ball", "a red ball", "a blue ball"]),
)


def as_row(row, number, naming, storyboard):
    name = {"by place": row["place"], "by number": str(number), "none": None}[naming]
    fields = {"name": name, "prompt": row["place"] + row.get("edit", ""), "takes": row.get("takes")}
    if "continues" in row and number > 1 and not storyboard:
        return fields | {"continues": "previous"}
    return fields | {"still_prompt": row.get("still")}


class BatchMachine(RuleBasedStateMachine):
    def __init__(self, services, seen):
        super().__init__()
        self.services, self.db, self.seen = services, services.db, seen
        self.planner = Planner(services.catalog, services.settings, "demo", self.find)
        self.backup = self.batch_id = None
        # This maps each finished take that nobody has deleted to its shot.
        self.finished = {}

    @initialize(sheet=SHEET)
    def submit(self, sheet):
        revision = plan_batch(Update(sheet), self.planner)
        self.batch_id, self.sheet = revisions.submit(self.db, revisions.NewBatch(revision, None)), sheet

    # What people do

    @rule(sheet=SHEET)
    def update(self, sheet):
        if self.change(Update(sheet)):
            self.sheet = sheet
            again = plan_revision(self.board, Update(sheet), self.planner)
            assert (again.takes, again.films, again.cancelled, again.enters_history) == ([], [], [], False)

    @rule(which=st.none() | ANY, changes=st.sampled_from([{"num_inference_steps": 8}, {"seed": -1}, {"size": "32x32"}]))
    def redo(self, which, changes):
        self.change(Redo(set=changes, shots=None if which is None else [self.any_shot(which)]))

    @rule(which=ANY, source=ANY)
    def redo_from_another_take(self, which, source):
        if take := self.any_take(source, lambda shot, take_id: shot.is_alive(take_id)):
            self.change(Redo(set={"input_reference": take[1]}, shots=[self.any_shot(which)]))

    @rule(which=ANY)
    def pick(self, which):
        if (take := self.any_take(which)) and self.change(Pick(*take)):
            assert self.board.shots[take[0]].filler == take[1]
            self.seen["pick of a still"] += take[0] < 0

    @rule(which=ANY)
    def delete(self, which):
        if take := self.any_take(which):
            assert self.change(Delete(*take))
            self.finished.pop(take[1], None)

    @rule(which=ANY, replace=st.booleans())
    def retake(self, which, replace):
        if take := self.any_take(which, lambda shot, take_id: replace or not shot.is_alive(take_id)):
            self.change(Retake(*take, BranchRequest(replace=replace)))

    @rule(which=st.none() | ANY)
    def cancel(self, which):
        if which is None:
            steering.cancel(self.db, self.batch_id)
        elif unfinished := self.unfinished():
            transitions.cancel(self.db, unfinished[which % len(unfinished)])

    @rule(statuses=st.sampled_from([LOST, ("failed",)]))
    def retry(self, statuses):
        assert self.change(Retry(statuses))

    @precondition(lambda self: self.board.revision > 1)
    @rule(back=ANY)
    def undo(self, back):
        target = read_past(self.db, board := self.board, 1 + back % (board.revision - 1))
        assert self.change(target)
        after = self.board
        assert list(after.positions) == list(target.order)
        for key in target.order:
            shot, (picked, _) = after.shots[key], target.shots[key].picks[-1]
            assert shot.row == target.shots[key].row
            assert picked not in self.finished or shot.filler == picked

    @rule()
    def order_a_film(self):
        self.change(OrderFilm(FilmOptions()))

    # What workers and operators do

    @rule(which=ANY, step=st.sampled_from([stand_in.finish, stand_in.finish, stand_in.begin, stand_in.fail]))
    def work(self, which, step):
        if ready := stand_in.ready_jobs(self.db):
            step(self.services, ready[which % len(ready)])

    @rule()
    def nothing_waits_for_ever(self):
        while unfinished := self.unfinished():
            needs.break_circle(self.db)
            stand_in.finish_all(self.services)
            assert self.unfinished() != unfinished

    @rule()
    def back_up(self):
        self.backup = back_up(self.services.settings.database, self.services.settings.data_dir / "backup")

    @precondition(lambda self: self.backup)
    @rule()
    def restore_and_recover(self):
        write_journal(self.services)
        before = self.board
        self.db.close()
        restore(self.services.settings.database, self.backup)
        assert recover(self.services, dry_run=False).unusable == {}
        after = self.board
        assert (after.positions, after.settings) == (before.positions, before.settings)
        for key, shot in before.shots.items():
            assert (after.shots[key].row, after.shots[key].picks) == (shot.row, shot.picks)
            assert not {take for take, status in shot.statuses.items() if status == "cancelled"} & {*self.unfinished()}
        self.seen["recover"] += 1

    def teardown(self):
        if self.batch_id:
            self.nothing_waits_for_ever()
            self.no_edit_loses_a_take()
            steering.remove(self.db, self.batch_id)
            delete_discarded(self.services)
            delete_unknown(self.services)

    @invariant()
    def no_edit_loses_a_take(self):
        shots = self.board.shots
        now = {
            take: key for key, shot in shots.items() for take, status in shot.statuses.items() if status == "completed"
        }
        assert now.items() >= self.finished.items()
        self.finished = now
        for shot in shots.values():
            if any(shot.is_alive(take_id) for take_id, _ in shot.picks):
                assert shot.is_alive(shot.filler)

    @invariant()
    def the_rows_are_in_step_with_the_states(self):
        board = self.board
        with self.db.read() as connection:
            for shot, row in read_shots(connection, self.batch_id, list(board.shots)):
                assert derived_columns(shot).items() <= row.items()
        in_film = [position for position in board.positions.values() if position > 0]
        assert in_film == list(range(1, find_batch(self.db, self.batch_id).total + 1))
        assert all(board.shots[key].row.needs <= board.positions.keys() for key in board.positions)

    @property
    def board(self):
        return read_board(self.db, self.batch_id)

    def change(self, change):
        """Returns whether it was accepted. A change that is refused stores nothing."""
        board = self.board
        try:
            revision = plan_revision(board, change, self.planner)
            revisions.revise(self.db, revision, revisions.Receipt())
        except InvalidRequest:
            assert (self.board.revision, self.board.shots) == (board.revision, board.shots)
            return False
        self.seen[revision.summary.kind] += 1
        return True

    def find(self, _field, take_id):
        return output_of(self.board.read_take(take_id).planned.plan, Need(job_id=take_id))

    def any_shot(self, which):
        """It may be a still."""
        keys = list(self.board.positions)
        return shot_id(self.batch_id, keys[which % len(keys)])

    def any_take(self, which, is_wanted=lambda *_: True):
        with self.db.read() as connection:
            jobs = tables.jobs.c
            takes = connection.execute(select(jobs.shot, jobs.id).where(jobs.shot.is_not(None)).order_by(jobs.number))
            shots = self.board.shots
            takes = [tuple(take) for take in takes if is_wanted(shots[take.shot], take.id)]
        return takes[which % len(takes)] if takes else None

    def unfinished(self):
        with self.db.read() as connection:
            jobs = tables.jobs.c
            return list(connection.scalars(select(jobs.id).where(jobs.completed_at.is_(None)).order_by(jobs.number)))


@pytest.mark.parametrize("dialect", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)], indirect=True)
@pytest.mark.timeout(900 + 10 * LONGER_SEARCH)
def test_no_take_is_lost_in_any_order_of_changes_endings_and_restores(migrated_url, tmp_path):
    services, seen = Services(Settings(database_url=migrated_url, data_dir=tmp_path)), Counter()
    options = settings(
        max_examples=LONGER_SEARCH or 25,
        stateful_step_count=40,
        derandomize=not LONGER_SEARCH,
        database=None,
        phases=[Phase.generate],
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    with closing(services.db):
        services.store.prepare()
        reset_marker(services)
        run_state_machine_as_test(lambda: BatchMachine(services, seen), settings=options)
    assert (+seen).keys() == {"update", "redo", "pick", "pick of a still", "retry", "delete", "undo", "recover"}
