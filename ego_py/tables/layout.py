"""Finding the table in a file: its sheet, its header, and the rows that are runs."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np

from ego_py.messages import listed
from ego_py.tables.cells import Cell, amount, as_text, is_failure, is_missing
from ego_py.tables.files import read_sheets
from ego_py.tables.matrices import is_matrix_file, read_matrix_table
from ego_py.tables.names import folded, matches, not_among, without_unit
from ego_py.tables.sheets import Sheet
from ego_py.tables.table import Column, Layout, Table
from ego_py.tables.workbooks import columns_in

READING_KEYS = ("sheet", "decimal", "encoding")
"""The options of `read_table`, under the names that files give them too."""
_HEADER_WITHIN = 100
"""How many filled rows may come before the header."""
_FOOTER_WITHIN = 8
_SUMMARIES = re.compile(
    "total|sum|mean|average|avg|median|stdd?ev|std|sd|(min|max)(imum)?|best|target|.*:"
    "|summe|mittelwert|moyenne|promedio"
)
_STATED = re.compile(r"(?:(?P<input>factor|component)|(?P<result>response)) \d+", re.IGNORECASE)
"""What Design-Expert writes above each name."""


def read_table(
    source: Any,
    wanted: Sequence[str],
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Table:
    """The table in a file or data frame whose header has the `wanted` names."""
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", got {decimal!r}')
    sheets = [read_matrix_table(source)] if is_matrix_file(source) else list(read_sheets(source, encoding))
    if sheet is not None:
        names = [each.name for each in sheets]
        sheets = [sheets[i] for i in matches(sheet, names)]
        if not sheets:
            hint = not_among(sheet, names) if any(names) else "only workbooks have sheets"
            raise ValueError(f"There is no sheet {sheet!r}; {hint}")
    return table_of(_choose_sheet(sheets, wanted), wanted, decimal)


def table_of(sheet: Sheet, wanted: Sequence[str], decimal: str | None = None) -> Table:
    if not sheet.rows:
        raise ValueError(f"{sheet.source} is empty")
    layout = Layout(separator=sheet.separator, transposed=_runs_across(sheet, wanted))
    if layout.transposed:
        sheet = sheet.transposed()
    named = _with_one_header_row(_with_parameter_names(sheet), wanted)
    top, header, rows = _split_header(named, wanted)
    above = [_STATED.fullmatch(as_text(sheet.cell(top - 1, i))) for i in range(len(header))]
    columns, times = [], Counter(header)
    for i, name in enumerate(header):
        name += f" [{i + 1}]" if name and times[name] > 1 else ""
        cells = [row[i] if i < len(row) else "" for row in rows.values()]
        if name or any(cell != "" for cell in cells):
            stated = str(match.lastgroup) if (match := above[i]) else ""
            filled = [row for row, cell in zip(rows, cells, strict=True) if cell != ""]
            struck = frozenset(row for row in filled if (row, i) in sheet.struck)
            rules = {row: area for row in filled if (area := sheet.strike_rules.get((row, i)))}
            column = Column(
                name or f"column {i + 1}", cells, bool(name), i, stated, struck=struck, strike_rules=rules
            )
            columns.append(_with_workbook_details(column, sheet, top, list(rows)))
    head = [
        sheet.rows[number] for number in ((top - 1, top) if any(above) else (top,)) if number in sheet.rows
    ]
    layout = replace(layout, head=tuple(head) or ([""] * len(header),))
    mark = decimal or _decimal_mark(columns, layout.separator)
    table = _without_other_rows(
        Table(sheet.source, columns, list(rows), mark, decimal is not None, (), layout)
    )
    for name in wanted:
        table[name]  # Refuses a name that is missing.
    return table


def _with_parameter_names(sheet: Sheet) -> Sheet:
    """ANSYS Workbench heads its columns P1, P2 and so on, and names them in a comment: "P1 - Rib [mm]"."""
    rows, names = dict(sheet.rows), dict[Cell, Cell]()
    for number, cells in list(rows.items())[:_HEADER_WITHIN]:
        if as_text(cells[0]).startswith("#"):
            names |= {m[1]: cell for cell in cells if (m := re.match(r"(P\d+) - ", as_text(cell)))}
        elif names.keys() & set(cells):
            below = {later: row for later, row in rows.items() if later > number}
            return replace(sheet, rows={number: [names.get(cell, cell) for cell in cells], **below})
    return sheet


def _with_one_header_row(sheet: Sheet, wanted: Sequence[str]) -> Sheet:
    """In a header of two rows, some names stand above a group of columns, and others stand alone."""
    top = _header_row(sheet, wanted)
    for upper in (top, top - 1):
        rows = (sheet.rows.get(upper + i, []) for i in range(3))
        if names := _joined(*zip(*zip_longest(*rows, fillvalue=""), strict=True), is_upper=upper == top):
            rest = {number: cells for number, cells in sheet.rows.items() if number != upper}
            return replace(sheet, rows=rest | {upper + 1: names})
    return sheet


def _joined(
    upper: Sequence[Cell], lower: Sequence[Cell], first_run: Sequence[Cell], *, is_upper: bool
) -> list[Cell] | None:
    """None unless the two rows are one header. `is_upper` if the upper one has the wanted names."""
    starts = [i for i, cell in enumerate(upper) if cell != ""]
    if len(starts) < 2 or any(amount(cell) for cell in upper):
        return None
    lower = ["" if below == above else below for above, below in zip(upper, lower, strict=True)]
    spans = [[i for i in range(*ends) if lower[i] != ""] for ends in pairwise([*starts, len(upper)])]
    group_of = {i: upper[span[0]] for span in spans if len(span) > 1 and span[0] in starts for i in span}
    alone = [lower[i] for i in starts if i not in group_of]
    has_names = any(upper[i] == "" and not amount(lower[i]) and amount(first_run[i]) for i in group_of)
    times = Counter(lower[i] for i in group_of)
    needs_upper = is_upper or "" in alone or max(times.values(), default=0) > 1
    # A number under a name that stands alone is no unit, but the first run's.
    if not (group_of and needs_upper and (has_names or set(alone) == {""})) or any(map(amount, alone)):
        return None

    def name(i: int) -> Cell:
        if i in group_of:
            is_enough = times[lower[i]] == 1 and not amount(lower[i])
            return lower[i] if is_enough else f"{group_of[i]} {as_text(lower[i])}"
        if upper[i] == "" or lower[i] == "":
            return upper[i] or lower[i]
        return f"{upper[i]} ({as_text(lower[i]).strip('()[]')})" if is_upper else lower[i]

    return [name(i) for i in range(len(upper))]


def _header_row(sheet: Sheet, wanted: Sequence[str]) -> int:
    return max(list(sheet.rows)[:_HEADER_WITHIN], key=lambda row: _header_score(sheet.rows[row], wanted))


def _with_workbook_details(column: Column, sheet: Sheet, top: int, rows: list[int]) -> Column:
    if not sheet.formats and not sheet.formulas:
        return column
    # In an empty column the header has the format, if that was given to the whole column.
    is_empty = not any(cell != "" for cell in column.cells)
    looked_at = (rows or [top + 1]) + ([top] if is_empty else [])
    places = [(row, column.place or 0) for row in looked_at]
    formulas = [(at[0], sheet.formulas[at]) for at in places if columns_in(sheet.formulas.get(at, ""))]
    is_formula = 2 * len(formulas) > sum(cell != "" for cell in column.cells)
    formats = Counter(sheet.formats[at] for at in places if at in sheet.formats).most_common(1)
    return replace(
        column, number_format=formats[0][0] if formats else "", formula=formulas[-1] if is_formula else None
    )


def _runs_across(sheet: Sheet, wanted: Sequence[str]) -> bool:
    """Whether there is a column for each run: then the output's name is always followed by numbers."""
    tops = list(sheet.rows.values())[:_HEADER_WITHIN]
    named = [cells for cells in tops if _found(cells, wanted[:1])]
    return bool(named) and all(_found(cells[:1], wanted[:1]) and _is_numeric(cells[1:]) for cells in named)


def _is_numeric(cells: list[Cell]) -> bool:
    numbers = sum(amount(cell) is not None for cell in cells)
    return numbers >= 2 and 2 * numbers > sum(cell != "" for cell in cells)


def _split_header(sheet: Sheet, wanted: Sequence[str]) -> tuple[int, list[str], dict[int, list[Cell]]]:
    top = _header_row(sheet, wanted)
    header = [as_text(cell) for cell in sheet.rows[top]]
    if not sheet.separator:
        header += [""] * (max(map(len, sheet.rows.values())) - len(header))
    if all(amount(name) or not name for name in header) and not _found(header, wanted):
        top, header = min(sheet.rows) - 1, [f"column {i + 1}" for i in range(len(header))]
    rows = {number: cells for number, cells in sheet.rows.items() if number > top}
    for number, cells in rows.items():
        if sheet.separator and any(cell != "" for cell in cells[len(header) :]):
            raise ValueError(
                f"{sheet.source}, row {number}: {len(cells)} cells under a header of {len(header)}. "
                f"A cell that holds {sheet.separator!r} needs quotes."
            )
    return top, header, rows


def _found(cells: Sequence[Cell], wanted: Sequence[str]) -> int:
    return sum(bool(matches(name, [as_text(cell) for cell in cells])) for name in wanted)


def _header_score(cells: list[Cell], wanted: Sequence[str]) -> tuple[bool, int]:
    """A title or a row of group names may hold a wanted name too, but has fewer names than the header."""
    names = {cell for cell in cells if not is_missing(cell) and amount(cell) is None}
    return _found(cells, wanted) > 0, len(names)


def _choose_sheet(sheets: list[Sheet], wanted: Sequence[str]) -> Sheet:
    if len(sheets) == 1:
        return sheets[0]
    tops = [list(sheet.rows.values())[:_HEADER_WITHIN] for sheet in sheets]
    counts = [max((_found(cells, wanted) for cells in top), default=0) for top in tops]
    best = [sheet for sheet, count in zip(sheets, counts, strict=True) if count == max(counts)]
    if len(best) > 1 and max(counts) > 0:
        names = listed(repr(sheet.name) for sheet in best)
        raise ValueError(f"The sheets {names} all have {listed(map(repr, wanted))}; choose one with --sheet")
    return max(best, key=lambda sheet: len(sheet.rows))


def _decimal_mark(columns: list[Column], separator: str) -> str | None:
    numeric = [column for column in columns if column.is_numeric]
    marks = {mark for column in numeric for mark in column.marks}
    if marks:
        return marks.pop() if len(marks) == 1 else None
    # Semicolons are what Excel writes in the countries where 1.234 is a thousand and more.
    has_commas = any("," in str(cell) for column in numeric for cell in column.cells)
    return None if has_commas or separator == ";" else "."


def _without_other_rows(table: Table) -> Table:
    rows = list(zip(*(column.cells for column in table.columns), strict=True))
    numeric = [column for column in table.columns if column.is_numeric]
    wordy = [_has_words_only(numeric, i) for i in range(len(rows))]
    first_run = wordy.index(False) if False in wordy else 0
    reasons = {
        "the header again": [
            _found([cell for cell in row if not amount(cell)], table.names[:2]) >= 2 for row in rows
        ],
        "more of the header, such as units": [i < first_run for i in range(len(rows))],
        "a comment": [wordy[i] and sum(cell != "" for cell in row) == 1 for i, row in enumerate(rows)],
        "a legend": _legend_rows(table, rows),
        "a summary of other rows": [_is_summary(i, rows) for i in range(len(rows))],
    }
    if first_run:
        table = _with_units(table, rows[0])
    numbers = table.row_numbers
    for reason, skipped in reasons.items():
        dropped = {number for number, skip in zip(numbers, skipped, strict=True) if skip}
        table = table.select((number not in dropped for number in table.row_numbers), reason)
    return table


def _with_units(table: Table, units: Sequence[Cell]) -> Table:
    pairs = list(zip(table.columns, units, strict=True))
    by_place = {column.place: unit for column, unit in pairs}
    head = (*table.layout.head, [by_place.get(i, "") for i in range(len(table.layout.head[-1]))])
    # The same word under most names is a type, such as DATA.
    is_type = len(units) > 3 and len(set(units[1:])) == 1
    columns = [replace(column, heading_unit="" if is_type else as_text(unit)) for column, unit in pairs]
    return replace(table, columns=columns, layout=replace(table.layout, head=head))


def _legend_rows(table: Table, rows: list[tuple[Cell, ...]]) -> list[bool]:
    """A second table below an empty row, or rows that start with the name of a column."""
    starts = [i for i, step in enumerate(np.diff(table.row_numbers), 1) if step > 1]
    numeric = [
        c for c in table.columns if (replace(c, cells=c.cells[: starts[0]]) if starts else c).is_numeric
    ]
    has_word = [any(c.filled[i] and not c.amounts[i] for c in numeric) for i in range(len(rows))]
    names = {folded(without_unit(name)) for name in table.names}
    firsts = (next(cell for cell in row if cell != "") for row in rows)
    found = [
        word and folded(without_unit(as_text(first))) in names
        for word, first in zip(has_word, firsts, strict=True)
    ]
    for start, end in pairwise([*starts, len(rows)]):
        # A single run with a slip in one cell is refused later, and must not vanish here.
        if _has_words_only(numeric, start) and all(has_word[start:end]):
            found[start:end] = [True] * (end - start)
    return found


def _has_words_only(numeric: list[Column], row: int) -> bool:
    has_data = any(column.amounts[row] or is_failure(column.cells[row]) for column in numeric)
    return not has_data and any(column.filled[row] for column in numeric)


def _is_summary(index: int, rows: list[tuple[Cell, ...]]) -> bool:
    """One of the last rows that starts with a word such as Mean, unless other rows have that label too."""
    if index < len(rows) - _FOOTER_WITHIN:
        return False
    place, first = next((i, cell) for i, cell in enumerate(rows[index]) if cell != "")
    return (
        isinstance(first, str)
        and bool(_SUMMARIES.fullmatch(folded(first)))
        and sum(row[place] == first for row in rows) == 1
    )
