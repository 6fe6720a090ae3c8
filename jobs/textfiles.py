"""Reads the operator's text files: UTF-8, or UTF-16 with a byte order mark, as some editors save them."""

import codecs
from pathlib import Path

from jobs.errors import ConfigurationError


def read_text_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        return path.read_text("utf-16" if utf16 else "utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise ConfigurationError(f"Cannot read {path} as UTF-8 text: {error}") from error
