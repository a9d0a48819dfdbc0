"""Calibration with a coarse model, by defect correction (Böhmer, Hemker and Stetter 1984).

A run at both levels shows the coarse model's error in every value of a curve. The coarse curves, with that
error taken out, are calibrated as if they were true, and their best design is the next true run. Once that
stops gaining, the true level goes on alone.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from ego_py.arrays import Array, Indices
from ego_py.methods.auto.calibration.method import Calibration, runs_since_gain
from ego_py.methods.auto.data import Ranking
from ego_py.methods.auto.fidelity.levels import Level, read_levels
from ego_py.methods.auto.fidelity.method import MultiFidelity, at_level, cheapest, first_designs
from ego_py.methods.base import Step, Task
from ego_py.methods.history import History
from ego_py.space import Space
from ego_py.space.repeats import matches

# The share of the sum of squares that counts as a gain.
_PROGRESS = 0.005
# Runs without a gain that end the opening, a later search of the coarse model, and the correction as a whole.
_OPENING_PATIENCE, _COARSE_PATIENCE, _TRUE_PATIENCE = 5, 2, 2
# Of `_doubt`: from where a true run tests the coarse model, and from where it is dropped.
_DOUBTFUL, _USELESS = 0.5, 0.8
# A misleading model's best design is still a good start if it has less than this share of the centre's sum.
_LUCKY = 0.5
# For each variable and one more: how long the true level's search leaves a poor one out.
_FRESH_RUNS = 3
# The first true run comes once the coarse sum of squares has fallen to this share, or after so many runs
# for each variable and one more.
_TESTABLE, _LATEST_TEST = 0.05, 3


@dataclass(frozen=True)
class DefectCorrection(MultiFidelity):
    def start_size(self, task: Task) -> int:
        return min(super().start_size(task), max(Calibration().start_size(task), task.batch_size))

    def start_design(self, task: Task, size: int, rng: np.random.Generator) -> Array:
        return at_level(Calibration().start_design(task, size, rng), cheapest(task))

    def repeats(self, task: Task) -> bool:
        return Calibration().repeats(task)

    def propose(self, step: Step) -> Array:
        *lower, true = read_levels(step, self._spending.lower, self._spending.true)
        coarse = next((level for level in lower if level.cost), None)
        if coarse and not step.memory.get("alone") and len(points := self._corrected(coarse, true, step)):
            return points
        step.memory["alone"] = coarse is not None
        if len(points := _afresh(true, step.memory.get("misled"))):
            return at_level(points, true.index)
        if len(true.history.u) < 2 or true.runs < Calibration().start_size(true.step.task):
            return at_level(first_designs(true, true.step), true.index)
        return at_level(Calibration().propose(true.step), true.index)

    def _corrected(self, coarse: Level, true: Level, step: Step) -> Array:
        """No points once the coarse model has nothing more to give."""
        nothing, space = np.empty((0, step.task.space.dimension + 1)), step.task.space
        if len(coarse.history.u) < 2:
            is_opening = self._is_opening(coarse, step)
            return at_level(first_designs(coarse, coarse.step), coarse.index) if is_opening else nothing
        pairs = _pairs(true.history, coarse.history)
        squares = true.history.objectives[true.history.feasible, 0]
        if len(pairs) and runs_since_gain(squares[-len(pairs) :], _PROGRESS) >= _TRUE_PATIENCE:
            return nothing
        if (
            len(pairs) == true.runs <= 2
            and (doubt := _doubt(true.history, coarse.history, pairs)) > _DOUBTFUL
        ):
            start = coarse.history.observations.u[:1]
            is_test = not space.is_new(start, true.history.taken)[0]
            if len(pairs) == 1 and not is_test:
                return at_level(start, true.index)
            # Between two good designs the change is small, so even a useful model's error can be as large.
            if len(pairs) == 2 and doubt > _USELESS and (is_test or runs_since_gain(squares, _PROGRESS)):
                if is_test and len(squares) == 2 and squares[0] > _LUCKY * squares[1]:
                    step.memory["misled"] = int(true.history.observations.ids[0])
                return nothing
        history = _without_error(coarse.history, true.history, pairs, space)
        best = history.u[
            Ranking(history.u, history.objectives, history.constraints, history.allowed).order[:1]
        ]
        best = best[space.is_new(best, true.history.taken) & space.allowed(best)]
        search = replace(coarse.step, history=history)
        if self._goes_on(coarse, history, step):
            return at_level(Calibration().propose(search), coarse.index)
        step.memory["since"] = coarse.runs
        if not len(best) and not len(true.history.pending):
            return nothing
        # The rest of a batch, or the work of another worker, goes to the true level as well.
        search = replace(search, history=replace(history, pending=np.vstack([true.history.pending, best])))
        more = step.count - len(best)
        others = Calibration().propose(replace(search, count=more)) if more else best[:0]
        return at_level(np.vstack([best, others]), true.index)

    def _goes_on(self, coarse: Level, corrected: History, step: Step) -> bool:
        """Whether the search of the corrected coarse model should take another step."""
        if step.evals_left is not None and step.evals_left < 1 + step.count * coarse.cost:
            return False
        squares, size = corrected.objectives[corrected.feasible, 0], step.task.space.dimension + 1
        stale, is_tested = runs_since_gain(squares, _PROGRESS), "since" in step.memory
        has_fallen = len(squares) > size and squares.min() < _TESTABLE * squares[0]
        is_gaining = coarse.runs < 2 * size or stale < _OPENING_PATIENCE
        if not has_fallen and is_gaining and self._is_opening(coarse, step):
            # An opening that has found no good fit only pauses for the test, since other basins are cheap.
            return is_tested or coarse.runs < _LATEST_TEST * size
        if not is_tested:
            return False
        runs = coarse.runs - step.memory["since"]
        return runs < self._earned(coarse) and min(runs, stale) < _COARSE_PATIENCE


def _afresh(true: Level, misled: int | None) -> Array:
    """The first steps of a calibration that has not seen the run with this id. No points after those.

    A poor run far from all others bends the model of the slopes, and takes the place of a short first step.
    """
    step, history, space = true.step, true.history, true.step.task.space
    seen = history.observations
    rows = seen.ids != misled
    if rows.all() or true.runs > _FRESH_RUNS * (space.dimension + 1):
        return seen.u[:0]
    if true.runs <= Calibration().start_size(step.task):
        u = space.snap(Calibration().start_design(step.task, step.count + true.runs, step.rng))
        u = u[space.allowed(u)]
    else:
        without = History.of(seen.select(rows), history.failed, history.pending)
        u = Calibration().propose(replace(step, history=without))
    return u[space.is_new(u, history.taken)][: step.count]


def _pairs(true: History, coarse: History) -> Indices:
    """(n, 2) rows in the observations of both levels, for each design that has all its values at both."""
    a, b = true.observations, coarse.observations
    pairs = np.array([(row, same[0]) for row, same in matches(a.u, b.u)], dtype=np.intp).reshape(-1, 2)
    judged = a.outputs.source
    return pairs[np.isfinite(a.y[pairs[:, 0]][:, judged] - b.y[pairs[:, 1]][:, judged]).all(axis=1)]


def _doubt(true: History, coarse: History, pairs: Indices) -> float:
    """The coarse model's error, as a share of a change of the curves.

    After one pair that is the error itself, against the change since the first coarse run. It may be a
    harmless offset, so after two it is the error in the change between them.
    """
    if not len(pairs):
        return 0.0
    high, low = (
        np.hstack([each.residuals(observations.curves[each.name]) for each in observations.outputs.fitted])
        for observations in (true.observations, coarse.observations)
    )
    errors = high[pairs[:, 0]] - low[pairs[:, 1]]
    if len(pairs) == 1:
        error, change = errors[0], low[0] - low[pairs[0, 1]]
    else:
        error, change = errors[1] - errors[0], high[pairs[1, 0]] - high[pairs[0, 0]]
    return float(np.linalg.norm(error) / (np.linalg.norm(change) + 1e-300))


def _without_error(coarse: History, true: History, pairs: Indices, space: Space) -> History:
    """The coarse runs, plus the true level's difference from them as the pairs interpolate it."""
    if not len(pairs):
        return coarse
    low, high, (a, b) = coarse.observations, true.observations, pairs.T
    weights = _interpolation(high.u[a], low.u)
    y = low.y + weights @ (high.y[a] - low.y[b])
    curves = {name: curve + weights @ (high.curves[name][a] - curve[b]) for name, curve in low.curves.items()}
    for name, curve in curves.items():
        column = low.outputs.names.index(name)
        y[:, column] = [low.outputs[column].sum_of_squares(values) for values in curve]
    if low.outputs.formulas:
        y = low.outputs.formulas.complete(space, space.decode(low.u), y)
    return History.of(replace(low, y=y, curves=curves), coarse.failed, coarse.pending)


def _interpolation(known: Array, u: Array) -> Array:
    """(m, n) weights of the n known points: ordinary kriging with a variogram of distance to the power 1.5.

    That has no length to fit, follows a slope near the points, and grows only slowly away from them.
    """
    n = len(known)
    system = np.block([[cdist(known, known) ** 1.5, np.ones((n, 1))], [np.ones(n), 0]])
    return np.linalg.lstsq(system, np.vstack([cdist(known, u) ** 1.5, np.ones(len(u))]), rcond=None)[0][:n].T
