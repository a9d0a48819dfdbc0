"""From the unit cube to the coordinates that a model works in."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ego_py.arrays import Array
from ego_py.space import Space

LEAST_RATIO = 1.5
"""Below this ratio of the bounds a logarithm, or a power, is all but a straight line."""


class Points:
    """(n, d) coordinates `x`, and what the models of several outputs have worked out from them."""

    def __init__(self, x: Array) -> None:
        self.x = x
        self._known: dict[Any, Any] = {}

    def shared(self, function: Callable[..., Any], *others: "Points | float") -> Any:
        """function(self, *others), computed once. Do not change the result."""
        # Naming this object in its own table would make a cycle, which keeps large arrays alive.
        key = (function, *[other for other in others if other is not self])
        if key not in self._known:
            self._known[key] = function(self, *others)
        return self._known[key]

    def joined(self, other: Any) -> "Points":
        return Points(np.vstack([self.x, other.x]))

    def padded(self, n: int) -> "Points":
        """Repeated until there are n."""
        return Points(np.resize(self.x, (n, self.x.shape[1])))


class InputTransform:
    """Coordinates for the (n, d) samples `u`: 0 at `centre`, and 1 for `width` of the cube."""

    def __init__(self, space: Space, u: Array, centre: Array, width: float) -> None:
        self.space, self.u, self.width = space, u, width
        self._centre = space.features(centre[None]) * ~space.categorical[space.feature_owner]
        self._samples: dict[bool, Points] = {}

    def with_samples(self, u: Array) -> "InputTransform":
        """The same coordinates, with these rows after the samples."""
        more = copy.copy(self)
        more.u, more._samples, more.growth = np.vstack([self.u, u]), {}, self.growth
        return more

    @cached_property
    def growth(self) -> Array:
        """For each feature, high / low - 1 where its logarithm can be taken; otherwise 0."""
        growth = np.nan_to_num(self.space.positive_ratio - 1) * ~self.space.categorical
        # An earlier run from outside the bounds may be at or below zero.
        usable = (growth >= LEAST_RATIO - 1) & (self.u * growth > -1).all(axis=0)
        return (growth * usable)[self.space.feature_owner]

    @cached_property
    def to_cube(self) -> Array:
        """(features, d) takes a gradient in the features to one in the cube, in which labels have none."""
        space = self.space
        owns = space.feature_owner[:, None] == np.arange(space.dimension)
        return np.asarray(owns & ~space.categorical, dtype=float)

    def coordinates(self, u: Array, log_inputs: bool) -> tuple[Array, Any]:
        """(m, features) coordinates, and the derivative of each in its column of the cube."""
        x = self.space.features(u)
        if not log_inputs:
            return (x - self._centre) / self.width, 1 / self.width
        logarithm, slope = self._logarithm(x)
        return (logarithm - self._log_centre) / self.width, slope / self.width

    def points(self, u: Array, log_inputs: bool) -> Points:
        return Points(self.coordinates(u, log_inputs)[0])

    def samples(self, log_inputs: bool) -> Points:
        if log_inputs not in self._samples:
            self._samples[log_inputs] = self.points(self.u, log_inputs)
        return self._samples[log_inputs]

    @cached_property
    def _log_centre(self) -> Array:
        return self._logarithm(self._centre)[0]

    def _logarithm(self, x: Array) -> tuple[Array, Array]:
        """ln(1 + growth x) / ln(1 + growth), and its slope. A tiny growth leaves a feature as it is."""
        growth = np.maximum(self.growth, 1e-30)
        whole, part = np.log1p(growth), np.maximum(x * growth, -1 + 1e-9)
        return np.log1p(part) / whole, growth / whole / (1 + part)
