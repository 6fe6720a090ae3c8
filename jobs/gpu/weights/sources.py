"""Finds and downloads a model's files. Needs no torch, so a worker's parent process can use it."""

import hashlib
import json
import logging
import math
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub
from safetensors import SafetensorError, safe_open

from jobs.catalog.entries import Lora, Model, WeightFiles
from jobs.errors import ModelUnavailable, describe

GB = 10**9
# Diffusers and transformers load a component from a file of this name, or from the shards that its index lists.
_WEIGHT_NAMES = ("diffusion_pytorch_model.safetensors", "model.safetensors")

log = logging.getLogger(__name__)


def download(model: Model) -> Path:
    """Fetches what is not cached yet, after a check of the disk."""
    if isinstance(model.source, Path):
        _download_files(model)
        return locate(model)
    try:
        needed = bytes_to_fetch(model)
    except Exception as error:
        try:
            folder = locate(model)
        except ModelUnavailable:
            raise _download_failed(model, error) from error
        _download_files(model)
        return folder
    check_disk(model, needed)
    try:
        _snapshot(model)
    except Exception as error:
        raise _download_failed(model, error) from error
    _download_files(model)
    return locate(model)


def bytes_to_fetch(model: Model) -> int:
    """Asks the hub how much of the model's folder is not cached yet."""
    if isinstance(model.source, Path):
        return 0
    files = _snapshot(model, dry_run=True)
    return sum(file.file_size or 0 for file in files if file.will_download)


def locate(model: Model) -> Path:
    """The model's folder, without asking the network."""
    folder = model.source
    if isinstance(folder, str):
        try:
            folder = Path(_snapshot(model, local_files_only=True))
        except Exception as error:
            raise ModelUnavailable(f"{model.id} is not downloaded. Run `longtake pull {model.id}`.") from error
    for name in ("model_index.json", *model.traits.components.required):
        if not (folder / name).exists():
            raise ModelUnavailable(f"The source of {model.id}, {folder}, is not a diffusers folder: it has no {name}.")
    return folder


def commit_of(model: Model, folder: Path) -> str | None:
    """The hub's cache names a model's folder after its commit. A folder of the operator's own has none."""
    return folder.name if isinstance(model.source, str) else None


def find_lora(model: Model, name: str) -> Lora:
    if name not in model.loras:
        raise ModelUnavailable(f"This worker's catalog has no LoRA {name!r} for {model.id}.")
    return model.loras[name]


def locate_transformers(model: Model) -> dict[str, Path]:
    """The transformers that the entry takes from one file each, by the name of their component."""
    return locate_files(model.transformer, model) if model.transformer else {}


def locate_files(files: WeightFiles, model: Model, *, fetch: bool = False) -> dict[str, Path]:
    """Returns the path of each file, by the name of the component that it is for."""
    paths = {}
    for component, file in files.by_component.items():
        if isinstance(files.source, Path):
            path = files.source / Path(file).expanduser()
        else:
            path = _file_from_hub(files, file, model, fetch)
        if not path.is_file():
            raise ModelUnavailable(f"There is no file {path}.")
        paths[component] = path
    return paths


def component_bytes(model: Model, folder: Path) -> dict[str, int]:
    """The memory that each component takes once it is loaded, which may be half of what it takes on disk."""
    components, one_file = model.traits.components, locate_transformers(model)
    sizes = {}
    for component in components.names:
        itemsize = 4 if (model.vae_dtype if component in components.codecs else model.dtype) == "float32" else 2
        in_blocks = 1 if model.fp8 and component in components.transformers else itemsize
        in_folder = (path for name in _weight_files(folder, component) if (path := folder / name).exists())
        paths = [one_file[component]] if component in one_file else in_folder
        sizes[component] = sum(_loaded_bytes(path, itemsize, in_blocks) for path in paths)
    return sizes


def sizes_if_downloaded(model: Model) -> dict[str, int] | None:
    with suppress(ModelUnavailable):
        return component_bytes(model, locate(model))
    return None


def attention_heads(model: Model) -> int | None:
    """Returns None if the model is not downloaded."""
    with suppress(ModelUnavailable):
        config = json.loads((locate(model) / "transformer/config.json").read_bytes())
        return math.gcd(*(count for key, count in config.items() if key.endswith("num_attention_heads")))
    return None


def weights_digest(model: Model, folder: Path) -> str:
    in_folder = sorted(path for pattern in _needed_files(model, folder) for path in folder.glob(pattern))
    return files_digest([*in_folder, *locate_transformers(model).values()])


def files_digest(paths: Iterable[Path]) -> str:
    """Tells weights apart wherever they are stored. It reads only the ends of each file, as the rest takes minutes."""
    digest, sample = hashlib.sha256(), 1 << 20
    for path in paths:
        with path.open("rb") as file:
            digest.update(file.read(sample))
            file.seek(max(0, file.seek(0, os.SEEK_END) - sample))
            digest.update(file.read())
    return digest.hexdigest()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the file in a parser's error, because a download that broke off is the usual cause."""
    try:
        yield
    except (SafetensorError, ValueError, IndexError) as error:
        message = f"{path} is cut off, or is no {path.suffix} file. Download it again. {describe(error)}"
        raise ModelUnavailable(message) from error


def _loaded_bytes(path: Path, itemsize: int, itemsize_in_blocks: int) -> int:
    if path.suffix == ".gguf":
        return path.stat().st_size
    total = 0
    with reading(path), safe_open(path, framework="numpy") as file:
        for name in file.keys():  # noqa: SIM118 - the file is not a mapping.
            tensor = file.get_slice(name)
            in_blocks = 1 if tensor.get_dtype().startswith("F8") else itemsize_in_blocks
            total += (in_blocks if "blocks." in name else itemsize) * math.prod(tensor.get_shape())
    return total


def _snapshot(model: Model, *, local_files_only: bool = False, **options: Any) -> Any:
    """The indexes come first, because they say which weights are needed."""
    get = partial(
        huggingface_hub.snapshot_download, str(model.source), revision=model.revision, local_files_only=local_files_only
    )
    indexes = [f"{name}/*.index.json" for name in _components_in_folder(model)]
    folder = Path(get(allow_patterns=["model_index.json", *indexes]))
    return get(allow_patterns=_needed_files(model, folder), **options)


def _needed_files(model: Model, folder: Path) -> list[str]:
    """Repositories also hold single-file checkpoints, sample videos and pickled copies, which we never load."""
    names = _components_in_folder(model)
    small = (f"{name}/*.{suffix}" for name in names for suffix in ("json", "model"))
    replaced = (f"{name}/config.json" for name in model.traits.components.names if name not in names)
    return ["model_index.json", *small, *replaced, *(file for name in names for file in _weight_files(folder, name))]


def _components_in_folder(model: Model) -> list[str]:
    replaced = model.transformer.by_component if model.transformer else {}
    return [name for name in model.traits.components.names if name not in replaced]


def _weight_files(folder: Path, component: str) -> list[str]:
    """A component's folder may hold the same weights several times, as variants or in other shards."""
    for name in _WEIGHT_NAMES:
        if (index := folder / component / f"{name}.index.json").exists():
            with reading(index):
                shards = json.loads(index.read_bytes()).get("weight_map", {}).values()
            return [f"{component}/{shard}" for shard in sorted(set(shards))]
    return [f"{component}/{name}" for name in _WEIGHT_NAMES]


def _download_files(model: Model) -> None:
    """Fetches the transformers' files and the LoRAs. The model works without a LoRA that only some jobs choose."""
    for files in filter(None, (model.transformer, *model.own_loras.values())):
        locate_files(files, model, fetch=True)
    for name, lora in model.loras.items():
        try:
            locate_files(lora, model, fetch=True)
        except ModelUnavailable as error:
            log.warning("Jobs with the LoRA %s will fail. %s", name, error)


def _file_from_hub(files: WeightFiles, file: str, model: Model, fetch: bool) -> Path:
    repository, needed = str(files.source), 0
    if fetch:
        # If the hub cannot be reached, the file may still be in the cache.
        with suppress(Exception):
            found = huggingface_hub.hf_hub_download(repository, file, revision=files.revision, dry_run=True)
            needed = (found.file_size or 0) * found.will_download
        check_disk(model, needed)
    try:
        return Path(
            huggingface_hub.hf_hub_download(repository, file, revision=files.revision, local_files_only=not fetch)
        )
    except Exception as error:
        advice = describe(error) if fetch else f"Run `longtake pull {model.id}`."
        raise ModelUnavailable(f"{file} is not downloaded from {files.source}. {advice}") from error


def check_disk(model: Model, needed: int) -> None:
    cache = Path(huggingface_hub.constants.HF_HUB_CACHE)
    cache.mkdir(parents=True, exist_ok=True)
    if needed > (free := shutil.disk_usage(cache).free):
        raise ModelUnavailable(
            f"{model.id} needs {needed / GB:.1f} GB more on disk, and {cache} has {free / GB:.1f} GB free. "
            "Make room, or set HF_HOME to a larger disk."
        )


def _download_failed(model: Model, error: Exception) -> ModelUnavailable:
    return ModelUnavailable(
        f"Cannot download {model.id} from {model.source}. Check the network, set HF_TOKEN if the model is gated, "
        f"or give its catalog entry a folder as its source. {describe(error.__cause__ or error)}"
    )
