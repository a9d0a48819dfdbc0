"""The least predicted sum of squares near one point, within all constraints."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ego_py.arrays import Array, Mask
from ego_py.methods.auto.slsqp import along, slsqp, within

Residuals = Callable[[Array], tuple[Array, Array, float, Array]]
"""At a point: (k,) residuals, their (k, d) Jacobian, a penalty on top of their squares, and its gradient."""
Margins = Callable[[Array], tuple[Array, Array]]
"""At a point: (c,) values to keep positive, and their (c, d) gradients."""

_ROUNDS, _ITERATIONS, _TOLERANCE = 3, 12, 1e-6
_AT_WALL = 1e-10


def descend(
    residuals: Residuals, margins: Margins, plane: Array, start: Array, free: Mask, low: Array, high: Array
) -> Array:
    """Moves the `free` columns within the box, and keeps `plane @ u` as it is.

    SLSQP works in coordinates in which the Gauss-Newton Hessian is the identity. Its first step is then that
    of Gauss and Newton, and it needs no iterations to learn the shape of a narrow valley.
    """
    u = start
    for _ in range(_ROUNDS):
        u, finished = _round(residuals, margins, plane, u, free, low, high)
        if finished:
            break
    return u


def _round(
    residuals: Residuals, margins: Margins, plane: Array, start: Array, free: Mask, low: Array, high: Array
) -> tuple[Array, bool]:
    """Where SLSQP ends, and whether another round from there would be in vain."""
    values, jacobian, penalty, _ = residuals(start)
    unit = float(values @ values + penalty) + 1e-300
    curvatures, axes = np.linalg.eigh(jacobian[:, free].T @ jacobian[:, free] / unit)
    basis = np.zeros((len(curvatures), len(start)))
    # The added curvature keeps a unit step short in directions that hardly change the residuals.
    basis[:, free] = axes.T / np.sqrt(2 * np.abs(curvatures) + 0.1)[:, None]
    lowest, highest = np.where(free, low, start), np.where(free, high, start)
    walls = np.vstack([basis.T[free], -basis.T[free]])
    wall_units = np.linalg.norm(walls, axis=1)
    walls, room = (
        walls / wall_units[:, None],
        np.append((start - low)[free], (high - start)[free]) / wall_units,
    )
    first, first_gradients = margins(start)
    margin_units = np.linalg.norm(first_gradients @ basis.T, axis=1) + 1e-3 * np.abs(first)
    margin_units[margin_units < 1e-100] = 1

    def point(steps: Array) -> Array:
        return np.minimum(np.maximum(start + steps @ basis, lowest), highest)

    def loss(steps: Array) -> tuple[float, Array]:
        values, jacobian, penalty, penalty_gradient = residuals(point(steps))
        gradient = 2 * values @ jacobian + penalty_gradient
        return float(values @ values + penalty) / unit, basis @ gradient / unit

    @lru_cache(maxsize=1)
    def scaled_margins(steps: bytes) -> tuple[Array, Array]:
        values, gradients = margins(point(np.frombuffer(steps)))
        return values / margin_units, gradients @ basis.T / margin_units[:, None]

    constraints = [within(walls, room)]
    if len(first):
        fun, jac = (lambda s, part=part: scaled_margins(s.tobytes())[part] for part in (0, 1))
        constraints.append({"type": "ineq", "fun": fun, "jac": jac})
    if len(across := (plane @ basis.T)[plane[:, free].any(axis=1)]):
        constraints.append(along(across))
    found = slsqp(loss, True, np.zeros(len(basis)), constraints, None, _ITERATIONS, _TOLERANCE)
    if not np.isfinite(found.x).all() or (found.fun > 1 and (first >= 0).all()):
        return start, True
    end = point(found.x)
    end = np.where(free & (end < _AT_WALL), 0, np.where(free & (end > 1 - _AT_WALL), 1, end))
    return end, bool(found.success and found.fun > 1e-3)
