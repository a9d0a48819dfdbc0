"""The likelihood of theta and the nugget, in the unit cube. Nothing here checks its arguments."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg.blas import dsyrk, dtrsm
from scipy.linalg.lapack import dpotri

from ego_py.arrays import Array
from ego_py.gp.correlations import GAUSSIAN, Correlation, PairSlopes
from ego_py.gp.posterior import LEAST_SIGMA2, cholesky
from ego_py.gp.separations import Separations
from ego_py.kriging.posterior import Posterior
from ego_py.kriging.trends import trend_basis

Derivatives = Callable[[], tuple[Array, Array]]

_EPS = float(np.finfo(float).eps)


class Likelihood:
    """The likelihood of a kriging model's parameters, for fitting them with a search of your own.

    It works in the unit cube, with beta and sigma2 at their best values. The (n,) values `y` should be
    centred and of order 1.
    """

    def __init__(
        self,
        separations: Separations,
        y: Array,
        correlation: Correlation = GAUSSIAN,
        trend: str = "constant",
        *,
        restricted: bool = False,
    ) -> None:
        self.separations = separations
        self.y = y
        self.correlation = correlation
        self.trend = trend
        self.restricted = restricted and trend != "none"
        self._basis = trend_basis(trend, separations.u)

    def posterior(self, theta: Array, nugget: float) -> Posterior:
        """The model at these parameters. Its `log_likelihood` is the value, without the gradient's cost."""
        return self._condition(self.correlation.of_pairs(self.separations, theta)[0], theta, nugget)

    def value_and_gradient(self, theta: Array, nugget: float) -> tuple[float, Array]:
        """ln L, and its (d + 1,) gradient in ln theta and, last, ln nugget."""
        posterior, derivatives = self.posterior_and_derivatives(theta, nugget)
        return posterior.log_likelihood, derivatives()[0]

    def posterior_and_derivatives(self, theta: Array, nugget: float) -> tuple[Posterior, Derivatives]:
        """The model, and a function for the gradient of its ln L and the information, which cost more."""
        pairs, slopes = self.correlation.of_pairs(self.separations, theta)
        posterior = self._condition(pairs, theta, nugget)
        return posterior, partial(self._derivatives, posterior, slopes)

    def _derivatives(self, posterior: Posterior, slopes: PairSlopes) -> tuple[Array, Array]:
        """The gradient, and for minus the Hessian the average information of Gilmour et al. (1995)."""
        factor, q = posterior.factor, posterior.trend_q
        # d ln L = -½ trace(W dR) with W = R⁻¹ - V Vᵀ. V holds a = weights / sigma and, if restricted, L⁻ᵀQ.
        a = posterior.weights / math.sqrt(max(posterior.sigma2, LEAST_SIGMA2))
        v = np.column_stack([a, dtrsm(1.0, factor, q, lower=1, trans_a=1)]) if self.restricted else a[:, None]
        w = dsyrk(-1.0, v, beta=1.0, c=dpotri(factor, lower=1)[0], lower=1, overwrite_c=1)
        gradient, moved = np.empty(len(posterior.theta) + 1), np.empty((len(posterior.theta) + 1, len(a))).T
        gradient[:-1], moved[:, :-1] = slopes(w.T[self.separations.upper], a)
        gradient[-1] = 0.5 * posterior.nugget * sum(w.diagonal().tolist())
        moved[:, -1] = posterior.nugget * a
        # The columns dR_k a are whitened, less what a change of beta or of sigma2 would take up.
        along_sigma = a.dot(moved)
        white = dtrsm(1.0, factor, moved, lower=1, overwrite_b=1)
        white -= q.dot(q.T.dot(white))
        return -gradient, 0.5 * (white.T.dot(white) - along_sigma[:, None] * (along_sigma / len(a)))

    def _condition(self, pairs: Array, theta: Array, nugget: float) -> Posterior:
        factor, nugget = self._factorise(pairs, nugget)
        model = {"u": self.separations.u, "correlation": self.correlation, "trend": self.trend}
        return Posterior.solve(
            factor, self._basis, self.y, restricted=self.restricted, theta=theta, nugget=nugget, **model
        )

    def _factorise(self, pairs: Array, nugget: float) -> tuple[Array, float]:
        """L and the nugget that allowed it. One above n always does, since R is then diagonally dominant."""
        n = len(self.y)
        while True:
            matrix = np.zeros((n, n))
            matrix[self.separations.upper] = pairs
            matrix.ravel()[:: n + 1] = 1 + nugget
            if (factor := cholesky(matrix)) is not None:
                return factor, nugget
            if not nugget <= n:
                raise np.linalg.LinAlgError("the correlations between the samples are not finite")
            nugget = max(10 * nugget, _EPS)
