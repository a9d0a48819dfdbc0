"""Criteria of k independent normal objectives, with `mean` and `sd` of shape (m, k). Nothing is checked."""

from collections.abc import Iterator

import numpy as np

from ego_py.arrays import Array
from ego_py.criteria.formulas import ei, ei_with_slopes
from ego_py.pareto import Boxes

EIM_KINDS = ("euclidean", "maximin", "hypervolume")
# The reference point of the "hypervolume" kind, for objectives scaled to [0, 1].
_EIM_REFERENCE = 1.1
# Points are taken in pieces whose work arrays have about this many entries, to stay in cache.
_PIECE_ENTRIES = 60_000


def eim_from_front(mean: Array, sd: Array, front: Array, kind: str) -> Array:
    """Score predictions of several objectives by the expected improvement matrix, without a model.

    Returns (m,) values, from the EIs against each row of the (n, k) front (Zhan, Cheng and Liu 2017).
    """
    values = np.empty(len(mean))
    room = _EIM_REFERENCE - front
    for rows in _pieces(len(mean), front.size):
        matrix = ei(mean[rows, None], sd[rows, None], front)
        if kind == "euclidean":
            gains = np.linalg.norm(matrix, axis=2)
        elif kind == "maximin":
            gains = matrix.max(axis=2)
        else:
            gains = (room + matrix).prod(axis=2) - room.prod(axis=1)
        values[rows] = gains.min(axis=1)
    return values


def ehvi_from_boxes(mean: Array, sd: Array, boxes: Boxes) -> Array:
    """Score predictions of several objectives by their expected gain in hypervolume.

    It takes (m, k) means and deviations and the result of `nondominated_boxes`, and returns (m,) exact values
    (Emmerich et al. 2006).

    Of the side [l, u] of a box, an outcome dominates the length max(0, u - Y) - max(0, l - Y). So the
    expected volume is the product over the objectives of EI(u) - EI(l).
    """
    values = np.empty(len(mean))
    for rows in _pieces(len(mean), max(len(boxes), boxes.levels.size)):
        at_levels = ei(mean[rows].T[:, None], sd[rows].T[:, None], boxes.levels[1:].T[:, :, None])
        sides = _across_boxes(at_levels, boxes)
        volumes = next(sides)
        for side in sides:
            volumes *= side
        values[rows] = volumes.sum(axis=0)
    return np.maximum(values, 0)


def ehvi_with_slopes(mean: Array, sd: Array, boxes: Boxes) -> tuple[Array, Array, Array]:
    """Work out `ehvi_from_boxes` for a search that follows gradients.

    Returns its (m,) values, and their (m, k) derivatives in `mean` and in `sd`. Give it only a few points,
    since it takes all of them in one piece.
    """
    at_levels = ei_with_slopes(mean.T[:, None], sd.T[:, None], boxes.levels[1:].T[:, :, None])
    sides, mean_slopes, sd_slopes = (np.array(list(_across_boxes(table, boxes))) for table in at_levels)
    others = np.array([np.delete(sides, j, axis=0).prod(axis=0) for j in range(len(sides))])
    values = np.maximum((sides[0] * others[0]).sum(axis=0), 0)
    return values, (mean_slopes * others).sum(axis=1).T, (sd_slopes * others).sum(axis=1).T


def _across_boxes(at_levels: Array, boxes: Boxes) -> Iterator[Array]:
    """For each objective, (boxes, m) upper minus lower values, from (k, levels - 1, m) and 0 at -inf."""
    for j, finite in enumerate(at_levels):
        table = np.vstack([np.zeros(finite.shape[1]), finite])
        difference = table.take(boxes.upper[:, j], axis=0)
        difference -= table.take(boxes.lower[:, j], axis=0)
        yield difference


def _pieces(m: int, entries_each: int) -> Iterator[slice]:
    size = max(16, _PIECE_ENTRIES // entries_each)
    return (slice(start, start + size) for start in range(0, m, size))
