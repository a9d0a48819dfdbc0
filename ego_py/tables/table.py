"""A table of named columns, and what its numbers mean."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ego_py.arrays import Array, Mask
from ego_py.messages import listed
from ego_py.tables.cells import Amount, Cell, Percent, amount, as_cell, as_text, is_failure, is_missing
from ego_py.tables.names import folded, matches, not_among


class MissingColumn(ValueError):
    """No column has the name that was asked for."""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: list[Cell]
    named: bool = True
    place: int | None = None
    """In the sheet, from 0. None for a column that is worked out from others."""
    stated: str = ""
    """ "input" or "result", where the file says so."""
    heading_unit: str = ""
    """From a row of units under the header."""
    number_format: str = ""
    formula: tuple[int, str] | None = None
    """The last row that has a formula and its text, if most cells are worked out from other cells."""
    struck: frozenset[int] = frozenset()
    """The rows of the sheet in which its entry is struck through."""
    strike_rules: dict[int, str] = field(default_factory=dict)
    """For each row in which a conditional format may strike its entry through, the range of that format."""

    @cached_property
    def amounts(self) -> list[Amount | None]:
        return [amount(cell) for cell in self.cells]

    @cached_property
    def filled(self) -> Mask:
        cells = zip(self.cells, self.amounts, strict=True)
        return np.array(
            [bool(value) or not (is_missing(c) or is_failure(c)) for c, value in cells], dtype=bool
        )

    @cached_property
    def readings(self) -> dict[str, Array]:
        """Its numbers under each decimal mark, or under the other where only that fits. NaN for text."""
        each = [value.readings if value else {".": np.nan} for value in self.amounts]
        return {
            mark: np.array([cell[mark] if mark in cell else cell[other] for cell in each])
            for mark, other in ((".", ","), (",", "."))
        }

    @cached_property
    def given(self) -> Mask:
        """As `filled`, for an input: among labels, "None" and "-" are labels too."""
        return self.filled if self.is_numeric else np.array([cell != "" for cell in self.cells], dtype=bool)

    @cached_property
    def is_numeric(self) -> bool:
        """By the majority, so that a slip in one cell is refused and does not turn numbers into labels."""
        censored = [value.is_censored for value in self.amounts if value]
        return not all(censored) and 2 * len(censored) >= int(self.filled.sum())

    @cached_property
    def unit(self) -> str:
        """The commonest one in its cells, such as "%"."""
        units = Counter(value.unit for value in self.amounts if value)
        return units.most_common(1)[0][0] if units else "%" if self.number_format.endswith("%") else ""

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that some cell shows beyond doubt."""
        return {
            mark for value in self.amounts if value and len(value.readings) == 1 for mark in value.readings
        }


@dataclass(frozen=True)
class Layout:
    """What it takes to write more rows in the same way."""

    head: tuple[list[Cell], ...] = ()
    """The header as the file has it, and any rows of roles or units that belong to it."""
    separator: str = ""
    transposed: bool = False


@dataclass(frozen=True)
class Table:
    source: str
    columns: list[Column]
    row_numbers: list[int]
    decimal: str | None
    """The mark that settles what 1,234 and 1.234 are; None when nothing does."""
    decimal_given: bool = False
    notes: tuple[str, ...] = ()
    layout: Layout = Layout()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def written_mark(self) -> str:
        """The decimal mark to write. Where no cell shows it, semicolons stand for decimal commas."""
        return self.decimal or ("," if self.layout.separator == ";" else ".")

    def __getitem__(self, name: str) -> Column:
        found = matches(name, self.names)
        if not found:
            raise MissingColumn(f"{self.source} has no column {name!r}; {not_among(name, self.names)}")
        if len(found) > 1:
            alike = listed(repr(self.names[i]) for i in found)
            raise ValueError(
                f"{self.source} has several columns that match {name!r} ({alike}); give one in full"
            )
        return self.columns[found[0]]

    def select(self, keep: Iterable[bool], note: str = "", *, warn: bool = False) -> "Table":
        rows = np.flatnonzero(list(keep))
        if len(rows) == len(self.row_numbers):
            return self
        columns = [replace(column, cells=[column.cells[i] for i in rows]) for column in self.columns]
        kept = [self.row_numbers[i] for i in rows]
        dropped = listed(sorted(set(self.row_numbers) - set(kept)), most=8)
        plural = "s" if len(self.row_numbers) - len(kept) > 1 else ""
        sentence = f"{'Warning: ' if warn else ''}Skipped row{plural} {dropped}: {note}."
        notes = (*self.notes, sentence) if note else self.notes
        return replace(self, columns=columns, row_numbers=kept, notes=notes)

    def fault(self, column: Column, row: int, text: str) -> ValueError:
        return ValueError(f"{self.source}, row {self.row_numbers[row]}, column {column.name!r}: {text}")

    def numbers(self, column: Column, *, censored: bool = False) -> Array:
        """NaN where a cell says that there is no number. Any other text is refused.

        `censored` is for results: "<0.1" is then read as 0.1.
        """
        self.require_values(column)
        self.refuse_struck(column)
        values = np.full(len(column.cells), np.nan)
        for row in np.flatnonzero(column.filled).tolist():
            cell, value = column.cells[row], column.amounts[row]
            if value is None or (value.is_censored and not censored):
                hint = '; write "failed" if the run failed, or leave it empty if it was not measured'
                raise self.fault(column, row, f"{cell!r:.60} is not a number{hint if censored else ''}")
            if value.unit != column.unit:
                others = f"are in {column.unit}" if column.unit else "are bare numbers"
                shown = as_text(cell) + ("%" if isinstance(cell, Percent) else "")
                raise self.fault(column, row, f"{shown!r} differs from the other cells, which {others}")
            values[row] = self._reading(column, row, value.readings)
        return values

    def require_values(self, column: Column) -> None:
        """Refuse formulas that have never been worked out."""
        for row, cell in enumerate(column.cells):
            if isinstance(cell, str) and cell.startswith("="):
                advice = "Open the file in Excel or LibreOffice, and save it from there."
                raise self.fault(column, row, f"the formula {cell:.60} has no stored value. {advice}")

    def refuse_struck(self, column: Column) -> None:
        """Such an entry may be wrong, or only ticked off."""
        if rows := column.struck.intersection(self.row_numbers):
            row = self.row_numbers.index(min(rows))
            advice = "If it counts, remove the line. If it does not, empty the cell or delete the row."
            raise self.fault(column, row, f"{as_text(column.cells[row])!r} is struck through. {advice}")
        if rows := frozenset(column.strike_rules).intersection(self.row_numbers):
            row, area = self.row_numbers.index(min(rows)), column.strike_rules[min(rows)]
            cause = f"a conditional format on {area} can strike entries through, and it is not clear which"
            advice = "Delete the rows that do not count, and take the line out of that format."
            raise self.fault(column, row, f"{cause}. {advice}")

    def rough_numbers(self, column: Column) -> Array:
        """For judging what a column is: NaN for any text, and never refused."""
        return column.readings[self.decimal or "."].copy()

    def _reading(self, column: Column, row: int, readings: dict[str, float]) -> float:
        cell = column.cells[row]
        if self.decimal_given and self.decimal not in readings:
            raise self.fault(column, row, f"{cell!r} is not a number with the decimal mark {self.decimal!r}")
        if len(set(readings.values())) == 1:
            return min(readings.values())
        mark = min(column.marks) if column.marks and not self.decimal_given else self.decimal
        if mark is None or (len(column.marks) > 1 and not self.decimal_given):
            either = " or ".join(as_text(value) for value in readings.values())
            raise self.fault(column, row, f'{cell!r} may be {either}; say which with --decimal "." or ","')
        return readings[mark]


def rows_where(table: Table, name: str, wanted: Any) -> Table:
    """Only the rows in which a column has this value."""
    column, cell = table[name], as_cell(wanted)
    keep = np.array([folded(as_text(other)) == folded(as_text(cell)) for other in column.cells], dtype=bool)
    if value := amount(cell):
        keep |= table.rough_numbers(column) == min(value.readings.values())
    if not keep.any():
        hint = not_among(as_text(cell), map(as_text, column.cells))
        raise ValueError(f"No row has {column.name} = {as_text(cell)}; {hint}")
    note = f"Using the {keep.sum()} of {keep.size} rows where {column.name} is {as_text(cell)}."
    return replace(table.select(keep), notes=(*table.notes, note))
