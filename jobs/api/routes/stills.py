"""Ordering a still. From then on it is a job like any other, under /videos."""

from fastapi import APIRouter

from jobs.api.context import UseContext
from jobs.api.intake.bodies import UseBody, body_schema
from jobs.api.intake.references import References
from jobs.api.intake.submit import IdempotencyKey, submit_still
from jobs.api.views.videos import Video, view_job
from jobs.planning.still import StillRequest

router = APIRouter(prefix="/stills", tags=["stills"])


@router.post("", openapi_extra=body_schema(StillRequest))
def create_still(context: UseContext, body: UseBody, idempotency_key: IdempotencyKey = None) -> Video:
    """Its content is a PNG. Its id can stand for an image in another request, even before it has finished."""
    return view_job(context.services, submit_still(context, References(context, body), body.fields, idempotency_key))
