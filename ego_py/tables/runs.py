"""The rows of a table as runs: finished, failed or still without a result."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from ego_py.arrays import Array, Mask
from ego_py.messages import listed
from ego_py.space import Choice, Space
from ego_py.space.expressions import Expression
from ego_py.space.rounding import written_decimals
from ego_py.space.variables import Variable
from ego_py.study.runs import LOWER_FIDELITY
from ego_py.tables.cells import (
    FAILED,
    UNFINISHED,
    VERDICTS,
    Cell,
    amount,
    as_cell,
    as_text,
    is_failure,
    is_missing,
)
from ego_py.tables.layout import read_table
from ego_py.tables.names import folded, matches, not_among
from ego_py.tables.setups import Setup
from ego_py.tables.table import Column, Table

_COARSE = {f"{status} {LOWER_FIDELITY}" for status in ("ok", "failed", "withdrawn", "unread", "pending")}
_STRUCK_OUT = ("withdrawn", "cancelled", "canceled", "excluded")
_VERDICT_WORDS = {*VERDICTS, *VERDICTS.values()}
_MOST_UNDER_WAY = 100
INCLUSION = "Incl/Excl"
"""The column in which MODDE marks the runs that it leaves out."""


@dataclass(frozen=True)
class TableRuns:
    """Earlier runs, as `read_runs` returns them.

    Points are as the optimizer takes them: rows, or mappings where variables have names.
    """

    x: Any
    """The points that have a result."""
    y: Array
    """(n, outputs) their results, with None for one that was not measured."""
    failed: Any
    """The points whose run has failed."""
    pending: Any
    """The points whose result is not in yet."""
    notes: tuple[str, ...] = ()
    """What was skipped or read in a way that the user should hear of."""
    rows: Mapping[str, list[int]] = field(default_factory=dict)
    """The rows of the sheet that are in "x", "failed" and "pending"."""


def read_runs(table: Any, bounds: Any, outputs: str | Sequence[str], **reading: Any) -> TableRuns:
    """Read earlier runs from a file or data frame, to give them to a study as `x0` and `y0`.

    The columns are matched with the names in `bounds` and `outputs`.

    Other columns are ignored. `reading` may hold `sheet`, `decimal` and `encoding`, as for `suggest`.
    """
    space = bounds if isinstance(bounds, Space) else Space(bounds)
    outputs = [outputs] if isinstance(outputs, str) else list(outputs)
    table = without_struck_out(read_table(table, [*outputs, *space.names], **reading))
    return runs_of(table, space, Setup(outputs={name: {} for name in outputs}))


def is_list_of_candidates(table: Table, setup: Setup) -> bool:
    """Whether more rows lack a result than anyone has under way."""
    goals = [table[name].filled for name, output in setup.outputs.items() if output.get("goal")]
    planned = np.all([table[name].given for name in setup.variables], axis=0)
    waiting = planned & ~np.any(goals, axis=0) & ~_failed(table, setup)
    return bool(waiting.sum() > max(_MOST_UNDER_WAY, (~waiting).sum()))


def without_struck_out(table: Table) -> Table:
    table = table.select(~_struck_through(table), "struck through", warn=True)
    table = table.select(~_has_status(table, _STRUCK_OUT), "withdrawn or cancelled")
    if INCLUSION in table.names:
        table = table.select((cell != "Excl" for cell in table[INCLUSION].cells), "marked Excl")
    return table.select(~_has_status(table, _COARSE), LOWER_FIDELITY)


def runs_of(table: Table, space: Space, setup: Setup) -> TableRuns:
    """Rows outside the bounds are kept as they are. Those with a label that is not a choice are skipped."""
    table = _complete_rows(table, space.declared, setup)
    choices = {name: variable for name, variable in space.declared.items() if isinstance(variable, Choice)}
    for name, choice in choices.items():
        table.refuse_struck(table[name])
        table = _rows_with_labels(table, name, choice)
    x = np.column_stack(
        [label_places(table[n], choices[n]) if n in choices else table.numbers(table[n]) for n in space.names]
    )
    failed, rows = _failed(table, setup), np.array(table.row_numbers, dtype=int)
    # The cells of a failed run often say what went wrong.
    sound = table.select(~failed)
    y = np.full((len(x), len(setup.outputs)), np.nan)
    y[~failed] = np.column_stack([sound.numbers(sound[name], censored=True) for name in setup.outputs])
    pending = ~failed & (np.isnan(y[:, _telling(table, setup)]).all(axis=1) | _has_status(table, UNFINISHED))
    done = ~failed & ~pending
    finished = table.select(done)
    notes = [*table.notes, *(note for name in choices for note in _respellings(table[name], choices[name]))]
    notes += [note for name in setup.outputs for note in _on_results(finished, name)]
    notes += [*_on_marks(finished, setup), *_on_derived(finished, setup)]
    if pending.sum() > done.sum():
        formulas = (table[name].name for name in setup.outputs if table[name].formula)
        notes += [
            f"{name} is a formula, so it has no value while a cell that it uses is empty."
            for name in formulas
        ]
    missing = np.isnan(y[done])
    return TableRuns(
        space.points(x[done]),
        np.where(missing, np.array(None), y[done]) if missing.any() else y[done],
        space.points(x[failed]),
        space.points(x[pending]),
        tuple(notes),
        {kind: rows[mask].tolist() for kind, mask in (("x", done), ("failed", failed), ("pending", pending))},
    )


def known_sd(table: Table, setup: Setup) -> Array:
    """(rows, outputs) the standard deviation of each result; NaN where it is not known."""
    sd = np.full((len(table.row_numbers), len(setup.outputs)), np.nan)
    for i, name in enumerate(setup.outputs):
        if isinstance(given := setup.sd.get(name), str):
            values = table.numbers(table[given])
            sd[:, i] = (
                np.where(np.isnan(values), np.median(values[values >= 0]), values)
                if (values >= 0).any()
                else values
            )
        elif given is not None:
            sd[:, i] = given
        elif name in setup.replicates:
            values = np.column_stack([table.numbers(table[n], censored=True) for n in setup.replicates[name]])
            counts = np.isfinite(values).sum(axis=1).clip(min=1)
            # Pooled, since two or three values say little about the spread of their own row.
            squares = np.nansum((values - table.numbers(table[name])[:, None]) ** 2)
            sd[:, i] = np.sqrt(squares / (counts - 1).sum() / counts) if (counts > 1).any() else np.nan
        if (sd[:, i] < 0).any():
            raise ValueError(f"The standard deviation of {name!r} cannot be negative")
    return sd


def _telling(table: Table, setup: Setup) -> list[bool]:
    """Which outputs show that a run was made. A cost that is worked out from the inputs is there before."""
    goals = [output.get("goal") not in (None, "record") for output in setup.outputs.values()]
    is_known = [
        table[name].filled.all() and (setup.pick or bool(table[name].formula)) for name in setup.outputs
    ]
    telling = [not known and (goal or not setup.pick) for goal, known in zip(goals, is_known, strict=True)]
    return telling if any(telling) else [True] * len(goals)


def _on_results(table: Table, name: str) -> Iterator[str]:
    column = table[name]
    if rows := [
        n for n, value in zip(table.row_numbers, column.amounts, strict=True) if value and value.is_censored
    ]:
        cell = column.cells[table.row_numbers.index(rows[0])]
        where = listed(rows, most=8)
        yield f"In {column.name}, read {cell!r} and the like as the limit's value: row {where}."
    if not column.filled.all():
        yield f"{column.name} is measured in {column.filled.sum()} of {len(column.cells)} rows."


def _on_marks(table: Table, setup: Setup) -> Iterator[str]:
    """Beside "yes" and "no", "partly" may be either."""
    for name, mark in setup.failed.items():
        said = [folded(as_text(cell)) for cell in table[name].cells]
        odd = [i for i, text in enumerate(said) if not is_missing(text) and text not in _VERDICT_WORDS]
        if odd and folded(as_text(mark)) in _VERDICT_WORDS:
            rows = listed((table.row_numbers[i] for i in odd), most=8)
            cell = as_text(table[name].cells[odd[0]])
            yield f"Warning: {name} says {cell!r} or the like in row {rows}. Only {mark!r} marks a failure."


def _on_derived(table: Table, setup: Setup) -> Iterator[str]:
    """A row in which a derived column does not follow has a slip in it, or the column was set after all."""
    values = {name: table.rough_numbers(table[name]) for name in (*setup.variables, *setup.conditions)}
    for name, text in setup.derived.items():
        written = table.rough_numbers(table[name])
        if not (known := written[np.isfinite(written)]).size:
            continue
        rounding = (
            10.0 ** -max(0, *map(written_decimals, known[:200]))
            + 0.02 * np.ptp(known)
            + 1e-9 * np.abs(written)
        )
        if (is_off := np.abs(Expression(text, values)(values) - written) > rounding).any():
            rows = listed(compress(table.row_numbers, is_off), most=8)
            yield f"Warning: {name} is not {text} in row {rows}. Check the row, or the column's role."


def _struck_through(table: Table) -> Mask:
    """The rows with a line through every number. The first column may count the runs, and be left clear."""
    struck = np.array([np.isin(table.row_numbers, list(column.struck)) for column in table.columns])
    if not struck.any():
        return np.zeros(len(table.row_numbers), dtype=bool)
    numbers = np.array([[value is not None for value in column.amounts] for column in table.columns])
    rows, counts = (struck.sum(axis=0) > 1) & (struck | ~numbers)[1:].all(axis=0), numbers.sum(axis=0)
    # Where only such rows have results, the line may tick off the runs that are done.
    is_checklist = counts[~rows].max(initial=0) < counts[rows].min(initial=counts.max())
    return np.asarray(rows & ~is_checklist)


def _has_status(table: Table, statuses: Any) -> Mask:
    """By a column called Status, as an export has."""
    found = [column for column in table.columns if folded(column.name) == "status"]
    cells = found[-1].cells if found else [""] * len(table.row_numbers)
    return np.array([as_text(cell).casefold() in statuses for cell in cells], dtype=bool)


def _failed(table: Table, setup: Setup) -> Mask:
    outputs = list(setup.outputs)
    said = np.array([[is_failure(cell) for cell in table[name].cells] for name in outputs], dtype=bool)
    by_status = _has_status(table, FAILED)
    if _has_status(table, ("pass", "passed")).any():
        # Beside "pass", "fail" is a verdict on a result that stands.
        by_status &= ~np.all([table[name].filled for name in outputs], axis=0)
    marked = [
        [folded(as_text(cell)) in _spellings(folded(as_text(mark))) for cell in table[name].cells]
        for name, mark in setup.failed.items()
    ]
    return np.any([*said, by_status, *np.array(marked, dtype=bool)], axis=0)


def _spellings(mark: str) -> Collection[str]:
    """Where "no" marks a failure, so do "N" and FALSE."""
    return next((side for side in (VERDICTS.keys(), VERDICTS.values()) if mark in side), [mark])


def _complete_rows(table: Table, variables: Mapping[str, Variable], setup: Setup) -> Table:
    given = np.array([_given(table[name], variable) for name, variable in variables.items()], dtype=bool)
    # A number under the results with no inputs beside it is a formula's, not a run's.
    has_result = np.any([table[name].filled for name in setup.outputs], axis=0)
    was_run = has_result & (given.any(axis=0) | (len(given) == 1))
    for name, missing in zip(variables, ~given & was_run, strict=True):
        if missing.any():
            cell = table[name].cells[row := int(missing.argmax())]
            fault = "the cell is empty" if cell == "" else f"{as_text(cell)!r} is not a number"
            raise table.fault(table[name], row, f"{fault}, but the row has a result and needs every input")
    is_complete = np.asarray(given.all(axis=0))
    if (has_result & ~is_complete)[: np.flatnonzero(is_complete).max(initial=0)].any():
        hint = "if a result there is a run's, fill in its inputs"
        return table.select(is_complete, f"inputs are missing; {hint}", warn=True)
    return table.select(is_complete, "inputs are missing")


def _given(column: Column, variable: Variable) -> Mask:
    if not isinstance(variable, Choice):
        return column.filled
    return column.given | ~np.isnan(label_places(column, variable))


def _rows_with_labels(table: Table, name: str, choice: Choice) -> Table:
    column = table[name]
    known = ~np.isnan(label_places(column, choice))
    strangers = list(dict.fromkeys(as_text(column.cells[row]) for row in np.flatnonzero(~known)))
    if strangers and not known.any():
        hint = not_among(strangers[0], map(str, choice.labels))
        raise table.fault(column, 0, f"{strangers[0]!r} is not among the labels given; {hint}")
    wider = ",".join([*map(str, choice.labels), *strangers]) + (":labels" if column.is_numeric else "")
    note = f"{name} is {listed(strangers)}, which is not among the labels given"
    return table.select(known, f'{note}. To use such rows, add --bounds "{name}={wider}"', warn=True)


def label_places(column: Column, choice: Choice) -> Array:
    """Each cell's index among the labels, or NaN."""
    labels = [as_text(as_cell(label)) for label in choice.labels]

    def place(cell: Cell) -> float:
        number = amount(cell)
        spellings = [cell, *(number.readings.values() if number else ())]
        found = next((found for text in spellings if (found := matches(as_text(text), labels))), [])
        return found[0] if len(found) == 1 else np.nan

    places = {cell: place(cell) for cell in set(column.cells)}
    return np.array([places[cell] for cell in column.cells], dtype=float)


def _respellings(column: Column, choice: Choice) -> list[str]:
    places = {} if column.is_numeric else dict(zip(column.cells, label_places(column, choice), strict=True))
    labels = {cell: choice.labels[int(place)] for cell, place in places.items() if cell != ""}
    return [f"In {column.name}, read {a!r} as {b!r}." for a, b in labels.items() if as_text(a) != as_text(b)]
