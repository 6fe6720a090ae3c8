"""The changes that a person can make to a batch."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from jobs.errors import Problem
from jobs.planning.batch.board import BatchSettings
from jobs.planning.batch.request import BatchRequest, Fields
from jobs.planning.batch.shots import SHOT_ID, Shot
from jobs.planning.film.clips import NamedInput
from jobs.planning.film.request import FilmOptions
from jobs.planning.request import BranchRequest, Integer, Request

ShotId = Annotated[str, Field(pattern=SHOT_ID)]


@dataclass(frozen=True)
class Update:
    # The batch's own settings are filled in already.
    request: BatchRequest
    known_problems: Sequence[Problem] = ()


class Redo(Request):
    set: Fields = Field({}, description="an object with the fields to change")
    shots: Annotated[list[Integer | ShotId] | None, Field(min_length=1, fail_fast=True)] = Field(
        None, description="a list of shots, each as its `shot_id` or as its position from 1"
    )
    finals: bool = Field(False, description="true to take the settings of the batch's finals, or false")
    dry_run: bool = Field(False, description="true or false")


@dataclass(frozen=True)
class Pick:
    shot: int
    take_id: str


@dataclass(frozen=True)
class Delete:
    shot: int
    take_id: str


@dataclass(frozen=True)
class Retry:
    statuses: Collection[str]
    max_gpu_seconds: float | None = None


@dataclass(frozen=True)
class Retake:
    """A branch of a take that stays with its shot."""

    shot: int
    take_id: str
    request: BranchRequest


@dataclass(frozen=True)
class OrderFilm:
    options: FilmOptions
    files: Mapping[str, NamedInput] = field(default_factory=dict)
    # The film does not keep these fields of its version's last film.
    removed: Collection[str] = ()


@dataclass(frozen=True)
class RetryFilm:
    film_id: str
    request: BranchRequest


class UndoRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    to: Integer | None = Field(None, ge=1, lt=2**31, description="the number of a revision in the batch's history")
    dry_run: bool = Field(False, description="true or false")


@dataclass(frozen=True)
class Undo:
    """This holds the batch as the revision `to` left it."""

    to: int
    shots: Mapping[int, Shot]
    order: Sequence[int]
    settings: BatchSettings


Change = Update | Redo | Pick | Delete | Retry | Retake | OrderFilm | RetryFilm | Undo


def labels_of(request: BranchRequest) -> dict[str, Any]:
    """Returns what a branch's request says beside its plan."""
    return request.model_dump(include={"name", "metadata", "priority", "webhook_url", "user"}, exclude_none=True)
