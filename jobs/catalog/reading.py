"""Reads the built-in catalog, and the operator's file that adds to it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from jobs.catalog.entries import Catalog, Model
from jobs.errors import ConfigurationError
from jobs.textfiles import read_text_file

BUILT_IN = Path(__file__).with_name("catalog.toml")
_LORA_TABLES = ("loras", "own_loras")
# An entry adds to the tables that it inherits under these keys. Any other key replaces what is inherited.
_MERGED = {"options", *_LORA_TABLES}
# These are true only of particular weights, so an entry with other weights than its base does not inherit them.
_ABOUT_THE_WEIGHTS = {"licence", "description", "download_gb", "weights_gb"}


def load_catalog(extra: Path | None = None) -> Catalog:
    built_in = _with_entries(BUILT_IN, {})
    catalog = _with_entries(extra, built_in) if extra else built_in
    # This comes last, so that it finds an entry as the operator's file has changed it.
    return {name: _with_successor(model, catalog, extra or BUILT_IN) for name, model in catalog.items()}


def _with_entries(path: Path, earlier: Catalog) -> Catalog:
    catalog = dict(earlier)
    for model_id, entry in _read_entries(path).items():
        catalog[model_id] = _build_model(path, model_id, entry, catalog)
    return catalog


def _read_entries(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text_file(path))
    except tomllib.TOMLDecodeError as error:
        raise ConfigurationError(f"The catalog {path} must be TOML: {error}") from error


def _build_model(path: Path, model_id: str, entry: Any, known: Catalog) -> Model:
    where = f"The catalog {path}, entry {model_id!r}"
    if not isinstance(entry, dict) or any(
        isinstance(entry[key], dict) for key in entry.keys() - _MERGED - {"transformer", "weights_gb"}
    ):
        raise ConfigurationError(f'{where}: write each model as a table, and quote an id with a dot: ["wan2.2-5b"].')
    base = str(entry.pop("base", model_id))
    if base != model_id and base not in known:
        raise ConfigurationError(f"{where}: base must be one of: {', '.join(known)}.")
    inherited = known[base].model_dump() if base in known else {}
    if "transformer" in entry and inherited.get("continues_with") and "continues_with" not in entry:
        raise ConfigurationError(
            f"{where}: with a transformer of its own, it must also give continues_with. Name an entry that has the "
            f"image-to-video transformer from files too, or {inherited['continues_with']!r} to load that at full size."
        )
    _resolve_sources(entry, path.parent)
    if base != model_id and (entry.get("source", inherited["source"]) != inherited["source"] or "transformer" in entry):
        inherited = {key: value for key, value in inherited.items() if key not in _ABOUT_THE_WEIGHTS}
    elif entry.keys() & {"transformer", "family", "dtype", "vae_dtype"}:
        inherited.pop("weights_gb", None)
    for key in _MERGED:
        if isinstance(entry.get(key), dict):
            entry[key] = inherited.get(key, {}) | entry[key]
    try:
        return Model.model_validate(inherited | entry | {"id": model_id})
    except ValidationError as error:
        raise ConfigurationError(f"{where}: {'; '.join(map(_describe_problem, error.errors()))}") from None


def _resolve_sources(entry: dict[str, Any], catalog_folder: Path) -> None:
    if isinstance(entry.get("source"), str):
        entry["source"] = _folder_or_hub_id(entry["source"], catalog_folder)
    loras = [lora for key in _LORA_TABLES if isinstance(entry.get(key), dict) for lora in entry[key].values()]
    for files in (entry.get("transformer"), *loras):
        if isinstance(files, dict) and isinstance(files.setdefault("source", "."), str):
            files["source"] = _folder_or_hub_id(files["source"], catalog_folder)


def _with_successor(model: Model, catalog: Catalog, path: Path) -> Model:
    if model.continues_with is None:
        return model
    where, family = f"The catalog {path}, entry {model.id!r}", model.traits.continued_by
    fitting = [each.id for each in catalog.values() if each.family == family]
    if model.continues_with not in fitting:
        raise ConfigurationError(f"{where}: continues_with must be one of: {', '.join(fitting)}.")
    return model.continued_with(catalog[model.continues_with])


def _describe_problem(problem: Any) -> str:
    depth = dict.fromkeys(_LORA_TABLES, 3) | {"transformer": 2}
    location = problem["loc"][: depth.get(problem["loc"][0], 1)] if problem["loc"] else ()
    return ": ".join([*map(str, location), problem["msg"]])


def _folder_or_hub_id(source: str, catalog_folder: Path) -> Path | str:
    folder = catalog_folder / Path(source).expanduser()
    return source if re.fullmatch(r"\w[\w.-]*/[\w.-]+", source) and not folder.is_dir() else folder
