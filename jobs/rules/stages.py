"""The stages that a job goes through, and the room that workers have for each."""

from enum import StrEnum
from typing import Literal

Role = Literal["gpu", "control"]

# This stands in for the model's id wherever a stage needs no model.
NO_MODEL = ""


class Stage(StrEnum):
    RENDER = "render"  # A GPU worker renders the segments.
    ASSEMBLE = "assemble"  # A control worker joins the segments into the video.


# A worker has one process for each slot, so a job of one stage never waits for a job of another.
SLOTS: dict[Role, tuple[Stage, ...]] = {"gpu": (Stage.RENDER,), "control": (Stage.ASSEMBLE, Stage.ASSEMBLE)}


def model_for(stage: Stage, model_id: str) -> str:
    """Returns the model that a worker must serve to run this stage of a job."""
    return model_id if stage == Stage.RENDER else NO_MODEL


def queue_name(stage: Stage, model_id: str) -> str:
    """Returns what metrics and messages call the jobs that wait for this stage and model."""
    return f"gpu.{model_id}" if stage == Stage.RENDER else stage.value
