"""Decides who may call the API: anyone with a key if there are keys, and otherwise anyone on this machine.

The check is a middleware, so that every route is protected unless this module exempts it, and so that the body of a
refused request is never read. It also refuses every path that holds the id of another owner's job, batch, file or
schedule. A route finds what a body names through its `Context`, which knows only what the caller may see.
"""

import base64
import binascii
import re
import secrets
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from jobs.addresses import foreign_header, is_loopback
from jobs.api.callers import NOBODY, OPERATOR, Caller, not_found
from jobs.api.errors import ApiError, as_api_error
from jobs.api.links import check_link, is_link
from jobs.api.shared_reads import SharedRead
from jobs.errors import ConfigurationError, ServiceError
from jobs.ledger.owners import keys
from jobs.ledger.owners.terms import OWNED, owners_of
from jobs.runtime.background import repeat
from jobs.runtime.services import Services
from jobs.settings import Settings

OPEN_PATHS = ("/", "/healthz", "/readyz")
STATIC_PATH = "/static"
MONITORED_PATHS = ("/v1/demand", "/metrics")
# A browser cannot send a bearer key when it opens a page, so these paths also accept a key as the password of Basic
# authentication. No other route does, because a browser adds that password to requests from any web page.
REFERENCE_PATHS = ("/docs", "/openapi.json")

_OWNED_ID = re.compile(rf"(?<=/)({'|'.join(OWNED)})_[0-9a-f]{{32}}(?![^/])")


class Access:
    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app = app
        self._db = services.db
        self._settings = services.settings
        self._operators_keys = services.settings.accepted_keys
        self._keys = SharedRead(partial(keys.keys_with_secrets, self._db))
        self._owners = SharedRead(partial(owners_of, self._db))
        self._needs_key = bool(self._operators_keys)
        if not self._needs_key:
            self._look_for_keys()
            repeat("keys", self._look_for_keys, services.settings.reconcile_seconds)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            await self._serve(scope, receive, send)
        elif scope["type"] == "websocket":
            # No route speaks WebSocket, and the checks below do not cover it. A close before the accept is a 403.
            await send({"type": "websocket.close"})
        else:
            raise ValueError(f"The API does not serve connections of the type {scope['type']!r}.")

    def _look_for_keys(self) -> None:
        """Once a key has been made, the database holds a team's work, and no change of the settings opens it."""
        self._needs_key = self._needs_key or keys.any_key_was_made(self._db)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        try:
            request.state.caller = await self._caller_of(request)
        except (ApiError, ServiceError) as refusal:
            await as_api_error(refusal).reply()(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _caller_of(self, request: Request) -> Caller:
        path = request.scope["path"]
        if not self._needs_key:
            _check_local(request, self._settings)
            return OPERATOR
        if path in OPEN_PATHS or path.startswith(f"{STATIC_PATH}/"):
            return NOBODY
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic" and path in REFERENCE_PATHS:
            scheme, given = "bearer", _password_of(given)
        given = given.strip() if scheme.lower() == "bearer" else ""
        for key in self._operators_keys:
            if secrets.compare_digest(given.encode("latin-1"), key.encode()):
                return replace(OPERATOR, operators_key=key)
        if caller := await self._look_up(request, given):
            if caller.is_monitor and path not in MONITORED_PATHS:
                raise ApiError(403, "monitor_only", f"A monitor's key may read only {' and '.join(MONITORED_PATHS)}.")
            await self._check_ids_in(path, caller)
            return caller
        if path in REFERENCE_PATHS:
            raise _no_key("Give an API key as the password, with any user name.", 'Basic realm="Longtake"')
        advice = "Send an API key as `Authorization: Bearer KEY`. The command line reads it from LONGTAKE_API_KEY."
        raise _no_key(f"This key is unknown, or was withdrawn. {advice}" if given else advice, "Bearer")

    async def _look_up(self, request: Request, given: str) -> Caller | None:
        """Nothing is cached, so that a withdrawal holds at once in every process."""
        if given.startswith(keys.PREFIX) and (key := await self._keys.answer(given)):
            return Caller.with_key(key)
        if is_link(request):
            return await run_in_threadpool(check_link, request, self._operators_keys, self._db)
        return None

    async def _check_ids_in(self, path: str, caller: Caller) -> None:
        for named in () if caller.is_admin else _OWNED_ID.finditer(path):
            if not caller.sees(await self._owners.answer(named[0])):
                raise not_found(named[0], named[1])


def check_bind_address(settings: Settings, host: str) -> None:
    if not is_loopback(host) and not settings.accepted_keys:
        raise ConfigurationError(f"Set LONGTAKE_API_KEYS to serve on {host}. Without keys, only loopback is allowed.")


def describe_access(schema: dict[str, Any]) -> dict[str, Any]:
    """Adds the need for a key to the OpenAPI schema, because FastAPI cannot infer it from a middleware."""
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in schema["paths"].items():
        for operation in operations.values() if path not in OPEN_PATHS else ():
            operation["security"] = [{"key": []}]
    return schema


def _check_local(request: Request, settings: Settings) -> None:
    origin = request.headers.get("origin")
    if header := foreign_header(request.headers.get("host"), None if origin in settings.allowed_origins else origin):
        message = f"Without LONGTAKE_API_KEYS only this machine is served, and the `{header}` header names another."
        raise ApiError(403, f"foreign_{header.lower()}", message)


def _no_key(advice: str, challenge: str) -> ApiError:
    return ApiError(401, "invalid_api_key", advice, headers={"WWW-Authenticate": challenge})


def _password_of(credentials: str) -> str:
    try:
        return base64.b64decode(credentials.encode("latin-1")).decode("latin-1").partition(":")[2]
    except binascii.Error:
        return ""
