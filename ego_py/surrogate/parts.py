"""Real parts of one design, as the model predicts them: which share meets the limits."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from ego_py.arrays import Array, Mask
from ego_py.definition.tolerances import deviations
from ego_py.surrogate.model import Model

# Enough parts are drawn for this many to fail at the required share.
_FAILURES_DRAWN, _LEAST_PARTS = 40, 1024
# To judge many designs with few parts each, the scatter is magnified until this share of them must pass.
_FEW_PARTS, _MAGNIFIED_SHARE = 256, 0.9


class Parts:
    """Each part departs from the design x by the scatter, and from its prediction by the model's error."""

    def __init__(self, model: Model, x: Array, scatter: Mapping[str, Any], required: float | None) -> None:
        space, outputs = model.space, model.outputs
        sd = deviations(scatter, space, x)
        count = max(_LEAST_PARTS, 2 ** math.ceil(math.log2(_FAILURES_DRAWN / (1 - (required or 0.99)))))
        scattered, edges = np.count_nonzero(sd), model.edges
        normal = _normal(count, scattered + len(outputs.limited))
        rows = np.tile(x, (count + 1, 1))
        rows[1:, sd > 0] += normal[:, :scattered] * sd[sd > 0]
        u = space.encode(rows)
        mean, variance = model.predict_as_seen(u)
        # An output that no run has changed has an infinite variance. Parts are not expected to change it.
        errors, y = np.sqrt(np.nan_to_num(variance[1:], posinf=0)), mean[1:].copy()
        y[:, outputs.limited] += normal[:, scattered:] * errors[:, outputs.limited]
        predicted, values = (
            np.where(edges.flat, -1.0, outputs.to_columns(each)[:, outputs.n_obj :]) for each in (mean, y)
        )
        # These parts fail whatever the margins: they have no value, or lie beyond an edge.
        lost = np.isnan(values).any(axis=1) | edges.is_beyond(u[1:])
        self.share = float(((values <= 0).all(axis=1) & ~lost).mean())
        """Of the parts that meet every limit."""
        self._all, self._edges = u, edges
        self._u, self._nominal = u[1:][~lost], np.nan_to_num(predicted[0])
        self._values, self._predicted = values[~lost], predicted[1:][~lost]
        self._sd = (errors[:, outputs.source[outputs.n_obj :]] * ~edges.flat)[~lost]

    def margins(self, share: float) -> Array:
        """(constraints,) how far inside each limit a design like this must stay for this share to pass.

        Every limit gets the same chance of being broken, and those that are far away use less of it.
        """
        spread = self._values - self._nominal
        if not len(spread):
            return np.zeros_like(self._nominal)
        ordered, low, high = np.sort(spread, axis=0), int(share * len(spread)), len(spread) - 1
        while low < high:
            middle = (low + high) // 2
            passing = (spread + np.minimum(self._nominal, -ordered[middle]) <= 0).all(axis=1).mean()
            low, high = (low, middle) if passing >= share else (middle + 1, high)
        return np.asarray(ordered[high])

    def most_doubtful(self, margins: Array, share: float) -> Array | None:
        """The part whose run would best show whether such parts pass; None if that is clear."""
        values = self._predicted - self._nominal + np.minimum(self._nominal, -margins)
        with np.errstate(divide="ignore", invalid="ignore"):
            doubt = np.nan_to_num(ndtr(-np.abs(values) / self._sd)).max(axis=1)
        chance = self._edges.log_runs(self._all) + self._edges.log_meets(self._all)
        chance = np.exp(np.minimum(chance[1:] - chance[0], 0))
        u, doubt = max(
            (self._u, doubt), (self._all[1:], np.minimum(chance, 1 - chance)), key=lambda each: each[1].sum()
        )
        if not len(doubt) or doubt.mean() < 0.1 * (1 - share):
            return None
        # Of the doubtful parts, a typical one: many others lie near it.
        doubtful = u[doubt >= doubt.max() / 2]
        return doubtful[np.square(doubtful - np.median(doubtful, axis=0)).sum(axis=1).argmin()]


def near_an_edge(model: Model, x: Array, scatter: Mapping[str, Any], share: float) -> Mask:
    """(m,) whether so many parts of each design lie beyond an edge that less than this share can pass."""
    space, passing = model.space, min(share, _MAGNIFIED_SHARE)
    normal = _normal(_FEW_PARTS, len(space.names)) * ndtri(share) / ndtri(passing)
    parts = (space.encode(design + normal * deviations(scatter, space, design)) for design in x)
    return np.array([model.edges.is_beyond(u).mean() > 1 - passing for u in parts], dtype=bool)


@cache
def _normal(count: int, columns: int) -> Array:
    from scipy.stats.qmc import Sobol

    return np.asarray(ndtri(Sobol(columns, seed=0).random(count).clip(1e-9, 1 - 1e-9)))
