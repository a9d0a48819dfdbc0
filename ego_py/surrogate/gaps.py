"""The gaps that uneven runs leave. No run has checked the model there."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ego_py.arrays import Array, Indices
from ego_py.space import Space
from ego_py.space.designs import latin_hypercube

_PROBES = 300
# The spacing of about so many runs is enough for a median.
_MOST_COMPARED = 300
# Evenly spread runs are the yardstick, but at most so many for each cluster: a crowd adds little to its spot.
_RUNS_OF_A_CLUSTER = 3
# With so many clusters and no run anywhere else, what is unseen may vary as much as the output itself.
# Each further cluster that brought no surprise makes one less likely.
_CLUSTERS, _MOST_DOUBT = 18, 1.5
# An even design has a few gaps too, by chance.
LEAST_SHARE = 0.1
# Both empty ends of a range together, in spacings of even values: more than a hypercube leaves, and more
# than random runs usually leave.
_BEYOND_A_HYPERCUBE, _BEYOND_CHANCE = 2.5, 6.0
# Ends that hold this share of the space are too large to pass over, even if chance has left them empty.
_WIDE_ENDS = 0.18


@dataclass(frozen=True)
class Gaps:
    start: float
    """The distance from the nearest run, in features, at which a gap starts."""
    fade: float
    """So much further out, the doubt is at its full size."""
    share: float
    """Of the space, beyond what evenly spread runs would leave."""
    doubt: float
    """The deviation of what may lie unseen in a gap, as a share of the output's own."""


def find_gaps(space: Space, u: Array, cluster: Indices) -> Gaps:
    x, count = np.unique(space.features(u), axis=0), int(cluster.max()) + 1
    size = min(len(x), _RUNS_OF_A_CLUSTER * count)
    points = space.features(probes(space, u, _PROBES + size))
    points = np.random.default_rng(0).permutation(np.resize(points, (_PROBES + size, x.shape[1])))
    fresh, even = points[:_PROBES], points[_PROBES:]
    usual, real = (cdist(fresh, runs).min(axis=1) for runs in (even, x))
    # The runs of a grid are far apart, and predicting each from the others has checked such distances.
    some = x[:: max(1, len(x) // _MOST_COMPARED)]
    checked = np.median(np.sort(cdist(some, x))[:, min(1, len(x) - 1)])
    start = float(max(usual.mean() + usual.std() / 2, checked)) + 1e-6
    by_chance = np.mean(usual > start)
    share = float((np.mean(real > start) - by_chance) / (1 - by_chance))
    if share < LEAST_SHARE:
        # In many variables, a crowd in the middle is near to everything, and yet has checked little.
        share = min(float(np.mean(real > start)), LEAST_SHARE) if 2 * count < len(x) else 0.0
    return Gaps(
        start, max(float(usual.std()), 0.05 * start), share, share * min(_CLUSTERS / count, _MOST_DOUBT)
    )


def untouched_share(space: Space, u: Array) -> float:
    """Of the space, where a variable is in a wide stretch of its range that has no run, or at a new label.

    Among many variables such a place can be near to some run, and so lie in no gap.
    """
    points = probes(space, u)
    untouched = np.zeros(len(points), dtype=bool)
    for column in np.flatnonzero(~space.held):
        fresh, seen = points[:, column], u[:, column]
        if levels := space.levels[column]:
            fresh, seen = np.floor(fresh * levels), np.floor(seen * levels)
        values, untried = np.unique(seen), ~np.isin(fresh, seen)
        if space.categorical[column]:
            untouched |= untried
            continue
        # Stretch 0 is both ends.
        stretch = np.searchsorted(values, fresh) % len(values)
        shares = np.bincount(stretch, untried, len(values)) / len(fresh)
        # Of the k stretches between random runs, the widest is seldom more than 3 + ln k spacings.
        least = np.full(len(values), (3 + np.log(len(values) * space.dimension)) / len(values))
        least[0] = np.clip(_WIDE_ENDS, _BEYOND_A_HYPERCUBE / len(seen), _BEYOND_CHANCE / len(seen))
        untouched |= untried & (shares >= np.maximum(least, LEAST_SHARE))[stretch]
    share = float(untouched.mean())
    return share if share >= LEAST_SHARE else 0.0


def probes(space: Space, u: Array, count: int = _PROBES) -> Array:
    """Points spread over the space. A rule that is a function is not asked: it may no longer be at hand."""
    points = space.snap(latin_hypercube(count, space.dimension, 0))
    if space.has_constraints and not space.constraints.functions:
        points = space.sample(count, np.random.default_rng(0))
    points = points if len(points) else u.copy()
    # A condition that is held today had other values in the runs, and the model answers for those too.
    points[:, space.held] = np.resize(u[:, space.held], (len(points), space.held.sum()))
    return points
