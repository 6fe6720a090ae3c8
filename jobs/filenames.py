"""File names made from users' text."""

import re
import unicodedata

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
