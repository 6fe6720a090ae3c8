"""What the attempts of one child process share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from jobs.attempt.attempt import Attempt
from jobs.attempt.finished_before import FinishedBefore
from jobs.attempt.finisher import Finisher
from jobs.attempt.flags import Flags
from jobs.ledger.fleet import workers
from jobs.runtime.background import try_call
from jobs.runtime.services import Services


@dataclass(frozen=True)
class Host:
    services: Services
    flags: Flags
    # This runs the scheduler, and sends the messages that it decides on.
    dispatch: Callable[[], object]
    finisher: Finisher = field(default_factory=Finisher)
    finished_before: FinishedBefore = field(default_factory=FinishedBefore)

    def ask_for_next_job(self, attempt: Attempt, *, prefer_others: bool = False) -> None:
        """Frees the attempt's slot and dispatches. If that fails, the parent's next report frees the slot."""
        if not self.flags.draining:
            try_call(partial(workers.free_slot, self.services.db, attempt.token, prefer_others=prefer_others))
        try_call(self.dispatch)

    def ask_ahead(self, attempt: Attempt) -> None:
        """Asks for the next job in the background, so that its message is there when the device is free."""
        if not attempt.asked_ahead:
            attempt.asked_ahead = True
            attempt.new_thread("next job", partial(self.ask_for_next_job, attempt)).start()
