"""What people decided after a backup holds after `recover`."""

import httpx
from sqlalchemy import update

from jobs.ledger.db import tables
from jobs.ledger.jobs import queries, retention
from jobs.runtime.recovery import recover
from tests.support.studio import FINAL, rows_of
from tests.support.waiting import wait_for

ROWS = rows_of("den", "wood", "hill")


def test_a_row_that_was_inserted_after_the_backup_gets_its_own_shot(studio):
    batch = studio.finished(ROWS)
    backup = studio.back_up()
    batch.update([*rows_of("sea"), *ROWS])
    before = batch.finish().ids
    studio.recover(backup)
    assert (batch.ids, batch.values("name")) == (before, ["sea", "den", "wood", "hill"])


def test_a_batch_from_after_the_backup_keeps_its_chain_its_finals_and_its_film(studio):
    backup, rows = studio.back_up(), [*rows_of("den"), *rows_of("wood", continues="den")]
    batch = studio.finished(rows, takes=2)
    batch.pick(1, 2)
    batch.redo(**FINAL)
    film = batch.finish().film()["id"]
    finals = batch.finish().ids
    studio.recover(backup)
    assert batch.update(rows, takes=2)["renewed_shots"] == []
    assert (batch.ids, batch["film_id"], batch["film_out_of_date"]) == (finals, film, False)
    batch.pick(1, 1)
    assert (batch["out_of_date_shots"], batch["film_out_of_date"]) == ([2], True)


def test_a_pick_after_the_film_is_replayed_and_can_be_undone(studio):
    batch = studio.finished(ROWS, takes=2)
    backup, first = studio.back_up(), batch.ids
    batch.film()
    picked = batch.finish().pick(2, 2)
    studio.recover(backup)
    assert (batch.ids[1], batch["film_out_of_date"]) == (picked, True)
    assert recover(studio.services, dry_run=False).replayed == {}
    assert (batch.undo()["film_out_of_date"], batch.ids) == (False, first)


def test_a_withdrawn_key_a_cap_and_a_cancel_hold(studio):
    key, batch = studio.call("POST", "/keys", owner="editor"), studio.submit(ROWS)
    lone = studio.call("POST", "/videos", prompt="a ball")["id"]
    backup = studio.back_up()
    batch.cancel()
    studio.call("POST", f"/videos/{lone}/cancel")
    studio.call("PATCH", "/owners/editor", max_queued=3)
    studio.call("DELETE", f"/keys/{key['id']}")
    studio.recover(backup)
    headers = {"Authorization": f"Bearer {key['key']}"}
    assert httpx.get(studio.http.base_url.join("/v1/me"), headers=headers, trust_env=False).status_code == 401
    assert {owner["name"]: owner["max_queued"] for owner in studio.call("GET", "/owners")["data"]}["editor"] == 3
    assert (batch["status"], studio.job(lone)["status"]) == ("cancelled", "cancelled")


def test_a_cancel_reaches_the_storage_by_itself(studio):
    def entries():
        return len(list(studio.services.store.list(f"{studio.services.installation}/v1/journal/")))

    lone, before = studio.call("POST", "/videos", prompt="a ball")["id"], entries()
    studio.call("POST", f"/videos/{lone}/cancel")
    wait_for(lambda: entries() > before, "the entry")


def test_a_redo_that_had_not_finished_leaves_its_shot_with_the_old_take(studio):
    batch = studio.finished(ROWS)
    backup, before = studio.back_up(), batch.ids
    batch.update([*ROWS[:2], ROWS[2] | {"prompt": "an edit"}])
    studio.recover(backup)
    assert (batch.ids, batch["behind_shots"]) == (before, [3])
    assert batch.update([*ROWS[:2], ROWS[2] | {"prompt": "an edit"}])["renewed_shots"] == [3]


def test_a_batch_takes_no_change_until_the_database_is_recovered(studio):
    batch = studio.finished(ROWS, takes=2)
    backup = studio.back_up()
    batch.pick(1, 2)
    studio.restore(backup)
    refusals = [studio.refusal("POST", path) for path in (f"{batch.path}/redo", f"/videos/{batch.ids[1]}/pick")]
    recover(studio.services, dry_run=False)
    assert [refusal["code"] for refusal in refusals] == ["database_behind"] * 2


def test_a_recovered_take_fills_its_shot_and_renews_its_batchs_retention(studio):
    batch, db = studio.finished(ROWS), studio.services.db
    with db.write() as connection:
        connection.execute(update(tables.batches).filter_by(id=batch.id).values(closed_at=1))
    backup, (first, second, third) = studio.back_up(), batch.ids
    take = studio.call("POST", f"/videos/{second}/remix", prompt="a cube", replace=True)["id"]
    batch.finish()
    assert (studio.recover(backup).adopted, batch.ids) == ([take], [first, take, third])
    assert min(retention.expiries(db, [queries.find_job(db, first)], 0).values()) > 1


def test_a_chain_that_waited_at_the_backup_is_recovered_with_its_takes_and_its_film(studio):
    def state():
        return batch.ids, [(take["id"], take["picked"]) for take in batch.takes(1)], batch["film_id"], batch["status"]

    batch = studio.submit([*rows_of("den", takes=2), *rows_of("wood", continues="den")], film={})
    backup = studio.back_up()
    batch.finish()
    before = state()
    assert (len(studio.recover(backup).adopted), state()) == (4, before)
