"""Optimizing for a required share of good parts, with any method.

The method is shown limits that are tighter by the margins that the scatter needs at the best design so far
(sequential optimization and reliability assessment: Du and Chen 2004). An edge, such as that of a region
where runs fail, has no limit to tighten. So the runs that are too near it are shown as failed.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ego_py.arrays import Array
from ego_py.methods import History
from ego_py.pareto.violation import total_violation
from ego_py.study.state import State
from ego_py.surrogate.model import Model
from ego_py.surrogate.parts import Parts, near_an_edge

# The search aims at this share of the failures that are allowed, so that it ends on the right side of them.
_AIM = 0.8
# A run with this share of its margins is taken to have them, since they move a little at every step.
_NEARLY = 0.7
# One ask in so many may go to a part beside the best design, where the model must be right too.
_PROBE_EVERY = 3


def with_margins(state: State, history: History, model: Callable[[], Model]) -> tuple[History, Array]:
    """The history under the tighter limits, and no or one point to run for the model's sake."""
    settings, outputs, probes = state.settings, state.outputs, history.u[:0]
    if settings.required_share is None or len(history.u) < 2 or not history.allowed.any():
        return history, probes
    aim, margins = 1 - _AIM * (1 - settings.required_share), np.zeros(history.constraints.shape[1])
    if (fitted := model()).edges.exist:
        history = _clear_of_edges(history, fitted, settings.scatter, aim)
    x = state.space.values_at(history.u)
    # The margins decide which design is the best, so a second round corrects the first.
    for _ in range(2):
        values = history.constraints + _NEARLY * margins
        best = np.lexsort([history.objectives[:, 0], total_violation(values), ~history.allowed])[0]
        parts = Parts(fitted, x[best], settings.scatter, settings.required_share)
        margins = parts.margins(aim)
    if state.events.asks % _PROBE_EVERY == 0 and (probe := parts.most_doubtful(margins, aim)) is not None:
        probes = probe[None]

    def tightened(level: History) -> History:
        observations = replace(level.observations, outputs=outputs.tightened(margins))
        return replace(
            History.of(observations, level.failed, level.pending), lower=tuple(map(tightened, level.lower))
        )

    return tightened(history), probes


def _clear_of_edges(history: History, model: Model, scatter: Mapping[str, Any], share: float) -> History:
    runs = history.observations
    # A run beyond a flat limit has a value that says so, and needs no disguise.
    near = near_an_edge(model, model.space.values_at(runs.u), scatter, share) & ~model.edges.broken
    clear = History.of(runs.select(~near), np.vstack([history.failed, runs.u[near]]), history.pending)
    is_enough = len(clear.u) > model.space.dimension and clear.allowed.any()
    return replace(clear, lower=history.lower) if is_enough else history
