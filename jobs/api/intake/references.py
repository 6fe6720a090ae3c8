"""Finds the inputs that a request names. The server never fetches a URL or reads a path that a request gives."""

import base64
import re
from typing import Any

from jobs.api.context import FILE_ID, INPUT_ID, JOB_ID, Context
from jobs.api.intake.bodies import Body
from jobs.api.intake.uploads import Upload
from jobs.errors import InvalidRequest
from jobs.filenames import file_stem
from jobs.ledger.batches.queries import settings_of
from jobs.ledger.jobs import queries
from jobs.planning.batch.board import BatchSettings
from jobs.planning.batch.cast import MAX_CHARACTERS
from jobs.planning.batch.cut import id_in_batch
from jobs.planning.fields import Shape
from jobs.planning.film.clips import NamedInput
from jobs.planning.inputs import Input, InputRole, Inputs, Need, inputs_of
from jobs.planning.needs import output_of
from jobs.planning.request import MAX_KEYFRAMES, REFERENCE_FORMS, ROW_FIELDS, VideoRequest
from jobs.sheets.paths import INPUT_FIELDS
from jobs.stored import Kind

# Clients of OpenAI's video API wrap a reference in an object with one of these keys.
WRAPPERS = {"file_id", "id", "image_url", "video_url", "url"}
# Uploads are limited because each of them holds a file open until the request ends.
MAX_UPLOADS = 200


class References:
    def __init__(self, context: Context, body: Body, *, may_wait: bool = True) -> None:
        """With `may_wait`, a still may be unfinished, and so may the job in `input_reference`."""
        self._may_wait = may_wait
        # These are the names under which the files that have been found were uploaded.
        self.names: dict[str, str] = {}
        self._of_batches: dict[str, dict[str, NamedInput]] = {}
        self._context = context
        self._services = context.services
        self._body = body
        self._uploads: dict[str, Upload] = {}
        self.found: dict[str, Input] = {}

    def named_by_id(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Returns the fields with an id in place of each input, so that equal requests compare equal."""
        named = dict(fields)
        for name in [name for name in INPUT_FIELDS if name in fields]:
            if ROW_FIELDS[name].shape == Shape.TIMED_INPUTS:
                named[name] = self._timed_ids(name, fields[name])
            elif not ROW_FIELDS[name].is_list:
                named[name] = self.one_id(name, fields[name])
            elif fields[name] is not None:
                named[name] = [self._id(name, value) for value in _as_list(fields[name])]
        return named

    def cast_by_id(self, cast: Any) -> Any:
        """Leaves what is no cast as it is, for the request's own check to refuse."""
        if not isinstance(cast, dict) or len(cast) > MAX_CHARACTERS:
            return cast
        return {
            name: each | {"images": [self._id("cast", image) for image in _as_list(each.get("images"))]}
            if isinstance(each, dict)
            else each
            for name, each in cast.items()
        }

    def one_id(self, field: str, value: Any) -> str | None:
        values = _as_list(value)
        if len(values) > 1:
            raise InvalidRequest(field, f"`{field}` takes one file, and got {len(values)}.")
        return self._id(field, values[0]) if values else None

    def resolve(self, request: VideoRequest) -> Inputs:
        return inputs_of(request, self.find)

    def find(self, field: str, reference: str) -> Input:
        if reference not in self.found:
            self.found[reference] = self._look_up(field, reference)
        may_wait = self._may_wait and (field == InputRole.START or self.found[reference].media.type == "image")
        if self.found[reference].is_pending and not may_wait:
            raise InvalidRequest(field, f"`{field}`: there is no completed video {reference}.", "video_not_found")
        return self.found[reference]

    def name_of(self, reference: str) -> str | None:
        return self.names.get(reference) or None

    def find_named(self, field: str, reference: str) -> NamedInput:
        return NamedInput(input=self.find(field, reference), name=self.name_of(reference))

    def _timed_ids(self, field: str, entries: Any) -> Any:
        """Leaves what is not a list of objects with an image as it is, for the request's own check to refuse."""
        if not isinstance(entries, list) or len(entries) > MAX_KEYFRAMES:
            return entries
        return [
            entry | {"image": self._id(field, entry["image"])}
            if isinstance(entry, dict) and "image" in entry
            else entry
            for entry in entries
        ]

    def _look_up(self, field: str, reference: str) -> Input:
        if reference in self._uploads:
            self.names[reference] = self._uploads[reference].filename[:200]
            return self._uploads[reference].inspect(self._context, field)
        if re.fullmatch(FILE_ID, reference):
            if file := self._context.find_file(reference):
                self.names[reference] = file.filename[:200]
                return file.content
            raise InvalidRequest(field, f"`{field}`: there is no file {reference}.", "file_not_found")
        if of_job := re.fullmatch(INPUT_ID, reference):
            if named := self._inputs_of_batch(f"batch_{of_job[1]}").get(reference):
                self.names[reference] = named.name or ""
                return named.input
            return self._input_of(field, reference, f"video_{of_job[1]}", int(of_job[2]))
        job = self._context.find_job(reference)
        if job and not job.ended:
            return output_of(job.plan, Need(job_id=job.id))
        videos = queries.list_objects(self._services.db, reference, Kind.VIDEO)
        if job is None or not videos:
            raise InvalidRequest(field, f"`{field}`: there is no completed video {reference}.", "video_not_found")
        self.names[reference] = f"{file_stem(job.name, job.id)}.{job.plan.container}"
        return output_of(job.plan, None, videos[0])

    def _inputs_of_batch(self, batch_id: str) -> dict[str, NamedInput]:
        if batch_id not in self._of_batches:
            kept = settings_of(self._services.db, batch_id) if self._context.find_batch(batch_id) else BatchSettings()
            inputs = [*(NamedInput(input=given) for given in kept.kept_inputs), *kept.cut.inputs]
            self._of_batches[batch_id] = {id_in_batch(batch_id, named): named for named in inputs}
        return self._of_batches[batch_id]

    def _input_of(self, field: str, reference: str, job_id: str, part: int) -> Input:
        job = self._context.find_job(job_id)
        inputs = job.plan.all_inputs[part : part + 1] if job else []
        if job is None or not inputs or inputs[0].is_pending:
            cause = (
                f"{job_id} does not have it" if job else "its job or batch no longer has it, or is on another server"
            )
            message = f"`{field}` names an earlier input, but {cause}. Put the file itself in its place."
            raise InvalidRequest(field, message, "file_not_found")
        self.names[reference] = job.plan.name_of_input(part) or ""
        return inputs[0].model_copy(update={"need": None})

    def store_uploads(self) -> list[str]:
        """Stores the uploads that the request uses, and returns their keys in the storage."""
        used = {reference: content for reference, content in self.found.items() if reference in self._uploads}
        for reference, content in used.items():
            self._uploads[reference].store(self._context, content)
        self._body.files.close()
        return [content.item.key for content in used.values()]

    def _id(self, field: str, value: Any) -> str:
        while isinstance(value, dict) and len(value) == 1 and value.keys() <= WRAPPERS:
            (value,) = value.values()
        if isinstance(value, str) and value[:5].lower() == "data:":
            value = self._from_data_url(field, value)
        if isinstance(value, Upload):
            if self._uploads.setdefault(reference := f"sha256:{value.sha256}", value) is not value:
                value.close()
            return reference
        if isinstance(value, str) and re.fullmatch(f"{FILE_ID}|{JOB_ID}|{INPUT_ID}", value):
            return value
        raise InvalidRequest(
            field, f"`{field}` must be {REFERENCE_FORMS}. The server fetches no URL and reads no path."
        )

    def _from_data_url(self, field: str, url: str) -> Upload:
        header, _, text = url.partition(",")
        try:
            if not header.lower().endswith(";base64"):
                raise ValueError("it does not say so")
            text = "".join(text.split()).rstrip("=")
            data = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
        except ValueError as error:
            raise InvalidRequest(field, f"The `data:` URL in `{field}` must be base64: {error}.") from error
        if len(self._uploads) >= MAX_UPLOADS:
            raise InvalidRequest(field, f"A request may hold {MAX_UPLOADS} inputs. Upload the others to /v1/files.")
        upload = self._body.new_upload("")
        upload.write(data)
        return upload


def _as_list(value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [value]
    # The list is cut short because each item may cost a temporary file. No field takes as many as are kept.
    return [item for item in values[:100] if item is not None]
