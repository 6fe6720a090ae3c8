"""File names made from users' text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

# Most file systems allow 255 bytes in a name. This limit leaves room for a suffix.
MAX_STEM_BYTES = 200


def file_stem(name: str | None, fallback: str) -> str:
    """Makes a file name without a suffix that stays readable in any writing system.

    The result can never be taken for a path, a hidden file or a command-line option.
    """
    stem = re.sub(r"\.mp4$", "", name or "", flags=re.IGNORECASE)
    stem = "".join(letter if letter.isprintable() and letter not in '<>:"/\\|?*' else "_" for letter in stem)
    return stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore").strip(" ._-") or fallback


def loosely(name: str) -> str:
    """Names with the same result are one file on the disks of macOS."""
    return unicodedata.normalize("NFC", name).casefold()


class Folder:
    """Hands out names of files, no two of which are one file on any disk."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(map(loosely, taken))
        self._given: dict[tuple[str, str], str] = {}
        self._repeats = Counter[str]()

    def take_name(self, wanted: str, content: str) -> str:
        """The same content gets the same name again. Any other gets a number."""
        stem, dot, suffix = wanted.rpartition(".") if "." in wanted else (wanted, "", "")
        name = wanted
        while (wanted, content) not in self._given:
            if loosely(name) in self._taken:
                self._repeats[loosely(wanted)] += 1
                name = f"{stem}-{self._repeats[loosely(wanted)] + 1}{dot}{suffix}"
            else:
                self._taken.add(loosely(name))
                self._given[wanted, content] = name
        return self._given[wanted, content]

    def take_stem(self, wanted: str, otherwise: str, suffixes: Sequence[str]) -> str:
        is_free = self._taken.isdisjoint(loosely(f"{wanted}.{suffix}") for suffix in suffixes)
        stem = wanted if is_free else otherwise
        self._taken.update(loosely(f"{stem}.{suffix}") for suffix in suffixes)
        return stem
