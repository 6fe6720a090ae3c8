"""Finds the paths among the values of a sheet."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from jobs.planning.request import ROW_FIELDS

INPUT_FIELDS = [name for name, field in ROW_FIELDS.items() if field.holds_inputs]
ID_OR_DATA = re.compile(r"(file|video|input)_[0-9a-f]{32}(_\d+)?|data:.*", re.DOTALL)


def replace_paths(value: Any, id_of: Callable[[str], str], levels_left: int = 3) -> Any:
    """Returns an input field's value with an id in place of each path. What is nested too deeply stays as it is."""
    if isinstance(value, list) and levels_left:
        return [replace_paths(item, id_of, levels_left - 1) for item in value]
    if isinstance(value, dict) and "image" in value and levels_left:
        return value | {"image": replace_paths(value["image"], id_of, levels_left - 1)}
    return id_of(value) if isinstance(value, str) and not ID_OR_DATA.fullmatch(value) else value


def replace_paths_in_cast(cast: Any, id_of: Callable[[str], str]) -> Any:
    if not isinstance(cast, dict):
        return cast
    return {
        name: each | {"images": replace_paths(each.get("images", []), id_of)} if isinstance(each, dict) else each
        for name, each in cast.items()
    }


def unquoted(pasted: str) -> str:
    bare = pasted.strip().strip("\"'“”„‘’\u202a\u202c")
    with suppress(ValueError):
        return unquote(urlsplit(bare).path) if bare.lower().startswith("file://") else bare
    return bare
