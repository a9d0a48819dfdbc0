"""Criteria of one objective and its constraints. Each takes (m, d) points x and returns (m,) values.

`model_con` is a sequence of models, one for each constraint g <= 0. `pending` holds the (q, d) points that
are chosen but not yet evaluated, and may be empty.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ego_py.arrays import Array, as_number
from ego_py.criteria.formulas import ei, lcb, pof
from ego_py.kriging import KrigingModel, kriging_mean_sd
from ego_py.kriging.model import as_model, as_models


def expected_improvement(x: Any, model: KrigingModel, f_min: float, xi: float = 0.0) -> Array:
    """Score points by how far they are expected to fall below the best value.

    Returns the (m,) expected improvement on f_min - xi at the (m, d) points x.

    MATLAB twin: ``matlab_ref/core/expected_improvement.m``; the original's ``Infill_EI``.
    """
    # The write-up builds in xi = 0.01·(max y - min y) and the original has none, so it is an argument.
    return ei(*kriging_mean_sd(model, x), as_number(f_min, "f_min") - as_number(xi, "xi"))


def lower_confidence_bound(x: Any, model: KrigingModel, kappa: float) -> Array:
    """Score points by an optimistic prediction.

    Returns (m,) values of -(mean - kappa·sd) at the (m, d) points x. On a negated output this is the upper
    confidence bound.

    MATLAB twin: ``matlab_ref/core/lower_confidence_bound.m``.
    """
    return lcb(*kriging_mean_sd(model, x), as_number(kappa, "kappa"))


def probability_of_feasibility(x: Any, model_con: Sequence[KrigingModel]) -> Array:
    """Score points by their chance of meeting the constraints.

    Returns the (m,) probability that all constraints, taken as independent, are met at the (m, d) points x.

    MATLAB twin: ``matlab_ref/core/probability_of_feasibility.m``; the original's ``Infill_PoF``.
    """
    return np.prod([pof(*kriging_mean_sd(model, x)) for model in as_models(model_con, "model_con")], axis=0)


def constrained_ei(
    x: Any, model_obj: KrigingModel, model_con: Sequence[KrigingModel], f_min: float, xi: float = 0.0
) -> Array:
    """Score points by their expected improvement under constraints.

    Returns the (m,) expected improvement times the probability of feasibility; f_min is the best feasible
    value.

    MATLAB twin: ``matlab_ref/core/constrained_ei.m``; the original's ``Infill_CEI``.
    """
    # The original has the density φ where the distribution Φ belongs. The write-up divides its means by
    # its deviations as matrices, which is wrong for more than one point.
    improvement = expected_improvement(x, as_models([model_obj], "model_obj")[0], f_min, xi)
    return improvement * _feasibility_if_constrained(x, model_con)


def influence(x: Any, model: KrigingModel, pending: Any) -> Array:
    """Work out the factor that keeps a batch's next point away from the pending ones.

    Returns the (m,) product over the pending points of 1 - correlation: 0 at each, and 1 far from all.
    """
    posterior = as_model(model).posterior
    r = posterior.correlation.between(model.to_cube(x), model.to_cube(pending, "pending"), posterior.theta)
    return np.maximum(1 - r, 0).prod(axis=1)


def pseudo_ei(x: Any, model: KrigingModel, f_min: float, pending: Any) -> Array:
    """Score points by expected improvement, away from those already in a batch.

    Returns the (m,) expected improvement at the (m, d) points x, times the `influence` of the (q, d) pending
    points.

    MATLAB twin: ``matlab_ref/core/pseudo_ei.m``; the original's ``Infill_Pseudo_EI``.
    """
    return expected_improvement(x, model, f_min) * influence(x, model, pending)


def pseudo_pof(x: Any, model_con: Sequence[KrigingModel], pending: Any) -> Array:
    """Score points by their chance of being feasible, away from those already in a batch.

    Returns the (m,) probability of feasibility, times the `influence` under the first constraint's theta.

    MATLAB twin: ``matlab_ref/core/pseudo_pof.m``; the original's ``Infill_Pseudo_PoF``.
    """
    models = as_models(model_con, "model_con")
    return probability_of_feasibility(x, models) * influence(x, models[0], pending)


def pseudo_constrained_ei(
    x: Any, model_obj: KrigingModel, model_con: Sequence[KrigingModel], f_min: float, pending: Any
) -> Array:
    """Score points under constraints, away from those already in a batch.

    Returns the (m,) `pseudo_ei` times the probability of feasibility.

    MATLAB twin: ``matlab_ref/core/pseudo_constrained_ei.m``; the original's ``Infill_Pseudo_CEI``.
    """
    return constrained_ei(x, model_obj, model_con, f_min) * influence(x, model_obj, pending)


def _feasibility_if_constrained(x: Any, model_con: Sequence[KrigingModel]) -> Array | float:
    return (
        1.0 if isinstance(model_con, Sequence) and not model_con else probability_of_feasibility(x, model_con)
    )
