"""Correlation functions, with their derivatives in theta and in the query point.

Derivatives come as a *pullback*: a function that takes a weight for each correlation and returns the
gradient of the weighted sum. No (n, n, d) or (m, n, d) array is ever formed.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ego_py.arrays import Array
from ego_py.gp.separations import Separations

Pullback = Callable[[Array], Array]
PairSlopes = Callable[[Array, Array], tuple[Array, Array]]
Profile = Callable[[Array], tuple[Array, Array]]

# exp(-100) is 0 for every purpose here. Smaller values multiply into subnormal numbers inside LAPACK,
# which are many times slower.
_MOST_DECAY = 100.0


@dataclass(frozen=True)
class Correlation(ABC):
    """The rule by which a kriging model relates the values at two points to their distance.

    It depends only on `theta_k |u_k - v_k| ** power` for each variable k.
    """

    name: str
    power: float

    @abstractmethod
    def of_pairs(self, separations: Separations, theta: Array) -> tuple[Array, PairSlopes]:
        """(pairs,) correlations, and a function for their derivatives dR_k in ln theta_k.

        From (pairs,) weights, which it may overwrite, and an (n,) vector v, it gives the (d,) gradient of the
        weighted sum and the (n, d) columns dR_k v.
        """

    @abstractmethod
    def between(self, a: Array, b: Array, theta: Array) -> Array:
        """(m, n) correlations between the rows of a and of b."""

    @abstractmethod
    def between_with_pullback(self, a: Array, b: Array, theta: Array) -> tuple[Array, Pullback]:
        """`between`, and its pullback from (m, n) or (n,) weights to the (m, d) gradient in a."""


@dataclass(frozen=True)
class Radial(Correlation):
    """A function of the one number s = Σ_k theta_k |u_k - v_k| ** power."""

    value: Callable[[Array], Array]
    """The correlation at s, which it may overwrite."""
    value_and_descent: Profile
    """The correlation and minus its derivative in s, which it may overwrite."""

    def of_pairs(self, separations: Separations, theta: Array) -> tuple[Array, PairSlopes]:
        r, descent = self.value_and_descent(separations.weighted_sum(theta, self.power))

        def slopes(weights: Array, vector: Array) -> tuple[Array, Array]:
            weights *= descent
            gradient = separations.sum_over_pairs(weights, self.power)
            return -theta * gradient, -theta * separations.times(descent, vector, self.power)

        return r, slopes

    def between(self, a: Array, b: Array, theta: Array) -> Array:
        return self.value(self._distance(a, b, theta))

    def between_with_pullback(self, a: Array, b: Array, theta: Array) -> tuple[Array, Pullback]:
        r, descent = self.value_and_descent(self._distance(a, b, theta))

        def pullback(weights: Array) -> Array:
            weighted = weights * descent
            if self.power == 2:
                return 2 * theta * (weighted @ b - a * weighted.sum(axis=1)[:, None])
            sums = [(weighted * _signed_power(gap, self.power - 1)).sum(axis=1) for gap in _gaps(a, b)]
            return -self.power * theta * np.column_stack(sums)

        return r, pullback

    def _distance(self, a: Array, b: Array, theta: Array) -> Array:
        if self.power == 2:
            # Differences, not |a|² + |b|² - 2ab: that loses the digits which tell close points apart.
            stretch = np.sqrt(theta)
            return cdist(a * stretch, b * stretch, "sqeuclidean")
        total = np.zeros((len(a), len(b)))
        for weight, gap in zip(theta, _gaps(a, b), strict=True):
            total += weight * np.abs(gap) ** self.power
        return total


@dataclass(frozen=True)
class Compact(Correlation):
    """A product over the variables of a function of xi = theta_k |u_k - v_k| that is 0 from xi = 1 on."""

    value_and_slope: Profile

    def of_pairs(self, separations: Separations, theta: Array) -> tuple[Array, PairSlopes]:
        def reaches() -> Iterator[Array]:
            return (weight * row for weight, row in zip(theta, separations.rows(1), strict=True))

        r = self._product(reaches())

        def slopes(weights: Array, vector: Array) -> tuple[Array, Array]:
            gradient, columns = [], []
            for xi in reaches():
                derivative = r * xi * self._log_slope(xi)
                gradient.append(weights @ derivative)
                columns.append(separations.product(derivative, vector[:, None]))
            return np.array(gradient), np.hstack(columns)

        return r, slopes

    def between(self, a: Array, b: Array, theta: Array) -> Array:
        return self._product(np.abs(gap) for gap in _gaps(a * theta, b * theta))

    def between_with_pullback(self, a: Array, b: Array, theta: Array) -> tuple[Array, Pullback]:
        r = self.between(a, b, theta)

        def pullback(weights: Array) -> Array:
            slopes = (np.sign(gap) * self._log_slope(np.abs(gap)) for gap in _gaps(a * theta, b * theta))
            return theta * np.column_stack([(weights * r * slope).sum(axis=1) for slope in slopes])

        return r, pullback

    def _product(self, reaches: Iterator[Array]) -> Array:
        product = np.ones(1)
        for xi in reaches:
            product = product * self.value_and_slope(np.minimum(xi, 1))[0]
        return product

    def _log_slope(self, xi: Array) -> Array:
        value, slope = self.value_and_slope(np.minimum(xi, 1))
        return np.divide(slope, value, out=np.zeros_like(value), where=value > 0)


def _gaps(a: Array, b: Array) -> Iterator[Array]:
    return (column_a[:, None] - column_b for column_a, column_b in zip(a.T, b.T, strict=True))


def _signed_power(gap: Array, power: float) -> Array:
    # At a sample the rough correlations have a kink; its slope is taken as 0.
    return np.sign(gap) * np.where(gap == 0, 1.0, np.abs(gap)) ** power


def _decay(s: Array) -> Array:
    np.minimum(s, _MOST_DECAY, out=s)
    return np.exp(np.negative(s, out=s), out=s)


def _decay_and_descent(s: Array) -> tuple[Array, Array]:
    r = _decay(s)
    return r, r


def _matern32_and_descent(s: Array) -> tuple[Array, Array]:
    t = np.sqrt(3 * s)
    decay = _decay(t.copy())
    return (1 + t) * decay, 1.5 * decay


def _matern32(s: Array) -> Array:
    return _matern32_and_descent(s)[0]


def _matern52_and_descent(s: Array) -> tuple[Array, Array]:
    # With t = sqrt(5 s) the correlation is (1 + t + t²/3) exp(-t). In place, since this is the inner loop.
    s *= 5
    t = np.sqrt(s)
    descent = t + 1
    decay = _decay(t)
    s /= 3
    s += descent
    s *= decay
    descent *= decay
    descent *= 5 / 6
    return s, descent


def _matern52(s: Array) -> Array:
    return _matern52_and_descent(s)[0]


# The next four are defined in Lophaven, Nielsen and Søndergaard (2002), the DACE manual, table 2.1.
def _linear(xi: Array) -> tuple[Array, Array]:
    return 1 - xi, np.full_like(xi, -1.0)


def _spherical(xi: Array) -> tuple[Array, Array]:
    return (1 - xi) ** 2 * (1 + xi / 2), 1.5 * (xi**2 - 1)


def _cubic(xi: Array) -> tuple[Array, Array]:
    return (1 - xi) ** 2 * (1 + 2 * xi), 6 * xi * (xi - 1)


def _spline(xi: Array) -> tuple[Array, Array]:
    near, rest = xi <= 0.2, 1 - xi
    value = np.where(near, 1 + 15 * xi**2 * (2 * xi - 1), 1.25 * rest**2 * rest)
    return value, np.where(near, 30 * xi * (3 * xi - 1), -3.75 * rest**2)


GAUSSIAN = Radial("gaussian", 2, _decay, _decay_and_descent)
MATERN32 = Radial("matern32", 2, _matern32, _matern32_and_descent)
MATERN52 = Radial("matern52", 2, _matern52, _matern52_and_descent)

CORRELATIONS: dict[str, Correlation] = {
    correlation.name: correlation
    for correlation in (
        GAUSSIAN,
        MATERN32,
        MATERN52,
        Radial("power_exponential", 1.9, _decay, _decay_and_descent),
        Radial("exponential", 1, _decay, _decay_and_descent),
        Compact("linear", 1, _linear),
        Compact("spherical", 1, _spherical),
        Compact("cubic", 1, _cubic),
        Compact("spline", 1, _spline),
    )
}
