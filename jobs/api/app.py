"""Puts the API together, and serves it."""

import gc
import resource
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib.metadata import version
from urllib.parse import urlsplit

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware

from jobs.api.access import Access, describe_access
from jobs.api.content.previews import Previews
from jobs.api.context import Context
from jobs.api.dashboard import mount_dashboard
from jobs.api.errors import ErrorReply, install_error_handlers
from jobs.api.journal import Journal
from jobs.api.links import prepare_links
from jobs.api.parameters import refuse_near_misses
from jobs.api.polls import Polls
from jobs.api.rooms import Rooms
from jobs.api.routes import (
    batches,
    branches,
    content,
    demand,
    events,
    files,
    films,
    health,
    keys,
    listing,
    metrics,
    models,
    owners,
    revisions,
    schedules,
    shots,
    stills,
    storage,
    takes,
    usage,
    videos,
    webhooks,
    workers,
)
from jobs.api.streams import Hub
from jobs.api.turns import Turns, is_huge_turn, take_turn_if_large
from jobs.errors import ConfigurationError
from jobs.runtime.background import Errands, repeat
from jobs.runtime.reserve import fill_reserve
from jobs.runtime.scratch import scratch_folder
from jobs.runtime.services import Services
from jobs.tasks.dispatch import Dispatcher

# A page of another origin may read these besides the usual ones.
_EXPOSED_HEADERS = (
    *("Accept-Ranges", "Content-Disposition", "Content-Range", "ETag", "Location", "Retry-After"),
    *("openai-poll-after-ms", "x-should-retry", "x-video-id"),
)
MOST_OPEN_FILES = 65_536


def create_app(services: Services, is_stopping: Callable[[], bool]) -> FastAPI:
    settings = services.settings
    if settings.default_model and settings.default_model not in services.catalog:
        raise ConfigurationError(f"LONGTAKE_DEFAULT_MODEL must be one of: {', '.join(services.catalog)}.")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with scratch_folder(settings.data_dir) as scratch:
            previews, dispatcher = Previews(scratch / "previews"), Dispatcher(settings, services.db)
            context = Context(
                services,
                dispatcher,
                Errands(),
                scratch,
                previews,
                Polls(services),
                Rooms(),
                Hub(services.db, is_stopping),
                Journal(services),
            )
            app.state.context = context
            repeat("previews", previews.sweep, 30)
            repeat("reserve", partial(fill_reserve, settings), 30)
            yield
            context.errands.close(seconds=2)
            context.journal.close()

    app = FastAPI(title="Longtake", version=version("longtake"), lifespan=lifespan, redoc_url=None)
    install_error_handlers(app)
    services.db.before_large_read = take_turn_if_large
    services.db.close_after_use_while(is_huge_turn)
    app.add_middleware(Turns)
    app.add_middleware(Access, services=services)
    if origins := settings.allowed_origins:
        # This is added last and so comes first, because a browser sends no key with its preflight.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            expose_headers=_EXPOSED_HEADERS,
            allow_methods=["*"],
            allow_headers=["*"],
        )
    prepare_links(settings.accepted_keys)
    of_jobs = (videos, listing, events, branches, takes, content, films, stills, files)
    of_the_farm = (models, workers, demand, keys, owners, usage, storage)
    for routes in (*of_jobs, batches, shots, revisions, schedules, webhooks, *of_the_farm):
        app.include_router(
            routes.router,
            prefix="/v1",
            dependencies=[Depends(refuse_near_misses)],
            responses={"4XX": {"model": ErrorReply}},
        )
    app.include_router(health.router)
    app.include_router(metrics.router)
    mount_dashboard(app, _storage_origin(services) if settings.redirect_to_storage else None)
    make_schema = app.openapi
    app.openapi = lambda: describe_access(make_schema())  # type: ignore[method-assign]
    return app


def _storage_origin(services: Services) -> str:
    url = urlsplit(services.store.presigned_url("any", 1, "", ""))
    return f"{url.scheme}://{url.netloc}"


def serve(services: Services, host: str, port: int) -> None:
    # The streams end themselves at a shutdown, which would otherwise wait for them.
    app = create_app(services, is_stopping=lambda: server.should_exit)
    config = uvicorn.Config(app, host=host, port=port, access_log=False, log_config=None, timeout_graceful_shutdown=5)
    server: uvicorn.Server = uvicorn.Server(config)
    # Each stream holds a socket, and a process usually starts with a limit of 1,024.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, MOST_OPEN_FILES)), hard))
    # Otherwise the garbage collector scans every imported object again and again while a large batch is planned.
    gc.freeze()
    gc.set_threshold(20_000)
    # A poll gives up the interpreter for each call to the database, and would wait 5 ms each time behind a busy thread.
    sys.setswitchinterval(0.0005)
    with suppress(KeyboardInterrupt):
        server.run()
    if not server.started:
        sys.exit(1)
