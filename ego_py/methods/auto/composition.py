"""Predicting a formula or a distance from a target, from the models of the outputs that it is made of."""

from collections.abc import Sequence

import numpy as np

from ego_py.arrays import Array
from ego_py.gp.process import Process
from ego_py.gp.propagation import central_quantiles, normal_scenarios
from ego_py.gp.warps import Values
from ego_py.methods.auto.criterion import differences
from ego_py.methods.auto.data import Data
from ego_py.methods.auto.models import Models

# In a column's range: the deviation of a formula of the variables alone, since log EI needs one above 0.
# It lies far below the gain that counts as converged, or the search would never leave its best point.
_LEAST_SD = 1e-9


class Unwarped:
    """The scale of a computed column: its values over their range."""

    def __init__(self, y: Array) -> None:
        known = y[~np.isnan(y)]
        self.values = Values(known if len(known) > 1 else np.append(known, [0.0, 1.0]))

    def warped(self, y: Array) -> Array:
        return (y - self.values.low) / self.values.span

    def unwarped(self, z: Array) -> tuple[Array, Array]:
        return self.values.low + self.values.span * z, np.full(np.shape(z), self.values.span)


class ComposedModels(Models):
    """The columns `data.computed` are worked out in scenarios of the modelled outputs.

    A column's mean is its median over the scenarios. An objective's deviation is measured on its good side
    alone, since a distance from a target cannot fall below 0.
    """

    def __init__(self, data: Data, processes: list[Process], noisy_margin: float) -> None:
        super().__init__(data, processes, noisy_margin)
        self._data, self._computed = data, np.flatnonzero(data.computed)
        observed = data.columns(data.y)
        scales = {column: Unwarped(observed[:, column]) for column in self._computed.tolist()}
        self.objectives = [scales.get(column, own) for column, own in enumerate(self.objectives)]
        self._is_objective = self._computed < self.n_obj
        self._spans = np.array([scale.values.span for scale in scales.values()])
        self._lows = np.array([scale.values.low for scale in scales.values()]) * self._is_objective
        self._inputs = [data.searched.index(output) for output in data.inputs]
        self._scenarios = normal_scenarios(len(self._inputs))

    def predict(self, u: Array) -> tuple[Array, Array]:
        z, z_sd = self.stack.predict(u)
        mean, sd = self.as_columns(z, z_sd)
        mean[:, self._computed], sd[:, self._computed] = self._propagate(u, z, z_sd)
        return mean, sd

    def predict_with_gradients(self, u: Array) -> Sequence[Array]:
        """The models' gradients move their predictions, and differences carry that through the formulas."""
        z, z_sd, z_gradient, z_sd_gradient = predicted = self.stack.predict_with_gradients(u)
        mean, sd, mean_gradient, sd_gradient = self.as_columns_with_gradients(*predicted)

        def moved(moves: Array) -> Array:
            both = self._propagate(u + moves, z + moves @ z_gradient.T, z_sd + moves @ z_sd_gradient.T)
            return np.stack(both, axis=2)

        values, gradients = differences(moved, u)
        mean[self._computed], sd[self._computed] = values.T
        mean_gradient[self._computed], sd_gradient[self._computed] = gradients
        return mean, sd, mean_gradient, sd_gradient

    def _propagate(self, u: Array, z: Array, z_sd: Array) -> tuple[Array, Array]:
        data = self._data
        y = np.full((len(self._scenarios), len(u), len(data.outputs)), np.nan)
        for j, normal in zip(self._inputs, self._scenarios.T, strict=True):
            y[:, :, data.searched[j]] = self.processes[j].unwarped(z[:, j] + np.outer(normal, z_sd[:, j]))[0]
        columns = (data.columns(data.completed(u, y))[..., self._computed] - self._lows) / self._spans
        # Where a formula is undefined, the design is as bad as any.
        low, median, high = central_quantiles(np.nan_to_num(columns, nan=1e3).clip(-1e100, 1e100))
        sd = (
            np.where(self._is_objective, median - low, (high - low) / 2)
            + _LEAST_SD * self._is_objective
            + 1e-12
        )
        return median + self._margins[self._computed] * sd, sd


def make_models(data: Data, processes: list[Process], noisy_margin: float) -> Models:
    return (ComposedModels if data.computed.any() else Models)(data, processes, noisy_margin)
