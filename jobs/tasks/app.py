"""The Celery app. The database is the truth, so the broker may lose or repeat any message."""

from typing import Any

from celery import Celery, signals

from jobs.logs import set_up_logging
from jobs.planning.kind import Stage
from jobs.settings import Settings, load_settings
from jobs.tasks.redis_tls import redis_connection

# Beat's ticks for reconcile, for schedules and for collection each have a queue of their own.
TICK_QUEUE = "control"
SCHEDULE_QUEUE = "schedules"
COLLECT_QUEUE = "collect"

# Without this timeout, a frozen Redis blocks a publish for over 25 s.
SOCKET_SECONDS = 2


def task_of(stage: Stage) -> str:
    return f"longtake.{stage}"


def inbox_of(worker: str) -> str:
    """Returns the name of the broker's queue that only this worker consumes."""
    # The host is left out, because the folder broker allows only a few characters in a name.
    return f"inbox.{worker.partition('@')[0]}"


@signals.setup_logging.connect  # type: ignore[untyped-decorator]
def _keep_our_logging(**_: Any) -> None:
    """Celery sets up no logging of its own while this signal has a receiver. This also runs in a worker's child."""
    set_up_logging(load_settings())


def make_app(settings: Settings, *, publisher: bool = False) -> Celery:
    """A publisher gives up at once, because the next dispatch tries again. A consumer reconnects for ever."""
    app = Celery("longtake", set_as_current=not publisher)
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        # A forked child hangs in torch.
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=60,
        worker_prefetch_multiplier=1,
        worker_send_task_events=True,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_redirect_stdouts=False,
    )
    options: dict[str, Any] = {"max_retries": 0} if publisher else {}
    if settings.redis_url:
        options |= {
            "socket_timeout": SOCKET_SECONDS,
            "socket_connect_timeout": SOCKET_SECONDS,
            "socket_keepalive": True,
            # The database holds the order, so one Redis list for each queue is enough.
            "priority_steps": [0],
        }
        # Tasks are acknowledged early, because with late ack Redis hands a long task to a second worker.
        app.conf.update(redis_connection(settings), worker_disable_prefetch=True)
    else:
        folder = settings.broker_folder
        folder.mkdir(parents=True, exist_ok=True)
        options |= dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(folder))
        options["polling_interval"] = 0.05
        # This transport ignores worker_disable_prefetch. Late ack does the same here, and never redelivers.
        app.conf.update(
            broker_url="filesystem://localhost",
            broker_transport="jobs.tasks.folder_broker:Transport",
            task_acks_late=True,
        )
    app.conf.broker_transport_options = options
    return app
