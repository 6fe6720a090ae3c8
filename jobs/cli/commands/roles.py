"""Commands that run a part of the system, or all of it."""

import logging
import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from jobs.catalog.entries import find_model
from jobs.catalog.reading import load_catalog
from jobs.cli.display.output import say
from jobs.cli.local.downloads import download_models
from jobs.cli.local.machine import LOOPBACK
from jobs.cli.local.prepare import migrate_all
from jobs.cli.local.stack import Stack, read_stack_info
from jobs.errors import ConfigurationError, describe
from jobs.gpu.machine import has_nvidia_card
from jobs.logs import set_up_logging
from jobs.settings import Settings, load_settings

if TYPE_CHECKING:
    from jobs.runtime.services import Services

Port = Annotated[int, Option(min=1, max=65535)]
Models = Annotated[list[str] | None, Option("--model", help="A model to serve. May be repeated.")]
Gpus = Annotated[
    int | None, Option(min=1, max=64, help="How many GPUs a worker puts on each segment. Default: LONGTAKE_GPUS, or 1.")
]
PricePerHour = Annotated[
    float | None, Option(metavar="PRICE", help="What a worker costs, so that jobs and the usage show a cost.")
]

log = logging.getLogger(__name__)


def up(
    port: Port = 8000,
    workers: Annotated[int | None, Option(min=0, help="Default: enough for all GPUs, or one on the CPU.")] = None,
    models: Models = None,
    gpus: Gpus = None,
) -> None:
    """Run the whole stack on this machine, until Ctrl-C. Serves the demo model unless told otherwise."""
    _set_gpus(gpus)
    settings = load_settings()
    catalog = load_catalog(settings.models)
    entries = [find_model(catalog, model_id) for model_id in models or [settings.default_model or "demo"]]
    with Stack(settings) as stack:
        info = stack.start_all([entry.id for entry in entries], workers, port)
        for entry in entries:
            say(f"{entry.id}: {entry.description}", style="dim")
        say(f"Longtake is up at {info.url}: the dashboard, and the API with its reference at /docs", style="green")
        say(f"Data and logs are in {settings.data_dir}. Ctrl-C stops it; unfinished jobs go on at the next start.")
        with suppress(KeyboardInterrupt):
            while True:
                stack.supervise()
                time.sleep(0.5)
        say("Stopping.")


def pull(
    model: Annotated[str, Argument(help="A model of the catalog, such as ltx.")],
    anyway: Annotated[bool, Option("--anyway", help="Download it even if this machine cannot run it.")] = False,
) -> None:
    """Check that this machine can run a model, download it ahead of time, and print its folder."""
    # A machine without a card may well be filling a cache for others, so it only gets warnings.
    settings = load_settings().model_copy(update={"gpus": 1})
    print(*download_models(settings, [model], checked=has_nvidia_card() and not anyway))


def migrate() -> None:
    """Create or upgrade the database's schema, and create the storage's folder or bucket."""
    migrate_all(load_settings(), adopt_store=True)
    say("The database and the storage are ready.")


def api(host: str = LOOPBACK, port: Port = 8000) -> None:
    """Serve the REST API and the dashboard."""
    from jobs.api.access import check_bind_address
    from jobs.api.app import serve

    check_bind_address(load_settings(), host)
    serve(_services(), host, port)


def worker(
    models: Models = None,
    control: Annotated[bool, Option("--control", help="Assemble videos and reconcile; needs no GPU.")] = False,
    exit_when_idle: Annotated[
        float | None,
        Option(
            min=1,
            metavar="SECONDS",
            help="Exit with status 0 after this long without a job, and also if it cannot work.",
        ),
    ] = None,
    price_per_hour: PricePerHour = None,
    gpus: Gpus = None,
) -> None:
    """Run one worker: one that renders, or the control worker. SIGTERM saves its job's state and gives the job back."""
    from huggingface_hub.constants import HF_HUB_CACHE

    from jobs.tasks.departure import Departure, exit_at_once
    from jobs.tasks.worker import run_worker

    if bool(models) == control:
        raise BadParameter("Give either --model or --control.")
    if control and exit_when_idle:
        raise BadParameter("--exit-when-idle is for a GPU worker. A farm always needs a control worker.")
    if control and gpus:
        raise BadParameter("--gpus is for a GPU worker. A control worker needs no GPU.")
    if control and price_per_hour:
        raise BadParameter("--price-per-hour is for a GPU worker.")
    _set_gpus(gpus)
    if price_per_hour is not None:
        os.environ["LONGTAKE_PRICE_PER_HOUR"] = str(price_per_hour)
    departure = Departure(role_settings(), exit_when_idle)
    try:
        services = _services()
        with departure.downloading_to(Path(HF_HUB_CACHE)):
            download_models(services.settings, models or [])
        run_worker(services, list(dict.fromkeys(models or [])), departure)
    except (Exception, SystemExit) as error:
        if not departure.is_planned:
            raise
        if not isinstance(error, SystemExit):
            log.error("Leaving, because it cannot work. %s", describe(error))
        exit_at_once()


def beat() -> None:
    """Send the ticks on which the control worker reconciles, fires schedules and collects."""
    from jobs.tasks.beat import run_beat

    run_beat(_services())


def flower(host: str = LOOPBACK, port: Port = 5555) -> None:
    """Serve Flower, Celery's monitor. Off loopback it needs LONGTAKE_FLOWER_PASSWORD; the user is longtake."""
    from jobs.tasks.flower import run_flower

    run_flower(role_settings(), host, port)


def _set_gpus(gpus: int | None) -> None:
    if gpus:
        os.environ["LONGTAKE_GPUS"] = str(gpus)  # A worker's children read it from there.


def _services() -> "Services":
    from jobs.runtime.background import repeat
    from jobs.runtime.services import Services

    services = Services(role_settings())
    services.wait_for_schema()
    repeat("schema", lambda: _stop_if_migrated(services), services.settings.lease_seconds / 3)
    return services


def _stop_if_migrated(services: "Services") -> None:
    """Old code must not go on writing to a new schema."""
    try:
        services.wait_for_schema()
    except ConfigurationError as error:
        log.error("%s Stopping.", error)
        os.kill(os.getpid(), signal.SIGTERM)


def role_settings() -> Settings:
    """Loads a role's settings. If they name no Redis, the role uses that of the running local stack."""
    settings = load_settings()
    set_up_logging(settings)
    if not settings.redis_url and (stack := read_stack_info(settings)) and stack.redis_url:
        os.environ["LONGTAKE_REDIS_URL"] = stack.redis_url  # A worker's children read it from there.
        return load_settings()
    return settings
