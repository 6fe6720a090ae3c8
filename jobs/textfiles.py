"""Turns the bytes of a text file into text, in whichever encoding editors and spreadsheets save it."""

from pathlib import Path

import chardet

from jobs.errors import ConfigurationError

# With more candidates, a short file in Windows-1252 is often taken for one in a rarer encoding.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp932", "gb18030"]
NOT_TEXT = "is not text in an encoding that we read. Save it as UTF-8."


def decoded(data: bytes) -> tuple[str, str]:
    """Returns the text and its encoding. Raises UnicodeError for bytes that are no text."""
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"] or "utf-8"
    return data.decode(encoding), encoding


def read_text_file(path: Path) -> str:
    try:
        return decoded(path.read_bytes())[0]
    except OSError as error:
        raise ConfigurationError(f"Cannot read {path}: {error}") from error
    except UnicodeError:
        raise ConfigurationError(f"{path} {NOT_TEXT}") from None
