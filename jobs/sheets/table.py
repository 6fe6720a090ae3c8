"""Reads a table with a row of headings, whatever separates its cells and whatever stands above it."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from jobs.sheets.columns import Columns, field_named, parse_cell
from jobs.sheets.sheet import Sheet

DELIMITERS = ",;\t|"
# For a table of one column, in which a comma is just a comma.
NO_DELIMITER = "\x1f"
HEADER_WITHIN_LINES = 30


@dataclass(frozen=True)
class Header:
    index: int
    delimiter: str
    headings: list[str]

    @property
    def fields(self) -> set[str]:
        return {field for heading in self.headings if (field := field_named(heading))}


def find_header(lines: list[str]) -> Header | None:
    """The first line that looks most like one. A title may be "Prompts", and a prompt may hold a field's name."""
    candidates = [
        Header(index, delimiter, next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []))
        for index, line in enumerate(lines[:HEADER_WITHIN_LINES])
        for delimiter in DELIMITERS
    ]
    best = max(
        candidates,
        key=lambda header: ("prompt" in header.fields, len(header.fields), len(header.headings)),
        default=None,
    )
    return best if best and best.fields else None


def read_table(sheet: Sheet, lines: list[str], header: Header) -> None:
    columns, header_line = Columns(sheet), header.index + 1
    headings = [heading.strip() or f"column {number}" for number, heading in enumerate(header.headings, start=1)]
    named = [heading.strip() for heading in header.headings if heading.strip()]
    targets = [columns.target(heading, header_line) for heading in named]
    for number, (heading, target) in enumerate(zip(named, targets, strict=True)):
        if target and target in targets[:number]:
            sheet.complain(header_line, heading, "There are two columns for this.")
    if any(line.strip(f"{DELIMITERS} \n") and not line.startswith("sep=") for line in lines[: header.index]):
        sheet.warnings.append(f"The headings are in line {header_line}. What stands above them was skipped.")
    delimiter = header.delimiter if len(headings) > 1 else NO_DELIMITER
    last_named = max(number for number, heading in enumerate(header.headings) if heading.strip())
    for line, cells in _records(sheet, lines[header_line:], delimiter, header_line):
        if not any(cells) or [cell for cell in cells if cell] == named:
            continue
        if any(cells[last_named + 1 :]):
            sheet.complain(line, None, f"There are more cells than headings. Put text with a {delimiter!r} in quotes.")
            continue
        values = {}
        for heading, text in zip(headings, cells, strict=False):
            try:
                if text:
                    values[heading] = parse_cell(
                        columns.target(heading, line) or "", text, decimal_comma=delimiter == ";"
                    )
            except ValueError as error:
                sheet.complain(line, heading, str(error))
        sheet.add(line, columns.job(values, line))


def _records(sheet: Sheet, lines: Iterable[str], delimiter: str, above: int) -> Iterator[tuple[int, list[str]]]:
    # Strict, or a quote that is never closed would swallow the rows below it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = above + reader.line_num + 1
        try:
            yield line, [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            rule = 'A cell that starts with " must end with ", and any " inside it must be doubled'
            sheet.complain(line, None, f"{rule} ({error}).")
