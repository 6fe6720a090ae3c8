"""Reads a request for a video from JSON or from a form."""

import json
from collections.abc import AsyncGenerator
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Depends, Request
from starlette.formparsers import MultiPartException, MultiPartParser

from jobs.api.errors import ApiError
from jobs.errors import InvalidRequest
from jobs.spec import TimelineEntry, VideoRequest, parse_request

MAX_BODY_BYTES = 4 << 20
JSON_IN_FORMS = ("timeline", "metadata")
# In a form, any other field that is empty counts as left out.
MAY_BE_EMPTY = ("prompt", "negative_prompt")


async def _read_request(request: Request) -> VideoRequest:
    body = await _read_body(request)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        return parse_request(_form_fields(await _multipart_pairs(request, body)))
    # `curl -d` labels JSON as a form.
    if media_type == "application/x-www-form-urlencoded" and not body.lstrip().startswith(b"{"):
        try:
            pairs = parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=100)
        except ValueError as error:
            raise InvalidRequest(None, f"The form cannot be read as UTF-8: {error}.", "invalid_body") from error
        return parse_request(_form_fields(pairs))
    fields = _parse_json(body, None)
    if not isinstance(fields, dict):
        raise InvalidRequest(None, 'The body must be a JSON object, such as {"prompt": "..."}.', "invalid_body")
    return parse_request(fields)


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise ApiError(413, "body_too_large", f"The body must be at most {MAX_BODY_BYTES} bytes.")
    return bytes(body)


async def _multipart_pairs(request: Request, body: bytes) -> list[tuple[str, Any]]:
    async def stream() -> AsyncGenerator[bytes]:
        yield body

    try:
        form = await MultiPartParser(request.headers, stream(), max_part_size=MAX_BODY_BYTES).parse()
    except (MultiPartException, ValueError) as error:
        raise InvalidRequest(None, f"The multipart form cannot be read: {error}", "invalid_body") from error
    # No field takes a file yet. Kept as it is, one gets a refusal that names its field.
    await form.close()
    return form.multi_items()


def _form_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields and name in VideoRequest.model_fields:
            raise InvalidRequest(name, f"`{name}` is given twice.")
        if value == "" and name not in MAY_BE_EMPTY:
            value = None
        fields[name] = _parse_json(value, name) if name in JSON_IN_FORMS and isinstance(value, str) else value
    return fields


def _parse_json(text: str | bytes, param: str | None) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        what = f"In a form, `{param}` must be a JSON string" if param else "The body must be JSON, or a form"
        raise InvalidRequest(param, f"{what}: {error}.", "invalid_body") from error


def _request_body_schema() -> dict[str, Any]:
    schema = VideoRequest.model_json_schema()
    del schema["$defs"]
    schema["properties"]["timeline"]["items"] = TimelineEntry.model_json_schema()
    content = {kind: {"schema": schema} for kind in ("application/json", "multipart/form-data")}
    return {"requestBody": {"required": True, "content": content}}


RequestBody = Annotated[VideoRequest, Depends(_read_request)]
REQUEST_BODY_SCHEMA = _request_body_schema()
