"""Step checkpoints: the transformer's outputs for one segment, saved so that a later attempt can replay them."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

import torch

from jobs.attempt.attempt import Attempt
from jobs.attempt.writer import Writer
from jobs.errors import DamagedObject, ServiceError
from jobs.faults import fault_point
from jobs.ledger import queries, transitions
from jobs.storage.tensors import read_tensors, tensor_chunks
from jobs.stored import Kind, StoredObject

log = logging.getLogger(__name__)


def download_tensors(attempt: Attempt, item: StoredObject) -> dict[str, torch.Tensor]:
    with attempt.waiting():
        return attempt.download(item, partial(read_tensors, size=item.size))


class Checkpoints:
    def __init__(
        self, attempt: Attempt, writer: Writer, segment: int, fingerprint: Callable[[], str], *, enabled: bool
    ) -> None:
        self._attempt = attempt
        self._writer = writer
        self._segment = segment
        # On demand: a fast model never needs it.
        self._fingerprint = cache(fingerprint)
        self._interval = attempt.services.settings.checkpoint_seconds if enabled else 0
        self._next_part = 0
        self._keys: list[str] = []
        self._unsaved: list[torch.Tensor] = []
        self._saved_at = time.monotonic()
        resumes_here = enabled and attempt.job.attempts > 1 and segment == attempt.job.segments_done
        self._recalled = self._read_parts() if resumes_here else iter(())

    def recall(self) -> torch.Tensor | None:
        return next(self._recalled, None)

    def record(self, output: torch.Tensor) -> None:
        if self._interval:
            self._unsaved.append(output.clone())

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= self._interval:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            outputs = {f"{number:06d}": output.cpu() for number, output in enumerate(self._unsaved)}
            part = self._next_part
            self._unsaved, self._next_part, self._saved_at = [], part + 1, time.monotonic()
            self._writer.submit(partial(self._write, part, self._fingerprint(), outputs))

    def let_go(self) -> None:
        """Once the segment is rendered, so that no output, and no model, stays on the device for the writer's sake."""
        self._unsaved = []
        del self._fingerprint

    def discard(self) -> None:
        """Once the segment has committed. They are a gigabyte for a real model, too much to leave to collection."""
        if self._keys:
            with suppress(ServiceError):
                self._attempt.services.store.delete(self._keys)

    def _write(self, part: int, fingerprint: str, outputs: dict[str, torch.Tensor]) -> None:
        attempt, segment = self._attempt, self._segment
        item = attempt.upload(Kind.CHECKPOINT, (segment, part), lambda: tensor_chunks(outputs))
        self._keys.append(item.key)
        attempt.fenced(
            lambda: transitions.commit_checkpoint(attempt.services.db, attempt.token, segment, part, fingerprint, item)
        )
        fault_point("checkpoint.committed", job=attempt.job.id, segment=segment, outputs=len(outputs), size=item.size)

    def _read_parts(self) -> Iterator[torch.Tensor]:
        """One part in memory at a time, up to the first that is damaged."""
        attempt = self._attempt
        parts = attempt.patiently(
            lambda: queries.list_objects(
                attempt.services.db, attempt.job.id, Kind.CHECKPOINT, self._segment, self._fingerprint()
            )
        )
        self._keys += [item.key for item in parts]
        for item in parts:
            try:
                outputs = download_tensors(attempt, item)
            except DamagedObject as error:
                log.warning("Job %s: computing again from checkpoint %d. %s", attempt.job.id, self._next_part, error)
                return
            self._next_part += 1
            self._saved_at = time.monotonic()
            yield from (outputs[name] for name in sorted(outputs))
