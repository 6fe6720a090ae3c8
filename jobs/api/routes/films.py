"""Ordering a film. From then on it is a job like any other, under /videos."""

from fastapi import APIRouter

from jobs.api.context import UseContext
from jobs.api.intake.bodies import UseBody, body_schema
from jobs.api.intake.film_requests import FilmOrder
from jobs.api.intake.references import References
from jobs.api.intake.submit import IdempotencyKey
from jobs.api.views.films import FilmPreview, preview_film
from jobs.api.views.videos import Video, view_job
from jobs.planning.film.request import FilmRequest

router = APIRouter(prefix="/films", tags=["films"])


@router.post("", openapi_extra=body_schema(FilmRequest))
def create_film(context: UseContext, body: UseBody, idempotency_key: IdempotencyKey = None) -> Video | FilmPreview:
    """Makes a film of a batch's shots, or of `clips`. It waits for those that are not finished.

    A batch's film keeps the options of its version's last film. False takes back its `soundtrack`, `subtitles`,
    `loudness`, `size` or `fps`.
    """
    order = FilmOrder(context, References(context, body), body.fields)
    return (
        preview_film(order.plan())
        if order.request.dry_run
        else view_job(context.services, order.submit(idempotency_key))
    )
