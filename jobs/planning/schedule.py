"""A schedule, as a client states it, and the snapshot of its batch that is stored."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator

from jobs.catalog.entries import Catalog, find_model
from jobs.errors import InvalidRequest
from jobs.planning.batch.changes import Update
from jobs.planning.batch.request import BatchRequest
from jobs.planning.batch.revise import plan_batch
from jobs.planning.batch.revision import Revision
from jobs.planning.batch.rows import Planner
from jobs.planning.inputs import Input
from jobs.planning.request import Name, Request
from jobs.settings import Settings

CatchUp = Literal["skip", "once"]
Overlap = Literal["skip", "allow"]


class ScheduleRequest(Request):
    """For a change, what is left out stays. A new schedule needs `name`, `cron` and `batch`."""

    cron: Annotated[Name | None, Field(description='a cron expression, such as "0 18 * * 1-5"')] = None
    timezone: Annotated[Name | None, Field(description="a name such as Europe/Berlin")] = None
    batch: dict[str, Any] | None = Field(None, description="an object with `jobs`, and perhaps `defaults` and `sweep`")
    catch_up: CatchUp | None = Field(None, description="skip or once")
    overlap: Overlap | None = Field(None, description="skip or allow")
    enabled: bool | None = Field(None, description="true or false")


class Snapshot(BaseModel):
    """The batch is stored unplanned, so that each run draws new seeds and uses the catalog as it is then."""

    format_version: Literal[1] = 1
    batch: BatchRequest
    default_model: str | None
    # The keys are the ids that the batch uses. The schedule keeps these objects even if their files are deleted.
    inputs: dict[str, Input]
    # These are the names of their files.
    names: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _read_older_snapshots(cls, stored: dict[str, Any]) -> dict[str, Any]:
        name = stored.get("soundtrack_name")
        return stored | {"names": {stored["batch"]["film"]["soundtrack"]: name}} if name else stored

    def models(self, catalog: Catalog) -> list[str]:
        """A model that has left the catalog since keeps the name that the batch has for it."""
        batch, found = self.batch, set()
        default = batch.defaults.get("model") or self.default_model
        for name in batch.sweep.get("model") or {batch.jobs[index].get("model") for index in batch.shot_rows}:
            try:
                found.add(find_model(catalog, name or default).id)
            except InvalidRequest:
                found.add(str(name or default))
        return sorted(found)

    def plan(self, catalog: Catalog, settings: Settings) -> Revision:
        def find(_field: str, reference: str) -> Input:
            return self.inputs[reference]

        return plan_batch(Update(self.batch), Planner(catalog, settings, self.default_model, find, self.names.get))
