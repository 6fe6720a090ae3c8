"""Lets the caller interrupt a pipeline between blocks, and replay the transformer's outputs.

A pipeline's own `_interrupt` cannot serve as a cancel: it still decodes, and returns the unfinished video as a success.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import torch

from jobs.gpu.families.family import Family

# Everything that one call of a transformer returns, such as the picture's latents and the sound's.
Outputs = tuple[torch.Tensor, ...]


class Observer:
    """Follows one segment. Any method may raise, which stops the pipeline there."""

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
        """Is entered around a call of a transformer that may compile, in which one block can take minutes."""
        return nullcontext()


class Hooks:
    """The hooks on the blocks are never removed, because a compiled block does not notice when its hooks change."""

    def __init__(self, family: Family, device: torch.device) -> None:
        self._transformers = family.transformers
        self._compiled = family.model.compile
        self._observer = Observer()
        self._keep_pace = _pacer(device)
        self._shapes_run: set[object] = set()
        components = family.components
        parts = {
            "text_encoder": components.text_encoders,
            "encode": components.encoders,
            "transformer": components.transformers,
            "decode": components.decoders,
        }
        for part, paths in parts.items():
            hook = self._hook_for(part)
            for module in (module for component in family.modules(paths) for module in component.modules()):
                if any(word in type(module).__name__ for word in components.block_classes):
                    module.register_forward_pre_hook(hook)

    @contextmanager
    def observed_by(self, observer: Observer) -> Iterator[None]:
        self._observer = observer
        try:
            yield
        finally:
            self._observer = Observer()

    @contextmanager
    def around_transformers(self) -> Iterator[None]:
        """Records and replays the transformers' outputs during one call of a pipeline.

        The wrappers cannot stay for longer: with offload, each call ends by resetting `forward`, which drops them.
        """
        with ExitStack() as wrappers:
            for transformer in self._transformers:
                wrappers.enter_context(self._wrapped(transformer))
            yield

    def forget_job(self) -> None:
        """The next job may bring a LoRA, and then even shapes that have run before are compiled again."""
        self._shapes_run.clear()

    def _hook_for(self, part: str) -> Callable[..., None]:
        def hook(*_: Any) -> None:
            self._keep_pace()
            self._observer.before_block(part)

        return torch.compiler.disable(hook) if self._compiled else hook

    @contextmanager
    def _wrapped(self, transformer: Any) -> Iterator[None]:
        forward, observer = transformer.forward, self._observer

        def recall_or_compute(**inputs: Any) -> Outputs:
            outputs = observer.recall()
            if outputs is None:
                with observer.compiling() if self._may_compile(transformer, inputs) else nullcontext():
                    # A recalled tensor is contiguous. A computed one must be too, because the last bit of a sum can
                    # depend on the layout.
                    outputs = tuple(output.contiguous() for output in forward(**inputs))
                observer.record(outputs)
            return tuple(output.to(inputs["hidden_states"].device) for output in outputs)

        transformer.forward = recall_or_compute
        try:
            yield
        finally:
            if transformer.forward is recall_or_compute:
                transformer.forward = forward

    def _may_compile(self, transformer: Any, inputs: dict[str, Any]) -> bool:
        if not self._compiled:
            return False
        shapes = (id(transformer), *(value.shape for value in inputs.values() if isinstance(value, torch.Tensor)))
        new = shapes not in self._shapes_run
        self._shapes_run.add(shapes)
        return new


def _pacer(device: torch.device) -> Callable[[], None]:
    """CUDA queues kernels far ahead of Python. Staying one block ahead keeps it busy, and lets a stop take effect."""
    previous: list[torch.cuda.Event] = []

    def keep_pace() -> None:
        if device.type == "cuda":
            previous.append(torch.cuda.current_stream(device).record_event())
            if len(previous) > 1:
                previous.pop(0).synchronize()

    return keep_pace
