"""Lets the caller interrupt a pipeline between blocks, and replay the transformer's outputs.

`pipe._interrupt` is no cancel: it still decodes, and returns the unfinished video as a success.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import torch

from jobs.gpu.families.family import transformers_of


class Observer:
    """Follows one segment. Any method may raise, which stops the pipeline there."""

    def before_block(self, part: str) -> None:
        """`part` is text_encoder, encode, transformer or decode."""

    def after_step(self, steps_done: int, steps: int) -> None:
        pass

    def recall(self) -> torch.Tensor | None:
        """The transformer's next output, if an earlier attempt computed it."""
        return None

    def record(self, output: torch.Tensor) -> None:
        """An output that was just computed."""

    def compiling(self) -> AbstractContextManager[None]:
        """Around a call of the transformer in which one block may take minutes."""
        return nullcontext()


class Hooks:
    """Those on the blocks stay for good: a compiled block does not notice when its hooks change."""

    def __init__(self, pipeline: Any, device: torch.device, *, compiled: bool) -> None:
        self._transformers = transformers_of(pipeline)
        self._compiled = compiled
        self._observer = Observer()
        self._keep_pace = _pacer(device)
        self._shapes_run: set[object] = set()
        parts = [
            ("text_encoder", pipeline.text_encoder),
            ("encode", pipeline.vae.encoder),
            *(("transformer", transformer) for transformer in self._transformers),
            ("decode", pipeline.vae.decoder),
        ]
        for part, component in parts:
            hook = self._hook_for(part)
            for module in component.modules():
                if "Block" in type(module).__name__:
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
        """For one pipeline call only: with offload, each call ends by resetting `forward`, which drops any wrapper."""
        with ExitStack() as wrappers:
            for transformer in self._transformers:
                wrappers.enter_context(self._wrapped(transformer))
            yield

    def forget_job(self) -> None:
        """The next may bring a LoRA, for which known shapes are compiled again."""
        self._shapes_run.clear()

    def _hook_for(self, part: str) -> Callable[..., None]:
        def hook(*_: Any) -> None:
            self._keep_pace()
            self._observer.before_block(part)

        return torch.compiler.disable(hook) if self._compiled else hook

    @contextmanager
    def _wrapped(self, transformer: Any) -> Iterator[None]:
        forward, observer = transformer.forward, self._observer

        def recall_or_compute(**inputs: Any) -> tuple[torch.Tensor]:
            output = observer.recall()
            if output is None:
                with observer.compiling() if self._may_compile(transformer, inputs) else nullcontext():
                    # Contiguous as a recalled one is, since a sum's last bit can depend on the layout.
                    output = forward(**inputs)[0].contiguous()
                observer.record(output)
            return (output.to(inputs["hidden_states"].device),)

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
