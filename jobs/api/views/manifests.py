"""A batch's manifest: a row for each shot, with all that is needed to find its file or to render it again."""

from collections import Counter
from typing import Any

from jobs.api.context import Context
from jobs.filenames import file_stem
from jobs.ledger.batches import takes
from jobs.ledger.batches.queries import Batch, FilledShot, find_batch, list_shots
from jobs.ledger.jobs import queries
from jobs.ledger.jobs.records import Job
from jobs.planning.batch.manifest import COLUMNS, FIELD_COLUMNS, displaced_file_name, file_names, film_file_name
from jobs.planning.batch.rows import PREVIOUS
from jobs.planning.batch.shots import shot_id
from jobs.planning.film.plan import FilmPlan
from jobs.planning.inputs import Input
from jobs.planning.video.plan import VideoPlan, format_seconds
from jobs.planning.video.restate import beyond_a_request, content_of, seed_changes, settings_of
from jobs.runtime.services import Services
from jobs.stored import StoredObject

Row = dict[str, Any]


class BatchManifest:
    def __init__(self, services: Services, batch: Batch) -> None:
        self.rows: list[Row] = []
        # This has the batch's finished videos, by the name of their file.
        self.files: dict[str, StoredObject] = {}
        self.film: Row | None = None
        self._rows_by_key: dict[int, Row] = {}
        self._names: Counter[str | None] = Counter()
        all_takes, videos = takes.takes_by_shot(services.db, batch.id), []
        drafts = set(batch.review.drafts)
        for shot in list_shots(services.db, batch.id):
            row: Row = self._row(shot) | {"storyboard": batch.storyboard, "batch_id": batch.id}
            row["takes"] = [vars(take) | {"picked": take.id == row["id"]} for take in all_takes[shot.key]]
            row |= {"shot_id": shot_id(batch.id, shot.key), "draft": shot.position in drafts}
            row["take"] = next((number for number, take in enumerate(row["takes"], start=1) if take["picked"]), None)
            self.rows.append(row)
            self._rows_by_key[shot.key] = row
            self._names[row["name"]] += 1
            videos.append(shot.video)
        names = file_names([(row["name"], row["prompt"] or "") for row in self.rows])
        self.names_by_key = dict(zip(self._rows_by_key, names, strict=True))
        for row, name, video in zip(self.rows, names, videos, strict=True):
            if video:
                row["file"], self.files[name] = name, video
        for film, video in queries.find_videos(services.db, [batch.film.id] if batch.film else []):
            if video:
                self.files[name := film_file_name(names, film.id, film.plan.container)] = video
                self.film = {"id": film.id, "file": name, "sha256": video.sha256}

    def _row(self, shot: FilledShot) -> Row:
        row = dict.fromkeys((*COLUMNS, *FIELD_COLUMNS, "sha256")) | {"position": shot.position, "status": "deleted"}
        if (job := shot.job) is None:
            return row
        plan = job.plan_as(VideoPlan)
        row |= content_of(plan, lambda part: input_id(job, part)) | settings_of(plan)
        row |= {name: getattr(job, name) for name in ("id", "name", "status", "priority", "metadata", "user")}
        for given in plan.all_inputs:
            if continued := self._continued(given):
                row |= {"continues": continued, "input_reference": None}
        return row | {
            "error": f"{job.error_code}: {job.error_message}" if job.error_code else None,
            "gpu_seconds": round(job.gpu_seconds, 1),
            "model": plan.model,
            "seconds": format_seconds(plan.num_frames / plan.fps),
            "num_frames": plan.num_frames,
            "fps": plan.fps,
            "max_gpu_seconds": plan.max_gpu_seconds,
            "sha256": shot.video.sha256 if shot.video else None,
            "seed_changes": seed_changes(plan),
            "cannot_restore": beyond_a_request(plan) + ["its `webhook_url`"] * bool(job.webhook_url),
        }

    def _continued(self, given: Input) -> str | None:
        """Names the row that this input comes from, unless another take has come to fill that shot."""
        earlier = self._rows_by_key.get(given.need.shot or 0) if given.need else None
        if not given.need or not earlier or given.need.job_id not in (None, earlier["id"]):
            return None
        if earlier["name"] and self._names[earlier["name"]] == 1:
            return str(earlier["name"])
        return PREVIOUS if earlier is self.rows[-1] else None


def input_id(job: Job, part: int) -> str:
    """Returns what a new request gives to use this input of the job."""
    given = job.plan.all_inputs[part]
    if given.need and given.need.job_id and given.is_pending:
        return given.need.job_id
    return f"input_{job.id.removeprefix('video_')}_{part}"


def file_names_of(context: Context, film: Job) -> list[str]:
    """Returns the name under which each of a film's inputs is downloaded, or was uploaded."""
    plan = film.plan_as(FilmPlan)
    manifest = BatchManifest(context.services, context.batch(film.batch_id)) if film.batch_id else None
    of_shots = {} if manifest else _names_of_shots(context, plan)
    by_name = {(clip.name, clip.input.identity) for clip in plan.clips}
    shared = {name for name, count in Counter(name for name, _ in by_name).items() if count > 1}
    names = []
    for number, clip in enumerate(plan.clips, start=1):
        need, sha256 = clip.input.need, clip.input.item.sha256
        if need is None:
            names.append(_uploaded_name(clip.name, f"clip-{number}"))
        elif manifest and (name := manifest.names_by_key.get(need.shot or 0)):
            fills = not sha256 or (name in manifest.files and manifest.files[name].sha256 == sha256)
            names.append(name if fills else displaced_file_name(name, sha256))
        elif need.job_id in of_shots:
            names.append(of_shots[need.job_id])
        else:
            job_id = need.job_id or f"shot-{number}"
            stem = file_stem(clip.name, job_id)
            names.append(f"{stem}-{job_id[-8:]}.mp4" if stem != job_id and clip.name in shared else f"{stem}.mp4")
    return names + ([_uploaded_name(plan.soundtrack.name, "soundtrack")] if plan.soundtrack else [])


def _names_of_shots(context: Context, plan: FilmPlan) -> dict[str | None, str]:
    """Returns the names under which their batches save those clips that fill a shot."""
    db, job_ids = context.services.db, {clip.input.need.job_id for clip in plan.clips if clip.input.need} - {None}
    names: dict[str | None, str] = {}
    for batch in filter(None, (find_batch(db, each) for each in takes.batches_filled_by(db, job_ids))):
        names |= {row["id"]: row["file"] for row in BatchManifest(context.services, batch).rows if row["file"]}
    return names


def _uploaded_name(name: str | None, fallback: str) -> str:
    return file_stem(name, fallback) + (name[-4:] if name and name.lower().endswith(".mp4") else "")
