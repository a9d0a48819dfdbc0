"""A fitted kriging model, in the user's units."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ego_py.arrays import Array
from ego_py.kriging.posterior import Posterior
from ego_py.kriging.samples import Samples


@dataclass(frozen=True, eq=False, repr=False)
class KrigingModel(Samples):
    """A fitted kriging model, as `kriging_fit` returns it.

    It holds `x`, `y`, `lb`, `ub` and the parameters below, and never changes.
    """

    noisy: bool
    """Whether the nugget was fitted, as noise."""
    posterior: Posterior
    """The model of `scaled_y` on the unit cube."""

    @property
    def theta(self) -> Array:
        """(d,) in the unit cube; the larger, the faster the output varies with that variable."""
        return self.posterior.theta.copy()

    @property
    def beta(self) -> Array:
        """(p,) coefficients of the trend, on the unit cube and in the units of y."""
        beta = self.y_scale * self.posterior.beta
        beta[:1] += self.y_offset
        return beta

    @property
    def sigma2(self) -> float:
        """Variance of the process around the trend."""
        return self.posterior.sigma2 * self.y_scale * self.y_scale

    @property
    def log_likelihood(self) -> float:
        """-(n/2) ln sigma2 - ½ ln|R|, which is infinite for a constant y."""
        if self.posterior.sigma2 == 0:
            return math.inf
        return self.posterior.log_likelihood - len(self.y) * math.log(self.y_scale)

    @property
    def nugget(self) -> float:
        """What was added to the diagonal of R."""
        return self.posterior.nugget

    @property
    def noise(self) -> float:
        """Standard deviation of the fitted noise; 0 when none was fitted."""
        return self.y_scale * math.sqrt(self.nugget * self.posterior.sigma2) if self.noisy else 0.0

    @property
    def trend(self) -> str:
        """The name of the trend."""
        return self.posterior.trend

    @property
    def correlation(self) -> str:
        """The name of the correlation."""
        return self.posterior.correlation.name

    @property
    def power(self) -> float:
        """The exponent of the distances that theta weighs."""
        return float(self.posterior.correlation.power)

    def __repr__(self) -> str:
        theta, beta = (np.array2string(values, precision=4) for values in (self.theta, self.beta))
        return (
            f"KrigingModel(n={len(self.y)}, trend={self.trend!r}, correlation={self.correlation!r}, "
            f"theta={theta}, beta={beta}, sigma2={self.sigma2:.6g}, nugget={self.nugget:.3g}, "
            f"log_likelihood={self.log_likelihood:.6g})"
        )


class GeneralModel(ABC):
    """What this package's functions need of `ego_py.Model`, which is built in a layer above it."""

    @abstractmethod
    def predict(self, x: Any) -> tuple[Array, Array]: ...

    @abstractmethod
    def gradient(self, x: Any) -> Array: ...

    @abstractmethod
    def covariance(self, x: Any) -> tuple[Array, Array]: ...

    @abstractmethod
    def sensitivity(self, x: Any = None) -> Array: ...

    @abstractmethod
    def cross_validate(self) -> Any: ...

    @abstractmethod
    def with_points(self, x: Any, y: Any) -> Any: ...


AnyModel = KrigingModel | GeneralModel


def as_model(model: Any, name: str = "model") -> KrigingModel:
    """The model itself, or an error that says what came instead."""
    if not isinstance(model, KrigingModel):
        hint = ": pass its .model" * hasattr(type(model), "model")
        source = "" if hint else " from kriging_fit"
        raise ValueError(f"{name} must be a model{source}, got {type(model).__name__}{hint}")
    return model


def as_models(models: Any, name: str) -> list[Any]:
    """One or more models of either kind, as a list."""
    given = models if isinstance(models, Iterable) else [models]
    listed = [model if isinstance(model, GeneralModel) else as_model(model, name) for model in given]
    if not listed:
        raise ValueError(f"{name} must hold at least one model")
    return listed
