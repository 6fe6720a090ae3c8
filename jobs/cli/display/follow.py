"""Shows a job's progress until it ends."""

import time

from jobs.cli.client.connection import Connection
from jobs.cli.client.http import Json
from jobs.cli.display.output import ProgressDisplay, say
from jobs.errors import LongtakeError, ModelUnavailable

POLL_SECONDS = 0.5
# Wait this long before saying that no worker serves a model. A worker that is just starting needs less.
NOTICE_AFTER_SECONDS = 20


def follow(connection: Connection, job: Json) -> Json:
    job_id, started = job["id"], time.monotonic()
    said: set[str] = set(job["warnings"])
    with ProgressDisplay() as display:
        while job["completed_at"] is None:
            display.update(job)
            notice = job["wait_reason"]
            if job["queue_position"]:
                is_served(connection, job["model"])  # This raises if the only workers cannot load the model.
            may_be_starting = "Start one:" in (notice or "") and time.monotonic() < started + NOTICE_AFTER_SECONDS
            if notice and notice not in said and not may_be_starting:
                said.add(notice)
                say(notice, style="yellow")
            job = connection.keep_trying(lambda client: client.get(job_id, wait=POLL_SECONDS))
            for warning in (warning for warning in job["warnings"] if warning not in said):
                said.add(warning)
                say(warning, style="yellow")
    return job


def raise_unless_completed(job: Json) -> None:
    if job["status"] != "completed":
        cause = f" ({job['error']['code']}): {job['error']['message']}" if job["error"] else "."
        raise LongtakeError(f"Job {job['id']} {'failed' if job['error'] else 'was cancelled'}{cause}")


def is_served(connection: Connection, model_id: str, give_up: bool = True) -> bool:
    """Tells whether a worker serves the model.

    With `give_up`, it raises ModelUnavailable if the only workers that would serve the model have failed to load it.
    """
    model = connection.keep_trying(lambda client: client.model(model_id))
    if give_up and model and not model["workers"] and model["worker_errors"]:
        causes = "\n".join(model["worker_errors"])
        raise ModelUnavailable(f"No worker can load {model_id}. The job is kept until one can.\n{causes}")
    return bool(model and model["workers"])
