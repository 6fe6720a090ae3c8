"""Writes workbooks with the libraries that other programs use, with typed cells."""

import io
from datetime import time
from typing import NamedTuple

import openpyxl
import xlwt
from odf import opendocument, table, text


class Hidden(list):
    """A row that is hidden."""


class Padded(int):
    """A number that is shown with four digits."""


class Merged(NamedTuple):
    value: int
    rows: int


class Error:
    """A cell that shows #REF!."""


def xlsx(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for y, row in enumerate(rows, start=1):
            sheet.row_dimensions[y].hidden = isinstance(row, Hidden)
            for x, cell in ((x, cell) for x, cell in enumerate(row, start=1) if cell is not None):
                written = sheet.cell(y, x, "#REF!" if isinstance(cell, Error) else getattr(cell, "value", cell))
                if isinstance(cell, Padded):
                    written.number_format = "0000"
                elif isinstance(cell, Merged):
                    sheet.merge_cells(start_row=y, end_row=y + cell.rows - 1, start_column=x, end_column=x)
    return saved(book.save)


def xls(rows):
    sheet = (book := xlwt.Workbook()).add_sheet("Shots")
    for y, row in enumerate(rows):
        sheet.row(y).hidden = isinstance(row, Hidden)
        for x, cell in ((x, cell) for x, cell in enumerate(row) if cell is not None):
            if isinstance(cell, Merged):
                sheet.write_merge(y, y + cell.rows - 1, x, x, cell.value)
            elif isinstance(cell, Error):
                sheet.row(y).set_cell_error(x, "#REF!")
            else:
                number_format = {time: "h:mm:ss", Padded: "0000"}.get(type(cell), "General")
                sheet.write(y, x, cell, xlwt.easyxf(num_format_str=number_format))
    return saved(book.save)


def ods(rows, **repeats):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Shots")
    for cells in rows:
        hidden = {"visibility": "collapse"} if isinstance(cells, Hidden) else {}
        sheet.addElement(row := table.TableRow(**repeats, **hidden))
        for cell in cells:
            row.addElement(_ods_cell(cell))
    book.spreadsheet.addElement(sheet)
    return saved(book.write)


def _ods_cell(value):
    if isinstance(value, time):
        return table.TableCell(valuetype="time", timevalue=value.strftime("PT%HH%MM%SS"))
    if isinstance(value, Merged):
        return table.TableCell(valuetype="float", value=value.value, numberrowsspanned=value.rows)
    if isinstance(value, int | float):
        cell, value = table.TableCell(valuetype="float", value=value), isinstance(value, Padded) and f"{value:04}"
    elif isinstance(value, Error):
        cell, value = table.TableCell(valuetype="string", stringvalue="", formula="of:=#REF!"), "#REF!"
        cell.setAttrNS("urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0", "value-type", "error")
    else:
        cell = table.TableCell(valuetype="string") if value else table.TableCell()
    for line in value.split("\n") if value else ():
        cell.addElement(text.P(text=line))
    return cell


def saved(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


WRITERS = {"xlsx": xlsx, "xls": xls, "ods": ods}
