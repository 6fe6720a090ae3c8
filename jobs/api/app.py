"""Puts the API together, and serves it."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI

from jobs.api.access import Access, describe_access
from jobs.api.context import Context
from jobs.api.dashboard import mount_dashboard
from jobs.api.errors import ErrorReply, install_error_handlers
from jobs.api.links import prepare_links
from jobs.api.parameters import refuse_near_misses
from jobs.api.polls import Polls
from jobs.api.previews import Previews
from jobs.api.rooms import Rooms
from jobs.api.routes import (
    batches,
    branches,
    content,
    files,
    films,
    health,
    lookup,
    metrics,
    models,
    revisions,
    schedules,
    segments,
    takes,
    videos,
    webhooks,
    workers,
)
from jobs.api.turns import Turns, is_huge_turn, take_turn_if_large
from jobs.errors import ConfigurationError
from jobs.runtime.background import Errands, repeat
from jobs.runtime.reserve import fill_reserve
from jobs.runtime.scratch import scratch_folder
from jobs.runtime.services import Services
from jobs.tasks.dispatch import Dispatcher


def create_app(services: Services) -> FastAPI:
    settings = services.settings
    if settings.default_model and settings.default_model not in services.catalog:
        raise ConfigurationError(f"LONGTAKE_DEFAULT_MODEL must be one of: {', '.join(services.catalog)}.")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with scratch_folder(settings.data_dir) as scratch:
            previews, dispatcher = Previews(scratch / "previews"), Dispatcher(settings, services.db)
            context = Context(services, dispatcher, Errands(), scratch, previews, Polls(services), Rooms())
            app.state.context = context
            repeat("previews", previews.sweep, 30)
            repeat("reserve", partial(fill_reserve, settings), 30)
            yield
            context.errands.close(seconds=2)

    app = FastAPI(title="Longtake", version=version("longtake"), lifespan=lifespan, redoc_url=None)
    install_error_handlers(app)
    services.db.before_large_read = take_turn_if_large
    services.db.close_after_use_while(is_huge_turn)
    app.add_middleware(Turns)
    app.add_middleware(Access, settings=settings)
    prepare_links(settings.accepted_keys)
    of_jobs = (videos, branches, takes, content, segments, films, files, lookup)
    for resource in (*of_jobs, batches, revisions, schedules, webhooks, models, workers):
        app.include_router(
            resource.router,
            prefix="/v1",
            dependencies=[Depends(refuse_near_misses)],
            responses={"4XX": {"model": ErrorReply}},
        )
    app.include_router(health.router)
    app.include_router(metrics.router)
    mount_dashboard(app)
    make_schema = app.openapi
    app.openapi = lambda: describe_access(make_schema())  # type: ignore[method-assign]
    return app


def serve(services: Services, host: str, port: int) -> None:
    app = create_app(services)
    # Otherwise the garbage collector scans every imported object again and again while a large batch is planned.
    gc.freeze()
    gc.set_threshold(20_000)
    # A poll gives up the interpreter for each call to the database, and would wait 5 ms each time behind a busy thread.
    sys.setswitchinterval(0.0005)
    uvicorn.run(app, host=host, port=port, access_log=False, log_config=None, timeout_graceful_shutdown=5)
