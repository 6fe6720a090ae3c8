"""Answers the polls for jobs that arrive together with one read of the database."""

from collections.abc import Collection
from functools import partial

from jobs.api.shared_reads import SharedRead
from jobs.api.views.videos import Video, view_jobs
from jobs.ledger.batches.queries import unfinished_among
from jobs.ledger.jobs.queries import find_small_jobs, phases_of
from jobs.runtime.services import Services

POLL_SECONDS = 0.2


class Polls:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._shared = SharedRead(self._views)
        self._phases = SharedRead(partial(phases_of, services.db))
        self._unfinished_batches = SharedRead(partial(unfinished_among, services.db))

    async def phase(self, video_id: str) -> str | None:
        """Returns None if the job has ended, or is unknown. A held poll asks this, as a view costs many times more."""
        return await self._phases.answer(video_id)

    async def is_unfinished(self, batch_id: str) -> bool:
        return bool(await self._unfinished_batches.answer(batch_id))

    async def view(self, video_id: str) -> Video | None:
        """Returns None if the job is unknown, or so large that it would hold up the others."""
        return await self._shared.answer(video_id)

    def _views(self, ids: Collection[str]) -> dict[str, Video]:
        return {view.id: view for view in view_jobs(self._services, find_small_jobs(self._services.db, ids))}
