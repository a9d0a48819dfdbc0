"""Evaluations as users read them: in their own units, names and signs."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ego_py.arrays import Array, Mask
from ego_py.definition.fidelities import Fidelities
from ego_py.definition.outputs import Outputs
from ego_py.space import Space

READ_WITH = "read_with"
"""The extra with a hash of the rules that read a command's run. Tables leave it out."""
LOWER_FIDELITY = "at a lower fidelity"
"""In a table, this follows the status of a coarse run, so that nobody reads the run as a result."""


@dataclass(frozen=True)
class Run:
    """One design and what became of it. The fields are those of `Runs`."""

    id: int
    x: Any
    y: Array
    status: str
    reason: str
    extras: dict[str, Any]
    origin: str
    feasible: bool
    seconds: float
    penalty: bool
    fidelity: str


@dataclass(frozen=True, repr=False, eq=False)
class Runs:
    """A table of a study's runs, such as `result.history`.

    Each field has an entry for each run. Indexing and iteration give a `Run`.
    """

    space: Space
    outputs: Outputs
    fidelities: Fidelities
    id: NDArray[np.int64]
    """The number of each run, counted from 1."""
    rows: Array
    """(n, variables) the designs as numbers, a Choice as the index of its label."""
    y: Array
    """(n, outputs) values as they were returned; NaN where there are none."""
    sd: Array
    """(n, outputs) the standard deviation that was told with each value; NaN where none was."""
    status: NDArray[np.str_]
    """ "ok", "failed", "withdrawn", "unread" (what came back does not fit the outputs) or "pending"."""
    reason: list[str]
    """Why a run failed or was withdrawn."""
    extras: list[dict[str, Any]]
    """What else each run gave, such as its folder."""
    origin: NDArray[np.str_]
    """ "earlier" (x0), "told" (never asked for), "baseline", "design", "model", "fill" (space-filling),
    "repeat" (a replicate, under noise) or "check" (a repeat that tests for an outage)."""
    feasible: Mask
    """Whether a run succeeded, lies in the space and meets every constraint."""
    seconds: Array
    """How long each took; NaN if unknown."""
    penalty: Mask
    """Whether a run returned a constant such as 1e20 in place of a result. It is never the best."""
    fidelity: NDArray[np.str_]
    """The level at which each was run; empty in a study without fidelities."""
    curves: dict[str, Array]
    """For each output that is a curve, its (n, size) values. Its column of `y` is the sum of squares."""
    jac: Array | None
    """(n, outputs, variables) gradients, NaN where unknown; None in a study without them."""

    @cached_property
    def x(self) -> Any:
        """The designs as `ask` gives them: an array, or a list of mappings."""
        return self.space.points(self.rows)

    @cached_property
    def best(self) -> Array:
        """The best feasible value observed up to each run, NaN before the first: (n,), or (n, n_obj)."""
        signs = self.outputs.signs
        values = np.where(self.feasible[:, None], self.outputs.objective_values(self.y) * signs, np.nan)
        best = np.fmin.accumulate(values, axis=0) * signs
        return np.ascontiguousarray(best[:, 0] if signs.size == 1 else best)

    @cached_property
    def coarse(self) -> Mask:
        """Whether a run is of a lower fidelity. Such a run is neither feasible nor infeasible."""
        return np.asarray(self.fidelity != self.fidelities.names[-1])

    @cached_property
    def cost(self) -> Array:
        """What each run takes of `max_evals`, in runs of the true level. Earlier runs are free."""
        costs = self.fidelities.describe()
        return np.array([costs[name] or 0.0 for name in self.fidelity]) * (self.origin != "earlier")

    def columns(self) -> dict[str, list[Any]]:
        """A table, as `pandas.DataFrame` takes it. A name already in use gets a trailing underscore."""
        points = (
            self.x
            if self.space.named
            else [dict(zip(self.space.names, r, strict=True)) for r in self.rows.tolist()]
        )
        table = {name: [point[name] for point in points] for name in self.space.names}
        others: list[tuple[str, Any]] = list(zip(self.outputs.names, self.y.T, strict=True))
        about = {
            name: getattr(self, name) for name in ("id", "status", "feasible", "origin", "seconds", "reason")
        }
        if self.fidelities:
            about["status"] = np.char.add(self.status, np.where(self.coarse, f" {LOWER_FIDELITY}", ""))
            about["feasible"] = np.where(self.coarse, np.array(None), self.feasible)
            about["fidelity"] = self.fidelity
        others += about.items()
        extra_names = dict.fromkeys(name for extras in self.extras for name in extras if name != READ_WITH)
        others += [(name, [extras.get(name) for extras in self.extras]) for name in extra_names]
        for name, values in others:
            while name in table:
                name += "_"
            table[name] = values.tolist() if isinstance(values, np.ndarray) else list(values)
        return table

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, index: int) -> Run:
        values: list[Any] = [getattr(self, field.name)[index] for field in fields(Run)]
        return Run(*(value.item() if isinstance(value, np.generic) else value for value in values))

    def __iter__(self) -> Iterator[Run]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        counts = zip(*np.unique(self.status, return_counts=True), strict=True)
        return f"Runs({', '.join(f'{count} {status}' for status, count in counts)})"
