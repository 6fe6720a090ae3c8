"""Who may call the API: with keys, whoever has one; without, whoever is on this machine."""

import ipaddress
import secrets
from typing import Annotated

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from jobs.api.context import UseContext
from jobs.api.errors import ApiError
from jobs.errors import ConfigurationError
from jobs.settings import Settings


async def require_key(
    context: UseContext, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
) -> None:
    keys = context.services.settings.accepted_keys
    given = bearer.credentials.encode() if bearer else b""
    if keys and not any(secrets.compare_digest(given, key.encode()) for key in keys):
        message = "Send an API key as `Authorization: Bearer KEY`. The command line reads it from LONGTAKE_API_KEY."
        raise ApiError(401, "invalid_api_key", message, headers={"WWW-Authenticate": "Bearer"})


def check_bind_address(settings: Settings, host: str) -> None:
    try:
        loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        loopback = host == "localhost"
    if not loopback and not settings.accepted_keys:
        raise ConfigurationError(f"Set LONGTAKE_API_KEYS to serve on {host}. Without keys, only loopback is allowed.")
