"""Lets the caller interrupt a pipeline between blocks, and replay the transformer's outputs.

`pipe._interrupt` is no cancel: it still decodes, and returns the unfinished video as a success.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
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


@contextmanager
def interruptible(pipeline: Any, observer: Observer, device: torch.device) -> Iterator[None]:
    parts = [
        ("text_encoder", pipeline.text_encoder),
        ("encode", pipeline.vae.encoder),
        *(("transformer", transformer) for transformer in transformers_of(pipeline)),
        ("decode", pipeline.vae.decoder),
    ]
    keep_pace = _pacer(device)

    def hook_for(part: str) -> Callable[..., None]:
        def hook(*_: Any) -> None:
            keep_pace()
            observer.before_block(part)

        return hook

    with ExitStack() as handles:
        for part, component in parts:
            for module in component.modules():
                if "Block" in type(module).__name__:
                    handles.enter_context(module.register_forward_pre_hook(hook_for(part)))
        yield


def _pacer(device: torch.device) -> Callable[[], None]:
    """CUDA queues kernels far ahead of Python. Staying one block ahead keeps it busy, and lets a stop take effect."""
    previous: list[torch.cuda.Event] = []

    def keep_pace() -> None:
        if device.type == "cuda":
            previous.append(torch.cuda.current_stream(device).record_event())
            if len(previous) > 1:
                previous.pop(0).synchronize()

    return keep_pace


@contextmanager
def replayable(pipeline: Any, observer: Observer) -> Iterator[None]:
    """For one pipeline call only: with offload, each call ends by resetting `forward`, which drops any wrapper."""
    with ExitStack() as wrappers:
        for transformer in transformers_of(pipeline):
            wrappers.enter_context(_wrapped(transformer, observer))
        yield


@contextmanager
def _wrapped(transformer: Any, observer: Observer) -> Iterator[None]:
    forward = transformer.forward

    def recall_or_compute(**inputs: Any) -> tuple[torch.Tensor]:
        output = observer.recall()
        if output is None:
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
