"""Workbooks for the tests to read."""

import re
import zipfile

import openpyxl
from openpyxl.styles import Font


def workbook(path, rows, formats=(), stored=None, struck=(), merged=(), before=()):
    """`stored` has the value that a spreadsheet would have kept for each formula, by cell.

    `rows` go on the sheet Runs, and `before` has the rows of other sheets by name.
    """
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, own in (dict(before) | {"Runs": rows}).items():
        sheet = book.create_sheet(name)
        for row in own:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    for letter, number_format in dict(formats).items():
        for cell in sheet[letter][1:]:
            cell.number_format = number_format
    for cell in (cell for cells in struck for row in sheet[cells] for cell in row):
        cell.font = Font(strike=True)
    book.save(path)
    with zipfile.ZipFile(path) as file:
        parts = {name: file.read(name).decode() for name in file.namelist()}
    with zipfile.ZipFile(path, "w") as file:
        for name, text in parts.items():
            for cell, value in (stored or {}).items():
                text = re.sub(
                    rf'(<c r="{cell}"[^>]*><f>[^<]*</f>)(<v ?/>|<v></v>)', rf"\1<v>{value}</v>", text
                )
            file.writestr(name, text)
    return path
