"""What routes share."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from jobs.api.errors import ApiError
from jobs.api.polls import Polls
from jobs.api.previews import Previews
from jobs.api.rooms import Rooms
from jobs.ledger import needs, queries, transitions
from jobs.ledger.batch_queries import Batch, find_batch
from jobs.ledger.load import check_room
from jobs.ledger.records import Job, State
from jobs.runtime.background import Errands, try_call
from jobs.runtime.reserve import with_room
from jobs.runtime.services import Services
from jobs.tasks.dispatch import Dispatcher

JOB_ID = r"^video_[0-9a-f]{32}$"
BATCH_ID = r"^batch_[0-9a-f]{32}$"
FILE_ID = r"^file_[0-9a-f]{32}$"
# This names one of a job's inputs, as a manifest does.
INPUT_ID = r"^input_([0-9a-f]{32})_([0-9]{1,6})$"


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

    def job(self, video_id: str) -> Job:
        job = queries.find_job(self.services.db, video_id) if re.fullmatch(JOB_ID, video_id) else None
        if job is None:
            raise _no_such_video(video_id)
        return job

    def state(self, video_id: str) -> State:
        state = queries.state_of(self.services.db, video_id) if re.fullmatch(JOB_ID, video_id) else None
        if state is None:
            raise _no_such_video(video_id)
        return state

    def batch(self, batch_id: str) -> Batch:
        batch = find_batch(self.services.db, batch_id) if re.fullmatch(BATCH_ID, batch_id) else None
        if batch is None:
            raise ApiError(404, "batch_not_found", f"There is no batch {batch_id[:100]!r}.")
        return batch

    def check_room(self, adding: int) -> None:
        check_room(self.services.db, adding, self.services.settings.max_queued_jobs)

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

    def cancel(self, video_id: str) -> None:
        job_id = self.job(video_id).id
        if token := with_room(self.services.settings, partial(transitions.cancel, self.services.db, job_id)):
            self.revoke_soon(token)


def _no_such_video(video_id: str) -> ApiError:
    return ApiError(404, "video_not_found", f"There is no video {video_id[:100]!r}.")


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


UseContext = Annotated[Context, Depends(_context)]
