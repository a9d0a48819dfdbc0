"""The evaluations so far, as a method sees them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ego_py.arrays import Array, Indices, Mask
from ego_py.definition.outputs import Outputs, make_outputs
from ego_py.space.repeats import replicates

# Replicates that differ by less than this share of an output's spread differ by rounding alone.
_SAME_VALUE = 1e-6


@dataclass(frozen=True)
class Observations:
    """The raw outputs of the successful runs, in the user's units and signs, in the order they were told.

    `outputs.to_columns(y)` gives the objectives and constraints.
    """

    outputs: Outputs
    ids: Indices
    """(n,) run ids."""
    u: Array
    """(n, d) designs in the unit cube; rows may repeat."""
    y: Array
    """(n, outputs) finite values, or NaN where an output was not measured."""
    sd: Array
    """(n, outputs) standard deviation of each value's noise, or NaN where the user gave none."""
    allowed: Mask
    """(n,) whether a design is inside the bounds and meets the cheap constraints."""
    curves: dict[str, Array] = field(default_factory=dict)
    """For each output that is a curve, its (n, size) values. Its column of `y` is the sum of squares."""
    jac: Array | None = None
    """(n, outputs, variables) gradients in the user's units, NaN where unknown; None without `jac`."""

    @property
    def measured(self) -> Array:
        """The designs that have a value of some output."""
        return self.u[~np.isnan(self.y).all(axis=1)]

    def select(self, rows: Mask) -> "Observations":
        parts = {name: getattr(self, name)[rows] for name in ("ids", "u", "y", "sd", "allowed")}
        curves = {name: values[rows] for name, values in self.curves.items()}
        return replace(self, **parts, curves=curves, jac=None if self.jac is None else self.jac[rows])

    @cached_property
    def shows_noise(self) -> Mask:
        """(outputs,) whether the user gave a deviation, or a design that was run twice gave two values."""
        shown = (self.sd > 0).any(axis=0)
        for same in replicates(self.u):
            shown |= differ(self.y[same], self.y)
        return np.asarray(shown)


@dataclass(frozen=True)
class History:
    """The runs so far, as a method sees them.

    The points are in the unit cube, in the order in which they were told. The values are finite, and all are
    to be minimised.

    Earlier runs from outside the bounds lie outside the cube. They inform a model but are never the best.
    A run that returned a penalty, such as 1e20, is among the failed ones.
    """

    u: Array
    """(n, d) points with a value for every objective and constraint; rows may repeat."""
    objectives: Array
    """(n, n_obj) the values of the objectives."""
    constraints: Array
    """(n, c), met when <= 0. An equality is two columns: see `Task.n_eq`."""
    allowed: Mask
    """(n,) whether a point is inside the bounds and meets the cheap constraints."""
    failed: Array
    """(n_failed, d) points whose evaluation failed."""
    pending: Array
    """(n_pending, d) points asked for and not yet told."""
    raw: Observations | None = field(default=None, repr=False)
    """What `observations` gives. Without it, each objective and constraint is an output of its own."""
    lower: tuple["History", ...] = ()
    """The runs at each of the lower fidelities, in their order. The other fields are of the true level."""

    @staticmethod
    def of(observations: Observations, failed: Array, pending: Array) -> "History":
        outputs = observations.outputs
        values = outputs.to_columns(observations.y)
        complete = ~np.isnan(values).any(axis=1)
        # A mask as an index is several times slower on rows.
        objectives, constraints, u, allowed = (
            part.compress(complete, axis=0)
            for part in (
                values[:, : outputs.n_obj],
                values[:, outputs.n_obj :],
                observations.u,
                observations.allowed,
            )
        )
        return History(u, objectives, constraints, allowed, failed, pending, observations)

    @cached_property
    def observations(self) -> Observations:
        """The outputs by name, with those that are only recorded and the runs that lack some."""
        if self.raw is not None:
            return self.raw
        outputs = make_outputs(None, self.objectives.shape[1], self.constraints.shape[1], 0, None, False)
        y = np.hstack([self.objectives, self.constraints])
        return Observations(
            outputs, np.arange(1, len(y) + 1), self.u, y, np.full(y.shape, np.nan), self.allowed
        )

    @property
    def feasible(self) -> Mask:
        """(n,) whether a point may be reported as the best."""
        return self.allowed & (self.constraints <= 0).all(axis=1)

    @property
    def taken(self) -> Array:
        """Every point that was run or is pending."""
        return np.vstack([self.u if self.raw is None else self.raw.u, self.failed, self.pending])


def differ(values: Array, y: Array) -> Mask:
    """(outputs,) whether the values of one design differ by more than rounding, beside all values y."""
    # The values are halved, so that differences between huge values do not overflow.
    return _spread(values / 2) > _SAME_VALUE * _spread(y / 2)


def _spread(values: Array) -> Array:
    """Of each column, without its missing values."""
    return np.asarray(np.fmax.reduce(values, axis=0) - np.fmin.reduce(values, axis=0))
