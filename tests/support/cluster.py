"""A production deployment in small: each role as its own process, on PostgreSQL, Redis and S3."""

import json
import os
import threading
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import httpx

from jobs.attempt.flags import Flags
from jobs.ledger.fleet.workers import forget_workers, live_workers
from jobs.ledger.jobs import queries
from jobs.ledger.jobs.records import Message
from jobs.runtime.collect import collect
from jobs.runtime.services import Services
from jobs.settings import Settings
from jobs.storage.keys import is_journal_entry
from jobs.stored import Kind
from jobs.tasks.app import COLLECT_QUEUE, inbox_of, make_app
from jobs.tasks.dispatch import Dispatcher
from tests.support.clips import timed_packets
from tests.support.faults import Faults
from tests.support.process import LONGTAKE, Process, as_variables, clean_environment
from tests.support.servers import free_port
from tests.support.waiting import wait_for

# This request has four segments on `demo`.
REQUEST = {"prompt": "a red ball", "seed": 1, "num_frames": 53, "num_inference_steps": 8}
SHORT = {"num_frames": 1, "num_inference_steps": 2}
# No worker serves this copy of `demo`, unless a test starts one for it.
UNSERVED = "unserved"
# The spare worker's limits are tight, so that a test reaches them quickly.
SPARE_SETTINGS = {
    "stop_seconds": 2,
    "step_seconds": 5,
    "max_crashes": 1,
    "model_retry_seconds": 1,
    "service_retry_seconds": 0.2,
    "checkpoint_seconds": 0.000001,
}
ENDINGS = ("video.completed", "video.failed", "video.cancelled")


class Output(NamedTuple):
    """Two outputs are equal whatever their files' tags say, because tests compare copies of `demo` by other names."""

    video: bytes
    carries: list

    def __eq__(self, other):
        return (timed_packets(self.video), self.carries) == (timed_packets(other.video), other.carries)

    def __ne__(self, other):
        return not self == other


def close_services(services):
    """A step of the marker that was put off would open a connection again, which nothing would close."""
    for thread in threading.enumerate():
        if thread.name == "marker":
            thread.join()
    services.db.close()


class Cluster:
    """Without `postgres` it runs on SQLite, and without `s3` on a folder."""

    def __init__(self, folder, postgres, redis, s3, worker_models=("demo",), workers=1, launcher=Process, **settings):
        self.launcher = launcher
        self.folder, self.postgres, self.redis, self.s3 = folder, postgres, redis, s3
        self.faults = Faults(folder / "faults")
        settings = {
            "data_dir": folder / "data",
            "database_url": postgres.new_database() if postgres else f"sqlite:///{folder}/ledger.db",
            "redis_url": redis.url,
            "storage_url": s3.new_url() if s3 else (folder / "objects").as_uri(),
            "default_model": "demo",
            "lease_seconds": 4,
            "collect_grace_seconds": 0,
            **settings,
        }
        self.environment = clean_environment() | self.faults.environment | as_variables(settings)
        self.environment |= s3.environment if s3 else {}
        if settings.get("device") == "cuda":
            self.environment["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0")
        self.services = self.services_with()
        self.dispatcher = Dispatcher(self.services.settings, self.services.db)
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.http = self.client_with(settings.get("api_key"))
        self.processes = []
        self.api = self.role("api", "--port", port)
        self.control = self.role("worker", "--control")
        self.beat = self.role("beat")
        self.workers = [self.role("worker", *(f"--model={model}" for model in worker_models)) for _ in range(workers)]
        self._standard = list(self.processes)
        self._references = {}

    def __enter__(self):
        self.run("migrate").check_returncode()
        try:
            self.heal()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self.http.close()
        self.dispatcher.close()
        close_services(self.services)

    @property
    def worker(self):
        return self.workers[0]

    @cached_property
    def spare(self):
        """A second worker, for the models `spare` and `cached`. It is kept from test to test once it has started."""
        worker = self.add_worker("spare", "cached", **SPARE_SETTINGS)
        self._standard.append(worker)
        self.workers.append(worker)
        return worker

    def client_with(self, key):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=90, trust_env=False)

    def services_with(self, **settings):
        with mock.patch.dict(os.environ, self.environment | as_variables(settings), clear=True):
            return Services(Settings())

    def stop(self):
        for process in self.processes:
            process.kill()

    def role(self, *arguments, **settings):
        log = self.folder / f"{len(list(self.folder.glob('*.log')))}-{arguments[0]}.log"
        log.touch()
        environment = self.environment | as_variables(settings)
        self.processes.append(self.launcher([LONGTAKE, *arguments], log, env=environment, cwd=self.folder))
        return self.processes[-1]

    def add_worker(self, *models, **settings):
        worker = self.role("worker", *(f"--model={model}" for model in models or ["demo"]), **settings).start()
        wait_for(lambda: self.view_of(worker), "the worker to start")
        return worker

    def run(self, *arguments, **settings):
        command = [LONGTAKE, *map(str, arguments)]
        environment = self.environment | {"LONGTAKE_SERVER": self.url} | as_variables(settings)
        return self.launcher.run(command, env=environment, cwd=self.folder)

    def heal(self):
        """Back to the standard processes, all healthy, with no rule and no unfinished job."""
        # A test in this process may have closed Kombu's pools, which all its apps share.
        self.dispatcher.close()
        self.dispatcher = Dispatcher(self.services.settings, self.services.db)
        for extra in set(self.processes) - set(self._standard):
            extra.kill()
        for process in filter(None, (self.postgres, self.redis, self.s3, *self._standard)):
            process.heal()
        wait_for(lambda: self.try_get("/v1/videos"), "the API")
        self._forget_dead_workers()
        for schedule in self.get("/v1/schedules")["data"]:
            self.http.delete(f"/v1/schedules/{schedule['id']}")
        for batch in self.get("/v1/batches")["data"]:
            if not batch["completed_at"]:
                self.steer(batch["id"], "cancel")
        for status in ("queued", "in_progress"):
            for job in self.get("/v1/videos", status=status, limit=100)["data"]:
                self.cancel(job["id"])
        self.faults.lift_all()
        wait_for(lambda: self.try_get("/readyz") and all(map(self.is_well, [self.control, *self.workers])), "readiness")
        wait_for(lambda: not any(map(self.is_busy, [self.control, *self.workers])), "idle workers")

    def _forget_dead_workers(self):
        """A killed worker looks alive for a few seconds, and a job that was sent to it would wait for that long."""
        alive = [f"-{process.pid}@" for process in self.processes if process.alive]
        names = [worker.name for worker in live_workers(self.services.db, self.services.settings.lease_seconds)]
        forget_workers(self.services.db, [name for name in names if not any(pid in name for pid in alive)])

    def logs(self):
        return "\n".join(f"--- {process.log.name}\n{process.log.read_text()[-5000:]}" for process in self.processes)

    # The API

    def get(self, path, **params):
        return self.http.get(path, params=params).raise_for_status().json()

    def try_get(self, path):
        with suppress(httpx.HTTPError):
            return self.get(path)

    def submit(self, **fields):
        reply = self.http.post("/v1/videos", json=REQUEST | fields)
        assert reply.status_code == 200, reply.text
        return reply.json()["id"]

    def hold(self, point, **where):
        """Submits a job, and returns it with the gate at which it now stands."""
        gate = self.faults.gate(point, **where)
        job_id = self.submit()
        assert gate.reached()["job"] == job_id
        return job_id, gate

    def job(self, job_id):
        return self.get(f"/v1/videos/{job_id}")

    def cancel(self, job_id):
        return self.http.post(f"/v1/videos/{job_id}/cancel").raise_for_status().json()

    def content(self, job_id, variant="video"):
        return self.http.get(f"/v1/videos/{job_id}/content", params={"variant": variant}).raise_for_status().content

    def events(self, job_id, type_=None):
        return [event for event in self.get(f"/v1/videos/{job_id}/events")["data"] if type_ in (None, event["type"])]

    def reasons(self, job_id):
        """Why each attempt that was cut short ended."""
        return [event["data"]["reason"] for event in self.events(job_id, "attempt.ended")]

    def view_of(self, process):
        views = (self.try_get("/v1/workers") or {"data": []})["data"]
        return next((view for view in views if f"-{process.pid}@" in view["id"]), None)

    def is_well(self, worker):
        return (view := self.view_of(worker)) and not view["error"]

    def wait_job(self, job_id, condition, what="the job"):
        return wait_for(lambda: (job := self.try_get(f"/v1/videos/{job_id}")) and condition(job) and job, what)

    def ended(self, job_id, status="completed"):
        """Also checks what holds for every job: one ending, last in a log without gaps."""
        # A long poll takes less from the cores than many short ones.
        job = self.wait_job(f"{job_id}?wait=2", lambda job: job["completed_at"], "the job to end")
        events = self.events(job_id)
        assert job["status"] == status, (job["error"], events)
        assert (
            [event["type"] for event in events if event["type"] in ENDINGS]
            == [events[-1]["type"]]
            == [f"video.{status}"]
        )
        assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
        return job

    def submit_batch(self, jobs):
        reply = self.http.post("/v1/batches", json={"jobs": jobs, "defaults": REQUEST})
        assert reply.status_code == 200, reply.text
        return reply.json()["id"]

    def steer(self, batch_id, action):
        return self.http.post(f"/v1/batches/{batch_id}/{action}").raise_for_status().json()

    def shots(self, batch_id):
        return [job["id"] for job in self.get("/v1/videos", batch_id=batch_id, order="asc", limit=100)["data"]]

    def batch_ended(self, batch_id):
        return wait_for(lambda: (batch := self.get(f"/v1/batches/{batch_id}"))["completed_at"] and batch, "the batch")

    # Beneath the API

    def messages(self):
        """Returns the jobs' messages that wait in Redis."""
        inboxes = self.redis.call("KEYS", inbox_of("*"))
        return [json.loads(text) for inbox in inboxes for text in self.redis.call("LRANGE", inbox, 0, -1)]

    @contextmanager
    def deaf(self, worker):
        """The worker reads no message, and does not notice."""
        unnoticed = self.faults.add("worker.checked", "overlook", times=None)
        with self.inbox_cancelled(worker):
            yield
        unnoticed.lift()

    @contextmanager
    def inbox_cancelled(self, worker):
        name = self.view_of(worker)["id"]
        # A connection from Celery's pool may be to a Redis that an earlier test has restarted.
        with make_app(self.services.settings, publisher=True) as app, app.connection_for_write() as connection:
            ask = {"queue": inbox_of(name), "destination": [name], "reply": True, "timeout": 60}
            ask["connection"] = connection
            assert app.control.cancel_consumer(**ask)
            try:
                yield
            finally:
                assert app.control.add_consumer(**ask)

    def token(self, job_id):
        return queries.find_job(self.services.db, job_id).token

    def objects(self, job_id, kind):
        return queries.list_objects(self.services.db, job_id, kind)

    def damage(self, item, how):
        if how == "missing":
            self.services.store.delete([item.key])
        else:
            data = bytearray(b"".join(self.services.store.read_range(item.key)))
            data[-1] ^= 1
            self.services.store.write(item.key, [bytes(data)])

    def send_again(self, job_id):
        job = queries.find_job(self.services.db, job_id)
        if job.worker:
            self.dispatcher.broker.send(Message(job.id, job.token, job.stage, job.worker))

    def stored_keys(self, job_id=None):
        prefix = f"{self.services.installation}/v1/" + (f"{job_id}/" if job_id else "")
        return {entry.key for entry in self.services.store.list(prefix) if not is_journal_entry(entry.key)}

    def collect(self):
        collect(self.services)

    def run_collection(self):
        """In the control worker, as beat would."""
        self.dispatcher.broker.send_tick(COLLECT_QUEUE)

    def flag_files(self, pattern):
        return list(self.services.settings.data_dir.glob(f"scratch/*/*/{pattern}"))

    def is_busy(self, worker):
        pids = {process.pid for process in worker.family()}
        folders = Path(worker.options["env"]["LONGTAKE_DATA_DIR"]).glob("scratch/*/*")
        return any(activity.pid in pids for folder in folders for activity in Flags(folder).activities())

    def wait_until_told(self, token, flag="revoked"):
        wait_for(lambda: self.flag_files(f"{token}.{flag}"), "the stop flag")

    def output(self, job_id):
        """The MP4, and the digests of the carries, which hold frames that no encoder has rounded."""
        self.ended(job_id)
        return Output(self.content(job_id), [item.sha256 for item in self.objects(job_id, Kind.CARRY)])

    def reference(self, **fields):
        """The output of an undisturbed run. Ask before setting up any fault."""
        key = json.dumps(fields, sort_keys=True)
        if key not in self._references:
            self._references[key] = self.output(self.submit(**fields))
        return self._references[key]
