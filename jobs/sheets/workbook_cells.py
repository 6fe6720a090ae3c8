"""A program that reads a workbook from its standard input, and prints each visible sheet's cells and marks as JSON.

It is a process of its own, because a file of a few kilobytes can make the reader ask for any amount of memory, and the
reader then aborts instead of raising.
"""

import io
import json
import resource
import sys
from contextlib import suppress
from datetime import timedelta

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from jobs.sheets.workbook_marks import Marks, read_marks

MAX_MEMORY_BYTES = 512 << 20
MAX_CELLS = 2_000_000
MAX_CHARACTERS = 32 << 20
TOO_LARGE = 3
# A spreadsheet keeps 15 digits of a number, so a larger one has been rounded.
_EXACT_BELOW = 10**15


def as_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, int | float):
        return f"{cell:.15G}" if abs(cell) >= _EXACT_BELOW or cell % 1 else str(int(cell))
    if isinstance(cell, timedelta) and cell >= timedelta(0):
        minutes, seconds = divmod(round(cell.total_seconds(), 3), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return str(cell)


def main() -> None:
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    data, tables, cells, characters = sys.stdin.buffer.read(), {}, 0, 0
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for each in book.sheets_metadata:
        if each.typ != SheetTypeEnum.WorkSheet or each.visible != SheetVisibleEnum.Visible:
            continue
        sheet = book.get_sheet_by_name(each.name)
        last_row, last_column = sheet.end or (-1, -1)
        if (cells := cells + (last_row + 1) * (last_column + 1)) > MAX_CELLS:
            sys.exit(TOO_LARGE)
        tables[each.name] = rows = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        if (characters := characters + sum(len(cell) for row in rows for cell in row)) > MAX_CHARACTERS:
            sys.exit(TOO_LARGE)
    marks = read_marks(data)
    marked = {name: (rows, vars(marks.get(name, Marks()))) for name, rows in tables.items()}
    sys.stdout.buffer.write(json.dumps(marked, ensure_ascii=False).encode())


if __name__ == "__main__":
    try:
        main()
    except (MemoryError, CalamineError) as error:
        sys.exit(TOO_LARGE if isinstance(error, MemoryError) or "limit exceeded" in str(error) else 1)
