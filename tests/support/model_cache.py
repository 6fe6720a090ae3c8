"""Keeps the tiny models between test runs, because building them imports torch and every family's pipelines."""

import fcntl
import hashlib
import shutil
from importlib.metadata import version
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".tiny_models"
_BUILDER = Path(__file__).with_name("tiny_models.py")
_LIBRARIES = ("diffusers", "safetensors", "sentencepiece", "torch", "transformers")


def tiny_catalog_path() -> Path:
    """Returns the catalog of the tiny models. Later runs use the same files, so a test must not change them."""
    folder = CACHE / _cache_key()
    CACHE.mkdir(exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        # A second test process waits here until the first has built the models.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            _build(folder)
    return folder / "catalog.toml"


def _cache_key() -> str:
    versions = [version(library) for library in _LIBRARIES]
    return hashlib.sha256(_BUILDER.read_bytes() + repr(versions).encode()).hexdigest()[:16]


def _build(folder: Path) -> None:
    from tests.support.tiny_models import build_catalog

    # The folder gets its name last, so that a build that was interrupted is never taken for a finished one.
    unfinished = CACHE / "unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    build_catalog(unfinished)
    unfinished.rename(folder)
