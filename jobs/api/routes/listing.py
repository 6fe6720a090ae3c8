"""Listing and searching jobs."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from jobs.api.context import BATCH_ID, JOB_ID, UseContext
from jobs.api.parameters import NO_NUL, Moment, OwnerFilter
from jobs.api.views.replies import Page
from jobs.api.views.videos import Video, view_jobs
from jobs.errors import InvalidRequest
from jobs.ledger.jobs.listing import Filter, count_jobs, list_jobs
from jobs.ledger.jobs.lookup import Match, matches_of
from jobs.ledger.jobs.records import Status
from jobs.planning.kinds import KindName

METADATA = "metadata."
MOST_METADATA_FILTERS = 10

router = APIRouter(tags=["videos"])

Text = Annotated[str | None, Query(max_length=200, pattern=NO_NUL)]
Time = Annotated[Moment | None, Query(description="Unix seconds, or an ISO date or time, by default in UTC")]


class JobPage(Page[Video]):
    total: int | None = Field(None, description="With `with_total`, how many jobs match on all pages")


@router.get("/videos")
def list_videos(
    request: Request,
    context: UseContext,
    after: Annotated[str | None, Query(pattern=JOB_ID)] = None,
    before: Annotated[str | None, Query(pattern=JOB_ID, description="Gives the page before this job")] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    order: Literal["asc", "desc"] = "desc",
    status: Status | None = None,
    batch_id: Annotated[str | None, Query(pattern=BATCH_ID, description="Its shots, by their position")] = None,
    q: Annotated[
        str, Query(max_length=200, pattern=NO_NUL, description="Words of the name or a prompt, or an id")
    ] = "",
    model: Text = None,
    kind: KindName | None = None,
    owner: OwnerFilter = None,
    user: Text = None,
    created_after: Time = None,
    created_before: Time = None,
    with_total: bool = False,
    _: Annotated[str | None, Query(alias=f"{METADATA}KEY", description="With any key in place of KEY")] = None,
) -> JobPage:
    """A job must match every filter. A page of very large jobs has fewer than `limit`, so go by `has_more`."""
    metadata = {
        name.removeprefix(METADATA): text for name, text in request.query_params.items() if name.startswith(METADATA)
    }
    if len(metadata) > MOST_METADATA_FILTERS:
        raise InvalidRequest("metadata", f"A list takes at most {MOST_METADATA_FILTERS} filters on `metadata`.")
    if after and before:
        raise InvalidRequest("before", "Give either `after` or `before`, not both.")
    wanted = Filter(
        owner=context.caller.narrowed_to(owner),
        status=status,
        batch_id=batch_id,
        user=user,
        text=q,
        model=model,
        kind=kind,
        metadata=metadata,
        created_after=created_after.timestamp() if created_after else None,
        created_before=created_before.timestamp() if created_before else None,
    )
    db, newest_first = context.services.db, order == "desc"
    jobs, has_more = list_jobs(db, wanted, limit=limit, newest_first=newest_first, after=after, before=before)
    page = JobPage.of(view_jobs(context.services, jobs), has_more=has_more)
    page.total = count_jobs(db, wanted) if with_total else None
    return page


class Matches(BaseModel):
    object: Literal["list"] = "list"
    data: list[Match]


@router.get("/lookup")
def look_up(context: UseContext, q: Annotated[str, Query(max_length=200, pattern=r"^[^\x00]+$")]) -> Matches:
    """Lists up to 20 jobs and batches that have this name, or else whose id starts with it."""
    return Matches(data=matches_of(context.services.db, q, owner=context.caller.scope))
