"""Turns the bytes of a text file into text, in whichever encoding editors and spreadsheets save it."""

from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from jobs.errors import ConfigurationError

# Without this list, a short file is now and then taken for one in a rare encoding. The likeliest come first.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "utf_16_le", "utf_16_be"]
NOT_TEXT = "is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."


def decoded(data: bytes) -> CharsetMatch | None:
    """The library's own ranking counts signs against an encoding, and would take "€5" in UTF-8 for Windows-1252."""
    return min(
        from_bytes(data, cp_isolation=_ENCODINGS), key=lambda each: _ENCODINGS.index(each.encoding), default=None
    )


def read_text_file(path: Path) -> str:
    try:
        text = decoded(path.read_bytes())
    except OSError as error:
        raise ConfigurationError(f"Cannot read {path}: {error}") from error
    if text is None:
        raise ConfigurationError(f"{path} {NOT_TEXT}")
    return str(text)
