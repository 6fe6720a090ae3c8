"""Reads a table with a row of headings, whatever stands above it. A workbook's table and a CSV's are read alike."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from jobs.planning.batch.request import advice_on_notes
from jobs.sheets.cells import parse_cell
from jobs.sheets.columns import Columns
from jobs.sheets.headings import field_named, is_unit
from jobs.sheets.sheet import Sheet

HEADER_WITHIN_LINES = 30
_SCENE = re.compile(
    r"\W{0,5}((?P<numbered>(scene|sc|act|seq|sequence|reel|part|day)\b[.: #]*([0-9]+|[ivx]+\b|one|two|three))"
    r"|([0-9]+\w?\W+)?(int|ext|i/e)\b)",
    re.IGNORECASE,
)
# This is a row's line, from 1, with its cells.
Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Header:
    # These are the header's first line and the first line after it, from 0. A heading may hold a line break.
    index: int
    end: int
    # This is None in a workbook.
    delimiter: str | None
    headings: list[str]

    @property
    def named(self) -> list[str]:
        return [heading for heading in self.headings if heading]

    @property
    def fields(self) -> set[str]:
        return {field for heading in self.headings if (field := field_named(heading))}


def as_headings(cells: Sequence[str]) -> list[str]:
    return [" ".join(cell.split()) for cell in cells]


def likeliest(rows: Sequence[Header]) -> Header | None:
    """Returns the row that looks most like a header, and of equals the first.

    One field's name is not enough to tell: a title may be "Prompts", and a prompt may hold a field's name.
    """
    candidates = [row for row in rows if row.fields]

    def likeness(header: Header) -> tuple[bool, bool, int, int, int]:
        is_title = len(header.named) == 1 and any(0 < other.index - header.index <= 3 for other in candidates)
        return not is_title, "prompt" in header.fields, len(header.fields), len(header.named), len(header.headings)

    return max(candidates, key=likeness, default=None)


def read_table(sheet: Sheet, header: Header, records: Iterator[Record]) -> None:
    header_line, named, decimal_comma = header.index + 1, header.named, header.delimiter == ";"
    headings = [heading or f"column {number}" for number, heading in enumerate(header.headings, start=1)]
    rows = _rows_of_jobs(sheet, header, records)

    def cells_under(heading: str) -> Iterator[str]:
        place = headings.index(heading)
        yield from (cells[place] for _, cells in rows if any(cells[place : place + 1]))

    columns = Columns(sheet, cells_under)
    taken = set()
    for heading in named:
        if (target := columns.target(heading, header_line)) and target in taken:
            sheet.complain(
                header_line, heading, f"There are two columns for `{target}`.{advice_on_notes(target, heading)}"
            )
        taken.add(target)
    last_named = max(number for number, heading in enumerate(header.headings) if heading)
    # Some programs end every row with a delimiter, which is harmless. If only some rows have a cell too many, their
    # text holds a delimiter that is not in quotes.
    width = max(len(headings), min(len(cells) for _, cells in rows) if len(rows) > 1 else 0)
    advice = f"Put text with a {header.delimiter!r} in quotes." if header.delimiter else "Give each column one."
    for line, cells in rows:
        if any(cells[last_named + 1 :]) or len(cells) > width:
            sheet.complain(line, None, f"There are more cells than headings. {advice}")
            continue
        values = {}
        for heading, text in zip(headings, cells, strict=False):
            if not text:
                continue
            try:
                values[heading] = parse_cell(
                    field := columns.target(heading, line) or "", text, decimal_comma=decimal_comma
                )
            except ValueError as error:
                sheet.complain(line, heading, f"{error}{advice_on_notes(field, heading)}")
        sheet.add(line, columns.job(values, line))


def _rows_of_jobs(sheet: Sheet, header: Header, records: Iterator[Record]) -> list[Record]:
    """Leaves out empty rows and repeated headings, a rule or units under the headings, scenes, and a total."""
    stripped, named = ((line, [cell.strip() for cell in cells]) for line, cells in records), header.named
    rows = [(line, cells) for line, cells in stripped if [cell for cell in cells if cell] not in ([], named)]
    if len(rows) > 1 and all(re.fullmatch(":?---*:?", cell) for cell in rows[0][1] if cell):
        del rows[0]
    if len(rows) > 1 and len(named) > 1 and all(is_unit(cell) for cell in rows[0][1] if cell):
        units = dict(zip(header.headings, rows[0][1], strict=False))
        # A unit that changes a column's meaning is not skipped, so that it is reported as a bad cell.
        if all(
            field_named(f"{name} ({unit.strip('()[]')})") == field_named(name) for name, unit in units.items() if unit
        ):
            sheet.note(f"Line {rows.pop(0)[0]} holds only units, and was skipped.")
    if len(rows) > 1 and _is_a_total([cell for cell in rows[-1][1] if cell]):
        sheet.note(f"Line {rows.pop()[0]} is a total, and was skipped.")
    if scenes := {line for line, cells in rows if len(named) > 1 and _heads_a_scene(header, cells)}:
        sheet.note(f"These lines are headings of scenes, and were skipped: {some_lines(scenes)}.")
    return [(line, cells) for line, cells in rows if line not in scenes]


def some_lines(lines: Collection[int]) -> str:
    return ", ".join(map(str, sorted(lines)[:20])) + " and more" * (len(lines) > 20)


def _heads_a_scene(header: Header, cells: Sequence[str]) -> bool:
    filled = [(heading, cell) for heading, cell in zip(header.headings, cells, strict=False) if cell]
    if len(filled) != 1 or not (match := _SCENE.match(text := filled[0][1])):
        return False
    # A prompt may well begin like a scene's heading, so in its column only a numbered one in capitals counts.
    if "prompt" in header.fields and field_named(filled[0][0]) != "prompt":
        return True
    return bool(match["numbered"]) and text.isupper() and len(text) < 60


def _is_a_total(cells: Sequence[str]) -> bool:
    is_labelled = re.fullmatch(r"(grand )?totals?:?|sum:?", cells[0], re.IGNORECASE)
    return bool(is_labelled) and len(cells) > 1 and all(cell[0].isdigit() for cell in cells[1:])
