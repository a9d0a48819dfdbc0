"""One model for each output, and the step from their predictions to objectives and constraints."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ego_py.arrays import Array, Indices
from ego_py.gp.family import Family
from ego_py.gp.inputs import InputTransform
from ego_py.gp.process import Process
from ego_py.gp.selection import WarmStart
from ego_py.methods.auto.data import Data

Choose = Callable[[Indices], tuple[Indices, Array, float]]
"""From the samples that have a value of an output: those to fit, and the centre and width of their box."""


def fit_outputs(
    data: Data,
    outputs: Sequence[int],
    choose: Choose,
    family: Family,
    warm_starts: Mapping[str, WarmStart],
    rounds: int,
    rng: np.random.Generator,
) -> tuple[list[Process], dict[str, WarmStart]]:
    """The models of these outputs, and the warm starts for their next fits, by name."""
    processes, next_starts = [], {}
    transforms: dict[bytes, tuple[Indices, InputTransform]] = {}
    for output in outputs:
        measured, name = data.measured[:, output], data.outputs.names[output]
        if (key := measured.tobytes()) not in transforms:
            rows, centre, width = choose(np.flatnonzero(measured))
            transforms[key] = rows, InputTransform(data.space, data.u[rows], centre, width)
        rows, transform = transforms[key]
        selection = data.selection(output, rows, family, transform, rng)
        process, next_starts[name] = selection.run(warm_starts.get(name), rounds)
        processes.append(process)
    return processes, next_starts


def whole_space(data: Data, most: int) -> Choose:
    return lambda rows: (data.overview(rows, most), np.full(data.space.dimension, 0.5), 1.0)


class Models:
    """Predicts the objectives and then the constraints, which are met when <= 0, on the warped scales.

    `processes` model the outputs `data.searched`. An output with several limits is predicted once. A noisy
    constraint is raised by a margin of its deviations, or the search would settle on lucky draws.
    """

    def __init__(self, data: Data, processes: list[Process], noisy_margin: float) -> None:
        self.space, self.n_obj, self.processes = data.space, data.n_obj, processes
        self.stack, self.hints = data.stack(processes), data.hints
        self.constrained = data.constrained
        self._source = np.array([data.searched.index(j) if j in data.searched else 0 for j in data.source])
        self.objectives: list[Any] = [processes[j] for j in self._source[: self.n_obj]]
        """The scale of each: its `values`, and the maps `warped` and `unwarped`."""
        self._flips, self._thresholds = data.flips, np.zeros(len(data.source))
        self._margins = noisy_margin * data.noisy_constraints
        for column in range(self.n_obj, len(self._source)):
            self._thresholds[column] = processes[self._source[column]].warped(data.thresholds[column])

    def predict(self, u: Array) -> tuple[Array, Array]:
        """(m, columns) mean and standard deviation."""
        predicted = self.stack.predict(u)
        return self.as_columns(*predicted) if self.constrained else predicted

    def predict_with_gradients(self, u: Array) -> Sequence[Array]:
        """At one point: (columns,) mean and standard deviation, and their (columns, d) gradients."""
        predicted = self.stack.predict_with_gradients(u)
        return self.as_columns_with_gradients(*predicted) if self.constrained else predicted

    def as_columns(self, mean: Array, sd: Array) -> tuple[Array, Array]:
        mean, sd = mean[..., self._source], sd[..., self._source]
        return (mean - self._thresholds) * self._flips + self._margins * sd, sd

    def as_columns_with_gradients(self, mean: Array, sd: Array, *gradients: Array) -> Sequence[Array]:
        mean_gradient, sd_gradient = (part.take(self._source, axis=0) for part in gradients)
        mean_gradient = mean_gradient * self._flips[:, None] + self._margins[:, None] * sd_gradient
        return *self.as_columns(mean, sd), mean_gradient, sd_gradient
