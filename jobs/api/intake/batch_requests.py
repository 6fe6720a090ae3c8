"""Reads a batch from a request: as JSON, or from an uploaded file of jobs."""

import base64
from dataclasses import replace
from typing import Any

from jobs.api.context import Context
from jobs.api.intake.references import References
from jobs.api.intake.uploads import Upload
from jobs.api.turns import take_turn_if_large
from jobs.errors import InvalidBatch, InvalidRequest, Problem
from jobs.filenames import loosely
from jobs.planning.batch.changes import Update
from jobs.planning.batch.request import BatchRequest, check_size
from jobs.planning.batch.revise import plan_batch
from jobs.planning.batch.revision import Revision
from jobs.planning.batch.rows import Planner
from jobs.planning.film.request import FILE_FIELDS, FilmOptions
from jobs.planning.inputs import Input
from jobs.planning.request import parse_as
from jobs.runtime.services import Services
from jobs.sheets.attachments import attach
from jobs.sheets.folders import read_folder
from jobs.sheets.read import MAX_FILE_BYTES, MAX_LINES, read_sheet
from jobs.sheets.sheet import Sheet, without_cell
from jobs.sheets.workbooks import is_workbook

# A planned job takes about this much memory, however short its request is.
PLAN_BYTES = 2000


def take_turn_to_plan(batch: BatchRequest) -> None:
    take_turn_if_large((batch.job_count + batch.keyframe_count) * PLAN_BYTES + batch.expanded_bytes)


def planner_for(services: Services, references: References | None = None) -> Planner:
    planner = Planner(services.catalog, services.settings, services.settings.default_model, _no_input)
    return replace(planner, find=references.find, name_of=references.name_of) if references else planner


def _no_input(field: str, _reference: str) -> Input:
    raise InvalidRequest(field, f"This request takes no `{field}`.")


def _maps_names_to_texts(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(each, str) for each in value.values())


def _read_upload(upload: object, paragraphs: bool) -> Sheet:
    if not isinstance(upload, Upload):
        raise InvalidRequest("file", "`file` must be one uploaded file.")
    upload.file.seek(0)
    # A small workbook may expand to as much text as the largest file has.
    take_turn_if_large(MAX_FILE_BYTES if is_workbook(upload.file.read(8)) else upload.size)
    upload.file.seek(0)
    return read_sheet(upload.file.read(MAX_FILE_BYTES + 1), upload.filename, paragraphs=paragraphs)


def _read_folder(pictures: dict[str, str] | None, captions: Any) -> Sheet:
    """The captions come as bytes, because their encoding is not known."""
    refusal = InvalidRequest("captions", '`captions` must be an object like {"den.txt": "..."}, with files in base64.')
    if not _maps_names_to_texts(captions):
        raise refusal
    if len(names := [*(pictures or ()), *captions]) > MAX_LINES:
        raise InvalidRequest("captions", f"A folder may have at most {MAX_LINES} files.")
    # Otherwise any number of pictures could share one long caption.
    if any("/" in name for name in names) or len(set(map(loosely, names))) < len(names):
        raise InvalidRequest("captions", "Each file needs a name of its own, without a folder.")
    take_turn_if_large(len(names) * PLAN_BYTES)
    try:
        return read_folder(names, lambda name: base64.b64decode(captions.get(name, ""), validate=True))
    except ValueError:
        raise refusal from None


class BatchOrder:
    def __init__(self, context: Context, references: References, fields: dict[str, Any]) -> None:
        self._services = context.services
        self._references = references
        self.problems: list[Problem] = []
        if not fields.keys() & {"file", "captions", "jobs", "defaults", "sweep"}:
            raise InvalidRequest("jobs", "Give `jobs`, a list of requests, or upload them as `file`.", "missing_field")
        fields = self._with_file_read(fields)
        fields["cast"] = references.cast_by_id(fields.get("cast"))
        batch = parse_as(BatchRequest, self._with_film_read(fields))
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
        # An update keeps the sweep of its batch unless it gives one, so one that is left out must stay so.
        self.batch = batch.model_copy(update={name: named[name] for name in named.keys() & batch.model_fields_set})

    @property
    def priorities(self) -> list[object]:
        """Those that it asks for, which are not checked yet."""
        rows = [row for row in (self.batch.defaults, *self.batch.jobs) if isinstance(row, dict)]
        return [*(row.get("priority") for row in rows), *self.batch.sweep.get("priority", ())]

    def as_update(self) -> Update:
        return Update(self.batch, self.problems)

    def plan(self) -> Revision:
        return plan_batch(self.as_update(), planner_for(self._services, self._references))

    def _with_film_read(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Parses `film` on its own, so that a refusal names the wrong option. In a form, its files stand beside it."""
        if not isinstance(film := fields.get("film"), dict):
            return fields
        files = {name: self._references.one_id(name, film.get(name) or fields.get(name)) for name in FILE_FIELDS}
        others = {name: value for name, value in fields.items() if name not in FILE_FIELDS}
        return others | {"film": parse_as(FilmOptions, film | files)}

    def _with_file_read(self, fields: dict[str, Any]) -> dict[str, Any]:
        others = {name: value for name, value in fields.items() if value is not None}
        upload, captions = others.pop("file", None), others.pop("captions", None)
        if upload is None and captions is None:
            return others
        if "jobs" in others or (upload is not None and captions is not None):
            raise InvalidRequest("file", "`file` and `captions` each stand in place of `jobs`. Give one of the three.")
        if (paragraphs := str(others.pop("paragraphs", "false")).lower()) not in ("true", "false"):
            raise InvalidRequest("paragraphs", "`paragraphs` must be true or false.")
        attachments = others.pop("attachments", None)
        if attachments is not None and not _maps_names_to_texts(attachments):
            raise InvalidRequest("attachments", '`attachments` must be an object like {"den.jpg": "file_..."}.')
        sheet = _read_upload(upload, paragraphs == "true") if captions is None else _read_folder(attachments, captions)
        if attachments is not None:
            attach(sheet, attachments)
        self.problems += sheet.problems
        if not sheet.jobs:
            raise InvalidBatch(self.problems)
        return sheet.as_batch(others)

    def _with_ids(self, batch: BatchRequest, index: int) -> Any:
        row = batch.jobs[index]
        while isinstance(row, dict):
            try:
                return self._references.named_by_id(row)
            except InvalidRequest as error:
                self.problems.append(batch.problem(index, error.param, str(error)))
                row = without_cell(row, error.param or "")
        return row
