"""The region that a front does not dominate, cut into disjoint boxes.

One box for each local upper bound (Lacour, Klamroth and Fonseca 2017): n + 1 for 2 objectives, 2n + 1 for 3,
about 7n for 4, and three to four times more with each further objective.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ego_py.arrays import Array, Indices, as_rows, as_vector
from ego_py.pareto.fronts import front_inside

MOST_BOXES = 50_000


class TooManyBoxesError(ValueError):
    """It is raised when a front has too many points and objectives for `nondominated_boxes`."""


@dataclass(frozen=True, eq=False)
class Boxes:
    """The region where a new point would improve a front, as `nondominated_boxes` cuts it up.

    Box b spans levels[lower[b, j], j] to levels[upper[b, j], j] in objective j.

    Boxes share their few levels, so a criterion evaluates its integrals once a level, not once a box.
    """

    levels: Array
    """(n + 2, k) for each objective: -inf, the front's values in rising order, the reference."""
    lower: Indices
    """(boxes, k)"""
    upper: Indices
    """(boxes, k)"""

    def __len__(self) -> int:
        return len(self.lower)


def nondominated_boxes(front: Any, ref: Any, *, most: int = MOST_BOXES) -> Boxes:
    """Cut the region where a new point would improve a front into boxes, for `ehvi_from_boxes`.

    The boxes tile what the (n, k) front leaves undominated below the (k,) reference point.

    The front may be empty or hold dominated rows. Raises `TooManyBoxesError` on passing `most` boxes.
    """
    ref = as_vector(ref, "ref")
    front = front_inside(as_rows(front, "front", len(ref)), ref)
    levels = np.vstack([np.full(len(ref), -np.inf), np.sort(front, axis=0), ref])
    # Ranks break the ties that the method cannot handle; a tie then gives a box of no volume.
    ranks = 1 + front.argsort(axis=0, kind="stable").argsort(axis=0)
    lower, upper = _staircase(len(front)) if len(ref) == 2 else _under_local_bounds(ranks, most)
    solid = (np.take_along_axis(levels, lower, 0) < np.take_along_axis(levels, upper, 0)).all(axis=1)
    return Boxes(levels, lower[solid], upper[solid])


def _staircase(n: int) -> tuple[Indices, Indices]:
    step = np.arange(n + 1)
    return np.column_stack([np.zeros_like(step), step]), np.column_stack([n + 1 - step, step + 1])


def _under_local_bounds(ranks: Indices, most: int) -> tuple[Indices, Indices]:
    n, k = ranks.shape
    # The reference stands for k points, each at its value in one objective and at -inf in the others.
    points = np.vstack([ranks, (n + 1) * np.eye(k, dtype=np.intp)])
    axes, off_diagonal = np.arange(k), 1 - np.eye(k, dtype=np.intp)
    # Row b names, for each objective, the point that sets bound b's value in it.
    setters = n + axes[None]
    # In this order a bound, once lowered in the first objective, is final, so their count hardly ever falls.
    for new in ranks[:, 0].argsort():
        beaten = (points[setters, axes] > points[new]).all(axis=1)
        parents = setters[beaten]
        parent, axis = np.nonzero(points[new] > (points[parents] * off_diagonal).max(axis=1))
        children = parents[parent]
        children[np.arange(len(children)), axis] = new
        setters = np.vstack([setters[~beaten], children])
        if len(setters) > most:
            raise TooManyBoxesError(
                f"a front of {n} points in {k} objectives needs more than {most} boxes; "
                "use a criterion that needs none, such as eim or parEGO_ei"
            )
    return np.triu(points[setters], 1).max(axis=1), points[setters, axes]
