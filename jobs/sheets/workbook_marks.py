"""Reads what a workbook shows beyond the values of its cells, of which our reader of values tells nothing.

Rows and columns count from 0.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO
from xml.etree.ElementTree import Element, iterparse, parse

import xlrd

# This stands in a cell whose formula no spreadsheet has calculated, as when a script wrote the file.
UNCALCULATED = "#UNCALCULATED!"

_LITERAL = r'(?:"[^"]*"|\\.|[-_ ])*'
_PADDED = re.compile(rf"({_LITERAL})(0{{1,20}})(?:\.(0{{1,9}}))?({_LITERAL})")
_BUILT_IN_FORMATS = {"2": "0.00"}


@dataclass
class Marks:
    # Each of these is a first row, and the row after the last.
    hidden: list[tuple[int, int]] = field(default_factory=list)
    # Each of these also has the column of the merged cell's value.
    merged: list[tuple[int, int, int]] = field(default_factory=list)
    # These give a cell's row, its column and its text: for errors, and for numbers that are shown in another way.
    errors: list[tuple[int, int, str]] = field(default_factory=list)
    shown: list[tuple[int, int, str]] = field(default_factory=list)

    def add_number(self, row: int, column: int, value: float, number_format: str) -> None:
        if (match := _PADDED.fullmatch(number_format[:200])) and number_format != "0":
            before, after = (re.sub(r'"|\\(.)', r"\1", text) for text in (match[1], match[4]))
            decimals = len(match[3] or "")
            digits = f"{value:0{len(match[2]) + decimals + bool(decimals)}.{decimals}f}"
            self.shown.append((row, column, before + digits + after))


def read_marks(data: bytes) -> dict[str, Marks]:
    """Returns the marks of each sheet, by its name."""
    if not data.startswith(b"PK"):
        return dict(_of_xls(data))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return dict(_of_ods(archive) if "content.xml" in archive.namelist() else _of_xlsx(archive))


def _of_xls(data: bytes) -> Iterator[tuple[str, Marks]]:
    book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    for sheet in book.sheets():
        marks = Marks(
            hidden=[(row, row + 1) for row, info in sheet.rowinfo_map.items() if info.hidden],
            merged=[(top, end, left) for top, end, left, _ in sheet.merged_cells],
        )
        for row, cells in enumerate(sheet.get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    marks.errors.append((row, column, xlrd.error_text_from_code.get(cell.value, "#N/A")))
                elif cell.ctype == xlrd.XL_CELL_NUMBER:
                    number_format = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
                    marks.add_number(row, column, cell.value, number_format or "")
        yield sheet.name, marks


def _of_xlsx(archive: zipfile.ZipFile) -> Iterator[tuple[str, Marks]]:
    def part(name: str) -> Element:
        return parse(archive.open(name)).getroot() if name in archive.namelist() else Element("")

    book, styles = part("xl/workbook.xml"), part("xl/styles.xml")
    targets = {each.get("Id"): each.get("Target", "") for each in part("xl/_rels/workbook.xml.rels")}
    codes = _BUILT_IN_FORMATS | {
        each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = {
        str(n): codes.get(each.get("numFmtId", ""), "") for n, each in enumerate(styles.iterfind("{*}cellXfs/*"))
    }
    # Some libraries store 0 as every formula's result, and ask the spreadsheet to calculate when it opens the file.
    awaits_calculation = any(_is_true(each.get("fullCalcOnLoad")) for each in book.iterfind("{*}calcPr"))
    for sheet in book.iterfind("{*}sheets/*"):
        target = targets[_attributes(sheet)["id"]]
        with archive.open(target[1:] if target.startswith("/") else f"xl/{target}") as file:
            yield sheet.get("name", ""), _of_xlsx_sheet(file, formats, awaits_calculation)


def _of_xlsx_sheet(file: IO[bytes], formats: dict[str, str], awaits_calculation: bool) -> Marks:
    marks, row = Marks(), -1
    for name, element in _elements(file, "row", "mergeCell"):
        if name == "mergeCell":
            (top, left), (bottom, _) = (_place_of(element.get("ref", "").split(":")[end]) for end in (0, -1))
            marks.merged.append((top, bottom + 1, left))
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        marks.hidden += [(row, row + 1)] * _is_true(element.get("hidden"))
        for cell in element:
            column = _place_of(cell.attrib["r"])[1] if "r" in cell.attrib else column + 1
            kind, value = cell.get("t", "n"), cell.findtext("{*}v")
            if kind == "e":
                marks.errors.append((row, column, value or "#N/A"))
            elif kind == "n" and cell.find("{*}f") is not None and (not value or (value == "0" and awaits_calculation)):
                marks.errors.append((row, column, UNCALCULATED))
            elif kind == "n" and value:
                marks.add_number(row, column, float(value), formats.get(cell.get("s", "0"), ""))
    return marks


def _of_ods(archive: zipfile.ZipFile) -> Iterator[tuple[str, Marks]]:
    marks, row = Marks(), 0
    for name, element in _elements(archive.open("content.xml"), "table", "table-row"):
        own = _attributes(element)
        if name == "table":
            yield own.get("name", ""), marks
            marks, row = Marks(), 0
            continue
        rows, column = range(row, row := row + int(own.get("number-rows-repeated", 1))), 0
        marks.hidden += [(rows.start, rows.stop)] * (own.get("visibility", "visible") != "visible")
        for cell in element:
            about = _attributes(cell)
            columns = range(column, column := column + int(about.get("number-columns-repeated", 1)))
            _mark_ods_cell(marks, cell, about, rows, columns)


def _mark_ods_cell(marks: Marks, cell: Element, about: dict[str, str], rows: range, columns: range) -> None:
    text = "".join(text for paragraph in cell.iterfind("{*}p") for text in paragraph.itertext())
    places = ((row, column) for row in rows for column in columns)
    if (spanned := int(about.get("number-rows-spanned", 1))) > 1:
        marks.merged.append((rows.start, rows.start + spanned, columns.start))
    if about.get("value-type") == "error":
        marks.errors += [(*place, text or "#N/A") for place in places]
    elif "formula" in about and "value-type" not in about and cell.find("{*}p") is None:
        marks.errors += [(*place, UNCALCULATED) for place in places]
    elif about.get("value-type") == "float" and text not in ("", about.get("value")):
        marks.shown += [(*place, text) for place in places]


def _elements(file: IO[bytes], *names: str) -> Iterator[tuple[str, Element]]:
    """Each element is emptied once it has been handled, so that a large sheet takes little memory."""
    for _, element in iterparse(file):
        if (name := element.tag.rpartition("}")[2]) in names:
            yield name, element
            element.clear()


def _attributes(element: Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.attrib.items()}


def _is_true(value: str | None) -> bool:
    return value in ("1", "true")


def _place_of(reference: str) -> tuple[int, int]:
    letters, column = reference.rstrip("0123456789"), 0
    for letter in letters.upper():
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(reference[len(letters) :]) - 1, column - 1
