"""The kernels of the default method's model. Coordinates are centred on 0, and span about 1."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.linalg.lapack import dsyev
from scipy.spatial.distance import cdist

from ego_py.arrays import Array
from ego_py.gp.correlations import MATERN52, Radial
from ego_py.gp.inputs import Points
from ego_py.gp.terms import Derivatives, Term, TrainingSet

# In the quadratic trend, the weight of the term that curves all variables alike, against 1 for the others.
_ISOTROPIC = 2.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Stationary(Term):
    """A correlation of the squared distance s = Σ_k theta_k (x_k - x'_k)², with parameters ln theta.

    With few samples, free parameters fit accidents. So the prior ties them to their mean, by a Student's t
    whose heavy tails let go when the data insist.
    """

    name: str = "metric"
    correlation: Radial = MATERN52
    typical_theta: float = 6.0
    """Summed over the variables."""
    prior_sd: float = 2.0
    """Of the mean of ln theta."""
    spread_sd: float = 0.6
    spread_freedom: float = 3.0

    def initial(self, d: int) -> Array:
        return np.full(d, self._typical(d))

    @property
    def stretch(self) -> Array:
        """(d, d) such that s = |(x - x') stretch|²."""
        return np.diag(np.exp(self.parameters / 2))

    def between(self, a: Points, b: Points) -> Array:
        return self.correlation.value(cdist(self._stretched(a), self._stretched(b), "sqeuclidean"))

    def diagonal(self, a: Points) -> float:
        return 1.0

    def with_gradient(self, a: Points) -> tuple[Array, Array]:
        offsets = a.shared(_offsets)
        half_slopes = self._times_metric(offsets)
        value, descent = self.correlation.value_and_descent(
            np.abs(np.einsum("ij,ij->i", half_slopes, offsets))
        )
        half_slopes *= -2 * descent[:, None]
        return value, half_slopes

    def on_samples(self, samples: TrainingSet) -> tuple[Array, Derivatives]:
        x = samples.points.x
        stretched = self._stretched(samples.points)
        matrix, descent = self.correlation.value_and_descent(cdist(stretched, stretched, "sqeuclidean"))

        def derivatives(weights: Array, precision: Array) -> tuple[Array, Array]:
            # With s = Σ_ab M_ab Δ_a Δ_b, dR/dM_ab = -descent Δ_a Δ_b. The sums over pairs of samples are
            # multiplied out, to avoid a (d, d, n, n) array.
            (a, b), chain = self._metric_derivative()
            between = descent.copy()
            between.flat[:: len(x) + 1] = 0
            weighted, x_a, x_b = between * weights, x[:, a], x[:, b]
            products, sums = x_a * x_b, weighted @ x
            rows = x_a * sums[:, b] + x_b * sums[:, a] - weighted @ products
            rows -= products * weighted.sum(axis=1)[:, None]
            between *= precision
            traces = 2 * ((x_a * (between @ x)[:, b]).sum(axis=0) - between.sum(axis=1) @ products)
            return chain @ rows.T, chain @ traces

        return matrix, derivatives

    def log_prior(self, samples: TrainingSet, sigma2: float) -> float:
        excess, spread = self._deviations(samples.points.x.shape[1])
        scale = self.spread_freedom * self.spread_sd**2
        tails = sum([math.log1p(value * value / scale) for value in spread])
        return -0.5 * ((self.spread_freedom + 1) * tails + (excess / self.prior_sd) ** 2)

    def prior_slopes(self, samples: TrainingSet, sigma2: float) -> tuple[Array, Array]:
        excess, spread = self._deviations(samples.points.x.shape[1])
        d, centring = len(spread), _centring(len(spread))
        stiffness = centring * (
            (self.spread_freedom + 1) / (self.spread_freedom * self.spread_sd**2 + np.square(spread))
        )
        gradient = -(stiffness @ spread) - excess / (self.prior_sd**2 * d)
        return gradient, stiffness @ centring + 1 / (self.prior_sd * d) ** 2

    def _typical(self, d: int) -> float:
        return math.log(self.typical_theta / d)

    def _deviations(self, d: int) -> tuple[float, list[float]]:
        """Of the mean of ln theta from its typical value, and of each from that mean."""
        log_theta = self.parameters[:d].tolist()
        mean = sum(log_theta) / d
        return mean - self._typical(d), [value - mean for value in log_theta]

    def _stretched(self, a: Points) -> Array:
        return a.x * np.exp(self.parameters / 2)

    def _times_metric(self, offsets: Array) -> Array:
        return offsets * np.exp(self.parameters)

    def _metric_derivative(self) -> tuple[Any, Array]:
        """The rows and columns of the entries of M that can change, and d(entries)/d(parameters)."""
        return (slice(None), slice(None)), np.diag(np.exp(self.parameters))


@dataclass(frozen=True, eq=False, kw_only=True)
class Rotated(Stationary):
    """s = Δᵀ exp(S) Δ, for valleys that do not run along the axes.

    The parameters are the diagonal of the symmetric S, then its upper triangle, which the prior ties to 0.
    """

    rotation_sd: float = 0.5
    rotation_freedom: float = 2.0
    cost_of_each_pair: float = 0.5

    def initial(self, d: int) -> Array:
        return np.append(super().initial(d), np.zeros(d * (d - 1) // 2))

    @property
    def stretch(self) -> Array:
        return self._eigen[2]

    def log_prior(self, samples: TrainingSet, sigma2: float) -> float:
        pairs = self.parameters[len(self.stretch) :]
        tails = math.log1p(pairs @ pairs / (self.rotation_freedom * self.rotation_sd**2))
        cost = (self.rotation_freedom + len(pairs)) / 2 * tails + self.cost_of_each_pair * len(pairs)
        return super().log_prior(samples, sigma2) - cost

    def prior_slopes(self, samples: TrainingSet, sigma2: float) -> tuple[Array, Array]:
        d, freedom = len(self.stretch), self.rotation_freedom
        pairs = self.parameters[d:]
        stiffness = (freedom + len(pairs)) / (freedom * self.rotation_sd**2 + pairs @ pairs)
        gradient, curvature = -stiffness * self.parameters, stiffness * np.eye(len(self.parameters))
        gradient[:d], curvature[:d, :d] = super().prior_slopes(samples, sigma2)
        return gradient, curvature

    @cached_property
    def _eigen(self) -> tuple[Array, Array, Array]:
        """The eigenvalues and eigenvectors of S, and the stretch."""
        d = math.isqrt(2 * len(self.parameters))
        logarithm = np.zeros((d, d))
        logarithm[_entries(d)[::-1]] = self.parameters
        rates, axes, _ = dsyev(logarithm, lower=1)
        rates = np.minimum(np.maximum(rates, -25), 20)
        return rates, axes, axes * np.exp(rates / 2)

    def _stretched(self, a: Points) -> Array:
        return a.x @ self.stretch

    def _times_metric(self, offsets: Array) -> Array:
        return offsets @ self.stretch @ self.stretch.T

    def _metric_derivative(self) -> tuple[Any, Array]:
        """The derivative of exp(S) comes from divided differences of its eigenvalues."""
        rates, axes, _ = self._eigen
        a, b = _entries(len(rates))
        half = np.abs(rates[:, None] - rates) / 2 + 1e-12
        divided = np.exp((rates[:, None] + rates) / 2) * np.sinh(half) / half
        turned = axes[a][:, :, None] * axes[b][:, None, :]
        turned = (turned + turned.swapaxes(1, 2)).reshape(len(a), -1)
        turned[: len(rates)] /= 2
        return (a, b), (turned * divided.ravel()) @ turned.T


@dataclass(frozen=True, eq=False, kw_only=True)
class Additive(Stationary):
    """The mean of one correlation for each variable, for variables that act separately."""

    typical_theta: float = 12.0
    """Of each variable."""

    def between(self, a: Points, b: Points) -> Array:
        total = np.zeros((len(a.x), len(b.x)))
        for column_a, column_b in zip(self._stretched(a).T, self._stretched(b).T, strict=True):
            total += self.correlation.value((column_a[:, None] - column_b) ** 2)
        return total / len(self.parameters)

    def with_gradient(self, a: Points) -> tuple[Array, Array]:
        offsets, d = a.shared(_offsets), len(self.parameters)
        half_slopes = self._times_metric(offsets)
        value, descent = self.correlation.value_and_descent(half_slopes * offsets)
        return value.sum(axis=1) / d, half_slopes * descent * (-2 / d)

    def on_samples(self, samples: TrainingSet) -> tuple[Array, Derivatives]:
        def derivatives(weights: Array, precision: Array) -> tuple[Array, Array]:
            # These (d, n, n) tables are too large to keep for a model that only predicts.
            columns = self._stretched(samples.points).T
            squares = (columns[:, :, None] - columns[:, None]) ** 2
            slopes, d = self.correlation.value_and_descent(squares.copy())[1] * squares, len(columns)
            rows = slopes @ weights if weights.ndim == 1 else (slopes * weights).sum(axis=2)
            return rows / -d, slopes.reshape(d, -1) @ precision.ravel() / -d

        return self.between(samples.points, samples.points), derivatives

    def _typical(self, d: int) -> float:
        return math.log(self.typical_theta)


@dataclass(frozen=True, eq=False, kw_only=True)
class QuadraticTrend(Term):
    """A trend with random coefficients. It finds the funnel under ripples, and keeps away from corners.

    k = variance (slope_weight² x·x' + q·q' + 4 Σq Σq'), where q = x² - 1/12 has mean 0 over the cube.
    """

    name: str = "trend"
    limits: tuple[float, float] = (-12.0, 16.0)
    slope_weight: float = 1.0

    def between(self, a: Points, b: Points) -> Array:
        return self.variance * a.shared(_trend_products, b, self.slope_weight)

    def diagonal(self, a: Points) -> Array:
        terms = a.shared(_trend_terms, self.slope_weight)
        return self.variance * np.einsum("ij,ij->i", terms, terms)

    def with_gradient(self, a: Points) -> tuple[Array, Array]:
        (value, gradient), variance = a.shared(_trend_with_gradient, self.slope_weight), self.variance
        return variance * value, variance * gradient


def _offsets(a: Points) -> Array:
    return a.x[-1] - a.x


def _trend_terms(a: Points, slope_weight: float) -> Array:
    squares = a.x * a.x - 1 / 12
    isotropic = _ISOTROPIC * squares.sum(axis=1, keepdims=True)
    return np.concatenate([slope_weight * a.x, squares, isotropic], axis=1)


def _trend_products(a: Points, b: Points, slope_weight: float) -> Array:
    return a.shared(_trend_terms, slope_weight) @ b.shared(_trend_terms, slope_weight).T


def _trend_with_gradient(a: Points, slope_weight: float) -> tuple[Array, Array]:
    x, squares = a.x, a.x * a.x - 1 / 12
    slopes = slope_weight**2 * x
    weights = squares + _ISOTROPIC**2 * squares.sum(axis=1, keepdims=True)
    return slopes @ x[-1] + weights @ squares[-1], slopes + weights * (2 * x[-1])


@cache
def _entries(d: int) -> tuple[Any, Any]:
    """Row and column in S of each parameter."""
    rows, columns = np.triu_indices(d, 1)
    return np.append(np.arange(d), rows), np.append(np.arange(d), columns)


@cache
def _centring(d: int) -> Array:
    return np.eye(d) - 1 / d
