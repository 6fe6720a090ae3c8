"""What routes share. Each request has a context of its own, which finds only what its caller may see."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, Request

from jobs.api.callers import NOBODY, Caller, not_found
from jobs.api.content.previews import Previews
from jobs.api.errors import ApiError
from jobs.api.journal import Journal
from jobs.api.polls import Polls
from jobs.api.rooms import Rooms
from jobs.api.streams import Hub
from jobs.ledger.batches.queries import Batch, find_batch
from jobs.ledger.batches.schedules import Schedule, find_schedule
from jobs.ledger.fleet.load import check_room
from jobs.ledger.jobs import needs, queries, transitions
from jobs.ledger.jobs.records import Job, State
from jobs.ledger.objects.files import File, find_file
from jobs.ledger.owners.quotas import check_quotas
from jobs.ledger.owners.terms import at_most, find_owner
from jobs.planning.request import Priority
from jobs.runtime.background import Errands, try_call
from jobs.runtime.reserve import with_room
from jobs.runtime.services import Services
from jobs.stored import StoredObject
from jobs.tasks.dispatch import Dispatcher

JOB_ID = r"^video_[0-9a-f]{32}$"
BATCH_ID = r"^batch_[0-9a-f]{32}$"
FILE_ID = r"^file_[0-9a-f]{32}$"
SCHEDULE_ID = r"^schedule_[0-9a-f]{32}$"
# This names one of a job's inputs, as a manifest does.
INPUT_ID = r"^input_([0-9a-f]{32})_([0-9]{1,15})$"

Owned = TypeVar("Owned", Job, State, Batch, File, Schedule)


@dataclass(frozen=True)
class Context:
    services: Services
    dispatcher: Dispatcher
    # Calls to the broker run as errands, so no reply waits for it. Reconcile makes up for any that fails.
    errands: Errands
    scratch: Path
    previews: Previews
    polls: Polls
    rooms: Rooms
    hub: Hub
    journal: Journal
    caller: Caller = NOBODY

    def find_job(self, video_id: str) -> Job | None:
        return self._seen(queries.find_job(self.services.db, video_id)) if re.fullmatch(JOB_ID, video_id) else None

    def find_file(self, file_id: str) -> File | None:
        return self._seen(find_file(self.services.db, file_id)) if re.fullmatch(FILE_ID, file_id) else None

    def find_batch(self, batch_id: str) -> Batch | None:
        return self._seen(find_batch(self.services.db, batch_id)) if re.fullmatch(BATCH_ID, batch_id) else None

    def find_videos(self, video_ids: Collection[str]) -> Iterator[tuple[Job, StoredObject | None]]:
        return (found for found in queries.find_videos(self.services.db, video_ids) if self._seen(found[0]))

    def job(self, video_id: str) -> Job:
        return _required(self.find_job(video_id), video_id, "video")

    def state(self, video_id: str) -> State:
        found = queries.state_of(self.services.db, video_id) if re.fullmatch(JOB_ID, video_id) else None
        return _required(self._seen(found), video_id, "video")

    def batch(self, batch_id: str) -> Batch:
        return _required(self.find_batch(batch_id), batch_id, "batch")

    def file(self, file_id: str) -> File:
        return _required(self.find_file(file_id), file_id, "file")

    def schedule(self, schedule_id: str) -> Schedule:
        found = find_schedule(self.services.db, schedule_id) if re.fullmatch(SCHEDULE_ID, schedule_id) else None
        return _required(self._seen(found), schedule_id, "schedule")

    def check_room(self, owner: str, adding: int, *, renders: bool = True) -> None:
        """`owner` will have the new jobs. An admin who works on another's job or batch acts for that owner."""
        check_room(self.services.db, adding, self.services.settings.max_queued_jobs)
        check_quotas(self.services.db, owner, adding, renders=renders)

    def check_priorities(self, owner: str, asked: Iterable[object]) -> None:
        """Takes the values that a request gives, and leaves those that are no priority to the request's own check."""
        given = list(asked)
        top: Priority = "high" if "high" in given else "normal" if "normal" in given else "low"
        found = find_owner(self.services.db, owner) if top != "low" else None
        if found and at_most(top, found.max_priority) != top:
            message = f"`priority` must be at most {found.max_priority}, which is {owner}'s `max_priority`."
            raise ApiError(403, "priority_not_allowed", message, "priority")

    def dispatch_soon(self) -> None:
        self.errands.add_once(self.dispatcher.dispatch)

    def release(self, job_id: str) -> None:
        """Starts a new job at once if the videos that it needs are there. If this fails, reconcile does it."""
        try_call(partial(needs.release, self.services.db, job_id=job_id))

    def release_after(self, job_id: str) -> None:
        """Starts the jobs that wait for the shot which this one has just come to fill."""
        self.errands.add(partial(needs.release, self.services.db, after=job_id))
        self.dispatch_soon()

    def revoke_soon(self, token: str) -> None:
        self.errands.add(partial(self.dispatcher.broker.revoke, token))

    def _seen(self, found: Owned | None) -> Owned | None:
        return found if found and self.caller.sees(found.owner) else None

    def cancel(self, video_id: str) -> None:
        job_id = self.job(video_id).id
        if token := with_room(self.services.settings, partial(transitions.cancel, self.services.db, job_id)):
            self.revoke_soon(token)
        self.journal.write_soon()


def _required(found: Owned | None, owned_id: str, kind: str) -> Owned:
    if found is None:
        raise not_found(owned_id, kind)
    return found


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return replace(context, caller=request.state.caller)


UseContext = Annotated[Context, Depends(_context)]
