"""The models that one output can have: their discrete choices, their terms and their prior probabilities."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ego_py.gp.correlations import GAUSSIAN, MATERN52
from ego_py.gp.inputs import InputTransform
from ego_py.gp.kernels import Additive, QuadraticTrend, Rotated, Stationary
from ego_py.gp.noise import HeteroscedasticNoise, KnownNoise, Nugget, SureNoise, UnknownNoise
from ego_py.gp.process import Process
from ego_py.gp.terms import Covariance, Term
from ego_py.gp.warps import IDENTITY, LONGEST_GAP, Values

AXES, ROTATED, ADDITIVE = range(3)


class Specification(NamedTuple):
    metric: int = AXES
    smooth: bool = False
    """Whether the correlation is Gaussian, and not Matérn 5/2."""
    log_inputs: bool = False
    shape: int = IDENTITY
    """Of the output's warp."""


@dataclass(frozen=True)
class Family:
    """R = metric + trend + noise. Costs are in natural logarithms of the prior probability."""

    metrics: tuple[Stationary, ...] = tuple(
        kind(spread_sd=0.75, spread_freedom=1.0) for kind in (Stationary, Rotated, Additive)
    )
    trend: Covariance = field(default_factory=QuadraticTrend)
    nugget: Nugget = field(default_factory=Nugget)
    heteroscedastic: Term | None = field(default_factory=HeteroscedasticNoise)
    warps: bool = True
    warp_cost: float = 2.0
    additive_cost: float = 2.0
    log_inputs_cost: float = -0.5
    refit_steps: int = 2
    """Newton steps from the last fit's parameters."""
    candidate_steps: int = 8
    """Newton steps for another specification."""

    def process(
        self,
        transform: InputTransform,
        values: Values,
        specification: Specification,
        start: Mapping[str, Any],
    ) -> Process:
        unknown = None if values.sd is None else bool(np.isnan(values.sd).any())
        covariance = _covariance(self, *specification[:2], values.loose, values.noisy, unknown)
        return process_at(transform, specification.log_inputs, values, specification.shape, covariance, start)

    def cost(self, specification: Specification) -> float:
        return (
            self.warp_cost * (specification.shape != IDENTITY)
            + self.additive_cost * (specification.metric == ADDITIVE)
            + self.log_inputs_cost * specification.log_inputs
        )


def process_at(
    transform: InputTransform,
    log_inputs: bool,
    values: Values,
    shape: int,
    covariance: Covariance,
    start: Mapping[str, Any],
) -> Process:
    """At the parameters in `start`, brought within their limits. Those that it lacks are typical."""
    gap = min(max(start.get("gap", [0.0])[0], math.log(values.least_gap(shape))), math.log(LONGEST_GAP))
    parameters = {"gap": np.array([gap])}
    for term in covariance.terms():
        initial = term.initial(len(transform.space.feature_owner))
        given = start.get(term.name, ())[: len(initial)]
        initial[: len(given)] = given
        parameters[term.name] = np.minimum(np.maximum(initial, term.limits[0]), term.limits[1])
    return Process(transform, log_inputs, values, shape, covariance, parameters)


@lru_cache(maxsize=256)
def _covariance(
    family: Family, metric: int, smooth: bool, loose: bool, noisy: bool, unknown: bool | None
) -> Covariance:
    """`unknown` is whether some values lack a known noise; None if all do."""
    covariance = replace(family.metrics[metric], correlation=GAUSSIAN if smooth else MATERN52) + family.trend
    if unknown is None:
        covariance += SureNoise() if noisy else family.nugget
    else:
        covariance = covariance + family.nugget + KnownNoise()
    if unknown:
        covariance += UnknownNoise()
    return covariance + family.heteroscedastic if loose and family.heteroscedastic else covariance
