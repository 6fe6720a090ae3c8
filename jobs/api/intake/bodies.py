"""Reads a request's fields from JSON or from a form."""

import json
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from jobs.api.context import UseContext
from jobs.api.errors import ApiError
from jobs.api.intake.multipart import MultipartReader
from jobs.api.intake.spool import MAX_BODY_BYTES, TextSpool, too_much_text
from jobs.api.intake.uploads import Upload
from jobs.api.turns import use_line_for_bodies
from jobs.errors import InvalidRequest
from jobs.ledger.objects import evidence
from jobs.planning.batch.changes import Redo
from jobs.planning.batch.request import BatchRequest
from jobs.planning.fields import Shape, fields_of
from jobs.planning.film.request import FilmRequest
from jobs.planning.json_text import check_containers
from jobs.planning.request import BranchRequest, VideoRequest
from jobs.planning.schedule import ScheduleRequest

# A body is read before its route parses it, so a field's name must have the same shape in every kind of request.
_FIELDS = [
    each
    for kind in (VideoRequest, BranchRequest, BatchRequest, ScheduleRequest, FilmRequest, Redo)
    for each in fields_of(kind).values()
]
# No request model has `video`, `file`, `attachments`, `captions` or `extra_params`. Their routes remove them first.
_INPUTS = [*(each.name for each in _FIELDS if each.holds_inputs), "video"]
_FILES = [*_INPUTS, "file"]
_JSON = {each.name for each in _FIELDS if each.shape in (Shape.JSON, Shape.TIMED_INPUTS)}
_JSON |= {"attachments", "captions", "extra_params", "ids"}
_JSON_OR_TEXT = {*_INPUTS, *(each.name for each in _FIELDS if each.shape == Shape.NAME_AND_SCALE)}
_LISTS_OF_OBJECTS = {each.name for each in _FIELDS if each.is_list and each.model}
_REPEATABLE = {*_FILES, *_JSON_OR_TEXT, *_LISTS_OF_OBJECTS}
_MAY_BE_EMPTY = {each.name for each in _FIELDS if each.may_be_empty}


@dataclass
class Body:
    scratch: Path
    fields: dict[str, Any] = field(default_factory=dict)
    files: ExitStack = field(default_factory=ExitStack)
    uploads: list[Upload] = field(default_factory=list)

    def new_upload(self, filename: str) -> Upload:
        self.uploads.append(upload := Upload(self.scratch, filename))
        self.files.callback(upload.close)
        return upload


async def _read_body(request: Request, context: UseContext) -> AsyncIterator[Body]:
    body, content_type = Body(context.scratch), request.headers.get("content-type", "")
    media_type = content_type.partition(";")[0].strip().lower()
    use_line_for_bodies()
    with body.files:
        body.files.callback((text := TextSpool(context.scratch)).close)
        if media_type == "multipart/form-data":
            reader = MultipartReader(content_type, body.new_upload, text)
            limit = context.services.settings.max_upload_bytes
            advice = "The operator can raise LONGTAKE_MAX_UPLOAD_BYTES."
            too_large = ApiError(413, "body_too_large", f"The body must be at most {limit} bytes. {advice}")
            async for chunk in _bounded(request, limit, too_large):
                await run_in_threadpool(reader.write, chunk)
            body.fields = await run_in_threadpool(lambda: _form_fields(reader.pairs()))
        else:
            async for chunk in _bounded(request, MAX_BODY_BYTES, too_much_text()):
                text.write(chunk)
            body.fields = await run_in_threadpool(lambda: _text_fields(text.read(), media_type))
        try:
            yield body
        finally:
            # An upload is stored before its rows, and the request may have failed in between.
            if keys := [upload.stored_as for upload in body.uploads if upload.stored_as]:
                context.errands.add(partial(evidence.discard, context.services.db, keys))


async def _bounded(request: Request, limit: int, too_large: ApiError) -> AsyncIterator[bytes]:
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    try:
        async for chunk in request.stream():
            if (limit := limit - len(chunk)) < 0:
                raise too_large
            yield chunk
    except ClientDisconnect:
        raise InvalidRequest(None, "The body is cut off.", "invalid_body") from None


def _text_fields(text: bytes, media_type: str) -> dict[str, Any]:
    # `curl -d` labels any body as a form, so a body that starts like JSON is read as JSON.
    if media_type == "application/x-www-form-urlencoded" and not text.lstrip().startswith(b"{"):
        try:
            pairs = parse_qsl(text.decode(), keep_blank_values=True, errors="strict", max_num_fields=100)
        except ValueError as error:
            raise InvalidRequest(None, f"The form cannot be read as UTF-8: {error}.", "invalid_body") from error
        return _form_fields(pairs)
    fields = _parse_json(text or b"{}", None)
    if not isinstance(fields, dict):
        raise InvalidRequest(None, 'The body must be a JSON object, such as {"prompt": "..."}.', "invalid_body")
    return fields


def _form_fields(pairs: Iterable[tuple[str, str | Upload]]) -> dict[str, Any]:
    """A name that is repeated, or ends in `[]`, gives a list. `name[key]` gives an object, as SDKs write one."""
    grouped: dict[str, list[Any]] = {}
    for full_name, value in pairs:
        if len(full_name) > 200:
            raise InvalidRequest(None, "A field's name must be at most 200 characters.", "invalid_body")
        name, key = re.fullmatch(r"(.*?)(?:\[\d*\])?(?:\[(\w+)\])?", full_name, re.DOTALL).groups()  # type: ignore[union-attr]
        values = grouped.setdefault(name, [])
        if isinstance(value, Upload) and name not in _FILES:
            raise InvalidRequest(name, f"`{name}` takes no file. The fields for one are: {', '.join(_FILES)}.")
        if key is None:
            values.append(_form_value(name, value))
        elif values and isinstance(values[-1], dict) and key not in values[-1]:
            values[-1][key] = value
        else:
            values.append({key: value})
    for name, values in grouped.items():
        if len(values) > 1 and name not in _REPEATABLE:
            raise InvalidRequest(name[:100], f"`{name[:100]}` is given twice.")
    for name in grouped.keys() & _LISTS_OF_OBJECTS:
        # The objects were sent one by one, and they are a list even if there is only one of them.
        if isinstance(grouped[name][0], dict | str):
            grouped[name] = [grouped[name]]
    return {name: values[0] if len(values) == 1 else values for name, values in grouped.items()}


def _form_value(name: str, value: str | Upload) -> Any:
    if isinstance(value, Upload):
        # A browser sends a file input that was left empty as a file without a name.
        return value if value.size or value.filename else None
    if value == "" and name not in _MAY_BE_EMPTY:
        return None
    is_json = name in _JSON or (name in _JSON_OR_TEXT and value.lstrip()[:1] in ("{", "["))
    return _parse_json(value, name) if is_json else value


def _parse_json(text: str | bytes, param: str | None) -> Any:
    try:
        text = text if isinstance(text, str) else text.decode(json.detect_encoding(text), "surrogatepass")
        check_containers(text, param)
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        what = f"In a form, `{param}` must be a JSON string" if param else "The body must be JSON, or a form"
        raise InvalidRequest(param, f"{what}: {error}.", "invalid_body") from error


def body_schema(kind: type[BaseModel], **renamed: str) -> dict[str, Any]:
    """Describes a request for OpenAPI. FastAPI cannot do so for a route that reads its own body."""
    schema = kind.model_json_schema()
    schema.pop("$defs", None)
    if "cast" in schema["properties"]:
        schema["properties"]["cast"] = {"type": "object", "description": schema["properties"]["cast"]["description"]}
    properties = schema["properties"] = {renamed.get(name, name): value for name, value in schema["properties"].items()}
    # A reference to a nested model would lead nowhere in the OpenAPI document, so each is written out in place.
    for name, described in fields_of(kind).items():
        if described.model is None:
            continue
        if described.is_list:
            inline = {"type": "array", "items": described.model.model_json_schema()}
        elif described.shape == Shape.NAME_AND_SCALE:
            inline = described.model.model_json_schema()
        else:
            inline = {"type": "object"}
        properties[name] = inline | {"description": properties[name]["description"]}
    content = {media_type: {"schema": schema} for media_type in ("application/json", "multipart/form-data")}
    return {"requestBody": {"required": True, "content": content}}


UseBody = Annotated[Body, Depends(_read_body)]
