"""The observations made ready for modelling, and the order of designs from best to worst."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ego_py.arrays import Array, Indices, Mask
from ego_py.gp.family import Family
from ego_py.gp.inputs import InputTransform
from ego_py.gp.process import Process
from ego_py.gp.replicates import merge_replicates
from ego_py.gp.selection import Selection
from ego_py.gp.stack import Stack
from ego_py.gp.warps import Values
from ego_py.methods.auto.cliffs import close_cliffs
from ego_py.methods.base import Step
from ego_py.pareto import nondominated_sort
from ego_py.pareto.violation import total_violation
from ego_py.space.designs import farthest_points

# Leaves room to subtract values and to place a warp's pole many ranges away.
_LARGEST = 1e304


@dataclass(frozen=True)
class Ranking:
    u: Array
    objectives: Array
    constraints: Array
    """Met when <= 0. Here and in the objectives, NaN is not known."""
    allowed: Mask

    @cached_property
    def feasible(self) -> Mask:
        return self.allowed & (self.constraints <= 0).all(axis=1) & ~np.isnan(self.objectives).any(axis=1)

    @cached_property
    def order(self) -> Indices:
        """Best first: feasible points by their objective or front, then the others by their violation."""
        merit, violation = self.objectives[:, 0].copy(), np.zeros(len(self.u))
        if self.objectives.shape[1] > 1 and self.feasible.any():
            merit[self.feasible] = nondominated_sort(self.objectives[self.feasible])
        if not self.feasible.all():
            violation = total_violation(self.constraints)
        return np.lexsort([merit, violation, ~self.feasible, ~self.allowed])


class Data:
    """The samples `u`, and their (n, outputs) values `y` and known noise `sd`, with NaN where there is none.

    Each output is multiplied by its entry of `signs`, so that low is good for its goal or first limit.
    """

    def __init__(self, step: Step, most_samples: int) -> None:
        observations, self.space = step.history.observations, step.task.space
        outputs = self.outputs = observations.outputs
        self.n_obj = outputs.n_obj
        judged, first_column = np.unique(outputs.source, return_index=True)
        self.signs = np.ones(len(outputs))
        self.signs[judged] = outputs.sign[first_column]
        y = (observations.y * self.signs).clip(-_LARGEST, _LARGEST)
        # A row told twice over says nothing new, and would argue against any nugget. Replicates that differ
        # show the noise, and are averaged only when a model could not hold them all.
        keys = observations.u if len(y) > most_samples else np.hstack([observations.u, y])
        self.rows, self.sample_of, self.y = merge_replicates(keys, y)
        if len(self.rows) == 1:
            self.rows, self.sample_of, self.y = np.arange(len(y)), np.arange(len(y)), y
        self.u, self.allowed = observations.u[self.rows], observations.allowed[self.rows]
        self.measured = ~np.isnan(self.y)
        self.sd = observations.sd[self.rows]
        if len(y) > max(most_samples, len(self.rows)):
            self._pool(y, observations.sd)
        self.noisy = np.full(len(outputs), True) if step.task.noisy else observations.shows_noise
        self.noisy = self.noisy & (step.task.noisy is not False)
        """Where noise was declared or shown."""
        varied = self.u[:, ~self.space.held & ~self.space.categorical]
        self._choose_columns()
        # A formula or a target needs the values as they are.
        raw = {*self.inputs, *self.source[self.computed]}
        closed, self.cliffs = zip(
            *((y, []) if j in raw else close_cliffs(varied, y) for j, y in enumerate(self.y.T)), strict=True
        )
        self.y = np.column_stack(closed)
        for column in range(self.n_obj, len(self.source)):
            for cliff in self.cliffs[self.source[column]]:
                self.thresholds[column] = cliff.close(self.thresholds[column])
        self.hints = self.u[:0]
        """Designs that every search tries among its candidates."""
        self.knows_feasible_designs = False
        """Whether the hints lie by a feasible region, so that no run is needed only to find one."""

    def columns(self, y: Array) -> Array:
        """(..., columns) the objectives and then the constraints."""
        columns = (y[..., self.source] - self.thresholds) * self.flips
        columns[..., self.outputs.matched] = np.abs(columns[..., self.outputs.matched])
        return columns

    def completed(self, u: Array, y: Array) -> Array:
        """(..., m, outputs) y with the formulas worked out, at the m designs u."""
        if self.outputs.formulas is None:
            return y
        return self.outputs.formulas.complete(self.space, self.space.decode(u), y * self.signs) * self.signs

    def ranking(self, u: Array, y: Array, allowed: Mask) -> Ranking:
        columns = self.columns(y)
        return Ranking(u, columns[:, : self.n_obj], columns[:, self.n_obj :], allowed)

    @cached_property
    def observed(self) -> Ranking:
        return self.ranking(self.u, self.y, self.allowed)

    @property
    def constrained(self) -> bool:
        return len(self.source) > self.n_obj

    @property
    def has_one_noisy_objective(self) -> bool:
        """One that has a model of its own, as a formula has not."""
        return self.n_obj == 1 and bool(self.noisy[self.source[0]] and not self.computed[0])

    def values(self, output: int, rows: Indices) -> Values:
        minimised = self.outputs[output].is_objective and output not in [*self.inputs, *self.outputs.learned]
        loose, noisy = minimised and not self.outputs[output].limited, bool(self.noisy[output])
        return Values(
            self.y[rows, output], self.sd[rows, output], minimised=minimised, loose=loose, noisy=noisy
        )

    def selection(
        self, output: int, rows: Indices, family: Family, transform: InputTransform, rng: np.random.Generator
    ) -> Selection:
        """With `stack`, the place where data that know more, such as lower fidelities, change the models."""
        return Selection(family, transform, self.values(output, rows), rng)

    def stack(self, processes: list[Process]) -> Stack:
        return Stack(processes)

    def overview(self, rows: Indices, most: int) -> Indices:
        """These samples or, when there are too many, the best and others spread as widely as possible."""
        if len(rows) <= most:
            return rows
        best, others = np.split(self.observed.order[np.isin(self.observed.order, rows)], [most // 4])
        x = self.space.features(self.u)
        return np.append(best, others[farthest_points(x[others], most - len(best), x[best])])

    def _pool(self, y: Array, sd: Array) -> None:
        """Sets the known noise of the means of averaged replicates."""
        counts = np.zeros(self.y.shape)
        np.add.at(counts, self.sample_of, ~np.isnan(y))
        self.sd = merge_replicates(self.sample_of[:, None].astype(float), sd)[2] / np.sqrt(
            np.maximum(counts, 1)
        )

    def _choose_columns(self) -> None:
        """Column c, an objective or a constraint, is flips[c] * (y[source[c]] - thresholds[c]).

        A limit on an output with fewer than two values is left out: there is no model to steer by.
        """
        outputs = self.outputs
        has_values = self.measured.sum(axis=0) > 1
        self.modelled = has_values & np.isin(outputs.names, outputs.returned)
        kept = has_values[outputs.source] | (np.arange(len(outputs.source)) < self.n_obj)
        self.source = outputs.source[kept]
        self.flips = outputs.sign[kept] * self.signs[self.source]
        self.thresholds = outputs.offset[kept] * self.flips
        self.noisy_constraints = self.noisy[self.source] & (np.arange(len(self.source)) >= self.n_obj)
        self.computed = np.array([outputs[j].formula is not None for j in self.source])
        """Which columns are formulas or distances from a target."""
        self.computed[outputs.matched] = True
        self.inputs = sorted({j for output in self.source[self.computed] for j in outputs.made_of(output)})
        """The outputs that those are computed from."""
        needed = [j for output in self.source for j in outputs.made_of(output)]
        self.searched: list[int] = list(dict.fromkeys(needed)) or [outputs.names.index(outputs.returned[0])]
        """The outputs that the search needs models of, the objectives first."""
