"""From a model's predictions: slopes, sensitivities and the joint covariance of several points."""

from typing import TYPE_CHECKING

import numpy as np

from ego_py.arrays import Array
from ego_py.limits import MAX_POINTS
from ego_py.space import Space
from ego_py.surrogate import standalone
from ego_py.surrogate.gaps import probes

if TYPE_CHECKING:
    from ego_py.surrogate.model import Model

# In the cube. A shorter step would show the rounding error of a smooth model's prediction.
_GRADIENT_STEP = 1e-4
_SENSITIVITY_STEP = 0.02


def relative_errors(model: "Model") -> Array:
    """(outputs,) the expected error without noise, as a share of the output's deviation; NaN if constant."""
    errors = np.sqrt(1 - np.ravel(model.cross_validate().q2))
    if (noisy := np.ravel(model.noise) > 0).any():
        # Held-out runs miss by their noise too, however well the model knows the output itself.
        mean, variance = model.predict_outputs(probes(model.space, model.history.observations.u))
        with np.errstate(divide="ignore", invalid="ignore"):
            errors = np.where(noisy, np.sqrt(variance.mean(axis=0) / mean.var(axis=0)), errors)
    return np.asarray(errors)


def gradient(model: "Model", u: Array) -> Array:
    """(m, variables[, outputs]) of the mean, per unit: 0 for a fixed variable, NaN for a label."""
    space = model.space
    slopes, per_cube = np.zeros((len(u), len(space.names), len(model.outputs))), space.relaxed(u)[1]
    slopes[:, space.free[space.categorical]] = np.nan
    for column in np.flatnonzero(~space.categorical):
        step = _GRADIENT_STEP * (np.arange(space.dimension) == column)
        change = model.mean_outputs(u + step) - model.mean_outputs(u - step)
        slopes[:, space.free[column]] = change / (2 * _GRADIENT_STEP * per_cube[:, [column]])
    return model.for_user(slopes)


def sensitivity(model: "Model", u: Array | None) -> Array:
    """(d, outputs) mean absolute change over the range of each variable, or between two of its labels."""
    u = probes(model.space, model.history.observations.u) if u is None else u
    if not len(u):
        raise ValueError("x must have at least one row")
    before, changes = model.mean_outputs(u), np.zeros((model.space.dimension, len(model.outputs)))
    for column in range(model.space.dimension):
        moved, share = _step_along(model.space, u, column)
        if (real := share > 1e-9).any():
            rates = np.abs(model.mean_outputs(moved) - before)[real] / share[real, None]
            changes[column] = np.ma.masked_invalid(rates).mean(axis=0).filled(np.nan)
    return changes


def _step_along(space: Space, u: Array, column: int) -> tuple[Array, Array]:
    """The rows moved a little in one column, and the share of its range that each has moved."""
    levels, moved = space.levels[column], u.copy()
    if space.categorical[column]:
        moved[:, column] = (u[:, column] + (1 + np.arange(len(u)) % max(levels - 1, 1)) / levels) % 1
        return moved, np.ones(len(u))
    step = max(_SENSITIVITY_STEP, 1 / levels) if levels else _SENSITIVITY_STEP
    moved[:, column] += np.where(u[:, column] + step <= 1, step, -step)
    if space.equalities[1].size:
        moved = space.snap(moved)
    return moved, np.abs(moved - u)[:, column] / (1 - 1 / levels if levels > 1 else 1)


def joint(model: "Model", u: Array) -> tuple[Array, Array]:
    """(m,) mean and (m, m) covariance: the variances of `predict`, with the members' mean correlation."""
    if len(model.outputs) > 1 or model.own or "members" not in (output := model.fitted(0)):
        raise ValueError("a joint covariance needs a fitted model of one output, which is not constant")
    if not 1 <= len(u) <= MAX_POINTS:
        raise ValueError(f"a joint covariance needs between 1 and {MAX_POINTS} rows in x, got {len(u)}")
    x, total = model.space.features(u), np.zeros((len(u), len(u)))
    guides = standalone.guide_values(output, x)
    for member in output["members"]:
        points = standalone.place(member, x, guides)
        samples = standalone.placed_samples(output, member)
        explained, error = standalone.whiten(member, samples, standalone.covariance(member, points, samples))
        left = (
            standalone.covariance(member, points, points) - explained @ explained.T + np.outer(error, error)
        )
        own = member["sigma2"] * left + member["misfit"] * (x[:, None] == x).all(axis=2)
        sd = np.sqrt(np.maximum(own.diagonal(), 1e-300))
        total += member["spread_weight"] * (own / sd / sd[:, None]).clip(-1, 1)
    np.fill_diagonal(total, 1)
    mean, variance = (part[:, 0] for part in model.predict_outputs(u))
    return mean, total * np.outer(np.sqrt(variance), np.sqrt(variance))
