"""The assemble stage: joins the committed segments into the video."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from jobs.attempt.attempt import Attempt
from jobs.attempt.fetch import fetched
from jobs.errors import DamagedObject, Rewind, ServiceError
from jobs.faults import fault_point
from jobs.ledger import queries, transitions
from jobs.logs import label_this_thread
from jobs.media.join import join_segments
from jobs.media.sound import Sound
from jobs.media.videos import open_video
from jobs.planning.inputs import Role
from jobs.storage.store import read_span
from jobs.stored import Kind

SEGMENTS_AHEAD = 4


def assemble_job(attempt: Attempt) -> None:
    path = attempt.flags.scratch_file(attempt.token)
    try:
        with _sound(attempt) as sound:
            join_segments(_segments(attempt), attempt.job.plan.fps, path, sound)
    except OSError as error:
        raise ServiceError("control worker's disk", error) from error
    with path.open("rb") as file:
        video = attempt.upload(Kind.VIDEO, (), lambda: read_span(file))
    fault_point("video.uploaded", job=attempt.job.id)
    attempt.fenced(lambda: transitions.complete(attempt.services.db, attempt.token, video))


@contextmanager
def _sound(attempt: Attempt) -> Iterator[Sound | None]:
    source = attempt.job.plan.inputs.first(Role.SOURCE)
    if source is None or not source.media.sound:
        yield None
        return
    with fetched(attempt, source, Role.SOURCE) as file, open_video(file) as container:
        yield Sound(container, source.media.start)


def _segments(attempt: Attempt) -> Iterator[bytes]:
    items = attempt.patiently(lambda: queries.list_objects(attempt.services.db, attempt.job.id, Kind.SEGMENT))
    threads = ThreadPoolExecutor(SEGMENTS_AHEAD, "download", initializer=label_this_thread, initargs=(attempt.job.id,))
    ahead = deque[Future[bytes]]()
    try:
        for index in range(len(items)):
            fault_point("assemble.segment", job=attempt.job.id, segment=index)
            for item in items[index + len(ahead) : index + SEGMENTS_AHEAD]:
                ahead.append(threads.submit(attempt.download, item, b"".join))
            try:
                yield attempt.result_of(ahead.popleft())
            except DamagedObject as error:
                raise Rewind(index, str(error)) from error
    finally:
        threads.shutdown(wait=False)  # A download under way stops by itself once the attempt is over.
