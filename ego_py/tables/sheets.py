"""Rows of cells, with nothing yet made of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from ego_py.tables.cells import Cell, as_cell

MAX_ROWS = 20_000
MAX_CELLS = 2_000_000


@dataclass(frozen=True)
class Sheet:
    source: str
    """How messages name it."""
    rows: dict[int, list[Cell]]
    """The rows that are not empty, by the number that a spreadsheet shows for them."""
    name: str = ""
    separator: str = ""
    formats: dict[tuple[int, int], str] = field(default_factory=dict)
    """A workbook's number formats, by row and by column from 0."""
    formulas: dict[tuple[int, int], str] = field(default_factory=dict)
    struck: set[tuple[int, int]] = field(default_factory=set)
    """The cells that are struck through."""
    strike_rules: dict[tuple[int, int], str] = field(default_factory=dict)
    """For each cell that a conditional format may strike through, the range of that format."""

    @classmethod
    def of(cls, source: str, rows: Iterable[Iterable[Any]], *, first: int = 1, **more: Any) -> "Sheet":
        filled, size = {}, 0
        for number, values in enumerate(rows, first):
            cells = ["" if isinstance(value, str) and not value else as_cell(value) for value in values]
            if any(cell != "" for cell in cells):
                filled[number] = cells
                size += len(cells)
            if len(filled) > MAX_ROWS or size > MAX_CELLS:
                raise ValueError(f"{source} is past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells")
        return cls(source, filled, **more)

    def transposed(self) -> "Sheet":
        places = {number: place for place, number in enumerate(self.rows)}
        struck = {(column + 1, places[row]) for row, column in self.struck if row in places}
        rules = {
            (column + 1, places[row]): area
            for (row, column), area in self.strike_rules.items()
            if row in places
        }
        rows = zip_longest(*self.rows.values(), fillvalue="")
        return Sheet.of(f"{self.source} (transposed)", rows, struck=struck, strike_rules=rules)

    def cell(self, row: int, column: int) -> Cell:
        cells = self.rows.get(row, [])
        return cells[column] if column < len(cells) else ""
