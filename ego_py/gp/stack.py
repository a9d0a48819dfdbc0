"""The posteriors of several outputs, stacked so that one set of array operations predicts them all."""

from collections.abc import Sequence

import numpy as np

from ego_py.arrays import Array
from ego_py.gp.inputs import Points
from ego_py.gp.posterior import unexplained
from ego_py.gp.process import Process

# The variance is a difference of numbers near the prior's, and below this share of it is rounding error.
_LEAST_SHARE = 1e-15
# A believed point has this share of the prior's variance as noise, without which the factor would blow up.
_BELIEF_NUGGET = 1e-11
# In widths of the input transform. A local model knows nothing of what lies further out.
_FURTHEST_BELIEVED = 2.0
# Points are taken in pieces of about this many covariances, which bounds the memory for many outputs.
_PIECE_ENTRIES = 4_000_000


class Stack:
    """Predicts z, without noise. Private arrays have the k outputs as their first axis.

    Outputs with fewer samples than the others are padded with samples of weight 0.
    """

    def __init__(self, processes: Sequence[Process]) -> None:
        self.processes, self.believed = processes, 0
        # Outputs with the same samples and coordinates share what their kernels work out from them.
        keys = [(p.transform, p.log_inputs) for p in processes]
        self._inputs = list(dict.fromkeys(keys))
        self._pairs = [
            (p.covariance, self._inputs.index(key)) for p, key in zip(processes, keys, strict=True)
        ]
        k, n = len(processes), max(len(p.z) for p in processes)
        self._samples = [transform.samples(log_inputs) for transform, log_inputs in self._inputs]
        self._samples = [s if len(s.x) == n else s.padded(n) for s in self._samples]
        self._whitener, (self._q, self._weights) = np.zeros((k, n, n)), np.zeros((2, k, n, 1))
        for j, process in enumerate(processes):
            posterior, own = process.posterior, slice(len(process.z))
            self._whitener[j, own, own] = posterior.whitener
            self._q[j, own], self._weights[j, own, 0] = posterior.trend_q, posterior.weights
        numbers = [[p.posterior.beta[0], p.sigma2, p.posterior.trend_g_inverse[0, 0]] for p in processes]
        self._beta, self._sigma2, self._g_inverse = np.array(numbers).T[:, :, None]

    def predict(self, u: Array) -> tuple[Array, Array]:
        """(m, k) mean and standard deviation."""
        pieces = np.array_split(u, 1 + len(u) * self._weights.size // _PIECE_ENTRIES)
        mean, share = np.concatenate(
            [self._condition(*self._covariances(self._points(piece)))[:2] for piece in pieces], axis=2
        )
        return mean.T, np.sqrt(self._sigma2 * share).T

    def predict_with_gradients(self, u: Array) -> tuple[Array, Array, Array, Array]:
        """At one point: (k,) mean and standard deviation, and their (k, d) gradients."""
        placed = [transform.coordinates(u[None], log_inputs) for transform, log_inputs in self._inputs]
        # With the point after the samples, one call of a kernel gives both r and the prior variance.
        points = [Points(np.concatenate([s.x, x])) for s, (x, _) in zip(self._samples, placed, strict=True)]
        r, slopes = map(
            np.array, zip(*[kernel.with_gradient(points[i]) for kernel, i in self._pairs], strict=True)
        )
        mean, share, explained, trend_error = self._condition(r[:, None, :-1], r[:, -1:])
        sd = np.sqrt(self._sigma2 * share)
        # d mean = w·dr, and ½ d share = ½ d prior - lambda·dr, where lambda are the kriging weights.
        minus_lambda = (trend_error * self._q.swapaxes(1, 2) - explained) @ self._whitener
        gradients = np.concatenate([self._weights.swapaxes(1, 2), minus_lambda], axis=1) @ slopes[:, :-1]
        gradients[:, 1] += slopes[:, -1]
        for gradient, (_, i) in zip(gradients, self._pairs, strict=True):
            gradient *= placed[i][1]
        gradients = gradients @ self.processes[0].transform.to_cube
        return mean[:, 0], sd[:, 0], gradients[:, 0], gradients[:, 1] * (self._sigma2 / sd)

    def covariance(self, u: Array, v: Array) -> Array:
        """(k, m, m') between the predictions at the rows of u and those at the rows of v."""
        a, b = self._points(u), self._points(v)
        prior = np.array([kernel.between(a[i], b[i]) for kernel, i in self._pairs])
        (explained_a, trend_a), (explained_b, trend_b) = (
            self._condition(*self._covariances(points))[2:] for points in (a, b)
        )
        share = prior - explained_a @ explained_b.swapaxes(1, 2) + trend_a @ trend_b.swapaxes(1, 2)
        return np.asarray(self._sigma2[:, :, None] * share)

    def believe(self, u: Array) -> None:
        """Take the point as known to be at its predicted mean: means stay, and variances shrink near it."""
        self.believed += 1
        points = self._points(u[None])
        if max(np.abs(point.x).max() for point in points) > _FURTHEST_BELIEVED:
            return
        r, prior = self._covariances(points)
        _, _, explained, trend_error = self._condition(r, prior)
        # L gains the row (explained, pivot). Where only rounding error is left there is nothing to learn,
        # and an infinite pivot adds a row of zeros to L⁻¹.
        unknown = prior - (explained**2).sum(axis=2)
        pivot = np.sqrt(np.where(unknown > 0, unknown + _BELIEF_NUGGET * prior, np.inf))[:, :, None]
        row = np.concatenate([-explained @ self._whitener, np.ones_like(pivot)], axis=2) / pivot
        self._whitener = np.concatenate([np.pad(self._whitener, ((0, 0), (0, 0), (0, 1))), row], axis=1)
        white_ones = np.concatenate([self._q, -trend_error / pivot], axis=1) / self._g_inverse[:, :, None]
        self._g_inverse = 1 / np.linalg.norm(white_ones, axis=1)
        self._q = white_ones * self._g_inverse[:, :, None]
        self._weights = np.concatenate([self._weights, np.zeros_like(pivot)], axis=1)
        self._samples = [s.joined(p) for s, p in zip(self._samples, points, strict=True)]

    def _points(self, u: Array) -> list[Points]:
        return [transform.points(u, log_inputs) for transform, log_inputs in self._inputs]

    def _covariances(self, points: list[Points]) -> tuple[Array, Array]:
        """(k, m, n) r, and the (k, m) prior variances."""
        shape = len(self._pairs), len(points[0].x), len(self._samples[0].x)
        r, prior = np.empty(shape), np.empty(shape[:2])
        for j, (kernel, i) in enumerate(self._pairs):
            r[j], prior[j] = kernel.between(points[i], self._samples[i]), kernel.diagonal(points[i])
        return r, prior

    def _condition(self, r: Array, prior: Array) -> tuple[Array, Array, Array, Array]:
        """`GaussianPosterior.condition` for all outputs, with the variance over sigma2 after the mean."""
        explained = r @ self._whitener.swapaxes(1, 2)
        trend_error = explained @ self._q - self._g_inverse[:, :, None]
        share = np.maximum(unexplained(prior, explained, trend_error), _LEAST_SHARE * prior)
        return self._beta + (r @ self._weights)[:, :, 0], share, explained, trend_error
