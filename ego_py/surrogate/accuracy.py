"""How accurate a model will be at fresh points, and where it has no data to go by."""

from collections.abc import Callable

import numpy as np

from ego_py.arrays import Array, Mask
from ego_py.kriging import CrossValidation
from ego_py.kriging.validation import Expected
from ego_py.methods.history import Observations
from ego_py.space import Space
from ego_py.surrogate.clusters import find_clusters, shares
from ego_py.surrogate.gaps import Gaps, find_gaps, probes, untouched_share

# Held-out errors are few, and are not where fresh points will be. So they have only this share, as a power,
# in the expected error. The rest is from the model's own deviations, which those errors have calibrated.
_HELD_OUT_SHARE = 0.2
_DOUBT, _LEAST_HELD_OUT = 4.0, 0.02
# In ln of the squared error, for runs that leave all of the space unexplored.
_COST_OF_GAPS = 0.8
# The true error is within a factor of the estimate, whose ln is this number over clusters ** 0.25.
_LOG_FACTOR = 1.8
# With so few runs, Q² is often too high by more than the second number, unless its range rules that out.
_RUNS_PER_VARIABLE, _WIDE = 5, 0.15
# Leaves room to subtract values.
_LARGEST = 1e304
# A point is outside the data when it is beyond their range by this share of that range.
_BEYOND = 0.25
# A direction in which the runs span less than this share of their ranges has not been explored.
_THIN = 0.1


def assess(
    space: Space,
    observations: Observations,
    mean: Array,
    variance: Array,
    optimism: Array,
    between_levels: Array,
    predict: Callable[[Array], tuple[Array, Array]],
) -> CrossValidation:
    """From (n, outputs) held-out predictions, and a function that predicts fresh runs, noise included.

    `between_levels` is the share of the space that each output's aliases leave unexplored.
    """
    mean = mean.clip(-_LARGEST, _LARGEST)
    y, cluster = observations.y.clip(-_LARGEST, _LARGEST), find_clusters(space, observations.u)
    fresh_mean, fresh_variance = predict(probes(space, observations.u))
    figures = np.full((len(Expected._fields), y.shape[1]), np.nan)
    gaps_of: dict[bytes, tuple[Gaps, float]] = {}
    for j in range(y.shape[1]):
        known, defined = np.isfinite(y[:, j] - mean[:, j]), np.isfinite(fresh_mean[:, j])
        if not (known.any() and defined.any() and (span := np.ptp(y[known, j]))):
            continue
        own = np.unique(cluster[known], return_inverse=True)[1]
        if (key := known.tobytes()) not in gaps_of:
            u = observations.u[known]
            gaps_of[key] = find_gaps(space, u, own), untouched_share(space, u)
        (gaps, untouched), count, fresh = gaps_of[key], own.max() + 1, fresh_mean[defined, j] / span
        weights, values = shares(own), y[known, j] / span
        held_out = optimism[j] ** 2 * weights @ (values - mean[known, j] / span) ** 2
        observed = weights @ (values - weights @ values) ** 2
        sd = np.sqrt(fresh_variance[np.isfinite(fresh_variance[:, j]), j])
        predicted = np.mean((sd / span) ** 2) if sd.size else held_out
        # Held-out runs can all miss what the model knows to be in doubt, such as the place of a step.
        held_out = max(held_out, _LEAST_HELD_OUT * predicted)
        # A model that explains little of evenly spread runs may have fitted chance, and overrate itself.
        doubt = min(_DOUBT * held_out / observed, 1) * (count / known.sum()) ** 2
        share = max(_HELD_OUT_SHARE, doubt)
        square = held_out**share * predicted ** (1 - share) * np.exp(_COST_OF_GAPS * gaps.share)
        # The runs and the model each have a view of how much the output varies over the space.
        modelled = fresh.var() + square
        # A study's runs include the extremes that it sought, so their view can only lower the model's.
        spread = modelled * min(observed / modelled, 1) ** ((1 + doubt) / 2)
        factor, worst, unexplored = np.exp(2 * _LOG_FACTOR / count**0.25), 0.0, 0.0
        # A formula of the variables alone is known exactly, in the gaps too.
        if (gaps.share or untouched) and observations.outputs.made_of(j):
            # At worst the gaps hide something, and values that no run has shown are not there at all.
            beyond = fresh - fresh.clip(values.min(), values.max())
            worst = max(gaps.doubt**2, untouched) * modelled + np.mean(beyond**2)
            unexplored = max(gaps.share, untouched)
        unexplored = max(unexplored, between_levels[j])
        squares = np.array([square, square / factor, square * factor + worst])
        (rmse, least, most), (q2, most_q2, least_q2) = span * np.sqrt(squares), 1 - squares / spread
        too_few = count <= _RUNS_PER_VARIABLE * (space.dimension + 1) and q2 - max(least_q2, 0) > _WIDE
        figures[:, j] = Expected(rmse, q2, least, most, least_q2, most_q2, unexplored, too_few)
    return CrossValidation(y, y - mean, np.sqrt(variance), Expected(*figures))


def beyond_the_data(space: Space, runs: Array, x: Array) -> Mask:
    """(m, variables) in which variables each design x is outside the runs, which are rows of the cube."""
    u, low, high = space.encode(x), runs.min(axis=0), runs.max(axis=0)
    margin = _BEYOND * (high - low) + 1e-9
    beyond = (u < low - margin) | (u > high + margin)
    if (varied := ~space.categorical & (high > low)).any():
        scaled = ((rows[:, varied] - low[varied]) / (high - low)[varied] for rows in (runs, u))
        beyond[:, varied] |= _across_the_runs(*scaled) & ~beyond.any(axis=1, keepdims=True)
    for column in np.flatnonzero(space.categorical):
        labels, seen = (np.floor(rows[:, column] * space.levels[column]) for rows in (u, runs))
        beyond[:, column] = ~np.isin(labels, seen)
    # The model cannot see a fixed variable, and would answer for any value of it.
    by_variable = ~np.isclose(x, space.lower, rtol=1e-9, atol=0)
    by_variable[:, space.free] = beyond
    return np.asarray(by_variable)


def _across_the_runs(runs: Array, points: Array) -> Mask:
    """(m, d) where the runs changed variables only together, as in a mixture, and a point does not."""
    axes = np.linalg.eigh(np.atleast_2d(np.cov(runs.T)))[1]
    axes = axes[:, np.ptp(runs @ axes, axis=0) < _THIN]
    along, seen = points @ axes, runs @ axes
    excess = (along - along.clip(seen.min(axis=0), seen.max(axis=0))) @ axes.T
    length = np.linalg.norm(excess, axis=1, keepdims=True)
    return np.asarray((length > _BEYOND) & (np.abs(excess) >= np.abs(excess).max(axis=1, keepdims=True) / 3))
