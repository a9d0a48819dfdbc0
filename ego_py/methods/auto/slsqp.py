"""SciPy's SLSQP, as the default method's searches call it."""

import warnings
from collections.abc import Callable
from typing import Any

from scipy.optimize import OptimizeResult, minimize

from ego_py.arrays import Array

Constraint = dict[str, Any]


def slsqp(
    loss: Callable[[Array], Any],
    gradient: Callable[[Array], Array] | bool,
    start: Array,
    constraints: list[Constraint],
    bounds: Array | None,
    iterations: int,
    tolerance: float,
) -> OptimizeResult:
    """`gradient` is True if `loss` returns it too. The result's `x` need not be finite."""
    options = {"maxiter": iterations, "ftol": tolerance}
    with warnings.catch_warnings():
        # Older SciPy warns when it clips a step to the bounds, and a step that goes far astray can overflow.
        warnings.simplefilter("ignore", RuntimeWarning)
        return minimize(
            loss, start, jac=gradient, method="SLSQP", bounds=bounds, constraints=constraints, options=options
        )


def within(walls: Array, room: Array) -> Constraint:
    """room + walls @ steps >= 0"""
    return {"type": "ineq", "fun": lambda steps: room + walls @ steps, "jac": lambda _: walls}


def along(plane: Array) -> Constraint:
    """plane @ steps = 0"""
    return {"type": "eq", "fun": lambda steps: plane @ steps, "jac": lambda _: plane}
