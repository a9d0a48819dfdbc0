"""`least_squares`: a calibration in one call."""

from collections.abc import Callable
from typing import Any

from ego_py.arrays import as_count, as_floats
from ego_py.definition.output import Output
from ego_py.evaluation.driver import minimize
from ego_py.limits import MAX_CONSTRAINTS
from ego_py.study.result import Result

_ROLES = ("outputs", "n_obj", "n_eq", "eq_tolerance", "maximize")


def least_squares(
    fun: Callable[[Any], Any],
    bounds: Any,
    *,
    max_evals: int,
    measured: Any = None,
    at: Any = None,
    sd: Any = None,
    weights: Any = None,
    n_con: int = 0,
    **study: Any,
) -> Result:
    """Find the parameters that fit an expensive model to measurements, in at most `max_evals` evaluations.

    The result's `fun` is the sum of the squared residuals, and its `fit` has the fitted curve and the
    parameters' standard errors. The arguments that are not described here are those of `minimize`.

    Parameters
    ----------
    fun
        Takes one point and returns the residuals, as in SciPy. With `measured` it returns the model's curve.
    bounds
        A `(low, high)` for each parameter, as in `minimize`. Or SciPy's tuple `(lows, highs)`.
    measured
        The values that the curve should match. NaN is a gap, which is left out.
    at
        Where the measurements were taken, such as their times, for the plot of the fit.
    sd
        The standard deviation of the measurements, by which each residual is divided: one, or one for each.
        Without it, the standard errors follow from the scatter of the residuals.
    weights
        A factor on each residual: one, or one for each. A weight of 0 leaves a value out.
    n_con
        How many constraints `g <= 0` follow the residuals, as in `return residuals, g1, g2`.

    Examples
    --------
    >>> t, data = np.array([0, 1, 2, 4]), np.array([2.0, 1.2, 0.75, 0.27])
    >>> result = least_squares(lambda p: p[0] * np.exp(-p[1] * t) - data, [(0, 5), (0, 2)], max_evals=15)
    """
    if roles := [name for name in _ROLES if name in study]:
        raise TypeError(
            f"least_squares has no argument {roles[0]!r}; give minimize an output to match instead"
        )
    name, target = ("residuals", 0) if measured is None else ("curve", measured)
    outputs = [Output(name, "match", target=target, curve=True, weights=weights, sd=sd, at=at)]
    outputs += [
        Output(f"g{i + 1}", at_most=0.0) for i in range(as_count(n_con, "n_con", most=MAX_CONSTRAINTS))
    ]
    return minimize(fun, _as_pairs(bounds), max_evals=max_evals, outputs=outputs, **study)


def _as_pairs(bounds: Any) -> Any:
    """SciPy's `least_squares` takes the tuple `(lows, highs)`, which for two parameters looks like pairs."""
    if not isinstance(bounds, tuple) or len(bounds) != 2:
        return bounds
    try:
        sides = as_floats(bounds, "bounds", finite=False)
    except ValueError:
        return bounds
    if sides.ndim != 2 or not (sides[0] < sides[1]).all():
        return bounds
    if sides.shape == (2, 2) and (sides[:, 0] <= sides[:, 1]).all() and sides[0, 1] != sides[1, 0]:
        # Tuples are how pairs are written, but a pair that fixes its parameter is more likely equal lows.
        if all(isinstance(side, tuple) and side[0] != side[1] for side in bounds):
            return bounds
        raise ValueError(
            "bounds may be SciPy's (lows, highs), or a (low, high) for each parameter. Give a list of pairs: "
            f"{[tuple(pair) for pair in sides.T.tolist()]} or {[tuple(pair) for pair in sides.tolist()]}"
        )
    return sides.T
