"""Finds and downloads a model's files. Needs no torch, so a worker's parent process can use it."""

import hashlib
import logging
import math
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import huggingface_hub
import psutil
from safetensors import safe_open

from jobs.catalog.entries import Model
from jobs.errors import ModelUnavailable, describe

GB = 10**9

log = logging.getLogger(__name__)


def download(model: Model) -> Path:
    """Fetches what is not cached yet, after a check of disk and memory."""
    _download_loras(model)
    if isinstance(model.source, Path):
        return locate(model)
    if model.memory_gb * GB > host_memory():
        log.warning("%s needs about %g GB of RAM; there are %.0f.", model.id, model.memory_gb, host_memory() / GB)
    try:
        files = huggingface_hub.snapshot_download(
            model.source, revision=model.revision, allow_patterns=_needed_files(model), dry_run=True
        )
    except Exception as error:
        try:
            return locate(model)
        except ModelUnavailable:
            raise _download_failed(model, error) from error
    _check_disk(model, sum(file.file_size or 0 for file in files if file.will_download))
    try:
        huggingface_hub.snapshot_download(model.source, revision=model.revision, allow_patterns=_needed_files(model))
    except Exception as error:
        raise _download_failed(model, error) from error
    return locate(model)


def locate(model: Model) -> Path:
    """The model's folder, without asking the network."""
    folder = model.source
    if isinstance(folder, str):
        try:
            folder = Path(
                huggingface_hub.snapshot_download(
                    folder, revision=model.revision, allow_patterns=_needed_files(model), local_files_only=True
                )
            )
        except Exception as error:
            raise ModelUnavailable(f"{model.id} is not downloaded. Run `longtake pull {model.id}`.") from error
    for name in ("model_index.json", *model.traits.components.required):
        if not (folder / name).exists():
            raise ModelUnavailable(f"The source of {model.id}, {folder}, is not a diffusers folder: it has no {name}.")
    return folder


def locate_lora(model: Model, name: str, *, fetch: bool = False) -> list[Path]:
    """Returns a LoRA's files: one for each transformer that it applies to."""
    if (lora := model.loras.get(name)) is None:
        raise ModelUnavailable(f"This worker's catalog has no LoRA {name!r} for {model.id}.")
    paths = []
    for file in filter(None, (lora.file, lora.file_2)):
        if isinstance(lora.source, Path):
            path = lora.source / Path(file).expanduser()
        else:
            try:
                found = huggingface_hub.hf_hub_download(
                    lora.source, file, revision=lora.revision, local_files_only=not fetch
                )
            except Exception as error:
                advice = describe(error) if fetch else f"Run `longtake pull {model.id}`."
                raise ModelUnavailable(f"{file} is not downloaded from {lora.source}. {advice}") from error
            path = Path(found)
        if not path.is_file():
            raise ModelUnavailable(f"There is no file {path}.")
        paths.append(path)
    return paths


def component_bytes(model: Model, folder: Path) -> dict[str, int]:
    """The memory that each component takes once it is loaded, which may be half of what it takes on disk."""
    components = model.traits.components
    sizes = dict.fromkeys(components.names, 0)
    for component in components.names:
        itemsize = 4 if (model.vae_dtype if component in components.codecs else model.dtype) == "float32" else 2
        for path in (folder / component).glob("*.safetensors"):
            if len(path.suffixes) == 1:  # Others are variants, such as *.fp16.safetensors, which are not loaded.
                with safe_open(path, framework="numpy") as file:
                    for name in file.keys():  # noqa: SIM118 - the file is not a mapping.
                        in_fp8 = model.fp8 and component in components.transformers and "blocks." in name
                        sizes[component] += (1 if in_fp8 else itemsize) * math.prod(file.get_slice(name).get_shape())
    return sizes


def weights_digest(model: Model, folder: Path) -> str:
    return files_digest(sorted(path for pattern in _needed_files(model) for path in folder.glob(pattern)))


def files_digest(paths: Iterable[Path]) -> str:
    """Tells weights apart wherever they are stored. It reads only the ends of each file, as the rest takes minutes."""
    digest, sample = hashlib.sha256(), 1 << 20
    for path in paths:
        with path.open("rb") as file:
            digest.update(file.read(sample))
            file.seek(max(0, file.seek(0, os.SEEK_END) - sample))
            digest.update(file.read())
    return digest.hexdigest()


def host_memory() -> int:
    """RAM and swap, or the container's limit if that is lower."""
    total = psutil.virtual_memory().total + psutil.swap_memory().total
    try:
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    except (OSError, ValueError):
        return total


def _needed_files(model: Model) -> list[str]:
    """Repositories also hold single-file checkpoints, sample videos and pickled copies, which we never load."""
    names, suffixes = model.traits.components.names, ("json", "safetensors", "model")
    return ["model_index.json", *(f"{name}/*.{suffix}" for name in names for suffix in suffixes)]


def _download_loras(model: Model) -> None:
    for name in model.loras:
        try:
            locate_lora(model, name, fetch=True)
        except ModelUnavailable as error:
            log.warning("Jobs with the LoRA %s will fail. %s", name, error)


def _check_disk(model: Model, needed: int) -> None:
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
