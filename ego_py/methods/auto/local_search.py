"""A gradient search of a criterion from one point, by SLSQP."""

from functools import lru_cache
from typing import Any

import numpy as np

from ego_py.arrays import Array, Mask
from ego_py.gp.kernels import Rotated
from ego_py.methods.auto.criterion import Criterion, Slopes
from ego_py.methods.auto.slsqp import along, slsqp, within

_ITERATIONS = 20
# Half a percent of EI is accurate enough. The confidence bound needs more: it sets the digits of an optimum
# that lies on a constraint.
_SCORE_TOLERANCE, _BOUND_TOLERANCE = 5e-3, 1e-5
_LONGEST_UNIT, _SHORTEST_BOUND_UNIT = 0.3, 0.03
_AT_WALL = 1e-12
# Steep, so that the solver's tolerance is a negligible distance outside the box.
_WALL_SLOPE = 1e3


def local_search(criterion: Criterion, start: Array, free: Mask, low: Array, high: Array) -> Array:
    """Where the search ends, moving only the `free` columns and staying in the box."""
    basis = _basis(criterion, start, free)[free]
    first = criterion.slopes(start)
    if not np.isfinite(first.gradient).all():
        # A limit that is broken for certain gives no slope to follow.
        return start
    # A held variable may lie outside the cube.
    lowest, highest = np.minimum(start, 0), np.maximum(start, 1)
    # SLSQP has one tolerance for all functions, so each gets a slope of 1, unless it is a logarithm already.
    unit = float(np.linalg.norm(basis @ first.gradient)) + 1e-300 if criterion.uses_bound else 1.0
    margin_units = np.linalg.norm(first.margin_gradients @ basis.T, axis=1) + 1e-3 * np.abs(first.margins)
    margin_units[margin_units < 1e-100] = 1

    @lru_cache(maxsize=1)
    def scaled(steps: bytes) -> Slopes:
        u = np.minimum(np.maximum(start + np.frombuffer(steps) @ basis, lowest), highest)
        here = criterion.slopes(u) if any(steps) else first
        margin_gradients = here.margin_gradients @ basis.T / margin_units[:, None]
        loss = (first.value - here.value) / unit
        return Slopes(loss, basis @ here.gradient / -unit, here.margins / margin_units, margin_gradients)

    def part(name: str) -> Any:
        return lambda steps: getattr(scaled(steps.tobytes()), name)

    margins = {"type": "ineq", "fun": part("margins"), "jac": part("margin_gradients")}
    constraints = [margins] if len(margin_units) else []
    plane = criterion.models.space.equalities[0] @ basis.T
    if len(plane := plane[plane.any(axis=1)]):
        constraints.append(along(plane))
    room = np.array([np.maximum(start - low, 0), np.maximum(high - start, 0)])
    bounds = None
    if np.count_nonzero(basis) == len(basis):
        bounds = (room * [[-1], [1]]).T[free] / basis.sum(axis=1)[:, None]
    else:
        constraints.append(within(_WALL_SLOPE * np.vstack([basis.T, -basis.T]), _WALL_SLOPE * room.ravel()))
    tolerance = _BOUND_TOLERANCE if criterion.uses_bound else _SCORE_TOLERANCE
    origin = np.zeros(len(basis))
    found = slsqp(part("value"), part("gradient"), origin, constraints, bounds, _ITERATIONS, tolerance)
    end = start + np.where(np.isfinite(found.x), found.x, 0) @ basis
    return np.where(end < _AT_WALL, 0, np.where(end > 1 - _AT_WALL, 1, end))


def _basis(criterion: Criterion, start: Array, free: Mask) -> Array:
    """(d, d) a unit step in each row. Rows follow the model's metric, so a narrow valley looks round.

    Each is as long as the way to the nearest sample, which is the scale on which EI changes.
    """
    space, process = criterion.models.space, criterion.models.processes[0]
    transform, stretch = process.transform, process.metric.stretch
    if (
        isinstance(process.metric, Rotated)
        and not criterion.uses_bound
        and free.all()
        and not space.levels.any()
    ):
        stretch = stretch * np.transpose(transform.coordinates(start[None], process.log_inputs)[1])
    else:
        stretch = np.diag(np.sqrt(np.bincount(space.feature_owner, (stretch**2).sum(axis=1))))
    reach = np.sqrt((((transform.u - start) @ stretch) ** 2).sum(axis=1).min())
    directions = np.linalg.inv(stretch)
    lengths = np.abs(directions).max(axis=1)
    shortest = (_SHORTEST_BOUND_UNIT if criterion.uses_bound else 1e-9) * transform.width
    return directions * (np.minimum(np.maximum(reach * lengths, shortest), _LONGEST_UNIT) / lengths)[:, None]
