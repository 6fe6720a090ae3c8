"""Builds a transformer from one file: safetensors, fp8 with or without scales, or GGUF.

Diffusers' `from_single_file` only warns about keys that are missing or left over, and ignores an fp8 file's scales.
Either gives a video of noise after hours of rendering, so we load the file ourselves.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import accelerate
import diffusers
import torch
from safetensors import safe_open

from jobs.errors import ModelUnavailable
from jobs.gpu.weights.lora_files import Rename
from jobs.gpu.weights.overlays import Change, set_expansion
from jobs.gpu.weights.sources import reading

_PREFIX = re.compile(r"^(model\.)?diffusion_model\.")
# A file may also hold the model's other components, markers for ComfyUI, and scales for computing in fp8.
_NOT_OURS = re.compile(
    r"^(vae|audio_vae|vocoder|text_encoders|text_embedding_projection|model_type)\."
    r"|(^|\.)(scaled_fp8|comfy_quant|scale_input|input_scale)$"
)
_SCALE = re.compile(r"\.(scale_weight|weight_scale)$")


@dataclass(frozen=True)
class _Stored:
    data: torch.Tensor
    shape: torch.Size
    # If `data` is quantised, this turns its bytes into floats.
    dequantise: Change | None = None


def load_transformer(path: Path, config_folder: Path, dtype: torch.dtype, rename: Rename) -> Any:
    """`config_folder` has the transformer's config.json. Quantised weights stay as small as they are in the file."""
    config = json.loads((config_folder / "config.json").read_bytes())
    with accelerate.init_empty_weights():
        transformer = getattr(diffusers, config["_class_name"]).from_config(config)
    shapes = {name: tensor.shape for name, tensor in transformer.state_dict().items()}
    with reading(path):
        stored = dict(_read_gguf(path) if path.suffix == ".gguf" else _read_safetensors(path))
    ignored = transformer._keys_to_ignore_on_load_unexpected or ()
    stored = {name: each for name, each in stored.items() if not any(word in name for word in ignored)}
    stored = max(stored, rename(dict(stored)), key=lambda named: len(named.keys() & shapes.keys()))
    _check_fit(path, stored, shapes)

    state, expansions = {}, {}
    for name, each in stored.items():
        wanted = torch.float32 if set(name.split(".")) & set(transformer._keep_in_fp32_modules or ()) else dtype
        expand = partial(_expand, dequantise=each.dequantise, shape=shapes[name], dtype=wanted)
        # The matrices in the blocks are nearly all of the weights. Pipelines read the dtypes of some of the others.
        if each.dequantise and "blocks." in name and len(shapes[name]) == 2:
            state[name], expansions[name] = each.data, expand
        else:
            state[name] = expand(each.data)
    for name, tensor in state.items():
        owner, _, leaf = name.rpartition(".")
        module = transformer.get_submodule(owner)
        setattr(module, leaf, torch.nn.Parameter(tensor, False) if leaf in module._parameters else tensor)
    for name, expand in expansions.items():
        set_expansion(transformer, name, shapes[name], expand)
    return transformer.eval()


def _expand(data: torch.Tensor, dequantise: Change | None, shape: torch.Size, dtype: torch.dtype) -> torch.Tensor:
    return (dequantise(data) if dequantise else data).to(dtype).reshape(shape)


def _check_fit(path: Path, stored: dict[str, _Stored], shapes: dict[str, torch.Size]) -> None:
    def sides(shape: torch.Size) -> list[int]:
        """GGUF does not keep sides of length 1."""
        return [side for side in shape if side != 1]

    def some(names: Collection[str]) -> str:
        return f"{', '.join(sorted(names)[:3])}{f' and {len(names) - 3} more' * (len(names) > 3)}"

    misshapen = [
        f"{name} ({tuple(stored[name].shape)} for {tuple(shape)})"
        for name, shape in shapes.items()
        if name in stored and sides(stored[name].shape) != sides(shape)
    ]
    faults: dict[str, Collection[str]] = {
        "Missing": shapes.keys() - stored.keys(),
        "Left over": stored.keys() - shapes.keys(),
        "Of the wrong shape": misshapen,
    }
    if found := [f"{fault}: {some(names)}." for fault, names in faults.items() if names]:
        raise ModelUnavailable(f"{path.name} is not the transformer of this entry's `source`. {' '.join(found)}")


def _read_safetensors(path: Path) -> Iterator[tuple[str, _Stored]]:
    with safe_open(path, framework="pt") as file:
        keys = {_PREFIX.sub("", key): key for key in file.keys()}  # noqa: SIM118 - the file is not a mapping.
        tensors = {name: file.get_tensor(key) for name, key in keys.items() if not _NOT_OURS.search(name)}
    scales = {_SCALE.sub(".weight", name): tensors.pop(name) for name in list(tensors) if _SCALE.search(name)}
    for name, tensor in tensors.items():
        scale = scales.pop(name, None)
        if scale is None and "scaled_fp8" in keys and tensor.dtype.itemsize == 1 and name.endswith(".weight"):
            raise ModelUnavailable(f"{path.name} says that its fp8 weights are scaled, but {name} has no scale.")
        if not tensor.is_floating_point() or (scale is not None and scale.numel() not in (1, len(tensor))):
            raise ModelUnavailable(f"{path.name} holds {name} in a quantisation that we do not read. Use fp8 or GGUF.")
        if scale is None and tensor.dtype.itemsize > 1:
            yield name, _Stored(tensor, tensor.shape)
        else:
            # As bytes, the weight is safe from anything that casts a model's floats.
            yield name, _Stored(tensor.view(torch.uint8), tensor.shape, _unscaling(tensor, scale))
    # These scales have no weight, so they are reported as left over.
    yield from ((f"{name}_scale", _Stored(scale, scale.shape)) for name, scale in scales.items())


def _unscaling(weight: torch.Tensor, scale: torch.Tensor | None) -> Change:
    dtype = weight.dtype
    if scale is None or scale.numel() == 1:
        # A plain number would be compiled into the block, and then no two blocks could share their kernels.
        factor = torch.ones(()) if scale is None else scale.float().reshape(())
        return lambda data: data.view(dtype).float() * factor
    rows = scale.float().view(-1, *[1] * (weight.ndim - 1))
    return lambda data: data.view(dtype).float() * rows.to(data.device)


def _read_gguf(path: Path) -> Iterator[tuple[str, _Stored]]:
    # These are imported here because most models are not in GGUF.
    import gguf
    from diffusers.quantizers.gguf.utils import dequantize_functions

    reader = gguf.GGUFReader(path)
    for tensor in reader.tensors:
        name, kind = _PREFIX.sub("", tensor.name), tensor.tensor_type
        if _NOT_OURS.search(name):
            continue
        # ComfyUI's converter reshapes some weights to fit the blocks of a quantisation, and notes the true shape.
        noted = reader.get_field(f"comfy.gguf.orig_shape.{tensor.name}")
        shape = torch.Size(noted.contents() if noted else reversed(tensor.shape.tolist()))
        data = torch.from_numpy(tensor.data.copy())
        if data.is_floating_point():
            yield name, _Stored(data, shape)
        elif kind in dequantize_functions:
            yield name, _Stored(data, shape, _in_blocks(dequantize_functions[kind], *gguf.GGML_QUANT_SIZES[kind]))
        else:
            raise ModelUnavailable(
                f"{path.name} holds {name} as {kind.name}, which we do not read. Use Q4_K_M or Q8_0."
            )


def _in_blocks(dequantise: Any, values: int, size: int) -> Change:
    """A block of `size` bytes holds this many `values`."""
    return lambda data: dequantise(data.view(-1, size), values, size)
