"""A real-coded genetic algorithm (Deb 2000).

The order of uniform draws, the same in ``matlab_ref``, for p members, h = ceil(p / 2) pairs and d variables:
the first generation is a plain Latin hypercube, and each later one takes

1. ``rand(2h, 2)``: the two contestants of each tournament. The first h winners mate with the last h.
2. ``rand(h, d)`` three times: whether a variable crosses, how far, and whether the two children swap it.
3. ``rand(p, d)`` twice: whether a variable mutates, and how far.
"""

from typing import Any

import numpy as np

from ego_py.arrays import Array, as_box, as_count
from ego_py.search.box import Repair, Score, as_scores, into_box
from ego_py.space.designs import latin_hypercube
from ego_py.space.streams import Stream, as_stream, indices, uniform

_CROSSOVER_INDEX = 10
_MUTATION_INDEX = 20
# Keeps 0 / 0 away where two parents, or two bounds, coincide.
_TINY = np.finfo(np.float64).tiny


def optimize_acquisition(
    fun: Score,
    lb: Any,
    ub: Any,
    *,
    pop_size: int = 100,
    generations: int = 200,
    rng: Any = None,
    repair: Repair | None = None,
) -> tuple[Array, float]:
    """Maximise `fun` over a box with a real-coded genetic algorithm.

    MATLAB twin: ``matlab_ref/core/optimize_acquisition.m``.

    Parameters
    ----------
    fun : callable
        Scores a whole population: (m, d) to (m,). NaN counts as the worst score.
    lb, ub : array_like, shape (d,)
    pop_size, generations : int
        `fun` is called `generations` times, with `pop_size` points each time.
    rng : int, or anything with ``.random(size)``, optional
        An integer gives the stream of MATLAB's ``rng(seed)``.
    repair : callable, optional
        Moves each population, (m, d) to (m, d), before it is scored: onto whole numbers, say.

    Returns
    -------
    x : ndarray, shape (d,)
        The best point found.
    value : float
        Its score.
    """
    search = GeneticSearch(lb, ub, pop_size=pop_size, generations=generations, rng=rng, repair=repair)
    while not search.done:
        search.tell(fun(search.ask()))
    return search.best


class GeneticSearch:
    """The search of `optimize_acquisition`, for a caller who scores each population itself.

    Call `ask` for a population and `tell` its scores, until it is `done`. MATLAB uses it in this way.

    Attributes
    ----------
    population : ndarray, shape (pop_size, d)
        The survivors so far, best first.
    values : ndarray, shape (pop_size,)
        Their scores.
    generation : int
        How many populations have been scored.
    """

    def __init__(
        self,
        lb: Any,
        ub: Any,
        *,
        pop_size: int = 100,
        generations: int = 200,
        rng: Any = None,
        repair: Repair | None = None,
    ) -> None:
        self._lb, self._ub = as_box(lb, ub)
        self._size = as_count(pop_size, "pop_size", least=1)
        self._generations = as_count(generations, "generations", least=1)
        self._stream = as_stream(rng)
        self._repair = repair
        self._unscored: Array | None = None
        self.population: Array = np.empty((0, self._lb.size))
        self.values: Array = np.empty(0)
        self.generation = 0

    @property
    def done(self) -> bool:
        """Whether the last generation has been scored."""
        return self.generation >= self._generations

    @property
    def best(self) -> tuple[Array, float]:
        """The best point so far, (d,), and its score."""
        if self.generation == 0:
            raise ValueError("no population has been scored yet: call ask and tell first")
        return self.population[0].copy(), float(self.values[0])

    def ask(self) -> Array:
        """(pop_size, d) points to score; the same ones until they are told."""
        if self._unscored is None:
            points = self._children() if self.generation else self._first_generation()
            self._unscored = points if self._repair is None else self._repair(points)
        return self._unscored.copy()

    def tell(self, values: Any) -> None:
        """Take the scores of the points last asked for, and keep the best of them and their parents."""
        if self._unscored is None:
            raise ValueError("no population is waiting for its scores: call ask first")
        scores = np.concatenate([self.values, as_scores(values, self._size)])
        survivors = np.argsort(-scores, kind="stable")[: self._size]
        self.population = np.concatenate([self.population, self._unscored])[survivors]
        self.values = scores[survivors]
        self._unscored = None
        self.generation += 1

    def _first_generation(self) -> Array:
        return into_box(latin_hypercube(self._size, self._lb.size, self._stream), self._lb, self._ub)

    def _children(self) -> Array:
        pairs = (self._size + 1) // 2
        # The population is sorted, so the lower index wins its tournament.
        parents = self.population[indices(self._stream, self._size, 2 * pairs, 2).min(axis=1)]
        children = _cross(parents[:pairs], parents[pairs:], self._lb, self._ub, self._stream)
        return mutate(children[: self._size], self._lb, self._ub, self._stream)


def _cross(mothers: Array, fathers: Array, lb: Array, ub: Array, stream: Stream) -> Array:
    """Bounded simulated binary crossover: two children for each pair of rows."""
    crosses, draw, swaps = (uniform(stream, *mothers.shape) for _ in range(3))
    gap = np.abs(fathers - mothers)
    room = np.minimum(np.minimum(mothers, fathers) - lb, ub - np.maximum(mothers, fathers))
    power = _CROSSOVER_INDEX + 1
    # The spread's distribution is cut off where a child would pass the nearer bound.
    quantile = draw * (2 - (gap / np.maximum(gap + 2 * room, _TINY)) ** power)
    spread = np.where(quantile <= 1, quantile, 1 / (2 - quantile)) ** (1 / power)
    middle, reach = (mothers + fathers) / 2, spread * (fathers - mothers) / 2
    first = np.where(crosses < 0.5, middle - reach, mothers)
    second = np.where(crosses < 0.5, middle + reach, fathers)
    children = np.concatenate([np.where(swaps < 0.5, second, first), np.where(swaps < 0.5, first, second)])
    return np.minimum(np.maximum(children, lb), ub)


def mutate(points: Array, lb: Array, ub: Array, stream: Stream) -> Array:
    """Bounded polynomial mutation, in place, of one variable a point on average."""
    rows, columns = np.nonzero(uniform(stream, *points.shape) < 1 / lb.size)
    draw = uniform(stream, *points.shape)[rows, columns]
    x, low, high = points[rows, columns], lb[columns], ub[columns]
    room = np.minimum(x - low, high - x) / np.maximum(high - low, _TINY)
    power = _MUTATION_INDEX + 1
    tail = 2 * np.minimum(draw, 1 - draw)
    step = 1 - (tail + (1 - tail) * (1 - room) ** power) ** (1 / power)
    moved = x + np.sign(draw - 0.5) * step * (high - low)
    points[rows, columns] = np.minimum(np.maximum(moved, low), high)
    return points
