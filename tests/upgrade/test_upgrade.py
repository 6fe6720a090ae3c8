"""Today's code takes over the data that each release left behind when it was killed in the middle of its work.

`scripts/make_release_fixture.py` makes the folders in `releases`.
"""

import hashlib
import json
import sqlite3
import zipfile
from contextlib import closing
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import psycopg
import pytest
from redis import Redis

from jobs.ledger.batches.shots import derived_columns, read_shots
from jobs.ledger.db.database import Database
from tests.support.backups import back_up, restore
from tests.support.pictures import decode
from tests.support.process import LONGTAKE
from tests.support.receiver import SECRET
from tests.support.team import Member
from tests.support.waiting import wait_for
from tests.support.warm import WarmProcess
from tests.upgrade.as_released import compute_as_released
from tests.upgrade.deployment import Deployment

HERE = Path(__file__).parent
RELEASES = sorted(folder.name for folder in (HERE / "releases").iterdir() if folder.is_dir())
# The first two depend on which workers are alive, and the third on the date.
CHANGING_FIELDS = ("eta_seconds", "wait_reason", "next_runs")
# Another CPU rounds floats differently, and the encoder magnifies that. The mean difference between two videos is then
# about 0.5 levels of 255, while another seed gives about 13.
ROUNDING_TOLERANCE = 2
# The first release gives these signatures to links to its finished videos, with the key "old key".
FIRST_RELEASES_SIGNATURES = {
    "sqlite": "bc7cc309bdcad6fdf2ad7b8be07a55d898a9a4f67e32cd9e150e06db41d813cf",
    "postgresql": "0ea4eca3ec5a65c032ba7f49acd9cc10565f5806dc56da42991cc2309c630f55",
}
# The first test opens every release on both databases, so the tests of what follows need each only once.
each_once = pytest.mark.parametrize(
    ("stored", "dialect"), list(zip(RELEASES, cycle(["postgresql", "sqlite"]))), indirect=["stored"]
)


@pytest.fixture(params=RELEASES)
def stored(request, database_url):
    return HERE / "releases" / request.param / database_url.partition(":")[0]


@pytest.fixture
def redis_url(redis):
    """The shared cluster may be running on database 0 of the same server."""
    redis.heal()
    return f"redis://127.0.0.1:{redis.port}/5"


@pytest.fixture
def broker(redis_url):
    with Redis.from_url(redis_url) as client:
        yield client
        client.flushdb()


@pytest.fixture
def today(stored, database_url, redis_url, broker, tmp_path):
    settings = {
        "database_url": database_url,
        "redis_url": redis_url,
        # Collection runs when beat starts, and would at once take any object of the release that it did not recognise.
        "collect_grace_seconds": 0,
        # Every due time then counts as missed, so the schedule cannot fire at any time of day.
        "schedule_grace_seconds": 1e-9,
    }
    with Deployment(LONGTAKE, tmp_path, WarmProcess, **settings) as deployment:
        restore_database(database_url, (stored / "database.sql").read_text())
        if key := read_json(stored / "facts.json").get("operators_key"):
            deployment.use_key(key)
        restore_redis(broker, read_json(stored / "redis.json"))
        with zipfile.ZipFile(stored / "objects.zip") as archive:
            archive.extractall(deployment.objects)
        yield deployment
        print(deployment.logs())  # pytest shows it if the test failed.


def test_the_work_of_a_release_goes_on_after_an_upgrade(today, stored):
    facts, replies = read_json(stored / "facts.json"), read_json(stored / "replies.json")
    finished, killed, backlog = facts["finished"], facts["killed"], facts["backlog_in_order"]
    today.migrate()
    today.start_api()

    # No worker runs yet, so everything must be as the release left it.
    for path, reply in replies.items():
        assert_still_there(reply, today.get(path), path)
    assert sha256(today.video(finished["id"])) == finished["sha256"]
    assert today.post("/v1/videos", **finished["submission"])["id"] == finished["id"]

    computed = today.faults.log("computed")
    start_workers(today, partial(compute_as_released, facts["libraries"], stored.parent / "demo"))

    # The order is read from the device, because two assemblies run at once and may overtake each other.
    assert [today.completed(job_id)["attempts"] for job_id in backlog] == [1] * len(backlog)
    assert list(dict.fromkeys(hit["job"] for hit in computed.hits if hit["job"] in backlog)) == backlog

    today.completed(facts["rendered"])
    assert steps(computed, facts["rendered"]) == []

    assert today.completed(killed["id"])["attempts"] == 2
    events = today.get(f"/v1/videos/{killed['id']}/events")["data"]
    assert [event["data"]["reason"] for event in events if event["type"] == "attempt.ended"] == ["lease_expired"]
    assert steps(computed, killed["id"]) == killed["unsaved_steps"], "The release's checkpoints were not replayed."
    rescued, undisturbed = today.video(killed["id"]), today.video(today.submit(killed["request"]))
    # The finished video had the same request. It shows whether this machine computes exactly what the release's did.
    if sha256(undisturbed) == finished["sha256"]:
        assert rescued == undisturbed
    else:
        assert np.abs(decode(rescued).astype(int) - decode(undisturbed)).mean() < ROUNDING_TOLERANCE

    # A job of low priority has had its turn by now, so the batch's jobs would have had theirs.
    shots = today.shots(facts["batch"])
    assert today.get(f"/v1/batches/{facts['batch']}")["status"] == "paused"
    assert [today.get(f"/v1/videos/{job_id}")["attempts"] for job_id in shots] == [0, 0]
    today.post(f"/v1/batches/{facts['batch']}/resume")
    assert [today.completed(job_id)["attempts"] for job_id in shots] == [1, 1]
    assert today.get(f"/v1/batches/{facts['batch']}")["status"] == "completed"

    request = {"prompt": "a green ball", "num_frames": 9, "num_inference_steps": 2}
    from_file = today.submit(request | {"input_reference": {"file_id": facts["file"]["id"]}})
    [from_schedule] = today.shots(today.post(f"/v1/schedules/{facts['schedule']}/run")["id"])
    for job_id in (from_file, from_schedule):
        assert today.completed(job_id)["input_reference"]["sha256"] == facts["file"]["sha256"]

    assert sha256(today.video(finished["id"])) == finished["sha256"]


@pytest.mark.parametrize(("stored", "dialect"), [("554c7c2", "sqlite")], indirect=["stored"])
def test_a_job_that_the_releases_demo_left_half_way_finishes_on_todays_demo(today, stored):
    facts = read_json(stored / "facts.json")
    job_id = facts["killed"]["id"]
    today.migrate()
    today.start_api()
    before = today.get(f"/v1/videos/{job_id}")
    kept = decode(today.http.get(f"/v1/videos/{job_id}/content?variant=partial").raise_for_status().content)
    start_workers(today)
    frames = decode(today.video(job_id))
    assert 0 < len(kept) < len(frames) == before["num_frames"]
    assert np.array_equal(frames[: len(kept)], kept)
    changes = np.abs(np.diff(frames.astype(int), axis=0)).mean(axis=(1, 2, 3))
    assert changes[len(kept) - 1] < 2 * changes[: len(kept) - 1].max()


@pytest.mark.parametrize("stored", ["616a35a"], indirect=True)
def test_what_the_first_release_stored_is_the_admins_and_its_keys_and_links_still_work(today, stored, dialect):
    facts = read_json(stored / "facts.json")
    finished = facts["finished"]
    today.environment["LONGTAKE_API_KEYS"] = "old key"
    today.migrate()
    today.start_api()
    signed = f"variant=video&expires=4102444800&signature={FIRST_RELEASES_SIGNATURES[dialect]}"
    assert sha256(today.http.get(f"/v1/videos/{finished['id']}/content?{signed}").content) == finished["sha256"]
    today.http.headers["Authorization"] = "Bearer old key"
    member = Member(today.http)
    for route in ("videos", "batches", "files", "schedules", "usage", "storage"):
        assert ({each["owner"] for each in today.get(f"/v1/{route}")["data"]}, member.read(route)["data"]) == (
            {"admin"},
            [],
        )
    assert today.post("/v1/videos", **finished["submission"])["id"] == finished["id"]
    assert [job["id"] for job in today.get("/v1/videos?q=YELLOW&model=demo")["data"]] == today.shots(facts["batch"])[:1]
    (usage,) = today.get("/v1/usage")["data"]
    seconds = sum(job["gpu_seconds"] for job in today.get("/v1/videos")["data"])
    assert usage["video_seconds"] >= float(today.get(f"/v1/videos/{finished['id']}")["seconds"])
    assert (usage["jobs"], usage["gpu_seconds"]) == (1, pytest.approx(seconds, abs=0.05))
    # The schedule's table was made anew on SQLite, and must not have lost its hold on its input.
    today.http.delete(f"/v1/files/{facts['file']['id']}").raise_for_status()
    assert today.post(f"/v1/schedules/{facts['schedule']}/run")["owner"] == "admin"
    assert select_one(today.environment["LONGTAKE_DATABASE_URL"], "SELECT count(*) FROM schedule_inputs") == 1


@each_once
def test_a_batch_of_a_release_can_be_updated_and_made_into_a_film(today, stored):
    facts = read_json(stored / "facts.json")
    path = f"/v1/batches/{facts['batch']}"
    today.migrate()
    today.start_api()
    old = [today.get(f"/v1/videos/{job_id}") for job_id in today.shots(facts["batch"])]
    fields = ("prompt", "seed", "size", "num_frames", "num_inference_steps")
    rows = [{name: job[name] for name in fields} for job in old]
    edited = {"jobs": [rows[1], rows[0] | {"prompt": "a blue ball"}], "film": {}}
    batch = today.http.put(path, json=edited).raise_for_status().json()
    assert (batch["renewed_shots"], today.shots(facts["batch"])[0]) == ([2], old[1]["id"])
    today.post(f"{path}/resume")
    start_workers(today)
    finished = facts["finished"]["id"]
    film = today.post("/v1/films", json={"clips": [finished, batch["film_id"]]})["id"]
    shots = np.concatenate([decode(today.video(job_id)) for job_id in (finished, *today.shots(facts["batch"]))])
    assert np.abs(decode(today.video(film)).astype(int) - shots).mean() < ROUNDING_TOLERANCE


@pytest.mark.parametrize("stored", ["554c7c2"], indirect=True)
def test_the_picks_finals_chain_and_film_of_a_release_hold(today, stored):
    facts = read_json(stored / "facts.json")
    studio, redo = facts["studio"], facts["cancelled_redo"]
    path, sheet, (den, wood, lake) = f"/v1/batches/{studio['batch']}", studio["sheet"], studio["shots"]
    today.environment["LONGTAKE_WEBHOOK_SECRET"] = SECRET
    today.migrate()
    today.start_api()
    assert_shots_are_in_step(today.environment["LONGTAKE_DATABASE_URL"])

    # The release had left the cancelled take in its shot.
    lost = today.get(f"/v1/batches/{redo['batch']}")
    assert (today.shots(lost["id"]), lost["behind_shots"], lost["finals"]) == ([redo["good_take"]], [1], None)

    for key, status in ((studio["withdrawn_key"], 401), (studio["key"], 200)):
        today.http.headers["Authorization"] = f"Bearer {key}"
        assert today.http.get(path).status_code == status
    me = today.get("/v1/me")
    assert (me["max_queued"], me["max_priority"], me["webhook_secret"] in (None, SECRET)) == (50, None, False)
    for take in (today.get(f"/v1/videos/{job_id}") for job_id in studio["cut_off"]):
        assert (take["batch_id"], take["shot_id"], bool(today.video(take["id"]))) == (studio["batch"], None, True)

    same = today.http.put(path, json=sheet).raise_for_status().json()
    assert (same["renewed_shots"], today.shots(studio["batch"])) == ([], studio["shots"])
    assert (same["film_id"], same["film_out_of_date"]) == (studio["film"], False)
    assert (same["finals"], same["draft_shots"]) == ({"num_inference_steps": 4}, [3])

    edited = [sheet["jobs"][0] | {"prompt": "an edit"}, *sheet["jobs"][1:]]
    assert today.http.put(path, json={"jobs": edited}).raise_for_status().json()["renewed_shots"] == [1, 2]
    for old_id, new_id in zip((den, wood), today.shots(studio["batch"]), strict=False):
        old, new = (today.get(f"/v1/videos/{job_id}") for job_id in (old_id, new_id))
        assert (new["seed"], new["num_inference_steps"], new["shot_id"]) == (old["seed"], 4, old["shot_id"])
        numbers = [take["take"] for take in today.takes(new_id)]
        assert numbers == list(range(1, len(numbers) + 1)) and len(numbers) > 2
    assert not today.post(f"{path}/undo")["film_out_of_date"]
    assert today.shots(studio["batch"]) == [den, wood, lake]

    today.http.delete(f"/v1/videos/{den}").raise_for_status()
    assert today.shots(studio["batch"])[0] == today.takes(today.shots(studio["batch"])[0])[1]["id"]
    assert today.get(path)["out_of_date_shots"] == [2]


@pytest.mark.parametrize("stored", ["554c7c2"], indirect=True)
def test_what_was_decided_after_the_upgrade_survives_a_restore_of_the_releases_backup(today, stored, database_url):
    studio = read_json(stored / "facts.json")["studio"]
    backup = back_up(database_url, today.folder / "backup")
    today.migrate()
    api = today.start_api()
    draft = today.post(f"/v1/videos/{today.takes(studio['shots'][2])[1]['id']}/pick")["id"]
    api.kill()
    restore(database_url, backup)
    today.migrate()
    WarmProcess.run([LONGTAKE, "recover"], env=today.environment, cwd=today.folder).check_returncode()
    today.start_api()
    assert today.shots(studio["batch"]) == [*studio["shots"][:2], draft]


@each_once
def test_a_video_that_a_release_finished_survives_a_restore_of_the_releases_backup(today, stored, database_url):
    finished = read_json(stored / "facts.json")["finished"]
    backup = back_up(database_url, today.folder / "backup")
    today.migrate()
    restore(database_url, backup)
    today.migrate()
    # This makes it a backup from before the job was submitted.
    with closing(Database(database_url)) as db, db.write() as connection:
        for table, column in (("attempts", "job_id"), ("objects", "job_id"), ("jobs", "id")):
            connection.exec_driver_sql(f"DELETE FROM {table} WHERE {column} = '{finished['id']}'")
    today.start_api()
    before = set(today.objects.rglob("*"))
    control = today.start("worker", "--control")
    today.start("beat")
    wait_for(lambda: "Collected" in control.log.read_text() or "recover" in control.log.read_text(), "a collection")
    assert set(today.objects.glob("*/v1/**/*")) >= {path for path in before if "/v1/" in str(path)}
    WarmProcess.run([LONGTAKE, "recover"], env=today.environment, cwd=today.folder).check_returncode()
    assert sha256(today.video(finished["id"])) == finished["sha256"]
    assert today.post("/v1/videos", **finished["submission"])["id"] == finished["id"]


def assert_shots_are_in_step(url):
    """The migration must derive the same from a shot's state as today's code does."""
    with closing(Database(url)) as db, db.read() as connection:
        for batch_id, key in connection.exec_driver_sql('SELECT batch_id, "key" FROM shots').all():
            ((shot, row),) = read_shots(connection, batch_id, [key])
            assert derived_columns(shot).items() <= row.items()


def select_one(url, query):
    with closing(Database(url)) as db, db.read() as connection:
        return connection.exec_driver_sql(query).scalar_one()


def restore_database(url, script):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.executescript(script)
    else:
        with psycopg.connect(url) as connection:
            connection.execute(script)


def restore_redis(broker, keys):
    writers = {
        "list": lambda key, values: broker.rpush(key, *values),
        "set": lambda key, values: broker.sadd(key, *values),
        "zset": broker.zadd,
    }
    for key, entry in keys.items():
        writers[entry["type"]](key, entry["values"])


def start_workers(today, prepare=None):
    today.start("worker", "--model=demo", prepare=prepare)
    today.start("worker", "--control")
    today.start("beat")


def assert_still_there(old, new, where):
    """Today's reply may have more fields than the release's, at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            assert name in new, f"{where} has lost the field {name}."
            if name not in CHANGING_FIELDS:
                assert_still_there(value, new[name], f"{where}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, value in enumerate(old):
            assert_still_there(value, new[index], f"{where}[{index}]")
    else:
        assert new == old, where


def steps(rule, job_id):
    return [[hit["segment"], hit["step"]] for hit in rule.hits if hit["job"] == job_id]


def read_json(path):
    return json.loads(path.read_text())


def sha256(data):
    return hashlib.sha256(data).hexdigest()
