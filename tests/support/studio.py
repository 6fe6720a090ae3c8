"""A real API and a batch on it, as a studio uses them. A stand-in takes the place of the workers."""

from contextlib import contextmanager

from jobs.ledger.jobs import needs
from jobs.runtime.recovery import recover
from jobs.runtime.services import Services
from jobs.settings import Settings
from tests.support import stand_in
from tests.support.backups import back_up, restore
from tests.support.lone_api import lone_api
from tests.support.process import LONGTAKE, as_variables, clean_environment
from tests.support.warm import WarmProcess

DRAFT = {"num_frames": 29, "num_inference_steps": 2}
FINAL = {"num_inference_steps": 8}


def rows_of(*names, **fields):
    return [{"name": name, "prompt": f"a ball in the {name}"} | fields for name in names]


@contextmanager
def open_studio(folder):
    with lone_api(folder, default_model="demo") as http:
        services = Services(Settings(data_dir=folder / "data"))
        yield Studio(http, services, folder)
        services.db.close()


class Studio:
    def __init__(self, http, services, folder):
        self.http, self.services, self.folder = http, services, folder

    def call(self, method, path, params=None, **fields):
        reply = self.http.request(method, f"/v1{path}", json=fields or None, params=params)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def refusal(self, method, path, params=None, **fields):
        reply = self.http.request(method, f"/v1{path}", json=fields or None, params=params)
        assert reply.status_code >= 400, reply.text
        return reply.json()["error"] | {"status": reply.status_code}

    def job(self, job_id):
        return self.call("GET", f"/videos/{job_id}")

    def submit(self, rows, **fields):
        return Batch(self, self.call("POST", "/batches", **{"jobs": rows, "defaults": DRAFT} | fields)["id"])

    def finished(self, rows, **fields):
        return self.submit(rows, **fields).finish()

    def command(self, *arguments):
        return [LONGTAKE, *map(str, arguments)], {"cwd": self.folder, "env": self._environment()}

    def run(self, *arguments):
        command, options = self.command(*arguments)
        return WarmProcess.run(command, **options)

    def back_up(self):
        return back_up(self.services.settings.database, self.folder / "backup")

    def restore(self, backup):
        restore(self.services.settings.database, backup)

    def recover(self, backup):
        self.restore(backup)
        return recover(self.services, dry_run=False)

    def _environment(self):
        return clean_environment() | as_variables({"server": str(self.http.base_url), "api_key": "two"})


class Batch:
    def __init__(self, studio, batch_id):
        self.studio, self.id, self.path = studio, batch_id, f"/batches/{batch_id}"

    def __getitem__(self, field):
        return self.studio.call("GET", self.path)[field]

    @property
    def jobs(self):
        """The takes that fill the shots, in order."""
        return self.studio.call("GET", "/videos", {"batch_id": self.id, "order": "asc", "limit": 100})["data"]

    @property
    def ids(self):
        return self.values("id")

    def values(self, field):
        return [job[field] for job in self.jobs]

    def takes(self, position):
        return self.studio.call("GET", f"/videos/{self.ids[position - 1]}/takes")["data"]

    def finish(self):
        stand_in.finish_all(self.studio.services, self.id)
        return self

    def release(self):
        needs.release(self.studio.services.db)

    def update(self, rows, **fields):
        return self.studio.call("PUT", self.path, **{"jobs": rows, "defaults": DRAFT} | fields)

    def redo(self, *shots, **changes):
        return self.studio.call("POST", f"{self.path}/redo", set=changes, shots=list(shots) or None)

    def pick(self, position, take):
        return self.studio.call("POST", f"/videos/{self.takes(position)[take - 1]['id']}/pick")["id"]

    def cancel(self):
        return self.studio.call("POST", f"{self.path}/cancel")

    def retry(self, **params):
        return self.studio.call("POST", f"{self.path}/retry", {"cancelled": True} | params)

    def undo(self, **fields):
        return self.studio.call("POST", f"{self.path}/undo", **fields)

    def film(self, **options):
        return self.studio.call("POST", "/films", batch_id=self.id, **options)
