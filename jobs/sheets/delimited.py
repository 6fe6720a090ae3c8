"""Finds the table in a text, whatever separates its cells."""

import csv
import itertools
from collections.abc import Iterator
from contextlib import suppress

from jobs.sheets.columns import misfit
from jobs.sheets.headings import field_named
from jobs.sheets.sheet import Sheet
from jobs.sheets.table import HEADER_WITHIN_LINES, Header, Record, as_headings, likeliest

DELIMITERS = ",;\t|"
# A table of one column is read with this delimiter, which no text holds, so that a comma is just a comma.
NO_DELIMITER = "\x1f"


def find_header(lines: list[str]) -> Header | None:
    top, rows = [line[:10_000] for line in lines[:HEADER_WITHIN_LINES]], []
    for index, delimiter in itertools.product(range(len(top)), DELIMITERS):
        reader = csv.reader(top[index:], delimiter=delimiter, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            headings = as_headings(next(reader))
            rows.append(Header(index, index + reader.line_num, delimiter, headings))
    return likeliest(rows)


def has_text_above(lines: list[str], header: Header) -> bool:
    return any(line.strip(f"{DELIMITERS} \n") and not line.startswith("sep=") for line in lines[: header.index])


def records_below(sheet: Sheet, lines: list[str], header: Header) -> Iterator[Record]:
    delimiter = header.delimiter if header.delimiter and len(header.headings) > 1 else NO_DELIMITER
    # The reader is strict, because otherwise a quote that is never closed would swallow the rows below it.
    reader = csv.reader(lines[header.end :], delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = header.end + reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            rule = 'A cell that starts with " must end with ", and any " inside it must be doubled'
            sheet.complain(line, None, f"{rule} ({error}).")


def is_surely_a_header(lines: list[str], header: Header) -> bool:
    """Tells a line of headings from a prompt that holds a field's name, by the rest of that line and the rows below."""
    named, fields, line = header.named, header.fields, lines[header.index]
    if len(named) == 1:
        return "prompt" in fields and not line.lstrip().startswith("#")
    is_prose = line.count(f"{header.delimiter} ") >= len(named) - 1
    mostly_fields = len(fields) == len(named) if is_prose else 2 * len(fields) > len(named)
    if (header.delimiter == "\t" and fields) or ("prompt" in fields and mostly_fields):
        return True
    below = itertools.islice(records_below(Sheet(), lines, header), HEADER_WITHIN_LINES)
    rows = [cells for _, cells in below if any(cells)]
    if not rows or 2 * sum(len(cells) >= len(named) for cells in rows) < len(rows):
        return False
    fits = list(_fits(header, rows))
    if "prompt" in fields:
        return not is_prose or (field_named(named[0]) is not None and 2 * sum(fits) >= len(fits))
    return len(fields) > 2 and 2 * sum(fits) > len(fits)


def _fits(header: Header, rows: list[list[str]]) -> Iterator[bool]:
    """Says of each cell under a field whether the field takes it. A prompt takes anything, and so tells nothing."""
    for cells in rows:
        for heading, cell in zip(header.headings, cells, strict=False):
            if (field := field_named(heading)) and field != "prompt" and cell.strip():
                yield not misfit(field, cell.strip(), decimal_comma=header.delimiter == ";")
