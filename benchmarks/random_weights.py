"""Loads an entry at its published size as a worker would, but with weights that are drawn on the device."""

from collections.abc import Iterator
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
from tests.support.full_size import empty_components

# This is the rank of the Lightning LoRAs.
RANK = 64


@contextmanager
def random_weights(model: Model, tiny: Model, machine: Machine, device: torch.device) -> Iterator[None]:
    """A loader then sees `machine`, and takes only the tokenizer and the scheduler from files, which are `tiny`'s."""

    class Drawn(import_family(model.family)):
        def load(self, folder: Path, **options: Any) -> list[Any]:
            modules = empty_components(model)
            given = {name: module for name, module in modules.items() if name != "latent_upsampler"}
            pipelines = super().load(folder, **options | given)
            pipelines[0].register_modules(**modules)
            return pipelines

    def fill_and_place(family: Any, placement: str, _: torch.device) -> None:
        components = model.traits.components
        on_host = {"resident": (), "text_offload": components.text_encoders}.get(placement, components.names)
        torch.manual_seed(0)
        for name in components.modules:
            for module in family.modules([name]):
                _fill(module, device, torch.device("cpu") if name in on_host else device)
        place(family, placement, device)

    place = loader.place
    with (
        mock.patch.multiple(loader, import_family=lambda _: Drawn, describe_machine=lambda _: machine),
        mock.patch.object(loader, "place", fill_and_place),
        mock.patch.multiple(sources, locate=lambda _: tiny.source, component_bytes=lambda *_: expected_bytes(model)),
    ):
        yield


def with_random_loras(model: Model, folder: Path) -> Model:
    """Puts one file, which changes every linear layer of the blocks, in the place of each of the entry's own LoRAs."""
    if not model.own_loras:
        return model
    tensors = {}
    for name, layer in empty_components(model, only="transformer")["transformer"].named_modules():
        if name.startswith("blocks.") and isinstance(layer, torch.nn.Linear):
            tensors[f"{name}.lora_A.weight"] = torch.randn(RANK, layer.in_features).bfloat16() / 100
            tensors[f"{name}.lora_B.weight"] = torch.randn(layer.out_features, RANK).bfloat16() / 100
    save_file(tensors, folder / "lora.safetensors")
    lora = Lora(source=folder, file="lora.safetensors", file_2="lora.safetensors")
    return model.model_copy(update={"own_loras": dict.fromkeys(model.own_loras, lora)})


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
