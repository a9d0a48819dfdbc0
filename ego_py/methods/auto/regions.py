"""Where a step searches, and by which models: the whole space, or a trust region around the best point."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ego_py.arrays import Array, Indices, Mask
from ego_py.methods.auto.composition import make_models
from ego_py.methods.auto.configuration import Configuration
from ego_py.methods.auto.data import Data, Ranking
from ego_py.methods.auto.models import Choose, Models, fit_outputs, whole_space
from ego_py.methods.auto.state import LastFit, State


class Region(NamedTuple):
    """A box in the cube, and models that hold in it."""

    low: Array
    high: Array
    models: Models
    fit: LastFit

    def contains(self, u: Array) -> Mask:
        return np.asarray(((self.low <= u.clip(0, 1)) & (u.clip(0, 1) <= self.high)).all(axis=1))


class Regions:
    """The regions of one ask. Each is fitted when it is first needed, from the warm starts in `state`."""

    def __init__(
        self, data: Data, state: State, configuration: Configuration, rng: np.random.Generator
    ) -> None:
        self._data, self._state, self._configuration, self._rng = data, state, configuration, rng

    @cached_property
    def whole(self) -> Region:
        d, choose = self._data.space.dimension, whole_space(self._data, self._configuration.most_samples)
        return Region(np.zeros(d), np.ones(d), *self._fit(choose, len(self._data.u), self._state.whole))

    @cached_property
    def local(self) -> Region | None:
        """One model cannot resolve both the whole space and the last digits. None while all samples are near.

        Neighbours are the nearest in the metric that was last fitted to them, so they follow a valley.
        """
        data, space, settings = self._data, self._data.space, self._configuration
        count = settings.neighbours_per_variable * len(space.feature_owner) + settings.more_neighbours
        if len(data.u) <= (count := min(count, settings.most_samples)):
            return None
        last, stretch = self._state.local, self._state.stretch
        if last is None or stretch is None:
            last, stretch = self.whole.fit, self.whole.models.processes[0].metric.stretch
        best = self.incumbents.u[self.incumbents.order[0]]
        jumps = space.neighbours(best) if space.levels.any() else data.u[:0]

        def stretched(u: Array) -> Array:
            return space.features(u) @ stretch if stretch.ndim == 2 else space.features(u) * stretch

        distances = cdist(stretched(np.vstack([best, jumps[: count // 2]])), stretched(data.u))
        from_best, from_jumps = distances[0], distances[1:]
        # The box reaches other levels. A model that lacked their runs would ask for them over and over.
        from_best[from_jumps.argmin(axis=1)] = 0

        def nearest(rows: Indices) -> tuple[Indices, Array, float]:
            rows = rows[np.argsort(from_best[rows], kind="stable")[:count]]
            return rows, best, max(2 * float(np.abs(data.u[rows] - best).max()), 1e-9)

        models, fit = self._fit(nearest, count, last)
        centre = best.clip(0, 1)
        half = settings.trust_width * np.abs(models.processes[0].transform.u - centre).max(axis=0)
        # The box always reaches every label and the next level.
        half = np.maximum(half, np.abs(jumps - best).max(axis=0, initial=0) * (space.levels > 0))
        return Region(np.maximum(centre - half, 0), np.minimum(centre + half, 1), models, fit)

    @cached_property
    def incumbents(self) -> Ranking:
        """The samples, with predictions for the values that they lack and for noisy constraints.

        When none is allowed, as after a variable was fixed at a new value, they are all moved into the space
        and predicted there.
        """
        data, space = self._data, self._data.space
        u, y, allowed = data.u, data.y.copy(), data.allowed
        if not allowed.any():
            anchor = space.sample(1, self._rng)
            u, y[:] = space.pull_inside(u, anchor) if len(anchor) else space.snap(u), np.nan
            allowed = ~allowed
        elif data.measured[:, data.searched].all() and not data.noisy_constraints.any():
            return data.observed
        models = self.whole.models
        for output, process, z in zip(
            data.searched, models.processes, models.stack.predict(u)[0].T, strict=True
        ):
            y[:, output] = np.where(np.isnan(y[:, output]), process.unwarped(z)[0], y[:, output])
        ranking, noisy = data.ranking(u, data.completed(u, y), allowed), data.noisy_constraints
        if noisy.any():
            ranking.constraints[:, noisy[data.n_obj :]] = models.predict(u)[0][:, noisy]
        return ranking

    def after_fits(self, state: State) -> State:
        """The state with the warm starts of the regions that have been fitted."""
        if whole := vars(self).get("whole"):
            state = replace(state, whole=whole.fit)
        if local := vars(self).get("local"):
            stretch = local.models.processes[0].metric.stretch
            is_diagonal = np.count_nonzero(stretch) == np.count_nonzero(stretch.diagonal())
            state = replace(state, local=local.fit, stretch=stretch.diagonal() if is_diagonal else stretch)
        return state

    def _fit(self, choose: Choose, size: int, last: LastFit | None) -> tuple[Models, LastFit]:
        data, settings, (warm_starts, samples) = self._data, self._configuration, last or ({}, 0)
        # More candidates after more new samples, so that a batch or a table of runs gets as good a model.
        rounds = min(max((len(data.u) - samples) // 2, 1), settings.most_rounds)
        # With many large models the first ask would take minutes. Later asks go on with the selection.
        cost = len(data.searched) * min(size / settings.most_samples, 1) ** 2
        rounds = max(min(rounds, int(settings.most_candidates / cost)), 1)
        family = settings.family
        if data.constrained:
            family = replace(family, trend=settings.constrained_trend)
        processes, warm_starts = fit_outputs(
            data, data.searched, choose, family, warm_starts, rounds, self._rng
        )
        return make_models(data, processes, settings.noisy_margin), LastFit(warm_starts, len(data.u))
