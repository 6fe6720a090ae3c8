"""Loads an entry at its published size as a worker would, but with weights that are drawn on the device."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from safetensors.torch import save_file

from jobs.catalog.entries import Lora, Model
from jobs.gpu import loader
from jobs.gpu.families import import_family
from jobs.gpu.machine import Machine
from jobs.gpu.preflight import expected_bytes
from jobs.gpu.weights import sources

# This takes an entry and `only`, and returns the entry's components by name, with or without weights.
Builder = Callable[..., dict[str, Any]]
# The Lightning LoRAs have a rank of 64, on layers that are 5,120 wide.
WIDTH_OVER_RANK = 80


@contextmanager
def random_weights(model: Model, tiny: Model, build: Builder, machine: Machine, on_host: bool) -> Iterator[type]:
    """Yields the family's class. A loader sees `machine`, and reads only `tiny`'s tokenizer and scheduler."""
    device, components = torch.device(machine.device), model.traits.components
    drawn_for_host = components.names if on_host else components.text_encoders

    class Drawn(import_family(model.family)):
        def load(self, folder: Path, **options: Any) -> Any:
            modules = build(model)
            torch.manual_seed(0)
            for name, module in modules.items():
                _fill(module, device, torch.device("cpu") if name in drawn_for_host else device)
            given = {name: modules[name] for name in modules.keys() - {"latent_upsampler"}}
            pipeline = super().load(folder, **options | given)
            vars(pipeline).update(modules)
            return pipeline

    with (
        mock.patch.multiple(loader, import_family=lambda _: Drawn, describe_machine=lambda _: machine),
        mock.patch.multiple(sources, locate=lambda _: tiny.source, component_bytes=lambda own, _: expected_bytes(own)),
    ):
        yield Drawn


def with_random_loras(model: Model, build: Builder, folder: Path) -> Model:
    """Puts one random file in the place of each of the entry's own LoRAs."""
    if not model.own_loras:
        return model
    write_random_lora(build(model, only="transformer")["transformer"], folder / "lora.safetensors")
    lora = Lora(source=folder, file="lora.safetensors", file_2="lora.safetensors")
    return model.model_copy(update={"own_loras": dict.fromkeys(model.own_loras, lora)})


def write_random_lora(transformer: torch.nn.Module, path: Path) -> None:
    """It changes every linear layer of the blocks."""
    tensors = {}
    for name, layer in transformer.named_modules():
        if name.startswith("blocks.") and isinstance(layer, torch.nn.Linear):
            rank = math.ceil(min(layer.weight.shape) / WIDTH_OVER_RANK)
            tensors[f"{name}.lora_A.weight"] = torch.randn(rank, layer.in_features).bfloat16() / 100
            tensors[f"{name}.lora_B.weight"] = torch.randn(layer.out_features, rank).bfloat16() / 100
    save_file(tensors, path)


def _fill(component: torch.nn.Module, drawn_on: torch.device, kept_on: torch.device) -> None:
    # The cache keeps tied weights tied.
    @cache
    def drawn(weight: torch.Tensor, is_gain: bool) -> torch.nn.Parameter:
        values = torch.empty_like(weight, device=drawn_on)
        if weight.squeeze().ndim < 2:
            values.fill_(is_gain)
        else:
            values.normal_(std=0.5 / weight.squeeze()[0].numel() ** 0.5)
        return torch.nn.Parameter(values.to(kept_on), requires_grad=False)

    for module in component.modules():
        for name, weight in list(module.named_parameters(recurse=False)):
            setattr(module, name, drawn(weight, name in ("weight", "gamma")))
    component.to(kept_on)
