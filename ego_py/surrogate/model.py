"""The model of a study or of a table of runs, in the user's units and signs."""

import warnings
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from ego_py import blas
from ego_py.arrays import Array, Mask, as_number
from ego_py.gp.propagation import central_quantiles, normal_scenarios
from ego_py.kriging import CrossValidation
from ego_py.kriging.model import GeneralModel
from ego_py.messages import counted, listed
from ego_py.methods import Method, Step
from ego_py.space.designs import latin_hypercube
from ego_py.surrogate import derived, standalone
from ego_py.surrogate.accuracy import assess, beyond_the_data
from ego_py.surrogate.edges import Edges
from ego_py.surrogate.fitting import Fitter, as_seen, of_a_run
from ego_py.surrogate.own import OwnModel
from ego_py.surrogate.samples import with_more_runs
from ego_py.surrogate.standalone import Plain

# Bounds the memory that the scenarios of formulas take, and whatever a method's own model does with a block.
_BLOCK = 4096
# The deviations are wide enough for the tails of the errors, which is this much wider than their mean square.
_MARGIN = 1.5
_INTERVAL_DRAWS = 400
_ROUNDING = 1e-9


class Model(GeneralModel):
    """A surrogate: it predicts the outputs at any design, and says how sure it is.

    What `result.model`, `fit_surrogate` and `load_model` give. Each output is fitted when first needed.

    Arrays have a column for each output, or are flat when there is one output. An output with a single value
    is predicted at that value with infinite variance, and one with none as NaN.
    """

    def __init__(
        self, step: Step, method: Method | None = None, fitted: dict[int, Plain] | None = None
    ) -> None:
        observations = step.history.observations
        if len(observations.u) < 2 or not step.task.space.dimension:
            raise ValueError("a model needs a free variable and at least two successful evaluations")
        self.space, self.outputs = step.task.space, observations.outputs
        self.history, self.step = step.history, replace(step, memory={})
        self.run_ids = observations.ids
        """The runs that the model was fitted to."""
        self.own = None if method is None else OwnModel.of(step, method)
        """The model of a user's method that has one. It predicts the outputs that it covers."""
        self.computed = [j for j in range(len(self.outputs)) if self.outputs.made_of(j) != [j]]
        """Where the outputs are that a formula gives."""
        self._of_a_study = method is not None
        self._fitted = dict(fitted or {})

    def predict(self, x: Any) -> tuple[Array, Array]:
        """Mean and variance, without noise, at one point or many. It warns of points outside the data."""
        mean, variance = self.predict_outputs(self._checked(x))
        return self.for_user(mean), self.for_user(variance)

    def interval(self, x: Any, probability: float = 0.95) -> tuple[Array, Array]:
        """The values between which the output lies with this probability. They may be lopsided."""
        low, high = self.interval_outputs(self._checked(x), probability)
        return self.for_user(low), self.for_user(high)

    def interval_outputs(self, u: Array, probability: float) -> Array:
        """(2, m, outputs) the same at rows of the unit cube."""
        if not 0 < (probability := as_number(probability, "probability")) < 1:
            raise ValueError(f"probability must be between 0 and 1, got {probability:g}")
        deviations = float(ndtri(0.5 + probability / 2))
        with blas.single_thread():
            return np.concatenate(
                [self._interval(part, deviations) for part in _blocks(u, _BLOCK // 16)], axis=1
            )

    def outside(self, x: Any) -> Mask:
        """(m,) whether each point is well beyond the runs, or has a label that none had."""
        return np.asarray(
            beyond_the_data(self.space, self.history.observations.u, self.space.rows(x)).any(axis=1)
        )

    @property
    def noise(self) -> Any:
        """Standard deviation of each output's noise; 0 unless it was declared or a replicate showed it."""
        observations, declared = self.history.observations, self.step.task.noisy
        noise = np.zeros(len(self.outputs))
        for j in self._averaged:
            if declared or (declared is None and observations.shows_noise[j]):
                noise[j] = self.fitted(j)["noise"]
        if self.own:
            noise = np.where(self.own.covers, self.own.noise, noise)
        if self.computed and noise.any():
            variance = np.tile(noise**2, (len(observations.u), 1))
            variance = self._with_formulas(observations.u, observations.y.copy(), variance)[1]
            noise = np.ma.median(np.ma.masked_invalid(np.sqrt(variance)), axis=0).filled(0)
        return float(noise[0]) if len(self.outputs) == 1 else noise

    def predict_outputs(self, u: Array) -> tuple[Array, Array]:
        """(m, outputs) mean and variance at rows of the unit cube, also when there is one output."""
        return self._predicted(u, {j: self.fitted(j) for j in self._averaged})

    def predict_as_seen(self, u: Array) -> tuple[Array, Array]:
        """The same, with no allowance for what may lie unseen in gaps between the runs."""
        return self._predicted(u, {j: as_seen(self.fitted(j)) for j in self._averaged})

    def predict_goals(self, u: Array) -> tuple[Array, Array]:
        """As `predict_outputs`, but NaN for the outputs on which no objective rests. Those need no fit."""
        needed = {i for j in self.outputs.objectives for i in self.outputs.made_of(j)}
        return self._predicted(u, {j: self.fitted(j) for j in self._averaged if j in needed})

    def mean_outputs(self, u: Array) -> Array:
        """The mean of `predict_outputs` alone, which is quicker."""
        mean, x = np.full((len(u), len(self.outputs)), np.nan), self.space.features(u)
        if self.own:
            return self.predict_outputs(u)[0]
        with blas.single_thread():
            for j in self._averaged:
                mean[:, j] = standalone.quantiles(self.fitted(j), x, 0)[1]
        formulas = self.outputs.formulas
        return formulas.complete(self.space, self.space.values_at(u), mean) if formulas else mean

    def leave_one_out(self) -> tuple[Array, Array]:
        """Mean and variance, with noise, of each of `run_ids`, had the model seen neither that run nor its
        close neighbours. NaN for a missing value."""
        mean, variance = self._held_out
        return self.for_user(mean.copy()), self.for_user(variance.copy())

    def cross_validate(self) -> CrossValidation:
        return self._validation

    def gradient(self, x: Any) -> Array:
        return derived.gradient(self, self._checked(x))

    def sensitivity(self, x: Any = None) -> Array:
        by_variable = np.zeros((len(self.space.names), len(self.outputs)))
        by_variable[self.space.free] = derived.sensitivity(self, None if x is None else self.to_cube(x))
        return self.for_user(by_variable)

    def covariance(self, x: Any) -> tuple[Array, Array]:
        return derived.joint(self, self._checked(x))

    def with_points(self, x: Any, y: Any) -> "Model":
        return Model(with_more_runs(self.step, x, y))

    def fitted(self, output: int) -> Plain:
        """The model of an output without a formula, as `standalone` takes it."""
        if output not in self._fitted:
            with blas.single_thread():
                self._fitted[output] = self._fitter.fit(output)
        return self._fitted[output]

    def to_cube(self, x: Any) -> Array:
        return self.space.encode(self.space.rows(x))

    def for_user(self, values: Array) -> Array:
        """Without the last axis, if there is one output."""
        return values[..., 0] if len(self.outputs) == 1 else values

    def __repr__(self) -> str:
        variables, runs = listed(self.space.names, most=8), counted(len(self.run_ids), "run")
        return f"Model of {listed(self.outputs.names, most=8)} in {variables}, from {runs}"

    @cached_property
    def edges(self) -> Edges:
        """Of the regions where runs fail or break a flat constraint."""
        return Edges(self.space, self.history)

    @cached_property
    def _fitter(self) -> Fitter:
        return Fitter(self.step)

    @cached_property
    def _averaged(self) -> list[int]:
        """Where the outputs are that neither a formula nor a method's own model gives."""
        outputs = [j for j in range(len(self.outputs)) if j not in self.computed]
        return [j for j in outputs if not (self.own and self.own.covers[j])]

    @cached_property
    def _held_out(self) -> tuple[Array, Array]:
        u = self.history.observations.u
        both = np.full((2, len(u), len(self.outputs)), np.nan)
        for j in set(range(len(self.outputs))) - set(self.computed):
            both[:, :, j] = self.fitted(j)["held_out"]
        return self._with_formulas(u, *both)

    @cached_property
    def _validation(self) -> CrossValidation:
        typical = {j: of_a_run(as_seen(self.fitted(j)), _MARGIN) for j in self._averaged}
        optimism, between_levels = np.ones(len(self.outputs)), np.zeros(len(self.outputs))
        for j in range(len(self.outputs)):
            if inputs := [self.fitted(i) for i in self.outputs.made_of(j)]:
                optimism[j] = max(each.get("optimism", 1.0) for each in inputs)
                between_levels[j] = max(each.get("aliases", {}).get("unexplored", 0.0) for each in inputs)
        observations, predict = self.history.observations, partial(self._predicted, models=typical)
        check = assess(self.space, observations, *self._held_out, optimism, between_levels, predict)
        return check.of_output(0) if len(self.outputs) == 1 else check

    def _checked(self, x: Any) -> Array:
        u = self.space.encode(rows := self.space.rows(x))
        beyond = beyond_the_data(self.space, self.history.observations.u, rows)
        if self._of_a_study:
            # A study is asked about all of its bounds from its first runs on, as for a plot.
            beyond[:, self.space.free] &= (u < -_ROUNDING) | (u > 1 + _ROUNDING)
        if beyond.any():
            names = listed([self.space.names[i] for i in np.flatnonzero(beyond.any(axis=0))], most=8)
            warnings.warn(
                f"Some points are outside the data in {names}, where a prediction is a guess. "
                "model.outside(x) shows which.",
                stacklevel=3,
            )
        return u

    def _predicted(self, u: Array, models: dict[int, Plain]) -> tuple[Array, Array]:
        parts = []
        for block in _blocks(u, _BLOCK):
            both, x = np.full((2, len(block), len(self.outputs)), np.nan), self.space.features(block)
            with blas.single_thread():
                if self.own:
                    both[:] = self.own.predict(block)
                for j, model in models.items():
                    both[:, :, j] = standalone.mean_and_variance(model, x)
            parts.append(self._with_formulas(block, *both))
        mean, variance = np.concatenate(parts, axis=1)
        return mean, variance

    def _interval(self, u: Array, deviations: float) -> Array:
        """(2, m, outputs)"""
        both, x = np.full((2, len(u), len(self.outputs)), np.nan), self.space.features(u)
        if self.own:
            both[:] = self.own.predict(u)
        mean, sides = both[0], deviations * np.sqrt(both[1]) * np.ones((2, 1, 1))
        for j in self._averaged:
            low, middle, high = standalone.quantiles(self.fitted(j), x, deviations)
            mean[:, j], sides[:, :, j] = middle, (middle - low, high - middle)
        ends = np.array([mean - sides[0], mean + sides[1]])
        if formulas := self.outputs.formulas:
            draws = ndtri(latin_hypercube(_INTERVAL_DRAWS, len(self.outputs), 0))[:, None] / deviations
            y = formulas.complete(
                self.space, self.space.values_at(u), mean + draws * np.where(draws < 0, *sides)
            )
            ends[:, :, self.computed] = np.quantile(
                y[:, :, self.computed], ndtr([-deviations, deviations]), axis=0
            )
        return ends

    def _with_formulas(self, u: Array, mean: Array, variance: Array) -> tuple[Array, Array]:
        """A formula is computed from the predictions of its inputs, and has only their uncertainty."""
        if self.outputs.formulas is None or not self.computed:
            return mean, variance
        inputs = self.formula_inputs
        y = np.tile(mean, (len(scenarios := normal_scenarios(len(inputs))), 1, 1))
        with np.errstate(invalid="ignore"):
            y[1:, :, inputs] += scenarios[1:, None] * np.sqrt(variance[:, inputs])
        y = self.outputs.formulas.complete(self.space, self.space.values_at(u), y)[:, :, self.computed]
        low, _, high = central_quantiles(y)
        mean[:, self.computed], variance[:, self.computed] = y[0], ((high - low) / 2) ** 2
        return mean, variance

    @property
    def formula_inputs(self) -> list[int]:
        """Where the outputs are on which the formulas depend."""
        return sorted({i for j in self.computed for i in self.outputs.made_of(j)})


def _blocks(u: Array, size: int) -> list[Array]:
    return [u[start : start + size] for start in range(0, max(len(u), 1), size)]
