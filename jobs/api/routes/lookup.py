"""Finding a job or a batch by what a person remembers of it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel

from jobs.api.context import UseContext
from jobs.ledger.lookup import Match, matches_of

router = APIRouter(tags=["videos"])


class Matches(BaseModel):
    object: Literal["list"] = "list"
    data: list[Match]


@router.get("/lookup")
def look_up(context: UseContext, q: Annotated[str, Query(max_length=200, pattern=r"^[^\x00]+$")]) -> Matches:
    """Lists up to 20 jobs and batches that have this name, or else whose id starts with it."""
    return Matches(data=matches_of(context.services.db, q, owner=context.caller.scope))
