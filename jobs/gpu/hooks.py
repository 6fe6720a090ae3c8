"""Lets the caller interrupt a model between blocks, and replay the transformer's outputs.

A pipeline's own `_interrupt` cannot serve as a cancel: it still decodes, and returns the unfinished video as a success.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import torch

from jobs.gpu.families.family import Family
from jobs.gpu.transformers import Transformers

# Everything that one call of a transformer returns, such as the picture's latents and the sound's.
Outputs = tuple[torch.Tensor, ...]


class Observer:
    """Follows one segment. Any method may raise, which stops the model there."""

    def before_block(self, part: str) -> None:
        """`part` is text_encoder, encode, transformer or decode."""

    def after_step(self, steps_done: int, steps: int) -> None:
        pass

    def recall(self) -> Outputs | None:
        """Returns the outputs of the next call of a transformer, if an earlier attempt computed them."""
        return None

    def record(self, outputs: Outputs) -> None:
        """Receives the outputs of a call that was just computed."""

    def compiling(self) -> AbstractContextManager[None]:
        """Is entered around a block that may compile, which can take minutes."""
        return nullcontext()


class _OfThisThread(threading.local):
    """A segment may be decoded on one thread while another denoises the next."""

    def __init__(self) -> None:
        self.observer = Observer()
        self.block_before: torch.cuda.Event | None = None


class Hooks:
    def __init__(self, family: Family[Any], transformers: Transformers) -> None:
        self._transformers = transformers
        self._thread = _OfThisThread()
        components = family.components
        parts = {
            "text_encoder": components.text_encoders,
            "encode": components.encoders,
            "transformer": components.transformers,
            "decode": components.decoders,
        }
        for part, paths in parts.items():
            for module in (module for component in family.modules(paths) for module in component.modules()):
                if any(word in type(module).__name__ for word in components.block_classes):
                    module.register_forward_pre_hook(partial(self._before_block, part))
        transformers.around_pass = self._recall_or_compute
        transformers.runner.trying = lambda: self._thread.observer.compiling()

    @contextmanager
    def observed_by(self, observer: Observer) -> Iterator[None]:
        self._thread.observer = observer
        try:
            yield
        finally:
            self._thread.observer = Observer()

    def _before_block(self, part: str, *_: Any) -> None:
        """CUDA queues kernels far ahead. Staying one block ahead keeps it busy, and lets a stop take effect."""
        thread, device = self._thread, self._transformers.device
        if device.type == "cuda":
            earlier, thread.block_before = thread.block_before, torch.cuda.current_stream(device).record_event()
            if earlier:
                earlier.synchronize()
        thread.observer.before_block(part)

    def _recall_or_compute(self, compute: Callable[[], Outputs], inputs: dict[str, Any]) -> Outputs:
        observer = self._thread.observer
        outputs = observer.recall()
        if outputs is None:
            # A recalled tensor is contiguous. A computed one must be too, because the last bit of a sum can depend on
            # the layout.
            outputs = tuple(output.contiguous() for output in compute())
            observer.record(outputs)
        return tuple(output.to(inputs["hidden_states"].device) for output in outputs)
