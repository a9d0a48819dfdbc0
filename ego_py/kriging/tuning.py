"""Maximum likelihood: the search for theta and, under noise, the nugget.

The likelihood often has several maxima, among them one at a small theta where the nugget acts as noise. So
fixed points are ranked by value, which is cheap, and Newton's method climbs from the best few and theta = 1.
MATLAB twin, step for step: ``matlab_ref/core/private/most_likely.m``.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from ego_py.arrays import Array
from ego_py.gp.separations import Separations
from ego_py.kriging.likelihood import Derivatives, Likelihood
from ego_py.kriging.trends import trend_size
from ego_py.space.designs import kronecker_sequence

# A fitted nugget is the ratio of the noise's variance to sigma2.
NOISE_BOUNDS = (1e-8, 1e2)
NOISE_START = 1e-2

# Where starts lie between the bounds of ln theta. By default the isotropic ones run from 0.01 to 1000, and
# the scattered ones from 0.06 to 60: further out the likelihood is too flat to climb.
_ISOTROPIC = np.linspace(1 / 6, 1, 6)[:, None]
_SCATTERED_FROM, _SCATTERED_TO = 0.3, 0.8
# Few samples leave more maxima, and make a climb cheap. So the scattered climbs number this many over n,
# within these limits, and start from the likeliest third of the scattered points.
_CLIMBS_TIMES_SAMPLES, _LEAST_CLIMBS, _MOST_CLIMBS = 240, 4, 10
# In ln theta: a climb that comes this near a known maximum would end on it.
_SAME_MAXIMUM = 1.0
# Values of theta count as alike if they are well below the first number, and below this share of the largest
# theta, since such a variable has next to no effect.
_IDLE_THETA, _IDLE_SHARE = 0.03, 0.01
_MOST_STEPS, _LONGEST_STEP, _LEAST_CURVATURE = 50, 3.0, 1e-4
_STEP_SHARES = (1, 0.3, 0.1, 0.03, 0.01)
# A climb ends when the slope along its next step, in ln L, is below the first number, or below this share of
# its lag behind the best maximum so far.
_LEAST_GAIN, _LEAST_CATCH_UP = 1e-4, 1 / 8
# Where R needs a nugget above this to be factorised, the correlation is not positive definite, as DACE's
# cubic may not be. The model would miss its samples, so ln L counts as lower by the second number.
_MOST_JITTER, _LAST_RESORT = 2e-6, 1e6


class _Point(NamedTuple):
    value: float
    z: Array


@dataclass(frozen=True)
class Tuner:
    """Searches over z = (ln theta, ln nugget). A parameter with equal bounds is held there."""

    likelihood: Likelihood
    low: Array
    high: Array

    def from_fixed_starts(self) -> Array:
        """The likeliest z found. With many samples, a subset's maximum replaces the scattered starts."""
        starts = self._isotropic_peaks()[:2]
        if (subset := self._on_subset()) is None:
            starts += [self._with_first_nugget(np.zeros(len(self.low))), *self._best_scattered()]
        else:
            starts.insert(0, subset.from_fixed_starts())
        return self._best_climb(starts)

    def from_warm_start(self, z: Array) -> Array:
        """The better of two climbs: from z and, in case its maximum is low, from an isotropic theta."""
        return self._best_climb([self._clip(z), self._isotropic_peaks()[0]])

    def _on_subset(self) -> "Tuner | None":
        full = self.likelihood
        n, d = full.separations.u.shape
        size = max(120, 10 * d, 3 * trend_size(full.trend, d))
        if n < 2 * size:
            return None
        # Not every k-th row: in a grid those would share a coordinate.
        rows = kronecker_sequence(n, 1)[:, 0].argsort()[:size]
        part = Likelihood(Separations(full.separations.u[rows]), full.y[rows], full.correlation, full.trend)
        return replace(self, likelihood=part)

    def _isotropic_peaks(self) -> list[Array]:
        """The points with one theta for all variables that beat their neighbours, the likeliest first."""
        starts = self._with_first_nugget(self.low + (self.high - self.low) * _ISOTROPIC)
        values = np.array([-math.inf, *self._values(starts), -math.inf])
        peaks = np.flatnonzero((values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:]))
        return list(starts[peaks[np.argsort(-values[peaks + 1], kind="stable")]])

    def _best_scattered(self) -> Array:
        climbs = min(max(_CLIMBS_TIMES_SAMPLES // len(self.likelihood.y), _LEAST_CLIMBS), _MOST_CLIMBS)
        spread = kronecker_sequence(3 * climbs, len(self.low))
        shares = _SCATTERED_FROM + (_SCATTERED_TO - _SCATTERED_FROM) * spread
        starts = self.low + (self.high - self.low) * shares
        return starts[np.argsort(-self._values(starts), kind="stable")[:climbs]]

    def _best_climb(self, starts: list[Array]) -> Array:
        best = _Point(-math.inf, starts[0])
        for start in starts:
            if (end := self._climb(start, best)).value > best.value:
                best = end
        return best.z

    def _climb(self, z: Array, rival: _Point) -> _Point:
        """Newton steps from z, until they reach a maximum or are not going to beat the rival."""
        value, derivatives = self._visit(z)
        previous, identity = None, np.eye(len(z))
        for _ in range(_MOST_STEPS):
            gradient, curvature = derivatives()
            free = np.where(gradient < 0, z > self.low, z < self.high)
            uphill = gradient * free
            # Where a variable has no effect the information vanishes, and the step would have no end.
            curvature.ravel()[:: len(z) + 1] += np.maximum(np.abs(uphill) / _LONGEST_STEP, _LEAST_CURVATURE)
            lag = 0.0
            if previous is not None:
                last_z, last_gradient, last_curvature = previous
                curvature = _secant_update(
                    (curvature + last_curvature) / 2, z - last_z, last_gradient - gradient
                )
                lag = rival.value - value
            previous = z, gradient, curvature
            _, step, failed = dposv(np.where(free[:, None] & free, curvature, identity), uphill)
            if failed or not uphill.dot(step) > max(_LEAST_GAIN, _LEAST_CATCH_UP * lag):
                break
            if (length := max(map(abs, step.tolist()))) > _LONGEST_STEP:
                step /= length / _LONGEST_STEP
            for share in _STEP_SHARES:
                trial_value, derivatives = self._visit(trial := self._clip(z + share * step))
                if trial_value > value:
                    break
            else:
                break
            value, z = trial_value, trial
            if value <= rival.value and _distance(z, rival.z) < _SAME_MAXIMUM:
                break
        return _Point(value, z)

    def _visit(self, z: Array) -> tuple[float, Derivatives]:
        parameters = np.exp(z)
        nugget = float(parameters[-1])
        posterior, derivatives = self.likelihood.posterior_and_derivatives(parameters[:-1], nugget)
        is_valid = posterior.nugget <= max(nugget, _MOST_JITTER)
        return posterior.log_likelihood - (0 if is_valid else _LAST_RESORT), derivatives

    def _values(self, starts: Array) -> Array:
        return np.array([self._visit(z)[0] for z in starts])

    def _clip(self, z: Array) -> Array:
        return np.minimum(np.maximum(z, self.low), self.high)

    def _with_first_nugget(self, z: Array) -> Array:
        z[..., -1] = math.log(NOISE_START)
        return self._clip(z)


def _secant_update(curvature: Array, move: Array, turn: Array) -> Array:
    """The BFGS update, which mends the information along the last step where the model fits the data badly.

    Powell's damping keeps the matrix positive definite where ln L curves upward.
    """
    expected = curvature.dot(move)
    bend, found = float(move.dot(expected)), float(move.dot(turn))
    if found < 0.2 * bend:
        share = 0.8 * bend / (bend - found)
        turn, found = share * turn + (1 - share) * expected, 0.2 * bend
    return curvature + turn[:, None] * (turn / found) - expected[:, None] * (expected / bend)


def _distance(z: Array, other: Array) -> float:
    idle = math.log(min(_IDLE_THETA, _IDLE_SHARE * math.exp(max(other.tolist()[:-1]))))
    gaps = np.logaddexp(z, idle) - np.logaddexp(other, idle)
    # Nuggets are compared as they are, and over twice the distance.
    gaps[-1] = (z[-1] - other[-1]) / 2
    return float(max(map(abs, gaps.tolist())))
