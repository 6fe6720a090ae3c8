"""Finds the table of jobs in a workbook: xlsx, xls or ods."""

import json
import signal
import subprocess
import sys

from jobs.errors import InvalidRequest
from jobs.planning.fields import Shape
from jobs.planning.request import ROW_FIELDS
from jobs.sheets import workbook_cells
from jobs.sheets.headings import field_named
from jobs.sheets.sheet import Sheet
from jobs.sheets.table import HEADER_WITHIN_LINES, Header, as_headings, likeliest, some_lines
from jobs.sheets.workbook_marks import Marks

MAX_SECONDS = 30
_MOST_COLUMNS = 1000
_NUMBERS = (Shape.NUMBER, Shape.WHOLE_NUMBER)

Rows = list[list[str]]


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def table_in(sheet: Sheet, data: bytes) -> tuple[Header, Rows]:
    """Returns the header and all rows of the first sheet that has a column of prompts, or else of any field."""
    tables = {name: (rows, marks) for name, (rows, marks) in _tables(data).items() if any(map(any, rows))}
    headers = {name: header for name, (rows, _) in tables.items() if (header := _header_of(rows))}
    if not headers:
        advice = "Add a row of headings, one of them `prompt`."
        raise InvalidRequest("file", f"The workbook has no heading that names a field. {advice}", "invalid_file")
    name = max(headers, key=lambda name: "prompt" in headers[name].fields)
    if others := [repr(other[:50]) for other in tables if other != name]:
        sheet.warnings.append(f"The jobs are those of the sheet {name[:50]!r}, and not of {', '.join(others[:10])}.")
    _show_as_marked(sheet, headers[name], *tables[name])
    return headers[name], tables[name][0]


def _show_as_marked(sheet: Sheet, header: Header, rows: Rows, marks: Marks) -> None:
    """Changes the rows below the header into what a person sees in the spreadsheet."""
    fields = [ROW_FIELDS.get(field_named(heading) or "") for heading in header.headings]
    numeric = {column for column, field in enumerate(fields) if field and field.shape in _NUMBERS}
    for row, column, text in (*(cell for cell in marks.shown if cell[1] not in numeric), *marks.errors):
        if header.end <= row < len(rows) and column < len(rows[row]):
            rows[row][column] = text
    # A row that has nothing of its own only makes the merged row above it taller.
    filled, reached = [any(row) for row in rows], dict[int, int]()
    for top, end, column in sorted(marks.merged):
        if max(header.end, reached.get(column, 0)) <= top < len(rows) and column < len(rows[top]):
            reached[column] = end
            for row in (row for row in range(top + 1, min(end, len(rows))) if filled[row]):
                rows[row][column] = rows[top][column]
    hidden = [
        row for top, end in marks.hidden for row in range(max(top, header.end), min(end, len(rows))) if filled[row]
    ]
    for row in hidden:
        rows[row] = []
    if hidden:
        sheet.warnings.append(f"These lines are hidden, and were left out: {some_lines([row + 1 for row in hidden])}.")


def _header_of(rows: Rows) -> Header | None:
    top = enumerate(rows[:HEADER_WITHIN_LINES])
    return likeliest([Header(index, index + 1, None, as_headings(row[:_MOST_COLUMNS])) for index, row in top])


def _tables(data: bytes) -> dict[str, tuple[Rows, Marks]]:
    # With -I, the program imports nothing from the current folder.
    command = [sys.executable, "-I", "-m", workbook_cells.__name__]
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
    return {name: (rows, Marks(**marks)) for name, (rows, marks) in json.loads(result.stdout).items()}
