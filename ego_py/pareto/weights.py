"""Several objectives made into one by weights, as in ParEGO (Knowles 2006)."""

from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from ego_py.arrays import Array, as_count, as_rows, as_vector
from ego_py.pareto.fronts import as_objectives

# The sum breaks the ties of the maximum, which would otherwise accept weakly dominated points.
_SUM_SHARE = 0.05
# A weight of 0 would ignore its objective altogether.
_LEAST_WEIGHT = 1e-6
_MOST_WEIGHTS = 1_000_000


def chebyshev_scalarize(y: Any, w: Any, z: Any) -> Array:
    """Make several objectives into one, as ParEGO does.

    Returns the (n,) `max_i w_i |y_i - z_i| + 0.05 Σ_i w_i |y_i - z_i|`, for (n, k) values, (k,) weights and
    ideal.

    MATLAB twin: ``matlab_ref/core/chebyshev_scalarize.m``.
    """
    w = as_vector(w, "w")
    if (w < 0).any() or not w.any():
        raise ValueError(f"w must have no negative weight and at least one positive, got {w}")
    terms = w * np.abs(as_rows(y, "y", len(w)) - as_vector(z, "z", len(w)))
    return terms.max(axis=1) + _SUM_SHARE * terms.sum(axis=1)


def scale_objectives(y: Any) -> Array:
    """Put objectives on the same scale, as `eim` and `chebyshev_scalarize` need them.

    Returns the (n, k) values with each objective scaled to [0, 1] by its range. A constant one becomes 0.
    """
    y = as_objectives(y)
    span = np.ptp(y, axis=0)
    return (y - y.min(axis=0)) / np.where(span > 0, span, 1.0)


def uniform_weights(count: int, k: int) -> Array:
    """Make evenly spread sets of weights, each of which aims at another part of a Pareto front.

    Returns at most `count` rows of k weights, of which none is below 1e-6.

    MATLAB twin: ``matlab_ref/core/uniform_weights.m``; the original's ``UniformPoint``.

    The simplex lattice with the most divisions that fits. With fewer divisions than objectives it has no
    inner point, so the largest second lattice that still fits is added, shrunk halfway to the centre.
    """
    k = as_count(k, "k", least=2)
    count = as_count(count, "count", least=k, most=_MOST_WEIGHTS)
    divisions = _most_divisions(count, k)
    weights = _lattice(divisions, k)
    inner_divisions = _most_divisions(count - len(weights), k) if divisions < k else 0
    if inner_divisions:
        weights = np.vstack([weights, _lattice(inner_divisions, k) / 2 + 1 / (2 * k)])
    return np.maximum(weights, _LEAST_WEIGHT)


def _most_divisions(count: int, k: int) -> int:
    divisions = 0
    while comb(divisions + k, k - 1) <= count:
        divisions += 1
    return divisions


def _lattice(divisions: int, k: int) -> Array:
    """Every way to share the divisions among k objectives, in lexicographic order."""
    slots = divisions + k - 1
    bars = np.array(list(combinations(range(slots), k - 1)))
    return (np.diff(bars, axis=1, prepend=-1, append=slots) - 1) / divisions
