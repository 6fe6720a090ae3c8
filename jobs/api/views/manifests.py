"""A batch's manifest: a row for each shot, with all that is needed to find its file or to render it again."""

from collections import Counter
from functools import partial
from typing import Any

from jobs.ledger.batches import takes
from jobs.ledger.batches.queries import Batch, FilledShot, list_shots
from jobs.ledger.batches.queries import settings_of as settings_of_batch
from jobs.ledger.jobs.records import Job
from jobs.planning.batch.cut import ClipRow, id_in_batch
from jobs.planning.batch.manifest import COLUMNS, FIELD_COLUMNS, file_names
from jobs.planning.batch.rows import PREVIOUS
from jobs.planning.batch.shots import shot_id
from jobs.planning.inputs import Input
from jobs.planning.video.plan import VideoPlan, format_seconds
from jobs.planning.video.restate import beyond_a_request, content_of, seed_changes, settings_of
from jobs.runtime.services import Services
from jobs.stored import StoredObject

Row = dict[str, Any]

_EMPTY = dict.fromkeys((*COLUMNS, *FIELD_COLUMNS, "sha256"))


class BatchManifest:
    def __init__(self, services: Services, batch: Batch) -> None:
        self.batch = batch
        self.rows: list[Row] = []
        # This has the batch's finished videos, by the name of their file.
        self.files: dict[str, StoredObject] = {}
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
        cut = settings_of_batch(services.db, batch.id).cut
        for key in cut.edits.keys() & self._rows_by_key.keys():
            self._rows_by_key[key] |= cut.edits[key].as_fields(partial(id_in_batch, batch.id))
        # These are the shots' rows, with a row for each clip among them.
        self.all_rows = [
            _row_of_clip(batch.id, entry) if isinstance(entry, ClipRow) else self._rows_by_key[entry]
            for entry in cut.in_order(list(self._rows_by_key))
        ]

    def _row(self, shot: FilledShot) -> Row:
        row = _EMPTY | {"position": shot.position, "status": "deleted"}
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
            "seconds": format_seconds(plan.seconds),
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


def _row_of_clip(batch_id: str, row: ClipRow) -> Row:
    own: Row = {"name": row.name, "metadata": row.metadata, "status": "clip", "batch_id": batch_id, "takes": []}
    return _EMPTY | own | {"clip": id_in_batch(batch_id, row.clip)} | row.clip.as_fields(partial(id_in_batch, batch_id))


def input_id(job: Job, part: int) -> str:
    """Returns what a new request gives to use this input of the job."""
    given = job.plan.all_inputs[part]
    if given.need and given.need.job_id and given.is_pending:
        return given.need.job_id
    return f"input_{job.id.removeprefix('video_')}_{part}"
