"""Space-filling starting designs."""

from functools import cache
from itertools import count as counting_from
from itertools import islice
from math import isqrt
from typing import Any

import numpy as np

from ego_py.arrays import Array, Indices, as_count
from ego_py.space.streams import Stream, as_stream, permutations, uniform

# 800 MB. This also bounds the populations of the searches.
_MOST_ENTRIES = 100_000_000
_MAXIMIN_TRIES = 100
# Each try compares all pairs of points, so large designs get fewer tries. They also differ less.
_MAXIMIN_PAIRS = 10_000_000


def latin_hypercube(n: int, d: int, rng: Any = None, *, maximin: bool = False) -> Array:
    """Spread points over the unit cube, as a starting design.

    Returns (n, d) points, one in each of the `n` equal slices of every variable (McKay et al. 1979).

    Each try draws ``rand(n, d)`` to order the slices, then ``rand(n, d)`` for the places inside them.
    MATLAB twin: ``matlab_ref/core/latin_hypercube.m``.

    Parameters
    ----------
    n, d : int
        The numbers of points and of variables.
    rng : int, or anything with ``.random(size)``, optional
        An integer gives the stream of MATLAB's ``rng(seed)``.
    maximin : bool
        Keep, of up to 100 tries, the one whose closest two points are farthest apart.

    Returns
    -------
    u : ndarray, shape (n, d)
    """
    n, d, stream = as_count(n, "n"), as_count(d, "d"), as_stream(rng)
    if n * d > _MOST_ENTRIES:
        raise ValueError(f"{n} points in {d} variables are more than {_MOST_ENTRIES:,} numbers")
    tries = min(_MAXIMIN_TRIES, _MAXIMIN_PAIRS // n**2) if maximin and n > 1 and d > 0 else 1
    if tries <= 1:
        return _one_try(n, d, stream)
    return max((_one_try(n, d, stream) for _ in range(tries)), key=_closest_pair)


def _one_try(n: int, d: int, stream: Stream) -> Array:
    slices = permutations(stream, n, d)
    return np.ascontiguousarray((slices + uniform(stream, n, d)) / n)


def _closest_pair(u: Array) -> float:
    from scipy.spatial.distance import pdist

    return float(pdist(u, "sqeuclidean").min())


@cache
def kronecker_sequence(n: int, d: int) -> Array:
    """(n, d) evenly spread points in the unit cube, from no random stream: multiples of roots of primes."""
    primes = (p for p in counting_from(2) if all(p % k for k in range(2, isqrt(p) + 1)))
    return np.asarray(np.arange(1.0, n + 1)[:, None] * np.sqrt(list(islice(primes, d))) % 1)


def least_start_size(dimension: int) -> int:
    """The fewest runs that are worth a model: enough for a slope in every variable."""
    return max(5, dimension + 1)


def farthest_points(x: Array, count: int, taken: Array) -> Indices:
    """`count` different rows of x, each as far as possible from those before it and from `taken`."""
    from scipy.spatial.distance import cdist

    gap, chosen = cdist(x, taken).min(axis=1, initial=np.inf), np.empty(count, dtype=np.intp)
    for turn in range(count):
        row = chosen[turn] = gap.argmax()
        gap = np.minimum(gap, cdist(x[row, None], x)[0])
        gap[row] = -1
    return chosen
