"""A batch's history, and the way back through it."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.support import stand_in
from tests.support.studio import FINAL, rows_of

ROWS = rows_of("den", "wood", "hill")


def history(batch, **params):
    return batch.studio.call("GET", f"{batch.path}/history", params)


def test_the_history_lists_each_change_and_nothing_else(studio):
    batch = studio.finished(ROWS, takes=2)
    batch.pick(2, 2)
    batch.pick(2, 2)
    batch.update(ROWS)
    batch.update(ROWS[:2], dry_run=True)
    batch.update([ROWS[1], ROWS[0]])
    update, pick, submit = history(batch)["data"]
    assert [(each["number"], each["kind"]) for each in (update, pick, submit)] == [
        (3, "update"),
        (2, "pick"),
        (1, "submit"),
    ]
    assert update["description"] == "1 shot set aside, the order changed"
    assert [(shot["name"], shot["effects"]) for shot in pick["shots"]] == [("wood", ["picked"])]
    page = history(batch, limit=1, after=3)
    assert (page["data"], page["has_more"]) == ([pick], True)
    assert json.loads(studio.run("history", batch.id, "--json").stdout) == [update, pick, submit]
    assert "#3 (hill)" in studio.run("history", batch.id).stdout


def test_an_undo_goes_back_to_any_revision_and_renders_nothing(studio):
    batch = studio.finished(ROWS, takes=2)
    states = [batch.values("id")]
    for change in (lambda: batch.pick(1, 2), lambda: batch.redo(**FINAL), lambda: batch.update(rows_of("sea", "den"))):
        change()
        states.append(batch.finish().ids)
    for to in (None, 1, 4, 2, 3):
        reply = batch.undo(to=to) if to else batch.undo()
        assert (batch.ids, reply["renewed_shots"], reply["behind_shots"]) == (states[(to or 3) - 1], [], [])
    studio.run("undo", batch.id).check_returncode()
    assert batch.ids == states[1]
    assert batch.update(ROWS)["renewed_shots"] == []


def test_an_undo_cancels_what_the_change_began_and_goes_on_with_what_it_cancelled(studio):
    batch = studio.submit(rows_of("den"))
    stand_in.begin(studio.services, batch.ids[0])
    batch.update(rows_of("den", seed=5))
    (of_the_edit,) = batch.ids
    batch.undo()
    assert (studio.job(of_the_edit)["status"], batch.values("segments_done")) == ("cancelled", [1])
    assert batch.finish()["counts"]["completed"] == 1


def test_what_cannot_be_undone_is_refused_with_the_reason(studio):
    batch = studio.finished(rows_of("den"), takes=2)
    assert "no change" in studio.refusal("POST", f"{batch.path}/undo")["message"]
    assert studio.refusal("POST", f"{batch.path}/undo", to=2)["param"] == "to"
    studio.call("DELETE", f"/videos/{batch.ids[0]}")
    assert "deleted a take" in studio.refusal("POST", f"{batch.path}/undo")["message"]


def test_a_held_reply_comes_when_the_batch_ends(studio):
    batch = studio.submit(ROWS)
    assert studio.call("GET", batch.path, {"wait": 0.01})["status"] == "queued"
    with ThreadPoolExecutor() as threads:
        held = threads.submit(studio.call, "GET", batch.path, {"wait": 50})
        batch.finish()
        assert held.result()["status"] == "completed"


def test_picks_and_redos_that_arrive_together_all_hold(studio):
    batch = studio.finished(rows_of(*"abcdef"), takes=2)
    with ThreadPoolExecutor(3) as threads:
        redo = threads.submit(batch.redo, 1, **FINAL)
        picked = list(threads.map(batch.pick, (2, 3), (2, 2)))
    assert (redo.result()["renewed_shots"], batch.ids[1:3], batch["revision"]) == ([1], picked, 4)
