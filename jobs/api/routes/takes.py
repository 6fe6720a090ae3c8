"""Comparing takes, and picking one."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from jobs.api.context import JOB_ID, UseContext
from jobs.api.intake.revising import revise_shot
from jobs.api.views.replies import Page
from jobs.api.views.videos import Video, view_job, view_jobs
from jobs.errors import InvalidRequest
from jobs.ledger.batches import takes
from jobs.planning.batch.changes import Pick
from jobs.planning.video.restate import comparable

router = APIRouter(prefix="/videos", tags=["videos"])


class Take(Video):
    differs: dict[str, Any] = Field(description="Its value for each field in which the listed takes are not all alike")


@router.get("/{video_id}/takes")
def list_takes(
    context: UseContext,
    video_id: str,
    after: Annotated[str | None, Query(pattern=JOB_ID)] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 100,
) -> Page[Take]:
    """All takes of this shot, or all branches in this job's family, the oldest first."""
    found, has_more = takes.list_takes(context.services.db, context.job(video_id), limit=limit, after=after)
    fields = [comparable(job.plan) for job in found]
    names = dict.fromkeys(name for each in fields for name in each)
    differing = [name for name in names if any(each.get(name) != fields[0].get(name) for each in fields)]
    views = [
        Take(**dict(view), differs={name: each.get(name) for name in differing})
        for view, each in zip(view_jobs(context.services, found), fields, strict=True)
    ]
    return Page[Take].of(views, has_more=has_more)


@router.post("/{video_id}/pick")
def pick_take(context: UseContext, video_id: str) -> Video:
    """This take now fills its shot. Nothing is rendered: what went on from the other take is marked as out of date."""
    job = context.job(video_id)
    if not job.batch_id or not job.shot:
        advice = "A branch becomes a take with `replace`."
        raise InvalidRequest(None, f"{job.id} is no take of any shot, so there is nothing for it to fill. {advice}")
    storage_answers = context.journal.check_in_step()
    revise_shot(context, job.batch_id, Pick(job.shot, job.id))
    context.release_after(video_id)
    if storage_answers:
        context.journal.write(job.batch_id)
    return view_job(context.services, context.job(video_id))
