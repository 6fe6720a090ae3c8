"""Prometheus metrics. They are read from the database, so every API process gives the same."""

from collections.abc import Iterator

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric, SummaryMetricFamily
from prometheus_client.registry import Collector

from jobs.api.callers import admins_and_monitors
from jobs.api.context import UseContext
from jobs.ledger.fleet import load, tallies
from jobs.ledger.fleet.demand import read_demand
from jobs.ledger.fleet.tallies import Tally
from jobs.ledger.fleet.workers import live_workers
from jobs.ledger.jobs.records import Status
from jobs.ledger.objects.installation import seconds_since_reconcile, unknown_objects
from jobs.planning.kind import Stage
from jobs.rules.stages import queue_name
from jobs.runtime.services import Services
from jobs.tasks.readiness import unserved_models

router = APIRouter(tags=["health"], dependencies=[Depends(admins_and_monitors)])


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(context: UseContext) -> Response:
    return Response(generate_latest(_FromLedger(context.services)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _FromLedger(Collector):
    def __init__(self, services: Services) -> None:
        self._services = services

    def collect(self) -> Iterator[Metric]:
        db = self._services.db
        yield from self._queues()
        yield from self._endings()
        yield from self._workers()
        yield GaugeMetricFamily("longtake_webhooks_pending", "Not delivered yet", load.pending_webhooks(db))
        if (age := seconds_since_reconcile(db)) is not None:
            yield GaugeMetricFamily("longtake_reconcile_age_seconds", "Since reconcile last finished", age)
        if (unknown := unknown_objects(db)) is not None:
            yield GaugeMetricFamily("longtake_unknown_objects", "Found by the last collection", unknown)

    def _queues(self) -> Iterator[Metric]:
        names = [queue_name(stage, model_id) for stage in Stage for model_id in self._services.catalog]
        loads = dict.fromkeys(names, load.QueueLoad()) | load.queue_loads(self._services.db)
        for name, field, text in (
            ("depth", "waiting", "Jobs that wait for a worker"),
            ("age_seconds", "oldest_seconds", "Since the submit of the oldest job that waits"),
            ("running", "running", "Jobs that a worker holds"),
            ("paused", "paused", "Paused jobs"),
        ):
            gauge = GaugeMetricFamily(f"longtake_queue_{name}", text, labels=["queue"])
            for queue, figures in loads.items():
                gauge.add_metric([queue], getattr(figures, field))
            yield gauge
        work = GaugeMetricFamily("longtake_waiting_gpu_seconds", "Device time of the jobs that wait", labels=["model"])
        waiting = dict.fromkeys(self._services.catalog, 0.0) | load.waiting_gpu_seconds(self._services.db)
        for model, seconds in waiting.items():
            work.add_metric([model], seconds)
        yield work
        wanted = GaugeMetricFamily("longtake_workers_wanted", "The total, with the busy ones", labels=["model"])
        demand = read_demand(self._services.db, self._services.settings.start_seconds)
        for model, count in (dict.fromkeys(self._services.catalog, 0) | demand).items():
            wanted.add_metric([model], count)
        yield wanted

    def _endings(self) -> Iterator[Metric]:
        totals = tallies.totals(self._services.db)
        ended = CounterMetricFamily("longtake_jobs_ended", "Jobs by their ending", labels=["model", "status"])
        rescues = CounterMetricFamily("longtake_rescues", "Jobs taken from a silent worker", labels=["model"])
        cut_short = CounterMetricFamily("longtake_attempts_cut_short", "Attempts by why", labels=["model", "reason"])
        # Every series starts at 0, because Prometheus' `increase` misses a series' first value.
        for model in sorted({*self._services.catalog, *(model for _, model, _ in totals)}):
            for status in (Status.COMPLETED, Status.FAILED, Status.CANCELLED):
                ended.add_metric([model, status], totals[Tally.JOB_ENDED, model, status])
            rescues.add_metric([model], totals[Tally.ATTEMPT_CUT_SHORT, model, "lease_expired"])
        for (name, model, reason), amount in totals.items():
            if name == Tally.ATTEMPT_CUT_SHORT:
                cut_short.add_metric([model, reason], amount)
        yield from (ended, rescues, cut_short)

    def _workers(self) -> Iterator[Metric]:
        live = live_workers(self._services.db, self._services.settings.lease_seconds)
        count = GaugeMetricFamily("longtake_workers", "Live workers", labels=["role"])
        sick = GaugeMetricFamily("longtake_workers_sick", "Live workers that take no job", labels=["role"])
        for role in ("gpu", "control"):
            count.add_metric([role], sum(worker.role == role for worker in live))
            sick.add_metric([role], sum(worker.role == role for worker in live if worker.health.fault))
        busy = CounterMetricFamily("longtake_device_busy_seconds", "Time inside the pipeline", labels=["worker"])
        share = GaugeMetricFamily("longtake_device_busy_ratio", "Its share of the last minute", labels=["worker"])
        steps = SummaryMetricFamily("longtake_step_seconds", "Computed steps", labels=["worker", "model"])
        for worker in (worker for worker in live if worker.role == "gpu"):
            busy.add_metric([worker.name], worker.usage.busy_seconds)
            share.add_metric([worker.name], worker.usage.busy_share)
            for model in worker.models:
                steps.add_metric([worker.name, model], *worker.usage.steps.get(model, (0, 0)))
        unserved = GaugeMetricFamily("longtake_unserved", "1 while its jobs wait without a worker", labels=["model"])
        waiting = unserved_models(self._services.db, live, None)
        for model in sorted({*self._services.catalog, *waiting}):
            unserved.add_metric([model], model in waiting)
        yield from (count, sick, busy, share, steps, unserved)
