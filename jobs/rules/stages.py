"""The stages that a job goes through, and the room that workers have for each."""

from enum import StrEnum
from typing import Literal

Role = Literal["gpu", "control"]

# This stands in for the model's id wherever a stage needs no model.
NO_MODEL = ""


class Stage(StrEnum):
    WAIT = "wait"  # The job needs the video of another. No worker has a slot for this.
    RENDER = "render"  # A GPU worker renders the segments.
    ASSEMBLE = "assemble"  # A control worker joins the segments into the video.
    EDIT = "edit"  # A control worker makes a film. This is a film's only stage that does any work.


# A worker has one process for each slot, so a job of one stage never waits for a job of another.
SLOTS: dict[Role, tuple[Stage, ...]] = {"gpu": (Stage.RENDER,), "control": (Stage.ASSEMBLE, Stage.ASSEMBLE, Stage.EDIT)}


def model_for(stage: Stage, model_id: str) -> str:
    """Returns the model that a worker must serve to run this stage of a job, or the one that it waits for."""
    return model_id if stage in (Stage.WAIT, Stage.RENDER) else NO_MODEL


def queue_name(stage: Stage, model_id: str) -> str:
    """Returns what metrics and messages call the jobs that wait for this stage and model."""
    if stage == Stage.WAIT:
        return f"wait.{model_id or 'film'}"
    return f"gpu.{model_id}" if stage == Stage.RENDER else stage.value
