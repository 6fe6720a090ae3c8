"""Runs the roles of one version of Longtake, through its command alone, so that it suits a release and today's code."""

from contextlib import ExitStack, suppress

import httpx

from tests.support.faults import Faults
from tests.support.process import Process, as_variables, clean_environment
from tests.support.servers import free_port
from tests.support.waiting import wait_for


class Deployment(ExitStack):
    def __init__(self, command, folder, launcher=Process, **settings):
        super().__init__()
        self.command, self.folder, self.launcher = command, folder, launcher
        self.objects = folder / "objects"
        self.faults = Faults(folder / "faults")
        settings = {
            "data_dir": folder / "data",
            "storage_url": self.objects.as_uri(),
            "default_model": "demo",
            "lease_seconds": 4,
            **settings,
        }
        self.environment = clean_environment() | self.faults.environment | as_variables(settings)
        self.port = free_port()
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=90, trust_env=False)
        self.callback(self.http.close)

    def use_key(self, key):
        self.environment["LONGTAKE_API_KEYS"] = key
        self.http.headers["Authorization"] = f"Bearer {key}"

    def migrate(self):
        result = self.launcher.run([self.command, "migrate"], env=self.environment, cwd=self.folder)
        assert result.returncode == 0, result.stderr

    def start(self, *arguments, **options):
        log = self.folder / f"{len(list(self.folder.glob('*.log')))}-{arguments[0]}.log"
        process = self.launcher([self.command, *arguments], log, env=self.environment, cwd=self.folder, **options)
        self.callback(process.kill)
        return process.start()

    def start_api(self):
        def answers():
            assert api.alive, api.log.read_text()
            with suppress(httpx.TransportError):
                return self.http.get("/healthz").is_success

        api = self.start("api", "--port", self.port)
        wait_for(answers, "the API")
        return api

    def logs(self):
        return "\n".join(f"--- {log.name}\n{log.read_text()[-5000:]}" for log in sorted(self.folder.glob("*.log")))

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def post(self, path, **options):
        reply = self.http.post(path, **options)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def submit(self, request):
        return self.post("/v1/videos", json=request)["id"]

    def shots(self, batch_id):
        return [job["id"] for job in self.get(f"/v1/videos?batch_id={batch_id}&order=asc")["data"]]

    def takes(self, job_id):
        return self.get(f"/v1/videos/{job_id}/takes")["data"]

    def batch_ended(self, batch_id):
        return wait_for(lambda: (batch := self.get(f"/v1/batches/{batch_id}"))["completed_at"] and batch, "the batch")

    def completed(self, job_id):
        job = self.get(f"/v1/videos/{job_id}?wait=60")
        assert job["status"] == "completed", (job, self.get(f"/v1/videos/{job_id}/events"))
        return job

    def video(self, job_id):
        self.completed(job_id)
        return self.http.get(f"/v1/videos/{job_id}/content").raise_for_status().content
