"""The basins that a search has touched, other than that of the best point."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ego_py.arrays import Array
from ego_py.methods.auto.models import Models

# In the cube. A sample that is nearer to a better one is taken to share its basin.
_APART = 0.15
# Shares of the way to the nearest better sample: where a hill is looked for, and where the basin ends.
_ON_THE_WAY, _REACH = np.array([[0.15], [0.3], [0.5], [0.7]]), 0.4


class Basin(NamedTuple):
    centre: Array
    """Its best sample."""
    half_width: float
    height: float
    """Of that sample above the best of all, on the model's warped scale."""


def other_basins(u: Array, models: Models) -> Iterator[Basin]:
    """From samples in order of merit, each that a predicted hill parts from the nearest better one.

    The worst quarter of the samples is not worth a descent.
    """
    z, distances = models.predict(u)[0][:, 0], cdist(u, u)
    for i in range(1, len(u) * 3 // 4):
        if distances[i, better := distances[i, :i].argmin()] > _APART:
            way = u[better] - u[i]
            if models.predict(u[i] + _ON_THE_WAY * way)[0][:, 0].max() > z[i]:
                yield Basin(u[i], _REACH * float(np.abs(way).max()), float(z[i] - z[0]))
