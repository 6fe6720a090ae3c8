"""What the storage holds, and making room in it."""

from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from jobs.api.callers import not_found
from jobs.api.context import BATCH_ID, JOB_ID, UseContext
from jobs.api.deletes import delete
from jobs.api.intake.bodies import UseBody, body_schema
from jobs.api.parameters import OWNER_NAME, OwnerFilter
from jobs.errors import InvalidRequest
from jobs.ledger.objects import space
from jobs.ledger.objects.space import Holding, Pruning
from jobs.ledger.owners.terms import owners_of
from jobs.planning.request import Number, parse_as

MOST_IDS = 100

router = APIRouter(prefix="/storage", tags=["storage"])


class Holdings(BaseModel):
    object: Literal["list"] = "list"
    data: list[Holding]


class PruneRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    ids: list[Annotated[str, Field(pattern=f"{JOB_ID}|{BATCH_ID}")]] = Field(
        [], max_length=MOST_IDS, fail_fast=True, description=f"a list of at most {MOST_IDS} ids of jobs or batches"
    )
    older_than_days: Number | None = Field(None, ge=0, le=36_500, description="a number of days from 0 to 36500")
    owner: str | None = Field(None, pattern=OWNER_NAME, description="an owner's name")
    dry_run: bool = Field(False, description="true or false")


@router.get("")
def get_storage(context: UseContext, owner: OwnerFilter = None) -> Holdings:
    """The bytes that are stored, by owner and kind."""
    return Holdings(data=space.holdings(context.services.db, owner=context.caller.narrowed_to(owner)))


@router.post("/prune", openapi_extra=body_schema(PruneRequest))
def prune(context: UseContext, body: UseBody) -> Pruning:
    """Drops the segments and carries of completed jobs, and keeps their videos. Call it again while `has_more`."""
    request, db = parse_as(PruneRequest, body.fields), context.services.db
    if not request.ids and request.older_than_days is None:
        raise InvalidRequest("older_than_days", "Give `older_than_days`, or `ids`.", "missing_field")
    owners = owners_of(db, request.ids)
    for each in request.ids:
        if each not in owners or not context.caller.sees(owners[each]):
            raise not_found(each, each.partition("_")[0])
    scope, seconds = context.caller.narrowed_to(request.owner), (request.older_than_days or 0) * 86_400

    def drop_rows() -> Pruning:
        return space.prune(db, owner=scope, ids=request.ids, older_than_seconds=seconds, dry_run=request.dry_run)

    return drop_rows() if request.dry_run else delete(context, drop_rows)
