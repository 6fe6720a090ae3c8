"""Finds and downloads a model's files. Needs no torch, so a worker's parent process can use it."""

import hashlib
import logging
import math
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import huggingface_hub
import psutil
from safetensors import SafetensorError, safe_open

from jobs.catalog.entries import Lora, Model, WeightFiles
from jobs.errors import ModelUnavailable, describe

GB = 10**9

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
        huggingface_hub.snapshot_download(model.source, revision=model.revision, allow_patterns=_needed_files(model))
    except Exception as error:
        raise _download_failed(model, error) from error
    _download_files(model)
    return locate(model)


def bytes_to_fetch(model: Model) -> int:
    """Asks the hub how much of the model's folder is not cached yet."""
    if isinstance(model.source, Path):
        return 0
    files = huggingface_hub.snapshot_download(
        model.source, revision=model.revision, allow_patterns=_needed_files(model), dry_run=True
    )
    return sum(file.file_size or 0 for file in files if file.will_download)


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
        # A file with more suffixes is a variant, such as *.fp16.safetensors, which is not loaded.
        in_folder = (path for path in (folder / component).glob("*.safetensors") if len(path.suffixes) == 1)
        paths = [one_file[component]] if component in one_file else in_folder
        sizes[component] = sum(_loaded_bytes(path, itemsize, in_blocks) for path in paths)
    return sizes


def sizes_if_downloaded(model: Model) -> dict[str, int] | None:
    with suppress(ModelUnavailable):
        return component_bytes(model, locate(model))
    return None


def weights_digest(model: Model, folder: Path) -> str:
    in_folder = sorted(path for pattern in _needed_files(model) for path in folder.glob(pattern))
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


def host_memory(*, with_swap: bool = True) -> int:
    """RAM and swap, or the container's limit if that is lower."""
    total = psutil.virtual_memory().total + (psutil.swap_memory().total if with_swap else 0)
    try:
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    except (OSError, ValueError):
        return total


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


def _needed_files(model: Model) -> list[str]:
    """Repositories also hold single-file checkpoints, sample videos and pickled copies, which we never load."""
    replaced = model.transformer.by_component if model.transformer else {}
    names = [name for name in model.traits.components.names if name not in replaced]
    whole = (f"{name}/*.{suffix}" for name in names for suffix in ("json", "safetensors", "model"))
    return ["model_index.json", *whole, *(f"{name}/config.json" for name in replaced)]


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
