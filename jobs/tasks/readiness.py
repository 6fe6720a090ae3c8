"""Whether the processes that a job needs are running. Each check raises with what is missing."""

from collections.abc import Sequence

from jobs.errors import LongtakeError
from jobs.ledger.db.database import Database
from jobs.ledger.fleet.workers import Worker, live_workers
from jobs.ledger.jobs.queries import models_with_work
from jobs.ledger.objects.installation import seconds_since_reconcile
from jobs.planning.kind import NO_MODEL, Stage
from jobs.runtime.services import Services

_SEE_WORKERS = "The list of workers says why."


def check_reconcile(services: Services) -> None:
    age = seconds_since_reconcile(services.db)
    if age is None or age > services.settings.lease_seconds:
        since = "yet" if age is None else f"for {age:.0f} s"
        raise LongtakeError(f"Reconcile has not run {since}; it needs `longtake beat` and `longtake worker --control`.")


def check_workers(services: Services) -> None:
    workers = live_workers(services.db, services.settings.lease_seconds)
    if cause := why_unserved(workers, Stage.ASSEMBLE, NO_MODEL, in_detail=False):
        raise LongtakeError(cause)
    if not any(worker.serves(model_id) for worker in workers for model_id in worker.models):
        sick = any(worker.why_off for worker in workers if worker.role == "gpu")
        raise LongtakeError(f"No live worker serves a model.{f' {_SEE_WORKERS}' * sick}")


def unserved_models(db: Database, workers: Sequence[Worker], owner: str | None) -> list[str]:
    """This is no part of readiness, because one owner's job for such a model holds up nobody else."""
    return [model for model in models_with_work(db, owner) if not any(worker.serves(model) for worker in workers)]


def why_unserved(workers: Sequence[Worker], stage: Stage, model_id: str, *, in_detail: bool = True) -> str | None:
    """Says why no worker takes the jobs of this stage and model. Returns None if one does.

    A fault may name a path or a host, so it is quoted only `in_detail`, for a caller that has a key.
    """
    if stage == Stage.RENDER:
        faults = [worker.why_off or worker.models[model_id] for worker in workers if model_id in worker.models]
        none = f"No worker serves {model_id}. Start one: longtake worker --model {model_id}"
    else:
        faults = [worker.why_off for worker in workers if worker.role == "control"]
        none = "No control worker is alive. Start one: longtake worker --control"
    if not faults:
        return none
    if not all(faults):
        return None
    whose = f"worker for {model_id}" if stage == Stage.RENDER else "control worker"
    return f"No {whose} can take a job. {faults[0] if in_detail else _SEE_WORKERS}"
