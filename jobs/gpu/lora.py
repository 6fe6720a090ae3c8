"""Puts a job's LoRA on a loaded model, and leaves it there for the next job that asks for it.

A LoRA is never fused into the weights. Unloading it gives back the exact weights, and unfusing would not.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from jobs.errors import JobFailed, ModelUnavailable, describe
from jobs.faults import fault_point
from jobs.gpu import weights
from jobs.gpu.engine import sorted_errors
from jobs.gpu.families.family import Family
from jobs.planning.request import LoraChoice

ADAPTER = "job"

log = logging.getLogger(__name__)


class LoraSlot:
    def __init__(self, family: Family, place_again: Callable[[], None]) -> None:
        self._model = family.model
        self._pipeline = family.pipelines[0]
        self._transformers = family.transformers
        self._place_again = place_again
        self._digest = ""

    def use(self, choice: LoraChoice | None) -> str:
        """Returns a digest of the weights that are now on the model."""
        try:
            with sorted_errors():
                self._use(choice)
        except (JobFailed, ModelUnavailable) as error:
            # Only the job fails. The model itself still works, so the worker goes on serving it.
            cause = describe(error.__cause__ if isinstance(error, JobFailed) and error.__cause__ else error)
            message = f"The LoRA cannot be loaded. Check its entry in the catalog, or leave `lora` out. {cause}"
            raise JobFailed("lora_unavailable", message) from error
        return self._digest

    def _use(self, choice: LoraChoice | None) -> None:
        files = weights.locate_lora(self._model, choice.name) if choice else []
        # LoRAs are compared by content, so that a file that the operator has replaced is read again.
        digest = weights.files_digest(files) if files else ""
        if digest != self._digest:
            self._digest = "half loaded"
            # If diffusers found the offload hooks, it would put them back by itself, and for the default device.
            self._pipeline.remove_all_hooks()
            try:
                self._pipeline.unload_lora_weights()
                for expert, path in enumerate(files):
                    with _fp8_hidden(self._transformers[expert]):
                        self._load(path, expert)
            finally:
                self._place_again()
            self._digest = digest
        if choice:
            for transformer in self._transformers[: len(files)]:
                transformer.set_adapters([ADAPTER], [choice.scale])

    def _load(self, path: Path, expert: int) -> None:
        fault_point("lora.load", file=path.name)
        self._pipeline.load_lora_weights(
            str(path.parent),
            weight_name=path.name,
            adapter_name=ADAPTER,
            use_safetensors=True,
            local_files_only=True,
            **({"load_into_transformer_2": True} if expert else {}),
        )
        # For a file that fits no layer, diffusers only warns.
        if ADAPTER not in getattr(self._transformers[expert], "peft_config", {}):
            raise ModelUnavailable(f"{path.name} has no weights for the transformer of {self._model.id}.")
        log.info("Loaded the LoRA %s.", path.name)


@contextmanager
def _fp8_hidden(transformer: Any) -> Iterator[None]:
    """Replaces fp8 weights by stand-ins of the compute dtype, which take no memory, while a LoRA is loaded.

    peft gives a LoRA the dtype of the layer under it, and a LoRA in fp8 cannot run.
    """
    dtype = transformer.dtype
    held = [(each, each.data) for each in transformer.parameters() if each.dtype == torch.float8_e4m3fn]
    for parameter, data in held:
        parameter.data = data.new_zeros((), dtype=dtype).expand_as(data)
    try:
        yield
    finally:
        for parameter, data in held:
            parameter.data = data
