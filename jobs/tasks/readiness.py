"""Whether the processes that a job needs are running. Each check raises with what is missing."""

from jobs.errors import LongtakeError
from jobs.ledger.installation import seconds_since_reconcile
from jobs.ledger.queries import models_with_work
from jobs.ledger.workers import live_workers
from jobs.rules.stages import Stage, queue_name
from jobs.runtime.services import Services


def check_reconcile(services: Services) -> None:
    age = seconds_since_reconcile(services.db)
    if age is None or age > services.settings.lease_seconds:
        since = "yet" if age is None else f"for {age:.0f} s"
        raise LongtakeError(f"Reconcile has not run {since}; it needs `longtake beat` and `longtake worker --control`.")


def check_workers(services: Services) -> None:
    workers = live_workers(services.db, services.settings.lease_seconds)
    if not any(worker.role == "control" for worker in workers):
        raise LongtakeError("No control worker is alive.")
    served = {model_id for worker in workers for model_id in worker.models if worker.serves(model_id)}
    if unserved := set(models_with_work(services.db)) - served:
        queues = sorted(queue_name(Stage.RENDER, model_id) for model_id in unserved)
        raise LongtakeError(f"Jobs wait in {', '.join(queues)}, which no live worker serves.")
    if not served:
        raise LongtakeError("No live worker serves a model.")
