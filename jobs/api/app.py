"""Puts the API together, and serves it."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI

from jobs.api import batches, branches, content, files, health, models, schedules, videos, workers
from jobs.api.access import check_bind_address, require_key
from jobs.api.context import Context
from jobs.api.errors import ErrorReply, install_error_handlers
from jobs.attempt.scratch import scratch_folder
from jobs.attempt.services import Services
from jobs.errors import ConfigurationError
from jobs.tasks.background import Errands
from jobs.tasks.dispatch import Dispatcher


def create_app(services: Services) -> FastAPI:
    settings = services.settings
    if settings.default_model and settings.default_model not in services.catalog:
        raise ConfigurationError(f"LONGTAKE_DEFAULT_MODEL must be one of: {', '.join(services.catalog)}.")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with scratch_folder(settings.data_dir) as scratch:
            context = app.state.context = Context(services, Dispatcher(settings, services.db), Errands(), scratch)
            yield
            context.errands.close(seconds=2)

    app = FastAPI(title="Longtake", version=version("longtake"), lifespan=lifespan, redoc_url=None)
    install_error_handlers(app)
    app.include_router(health.router)
    for resource in (videos, branches, content, files, batches, schedules, models, workers):
        app.include_router(
            resource.router, prefix="/v1", dependencies=[Depends(require_key)], responses={"4XX": {"model": ErrorReply}}
        )
    return app


def serve(services: Services, host: str, port: int) -> None:
    check_bind_address(services.settings, host)
    app = create_app(services)
    services.wait_for_schema()
    # Or the collector scans all that was imported, and a large batch's plans, again and again while they are made.
    gc.freeze()
    gc.set_threshold(20_000)
    uvicorn.run(app, host=host, port=port, access_log=False, timeout_graceful_shutdown=5)
