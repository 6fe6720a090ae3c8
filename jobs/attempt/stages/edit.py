"""The edit stage: makes a film piece by piece, and commits each piece as a segment."""

import time
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from jobs.attempt.attempt import Attempt
from jobs.attempt.fetch import download_into
from jobs.attempt.host import Host
from jobs.attempt.stages.assemble import complete_with
from jobs.attempt.writer import Writer
from jobs.errors import DamagedObject, JobFailed, Rewind
from jobs.faults import fault_point
from jobs.ledger.jobs import queries, transitions
from jobs.ledger.jobs.records import Progress
from jobs.media.encode import encode_thumbnail
from jobs.media.film.loudness import Level, Reading, measure, settle
from jobs.media.film.pieces import SOUND_BYTES_PER_SECOND, PieceMaker, is_mixed_otherwise
from jobs.media.join import Joiner, joining
from jobs.media.sprites import frames_of
from jobs.media.subtitles import read_cues, within
from jobs.planning.film.checks import MAX_VOICES_AT_ONCE
from jobs.planning.film.plan import Cue, FilmPlan
from jobs.planning.tags import generated_by
from jobs.runtime.disk import on_disk
from jobs.storage.store import read_span
from jobs.stored import Kind, StoredObject


def make_film(attempt: Attempt, _: Host) -> None:
    plan, path = attempt.job.plan_as(FilmPlan), attempt.flags.scratch_file(attempt.token)
    attempt.need_disk(_disk_bytes(attempt, plan))
    with on_disk("worker"):
        (folder := attempt.flags.scratch_folder(attempt.token)).mkdir()
        cues = plan.cues
        if plan.subtitles:
            _fetch_input(attempt, plan.part_of("subtitles"), file := folder / "subtitles")
            cues = read_cues(file.read_bytes())
        join = partial(_join, attempt, path, within(cues, plan.seconds))

        def join_and_measure(level: Level) -> Reading:
            join(level)
            return measure(path, attempt.show_life)

        if plan.has_sound:
            attempt.warn(settle(join_and_measure, plan.loudness))
        else:
            join(Level())
    complete_with(attempt, path)


def _join(attempt: Attempt, path: Path, cues: list[Cue], level: Level) -> None:
    """Each piece is committed and added to the film while the next is made. Those that are committed are fetched."""
    plan, folder = attempt.job.plan_as(FilmPlan), attempt.flags.scratch_folder(attempt.token)
    committed = attempt.patiently(lambda: queries.list_objects(attempt.services.db, attempt.job.id, Kind.SEGMENT))
    with (
        closing(PieceMaker(plan, folder, partial(_fetch_input, attempt), _Meter(attempt).on_frame)) as maker,
        joining(
            path,
            plan.fps,
            plan.format,
            with_sound=plan.has_sound,
            tags=generated_by(plan.models),
            sound_filters=level.filters,
            cues=cues,
        ) as film,
        closing(_Background(attempt, film)) as background,
    ):
        for index in range(plan.segments_total):
            piece = folder / f"piece-{index % 2}"
            if index < len(committed):
                _fetch_piece(attempt, index, committed[index], piece)
            else:
                fault_point("edit.piece", job=attempt.job.id, segment=index)
                maker.make(index, piece)
            background.wait()
            background.add(piece)
            if index >= len(committed):
                background.commit(index, piece)
        background.wait()


class _Background:
    """Adding a piece encodes its sound, and committing it waits for the storage. So each has a thread of its own."""

    def __init__(self, attempt: Attempt, film: Joiner) -> None:
        self._attempt = attempt
        self._film = film
        self._writer = Writer(attempt)
        self._adder = ThreadPoolExecutor(1, "film")
        self._added: Future[None] | None = None
        self._closed = False

    def add(self, piece: Path) -> None:
        self._added = self._adder.submit(self._film.add_file, piece, each_second=self._go_on)

    def commit(self, index: int, piece: Path) -> None:
        self._writer.submit(partial(_commit, self._attempt, index, piece))

    def wait(self) -> None:
        if self._added:
            self._attempt.result_of(self._added)
        self._writer.wait_until_written()

    def close(self) -> None:
        """This must end the adding, because the film's file is closed next."""
        self._closed = True
        self._adder.shutdown()
        self._writer.close()

    def _go_on(self) -> None:
        if self._closed:
            raise CancelledError
        self._attempt.show_life()


def _disk_bytes(attempt: Attempt, plan: FilmPlan) -> int:
    """This is room for the film, two of its pieces, and the inputs that are open at once."""
    copies: float = 3 if attempt.services.store.is_on_disk_of(attempt.flags.folder) else 1
    longest = max(sum(span.frames for span in piece) for piece in plan.cut.pieces)
    copies += min(1, 2 * longest / plan.num_frames)
    sound = plan.seconds * SOUND_BYTES_PER_SECOND * plan.has_sound
    open_at_once = 3 + min(len(plan.voices), MAX_VOICES_AT_ONCE)
    return round(copies * (plan.expected_bytes + sound)) + sum(
        sorted(item.size for item in plan.items())[-open_at_once:]
    )


def _fetch_input(attempt: Attempt, part: int, path: Path) -> None:
    plan = attempt.job.plan_as(FilmPlan)
    given = plan.clips[part].input if part < len(plan.clips) else plan.all_inputs[part]
    try:
        with path.open("wb") as file:
            download_into(attempt, given.item, file)
    except DamagedObject as error:
        raise JobFailed("input_lost", f"{plan.label_of_input(part)} is lost from the storage. {error}") from error


def _fetch_piece(attempt: Attempt, index: int, item: StoredObject, path: Path) -> None:
    try:
        with path.open("wb") as file:
            download_into(attempt, item, file)
    except DamagedObject as error:
        raise Rewind(index, str(error)) from error
    if is_mixed_otherwise(path):
        raise Rewind(index, "An older version has mixed this piece's sound, and the level would jump after it.")


def _commit(attempt: Attempt, index: int, piece: Path) -> None:
    with piece.open("rb") as file:
        stored = {Kind.SEGMENT: attempt.upload(Kind.SEGMENT, (index,), lambda: read_span(file))}
    if index == 0:
        (picture,) = frames_of(
            piece, [attempt.job.plan_as(FilmPlan).start_of(1) // 2], attempt.job.plan_as(FilmPlan).fps
        )
        stored[Kind.THUMBNAIL] = attempt.upload(Kind.THUMBNAIL, (), lambda: [encode_thumbnail(np.asarray(picture))])
    fault_point("segment.uploaded", job=attempt.job.id, segment=index)
    db = attempt.services.db
    attempt.fenced(lambda: transitions.commit_segment(db, attempt.token, index, stored, attempt.progress))


class _Meter:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._first = attempt.job.plan_as(FilmPlan).start_of(attempt.job.segments_done)
        self._began = self._reported_at = time.monotonic()

    def on_frame(self, frame: int) -> None:
        if (now := time.monotonic()) < self._reported_at + 0.05:
            return
        self._reported_at, plan = now, self._attempt.job.plan_as(FilmPlan)
        self._attempt.show_life()
        left = (plan.num_frames - frame) * (now - self._began) / (frame - self._first) if frame > self._first else None
        self._attempt.progress = Progress(min(99, 100 * frame // plan.num_frames), plan.segment_at(frame), None, left)
