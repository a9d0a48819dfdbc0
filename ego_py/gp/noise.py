"""Terms that add to the diagonal of R alone."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from ego_py.arrays import Array
from ego_py.gp.inputs import Points
from ego_py.gp.terms import Derivatives, Term, TrainingSet

LEAST_NUGGET = math.log(1e-13)
"""Any larger floor limits how many digits of the optimum the model can resolve."""


class Noise(Term):
    """Independent noise: each sample's variance is exp(parameter) times its entry of `profile`."""

    is_noise = True

    @abstractmethod
    def profile(self, samples: TrainingSet) -> Array:
        """(n,)"""

    def on_samples(self, samples: TrainingSet) -> tuple[Array, Derivatives]:
        noise = self.variance * self.profile(samples)
        return noise, lambda w, p: (
            (noise * (w if w.ndim == 1 else w.diagonal()))[None],
            noise[None] @ p.diagonal(),
        )

    def between(self, a: Points, b: Points) -> float:
        return 0.0

    def diagonal(self, a: Points) -> float:
        return 0.0

    def with_gradient(self, a: Points) -> tuple[Array, Array]:
        return np.zeros(len(a.x)), np.zeros(a.x.shape)


@dataclass(frozen=True, eq=False, kw_only=True)
class Nugget(Noise):
    """The same noise on every sample."""

    name: str = "nugget"
    start: float = -12.0
    limits: tuple[float, float] = (LEAST_NUGGET, 3.0)
    cost: float = 0.2
    """In ln prior, for each factor of e. Most simulations have no noise."""

    def profile(self, samples: TrainingSet) -> Array:
        return np.ones(len(samples.z))

    def log_prior(self, samples: TrainingSet, sigma2: float) -> float:
        return -self.cost * (float(self.parameters[0]) - LEAST_NUGGET)

    def prior_slopes(self, samples: TrainingSet, sigma2: float) -> tuple[Any, Any]:
        return -self.cost, 0.0


@dataclass(frozen=True, eq=False, kw_only=True)
class SureNoise(Nugget):
    """The nugget of values that are known to be noisy. Its prior keeps a model from bending through them."""

    start: float = -4.0
    limits: tuple[float, float] = (-9.0, 3.0)
    prior_sd: float = 2.0

    def log_prior(self, samples: TrainingSet, sigma2: float) -> float:
        return -0.5 * ((float(self.parameters[0]) - self.start) / self.prior_sd) ** 2

    def prior_slopes(self, samples: TrainingSet, sigma2: float) -> tuple[Any, Any]:
        return (self.start - float(self.parameters[0])) / self.prior_sd**2, 1 / self.prior_sd**2


@dataclass(frozen=True, eq=False, kw_only=True)
class UnknownNoise(Nugget):
    """Noise on the samples for which the user gave none, beside others for which it is known."""

    name: str = "unknown"
    start: float = -5.0

    def profile(self, samples: TrainingSet) -> Array:
        assert samples.known_noise is not None
        return 1.0 * np.isnan(samples.known_noise)


@dataclass(frozen=True, eq=False, kw_only=True)
class KnownNoise(Noise):
    """The variances v that the user gave. R holds v / sigma2, so the parameter sets sigma2 as well."""

    name: str = "known"
    limits: tuple[float, float] = (-25.0, 10.0)
    prior_sd: float = 30.0

    def sigma2(self, samples: TrainingSet) -> float:
        """Measured against the scatter of z, so that a warm start stays good when the range of z changes."""
        return (float(samples.z.var()) or 1.0) / self.variance

    def profile(self, samples: TrainingSet) -> Array:
        assert samples.known_noise is not None
        return np.fmax(samples.known_noise, 0) / (self.variance * self.sigma2(samples))


@dataclass(frozen=True, eq=False, kw_only=True)
class HeteroscedasticNoise(Noise):
    """A deviation in proportion to the height above the lowest value.

    It lets the model fit poor values loosely, and spend its accuracy near the best ones. As it depends on the
    values themselves, the likelihood alone would use it to explain them away. So with h the ratio of the
    deviation to the height, each sample pays `costs` times h and h³.
    """

    name: str = "heteroscedastic"
    start: float = -8.0
    limits: tuple[float, float] = (-20.0, -3.0)
    costs: tuple[float, float] = (0.1, 1.5)

    def profile(self, samples: TrainingSet) -> Array:
        return ((samples.z - samples.lowest) / samples.span) ** 2

    def log_prior(self, samples: TrainingSet, sigma2: float) -> float:
        return -sum(self._costs(samples, sigma2))

    def prior_slopes(self, samples: TrainingSet, sigma2: float) -> tuple[Any, Any]:
        linear, cubic = self._costs(samples, sigma2)
        return -(linear + 3 * cubic) / 2, (linear + 9 * cubic) / 4

    def _costs(self, samples: TrainingSet, sigma2: float) -> tuple[float, float]:
        n, ratio = len(samples.z), math.sqrt(self.variance * sigma2) / samples.span
        return n * self.costs[0] * ratio, n * self.costs[1] * ratio**3
