"""Reads a LoRA's file, in the layout of diffusers, Kohya, ComfyUI or DiffSynth, as changes to a model's weights.

We do not use diffusers' own reader. It refuses some of these layouts, and silently drops changes to norms.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open

from jobs.errors import ModelUnavailable
from jobs.gpu.weights.overlays import Change
from jobs.gpu.weights.sources import reading

Rename = Callable[[dict[str, Any]], dict[str, Any]]

# For each ending of a key: the layer's weight that the tensor changes, and the part that it plays.
_ENDINGS = {
    "lora_A.weight": ("weight", "down"),
    "lora_B.weight": ("weight", "up"),
    "lora_down.weight": ("weight", "down"),
    "lora_up.weight": ("weight", "up"),
    "lora.down.weight": ("weight", "down"),
    "lora.up.weight": ("weight", "up"),
    "alpha": ("weight", "alpha"),
    "dora_scale": ("weight", "magnitude"),
    "lora_magnitude_vector": ("weight", "magnitude"),
    "lora_magnitude_vector.weight": ("weight", "magnitude"),
    "diff": ("weight", "difference"),
    "diff_b": ("bias", "difference"),
    "lora_B.bias": ("bias", "difference"),
    "diff_m": ("modulation", "difference"),
}
# Trainers wrap a model to compile it, to spread it over devices or to save memory, and each wrapper leaves its name.
_WRAPPERS = re.compile(
    r"(?:^|(?<=[._]))(?:_orig_mod|_checkpoint_wrapped_module|_fsdp_wrapped_module|base_layer|module)[._]"
)
# PEFT puts the adapter's name into the key, as in `lora_A.default.weight`.
_ADAPTER = re.compile(r"(\.lora_(?:A|B|magnitude_vector))\.(?!weight$|bias$)[^.]+")
_KEY = re.compile(
    r"(?:(?:transformer|diffusion_model|base_model|model|pipe|dit|unet)\.|lora_(?:unet|transformer)_+)*"
    rf"(?P<layer>.+?)\.(?P<ending>{'|'.join(map(re.escape, _ENDINGS))})"
)


@dataclass(frozen=True)
class Patch:
    """What a LoRA does to one weight."""

    down: torch.Tensor | None = None
    up: torch.Tensor | None = None
    # The product of `up` and `down` is multiplied by this.
    gain: float = 1
    difference: torch.Tensor | None = None
    # A DoRA also gives the length of each row, or of each column.
    magnitude: torch.Tensor | None = None

    def apply(self, weight: torch.Tensor, scale: float) -> torch.Tensor:
        if self.magnitude is None:
            return self._add(weight, scale)
        # The scale is for a DoRA's whole change, or its lengths would take full effect at any scale.
        trained, along = self._add(weight.clone(), 1), 1 if self.magnitude.shape[1] == 1 else 0
        return weight.lerp_(trained.mul_(self.magnitude.to(weight) / trained.norm(dim=along, keepdim=True)), scale)

    def _add(self, weight: torch.Tensor, scale: float) -> torch.Tensor:
        if self.up is not None and self.down is not None:
            weight.add_((self.up.to(weight) @ self.down.to(weight)).view_as(weight), alpha=scale * self.gain)
        if self.difference is not None:
            weight.add_(self.difference.to(weight), alpha=scale)
        return weight


def combined(patches: Sequence[tuple[Patch, float]], *, in_one_product: bool) -> Change:
    """Takes the patches for one weight, each with its scale. Either way, the weight is rounded only once."""
    is_low_rank = all(patch.difference is patch.magnitude is None for patch, _ in patches)
    return partial(_in_one_product if in_one_product and is_low_rank else _in_float32, patches)


def _in_float32(patches: Sequence[tuple[Patch, float]], weight: torch.Tensor) -> torch.Tensor:
    patched = weight.to(torch.float32, copy=True)
    for patch, scale in patches:
        patched = patch.apply(patched, scale)
    return patched.to(weight.dtype)


def _in_one_product(patches: Sequence[tuple[Patch, float]], weight: torch.Tensor) -> torch.Tensor:
    """This reads and writes the weight once, in its own dtype, however many LoRAs there are."""
    ups, downs = [weight.new_empty((len(weight), 0))], [weight.new_empty((0, weight[0].numel()))]
    for patch, scale in patches:
        if patch.up is not None and patch.down is not None:
            ups.append(patch.up.to(weight))
            downs.append((patch.down.to(weight.device).float() * (scale * patch.gain)).to(weight))
    return torch.addmm(weight.reshape(len(weight), -1), torch.cat(ups, dim=1), torch.cat(downs)).view(weight.shape)


@dataclass(frozen=True)
class LoraFile:
    patches: dict[str, Patch]
    # The file also changes these weights, which the model lacks.
    skipped: list[str]
    # This counts the patches, with those that have since been merged into the weights.
    found: int


def read_lora(path: Path, shapes: Mapping[str, torch.Size], rename: Rename, device: torch.device) -> LoraFile:
    """`rename` turns the publisher's names into diffusers'."""
    parts: defaultdict[str, dict[str, torch.Tensor]] = defaultdict(dict)
    with reading(path), safe_open(path, framework="pt") as file:
        settings = json.loads((file.metadata() or {}).get("lora_adapter_metadata", "{}"))
        for key in file.keys():  # noqa: SIM118 - the file is not a mapping.
            if (match := _KEY.fullmatch(_ADAPTER.sub(r"\1", _WRAPPERS.sub("", key)))) is None:
                raise ModelUnavailable(f"{path.name} is no LoRA of a kind that we read: it has the key {key[:200]}.")
            weight, part = _ENDINGS[match["ending"]]
            # The copy keeps the LoRA whole if the operator overwrites its file.
            parts[f"{match['layer']}.{weight}"][part] = file.get_tensor(key).to(device, copy=True)
    targets = _find_weights(parts, shapes, rename)
    if not targets:
        raise ModelUnavailable(f"{path.name} has no weights for this model's transformer.")
    try:
        patches = {target: _patch(target, parts[name], shapes[target], settings) for name, target in targets.items()}
    except ValueError as error:
        raise ModelUnavailable(f"{path.name} does not fit this model: {error}") from error
    # A LoRA for a related model, such as Wan 2.1's for images, is in common use although it has more layers.
    return LoraFile(patches, sorted(parts.keys() - targets.keys()), len(patches))


def _find_weights(names: Iterable[str], shapes: Mapping[str, torch.Size], rename: Rename) -> dict[str, str]:
    """Returns the model's name for each of the file's names that it has a weight for.

    A name alone does not say whose it is, because Wan and diffusers use `norm2` and `norm3` the other way round. So
    we read the whole file in both ways, and take the one that fits more weights.
    """
    # Kohya's layout has underscores in place of dots, so the names are compared without that difference.
    known = {name.replace(".", "_"): name for name in shapes}
    as_written = {_with_dots(name).replace("modulation.weight", "modulation"): name for name in names}
    readings = (
        {name: known[flat] for ours, name in named.items() if (flat := ours.replace(".", "_")) in known}
        for named in (as_written, rename(dict(as_written)))
    )
    return max(readings, key=len)


def _with_dots(name: str) -> str:
    """Puts back as many of the dots in one of Kohya's names as the renaming needs."""
    layer, _, weight = name.rpartition(".")
    if "." not in layer:
        layer = re.sub(r"(?<=\d)_|_(?=\d)|(?<=self_attn)_|(?<=cross_attn)_|(?<=^head)_", ".", layer)
    return f"{layer}.{weight}"


def _patch(target: str, parts: dict[str, torch.Tensor], shape: torch.Size, settings: dict[str, Any]) -> Patch:
    down, up, difference, magnitude = map(parts.get, ("down", "up", "difference", "magnitude"))
    if not all(tensor.float().isfinite().all() for tensor in parts.values()):
        raise ValueError(f"its change to {target} holds NaN or infinity.")
    if difference is not None:
        if difference.squeeze().shape != torch.empty(shape, device="meta").squeeze().shape:
            raise ValueError(f"{target} is {tuple(shape)}, and its change is {tuple(difference.shape)}.")
        difference = difference.view(shape)
    if magnitude is not None:
        magnitude = magnitude[:, None] if magnitude.ndim == 1 else magnitude
        if len(shape) != 2 or magnitude.shape not in ((shape[0], 1), (1, shape[1])):
            raise ValueError(f"{target} is {tuple(shape)}, and its magnitude is {tuple(magnitude.shape)}.")
    if down is None and up is None:
        return Patch(difference=difference, magnitude=magnitude)
    if down is None or up is None:
        raise ValueError(f"it has only one of the two matrices for {target}.")
    down, up, rank = down.flatten(1), up.flatten(1), len(down)
    if (len(up), up.shape[1], down.shape[1]) != (shape[0], rank, math.prod(shape[1:])):
        raise ValueError(f"{target} is {tuple(shape)}, and its matrices are {tuple(up.shape)} and {tuple(down.shape)}.")
    gain = parts["alpha"].item() / rank if "alpha" in parts else _gain_in_metadata(target, rank, settings)
    return Patch(down, up, gain, difference, magnitude)


def _gain_in_metadata(target: str, rank: int, settings: dict[str, Any]) -> float:
    """Diffusers keeps a LoRA's alpha in the file's metadata, and not as a tensor."""
    settings = {key.removeprefix("transformer."): value for key, value in settings.items()}
    patterns = (settings.get("alpha_pattern") or {}).items()
    own = (alpha for layer, alpha in patterns if f".{target}".endswith(f".{layer}.weight"))
    alpha: float = next(own, settings.get("lora_alpha", rank))
    return alpha / (math.sqrt(rank) if settings.get("use_rslora") else rank)
