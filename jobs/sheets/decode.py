"""Works out a file's encoding, and decodes it."""

import codecs
import re

from jobs.errors import InvalidRequest

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ADVICE = 'Save it as "CSV UTF-8".'


def decode(data: bytes) -> tuple[str, list[str]]:
    """Returns the text, with \\n at the end of each line, and warnings."""
    if data.startswith(_WORKBOOKS):
        raise InvalidRequest("file", f"The file is a workbook or an archive, not text. {_ADVICE}", "invalid_file")
    encoding, warnings = _encoding(data), []
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        if encoding != "utf-8" or not _may_be_western(data):
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InvalidRequest(
                "file", f"The file is not UTF-8 text, at line {line}. {_ADVICE}", "invalid_file"
            ) from None
        text = data.decode("cp1252")
        warnings.append(f"The file is not UTF-8, and was read as Windows-1252. If accents look wrong: {_ADVICE}")
    if "\0" in text or text.startswith("{\\rtf"):
        raise InvalidRequest("file", f"The file is not plain text. {_ADVICE}", "invalid_file")
    # Files that were joined have a byte order mark inside, and DOS programs end with a Ctrl-Z.
    return re.sub(r"\r\r?\n|\r", "\n", text).replace("\ufeff", "").removesuffix("\x1a"), warnings


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if re.match(rb"([^\0]\0){3}", data):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(\0[^\0]){3}", data) else "utf-8"


def _may_be_western(data: bytes) -> bool:
    """Almost any bytes decode as Windows-1252, so this looks for signs that the file is something else.

    Whole words of high bytes mean another script, and valid UTF-8 among the bytes means a mix of encodings.
    """
    return not re.search(rb"[\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{4}|[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]", data)
