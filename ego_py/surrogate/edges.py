"""Edges of the feasible region that are known only from which runs fell on which side."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ego_py.arrays import Array, Mask
from ego_py.gp.classifier import log_success
from ego_py.messages import listed
from ego_py.methods import History
from ego_py.space import Space

_LEAST_PASSES = 3
_LOG_SURE, _LOG_NEARLY = np.log(0.98), np.log(0.95)


class Edges:
    """Those of the region where runs fail, and those of flat constraints.

    A constraint is flat if every run that meets it has the same value, as with max(0, g) or a flag. Such
    values do not say how far inside a run is, and a smooth model of them would wander across the limit.
    """

    def __init__(self, space: Space, history: History) -> None:
        runs, outputs = history.observations, history.observations.outputs
        columns = outputs.to_columns(runs.y)[:, outputs.n_obj :].T
        self.flat: Mask = np.array([_is_flat(runs.u, column) for column in columns], dtype=bool)
        """(constraints,)"""
        # A formula of the variables alone is known exactly.
        self.flat &= np.array([bool(outputs.made_of(j)) for j in outputs.source[outputs.n_obj :]], dtype=bool)
        self.broken: Mask = np.asarray((columns[self.flat] > 0).any(axis=0))
        """(runs,) whether each broke a flat constraint."""
        sources = outputs.source[outputs.n_obj :][self.flat & (columns > 0).any(axis=1)]
        self._names = [outputs.names[j] for j in sources]
        met = (columns[self.flat] <= 0).all(axis=0)
        self._meets = log_success(runs.u[met], runs.u[self.broken], space) if met.any() else None
        self._met = runs.u[met]
        self._runs = log_success(runs.u, history.failed, space)
        self._succeeded, self._at_the_runs = runs.u, self.log_runs(runs.u)
        self.exist = bool(self._runs or self._meets)

    @property
    def advice(self) -> str:
        """A sentence for the user if a flat constraint has been broken; otherwise empty."""
        if not self._meets:
            return ""
        return (
            f"That share is a cautious guess, since all runs inside the limit of {listed(self._names)} have "
            "the same value. Return a value that shows how far inside they are."
        )

    def log_meets(self, u: Array) -> Array:
        """(m,) the log probability of meeting every flat constraint."""
        return self._meets(u) if self._meets else np.full(len(u), 0.0 if len(self._met) else -1e3)

    def is_beyond(self, u: Array) -> Mask:
        """(m,) whether a run may fail, or lies further out than the nearest that met flat limits.

        An edge may be anywhere between the runs on its two sides, so it is put on the safe side.
        """
        least: Any = _LOG_SURE
        if self._meets:
            least = np.minimum(least, self._meets(self._met)[cdist(u, self._met).argmin(axis=1)])
        beyond = self.log_meets(u) < least
        if self._runs:
            # Failures that strike anywhere lower the chance at the runs too, and make no edge.
            usual = self._at_the_runs[cdist(u, self._succeeded).argmin(axis=1)]
            beyond |= self._runs(u) < np.maximum(usual + _LOG_NEARLY, np.log(0.5))
        return np.asarray(beyond)

    def log_runs(self, u: Array) -> Array:
        """(m,) the log probability that a run gives a result."""
        return self._runs(u) if self._runs else np.zeros(len(u))


def _is_flat(u: Array, column: Array) -> bool:
    meets = column <= 0
    return len(np.unique(u[meets], axis=0)) >= _LEAST_PASSES and np.ptp(column[meets]) == 0
