"""Turns every error into a JSON reply of the same shape."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from jobs.errors import (
    DamagedObject,
    DatabaseBehind,
    DiskFault,
    InvalidBatch,
    InvalidRequest,
    JobDeleted,
    PlanTooNew,
    Problem,
    QueueFull,
    QuotaExceeded,
    ServiceError,
    full_disk_behind,
)

_STATUSES = dict.fromkeys(("input_too_large", "body_too_large"), 413)
_STATUSES |= dict.fromkeys(("name_taken", "batch_changed", "schedule_changed", "pruned"), 409)

log = logging.getLogger(__name__)


class ErrorDetail(BaseModel):
    message: str
    type: str
    code: str
    param: str | None
    # This is set only when a batch has bad rows.
    problems: list[Problem] | None = None
    default: str | None = Field(None, description="The field of `defaults` that has caused all the `problems`")
    entry: int | None = Field(None, description="The entry at fault, from 1, if `param` is a list")


class ErrorReply(BaseModel):
    error: ErrorDetail


class _AsciiResponse(JSONResponse):
    """Escapes everything outside ASCII, because an error may quote text that is not valid Unicode."""

    def render(self, content: object) -> bytes:
        return json.dumps(content).encode()


class ApiError(Exception):
    def __init__(
        self, status: int, code: str, message: str, param: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.param = param
        self.headers = headers or {}
        self.details: dict[str, Any] = {}

    def reply(self, **extra: object) -> JSONResponse:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        detail = ErrorDetail(message=str(self), type=kind, code=self.code, param=self.param, **self.details)
        # The openai SDK repeats a 409 or a 5xx unless told not to.
        headers = {"x-should-retry": "true" if self.status in (429, 503) else "false", **self.headers}
        return _AsciiResponse({"error": detail.model_dump(exclude_defaults=True), **extra}, self.status, headers)


def install_error_handlers(app: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> JSONResponse:
        return as_api_error(error).reply()

    for kind in (
        ApiError,
        InvalidRequest,
        QueueFull,
        PlanTooNew,
        RequestValidationError,
        HTTPException,
        ServiceError,
        DatabaseBehind,
        DamagedObject,
        Exception,
    ):
        app.add_exception_handler(kind, handle)


def as_api_error(error: Exception) -> ApiError:
    if not isinstance(error, ServiceError) and (cause := full_disk_behind(error)):
        error = DiskFault("API", cause)
    match error:
        case ApiError():
            return error
        case InvalidRequest():
            status = 404 if isinstance(error, JobDeleted) else _STATUSES.get(error.code, 400)
            refusal = ApiError(status, error.code, str(error), error.param)
            refusal.details = {"entry": error.entry}
            if isinstance(error, InvalidBatch):
                refusal.details = {"problems": error.problems, "default": error.default}
            return refusal
        case QuotaExceeded():
            headers = {"Retry-After": str(error.seconds)} if error.seconds else {}
            # The openai SDK would try again within a minute, whatever the header says.
            headers |= {} if error.seconds and error.seconds <= 60 else {"x-should-retry": "false"}
            return ApiError(429, "quota_exceeded", str(error), error.quota, headers)
        case QueueFull():
            return ApiError(429, "queue_full", str(error), headers={"Retry-After": "30"})
        case PlanTooNew():
            # During a rolling upgrade, the next try may reach an API process that knows the plan.
            return ApiError(503, "server_outdated", str(error), headers={"Retry-After": "2"})
        case RequestValidationError():
            problem = error.errors()[0]
            param = str(problem["loc"][-1])
            return ApiError(400, "invalid_value", f"`{param}`: {problem['msg']}.", param)
        case HTTPException():
            return ApiError(
                error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, None, error.headers
            )
        case ServiceError():
            log.warning("%s", error)
            return ApiError(503, "service_unavailable", str(error), headers={"Retry-After": "2"})
        case DatabaseBehind():
            return ApiError(
                503, "database_behind", str(error), headers={"Retry-After": "60", "x-should-retry": "false"}
            )
        case DamagedObject():
            log.error("%s", error)
            return ApiError(500, "storage_damaged", str(error))
        case _:
            return ApiError(500, "internal_error", "The server failed. Its log has the cause.")
