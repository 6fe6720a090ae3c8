"""Delivers the due webhooks, each on a thread of its own. Any number of control workers may do so at once."""

import logging
import threading
from collections import Counter
from functools import partial

from jobs.errors import describe
from jobs.faults import fault_point
from jobs.ledger.jobs import webhooks
from jobs.ledger.jobs.webhooks import Webhook
from jobs.ledger.owners.terms import webhook_secrets_of
from jobs.runtime.background import try_call
from jobs.runtime.services import Services
from jobs.tasks.webhook_post import NotDelivered, post

MOST_AT_ONCE = 200
# Each receiver has its own limit, so that one that hangs delays only its own webhooks.
MOST_PER_RECEIVER = 4
# These are the pauses after the first failed try, the second, and so on. They add up to about three days.
PAUSES_SECONDS = (2, 10, 60, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400)
# A sender holds a webhook for the timeout plus this margin, which covers resolving the host name and recording the
# result.
HOLD_MARGIN_SECONDS = 15
IDLE_SECONDS = 0.5

log = logging.getLogger(__name__)


class WebhookSender:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._under_way: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._one_ended = threading.Event()

    def do_round(self) -> None:
        """Starts to deliver every due webhook, and then waits until a delivery ends or `IDLE_SECONDS` have passed."""
        self._one_ended.clear()
        try:
            while webhook := self._take():
                threading.Thread(target=self._run, args=[webhook], name="webhook", daemon=True).start()
        finally:
            self._one_ended.wait(IDLE_SECONDS)

    def _take(self) -> Webhook | None:
        fault_point("webhook.taking")
        with self._lock:
            if self._under_way.total() >= MOST_AT_ONCE:
                return None
            full = [receiver for receiver, count in self._under_way.items() if count >= MOST_PER_RECEIVER]
        hold_seconds = self._services.settings.webhook_timeout_seconds + HOLD_MARGIN_SECONDS
        if webhook := webhooks.take_due(self._services.db, hold_seconds, full):
            with self._lock:
                self._under_way[webhook.receiver] += 1
        return webhook

    def _run(self, webhook: Webhook) -> None:
        try_call(partial(self._deliver, webhook))
        with self._lock:
            self._under_way -= Counter([webhook.receiver])
        self._one_ended.set()

    def _deliver(self, webhook: Webhook) -> None:
        db, settings, cause, again_in = self._services.db, self._services.settings, None, None
        fault_point("webhook.sending", subject=webhook.subject_id)
        try:
            post(webhook, webhook_secrets_of(db, webhook.owner, settings.webhook_secrets), settings)
        except Exception as error:  # Any error must be recorded as a failed try.
            cause = describe(error)
            if webhook.tries <= len(PAUSES_SECONDS) and not (isinstance(error, NotDelivered) and error.for_good):
                again_in = PAUSES_SECONDS[webhook.tries - 1]
            outlook = "Giving up." if again_in is None else f"Trying again in {again_in} s."
            log.warning("The webhook for %s to %s failed. %s %s", webhook.subject_id, webhook.receiver, cause, outlook)
        webhooks.record_try(db, webhook, cause, again_in)
