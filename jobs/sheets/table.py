"""Reads a table with a row of headings, whatever separates its cells and whatever stands above it."""

import csv
import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from jobs.sheets.columns import Columns, first_field_named, parse_cell
from jobs.sheets.sheet import Sheet

DELIMITERS = ",;\t|"
# A table of one column is read with this delimiter, which no text holds, so that a comma is just a comma.
NO_DELIMITER = "\x1f"
HEADER_WITHIN_LINES = 30


@dataclass(frozen=True)
class Header:
    # These are the header's first line and the first line after it, from 0. A heading may hold a line break.
    index: int
    end: int
    delimiter: str
    headings: list[str]

    @property
    def named(self) -> list[str]:
        return [heading for heading in self.headings if heading]

    @property
    def fields(self) -> set[str]:
        return {field for heading in self.headings if (field := first_field_named(heading))}


def find_header(lines: list[str]) -> Header | None:
    """Returns the line that looks most like a header, and of equals the first.

    One field's name is not enough to tell: a title may be "Prompts", and a prompt may hold a field's name.
    """
    top = [line[:10_000] for line in lines[:HEADER_WITHIN_LINES]]
    candidates = []
    for index, delimiter in itertools.product(range(len(top)), DELIMITERS):
        reader = csv.reader(top[index:], delimiter=delimiter, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            headings = [" ".join(cell.split()) for cell in next(reader)]
            if (header := Header(index, index + reader.line_num, delimiter, headings)).fields:
                candidates.append(header)

    def likeness(header: Header) -> tuple[bool, bool, int, int, int]:
        is_title = len(header.named) == 1 and any(0 < other.index - header.index <= 3 for other in candidates)
        return not is_title, "prompt" in header.fields, len(header.fields), len(header.named), len(header.headings)

    return max(candidates, key=likeness, default=None)


def read_table(sheet: Sheet, lines: list[str], header: Header) -> None:
    header_line = header.index + 1
    headings = [heading or f"column {number}" for number, heading in enumerate(header.headings, start=1)]
    named = header.named
    delimiter = header.delimiter if len(headings) > 1 else NO_DELIMITER
    records = records_of(sheet, lines[header.end :], delimiter, header.end)
    rows = [(line, cells) for line, cells in records if [cell for cell in cells if cell] not in ([], named)]

    def cells_under(heading: str) -> Iterator[tuple[int, str]]:
        place = headings.index(heading)
        yield from ((line, cells[place]) for line, cells in rows if any(cells[place : place + 1]))

    columns = Columns(sheet, cells_under)
    targets = [columns.target(heading, header_line) for heading in named]
    for number, (heading, target) in enumerate(zip(named, targets, strict=True)):
        if target and target in targets[:number]:
            sheet.complain(header_line, heading, "There are two columns for this.")
    if any(line.strip(f"{DELIMITERS} \n") and not line.startswith("sep=") for line in lines[: header.index]):
        sheet.warnings.append(f"The headings are in line {header_line}. What stands above them was skipped.")
    last_named = max(number for number, heading in enumerate(header.headings) if heading)
    # Some programs end every row with a delimiter, which is harmless. If only some rows have a cell too many, their
    # text holds a delimiter that is not in quotes.
    width = max(len(headings), min(len(cells) for _, cells in rows) if len(rows) > 1 else 0)
    for line, cells in rows:
        if any(cells[last_named + 1 :]) or len(cells) > width:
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


def records_of(
    sheet: Sheet, lines: Iterable[str], delimiter: str, above: int, *, strip: bool = True
) -> Iterator[tuple[int, list[str]]]:
    # The reader is strict, because otherwise a quote that is never closed would swallow the rows below it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = above + reader.line_num + 1
        try:
            yield line, [cell.strip() if strip else cell for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            rule = 'A cell that starts with " must end with ", and any " inside it must be doubled'
            sheet.complain(line, None, f"{rule} ({error}).")
