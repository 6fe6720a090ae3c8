"""Makes Celery's revoke cooperative. The stock one kills the child, and the loaded model with it."""

from functools import partial
from typing import Any

from celery.worker import control
from celery.worker import state as worker_state
from kombu.utils.functional import maybe_list

from jobs.attempt.flags import Flags
from jobs.ledger.db.database import Database
from jobs.ledger.jobs import transitions
from jobs.runtime.background import Errands


def install_revoke(flags: Flags, db: Database, errands: Errands) -> None:
    def revoke(state: Any, task_id: str | list[str], **_: Any) -> Any:
        for token in map(str, maybe_list(task_id) or []):
            if token in worker_state.requests or flags.is_active(token):
                flags.revoke(token)
            # If a job still holds the token, the revoke came from Flower or `celery control`, and means cancel.
            errands.add(partial(transitions.cancel_by_token, db, token), insist=True)
        # The stock revoke does this too, and then warns that it has no result backend to write to.
        worker_state.revoked.update(maybe_list(task_id) or [])
        return control.ok(f"tasks {task_id} flagged as revoked")

    control.control_command(name="revoke", variadic="task_id")(revoke)
    control.control_command(name="terminate", variadic="task_id", args=[("signal", str)])(revoke)
