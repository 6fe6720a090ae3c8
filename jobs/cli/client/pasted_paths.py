"""Finds the file that a pasted path means."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from jobs.errors import InvalidRequest
from jobs.filenames import loosely
from jobs.sheets.paths import unquoted


def find_file(folder: Path, text: str) -> Path:
    """A file of the very name comes first. Paths count from `folder`."""
    bare = unquoted(text)
    # A backslash separates folders on Windows, and a terminal puts one before a space in a path that is dragged in.
    for spelling in (text, bare, bare.replace("\\", "/"), re.sub(r"\\(.)", r"\1", bare)):
        with suppress(OSError, ValueError, RuntimeError):
            if (path := folder / Path(spelling).expanduser()).is_file():
                return path.resolve()
            if len(found := [each for each in _alike(path.absolute()) if each.is_file()]) > 1:
                raise InvalidRequest(None, f"{text[:300]} may mean {found[0]} or {found[1]}. Spell it as one of them.")
            if found:
                return found[0].resolve()
    advice = "Download it first." if "://" in bare else f"Paths count from {folder.absolute()}."
    raise InvalidRequest(None, f"There is no file {text[:300]}. {advice}")


def _alike(path: Path) -> list[Path]:
    """Returns the paths that differ from this one at most in letter case and in Unicode's normal form."""
    found = [Path(path.anchor)]
    for part in path.parts[1:]:
        exact = [folder / part for folder in found if (folder / part).exists()]
        found = exact or [
            each for folder in found if folder.is_dir() for each in _listing(folder).get(loosely(part), [])
        ]
    return found


@lru_cache(maxsize=64)
def _listing(folder: Path) -> dict[str, list[Path]]:
    paths: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        paths.setdefault(loosely(path.name), []).append(path)
    return paths
