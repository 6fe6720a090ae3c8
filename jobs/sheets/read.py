"""Works out a file's format from its content and, where that leaves doubt, from its name."""

import io
import re
from pathlib import PurePath

from jobs.errors import InvalidRequest
from jobs.sheets.decode import decode
from jobs.sheets.documents import read_json
from jobs.sheets.manifests import is_manifest, read_manifest_table
from jobs.sheets.sheet import Sheet
from jobs.sheets.table import Header, find_header, read_table

MAX_FILE_BYTES = 32 << 20
MAX_LINES = 200_000


def read_sheet(data: bytes, filename: str) -> Sheet:
    if len(data) > MAX_FILE_BYTES:
        raise InvalidRequest("file", f"A file of jobs must be at most {MAX_FILE_BYTES} bytes.", "invalid_file")
    text, warnings = decode(data)
    # Spreadsheets write an empty row for every row that was ever formatted, so those are dropped from the end.
    text = text.rstrip(",;\t \n") + "\n" if re.search(r"\n[,;\t]+\n?$", text[-1000:]) else text
    if text.count("\n") > MAX_LINES:
        raise InvalidRequest("file", f"A file of jobs must have at most {MAX_LINES} lines.", "invalid_file")
    sheet, suffix, lines = Sheet(warnings=warnings), PurePath(filename).suffix.lower(), io.StringIO(text).readlines()
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*\{?|\{)\s*"', text):
        read_json(sheet, text)
    elif (header := find_header(lines)) and (suffix in (".csv", ".tsv") or _is_surely_a_header(header)):
        (read_manifest_table if is_manifest(header.headings) else read_table)(sheet, lines, header)
    elif suffix in (".csv", ".tsv") and text.strip():
        advice = "Add a line of headings, one of them `prompt`. For a prompt a line, give the file the suffix .txt."
        raise InvalidRequest("file", f"The file has no heading that names a field. {advice}", "invalid_file")
    else:
        for number, line in enumerate(lines, start=1):
            if line.strip():
                sheet.add(number, {"prompt": line.strip()})
    if not sheet.jobs and not sheet.problems:
        raise InvalidRequest("file", "The file has no jobs.", "invalid_file")
    return sheet


def _is_surely_a_header(header: Header) -> bool:
    """Tells a real line of headings from a prompt that happens to hold a field's name."""
    return "prompt" in header.fields or len(header.fields) > 2 or (header.delimiter == "\t" and len(header.named) > 1)
