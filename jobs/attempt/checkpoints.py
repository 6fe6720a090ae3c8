"""Step checkpoints: the transformer's outputs for one segment, saved so that a later attempt can replay them."""

import itertools
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import torch

from jobs.attempt.attempt import Attempt
from jobs.attempt.writer import Writer
from jobs.errors import DamagedObject
from jobs.faults import fault_point
from jobs.gpu.hooks import Outputs
from jobs.ledger.jobs import queries, transitions
from jobs.storage.tensors import read_tensors, tensor_chunks
from jobs.stored import Kind, StoredObject

log = logging.getLogger(__name__)


def download_tensors(attempt: Attempt, item: StoredObject) -> dict[str, torch.Tensor]:
    with attempt.waiting():
        return attempt.download(item, partial(read_tensors, size=item.size))


def name_outputs(calls: Sequence[Outputs]) -> dict[str, torch.Tensor]:
    """Names the tensors of a checkpoint: 000000 is the first call's first output, 000000.1 its second, and so on."""
    return {
        f"{call:06d}{f'.{place}' if place else ''}": output.cpu()
        for call, outputs in enumerate(calls)
        for place, output in enumerate(outputs)
    }


def calls_in(tensors: dict[str, torch.Tensor]) -> Iterator[Outputs]:
    """Groups the tensors that `name_outputs` named into calls again."""
    numbers = {name: tuple(map(int, name.split("."))) for name in tensors}
    for _, names in itertools.groupby(sorted(tensors, key=numbers.__getitem__), key=lambda name: numbers[name][0]):
        yield tuple(tensors[name] for name in names)


class Checkpoints:
    def __init__(
        self, attempt: Attempt, writer: Writer, segment: int, fingerprint: Callable[[], str], *, enabled: bool
    ) -> None:
        self._attempt = attempt
        self._writer = writer
        self._segment = segment
        # The fingerprint is computed on demand, because a fast model ends its segment before any checkpoint is due.
        self._fingerprint = cache(fingerprint)
        self._interval = attempt.services.settings.checkpoint_seconds if enabled else 0
        self._next_part = 0
        self._unsaved: list[Outputs] = []
        self._saved_at = time.monotonic()
        resumes_here = enabled and attempt.job.attempts > 1 and segment == attempt.job.segments_done
        self._recalled = self._read_parts() if resumes_here else iter(())

    def recall(self) -> Outputs | None:
        return next(self._recalled, None)

    def record(self, outputs: Outputs) -> None:
        if self._interval:
            self._unsaved.append(tuple(output.clone() for output in outputs))

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= self._interval:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            outputs, part = name_outputs(self._unsaved), self._next_part
            self._unsaved, self._next_part, self._saved_at = [], part + 1, time.monotonic()
            self._writer.submit(partial(self._write, part, self._fingerprint(), outputs))

    def let_go(self) -> None:
        """Drops the unsaved outputs and the reference to the model, once the segment is rendered.

        The writer holds this object until its checkpoints are written, and must not keep either on the device.
        """
        self._unsaved = []
        del self._fingerprint

    def _write(self, part: int, fingerprint: str, outputs: dict[str, torch.Tensor]) -> None:
        attempt, segment = self._attempt, self._segment
        item = attempt.upload(Kind.CHECKPOINT, (segment, part), lambda: tensor_chunks(outputs))
        attempt.fenced(
            lambda: transitions.commit_checkpoint(attempt.services.db, attempt.token, segment, part, fingerprint, item)
        )
        fault_point("checkpoint.committed", job=attempt.job.id, segment=segment, outputs=len(outputs), size=item.size)

    def _read_parts(self) -> Iterator[Outputs]:
        """Yields the stored calls up to the first damaged part, and holds only one part in memory at a time."""
        attempt = self._attempt
        parts = attempt.patiently(
            lambda: queries.list_objects(
                attempt.services.db, attempt.job.id, Kind.CHECKPOINT, self._segment, self._fingerprint()
            )
        )
        for item in parts:
            try:
                outputs = download_tensors(attempt, item)
            except DamagedObject as error:
                log.warning("Job %s: computing again from checkpoint %d. %s", attempt.job.id, self._next_part, error)
                return
            self._next_part += 1
            self._saved_at = time.monotonic()
            yield from calls_in(outputs)
