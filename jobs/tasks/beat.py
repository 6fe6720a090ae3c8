"""Celery beat, which only sends ticks. Any number of beats may run."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

from celery.beat import Scheduler

from jobs.faults import fault_point
from jobs.runtime.background import try_call
from jobs.runtime.services import Services
from jobs.tasks.app import COLLECT_QUEUE, SCHEDULE_QUEUE, TICK_QUEUE, make_app
from jobs.tasks.broker import Broker


def run_beat(services: Services) -> None:
    settings = services.settings
    broker = Broker(settings)

    def tick(queue: str) -> None:
        # One waiting tick is as good as many. Unlike an expiry, this check needs no clocks that agree.
        if broker.queue_length(queue) == 0:
            broker.send_tick(queue)
        fault_point("tick", queue=queue)
        services.show_health()

    class Ticker(Scheduler):  # type: ignore[misc]
        # The stock producer would block beat for as long as the broker is down.
        producer = None

        def apply_entry(self, entry: Any, producer: None = None) -> None:
            try_call(partial(tick, entry.name))

    intervals = {
        TICK_QUEUE: settings.reconcile_seconds,
        SCHEDULE_QUEUE: settings.reconcile_seconds,
        COLLECT_QUEUE: settings.collect_seconds,
    }
    app, long_ago = make_app(settings), datetime.fromtimestamp(0, UTC)
    app.conf.beat_schedule = {
        queue: {"task": queue, "schedule": seconds, "last_run_at": long_ago} for queue, seconds in intervals.items()
    }
    app.conf.result_expires = None  # With an expiry, beat would add a task of its own to clean results up.
    app.Beat(scheduler_cls=Ticker, quiet=True).run()
