"""The best point that the models predict in a trust region."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from ego_py.arrays import Array, Mask
from ego_py.definition.outputs import Outputs
from ego_py.methods.auto.gradients.configuration import Configuration
from ego_py.methods.auto.gradients.models import Models
from ego_py.methods.auto.slsqp import slsqp

# The trust region is a ball with a soft wall, so that L-BFGS-B can do without a constraint for it.
_WALL = 5.0
# In radii: the violation that counts as none, and how far inside its limit an exact model aims.
_MET, _INSIDE = 1e-5, 1e-8
# The tolerance of the first solution, which only shows where the uncertainty is to be judged.
_ROUGHLY = 1e-4
_ITERATIONS, _CONSTRAINED_ITERATIONS = 150, 60

Aim = Callable[[Array], tuple[float, Array]]
"""From the objectives to the one number that is minimised, and its derivatives in them."""


class _Scaled(NamedTuple):
    loss: float
    gradient: Array
    room: Array
    """In each constraint; met when >= 0."""
    room_gradients: Array


class Subproblem:
    """Its variables are the step from the models' centre, in radii, on the scale of `Runs.place`."""

    def __init__(
        self, models: Models, radius: float, settings: Configuration, aim: Aim | None = None
    ) -> None:
        runs, free = models.runs, models.free
        self._models, self._radius, self._space = models, radius, runs.space
        self._start = runs.u[models.centre]
        self._scale, self._settings, self._aim = models.inputs, settings, aim
        ends = self._scale.apply(np.outer([0, 1], np.ones(free.sum())))[0]
        self._box = (ends / radius).clip(-1, 1).T
        self._plane = runs.space.equalities[0][:, free]
        self._plane = self._plane[self._plane.any(axis=1)]
        risk = runs.risk(self._start, free)
        self._most_risk = max(-np.log(settings.least_success), risk[0] if risk else 0)
        values, gradients = self._unscaled(np.zeros(free.sum()))
        self._first, self._margins = values[0], np.zeros(len(values))
        self._units = np.linalg.norm(gradients, axis=1) + 1e-6 * np.abs(values) * (np.arange(len(values)) > 0)
        self._units[self._units < 1e-200] = 1
        self._scaled = lru_cache(maxsize=1)(self._scale_at)

    def solve(self, rng: np.random.Generator) -> Array:
        """A snapped point. It aims inside the limits, by a share of their uncertainty at a first solution."""
        space, free, outputs = self._space, self._models.free, self._models.runs.outputs
        steps = np.zeros(free.sum())
        if limits := len(outputs.source) - outputs.n_obj:
            steps = self._constrained(steps, self._box, _ROUGHLY)
            draws = self._models.draws(self._point(steps)[None], rng.normal(size=(32, len(outputs))))
            wanted = self._settings.margin * np.nan_to_num(draws[:, 0, outputs.n_obj :].std(axis=0))
            self._margins[1 : 1 + limits] = np.minimum(wanted, 0.49 * _bands(outputs))
            self._scaled.cache_clear()
        steps = self._solved(steps, self._box)
        stepped: Mask = space.levels[free] > 0
        if stepped.any() and not stepped.all():
            steps = self._scale.apply(space.snap(self._point(steps)[None])[0, free])[0] / self._radius
            steps = self._solved(steps, np.where(stepped[:, None], steps[:, None], self._box))
        return space.pull_inside(self._point(steps)[None], self._start[None])[0]

    def _solved(self, start: Array, box: Array) -> Array:
        if len(self._units) == 1 and not len(self._plane):
            return self._descend(lambda steps: self._scaled(steps.tobytes())[:2], start, box)
        steps = self._constrained(start, box, self._settings.tolerance)
        if self._scaled(steps.tobytes()).room.min(initial=0) >= -_MET:
            return steps
        # The limits cannot be met from here, or SLSQP lost its way: go as near to them as possible first.
        nearest = self._descend(self._shortfall, start, box)
        if self._scaled(nearest.tobytes()).room.min(initial=0) < -1e-3:
            return nearest
        steps = self._constrained(nearest, box, self._settings.tolerance)
        return steps if self._scaled(steps.tobytes()).room.min(initial=0) >= -1e-3 else nearest

    def _descend(self, function: Any, start: Array, box: Array) -> Array:
        options = {"maxfun": _ITERATIONS, "ftol": 1e-12, "gtol": 1e-6, "maxcor": 20}
        return np.asarray(
            minimize(function, start, jac=True, method="L-BFGS-B", bounds=box, options=options).x
        )

    def _constrained(self, start: Array, box: Array, tolerance: float) -> Array:
        def part(name: str) -> Any:
            return lambda steps: getattr(self._scaled(steps.tobytes()), name)

        constraints = [{"type": "ineq", "fun": part("room"), "jac": part("room_gradients")}]
        if len(self._plane):
            plane = {"fun": lambda s: self._off_plane(s)[0], "jac": lambda s: self._off_plane(s)[1]}
            constraints.append({"type": "eq", **plane})

        def gradient(steps: Array) -> Array:
            return self._scaled(steps.tobytes()).gradient.copy()

        found = slsqp(part("loss"), gradient, start, constraints, box, _CONSTRAINED_ITERATIONS, tolerance)
        return np.asarray(np.nan_to_num(found.x).clip(*box.T))

    def _shortfall(self, steps: Array) -> tuple[float, Array]:
        here, (off, off_gradients) = self._scaled(steps.tobytes()), self._off_plane(steps)
        short, (wall, wall_gradient) = here.room.clip(max=0), _wall(steps)
        gradient = 2 * short @ here.room_gradients + 2 * off @ off_gradients + wall_gradient
        return float(short @ short + off @ off + wall), gradient

    def _off_plane(self, steps: Array) -> tuple[Array, Array]:
        free = self._models.free
        u = self._point(steps)[free]
        return self._plane @ (u - self._start[free]) / self._radius, self._plane / self._scale.apply(u)[1]

    def _scale_at(self, key: bytes) -> _Scaled:
        steps = np.frombuffer(key)
        values, gradients = self._unscaled(steps)
        values[0] -= self._first
        # Where a formula is undefined, the solver has to step back.
        values = np.nan_to_num((values + self._margins) / self._units, nan=1e6)
        gradients, (wall, wall_gradient) = np.nan_to_num(gradients / self._units[:, None]), _wall(steps)
        return _Scaled(values[0] + wall, gradients[0] + wall_gradient, -values[1:] - _INSIDE, -gradients[1:])

    def _unscaled(self, steps: Array) -> tuple[Array, Array]:
        """The objective, the limits, the risk of failure and the cheap rules, with gradients in the steps."""
        u, free = self._point(steps), self._models.free
        values, gradients = self._models.columns_with_gradients(u)
        outputs = self._models.runs.outputs
        if self._aim:
            signs = np.where(np.isin(np.arange(k := outputs.n_obj), outputs.matched), np.sign(values[:k]), 1)
            value, slopes = self._aim(signs * values[:k])
            values, gradients = (
                np.append(value, values[k:]),
                np.vstack([slopes * signs @ gradients[:k], gradients[k:]]),
            )
        elif outputs.matched.size:
            # The square of the distance from the target has no kink there.
            values[0], gradients[0] = values[0] ** 2, 2 * values[0] * gradients[0]
        if (risk := self._models.runs.risk(u, free)) is not None:
            values, gradients = np.append(values, risk[0] - self._most_risk), np.vstack([gradients, risk[1]])
        if self._space.has_constraints:
            cheap, cheap_gradients = self._space.violation_with_gradient(u)
            values, gradients = np.append(values, cheap), np.vstack([gradients, cheap_gradients[:, free]])
        return values, gradients * (self._radius / self._scale.apply(u[free])[1])

    def _point(self, steps: Array) -> Array:
        u = self._start.copy()
        moved = self._scale.invert(steps * self._radius)
        u[self._models.free] = np.where(moved < 1e-12, 0, np.where(moved > 1 - 1e-12, 1, moved))
        return u


def _wall(steps: Array) -> tuple[float, Array]:
    beyond = max(float(steps @ steps) - 0.95, 0.0)
    return _WALL * beyond**2, 4 * _WALL * beyond * steps


def _bands(outputs: Outputs) -> Array:
    """For each limit, how far it is from the output's limit on the other side; inf if there is none."""
    source, sign, offset = (part[outputs.n_obj :] for part in (outputs.source, outputs.sign, outputs.offset))
    opposite = (source[:, None] == source) & (sign[:, None] != sign)
    return np.asarray(np.where(opposite, offset[:, None] + offset, np.inf).min(axis=1))
