"""Decodes a segment on the writer's thread, while the device denoises the next."""

import threading
from collections.abc import Callable
from dataclasses import replace

from jobs.attempt.attempt import Attempt
from jobs.attempt.writer import Writer
from jobs.errors import Stopped, StopReason
from jobs.faults import fault_point
from jobs.gpu.engine import Engine, Rendered
from jobs.gpu.families.family import Given, Latents
from jobs.gpu.hooks import Observer
from jobs.planning.video.plan import Segment


class DecodesAside(Observer):
    def __init__(self, attempt: Attempt, writer: Writer) -> None:
        self._attempt, self._writer = attempt, writer
        self._decoding = threading.Lock()
        self._is_used = self._is_closed = False

    def later(self, engine: Engine, segment: Segment, given: Given, latents: Latents) -> Callable[[], Rendered]:
        """Returns the function for the writer to call."""
        self._is_used, on_host = True, replace(latents, video=latents.video.cpu())

        def decode() -> Rendered:
            with self._decoding:
                self.before_block("decode")
                return engine.decode_aside(segment, given, on_host, self)

        return decode

    def wait_until_done(self) -> None:
        """A VAE holds the state of the clip that it works on, so it can decode only one at a time."""
        if self._is_used:
            self._writer.wait_until_written()

    def close(self) -> None:
        """Stops a decode at its next block, so that the next job has the VAE to itself."""
        self._is_closed = True
        with self._decoding:
            pass

    def before_block(self, part: str) -> None:
        fault_point("block.aside", job=self._attempt.job.id)
        if self._is_closed:
            raise Stopped(StopReason.REVOKED)
        self._attempt.show_life()
