"""Every error leaves in one envelope."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from jobs.errors import DamagedObject, InvalidRequest, ServiceError

log = logging.getLogger(__name__)


class ErrorDetail(BaseModel):
    message: str
    type: str
    code: str
    param: str | None


class ErrorReply(BaseModel):
    error: ErrorDetail


class ApiError(Exception):
    def __init__(
        self, status: int, code: str, message: str, param: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.param = param
        self.headers = headers or {}

    def reply(self, **extra: object) -> JSONResponse:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        detail = ErrorDetail(message=str(self), type=kind, code=self.code, param=self.param)
        # The openai SDK repeats a 409 or a 5xx unless told not to.
        headers = {"x-should-retry": "true" if self.status == 503 else "false", **self.headers}
        return JSONResponse({"error": detail.model_dump(), **extra}, self.status, headers)


def install_error_handlers(app: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> JSONResponse:
        return _as_api_error(error).reply()

    for kind in (
        ApiError,
        InvalidRequest,
        RequestValidationError,
        HTTPException,
        ServiceError,
        DamagedObject,
        Exception,
    ):
        app.add_exception_handler(kind, handle)


def _as_api_error(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case InvalidRequest():
            return ApiError(400, error.code, str(error), error.param)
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
        case DamagedObject():
            log.error("%s", error)
            return ApiError(500, "storage_damaged", str(error))
        case _:
            return ApiError(500, "internal_error", "The server failed. Its log has the cause.")
