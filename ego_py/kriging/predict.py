"""What a fitted model says about new points, in the user's units."""

from typing import Any

import numpy as np

from ego_py.arrays import Array, as_count
from ego_py.blas import single_thread
from ego_py.kriging.model import AnyModel, GeneralModel, as_model
from ego_py.limits import MAX_POINTS


def kriging_predict(model: AnyModel, x: Any) -> tuple[Array, Array]:
    """Predict an output, with its variance.

    Returns the mean and variance, each of shape (m,), at the (m, d) points x.

    MATLAB twin: ``matlab_ref/core/kriging_predict.m``.

    The variance includes the uncertainty of the trend and leaves out fitted noise. The original
    ``Kriging_Predictor`` returns its square root.
    """
    if isinstance(model, GeneralModel):
        return model.predict(x)
    mean, sd = kriging_mean_sd(model, x)
    # Beyond sd = 1e154 a variance has no float, and becomes infinite.
    with np.errstate(over="ignore"):
        return mean, sd * sd


def kriging_mean_sd(model: AnyModel, x: Any) -> tuple[Array, Array]:
    """Predict an output with its standard deviation, as the original's ``Kriging_Predictor`` does.

    Otherwise it is the same as `kriging_predict`.
    """
    if isinstance(model, GeneralModel):
        mean, variance = model.predict(x)
        return mean, np.sqrt(variance)
    u = as_model(model).to_cube(x)
    with single_thread():
        mean, variance = model.posterior.predict(u)
    return model.y_offset + model.y_scale * mean, model.y_scale * np.sqrt(variance)


def kriging_gradient(model: AnyModel, x: Any) -> Array:
    """Predict the slope of an output.

    Returns the (m, d) gradient of the mean at the (m, d) points x, in units of y per unit of each variable.
    """
    if isinstance(model, GeneralModel):
        return model.gradient(x)
    u = as_model(model).to_cube(x)
    with single_thread():
        return model.posterior.mean_with_gradient(u)[1] * (model.y_scale / model.width)


def kriging_covariance(model: AnyModel, x: Any) -> tuple[Array, Array]:
    """Predict several points together, with the covariance of their errors.

    Returns the (m,) mean and (m, m) joint covariance at the (m, d) points x.
    """
    mean, covariance, scale = _joint(model, x)
    return mean, covariance * scale * scale


def kriging_sample(model: AnyModel, x: Any, count: int = 1, *, rng: Any = None) -> Array:
    """Draw random functions that agree with the samples.

    Returns (count, m) functions drawn from the posterior, at the (m, d) points x.

    `rng` is a seed or a ``numpy.random.Generator``.
    """
    count = as_count(count, "count", least=1)
    generator = np.random.default_rng(as_count(rng, "rng") if isinstance(rng, float) else rng)
    mean, covariance, scale = _joint(model, x)
    # Cholesky would fail: the covariance is singular at samples and at close points.
    spread, directions = np.linalg.eigh(covariance)
    normal = generator.standard_normal((count, len(mean)))
    return mean + scale * (normal * np.sqrt(np.maximum(spread, 0))) @ directions.T


def _joint(model: AnyModel, x: Any) -> tuple[Array, Array, float]:
    """The mean in the user's units, the covariance of the scaled y, and its scale."""
    if isinstance(model, GeneralModel):
        return *model.covariance(x), 1.0
    u = as_model(model).to_cube(x)
    if not 1 <= len(u) <= MAX_POINTS:
        raise ValueError(f"a joint covariance needs between 1 and {MAX_POINTS} rows in x, got {len(u)}")
    with single_thread():
        mean, covariance = model.posterior.joint(u[None])
    return model.y_offset + model.y_scale * mean[0], covariance[0], model.y_scale
