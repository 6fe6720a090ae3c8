"""Turns a request for a film into a stored job."""

import re
from dataclasses import replace
from typing import Any

from jobs.api.context import FILE_ID, JOB_ID, Context
from jobs.api.intake.references import References
from jobs.api.intake.revising import add_to_batch
from jobs.api.intake.submit import submit_once
from jobs.api.turns import take_turn_if_large
from jobs.errors import InvalidRequest
from jobs.ledger.batches.revisions import Receipt
from jobs.ledger.jobs import submissions
from jobs.ledger.jobs.records import Job, Status
from jobs.ledger.jobs.submissions import new_film
from jobs.planning.batch.changes import OrderFilm
from jobs.planning.batch.rows import PlannedFilm
from jobs.planning.film.plan import Clip, Soundtrack, plan_film
from jobs.planning.film.request import ClipChoice, FilmRequest
from jobs.planning.inputs import PENDING, Need
from jobs.planning.needs import video_of
from jobs.planning.request import parse_as
from jobs.webhook_urls import check_webhook_url

# A planned clip takes about this much memory.
CLIP_BYTES = 500


def submit_film(context: Context, references: References, fields: dict[str, Any], key: str | None) -> Job:
    # A batch's film keeps the soundtrack of its last one, unless this is false.
    silent = fields.get("soundtrack") is False
    sound = None if silent else references.one_id("soundtrack", fields.get("soundtrack"))
    request = parse_as(FilmRequest, fields | {"soundtrack": sound})
    if bool(request.batch_id) == bool(request.clips):
        raise InvalidRequest("clips", "Give either `batch_id`, or `clips` with one clip or more.", "missing_field")

    def store() -> Job:
        check_webhook_url(request.webhook_url, context.services.settings)
        soundtrack = (
            Soundtrack(input=references.find("soundtrack", sound), name=references.name_of(sound)) if sound else None
        )
        if request.batch_id:
            receipt = Receipt(idempotency_key=key, request_digest=request.digest("film"))
            return add_to_batch(context, request.batch_id, OrderFilm(request, soundtrack, silent), receipt, references)
        context.check_room(owner := context.caller.owner, 1, renders=False)
        new = new_film(PlannedFilm(plan_film(request, _clips(context, references, request.clips), soundtrack), request))
        new = replace(new, request_digest=request.digest("film"), idempotency_key=key, owner=owner)
        return submissions.submit(context.services.db, new, references.store_uploads())

    return submit_once(context, key, request.digest("film"), store)


def _clips(context: Context, references: References, choices: list[ClipChoice]) -> list[Clip]:
    take_turn_if_large(len(choices) * CLIP_BYTES)
    job_ids = {choice.id for choice in choices if re.fullmatch(JOB_ID, choice.id)}
    found = {
        job.id: Clip(input=video_of(job.plan, Need(job_id=job.id), video or PENDING), name=job.name)
        for job, video in context.find_videos(job_ids)
        if job.status not in (Status.FAILED, Status.CANCELLED)
    }
    clips = []
    for number, choice in enumerate(choices, start=1):
        if re.fullmatch(FILE_ID, choice.id):
            clip = Clip(input=references.find("clips", choice.id), name=references.name_of(choice.id))
        elif choice.id in found:
            clip = found[choice.id]
        elif choice.id in job_ids:
            message = f"Clip {number}: {choice.id} does not exist, or has ended without a video."
            raise InvalidRequest("clips", message, "video_not_found")
        else:
            raise InvalidRequest("clips", f"Clip {number} must be the id of a video, or of a file from /v1/files.")
        clips.append(clip.model_copy(update=choice.model_dump(exclude={"id"})))
    return clips
