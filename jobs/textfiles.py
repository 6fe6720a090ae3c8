"""Turns the bytes of a text file into text, in whichever encoding editors and spreadsheets save it."""

from pathlib import Path

from charset_normalizer import from_bytes

from jobs.errors import ConfigurationError

# Without this list, a short file is now and then taken for one in a rare encoding.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
NOT_TEXT = "is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."


def text_of(data: bytes) -> str | None:
    best = from_bytes(data, cp_isolation=_ENCODINGS).best()
    return None if best is None else str(best)


def read_text_file(path: Path) -> str:
    try:
        text = text_of(path.read_bytes())
    except OSError as error:
        raise ConfigurationError(f"Cannot read {path}: {error}") from error
    if text is None:
        raise ConfigurationError(f"{path} {NOT_TEXT}")
    return text
