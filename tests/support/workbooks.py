"""Writes workbooks with the libraries that other programs use, with typed cells."""

import io
from datetime import time

import openpyxl
import xlwt
from odf import opendocument, table, text


def xlsx(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def xls(rows):
    sheet = (book := xlwt.Workbook()).add_sheet("Shots")
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            sheet.write(y, x, cell, xlwt.easyxf(num_format_str="h:mm:ss" if isinstance(cell, time) else "General"))
    return saved(book.save)


def ods(rows, **repeats):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Shots")
    for cells in rows:
        sheet.addElement(row := table.TableRow(**repeats))
        for cell in cells:
            row.addElement(_ods_cell(cell))
    book.spreadsheet.addElement(sheet)
    return saved(book.write)


def _ods_cell(value):
    if isinstance(value, time):
        return table.TableCell(valuetype="time", timevalue=value.strftime("PT%HH%MM%SS"))
    if isinstance(value, int | float):
        return table.TableCell(valuetype="float", value=value)
    cell = table.TableCell(valuetype="string") if value else table.TableCell()
    for line in value.split("\n") if value else ():
        cell.addElement(text.P(text=line))
    return cell


def saved(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


WRITERS = {"xlsx": xlsx, "xls": xls, "ods": ods}
