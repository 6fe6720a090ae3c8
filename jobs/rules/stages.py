"""The room that workers have for each stage, and the names of the queues."""

from typing import Literal

from jobs.planning.kind import NO_MODEL, Stage

WorkerRole = Literal["gpu", "control"]

# A worker has one process for each slot, so a job of one stage never waits for a job of another.
SLOTS: dict[WorkerRole, tuple[Stage, ...]] = {
    "gpu": (Stage.RENDER,),
    "control": (Stage.ASSEMBLE, Stage.ASSEMBLE, Stage.EDIT),
}


def model_for(stage: Stage, model_id: str) -> str:
    """Returns the model that a worker must serve to run this stage of a job, or the one that it waits for."""
    return model_id if stage in (Stage.WAIT, Stage.RENDER) else NO_MODEL


def queue_name(stage: Stage, model_id: str) -> str:
    """Returns what metrics and messages call the jobs that wait for this stage and model."""
    if stage == Stage.WAIT:
        return f"wait.{model_id or 'film'}"
    return f"gpu.{model_id}" if stage == Stage.RENDER else stage.value
