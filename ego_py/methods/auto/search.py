"""Finding the point that scores best: many candidates at once, then a local search from the winner."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ego_py.arrays import Array, Mask
from ego_py.methods.auto.criterion import Criterion
from ego_py.methods.auto.local_search import local_search
from ego_py.methods.auto.models import Models
from ego_py.methods.auto.screen import Screen

# Shares of the way back to the start, since a local search may end just outside a predicted constraint.
_RETREATS = np.array([[0], [1e-6], [1e-4], [1e-2], [0.3]])
_SCREENED_FIRST = 30
_WIDEST_SCATTER = 0.3


class Found(NamedTuple):
    u: Array
    score: float
    shortfall: float = 0.0
    """See `Screen.shortfall`. The least counts before the score does."""


@dataclass(frozen=True)
class Search:
    """One search of a box of the unit cube."""

    criterion: Criterion
    low: Array
    high: Array
    taken: Array
    pending: Array
    screen: Screen | None
    gap: float = 0.0
    """The least distance from the points that are taken."""

    def best(self, candidates: Array) -> Found | None:
        """The best new, allowed point; None if no candidate is one."""
        space = self.criterion.models.space
        found = self.best_of(np.vstack([candidates, self.criterion.models.hints]))
        if found is None:
            return None
        found = self._polished(found, space.movable(found.u))
        can_jump = space.levels.any() or space.constraints.has_nonlinear
        if can_jump and len(neighbours := space.neighbours(found.u)):
            found = self._winner(np.vstack([found.u, neighbours])) or found
            found = self._polished(found, space.movable(found.u) & (space.levels == 0))
        return found

    def best_apart(self, candidates: Array, gap: float) -> Found | None:
        """The same, this far from the taken points, or less where they are crowded."""
        widest = cdist(candidates.clip(self.low, self.high), self.taken, "chebyshev").min(axis=1).max()
        return replace(self, gap=min(gap, widest / 2)).best(candidates)

    def best_of(self, candidates: Array) -> Found | None:
        """As `best`, without a local search."""
        return self._winner(candidates.clip(self.low, self.high))

    def _winner(self, u: Array) -> Found | None:
        space = self.criterion.models.space
        u = space.snap(u)
        u = u[space.is_new(u, self.taken)]
        if self.gap:
            u = u[(cdist(u, self.taken, "chebyshev") > self.gap).all(axis=1)]
        if self.screen:
            u = u[self.screen.is_apart(u, self.pending)]
        if not len(u) or not len(u := u[space.allowed(u)]):
            return None
        scores = self.criterion.score(u)
        if not self.screen:
            return Found(u[scores.argmax()], float(scores.max()), 0.0)
        # The screen's model is the slower one, and one of the leaders usually passes.
        order = np.argsort(-scores, kind="stable")
        shortfalls = self.screen.shortfall(u[order[:_SCREENED_FIRST]])
        if shortfalls.min() > 0 and len(u) > _SCREENED_FIRST:
            shortfalls = np.append(shortfalls, self.screen.shortfall(u[order[_SCREENED_FIRST:]]))
        winner = order[shortfalls.argmin()]
        return Found(u[winner], float(scores[winner]), float(shortfalls.min()))

    def _polished(self, found: Found, free: Mask) -> Found:
        if not free.any():
            return found
        models = self.criterion.models
        end = local_search(self.criterion, found.u, free, self.low, self.high)
        end = models.space.pull_inside(end[None], found.u[None])
        polished = self._winner(
            end + _RETREATS * (found.u - end) if models.constrained or self.screen else end
        )
        return min(found, polished or found, key=lambda each: (each.shortfall, -each.score))


def scatter(models: Models, centres: Array, least: float, rng: np.random.Generator) -> Array:
    """A point near each centre, at any scale from `least`. Half are spread along the model's valleys."""
    space = models.space
    offsets = rng.normal(size=centres.shape)
    if not space.categorical.any():
        valleys = np.linalg.inv(models.processes[0].metric.stretch)
        offsets[::2] = offsets[::2] @ valleys / np.sqrt((valleys**2).sum() / len(valleys))
    scales = np.exp(rng.uniform(np.log(least), np.log(_WIDEST_SCATTER), (len(centres), 1)))
    u = centres + models.processes[0].transform.width * scales * offsets
    if not space.levels.any():
        return u
    # Small offsets never leave a level, so every second point also jumps in a discrete variable.
    discrete = space.levels > 0
    jumped = np.where(
        space.categorical, rng.random(u.shape), u + np.sign(offsets) / np.maximum(space.levels, 1)
    )
    return np.where(rng.random(u.shape) < 0.5 * discrete / discrete.sum(), jumped, u)


def along_axes(centres: Array, rng: np.random.Generator) -> Array:
    """Each centre with one variable drawn anew: the way out of a basin when variables act separately."""
    m, d = centres.shape
    return np.where(np.arange(d) == rng.integers(d, size=(m, 1)), rng.random((m, 1)), centres)
