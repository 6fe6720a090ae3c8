"""Runs a release of Longtake, kills it in the middle of its work, and keeps its data for the upgrade test.

python -m scripts.make_release_fixture CHECKOUT

CHECKOUT is a checkout of the release, installed in its own `.venv`. The data goes to `tests/upgrade/releases/COMMIT`.
"""

import hashlib
import json
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import redis
import sqlalchemy

from tests.support import servers
from tests.support.media import ball, image_file
from tests.support.programs import ROOT, find_program
from tests.support.waiting import wait_for
from tests.upgrade.deployment import Deployment

# The first request has two segments, and the second has one. Small frames keep the stored tensors small.
LONG = {"prompt": "a red ball", "seed": 1, "size": "32x32", "num_frames": 29, "num_inference_steps": 8}
SHORT = {"prompt": "a blue ball", "seed": 2, "size": "32x32", "num_frames": 9, "num_inference_steps": 2}
DRAFT = {name: SHORT[name] for name in ("size", "num_frames", "num_inference_steps")}
SAVED_STEPS = 5
OPERATORS_KEY = "old key"
# Every stored time is moved back by ten years of whole weeks. The lease has then expired and the schedule is overdue
# on any machine, even on one whose clock is behind that of the machine that made the fixture.
BACKDATE_SECONDS = 520 * 7 * 86_400


def main(checkout):
    commit = output_of("git", "-C", checkout, "rev-parse", "HEAD")[:7]
    target = ROOT / "tests/upgrade/releases" / commit
    with servers.Redis() as broker, servers.Postgres() as postgres, tempfile.TemporaryDirectory() as scratch:
        urls = {"sqlite": f"sqlite:///{scratch}/ledger.db", "postgresql": postgres.new_database()}
        for dialect, url in urls.items():
            broker.call("FLUSHALL")
            make_fixture(checkout, Path(scratch, dialect), url, broker.url, target / dialect)
    # The release's checkpoints replay only on its own weights. Git stores files that have not changed only once.
    shutil.copytree(checkout / "jobs/catalog/demo", target / "demo", dirs_exist_ok=True)
    print(f"Wrote {target}")


def make_fixture(checkout, folder, database_url, redis_url, target):
    release = Deployment(
        checkout / ".venv/bin/longtake", folder, database_url=database_url, redis_url=redis_url, checkpoint_seconds=1e-6
    )
    release.use_key(OPERATORS_KEY)
    with redis.Redis.from_url(redis_url, decode_responses=True) as broker:
        with release:
            facts = use_and_kill(release)
            replies = record_replies(release, facts)
        keys = dump_redis(broker)
    backdate_database(database_url)
    texts = {
        "facts.json": as_json(facts | {"libraries": library_versions(checkout)}),
        "replies.json": as_json(replies),
        "redis.json": as_json(keys),
        "database.sql": dump_database(database_url),
    }
    target.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (target / name).write_text(text.replace(f"@{socket.gethostname()}", "@old-host"))
    with zipfile.ZipFile(target / "objects.zip", "w") as archive:
        for path in sorted(filter(Path.is_file, release.objects.rglob("*"))):
            # An entry made from a name alone has no owner and no time.
            entry = zipfile.ZipInfo(path.relative_to(release.objects).as_posix())
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)


def use_and_kill(release):
    """Returns what the test needs to know about the data. Only the API and beat are left running."""

    def submit_waiting(priority, **fields):
        return release.submit(SHORT | {"priority": priority} | fields)

    release.migrate()
    worker, control = release.start("worker", "--model=demo"), release.start("worker", "--control")
    release.start("beat")
    release.start_api()

    image = image_file(ball(20, 30, "green"))
    file_id = release.post("/v1/files", files={"file": ("ball.png", image, "image/png")})["id"]
    with_image = {"input_reference": {"file_id": file_id}}
    submission = {"json": LONG | {"name": "take 1", "metadata": {"scene": 7}}, "headers": {"Idempotency-Key": "take-1"}}
    finished = release.post("/v1/videos", **submission)["id"]
    video = release.video(finished)
    studio, abandoned = make_a_film(release), submit_and_finish(release, [{"prompt": "a red ball"}])

    # Without a control worker, the next job is rendered and never assembled.
    control.kill()
    rendered = release.submit(SHORT)
    wait_for(lambda: release.get(f"/v1/videos/{rendered}")["segments_done"], "the render")

    saved = release.faults.log("checkpoint.committed", segment=1)
    gate = release.faults.gate("computed", segment=1, step=SAVED_STEPS)
    killed = release.submit(LONG)
    gate.reached()
    wait_for(lambda: sum(hit["outputs"] for hit in saved.hits) == SAVED_STEPS, "the checkpoints")
    worker.kill()

    (good_take,) = release.shots(abandoned)
    release.post(f"/v1/batches/{abandoned}/redo", json={"set": {"num_inference_steps": 200}})
    release.post(f"/v1/batches/{abandoned}/cancel")

    shots = [{"prompt": "a yellow ball"}, {"prompt": "a green ball"}]
    batch_id = release.post("/v1/batches", json={"name": "paused", "jobs": shots, "defaults": SHORT})["id"]
    release.post(f"/v1/batches/{batch_id}/pause")

    low, first_normal = submit_waiting("low"), submit_waiting("normal", **with_image)
    high, second_normal = submit_waiting("high"), submit_waiting("normal")

    schedule = {"name": "nightly", "cron": "0 18 * * 1-5", "batch": {"jobs": [SHORT | with_image]}}
    return {
        "file": {"id": file_id, "sha256": hashlib.sha256(image).hexdigest()},
        "finished": {"id": finished, "submission": submission, "sha256": hashlib.sha256(video).hexdigest()},
        "rendered": rendered,
        "killed": {
            "id": killed,
            "request": LONG,
            "unsaved_steps": [[1, step] for step in range(SAVED_STEPS, LONG["num_inference_steps"])],
        },
        "backlog_in_order": [high, first_normal, second_normal, low],
        "batch": batch_id,
        "operators_key": OPERATORS_KEY,
        "studio": studio,
        "cancelled_redo": {"batch": abandoned, "good_take": good_take},
        "schedule": release.post("/v1/schedules", json=schedule)["id"],
    }


def submit_and_finish(release, rows, **fields):
    batch_id = release.post("/v1/batches", json={"jobs": rows, "defaults": DRAFT} | fields)["id"]
    return release.batch_ended(batch_id)["id"]


def make_a_film(release):
    """A member picks takes, renders finals, inserts one row and removes another, and makes the film."""
    key, withdrawn = (release.post("/v1/keys", json={"owner": "studio"}) for _ in range(2))
    release.http.delete(f"/v1/keys/{withdrawn['id']}").raise_for_status()
    release.http.patch("/v1/owners/studio", json={"max_queued": 50}).raise_for_status()
    release.http.headers["Authorization"] = f"Bearer {key['key']}"
    lake, den, wood, sea = ({"name": name, "prompt": f"a ball, {name}"} for name in ("lake", "den", "wood", "sea"))
    wood |= {"continues": "den"}
    path = f"/v1/batches/{(batch_id := submit_and_finish(release, [sea, den, wood], takes=2))}"
    cut_off, *kept = ([take["id"] for take in release.takes(job_id)] for job_id in release.shots(batch_id))
    release.post(f"/v1/videos/{kept[0][1]}/pick")
    release.post(f"{path}/redo", json={"set": {"num_inference_steps": 4}, "shots": [2, 3]})
    release.batch_ended(batch_id)
    sheet = {"jobs": [den, wood, lake], "defaults": DRAFT, "takes": 2}
    release.http.put(path, json=sheet | {"film": {}}).raise_for_status()
    film = release.batch_ended(batch_id)["film_id"]
    release.http.headers["Authorization"] = f"Bearer {OPERATORS_KEY}"
    keys = {"key": key["key"], "withdrawn_key": withdrawn["key"]}
    return keys | {
        "batch": batch_id,
        "sheet": sheet,
        "shots": release.shots(batch_id),
        "film": film,
        "cut_off": cut_off,
    }


def record_replies(release, facts):
    paths = [
        f"/v1/videos/{job['id']}{part}"
        for job in release.get("/v1/videos?order=asc&limit=100")["data"]
        if job["batch_id"] != facts["cancelled_redo"]["batch"]
        for part in ("", "/events", "/segments")
    ]
    paths += [
        f"/v1/batches/{facts['studio']['batch']}",
        f"/v1/batches/{facts['studio']['batch']}/manifest?format=json",
        "/v1/keys",
        f"/v1/batches/{facts['batch']}",
        f"/v1/batches/{facts['batch']}/manifest?format=json",
        f"/v1/files/{facts['file']['id']}",
        f"/v1/schedules/{facts['schedule']}",
    ]
    return {path: release.http.get(path).raise_for_status().json(object_hook=backdate_fields) for path in paths}


def library_versions(checkout):
    code = "import diffusers, torch; print(torch.__version__, diffusers.__version__)"
    torch, diffusers = output_of(checkout / ".venv/bin/python", "-c", code).split()
    return {"torch": torch, "diffusers": diffusers}


def is_time(name):
    return name.endswith("_at") or name in ("not_before", "steady_since")


def backdate_fields(fields):
    return {name: value - BACKDATE_SECONDS if value and is_time(name) else value for name, value in fields.items()}


def backdate_database(url):
    engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        schema = sqlalchemy.inspect(connection)
        for table in schema.get_table_names():
            for name in filter(is_time, (column["name"] for column in schema.get_columns(table))):
                connection.exec_driver_sql(f"UPDATE {table} SET {name} = {name} - {BACKDATE_SECONDS} WHERE {name} > 0")


def dump_database(url):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            lines = list(connection.iterdump())
    else:
        pg_dump = find_program("initdb").with_name("pg_dump")
        dump = output_of(pg_dump, "--inserts", "--no-owner", "--no-privileges", url)
        # Only psql knows the commands with a backslash, and the settings differ between versions of PostgreSQL.
        lines = [line for line in dump.splitlines() if line and not line.startswith(("--", "\\", "SET "))]
    return "\n".join(lines) + "\n"


def dump_redis(broker):
    """Keys that expire are left out, because they are locks that would be gone by the time of an upgrade."""
    readers = {
        "list": lambda key: broker.lrange(key, 0, -1),
        "set": lambda key: sorted(broker.smembers(key)),
        "zset": lambda key: dict(broker.zrange(key, 0, -1, withscores=True)),
    }
    types = {key: broker.type(key) for key in sorted(broker.keys()) if broker.ttl(key) == -1}
    return {key: {"type": type_, "values": readers[type_](key)} for key, type_ in types.items()}


def as_json(value):
    return json.dumps(value, indent=1) + "\n"


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
