"""The assemble stage: joins the committed segments into the video."""

from collections.abc import Iterator
from contextlib import contextmanager

from jobs.attempt.attempt import Attempt, Rewind
from jobs.attempt.fetch import fetched
from jobs.errors import DamagedObject, ServiceError
from jobs.faults import fault_point
from jobs.ledger import queries, transitions
from jobs.media.join import join_segments
from jobs.media.sound import Sound
from jobs.media.videos import open_video
from jobs.storage.store import read_span
from jobs.stored import Kind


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
    source = attempt.job.plan.inputs.source
    if source is None or not source.media.sound:
        yield None
        return
    with fetched(attempt, source, "video_reference") as file, open_video(file) as container:
        yield Sound(container, source.media.start)


def _segments(attempt: Attempt) -> Iterator[bytes]:
    items = attempt.patiently(lambda: queries.list_objects(attempt.services.db, attempt.job.id, Kind.SEGMENT))
    for index, item in enumerate(items):
        fault_point("assemble.segment", job=attempt.job.id, segment=index)
        try:
            yield attempt.download(item, b"".join)
        except DamagedObject as error:
            raise Rewind(index, str(error)) from error
