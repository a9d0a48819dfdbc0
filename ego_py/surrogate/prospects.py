"""What the model says could still be gained: by more runs, or by relaxing a bound or a limit."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ego_py.arrays import Array
from ego_py.criteria import ei, log_pof
from ego_py.space import Space
from ego_py.space.designs import latin_hypercube
from ego_py.surrogate.model import Model

RELAXED_BY = 0.05
"""Of a variable's range, or of a limit's size. The model knows little of what lies further out."""
# Shares of a range or a spread within which a limit counts as reached, and beyond which as broken.
_ACTIVE, _BROKEN = 1e-2, 1e-4
# Variables are adjusted by at most this share of their range, so that the gain is that of this design.
_NEAR = 0.25
_PROBES, _DIFFERENCE_STEP = 64, 1e-5
_ITERATIONS, _TOLERANCE = 40, 1e-6
_CANDIDATES, _ROUNDS = 500, 4
# A gain below this share of the objective's spread is rounding.
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Restraint:
    """A bound or limit that holds the best design back."""

    name: str
    """Of the variable or the output; or the text of a cheap constraint."""
    side: str
    """ "low" or "high" for a bound; "at_least" or "at_most" for a limit; "rule" for a cheap
    constraint that is not linear, whose value is 0."""
    value: float
    relaxed: float
    gain: float
    """In the objective, were the bound or limit `relaxed`, with the other variables adjusted."""
    gain_sd: float
    unit: str = ""
    """Of `value` and `relaxed`."""
    gain_unit: str = ""

    def __str__(self) -> str:
        gain = f"would gain {self.gain:.3g} ± {self.gain_sd:.2g} {self.gain_unit}".strip() + "."
        if self.side == "rule":
            return f"Relaxing {self.name} by {self.relaxed:.3g} {gain}"
        what = {"low": "lower bound of", "high": "upper bound of"}.get(self.side, "limit on")
        relaxed = f"{self.relaxed:.6g} {self.unit}".strip()
        return f"Moving the {what} {self.name} from {self.value:.6g} to {relaxed} {gain}"


def predict_columns(model: Model, u: Array) -> tuple[Array, Array]:
    """(m, columns) mean and deviation of the objectives and constraints."""
    mean, variance = model.predict_as_seen(u)
    return model.outputs.to_columns(mean), np.sqrt(variance[:, model.outputs.source])


def expected_gain(model: Model, best: Array, value: float, margins: Array) -> float:
    """The expected improvement on `value` of the most promising feasible design that the model can find."""
    space, rng = model.space, np.random.default_rng(0)
    centre, highest, edges = best, 0.0, model.edges
    for turn in range(_ROUNDS):
        scales = 10 ** rng.uniform(-3, -0.5, (_CANDIDATES, 1))
        u = space.snap(centre + scales * rng.normal(size=(_CANDIDATES, len(best))))
        u = np.vstack([u[space.allowed(u)], space.sample(_CANDIDATES * (turn == 0) + 1, rng)])
        mean, sd = predict_columns(model, u)
        if np.isinf(sd[:, 0]).all():
            return math.nan
        chance = log_pof(mean[:, 1:] + margins, sd[:, 1:])[:, ~edges.flat].sum(axis=1)
        gains = ei(mean[:, 0], sd[:, 0], value) * np.exp(chance + edges.log_meets(u) + edges.log_runs(u))
        if (gains := np.nan_to_num(gains)).max(initial=0) > highest:
            centre, highest = u[gains.argmax()], float(gains.max())
    # A distance from a target cannot fall below 0.
    return min(highest, value) if model.outputs.matched.size else highest


def gain_of_a_step(space: Space, x: Array, residuals: Array, jacobian: Array) -> float:
    """By how much a Gauss-Newton step from x, within the bounds, lowers a calibration's sum of squares.

    The model cannot tell this, since it sees the misfit as one number and is unsure of all that is left.
    """
    from scipy.optimize import lsq_linear

    moving, size = np.isfinite(jacobian).all(axis=0), float(np.linalg.norm(residuals))
    if not (moving.any() and size):
        return math.nan if size else 0.0
    low, high = space.values_at(space.in_the_box(np.outer([0, 1], np.ones(space.dimension))))[:, moving]
    # In these units, the solver's tolerances do not depend on those of the user.
    slopes, room = (
        jacobian[:, moving] * (high - low) / size,
        (np.array([low, high]) - x[moving]) / (high - low),
    )
    left = 2 * lsq_linear(slopes, -residuals / size, tuple(room), method="bvls").cost
    return float(max(1 - left, 0) * size**2)


def restraints(model: Model, best: Array, margins: Array) -> list[Restraint]:
    """Those that cost most come first. Each is relaxed alone, and the model's mean is minimised anew."""
    search = _MeanSearch(model, best, margins)
    base, base_sd, at = search.lowest(best)
    # A calibration places its best far more exactly than the model of its misfit could.
    at = best if model.outputs.fitted else at
    found = [(place, search.lowest(moved)) for place, moved in _bounds(model.space, at)]
    active = search.slack(at) < _ACTIVE * search.spreads[1:]
    for k, (name, side, value) in enumerate(_limits(model, len(active))):
        if active[k]:
            room = RELAXED_BY * (abs(value) or float(search.spreads[1 + k]))
            place = name, side, value, value + (-room if side == "at_least" else room)
            found.append((place, search.lowest(at, room * (np.arange(len(active)) == k))))
    objective = model.outputs[model.outputs.objectives[0]]
    units = {name: variable.unit for name, variable in model.space.variables.items()}
    units |= {output.name: "" if output.curve else output.unit for output in model.outputs}
    # A misfit cannot fall below 0, though its model may.
    least = 0.0 if model.outputs.fitted else -math.inf
    gains = [
        Restraint(
            *place,
            gain=base - max(value, least),
            gain_sd=float(np.hypot(sd, base_sd)),
            unit=units.get(place[0], ""),
            gain_unit=units[objective.name],
        )
        for place, (value, sd, _) in found
    ]
    return sorted(
        (each for each in gains if each.gain > _NEGLIGIBLE * search.spreads[0]), key=lambda each: -each.gain
    )


def _bounds(space: Space, u: Array) -> Iterator[tuple[tuple[str, str, float, float], Array]]:
    """Each bound on which u lies, and u moved to where that bound would be relaxed to."""
    ends = space.in_the_box(np.outer([0, 1], np.ones(len(u))))
    for side, column in np.argwhere((np.abs(ends - u) < _ACTIVE) & ~space.categorical & ~space.held).tolist():
        index, outward = space.free[column], 1 if side else -1
        variable: Any = space.variables[space.names[index]]
        rows = np.tile(u, (2, 1))
        rows[:, column] = ends[side, column] + np.array([0, outward * RELAXED_BY])
        x = space.values_at(rows)
        value, relaxed = x[:, index].tolist()
        if variable.step:
            relaxed = value + outward * variable.step * max(1, round(abs(relaxed - value) / variable.step))
        elif space.levels[column]:
            inner = variable.values[-2 if side else 1]
            relaxed = value**2 / inner if variable.log else 2 * value - inner
        # A size or a rate cannot change its sign, and the model may have taken its logarithm.
        if value and relaxed / value < (0 if variable.step else 0.5):
            relaxed = value / 2
        x[1, index] = relaxed
        yield (space.names[index], "high" if side else "low", value, relaxed), space.encode(x)[1]


def _limits(model: Model, count: int) -> list[tuple[str, str, float]]:
    """The name, side and value of so many limits, in the order of `_MeanSearch.slack`."""
    outputs, names, rules = model.outputs, model.space.names, model.space.constraints
    columns = zip(outputs.source[1:], outputs.sign[1:], outputs.offset[1:], strict=True)
    limits = [
        (outputs.names[j], "at_most" if sign > 0 else "at_least", float(sign * offset))
        for j, sign, offset in columns
    ]
    for row, limit in zip(rules.A, rules.b.tolist(), strict=True):
        sign = -1 if (row <= 0).all() else 1
        terms = [f"{sign * a:g} * {name}" for a, name in zip(row, names, strict=True) if a]
        text = re.sub(r"(?<![\w.])1 \* ", "", " + ".join(terms).replace("+ -", "- "))
        limits.append((text, "at_most" if sign > 0 else "at_least", sign * limit + 0.0))
    texts = [formula.text for formula in rules.formulas]
    others = count - len(limits)
    texts = texts if len(texts) == others else [f"cheap constraint {k + 1}" for k in range(others)]
    return limits + [(text, "rule", 0.0) for text in texts]


class _MeanSearch:
    """A local search of the predicted objective under the predicted limits, over the continuous variables."""

    def __init__(self, model: Model, best: Array, margins: Array) -> None:
        space = model.space
        self._model, self._best, self._margins = model, best, margins
        self._edges = model.edges
        self._free = space.movable(best) & (space.levels == 0)
        # The runs crowd around the best, so their own values would understate how much a column varies.
        nearby = np.clip(best + _NEAR * (2 * latin_hypercube(_PROBES, len(best), 0) - 1), 0, 1)
        nearby = space.snap(np.where(space.categorical, best, nearby))
        values = np.ma.masked_invalid(self._values(nearby))
        self.spreads = np.ma.filled(np.ma.median(abs(values - np.ma.median(values, axis=0)), axis=0), 0) * 4
        self.spreads = np.where(self.spreads > 0, self.spreads, 1.0)

    def slack(self, u: Array) -> Array:
        """How far u is inside the limits on outputs, the linear cheap constraints and the others."""
        return self._values(u[None])[0, 1:]

    def lowest(self, start: Array, room: Any = 0.0) -> tuple[float, float, Array]:
        """The lowest prediction, its deviation and its place. Bounds reach out to `start` if it is beyond."""
        from ego_py.methods.auto.slsqp import slsqp

        space, free, best = self._model.space, self._free, self._best

        def placed(moved: Array) -> Array:
            u = start.copy()
            u[free] = moved
            return u

        @lru_cache(maxsize=1)
        def at(*moved: float) -> tuple[Array, Array]:
            return self._with_slopes(placed(np.array(moved)), room)

        low, high = np.clip([best - _NEAR, best + _NEAR], 0, 1)
        box, tried = np.array([np.minimum(low, start), np.maximum(high, start)]), [start[free]]
        plane = space.equalities[0][space.equalities[0].any(axis=1)]
        if free.any():
            constraints = [{"type": "ineq", "fun": lambda v: at(*v)[0][1:], "jac": lambda v: at(*v)[1][1:]}]
            if plane[:, free].any():
                rows = plane[plane[:, free].any(axis=1)]
                constraints.append({"type": "eq", "fun": lambda v: rows @ (placed(v) - best)})
            loss, slope = (lambda v: at(*v)[0][0]), (lambda v: at(*v)[1][0])
            found = slsqp(loss, slope, start[free], constraints, box.T[free], _ITERATIONS, _TOLERANCE)
            tried.append(found.x)
        allowed = [
            v
            for v in tried
            if at(*v)[0][1:].min() > -_BROKEN and (np.abs(plane @ (placed(v) - best)) < _BROKEN).all()
        ]
        u = placed(min(allowed, key=lambda v: at(*v)[0][0])) if allowed else best
        mean, sd = predict_columns(self._model, u[None])
        prices = self._prices(u, box, room)
        # A limit without a price adds nothing, even if its deviation is infinite.
        of_limits = np.linalg.norm(prices[prices > 0] * sd[0, 1:][prices > 0])
        return float(mean[0, 0]), float(np.hypot(sd[0, 0], of_limits)), u

    def _prices(self, u: Array, box: Array, room: Any) -> Array:
        """The limits' Lagrange multipliers, by which an error in a limited output moves the objective."""
        from scipy.optimize import nnls

        values, slopes = self._with_slopes(u, room)
        inside, active = (np.minimum(u - box[0], box[1] - u) > _BROKEN)[self._free], values[1:] < _ACTIVE
        prices = np.zeros(len(active))
        if inside.any() and active.any():
            prices[active] = nnls(slopes[1:][active][:, inside].T, slopes[0, inside], maxiter=1000)[0]
        return (prices[:-1] * self.spreads[0] / self.spreads[1:])[: len(self._margins)]

    def _values(self, u: Array) -> Array:
        """The objective, and then the slack."""
        model, rules = self._model, self._model.space.constraints
        columns = model.outputs.to_columns(model.mean_outputs(u))
        limits = np.where(self._edges.flat, 1.0, -self._margins - columns[:, 1:])
        linear = rules.b - model.space.values_at(u) @ rules.A.T
        return np.hstack([columns[:, :1], limits, linear, -model.space.violation(u)[:, len(rules.b) :]])

    def _with_slopes(self, u: Array, room: Any) -> tuple[Array, Array]:
        """The scaled objective and then the slack, which SLSQP keeps positive; and their gradients."""
        steps = _DIFFERENCE_STEP * np.where(u > 0.5, -1, 1)
        rows = np.vstack([self._best, u, (u + np.diag(steps))[self._free]])
        values = self._values(rows[1:])
        values[:, 1:] += room
        chance = self._edges.log_runs(rows) + self._edges.log_meets(rows)
        inside = chance[1:] - min(chance[0], math.log(0.5))
        values = np.nan_to_num(np.column_stack([values / self.spreads, inside]))
        # SciPy's SLSQP misreads a gradient that is not contiguous in memory.
        return values[0], np.ascontiguousarray((values[1:] - values[0]).T / steps[self._free])
