"""A study's runs as arrays, under today's definition."""

import copy
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from ego_py.arrays import Array, Indices, Mask, as_vector
from ego_py.definition.definition import Definition
from ego_py.definition.output import Output
from ego_py.study.events import Events, Point, Status, StoredRun
from ego_py.study.records import Record

_COLUMNS = ("x", "u", "y", "sd", "status", "origin", "told_after", "level", "allowed", "in_budget")
_Same = TypeVar("_Same", bound="Columns")


class Columns:
    """Run number i has row i - 1 of every array. All of them are derived from `events`."""

    x: Array
    """(runs, variables) a Choice as the index of its label."""
    u: Array
    y: Array
    """(runs, outputs) NaN where there is no value."""
    sd: Array
    status: Indices
    origin: Indices
    told_after: Indices
    level: Indices
    """The index of each run's fidelity."""
    allowed: Mask
    in_budget: Mask

    def __init__(self, definition: Definition, events: Events) -> None:
        self.definition, self.outputs, self.events = definition, definition.outputs, events
        self.fidelities, self.true_level = definition.fidelities, len(definition.fidelities.names) - 1
        self._derive_all()

    def apply(self, records: Iterable[Record]) -> None:
        changed = sorted({index for record in records for index in self.events.apply(record)})
        if not changed:
            return
        # Only a design outside the space can bring the model a new input.
        outside = self._designs(run for i in changed if not (run := self.events.runs[i]).allowed)
        if outside and self.definition.space.including(outside) is not self.definition.space:
            self._derive_all()
        else:
            self._derive(changed)

    def snapshot(self: _Same) -> _Same:
        other = copy.copy(self)
        other.events = copy.copy(self.events)
        other.events.runs = list(self.events.runs)
        other._buffers = {name: getattr(self, name).copy() for name in _COLUMNS}
        vars(other).update(other._buffers)
        other._curves, other._gradients = dict(self._curves), dict(self._gradients)
        other._designs_derived = list(self._designs_derived)
        return other

    @property
    def size(self) -> int:
        return len(self.events.runs)

    def curves(self, index: Indices) -> dict[str, Array]:
        """For each curve, (runs, size) values; NaN for a run that has none."""
        stacked = {}
        for name in self.outputs.curves:
            absent = np.full(self.curve_size(name) or 0, np.nan)
            rows = [self._curves.get((name, i), absent) for i in index]
            stacked[name] = np.array(rows).reshape(len(index), len(absent))
        return stacked

    def curve_size(self, name: str) -> int | None:
        """As declared, or else as the first result had it."""
        sizes = (len(curve) for (of, _), curve in self._curves.items() if of == name)
        return self.outputs.curves[name].size or next(sizes, None)

    def gradients(self, index: Iterable[int]) -> Array | None:
        """(runs, outputs, variables) in the user's units, NaN where unknown; None in a study without them."""
        if not self.outputs.jac:
            return None
        absent = np.full((len(self.outputs), len(self.space.names)), np.nan)
        return np.array([self._gradients.get(i, absent) for i in index]).reshape(-1, *absent.shape)

    def _derive_all(self) -> None:
        self.space = self.definition.space.including(self._designs(run for run in self.events.runs if run.x))
        """The definition's, with the inputs and labels that only earlier runs have."""
        width = len(self.outputs)
        self._designs_derived: list[Point | None] = []
        self._curves: dict[tuple[str, int], Array] = {}
        self._gradients: dict[int, Array] = {}
        self._buffers: dict[str, Any] = {
            "x": np.empty((0, len(self.space.names))),
            "u": np.empty((0, self.space.dimension)),
            **{name: np.empty((0, width)) for name in ("y", "sd")},
            **{name: np.empty(0, dtype=np.intp) for name in ("status", "origin", "told_after", "level")},
            **{name: np.empty(0, dtype=bool) for name in ("allowed", "in_budget")},
        }
        self._derive(range(self.size))

    def _derive(self, index: Sequence[int]) -> None:
        if len(self._designs_derived) != self.size or not self.size:
            self._grow()
        self._forget()
        runs = self.events.runs
        for i in index:
            self._derive_results(i, runs[i])
        if moved := [i for i in index if runs[i].x and runs[i].x is not self._designs_derived[i]]:
            self.x[moved] = x = self.space.rows(self._designs(runs[i] for i in moved))
            self.u[moved] = self.space.encode(x)
            for i in moved:
                self._designs_derived[i] = runs[i].x
        if self.outputs.formulas:
            ok = [i for i in index if runs[i].status in (Status.OK, Status.WITHDRAWN)]
            self.y[ok] = self.outputs.formulas.complete(self.space, self.x[ok], self.y[ok])

    def _grow(self) -> None:
        """The arrays are views of buffers with room to spare, so that adding a run copies nothing."""
        size = self.size
        for name, buffer in self._buffers.items():
            if len(buffer) < size:
                room = np.full(
                    (size, *buffer.shape[1:]), np.nan if buffer.dtype == float else 0, buffer.dtype
                )
                self._buffers[name] = buffer = np.concatenate([buffer, room])
            setattr(self, name, buffer[:size])
        self._designs_derived += [None] * (size - len(self._designs_derived))

    def _forget(self) -> None:
        """For a subclass to drop what it has worked out from the columns."""

    def _derive_results(self, index: int, run: StoredRun) -> None:
        names = self.outputs.names
        self.status[index], self.origin[index], self.told_after[index] = (
            run.status,
            run.origin,
            run.told_after,
        )
        self.allowed[index], self.in_budget[index] = run.allowed, run.in_budget
        self.level[index] = self.fidelities.names.index(run.fidelity) if run.fidelity else self.true_level
        self.y[index] = [self._value(index, run, output) for output in self.outputs]
        self.sd[index] = [run.sd.get(name, np.nan) for name in names]
        self._gradients.pop(index, None)
        if run.jac:
            rows = [[run.jac.get(name, {}).get(x, np.nan) for x in self.space.names] for name in names]
            self._gradients[index] = np.array(rows)

    def _value(self, index: int, run: StoredRun, output: Output) -> float:
        """The run's value of an output. That of a curve is its sum of squares."""
        name = output.name
        if output.formula is not None:
            return run.computed.get(name, np.nan)
        value: Any = run.y.get(name, run.extras.get(name) if run.status == Status.OK else None)
        if output.curve:
            curve = self._keep_curve(index, name, value if run.status == Status.OK else None)
            return np.nan if curve is None else output.sum_of_squares(curve)
        # An extra that has become an output counts only if it is a finite number.
        is_number = isinstance(value, int | float) and (name in run.y or abs(value) < np.inf)
        return float(value) if is_number else np.nan

    def _keep_curve(self, index: int, name: str, values: Any) -> Array | None:
        self._curves.pop((name, index), None)
        with suppress(ValueError):
            if isinstance(values, list):
                self._curves[name, index] = as_vector(values, name, self.curve_size(name), finite=False)
        return self._curves.get((name, index))

    def _designs(self, runs: Iterable[StoredRun]) -> list[Point]:
        """Without the variables that were fixed and have since been removed."""
        names = self.definition.space.names
        return [
            run.x if len(run.x) == len(names) else {name: run.x[name] for name in names if name in run.x}
            for run in runs
        ]
