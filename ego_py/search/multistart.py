"""L-BFGS-B from many starts, for smooth criteria.

Its only random numbers are one plain Latin hypercube of ten points for each start.
"""

from typing import Any

import numpy as np

from ego_py.arrays import Array, as_box, as_count
from ego_py.search.box import Repair, Score, as_scores, into_box
from ego_py.space.designs import latin_hypercube

# EI is flat over most of the box, so each start is the best of a few points. More would crowd one peak.
_POINTS_PER_START = 10
# In the unit cube. Above the usual 1e-8, since a kriging variance holds only about half of its digits.
_DIFFERENCE_STEP = 1e-6
_EVALUATIONS_PER_START = 100
# A climb's scores are divided by at least this share of the largest, or its slopes could overflow.
_SMALLEST_SCALE = 1e-6


def multistart_search(
    fun: Score, lb: Any, ub: Any, *, starts: int = 35, rng: Any = None, repair: Repair | None = None
) -> tuple[Array, float]:
    """Maximise a smooth `fun` over a box: the best of `local_maxima`, which describes the arguments.

    MATLAB twin: ``matlab_ref/core/multistart_search.m``.

    Returns
    -------
    x : ndarray, shape (d,)
    value : float
    """
    x, values = local_maxima(fun, lb, ub, starts=starts, rng=rng, repair=repair)
    return x[0], float(values[0])


def local_maxima(
    fun: Score, lb: Any, ub: Any, *, starts: int = 35, rng: Any = None, repair: Repair | None = None
) -> tuple[Array, Array]:
    """Find several local maxima of a smooth function, such as a criterion, to make a batch from them.

    Returns where L-BFGS-B ends from each start, best first. Several starts may reach the same maximum.

    Parameters
    ----------
    fun : callable
        Scores many points at once: (m, d) to (m,). NaN counts as the worst score.
    lb, ub : array_like, shape (d,)
    starts : int
    rng : int, or anything with ``.random(size)``, optional
        An integer gives the stream of MATLAB's ``rng(seed)``.
    repair : callable, optional
        Moves the starts and the ends, (m, d) to (m, d): onto whole numbers, say. An end that then
        scores below its start is replaced by it.

    Returns
    -------
    x : ndarray, shape (starts, d)
    values : ndarray, shape (starts,)
    """
    lb, ub = as_box(lb, ub)
    starts = as_count(starts, "starts", least=1)

    def score_cube(u: Array) -> Array:
        return as_scores(fun(into_box(u, lb, ub)), len(u))

    def settle(u: Array) -> tuple[Array, Array]:
        x = into_box(u, lb, ub) if repair is None else repair(into_box(u, lb, ub))
        return x, as_scores(fun(x.copy()), len(x))

    x, values = settle(latin_hypercube(starts * _POINTS_PER_START, lb.size, rng))
    chosen = np.arange(starts) * _POINTS_PER_START + values.reshape(starts, -1).argmax(axis=1)
    x, values = x[chosen], values[chosen]
    origins = (x - lb) / np.where(ub > lb, ub - lb, 1.0)
    ends, end_values = settle(
        np.array([_climb(score_cube, u, scale) for u, scale in zip(origins, _scales(values), strict=True)])
    )
    better = end_values > values
    x[better], values[better] = ends[better], end_values[better]
    order = np.argsort(-values, kind="stable")
    return x[order], values[order]


def _scales(values: Array) -> Array:
    """What each climb divides its scores by: L-BFGS-B's tolerances do not suit a criterion of 1e-12."""
    sizes = np.where(np.isfinite(values), np.abs(values), 0.0)
    if np.ptp(sizes) == 0:
        return np.where(sizes > 0, sizes, 1.0)
    # Under a large offset it is the scores' spread, not their size, that tells how steep they are.
    return np.maximum(np.minimum(sizes, np.ptp(sizes)), _SMALLEST_SCALE * sizes.max())


def _climb(score: Score, start: Array, scale: float) -> Array:
    from scipy.optimize import minimize

    worst = 0.0

    def loss_and_slope(u: Array) -> tuple[float, Array]:
        nonlocal worst
        steps = np.where(u + _DIFFERENCE_STEP <= 1, _DIFFERENCE_STEP, -_DIFFERENCE_STEP)
        losses = -score(np.vstack([u, u + np.diag(steps)])) / scale
        if not np.isfinite(losses).all():
            # The line search backs away from a finite wall, but gives up at an infinite one.
            return worst + 1, np.zeros_like(u)
        worst = max(worst, losses[0])
        return losses[0], (losses[1:] - losses[0]) / steps

    options = {"maxfun": _EVALUATIONS_PER_START}
    bounds = [(0.0, 1.0)] * start.size
    return minimize(loss_and_slope, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
