"""The state of a study: its runs as today's definition sees them."""

import copy
import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ego_py.arrays import Array, Indices, Mask
from ego_py.definition.settings import Settings
from ego_py.methods import History, Task
from ego_py.methods.history import Observations
from ego_py.space.points import named_points
from ego_py.study.columns import Columns
from ego_py.study.events import Origin, Point, Status, StoredRun
from ego_py.study.penalties import find_penalties
from ego_py.study.records import Record
from ego_py.study.runs import Runs

FINISHED = (Status.OK, Status.FAILED, Status.WITHDRAWN, Status.UNREAD)
COST_DECIMALS = 9
"""Sums of costs are rounded to this, since costs such as 0.1 do not add up exactly."""
_STATUS_NAMES, _ORIGIN_NAMES = np.array(Status.NAMES), np.array(Origin.NAMES)


class State(Columns):
    """What follows from the columns: the budget, which runs are feasible, and what a method sees."""

    def _forget(self) -> None:
        for name in ("values", "penalised", "candidate", "feasible", "finished"):
            vars(self).pop(name, None)

    @property
    def settings(self) -> Settings:
        return self.events.settings

    @property
    def task(self) -> Task:
        outputs, settings = self.outputs, self.settings
        counts = (outputs.n_obj, outputs.n_con, outputs.n_eq)
        return Task(
            self.space,
            *counts,
            settings.batch_size,
            settings.max_evals,
            settings.noisy,
            outputs,
            self.fidelities,
        )

    @property
    def memory(self) -> dict[str, Any]:
        """The method's, unless its model has gained an input since."""
        return self.events.memory if self.events.memory_inputs == self.extra_inputs else {}

    @property
    def extra_inputs(self) -> int | None:
        """The number of the model's inputs, if earlier runs make them more than the definition's."""
        return None if self.space is self.definition.space else len(self.space.feature_owner)

    @cached_property
    def values(self) -> Array:
        """(runs, columns) the objectives and constraints, as a method sees them."""
        return self.outputs.to_columns(self.y)

    @cached_property
    def penalised(self) -> Mask:
        penalised = np.zeros(self.size, dtype=bool)
        for level in range(self.true_level + 1):
            ok = (self.status == Status.OK) & (self.level == level)
            penalised[ok] = find_penalties(self.y.compress(ok, axis=0), self.allowed[ok], self.outputs)
        penalised[list(self.events.sentinels)] = True
        return penalised & (self.status == Status.OK)

    @cached_property
    def candidate(self) -> Mask:
        """Which runs may be the best: complete results of an allowed design, at the true level."""
        return self._true_results & self.allowed & ~np.isnan(self.values).any(axis=1)

    @cached_property
    def feasible(self) -> Mask:
        return self.candidate & (self.values[:, self.outputs.n_obj :] <= 0).all(axis=1)

    @cached_property
    def finished(self) -> Mask:
        return (self.status != Status.PENDING) & (self.status < Status.CANCELLED)

    @property
    def nfev(self) -> int:
        return int(np.count_nonzero(self.finished & (self.origin != Origin.EARLIER)))

    @property
    def spent(self) -> float:
        """What finished evaluations have taken of `max_evals`, in runs of the true level."""
        return self._cost(self.finished & self.in_budget)

    @property
    def evals_left(self) -> float | None:
        """What may still be asked for, in runs of the true level."""
        if self.settings.max_evals is None:
            return None
        asked = self._cost(self.in_budget & (self.status < Status.CANCELLED))
        return max(round(self.settings.max_evals - asked, COST_DECIMALS), 0)

    @property
    def has_succeeded(self) -> bool:
        return bool(((self.status == Status.OK) & (self.origin != Origin.EARLIER)).any())

    @property
    def has_model(self) -> bool:
        """Whether there are runs enough to fit one."""
        return bool(self.space.dimension and np.count_nonzero(self._true_results) > 1)

    @property
    def own_failures(self) -> Indices:
        """Failed runs, as they were told, without those of x0."""
        failed = self.where(Status.FAILED)
        return np.asarray(failed[self.origin[failed] != Origin.EARLIER])

    def failures_of_dead_level(self, level: int) -> Indices:
        """The own failures at a fidelity, if no own run has succeeded there."""
        is_own = (self.level == level) & (self.origin != Origin.EARLIER)
        if (is_own & (self.status == Status.OK)).any():
            return np.empty(0, dtype=np.intp)
        failed = self.own_failures
        return failed[is_own[failed]]

    def where(self, *statuses: int) -> Indices:
        """Runs with these statuses, as they were told.

        Results that came between the same two asks are in the order of their ids, so that the order in which
        the workers of a batch finish does not change the study.
        """
        wanted = np.zeros(len(Status.NAMES), dtype=bool)
        wanted[list(statuses)] = True
        index: Indices = wanted[self.status].nonzero()[0]
        return index[self.told_after[index].argsort(kind="stable")] if index.size > 1 else index

    def history(self, allowed: Mask | None = None) -> History:
        """`allowed` narrows the runs that may be the best."""
        allowed = self.allowed if allowed is None else allowed
        *lower, true = (self._history_at(level, allowed) for level in range(self.true_level + 1))
        return replace(true, lower=tuple(lower)) if lower else true

    def design(self, index: int) -> Record:
        """A run's id and design, as its records give them."""
        run = self.events.runs[index]
        record = {"id": index + 1, "origin": Origin.NAMES[run.origin], "x": run.x}
        return (
            record
            | ({} if run.allowed else {"allowed": False})
            | ({"fidelity": run.fidelity} if run.fidelity else {})
        )

    def computed_records(self, index: Iterable[int]) -> list[Record]:
        """Those that bring the stored values of formulas that are functions up to date."""
        functions = self.outputs.formulas.functions if self.outputs.formulas else []
        records = []
        for i in index if functions else ():
            row = dict(zip(self.outputs.names, self.y[i].tolist(), strict=True))
            values = {name: row[name] for name in functions if math.isfinite(row[name])}
            if values != self.events.runs[i].computed:
                records.append({"event": "computed", "id": i + 1, "values": values})
        return records

    def points(self, rows: Array) -> list[Point]:
        return named_points(rows, self.space.variables)

    def runs(self, index: Any) -> Runs:
        index = np.asarray(index, dtype=np.int64)
        stored = [self.events.runs[i] for i in index]
        return Runs(
            self.space,
            self.outputs,
            self.fidelities,
            id=index + 1,
            rows=self.x[index],
            y=self.y[index],
            sd=self.sd[index],
            status=_STATUS_NAMES[self.status[index]],
            reason=[run.reason for run in stored],
            extras=[copy.deepcopy(self._extras(run)) for run in stored],
            origin=_ORIGIN_NAMES[self.origin[index]],
            feasible=self.feasible[index],
            seconds=np.array([run.seconds for run in stored], dtype=float),
            penalty=self.penalised[index],
            fidelity=np.array(self.fidelities.names)[self.level[index]],
            curves=self.curves(index),
            jac=self.gradients(index),
        )

    @property
    def _true_results(self) -> Mask:
        return np.asarray((self.status == Status.OK) & (self.level == self.true_level) & ~self.penalised)

    def _cost(self, runs: Mask) -> float:
        if not self.fidelities:
            return int(np.count_nonzero(runs))
        costs = np.array([cost or 0 for cost in self.fidelities.costs])
        return round(float(costs[self.level[runs]].sum()), COST_DECIMALS)

    def _history_at(self, level: int, allowed: Mask) -> History:
        told, waiting = self.where(Status.OK, Status.FAILED), self.where(Status.PENDING, Status.UNREAD)
        if self.fidelities:
            told, waiting = told[self.level[told] == level], waiting[self.level[waiting] == level]
        usable = (self.status[told] == Status.OK) & ~self.penalised[told]
        ok = told[usable]
        u, y, sd = (column.take(ok, axis=0) for column in (self.u, self.y, self.sd))
        observations = Observations(
            self.outputs, ok + 1, u, y, sd, allowed[ok], self.curves(ok), self.gradients(ok)
        )
        return History.of(observations, self.u[told[~usable]], self.u[waiting])

    def _extras(self, run: StoredRun) -> dict[str, Any]:
        """An output that is no longer declared is an extra, and an extra that is declared is an output."""
        kept = run.extras | run.y if run.status == Status.OK else run.extras
        return {name: value for name, value in kept.items() if name not in self.outputs.returned}
