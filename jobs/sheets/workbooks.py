"""Finds the table of jobs in a workbook: xlsx, xls or ods."""

import json
import signal
import subprocess
import sys

from jobs.errors import InvalidRequest
from jobs.sheets import workbook_cells
from jobs.sheets.sheet import Sheet
from jobs.sheets.table import HEADER_WITHIN_LINES, Header, as_headings, likeliest

MAX_SECONDS = 30
_MOST_COLUMNS = 1000

Rows = list[list[str]]


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def table_in(sheet: Sheet, data: bytes) -> tuple[Header, Rows]:
    """Returns the header and all rows of the first sheet that has a column of prompts, or else of any field."""
    tables = {name: rows for name, rows in _tables(data).items() if any(map(any, rows))}
    headers = {name: header for name, rows in tables.items() if (header := _header_of(rows))}
    if not headers:
        advice = "Add a row of headings, one of them `prompt`."
        raise InvalidRequest("file", f"The workbook has no heading that names a field. {advice}", "invalid_file")
    name = max(headers, key=lambda name: "prompt" in headers[name].fields)
    if others := [repr(other[:50]) for other in tables if other != name]:
        sheet.warnings.append(f"The jobs are those of the sheet {name[:50]!r}, and not of {', '.join(others[:10])}.")
    return headers[name], tables[name]


def _header_of(rows: Rows) -> Header | None:
    top = enumerate(rows[:HEADER_WITHIN_LINES])
    return likeliest([Header(index, index + 1, None, as_headings(row[:_MOST_COLUMNS])) for index, row in top])


def _tables(data: bytes) -> dict[str, Rows]:
    # With -I, the program imports nothing from the current folder or from its own.
    command = [sys.executable, "-I", workbook_cells.__file__]
    try:
        result = subprocess.run(command, input=data, capture_output=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired:
        result = None
    if result is None or result.returncode in (workbook_cells.TOO_LARGE, -signal.SIGABRT):
        limits = (
            f"{workbook_cells.MAX_CELLS:,} cells, empty ones included, and {workbook_cells.MAX_CHARACTERS >> 20} MiB"
        )
        message = f"The workbook is too large or damaged. It may have {limits} of text. Save its sheet as CSV."
        raise InvalidRequest("file", message, "invalid_file")
    if result.returncode:
        causes = "It is damaged, has a password, or is another kind of document or archive."
        message = f"The file cannot be read as a workbook. {causes} Save it as xlsx or CSV."
        raise InvalidRequest("file", message, "invalid_file")
    return dict(json.loads(result.stdout))
