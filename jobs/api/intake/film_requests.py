"""Turns a request for a film into a stored job."""

import re
from dataclasses import replace
from typing import Any, cast

from jobs.api.context import FILE_ID, JOB_ID, Context
from jobs.api.intake.references import References
from jobs.api.intake.submit import submit_once
from jobs.api.turns import take_turn_if_large
from jobs.errors import InvalidRequest
from jobs.ledger import batch_queries, queries, submissions
from jobs.ledger.batch_queries import Batch
from jobs.ledger.batch_transitions import new_film
from jobs.ledger.records import Job, Status
from jobs.planning.film import Clip, FilmPlan, Soundtrack, check_clip_count, plan_film
from jobs.planning.film_request import ClipChoice, FilmOptions, FilmRequest
from jobs.planning.inputs import PENDING, Need
from jobs.planning.needs import video_of
from jobs.planning.request import parse_as
from jobs.planning.shots import PlannedFilm, film_of_shots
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
        batch = context.batch(request.batch_id) if request.batch_id else None
        context.check_room(owner := batch.owner if batch else context.caller.owner, 1, renders=False)
        if batch:
            options = cast(FilmOptions, request)
            if last := last_film_of(context, batch):
                options = over_those_of(last, request)
                soundtrack = soundtrack or (None if silent else last.film.soundtrack)
            new = new_film(
                PlannedFilm(_film_of_batch(context, batch, options, soundtrack), options), batch.id, batch.name
            )
        else:
            plan = plan_film(request, _clips(context, references, request.clips), soundtrack)
            new = new_film(PlannedFilm(plan, request), None, None)
        new = replace(new, request_digest=request.digest("film"), idempotency_key=key, owner=owner)
        return submissions.submit(context.services.db, new, references.store_uploads())

    return submit_once(context, key, request.digest("film"), store)


def last_film_of(context: Context, batch: Batch) -> Job | None:
    return queries.find_job(context.services.db, batch.film.id) if batch.film else None


def options_of(job: Job) -> FilmOptions:
    """Returns the options that a film was made with, but for its soundtrack, which its plan holds."""
    plan = job.film
    own = {"crossfade": plan.crossfade, "format": plan.format, "size": plan.asked_size, "fps": plan.asked_fps}
    return parse_as(FilmOptions, own | {"name": job.name, "metadata": job.metadata, "webhook_url": job.webhook_url})


def over_those_of(last: Job, options: FilmOptions) -> FilmOptions:
    return options.model_copy(update=options_of(last).model_dump(exclude=options.model_fields_set))


def _film_of_batch(context: Context, batch: Batch, options: FilmOptions, soundtrack: Soundtrack | None) -> FilmPlan:
    check_clip_count(batch.total)
    shots = []
    for shot in batch_queries.list_shots(context.services.db, batch.id):
        if shot.job is None or shot.job.status in (Status.FAILED, Status.CANCELLED):
            state = shot.job.status if shot.job else "deleted"
            advice = "Retry the batch, or pick another take." if shot.job else "Update the batch from its sheet first."
            raise InvalidRequest("batch_id", f"A film needs every shot, and shot {shot.position} is {state}. {advice}")
        shots.append((shot.shot.key, shot.job.plan, shot.job.name))
    return film_of_shots(options, shots, soundtrack, batch.storyboard)


def _clips(context: Context, references: References, choices: list[ClipChoice]) -> list[Clip]:
    take_turn_if_large(len(choices) * CLIP_BYTES)
    job_ids = {choice.id for choice in choices if re.fullmatch(JOB_ID, choice.id)}
    found = {
        job.id: Clip(input=video_of(job.any_plan, Need(job_id=job.id), video or PENDING), name=job.name)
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
