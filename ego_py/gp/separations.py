"""Distances between samples along each variable, computed once for every likelihood on those samples."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.linalg.blas import dsymm
from scipy.spatial.distance import pdist, squareform

from ego_py.arrays import Array

# A table with more entries than this (160 MB) is not kept: its rows are recomputed one at a time.
_MOST_KEPT = 20_000_000


class Separations:
    """The distances between samples, kept so that a fit can try many values of theta quickly.

    They are `|u_ik - u_jk| ** power` for each variable k and each pair i < j, in the order of `pdist`.

    Several outputs and correlations on the same (n, d) points `u` can share one instance.
    """

    def __init__(self, u: Array) -> None:
        self.u = u
        n, d = u.shape
        index = np.arange(n)
        self.upper = index[:, None] < index
        """(n, n) mask that picks the pairs out of a matrix."""
        self.count = n * (n - 1) // 2
        self._kept = self.count * d <= _MOST_KEPT
        self._tables: dict[float, Array] = {}

    def weighted_sum(self, theta: Array, power: float) -> Array:
        """(pairs,) sum over the variables, weighted by theta."""
        if self._kept:
            return theta @ self._table(power)
        if power == 2:
            return pdist(self.u * np.sqrt(theta), "sqeuclidean")
        total = np.zeros(self.count)
        for weight, row in zip(theta, self.rows(power), strict=True):
            total += weight * row
        return total

    def sum_over_pairs(self, weights: Array, power: float) -> Array:
        """(d,) sum over the pairs, weighted by the (pairs,) weights."""
        if self._kept:
            return self._table(power) @ weights
        if power == 2:
            matrix, u = squareform(weights), self.u - self.u.mean(axis=0)
            return matrix.sum(axis=1) @ u**2 - (u * (matrix @ u)).sum(axis=0)
        return np.array([row @ weights for row in self.rows(power)])

    def times(self, weights: Array, vector: Array, power: float) -> Array:
        """(n, d) column k is `Σ_j weights_ij |u_ik - u_jk| ** power vector_j`, for (pairs,) weights."""
        if power != 2:
            return np.hstack([self.product(weights * row, vector[:, None]) for row in self.rows(power)])
        # With (a - b)² = a² - 2ab + b², one matrix product serves every variable.
        d, powers = self.u.shape[1], self._powers
        sums = self.product(weights, vector[:, None] * powers)
        return np.asarray(powers[:, :d] * sums[:, -1:] - 2 * powers[:, d:-1] * sums[:, d:-1] + sums[:, :d])

    def product(self, pairs: Array, columns: Array) -> Array:
        """The symmetric matrix with these pairs and a diagonal of 0, times (n, k) columns."""
        matrix = np.zeros(self.upper.shape)
        matrix[self.upper] = pairs
        return dsymm(1.0, matrix.T, columns, lower=1)

    @cached_property
    def _powers(self) -> Array:
        u = self.u - self.u.mean(axis=0)
        return np.asfortranarray(np.column_stack([u**2, u, np.ones(len(u))]))

    def rows(self, power: float) -> Iterator[Array]:
        """(pairs,) separations along each variable in turn."""
        return iter(self._table(power)) if self._kept else self._compute_rows(power)

    def _compute_rows(self, power: float) -> Iterator[Array]:
        for column in self.u.T:
            yield np.abs((column[:, None] - column)[self.upper]) ** power

    def _table(self, power: float) -> Array:
        if power not in self._tables:
            table = np.empty((self.u.shape[1], self.count))
            for k, row in enumerate(self._compute_rows(power)):
                table[k] = row
            self._tables[power] = table
        return self._tables[power]
