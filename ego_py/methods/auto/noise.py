"""Telling noise from roughness, for a study that did not declare which it has.

A model takes both for noise, but only noise separates the values of two designs that all but coincide. So one
near replicate of the best design comes first. Only if it disagrees is the design run again exactly, which is
the proof that a result needs.
"""

import math
from collections.abc import Collection

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ego_py.arrays import Array
from ego_py.gp.process import Process
from ego_py.methods.auto.data import Data

# In the cube: how close near replicates are at most, and how far one that is asked for lies from the best.
_NEAR, _OFFSET = 1e-5, 1e-6
# Noise brings two values within this share of its deviation in under 1% of cases.
_AGREEMENT = 0.01
# A function may be this many times steeper at one point than it is toward this many neighbours.
_STEEPER, _NEIGHBOURS = 15, 8
# A slope of this many ranges of the output across the cube is more often noise than not.
_SUSPECT_SLOPE = 10


def looks_noisy(data: Data, output: int, process: Process, least_share: float) -> bool:
    """By the model's nugget or, as a model can also bend through noise, by a jump next to the best design."""
    if process.noise_share > least_share:
        return True
    best, y = data.observed.order[0], data.y[:, output]
    changes = np.abs(y - y[best]) / (np.fmax.reduce(y) - np.fmin.reduce(y) or 1)
    return bool((changes > _SUSPECT_SLOPE * np.abs(data.u - data.u[best]).max(axis=1)).any())


def noise_check(data: Data, suspects: dict[int, Process], unanswered: Array) -> Array | None:
    """The design that helps to settle whether these outputs are noisy; None if none would."""
    space, best = data.space, data.u[data.observed.order[0]]
    if not data.allowed.any():
        return None
    verdicts = [_disagree(data, output, process) for output, process in suspects.items()]
    if any(verdicts):
        return best
    # One that is pending or has failed is not asked for again.
    if None not in verdicts or (cdist(unanswered, data.u, "chebyshev") < _NEAR).any():
        return None
    near = _near_replicates(data, best)
    return next(iter(near[space.allowed(near)]), None)


def unsettled(
    data: Data, processes: dict[int, Process], least_share: float, before: Collection[str]
) -> tuple[str, ...]:
    """The outputs in which a model has found noise, and that no near replicate has shown to be only rough.

    An earlier finding stands, since a model can bend through noise from one step to the next.
    """
    return tuple(
        name
        for output, process in processes.items()
        if ((name := data.outputs.names[output]) in before or process.noise_share > least_share)
        and _disagree(data, output, process) is not False
    )


def _near_replicates(data: Data, best: Array) -> Array:
    """On both sides, as one may break a rule. Unequal offsets keep a mixture's from snapping back."""
    offset = _OFFSET * np.linspace(1, 0.5, len(best)) * np.where(best > 0.5, -1, 1) * (data.space.levels == 0)
    near = data.space.snap(np.array([best + offset, best - offset]))
    return near[data.space.is_new(near, data.u) & (np.abs(near - best).max(axis=1) < _NEAR)]


def _disagree(data: Data, output: int, process: Process) -> bool | None:
    """Whether near replicates differ by more than a slope explains; None if there are none."""
    rows = data.observed.order[data.measured[data.observed.order, output]]
    u, y = data.u[rows], data.y[rows, output]
    distance, pair = KDTree(u).query(u, k=2, p=np.inf, distance_upper_bound=_NEAR)
    found = np.isfinite(distance[:, 1])
    if not found.any():
        return None
    first, second = pair[found].T
    apart = np.abs(u - u[first[0]]).max(axis=1)
    around = np.argsort(apart)[(apart < _NEAR).sum() :][:_NEIGHBOURS]
    rise = np.abs(y[around] - y[first[0]]) * (np.median(distance[found, 1]) / apart[around])
    sd = math.sqrt(process.noise_variance) * process.unwarped(process.warped(y[first[:1]]))[1][0]
    explained = max(_AGREEMENT * sd, _STEEPER * np.median(rise) if len(around) else 0)
    return bool(np.median(np.abs(y[first] - y[second])) > explained)
