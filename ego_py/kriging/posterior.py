"""The process conditioned on its samples, in the unit cube. Nothing here checks its arguments."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dtrsm

from ego_py.arrays import Array
from ego_py.gp.correlations import Correlation
from ego_py.gp.posterior import GaussianPosterior, unexplained
from ego_py.kriging.trends import trend_basis, trend_gradient

# Query points are taken in pieces of about this many correlations, which bounds memory and stays in cache.
_PIECE_ENTRIES = 60_000
# With fewer rows than this, reading the factor costs more than the solve.
_LEAST_PIECE_ROWS = 256


@dataclass(frozen=True, eq=False)
class Posterior(GaussianPosterior):
    """A kriging model in the unit cube, which gives a criterion its predictions and their gradients.

    `Likelihood.posterior` makes it. Its variances are those of the process, without noise.
    """

    u: Array
    correlation: Correlation
    trend: str
    theta: Array
    nugget: float
    """The one used, which is above the one asked for when R could not be factorised."""

    def mean(self, u: Array) -> Array:
        """(m,) mean at the (m, d) points."""
        mean = np.empty(len(u))
        for rows in self.pieces(len(u)):
            r = self.correlation.between(u[rows], self.u, self.theta)
            mean[rows] = trend_basis(self.trend, u[rows]) @ self.beta + r @ self.weights
        return mean

    def predict(self, u: Array) -> tuple[Array, Array]:
        """(m,) mean and variance."""
        mean, variance = np.empty(len(u)), np.empty(len(u))
        for rows in self.pieces(len(u)):
            r = self.correlation.between(u[rows], self.u, self.theta)
            mean[rows], explained, trend_error = self.condition(r, trend_basis(self.trend, u[rows]))
            variance[rows] = self._variance(explained, trend_error)
        return mean, variance

    def predict_with_gradients(self, u: Array) -> tuple[Array, Array, Array, Array]:
        """(m,) mean and variance, and their (m, d) gradients in u. For a few points: one piece."""
        r, pullback = self.correlation.between_with_pullback(u, self.u, self.theta)
        mean, explained, trend_error = self.condition(r.copy(), trend_basis(self.trend, u))
        sample_weights = dtrsm(
            1.0, self.factor, (trend_error @ self.trend_q.T - explained).T, lower=1, trans_a=1
        )
        mean_gradient = pullback(self.weights) + trend_gradient(self.trend, u, self.beta)
        half_gradient = pullback(sample_weights.T)
        half_gradient -= trend_gradient(self.trend, u, trend_error @ self.trend_g_inverse.T)
        return mean, self._variance(explained, trend_error), mean_gradient, 2 * self.sigma2 * half_gradient

    def mean_with_gradient(self, u: Array) -> tuple[Array, Array]:
        """(m,) mean and its (m, d) gradient in u, with no triangular solve."""
        mean, gradient = np.empty(len(u)), np.empty(u.shape)
        for rows in self.pieces(len(u)):
            r, pullback = self.correlation.between_with_pullback(u[rows], self.u, self.theta)
            mean[rows] = trend_basis(self.trend, u[rows]) @ self.beta + r @ self.weights
            gradient[rows] = pullback(self.weights) + trend_gradient(self.trend, u[rows], self.beta)
        return mean, gradient

    def joint(self, batches: Array) -> tuple[Array, Array]:
        """(m, q) means and (m, q, q) covariances within each of the (m, q, d) batches."""
        m, q, d = batches.shape
        u = batches.reshape(m * q, d)
        r = self.correlation.between(u, self.u, self.theta)
        mean, explained, trend_error = self.condition(r, trend_basis(self.trend, u))
        explained = explained.reshape(m, q, len(self.u))
        trend_error = trend_error.reshape(m, q, len(self.beta))
        covariance = self.prior_correlations(batches) - explained @ explained.swapaxes(1, 2)
        covariance += trend_error @ trend_error.swapaxes(1, 2)
        diagonal = np.arange(q)
        covariance[:, diagonal, diagonal] = np.maximum(covariance[:, diagonal, diagonal], 0)
        return mean.reshape(m, q), self.sigma2 * covariance

    def prior_correlations(self, batches: Array) -> Array:
        """(m, q, q) correlations within each of the (m, q, d) batches, before any sample is known."""
        m, q, d = batches.shape
        if m == 1:
            return self.correlation.between(batches[0], batches[0], self.theta)[None]
        gaps = (batches[:, :, None] - batches[:, None]).reshape(m * q * q, d)
        return self.correlation.between(np.zeros((1, d)), gaps, self.theta).reshape(m, q, q)

    def pieces(self, m: int) -> Iterator[slice]:
        """Slices that cut m query points into pieces of bounded memory."""
        size = max(_LEAST_PIECE_ROWS, _PIECE_ENTRIES // len(self.u))
        return (slice(start, start + size) for start in range(0, m, size))

    def _variance(self, explained: Array, trend_error: Array) -> Array:
        return self.sigma2 * np.maximum(unexplained(1.0, explained, trend_error), 0)
