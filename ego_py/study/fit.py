"""What a calibration has found: the fitted curves, and how well the data determine the parameters."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import null_space
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc

from ego_py.arrays import Array, Mask
from ego_py.messages import listed
from ego_py.methods.auto.calibration.model import residuals_of
from ego_py.methods.auto.calibration.sensitivity import Sensitivity, sensitivity
from ego_py.study.state import State

# A parameter is undetermined when two standard errors each way are wider than its range.
_WIDEST_ERROR = 0.25
# The relative error of the Jacobian above which a standard error is not given.
_LEAST_SURE = 0.2
# The error that noise causes lies mostly across a column of the Jacobian, and changes its length less.
_LEAST_SURE_IN_NOISE = 0.3
# Even exact data count as uncertain by this share of the largest change that the parameters can make.
_RESOLUTION, _SIZES = 1e-4, 5
# With exact data, an effect below this share that the runs cannot tell from none is taken for none.
_SLIGHT_EFFECT = 2e-3
# A parameter with so many steps has a standard error, as if it were continuous.
_AS_CONTINUOUS = 50
# A curve with fewer values than this cannot show its own scatter.
_FEWEST_VALUES = 10
# Undetermined parameters form a group where their correlation is above this.
_CORRELATED = 0.3
# Residuals whose size has a lower probability than this, under the given sd, get a note.
_UNLIKELY = 1e-3
# In the cube. A fit that would move by less has converged.
_NEGLIGIBLE_STEP = 1e-3


class Fit:
    """The fitted curve and the standard errors of a calibration, as `result.fit`.

    It describes the result's `x`. Arrays over the parameters have the order of `names`.

    The covariance is that of linearised least squares, (JᵀJ)⁻¹ JᵀS²J (JᵀJ)⁻¹, where S has the standard
    deviation of each residual. If these are all s, that is s² (JᵀJ)⁻¹, as in SciPy's `curve_fit`. The
    Jacobian J costs no evaluation: it comes from a model of the runs nearest to `x`, which also says how far
    to trust it.
    """

    def __init__(self, state: State, run_id: int) -> None:
        self._space, self._fitted, self._noisy = state.space, state.outputs.fitted, bool(state.task.noisy)
        observations = state.history().observations
        rows, residuals = residuals_of(observations)
        (best,) = np.flatnonzero(observations.ids[rows] == run_id)
        self.names = self._space.names
        """The names of the parameters."""
        self.curves = {o.name: observations.curves[o.name][rows[best]].copy() for o in self._fitted}
        """The simulated values of each curve, by its name."""
        self.curve = np.concatenate(list(self.curves.values()))
        """The simulated values, one curve after the other."""
        self.residuals = residuals[best].copy()
        """The weighted differences, (curve - target) * weights / sd."""
        self._x, self._u, self._centre = state.x[run_id - 1], observations.u[rows], observations.u[rows[best]]
        # In this unit nothing overflows.
        self._unit = float(np.median(np.abs(residuals).max(axis=1))) or 1.0
        self._samples, self._here = (residuals / self._unit).clip(-1e30, 1e30), self.residuals / self._unit
        levels = self._space.levels
        is_fine = (levels >= _AS_CONTINUOUS) & ~self._space.categorical
        self._free = ((levels == 0) | is_fine) & ~self._space.held
        self._least_step = np.maximum(is_fine / np.maximum(levels, 1), _NEGLIGIBLE_STEP)
        self._constrained = state.task.constrained or self._space.has_constraints

    @cached_property
    def degrees_of_freedom(self) -> int:
        """The values that have a weight, less the parameters that are fitted to them."""
        return int(np.count_nonzero(self._weights)) - self._directions.shape[1]

    @cached_property
    def jacobian(self) -> Array:
        """(residuals, parameters), NaN for a parameter that is not continuous or not free."""
        jacobian = np.full((len(self.residuals), len(self.names)), np.nan)
        if self._sensitivity:
            columns = self._sensitivity.jacobian * self._unit / self._widths
            jacobian[:, self._space.free[self._free]] = columns[:, self._free]
        return jacobian

    @cached_property
    def covariance(self) -> Array:
        """The covariance matrix of the parameters. It has NaN for one that has no standard error."""
        return self._of_known(self._spread * self._scatter**2 * np.outer(self._widths, self._widths))

    @cached_property
    def correlations(self) -> Array:
        """The correlations of the errors. Near 1 or -1, two parameters make up for each other."""
        return self._of_known(_correlations(self._spread))

    @cached_property
    def standard_errors(self) -> Any:
        """One for each parameter, in the form of `x`. It is infinite if the data cannot determine it.

        NaN where the runs are too few to tell, and for a parameter that is not continuous or not free.
        """
        errors = np.sqrt(self.covariance.diagonal())
        errors[self._space.free[self._undetermined]] = np.inf
        return dict(zip(self.names, errors.tolist(), strict=True)) if self._space.named else errors

    @cached_property
    def undetermined(self) -> list[tuple[str, ...]]:
        """Groups of parameters that the data cannot determine. Those of a group make up for each other."""
        linked = (np.abs(_correlations(self._inverse)) > _CORRELATED) & np.outer(
            self._undetermined, self._undetermined
        )
        group = connected_components(linked)[1]
        return [self._named(group == each) for each in dict.fromkeys(group[self._undetermined].tolist())]

    @property
    def converged(self) -> bool:
        """Whether the runs near `x` show that no better fit is close by. With constraints, it only says that
        they suffice for the standard errors."""
        return not (self._free & ~self._undetermined & ~self._known).any() and not self._could_improve()

    @cached_property
    def notes(self) -> list[str]:
        """Sentences on whatever limits the worth of the parameters and their errors."""
        notes = [
            f"The data cannot determine {names[0]}."
            if len(names) == 1
            else f"The data cannot determine {listed(names)} separately: they make up for each other."
            for names in self.undetermined
        ]
        open_question = self._free & ~self._undetermined
        if (unknown := self._named(open_question & ~self._known)) and not np.isnan(self._scatter):
            question = f"how well the data determine {listed(unknown)}"
            notes.append(
                f"The simulation's noise hides {question}. Resume with more evaluations. If that does not "
                "help, reduce the noise: use a tighter solver tolerance, a fixed random seed, or the mean "
                "of several runs."
                if self._sensitivity and self._sensitivity.noisy
                else f"The runs near x are too few to tell {question}."
            )
        elif self._could_improve():
            notes.append("The fit has not converged: more evaluations should improve it.")
        if at_bound := self._named(self._known & self._at_bound):
            notes.append(f"A bound, and not the data, sets {listed(at_bound)}.")
        if self._known.any() and (discrete := self._named(~self._free & ~self._space.held)):
            notes.append(f"The standard errors take {listed(discrete)} as known.")
        if np.isnan(self._scatter):
            notes.append("Standard errors need an sd, or more values than parameters.")
        elif self._has_sd and (freedom := self.degrees_of_freedom) > 0:
            counted = self._weights > 0
            length = float(np.hypot.reduce(self.residuals[counted] / self._weights[counted]))
            if chdtrc(freedom, length * length) < _UNLIKELY:
                ratio = length / np.sqrt(freedom)
                notes.append(
                    f"The residuals are {ratio:.3g} times the given sd, so the model or the sd is off."
                )
        return notes

    def __repr__(self) -> str:
        return f"Fit(standard_errors={self.standard_errors}, undetermined={self.undetermined})"

    @property
    def _has_sd(self) -> bool:
        return all(output.sd is not None for output in self._fitted)

    @property
    def _at_bound(self) -> Mask:
        return np.abs(self._centre - 0.5) > 0.5 - 1e-9

    @cached_property
    def _weights(self) -> Array:
        return np.hstack([np.broadcast_to(o.importance, self.curves[o.name].shape) for o in self._fitted])

    @cached_property
    def _deviations(self) -> Array:
        """S. It follows from a curve's sd or else from its scatter, which short curves take from all."""
        counted, freedom = self._weights > 0, self.degrees_of_freedom
        owner = np.repeat(np.arange(len(self._fitted)), [len(curve) for curve in self.curves.values()])
        deviations = self._weights / self._unit
        for index, output in enumerate(self._fitted):
            if output.sd is None:
                own = counted & (owner == index)
                scatter = np.mean(self._here[own if own.sum() >= _FEWEST_VALUES else counted] ** 2)
                deviations[own] = np.sqrt(scatter * counted.sum() / freedom) if freedom > 0 else np.nan
        return deviations

    @cached_property
    def _scatter(self) -> float:
        """s, the typical one of S."""
        counted = self._deviations[self._weights > 0]
        return float(np.hypot.reduce(counted) / np.sqrt(len(counted)))

    @cached_property
    def _directions(self) -> Array:
        """(d, f) an orthonormal basis of the moves that keep the equalities."""
        axes, plane = np.eye(len(self._free))[:, self._free], self._space.equalities[0]
        return np.asarray(axes @ null_space(plane @ axes) if len(plane) and axes.size else axes)

    @cached_property
    def _widths(self) -> Array:
        """(d,) dx/du at x."""
        return np.where(self._free, self._space.relaxed(self._centre[None])[1][0], 1.0)

    @cached_property
    def _sensitivity(self) -> Sensitivity | None:
        """None until the runs have tried every direction and one more, which shows the curvature."""
        if not self._directions.size or len(np.unique(self._u, axis=0)) < self._directions.shape[1] + 2:
            return None
        return sensitivity(self._space, self._u, self._samples, self._centre, self._noisy)

    @cached_property
    def _information(self) -> tuple[Array, float]:
        """JᵀJ plus what the bounds tell, which keeps it invertible; and the s at which they tell it."""
        jacobian = (
            self._sensitivity.jacobian * self._free if self._sensitivity else np.zeros((1, len(self._free)))
        )
        gram = jacobian.T @ jacobian
        # A very wide range must not hide the other parameters, so each moves by a few times its size at most.
        reach = (_SIZES * np.abs(self._x[self._space.free] / self._widths)).clip(_RESOLUTION, 1)
        largest = (np.sqrt(gram.diagonal()) * reach).max(initial=0)
        resolved = float(np.nanmax([self._scatter, _RESOLUTION * largest, 1e-100]))
        return gram + resolved**2 * np.eye(len(gram)), resolved

    @cached_property
    def _inverse(self) -> Array:
        return self._inverted(self._information[0])

    @cached_property
    def _spread(self) -> Array:
        """The covariance in the cube, over s²."""
        if not self._sensitivity or not self._scatter > 0:
            return self._inverse
        jacobian = self._sensitivity.jacobian * self._free * (self._deviations / self._scatter)[:, None]
        moved, prior = jacobian @ self._inverse, self._information[1] * self._inverse
        return np.asarray(moved.T @ moved + prior.T @ prior)

    @cached_property
    def _undetermined(self) -> Mask:
        """Those that are so even if the Jacobian is larger than it seems, by two of its errors."""
        # Far from the best fit, the scatter of the residuals says nothing of the measurements.
        if not self._sensitivity or (not self._has_sd and self._could_improve()):
            return np.zeros(len(self._free), dtype=bool)
        information, resolved = self._information
        # No error of the Jacobian can make up for having fewer values than parameters.
        doubt = 4 * self._sensitivity.error * (self.degrees_of_freedom >= 0)
        least_variances = self._inverted(information + doubt).diagonal()
        if self._scatter < resolved / 10 or self.degrees_of_freedom < 0:
            # Exact data determine all that has any effect, so only the Jacobian's own error sets a limit.
            least_variances = least_variances * np.where(self._sure, 1, _SLIGHT_EFFECT / _RESOLUTION) ** 2
        # Where the data clearly pull a parameter beyond its bound, the bound is what spoils the fit.
        pull = -(self._here @ self._sensitivity.jacobian) * np.sign(self._centre - 0.5) * self._at_bound
        is_held_back = pull > resolved * np.sqrt(information.diagonal())
        return np.asarray((least_variances * resolved**2 > _WIDEST_ERROR**2) & ~is_held_back)

    @property
    def _known(self) -> Mask:
        return self._free & self._sure & ~self._undetermined

    @cached_property
    def _sure(self) -> Mask:
        """A parameter's error depends on J in one direction: its column of the inverse."""
        if not self._sensitivity:
            return np.zeros(len(self._free), dtype=bool)
        errors = (self._inverse @ self._sensitivity.error @ self._inverse).diagonal()
        limit = _LEAST_SURE_IN_NOISE if self._sensitivity.noisy else _LEAST_SURE
        return np.asarray(errors <= limit**2 * self._inverse.diagonal())

    def _could_improve(self) -> bool:
        """Whether a Gauss-Newton step would gain more than one standard error is worth."""
        if not self._sensitivity or self._constrained:
            return False
        gradient = self._here @ self._sensitivity.jacobian
        moving = self._free & ~(self._at_bound & (gradient * (self._centre - 0.5) < 0))
        (information, resolved), gradient = self._information, gradient[moving]
        step = np.linalg.solve(information[np.ix_(moving, moving)], gradient)
        return bool(step @ gradient > resolved**2 and (np.abs(step) > self._least_step[moving]).any())

    def _inverted(self, information: Array) -> Array:
        basis = self._directions
        return np.asarray(basis @ np.linalg.solve(basis.T @ information @ basis, basis.T))

    def _of_known(self, matrix: Array) -> Array:
        """From the columns of the cube to all the parameters."""
        whole, places = np.full((len(self.names),) * 2, np.nan), self._space.free[self._known]
        whole[np.ix_(places, places)] = matrix[np.ix_(self._known, self._known)]
        return whole

    def _named(self, columns: Mask) -> tuple[str, ...]:
        return tuple(self.names[variable] for variable in self._space.free[columns])


def _correlations(covariance: Array) -> Array:
    sd = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    return np.asarray(covariance / sd / sd[:, None])
