"""Flower, on the same broker."""

import os
from typing import Any

from flower.api import BaseApiHandler
from flower.views import BaseHandler
from flower.views.monitor import Metrics
from tornado.web import HTTPError, authenticated

from jobs.addresses import foreign_header, is_loopback
from jobs.errors import ConfigurationError
from jobs.settings import Settings
from jobs.tasks.app import make_app

USER = "longtake"


def run_flower(settings: Settings, host: str, port: int) -> None:
    """Whoever reaches Flower can cancel any job, and stop any worker."""
    if settings.flower_password:
        # The password is not passed as a flag, because any user can read a command line.
        os.environ["FLOWER_BASIC_AUTH"] = f"{USER}:{settings.flower_password}"
        Metrics.get = authenticated(Metrics.get)
    elif is_loopback(host):
        # This replaces Flower's own check of its API, which without a password turns the Terminate button off.
        BaseHandler.prepare = BaseApiHandler.prepare = _refuse_web_pages
    else:
        raise ConfigurationError(
            f"Set LONGTAKE_FLOWER_PASSWORD to serve on {host}. Without it, only loopback is allowed."
        )
    make_app(settings).start(["flower", f"--address={host}", f"--port={port}"])


def _refuse_web_pages(handler: Any) -> None:
    if foreign_header(handler.request.headers.get("Host"), handler.request.headers.get("Origin")):
        raise HTTPError(403)
