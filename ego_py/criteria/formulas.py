"""Criteria of one normal output, element by element. `mean`, `sd` and `f_min` broadcast; nothing is checked.

Each takes its exact limit at sd = 0. The write-up instead cuts off at an absolute sd of 1e-6, and floors
a constraint's variance at 1e-10, which makes its results depend on units.
"""

import math

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtr

from ego_py.arrays import Array

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
# As good as infinite, yet its square is a float.
_MOST_DEVIATIONS = 1e100
# From here on 1 - z·Mills(z) has lost more digits to cancellation than its series leaves out.
_SERIES_FROM = 200.0


def ei(mean: Array, sd: Array, f_min: Array | float) -> Array:
    """Score a prediction by its expected improvement on the best value, `f_min`.

    It is E[max(0, f_min - Y)] for each element, where Y is normal with this `mean` and `sd` (Jones, Schonlau
    and Welch 1998).
    """
    return ei_with_slopes(mean, sd, f_min)[0]


def ei_with_slopes(mean: Array, sd: Array, f_min: Array | float) -> tuple[Array, Array, Array]:
    """Work out `ei` for a search that follows gradients.

    Returns its value, and its derivatives in `mean` and in `sd`.
    """
    # The write-up has mean - f_min here, which rewards larger values.
    gain = f_min - mean
    z = _deviations(gain, sd)
    probability, density = ndtr(z), np.exp(_log_density(z))
    return np.maximum(gain * probability + sd * density, 0), -probability, density


def log_ei(mean: Array, sd: Array, f_min: Array | float) -> Array:
    """Score a prediction by the logarithm of `ei`, which still ranks points where `ei` rounds to 0.

    It is -inf only where sd = 0 (Ament et al. 2023).
    """
    return log_ei_with_slopes(mean, sd, f_min)[0]


def log_ei_with_slopes(mean: Array, sd: Array, f_min: Array | float) -> tuple[Array, Array, Array]:
    """Work out `log_ei` for a search that follows gradients.

    Returns its value, and its derivatives in `mean` and in `sd`. Those are 0 where the value is -inf.
    """
    gain = f_min - mean
    z = _deviations(gain, sd)
    distance, log_density = np.abs(z), _log_density(z)
    density, mills = np.exp(log_density), _mills_ratio(distance)
    tail = 1 - distance * mills
    if (beyond := distance >= _SERIES_FROM).any():
        far = np.maximum(distance, _SERIES_FROM) ** -2
        tail = np.where(beyond, far * (1 - far * (3 - 15 * far)), tail)
    # EI = max(gain, 0) + sd·φ·tail. Without a gain φ may underflow, so it stays outside as a logarithm.
    gaining = gain > 0
    core = np.where(gaining, gain + sd * density * tail, sd * tail)
    with np.errstate(divide="ignore", over="ignore"):
        value = np.log(core) + np.where(gaining, 0, log_density)
        core = np.where(core > 0, core, np.inf)
        return (
            value,
            np.where(gaining, density * mills - 1, -mills) / core,
            np.where(gaining, density, 1) / core,
        )


def probability_of_improvement(mean: Array, sd: Array, f_min: Array | float) -> Array:
    """Score a prediction by its chance of falling below the best value, `f_min` (Kushner 1964)."""
    return ndtr(-_deviations(mean - f_min, sd))


def wb2(mean: Array, sd: Array, f_min: Array | float) -> Array:
    """Score a prediction by `ei` minus the mean, for a search that stays nearer to the best points.

    Unlike `ei`, it is never flat (Watson and Barnes 1995; Sasena 2002).
    """
    return ei(mean, sd, f_min) - mean


def lcb(mean: Array, sd: Array, kappa: float) -> Array:
    """Score a prediction optimistically, by its lower confidence bound.

    It is -(mean - kappa·sd), so that larger is better. A larger `kappa` explores more.
    """
    return kappa * sd - mean


def pof(mean: Array, sd: Array) -> Array:
    """Score the prediction of a constraint by the probability that it is met.

    It is P(G <= 0) for each element; multiply over a point's constraints.
    """
    return ndtr(_deviations(-mean, sd))


def log_pof(mean: Array, sd: Array) -> Array:
    """Work out the logarithm of `pof`, to add to `log_ei`. It is always finite."""
    return log_ndtr(_deviations(-mean, sd))


def log_pof_with_slopes(mean: Array, sd: Array) -> tuple[Array, Array, Array]:
    """Work out `log_pof` for a search that follows gradients.

    Returns its value, and its derivatives in `mean` and in `sd`. Those are 0 where sd = 0.
    """
    z = _deviations(-mean, sd)
    with np.errstate(divide="ignore", over="ignore"):
        mean_slope = -1 / (_mills_ratio(-z) * np.where(sd > 0, sd, np.inf))
        return log_ndtr(z), mean_slope, z * mean_slope


def _deviations(margin: Array, sd: Array) -> Array:
    """margin / sd, kept finite. 0 / 0 counts as positive: a constraint known to be exactly 0 is met."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        # fmin, unlike minimum, replaces NaN.
        return np.maximum(np.fmin(margin / sd, _MOST_DEVIATIONS), -_MOST_DEVIATIONS)


def _log_density(z: Array) -> Array:
    return -0.5 * z * z - _LOG_ROOT_TWO_PI


def _mills_ratio(z: Array) -> Array:
    """Φ(-z) / φ(z)"""
    return math.sqrt(math.pi / 2) * erfcx(z * math.sqrt(0.5))
