"""A workbook's sheets as their user sees them: percentages in percent, and formulas that wait for data."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ego_py.tables.cells import Cell, Percent, is_failure, is_missing
from ego_py.tables.sheets import Sheet

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_Detail = tuple[str, int, int, str, str, bool, str]
"""A cell's sheet, row (from 1), column (from 0), number format and formula, if it is struck through, and the
range of a conditional format that may strike it."""
_QUOTED = re.compile(r'"[^"]*"|\\.')
_REFERENCE = re.compile(
    r"(?<![\w.])(?:(?:'(?P<quoted>[^']+)'|(?P<sheet>\w+))!)?"
    r"\$?(?P<left>[A-Z]{1,3})\$?(?P<top>\d+)(?::\$?(?P<right>[A-Z]{1,3})\$?(?P<bottom>\d+))?(?![\w(])"
)
_TESTS_FOR_BLANKS = re.compile(r'[=>]\s*""|ISBLANK|ISNUMBER|COUNT')
_LARGEST_RANGE = 100
"""A larger range is a table to look things up in, not the measurements of one run."""
_MOST_COLUMNS = 16_384
_ODS = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}"


def read_workbook(path: Path) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    data, values = path.read_bytes(), {}
    with warnings.catch_warnings():
        # About features that do not matter here, such as data validation.
        warnings.simplefilter("ignore")
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            for name in book.sheet_names:
                rows = _rows(book, name)
                values[name] = Sheet.of(f"{path.name}, sheet {name!r}", rows, name=name)
        except CalamineError as error:
            raise ValueError(f"{path.name} cannot be read as a workbook: {error}") from None
        sheets = _with_details(values, _details(data, path))
    _settle_formulas(sheets)
    return list(sheets.values())


def _rows(book: Any, name: str) -> list[list[Any]]:
    """A cell that is merged down a column, as a setting is beside its replicates, stands in each row."""
    from python_calamine import CalamineError

    sheet, merged = book.get_sheet_by_name(name), list[Any]()
    with suppress(CalamineError):  # Calamine does not read the merged cells of .ods files.
        merged = sheet.merged_cell_ranges or []
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def columns_in(formula: str) -> set[int]:
    """The columns that a formula refers to, from 0."""
    return {column for match in _REFERENCE.finditer(_QUOTED.sub("", formula)) for column in _columns(match)}


def stays_in_row(formula: str, row: int) -> bool:
    """Whether the formula still works when its row is moved to another workbook."""
    found = list(_REFERENCE.finditer(_QUOTED.sub("", formula)))
    rows = {int(number) for match in found for number in match.group("top", "bottom") if number}
    return rows == {row} and not re.search(r"!|\$\d", formula)


def _details(data: bytes, path: Path) -> Iterator[_Detail]:
    """Calamine reads values alone. The contents tell the format, since an export may have a wrong ending."""
    parts = zipfile.ZipFile(io.BytesIO(data)).namelist() if data.startswith(b"PK") else None
    reader: Callable[[bytes], Iterator[_Detail]] = _xls_details
    if parts is not None:
        reader = _ods_details if "content.xml" in parts else _xlsx_details
    if "xl/workbook.bin" in (parts or ()):
        raise ValueError(f"{path.name} does not show which cells are percentages; save it as .xlsx")
    try:
        yield from reader(data)
    except Exception as error:  # These readers have no error class of their own for a damaged file.
        raise ValueError(f"{path.name} cannot be read as a workbook: {error}") from None


def _xlsx_details(data: bytes) -> Iterator[_Detail]:
    import openpyxl
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False, rich_text=True)
    for sheet in book.worksheets:
        # A read-only sheet drops the fonts within a cell's own text, and the conditional formats. Its parser
        # has both, while a sheet that is loaded whole would lose the formats of merged cells.
        with sheet._get_source() as source:
            parser = WorkSheetParser(source, sheet._shared_strings, rich_text=True)
            cells = [ReadOnlyCell(sheet, **cell) for _, row in parser.parse() for cell in row]
        ruled = [
            area
            for each in parser.formatting
            if any(_strikes(book._differential_styles[r.dxfId]) for r in each.rules if r.dxfId is not None)
            for area in each.sqref.sorted()
        ]
        # An empty cell's format counts too: it says that a column which has no runs yet is in percent.
        for cell in cells:
            formula = getattr(cell.value, "text", cell.value) if cell.data_type == "f" else ""
            # Text in several fonts is a list of its parts.
            parts = cell.value if isinstance(cell.value, list) else []
            is_struck = any(map(_strikes, (cell, *parts)))
            rule = next((area.coord for area in ruled if cell.coordinate in area), "")
            yield sheet.title, cell.row, cell.column - 1, cell.number_format, str(formula), is_struck, rule


def _strikes(styled: Any) -> bool:
    return bool(getattr(styled, "font", None) and styled.font.strike)


def _xls_details(data: bytes) -> Iterator[_Detail]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    for sheet in book.sheets():
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype != xlrd.XL_CELL_EMPTY:
                    style = book.xf_list[cell.xf_index]
                    number_format = book.format_map[style.format_key].format_str
                    parts = sheet.rich_text_runlist_map.get((row, column), ())
                    fonts = [style.font_index, *(font for _, font in parts)]
                    is_struck = any(book.font_list[font].struck_out for font in fonts)
                    yield sheet.name, row + 1, column, number_format, "", is_struck, ""


def _ods_details(data: bytes) -> Iterator[_Detail]:
    table, office, text = map(_ODS.format, ("table", "office", "text"))
    archive = zipfile.ZipFile(io.BytesIO(data))
    content = ElementTree.fromstring(archive.read("content.xml"))
    named = [ElementTree.fromstring(archive.read("styles.xml"))] if "styles.xml" in archive.namelist() else []
    striking = _striking_styles([*named, content])
    for sheet in content.iter(f"{table}table"):
        top, column_styles = 1, dict[int, str | None]()
        for column in sheet.iter(f"{table}table-column"):
            for _ in range(min(int(column.get(f"{table}number-columns-repeated", 1)), _MOST_COLUMNS)):
                column_styles[len(column_styles)] = column.get(f"{table}default-cell-style-name")
        for row in sheet.iter(f"{table}table-row"):
            left, height = 0, int(row.get(f"{table}number-rows-repeated", 1))
            for cell in row:
                width = int(cell.get(f"{table}number-columns-repeated", 1))
                number_format = "0.0%" if cell.get(f"{office}value-type") == "percentage" else ""
                # of:=SUM([.A1:.B1];[$Raw.C1]) is =SUM(A1:B1,Raw!C1).
                formula = re.sub(r"\[\$?([^.\]]+)\.", r"\1!", cell.get(f"{table}formula", ""))
                formula = re.sub(r"^\w+:|\[\.|\]|(?<=:)\.", "", formula).replace(";", ",")
                own_style = cell.get(f"{table}style-name") or row.get(f"{table}default-cell-style-name")
                has_struck_part = any(
                    part.get(f"{text}style-name") in striking for part in cell.iterfind(f"{text}p/*")
                )
                for i in range(height * width if number_format or formula or (striking and len(cell)) else 0):
                    place = top + i // width, left + i % width
                    is_struck = has_struck_part or (own_style or column_styles.get(place[1])) in striking
                    yield sheet.get(f"{table}name", ""), *place, number_format, formula, is_struck, ""
                left += width
            top += height


def _striking_styles(documents: list[ElementTree.Element]) -> set[str]:
    """The styles of an .ods file that strike text through. One that says nothing follows its parent."""
    style = _ODS.format("style")
    # LibreOffice may write only the type of the line, or only its style.
    lines = f"{style}text-line-through-style", f"{style}text-line-through-type"
    styles = {each.attrib[f"{style}name"]: each for root in documents for each in root.iter(f"{style}style")}

    def strikes(name: str) -> bool:
        if name not in styles:
            return False
        own = [part.get(line) for part in styles[name] for line in lines if line in part.attrib]
        return "none" not in own if own else strikes(styles[name].get(f"{style}parent-style-name", ""))

    return set(filter(strikes, styles))


def _with_details(sheets: dict[str, Sheet], details: Iterator[_Detail]) -> dict[str, Sheet]:
    formats: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    formulas: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    struck: dict[str, set[tuple[int, int]]] = defaultdict(set)
    rules: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    last_rows = {name: max(sheet.rows, default=0) for name, sheet in sheets.items()}
    for name, row, column, number_format, formula, is_struck, rule in details:
        if name not in sheets or row > last_rows[name] + 1:
            continue
        cells = sheets[name].rows.get(row, [])
        if is_struck:
            struck[name].add((row, column))
        if rule:
            rules[name][row, column] = rule
        if formula:
            cells += [""] * (column + 1 - len(cells))
            formulas[name][row, column] = formula
        if number_format not in ("", "General"):
            formats[name][row, column] = number_format
            if isinstance(value := sheets[name].cell(row, column), float) and "%" in _QUOTED.sub(
                "", number_format
            ):
                cells[column] = Percent.of_fraction(value)
    return {
        name: replace(
            sheet,
            formats=formats[name],
            formulas=formulas[name],
            struck=struck[name],
            strike_rules=rules[name],
        )
        for name, sheet in sheets.items()
    }


def _settle_formulas(sheets: dict[str, Sheet]) -> None:
    """A spreadsheet takes a blank for 0, and a word for an error. Here they stay a blank and that word."""
    cells = [
        (sheet, *place, formula)
        for sheet in sheets.values()
        for place, formula in sheet.formulas.items()
        if place[0] in sheet.rows
    ]
    # A program that writes formulas without working them out stores nothing for each, or 0.
    never_calculated = all(sheet.rows[row][column] in ("", 0) for sheet, row, column, _ in cells)
    # Twice, since a formula may use another that stands after it.
    for sheet, row, column, formula in cells * 2:
        operands = list(_operands(formula, sheet, sheets))
        failures = [cell for operand in operands for cell in operand if is_failure(cell)]
        value = sheet.rows[row][column]
        # "None" and "-" may be labels that the formula has made use of.
        blanks = [all(is_missing(c) if value in ("", 0) else c == "" for c in used) for used in operands]
        if failures and (value in ("", 0) or all(len(operand) == 1 for operand in operands)):
            value = failures[0]
        elif any(blanks) and (value in ("", 0) or not _TESTS_FOR_BLANKS.search(formula)):
            value = ""
        elif never_calculated:
            value = formula
        sheet.rows[row][column] = value


def _operands(formula: str, home: Sheet, sheets: dict[str, Sheet]) -> Iterator[list[Cell]]:
    """The cells of each reference in the formula."""
    for match in _REFERENCE.finditer(_QUOTED.sub("", formula)):
        sheet = sheets.get(match["quoted"] or match["sheet"] or home.name)
        rows = range(int(match["top"]), int(match["bottom"] or match["top"]) + 1)
        columns = _columns(match)
        if sheet and 0 < len(rows) * len(columns) <= _LARGEST_RANGE:
            yield [sheet.cell(row, column) for row in rows for column in columns]


def _columns(reference: re.Match[str]) -> range:
    return range(_column(reference["left"]), _column(reference["right"] or reference["left"]) + 1)


def _column(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**power for power, letter in enumerate(letters[::-1])) - 1
