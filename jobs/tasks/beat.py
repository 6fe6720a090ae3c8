"""Celery beat, which only sends ticks. Any number of beats may run."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

from celery.beat import Scheduler

from jobs.ledger.records import ASSEMBLE_QUEUE
from jobs.runtime.background import try_call
from jobs.runtime.services import Services
from jobs.tasks.app import COLLECT_TASK, RECONCILE_TICK, SCHEDULE_QUEUE, SCHEDULE_TICK, TICK_QUEUE, make_app
from jobs.tasks.dispatch import Dispatcher

LOWEST_PRIORITY = 9


def run_beat(services: Services) -> None:
    settings = services.settings
    dispatcher = Dispatcher(settings, services.db)

    def send(entry: Any) -> None:
        # One waiting tick is as good as many, and unlike an expiry this needs no clocks that agree.
        if entry.task == COLLECT_TASK or dispatcher.queue_length(entry.options["queue"]) == 0:
            dispatcher.send_task(entry.task, **entry.options)
        services.show_health()

    class Ticker(Scheduler):  # type: ignore[misc]
        # The stock producer would block beat for as long as the broker is down.
        producer = None

        def apply_entry(self, entry: Any, producer: None = None) -> None:
            try_call(partial(send, entry))

    app = make_app(settings)
    due_now = {"last_run_at": datetime.fromtimestamp(0, UTC)}
    app.conf.beat_schedule = {
        "reconcile": due_now
        | {"task": RECONCILE_TICK, "schedule": settings.reconcile_seconds, "options": {"queue": TICK_QUEUE}},
        "schedules": due_now
        | {"task": SCHEDULE_TICK, "schedule": settings.reconcile_seconds, "options": {"queue": SCHEDULE_QUEUE}},
        "collect": due_now
        | {
            "task": COLLECT_TASK,
            "schedule": settings.collect_seconds,
            "options": {
                "queue": ASSEMBLE_QUEUE,
                "priority": LOWEST_PRIORITY,
                "expires": max(600, settings.collect_seconds),
            },
        },
    }
    app.conf.result_expires = None  # Or beat adds a task of its own.
    app.Beat(scheduler_cls=Ticker, quiet=True).run()
