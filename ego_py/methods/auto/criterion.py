"""How good a point would be to evaluate: its acquisition value, weighed by feasibility and success."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ego_py.arrays import Array
from ego_py.criteria import log_pof, log_pof_with_slopes
from ego_py.methods.auto.acquisitions import Acquisition, ConfidenceBound
from ego_py.methods.auto.configuration import Tactic
from ego_py.methods.auto.models import Models

# Deviations by which a step along a predicted constraint stays inside it.
_MARGIN = 0.03
_DIFFERENCE_STEP = 1e-6


class Slopes(NamedTuple):
    """At one point: the value to raise and the margins to keep positive, each with its gradient."""

    value: float
    gradient: Array
    margins: Array
    margin_gradients: Array


@dataclass(frozen=True)
class Criterion:
    models: Models
    acquisition: Acquisition | None
    """None while nothing is feasible: then only the probability of feasibility counts."""
    tactic: Tactic
    sd_factor: float
    log_success: Callable[[Array], Array] | None

    def score(self, u: Array) -> Array:
        """(m,) logarithms; larger is better."""
        mean, sd = self.models.predict(u)
        k = self.models.n_obj
        score = self.gain(u, mean[:, :k], sd[:, :k])
        if self.models.constrained:
            score = score + log_pof(mean[:, k:], self.sd_factor * sd[:, k:]).sum(axis=1)
        return score + self._survival(u) if self.log_success else score

    def gain(self, u: Array, mean: Array, sd: Array) -> Array:
        """The score's part that comes from the objectives, from their predictions at u."""
        return self.acquisition.value(mean, self.sd_factor * sd) if self.acquisition else np.zeros(len(u))

    @property
    def follows_constraints(self) -> bool:
        return bool(self.tactic.follows_constraints and self.acquisition and self.models.constrained)

    @property
    def uses_bound(self) -> bool:
        """Whether the local search raises the confidence bound in place of the acquisition function.

        Near an active constraint the predicted sd is tiny, so log EI is too steep for SLSQP.
        """
        return self.follows_constraints and self.models.n_obj == 1 and not self.log_success

    def slopes(self, u: Array) -> Slopes:
        mean, sd, mean_gradient, sd_gradient = self.models.predict_with_gradients(u)
        k, factor = self.models.n_obj, self.sd_factor
        value, by_mean, by_sd = 0.0, np.zeros(len(mean)), np.zeros(len(mean))
        if acquisition := ConfidenceBound() if self.uses_bound else self.acquisition:
            (value,), (by_mean[:k],), (by_sd[:k],) = acquisition.with_slopes(
                mean[None, :k], factor * sd[None, :k]
            )
        margins, margin_gradients = np.empty(0), np.empty((0, len(u)))
        if self.follows_constraints:
            margins = -mean[k:] - _MARGIN * sd[k:]
            margin_gradients = -mean_gradient[k:] - _MARGIN * sd_gradient[k:]
        elif self.models.constrained:
            chances, by_mean[k:], by_sd[k:] = log_pof_with_slopes(mean[k:], factor * sd[k:])
            value += chances.sum()
        gradient = by_mean @ mean_gradient + factor * by_sd @ sd_gradient
        if self.log_success:
            survival, survival_gradient = differences(lambda moves: self._survival(u + moves), u)
            value, gradient = value + survival, gradient + survival_gradient
        if (space := self.models.space).has_constraints:
            excess, excess_gradients = space.violation_with_gradient(u)
            margins = np.append(margins, -excess)
            margin_gradients = np.vstack([margin_gradients, -excess_gradients])
        return Slopes(value, gradient, margins, margin_gradients)

    def _survival(self, u: Array) -> Array:
        assert self.log_success
        return self.tactic.success_power * self.log_success(u)


def differences(function: Callable[[Array], Array], u: Array) -> tuple[Any, Array]:
    """Value and gradient at u, from one call of a function of the moves from u. They lead into the cube."""
    steps = np.where(u > 0.5, -_DIFFERENCE_STEP, _DIFFERENCE_STEP)
    values = function(np.vstack([np.zeros(len(u)), np.diag(steps)]))
    return values[0], (values[1:] - values[0]).T / steps
