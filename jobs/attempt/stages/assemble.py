"""The assemble stage: joins the committed segments into the video."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from jobs.attempt.attempt import Attempt
from jobs.attempt.fetch import fetched
from jobs.attempt.host import Host
from jobs.errors import DamagedObject, DatabaseBehind, FencedOut, Rewind, ServiceError
from jobs.faults import fault_point
from jobs.ledger.jobs import needs, queries, transitions
from jobs.ledger.objects.manifests import describe_job
from jobs.logs import label_this_thread
from jobs.media.join import join_segments
from jobs.media.sound import Sound
from jobs.media.videos import open_video
from jobs.planning.inputs import Input, InputRole
from jobs.planning.kind import Stage
from jobs.planning.tags import tags_of
from jobs.runtime.background import try_call
from jobs.runtime.disk import on_disk
from jobs.runtime.marker import advance_marker
from jobs.storage.store import read_span
from jobs.stored import Kind, StoredObject

SEGMENTS_AHEAD = 4


def assemble_job(attempt: Attempt, _: Host) -> None:
    path = attempt.flags.scratch_file(attempt.token)
    segments = attempt.patiently(lambda: queries.list_objects(attempt.services.db, attempt.job.id, Kind.SEGMENT))
    source = attempt.video_plan.inputs.first(InputRole.SOURCE)
    source = source if source and source.media.sound else None
    # The video is about as large as its segments. Its sound is small, but comes from a whole copy of the source.
    copies = 2 if attempt.services.store.is_on_disk_of(attempt.flags.folder) else 1
    attempt.need_disk(copies * sum(item.size for item in segments) + (source.item.size if source else 0))
    tags = tags_of(attempt.video_plan, with_prompt=attempt.services.settings.prompt_in_video)
    with on_disk("worker"), _sound(attempt, source) as sound:
        join_segments(_downloaded(attempt, segments), attempt.video_plan.fps, path, sound, tags)
    complete_with(attempt, path)


def complete_with(attempt: Attempt, path: Path) -> None:
    """Stores the finished video, and lets the jobs that waited for it start."""
    with on_disk("worker"), path.open("rb") as file:
        video = attempt.upload(Kind.VIDEO, (), lambda: read_span(file))
    fault_point("video.uploaded", job=attempt.job.id)
    stored = {Kind.VIDEO: video, Kind.MANIFEST: _write_manifest(attempt, video)}
    fault_point("manifest.uploaded", job=attempt.job.id)
    attempt.fenced(
        lambda: transitions.complete(attempt.services.db, attempt.token, stored, attempt.progress.gpu_seconds)
    )
    try_call(partial(needs.release, attempt.services.db, after=attempt.job.id))


def _write_manifest(attempt: Attempt, video: StoredObject) -> StoredObject:
    """This comes before the commit, so that no client sees a completed video that a restore could lose."""
    manifest = attempt.patiently(lambda: describe_job(attempt.services.db, attempt.job.id, video))
    if manifest is None:
        raise FencedOut
    # A still commits no segment, so its row has not been charged yet.
    if attempt.job.stage == Stage.RENDER:
        manifest.gpu_seconds = attempt.progress.gpu_seconds
        manifest.charged_cost = replace(attempt.job, gpu_seconds=manifest.gpu_seconds).cost
    item = attempt.upload(Kind.MANIFEST, (), lambda: [manifest.model_dump_json().encode()])
    # A restore is then noticed even if it comes before the marker's next regular step.
    with suppress(ServiceError, DatabaseBehind):
        advance_marker(attempt.services)
    return item


@contextmanager
def _sound(attempt: Attempt, source: Input | None) -> Iterator[Sound | None]:
    if source is None:
        yield None
        return
    with fetched(attempt, source, InputRole.SOURCE) as file, open_video(file) as container:
        yield Sound(container, source.media.start)


def _downloaded(attempt: Attempt, items: Sequence[StoredObject]) -> Iterator[bytes]:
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
