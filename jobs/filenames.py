"""File names made from users' text."""

import re

# Leaves room for a suffix within the usual limit of 255.
MAX_STEM_BYTES = 200


def file_stem(name: str | None, fallback: str) -> str:
    """Readable, in any script, but never a path, a hidden file or an option."""
    stem = re.sub(r"\.mp4$", "", name or "", flags=re.IGNORECASE)
    stem = "".join(letter if letter.isprintable() and letter not in '<>:"/\\|?*' else "_" for letter in stem)
    return stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore").strip(" ._-") or fallback
