"""What an operator relies on: several processes of a role, upgrades, metrics, Flower and `doctor`."""

import json
from importlib.metadata import version

import httpx
import pytest
from alembic import command
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from jobs.cli.local.machine import accepts_connections
from jobs.ledger.db.database import Database
from jobs.ledger.db.schema import alembic_config, check_schema
from jobs.settings import Settings
from jobs.tasks.app import inbox_of, make_app
from tests.support.cluster import REQUEST, SHORT
from tests.support.local import Machine
from tests.support.servers import free_port
from tests.support.waiting import wait_for


def metric(cluster, name, **labels):
    families = text_string_to_metric_families(cluster.http.get("/metrics").raise_for_status().text)
    samples = [sample for family in families for sample in family.samples if sample.name == f"longtake_{name}"]
    values = [sample.value for sample in samples if labels.items() <= sample.labels.items()]
    assert values, name
    return sum(values)


def test_two_api_processes_serve_each_others_jobs(cluster):
    port, key = free_port(), {"Idempotency-Key": f"both at {free_port()}"}
    cluster.role("api", "--port", port).start()
    wait_for(lambda: accepts_connections(port))
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=90) as other:
        job_id = other.post("/v1/videos", json=REQUEST, headers=key).json()["id"]
        assert cluster.http.post("/v1/videos", json=REQUEST, headers=key).json()["id"] == job_id
        assert cluster.output(job_id) == cluster.reference()
        held, _ = cluster.hold("block", segment=1)
        wait_for(lambda: other.get(f"/v1/videos/{held}/content?variant=partial").is_success)
        other.post(f"/v1/videos/{held}/cancel")
        cluster.ended(held, "cancelled")


def test_migrations_at_once_are_safe(tmp_path, database_url, s3):
    variables = {"LONGTAKE_DATABASE_URL": database_url, "LONGTAKE_STORAGE_URL": f"s3://new-{free_port()}"}
    with Machine(tmp_path, **variables, **s3.environment) as machine:
        # Both stand at the gate until the other has come too.
        gate = machine.faults.gate("migrate", times=2)
        both = [machine.start("migrate") for _ in range(2)]
        gate.reached(2)
        gate.lift()
        assert [each.popen.wait(60) for each in both] == [0, 0], [each.log.read_text() for each in both]
    db = Database(database_url)
    check_schema(db)
    with db.read() as connection:
        assert connection.scalar(text("SELECT count(*) FROM installation")) == 1
    db.close()


@pytest.mark.slow
def test_a_process_that_finds_the_wrong_schema_says_so_and_stops(tmp_path):
    db, port = Database(f"sqlite:///{tmp_path}/my data/longtake.db"), free_port()
    with Machine(tmp_path, LONGTAKE_LEASE_SECONDS="3") as machine:
        with db.write() as connection:
            command.upgrade(alembic_config(connection), "0001")
        for role in (["api", "--port", port], ["worker", "--control"], ["worker", "--model=demo"], ["beat"]):
            result = machine.run(*role)
            assert (result.returncode, "Run `longtake migrate`" in result.stderr) == (1, True), role
        assert machine.run("migrate").returncode == 0
        api = machine.start("api", "--port", port)
        wait_for(lambda: accepts_connections(port))
        with db.write() as connection:
            connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        api.popen.wait(60)
        assert "from a newer Longtake" in api.log.read_text()
        assert "from a newer Longtake" in machine.run("migrate").stderr
    db.close()


def test_metrics_follow_the_work_and_outlive_deleted_jobs(cluster):
    def counts():
        ended = (
            metric(cluster, "jobs_ended_total", model="demo", status=status) for status in ("completed", "cancelled")
        )
        return [*ended, metric(cluster, "step_seconds_count", model="tiny-ltx")]

    completed, cancelled, steps = counts()
    busy = metric(cluster, "device_busy_seconds_total")
    held, gate = cluster.hold("block")
    batch_id = cluster.submit_batch([{}, {}])
    last = cluster.submit(model="tiny-ltx", num_frames=9, num_inference_steps=3)
    assert [metric(cluster, f"queue_{name}", queue="gpu.demo") for name in ("depth", "running")] == [2, 1]
    assert 0 < metric(cluster, "queue_age_seconds", queue="gpu.demo") < 90
    wait_for(lambda: metric(cluster, "device_busy_seconds_total") > busy + 0.5, "a segment under way to count")
    assert 0 < metric(cluster, "device_busy_ratio") <= 1
    cluster.http.delete(f"/v1/batches/{batch_id}")
    gate.lift()
    cluster.ended(held)
    cluster.ended(last)
    cluster.http.delete(f"/v1/videos/{held}")
    wait_for(lambda: counts() == [completed + 1, cancelled + 2, steps + 3])
    assert metric(cluster, "step_seconds_sum", model="tiny-ltx") > 0
    assert metric(cluster, "queue_depth") == 0


def test_flower_shows_busy_workers_and_tasks_by_job_and_cancels(cluster):
    port = free_port()
    cluster.role("flower", "--port", port).start()
    wait_for(lambda: accepts_connections(port))
    with httpx.Client(base_url=f"http://127.0.0.1:{port}/api", trust_env=False) as flower:
        wait_for(lambda: flower.get("/workers?status=1").json(), "Flower to get events")
        job_id, gate = cluster.hold("block", segment=1)
        token, worker = cluster.token(job_id), cluster.view_of(cluster.worker)["id"]
        assert (
            flower.get("/workers", params={"refresh": 1, "workername": worker}).json()[worker]["active"][0]["id"]
            == token
        )
        assert wait_for(lambda: flower.get("/tasks", params={"search": job_id}).json()).keys() == {token}

        revoke = {"url": f"/task/revoke/{token}", "data": {"terminate": "true"}}
        assert flower.post(**revoke, headers={"Origin": "https://page.invalid"}).status_code == 403
        flower.post(**revoke).raise_for_status()
        cluster.ended(job_id, "cancelled")
        gate.lift()
        wait_for(lambda: flower.get(f"/task/info/{token}").json()["state"] == "REVOKED", "Flower to show it")
    assert cluster.output(cluster.submit()) == cluster.reference()


def test_a_worker_accepts_no_message_but_json(cluster):
    inbox = inbox_of(cluster.view_of(cluster.worker)["id"])
    with make_app(Settings(redis_url=cluster.redis.url), publisher=True) as app:
        app.send_task("longtake.render", ["harmless"], queue=inbox, serializer="pickle")
    wait_for(lambda: "Refusing to deserialize untrusted content" in cluster.worker.log.read_text())


def test_doctor_passes_a_sound_installation(cluster):
    result = cluster.run("doctor", "--json", "--model=tiny-wan")
    findings = {finding["check"]: finding["status"] for finding in json.loads(result.stdout)}
    findings.pop("disk")
    checks = ("database", "broker", "storage", "processes", "device", "model tiny-wan")
    assert (result.returncode, findings) == (0, dict.fromkeys(checks, "ok"))


def test_doctor_names_each_fault_and_no_password(tmp_path, postgres, tiny_catalog):
    variables = {
        "LONGTAKE_DATABASE_URL": postgres.url().replace("p%25ss", "wrong-password"),
        "LONGTAKE_REDIS_URL": f"redis://:wrong-password@127.0.0.1:{free_port()}",
        "LONGTAKE_DEVICE": "gpu",
        "LONGTAKE_MODELS": str(tiny_catalog),
        "HF_HOME": str(tmp_path / "cache"),
    }
    with Machine(tmp_path, **variables) as machine:
        result = machine.run("doctor", "--model=wan2.2-5b", "--model=broken")
    failed = [line for line in result.stdout.splitlines() if line.startswith("failed")]
    advice = ("LONGTAKE_DATABASE_URL", "LONGTAKE_REDIS_URL", "LONGTAKE_DEVICE", "longtake pull wan2.2-5b", "is cut off")
    assert all(words in line for words, line in zip(advice, failed, strict=True)), result.stdout
    assert (result.returncode, "wrong-password" in result.stdout + result.stderr) == (1, False)


@pytest.mark.parametrize(
    "setting", ["REDIS_URL=redis://:hidden/part@host", "DATABASE_URL=postgresql://a:b@hidden@host/c"]
)
def test_a_url_with_an_unescaped_password_is_refused_without_quoting_it(tmp_path, setting):
    name, _, url = setting.partition("=")
    with Machine(tmp_path, **{f"LONGTAKE_{name}": url.replace("host", f"127.0.0.1:{free_port()}")}) as machine:
        stderr = machine.run("migrate").stderr
    assert ("%40" in stderr, "hidden" in stderr) == (True, False)


def test_a_worker_shows_what_it_runs_on_and_a_job_shows_its_load(cluster):
    cluster.ended(cluster.submit(**SHORT))
    first, second = (cluster.submit(model="tiny-wan", **SHORT) for _ in range(2))
    cluster.ended(second)
    (load,) = (event["data"] for event in cluster.events(first, "model.loaded"))
    assert (load["model"], load["placement"], load["seconds"] >= 0) == ("tiny-wan", "resident", True)
    assert cluster.events(second, "model.loaded") == []
    view = wait_for(lambda: (view := cluster.view_of(cluster.worker))["placement"] and view, "the placement")
    assert (view["placement"], view["version"]) == ("resident", version("longtake"))
    assert (view["card"] is None) == (view["memory_bytes"] is None)
