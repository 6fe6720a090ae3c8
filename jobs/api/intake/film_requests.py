"""Turns a request for a film into a stored job."""

import re
from dataclasses import replace
from typing import Any

from jobs.api.context import FILE_ID, INPUT_ID, JOB_ID, Context
from jobs.api.intake.references import References
from jobs.api.intake.revising import add_to_batch, revise_batch
from jobs.api.intake.submit import submit_once
from jobs.api.turns import take_turn_if_large
from jobs.errors import InvalidRequest
from jobs.ledger.batches.revisions import Receipt
from jobs.ledger.jobs import submissions
from jobs.ledger.jobs.records import Job, Status
from jobs.ledger.jobs.submissions import new_film
from jobs.planning.batch.changes import OrderFilm
from jobs.planning.batch.rows import PlannedFilm
from jobs.planning.film.clips import Clip, edit_of, files_of
from jobs.planning.film.plan import FilmPlan, plan_film
from jobs.planning.film.request import FILE_FIELDS, MAX_CLIPS, REMOVABLE_FIELDS, ClipChoice, FilmRequest
from jobs.planning.inputs import PENDING, Need
from jobs.planning.needs import output_of
from jobs.planning.request import parse_as
from jobs.webhook_urls import check_webhook_url

# A planned clip takes about this much memory.
CLIP_BYTES = 500


class FilmOrder:
    def __init__(self, context: Context, references: References, fields: dict[str, Any]) -> None:
        self._context, self._references = context, references
        self._removed = [name for name in REMOVABLE_FIELDS if fields.get(name) is False]
        fields = {name: value for name, value in fields.items() if name not in self._removed}
        fields |= {name: references.one_id(name, fields.get(name)) for name in FILE_FIELDS}
        if isinstance(clips := fields.get("clips"), list) and len(clips) <= MAX_CLIPS:
            fields["clips"] = [references.named_by_id(clip) if isinstance(clip, dict) else clip for clip in clips]
        self.request = parse_as(FilmRequest, fields)
        if bool(self.request.batch_id) == bool(self.request.clips):
            raise InvalidRequest("clips", "Give either `batch_id`, or `clips` with one clip or more.", "missing_field")

    def plan(self) -> FilmPlan:
        request, context = self.request, self._context
        if request.batch_id:
            done = revise_batch(context, context.batch(request.batch_id), lambda _: self._as_change(), dry_run=True)
            return done.revision.films[0].planned.plan
        files = files_of(request, self._references.find_named)
        return plan_film(request, _clips(context, self._references, request.clips), files)

    def submit(self, key: str | None) -> Job:
        request, context = self.request, self._context
        digest = request.digest("film" + "".join(self._removed))

        def store() -> Job:
            check_webhook_url(request.webhook_url, context.services.settings)
            if request.batch_id:
                receipt = Receipt(idempotency_key=key, request_digest=digest)
                return add_to_batch(context, request.batch_id, self._as_change(), receipt, self._references)
            context.check_room(owner := context.caller.owner, 1, renders=False)
            new = new_film(PlannedFilm(self.plan(), request))
            new = replace(new, request_digest=digest, idempotency_key=key, owner=owner)
            return submissions.submit(context.services.db, new, self._references.store_uploads())

        return submit_once(context, key, digest, store)

    def _as_change(self) -> OrderFilm:
        return OrderFilm(self.request, files_of(self.request, self._references.find_named), self._removed)


def _clips(context: Context, references: References, choices: list[ClipChoice]) -> list[Clip]:
    take_turn_if_large(len(choices) * CLIP_BYTES)
    job_ids = {choice.id for choice in choices if re.fullmatch(JOB_ID, choice.id)}
    found = {
        job.id: Clip(input=output_of(job.plan, Need(job_id=job.id), video or PENDING), name=job.name)
        for job, video in context.find_videos(job_ids)
        if job.status not in (Status.FAILED, Status.CANCELLED)
    }
    clips = []
    for number, choice in enumerate(choices, start=1):
        if re.fullmatch(f"{FILE_ID}|{INPUT_ID}", choice.id):
            clip = Clip(**dict(references.find_named("clips", choice.id)))
        elif choice.id in found:
            clip = found[choice.id]
        elif choice.id in job_ids:
            message = f"Clip {number}: {choice.id} does not exist, or has ended without a video."
            raise InvalidRequest("clips", message, "video_not_found")
        else:
            raise InvalidRequest("clips", f"Clip {number} must be the id of a video, or of a file from /v1/files.")
        clips.append(clip.edited(edit_of(choice, references.find_named)))
    return clips
