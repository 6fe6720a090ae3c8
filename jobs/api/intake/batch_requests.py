"""Reads a batch from a request: as JSON, or from an uploaded file of jobs."""

from typing import Any

from jobs.api.context import Context
from jobs.api.intake.references import References
from jobs.api.intake.uploads import Upload
from jobs.api.turns import take_turn_if_large
from jobs.errors import InvalidBatch, InvalidRequest, Problem
from jobs.planning.batch import BatchRequest, Planned, check_size, expand
from jobs.planning.request import parse_as
from jobs.sheets.read import MAX_FILE_BYTES, read_sheet

# A planned job takes about this much memory, however short its request is.
PLAN_BYTES = 2000


def take_turn_to_plan(batch: BatchRequest) -> None:
    take_turn_if_large((batch.total + batch.keyframe_count) * PLAN_BYTES + batch.expanded_bytes)


class BatchOrder:
    def __init__(self, context: Context, references: References, fields: dict[str, Any]) -> None:
        self._services = context.services
        self._references = references
        self._problems: list[Problem] = []
        if not fields.keys() & {"file", "jobs", "defaults", "sweep"}:
            raise InvalidRequest("jobs", "Give `jobs`, a list of requests, or upload them as `file`.", "missing_field")
        batch = parse_as(BatchRequest, self._with_file_read(fields))
        check_size(batch, self._services.settings)
        take_turn_to_plan(batch)
        named = {
            "jobs": [self._with_ids(batch, index) for index in range(len(batch.jobs))],
            "defaults": references.named_by_id(batch.defaults),
            "sweep": {
                name: [references.named_by_id({name: value})[name] for value in values]
                for name, values in batch.sweep.items()
            },
        }
        self.batch = batch.model_copy(update=named)

    def expand(self) -> list[Planned]:
        catalog, settings = self._services.catalog, self._services.settings
        return expand(self.batch, catalog, settings, settings.default_model, self._references.resolve, self._problems)

    def _with_file_read(self, fields: dict[str, Any]) -> dict[str, Any]:
        others = {name: value for name, value in fields.items() if name != "file" and value is not None}
        if (upload := fields.get("file")) is None:
            return others
        if not isinstance(upload, Upload) or "jobs" in others:
            raise InvalidRequest("file", "`file` must be one uploaded file, and stands in place of `jobs`.")
        take_turn_if_large(upload.size)
        upload.file.seek(0)
        sheet = read_sheet(upload.file.read(MAX_FILE_BYTES + 1), upload.filename)
        self._problems += sheet.problems
        if not sheet.jobs:
            raise InvalidBatch(self._problems)
        return sheet.as_batch(others)

    def _with_ids(self, batch: BatchRequest, index: int) -> Any:
        row = batch.jobs[index]
        while isinstance(row, dict):
            try:
                return self._references.named_by_id(row)
            except InvalidRequest as error:
                self._problems.append(batch.problem(index, error.param, str(error)))
                row = {name: value for name, value in row.items() if name != error.param}
        return row
