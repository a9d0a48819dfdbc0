"""One output of a study, by the model that `predict` uses."""

from functools import cached_property
from typing import Any

import numpy as np

from ego_py.arrays import Array, Mask
from ego_py.criteria import ei, log_ei, log_pof
from ego_py.kriging import CrossValidation, KrigingModel
from ego_py.plots import style
from ego_py.plots.surfaces import Formula, KrigingSurface, Surface
from ego_py.study import Result
from ego_py.surrogate import Model
from ego_py.surrogate.derived import sensitivity

# Matplotlib overflows on what a model predicts after a penalty of 1e300.
_LARGEST = 1e200


def as_surface(source: Any, output: str | int | None) -> Surface:
    if isinstance(source, Surface):
        return source
    if isinstance(source, KrigingModel):
        return KrigingSurface(source)
    if not isinstance(source, Result | Model):
        raise ValueError(
            f"expected a Result, a Model or a model from kriging_fit, got {type(source).__name__}"
        )
    outputs = source.outputs
    index = outputs.objectives[0] if output is None else style.position(output, outputs.names, "output")
    return StudySurface(source, index) if isinstance(source, Result) else ModelSurface(source, index)


class ModelSurface(Surface):
    def __init__(self, model: Model, index: int) -> None:
        observations, output = model.history.observations, model.outputs[index]
        self._outputs, self._index, self._model = model.outputs, index, model
        if (known := ~np.isnan(observations.y[:, index])).sum() < 2:
            raise ValueError(f"a model of {output.name!r} needs at least two values of it")
        self.space, self.name, self.unit = model.space, output.name, output.unit
        self.rows, self.y = model.space.values_at(observations.u[known]), observations.y[known, index]
        self.kinds, self.usual = {"evaluated": np.ones(len(self.y), dtype=bool)}, (self.y.min(), self.y.max())
        self.limits = tuple(v for v in (output.at_most, output.at_least, output.equals) if v is not None)
        self._sign = -1.0 if output.goal == "maximize" else 1.0
        self._best = np.argmin(self._sign * self.y)
        self.centre = self.rows[self._best]
        self._last: tuple[Array, Array, Array] | None = None

    def predict(self, u: Array) -> tuple[Array, Array]:
        mean, sd = self._predict_outputs(u)
        return mean[:, self._index], sd[:, self._index]

    def criterion(self, u: Array, formula: Formula) -> Array:
        if not self._outputs[self._index].is_objective:
            raise ValueError(f"a criterion needs an objective, and {self.name!r} is none")
        mean, sd = self.predict(u)
        value = formula(self._sign * mean, sd, self._sign * self.y[self._best])
        log_chance = np.nansum(log_pof(*self._constraints(u)), axis=1)
        if formula is log_ei:
            return value + log_chance
        return value * np.exp(log_chance) if formula is ei else value

    def cross_validation(self) -> CrossValidation:
        check = self._model.cross_validate().of_output(self._index)
        usual = (check.y >= self.usual[0]) & (check.y <= self.usual[1])
        return CrossValidation(check.y[usual], check.errors[usual], check.sd[usual], check.expected)

    @cached_property
    def sensitivity(self) -> Array:
        return np.nan_to_num(sensitivity(self._model, None)[:, self._index])

    def ruled_out(self, u: Array) -> Mask:
        inequalities = self._constraints(u)[0][:, : self._outputs.n_con]
        return np.fmax.reduce(np.hstack([inequalities, self.space.violation(u)]), axis=1, initial=0) > 0

    def _predict_outputs(self, u: Array) -> tuple[Array, Array]:
        """The last answer is kept, since the maps of the mean, the deviation and the limits share a grid."""
        if self._last is None or not np.array_equal(u, self._last[0]):
            mean, variance = self._model.predict_outputs(u)
            self._last = u, mean.clip(-_LARGEST, _LARGEST), np.sqrt(variance.clip(0, _LARGEST))
        return self._last[1:]

    def _constraints(self, u: Array) -> tuple[Array, Array]:
        """Their means, which are met when <= 0, and deviations."""
        (mean, sd), first = self._predict_outputs(u), self._outputs.n_obj
        return self._outputs.to_columns(mean)[:, first:], sd[:, self._outputs.source[first:]]


class StudySurface(ModelSurface):
    """It shows every run of the study, and slices pass through the best one."""

    def __init__(self, result: Result, index: int) -> None:
        super().__init__(result.model, index)
        runs = result.history
        self.rows, self.y, self.kinds = runs.rows, runs.y[:, index], style.kinds_of(runs)
        # Of a Pareto set, the design that is best in this output; with no feasible design, the nearest.
        chosen = style.reported(result)
        candidates = np.flatnonzero(chosen if chosen.any() else style.has_result(runs))
        self._best = candidates[np.argsort(self._sign * self.y[candidates])[0]]
        self.centre = runs.rows[self._best]
        self.usual = style.usual_range(np.where(style.has_result(runs), self.y, np.nan), runs.penalty)
