"""The two kinds of step: one that explores the whole space, and one that exploits the best point."""

import math
from dataclasses import replace

import numpy as np

from ego_py.arrays import Array
from ego_py.gp.classifier import log_success
from ego_py.methods.auto.acquisitions import Acquisition
from ego_py.methods.auto.configuration import Configuration, Tactic
from ego_py.methods.auto.criterion import Criterion
from ego_py.methods.auto.data import Data
from ego_py.methods.auto.hypervolume import HypervolumeImprovement
from ego_py.methods.auto.knowledge import KnowledgeGradient
from ego_py.methods.auto.noise import looks_noisy, noise_check, unsettled
from ego_py.methods.auto.regions import Region, Regions
from ego_py.methods.auto.screen import Screen
from ego_py.methods.auto.search import Found, Search, along_axes, scatter
from ego_py.methods.auto.state import State
from ego_py.methods.base import Step
from ego_py.space.designs import farthest_points

# The value to beat is the lowest prediction at this many of the best samples.
_RIVALS = 10
# Under noise, any of this many may turn out to be the best.
_NOISY_RIVALS = 60
# Believing costs the square of the samples, so only the latest pending points get it.
_MOST_BELIEVED = 200
_STRIDE_IF_FULL = 8


class Planner:
    """Plans one batch. Each point that it accepts counts as pending for the next."""

    def __init__(
        self, step: Step, data: Data, state: State, configuration: Configuration, *, may_repeat: bool
    ) -> None:
        self._space, self._rng, self._noisy = step.task.space, step.rng, step.task.noisy
        self._data, self._state, self._settings = data, state, configuration
        self._regions = Regions(data, state, configuration, step.rng)
        self._pending, self._taken = step.history.pending[-_MOST_BELIEVED:], step.history.taken
        self._repeats = may_repeat and bool(data.noisy[data.searched].any())
        self._told = len(data.sample_of)
        self._log_success = log_success(step.history.observations.u, step.history.failed, self._space)
        self.incumbents = self._regions.incumbents
        self._screen = Screen(step, data, self.incumbents) if step.table_model else None

    @property
    def state(self) -> State:
        """For the next ask."""
        return self._regions.after_fits(self._state)

    def accept(self, u: Array) -> None:
        self._taken, self._pending = np.vstack([self._taken, u]), np.vstack([self._pending, u])

    def explore(self) -> Array | None:
        if (check := self._noise_check(locally=False)) is not None:
            return check
        settings = self._settings
        return self._anywhere(settings.explore_front if self._data.n_obj > 1 else settings.explore)

    def exploit(self, least_gain: float) -> Array | None:
        """None once the best point has converged, so that the rest of the budget looks for a better basin.

        It has when a step expects less than `least_gain`, in the objective's units.
        """
        data, best = self._data, self.incumbents.order[0]
        row, since = self._state.converged or (None, 0)
        if row == data.rows[best] and len(data.u) < since + self._settings.recheck and data.allowed[best]:
            return None
        if (check := self._noise_check(locally=data.n_obj == 1)) is not None:
            return check
        if data.n_obj > 1 or self._is_noisy() or (self._screen and len(self._pending)):
            return self._anywhere(self._settings.exploit)
        u, gain = self._near(self.incumbents.u[best], self.incumbents.objectives[best])
        # A best point that is only predicted has yet to be run.
        if gain > least_gain or not data.observed.feasible[best]:
            return u
        self._state = replace(self._state, converged=(int(data.rows[best]), len(data.u)))
        return None

    def _anywhere(self, tactic: Tactic) -> Array | None:
        """A point by the models of the whole space."""
        region, ranked, settings = self._regions.whole, self.incumbents, self._settings
        one_objective = self._data.n_obj == 1
        count = settings.leaders if one_objective else max(settings.leaders, len(ranked.u) // 3)
        leaders = ranked.u[self._rng.choice(ranked.order[:count], settings.candidates)]
        pivot = ranked.u[ranked.order[0]] if one_objective else leaders[0]
        anywhere = self._space.sample(settings.candidates, self._rng)
        candidates = [
            anywhere,
            scatter(region.models, leaders, 1e-3, self._rng),
            along_axes(np.tile(pivot, (settings.candidates // 2, 1)), self._rng),
        ]
        if self._repeats:
            candidates.append(ranked.u[ranked.order[: settings.candidates]])
        if self._screen:
            candidates.append(self._screen.candidates(self._pending, self._rng))
        search, u = self._search(region, tactic), np.vstack(candidates)
        # From here on the model stays the same, so a thorough search would find the same point each time.
        is_full = len(self._pending) > _MOST_BELIEVED
        found = is_full and search.best_of(u[::_STRIDE_IF_FULL])
        if not found and tactic.prefers_unrun and self._is_mostly_repeats():
            # Only a run can show that a design is better than its neighbours suggest.
            found = replace(search, taken=self._taken).best(u)
        if not found and tactic.gap and ranked.feasible.any() and not self._repeats and not self._screen:
            found = search.best_apart(u, tactic.gap)
        found = found or search.best(u)
        return found and (self._safest(anywhere, found.u) if self._would_fail(found) else found.u)

    def _is_mostly_repeats(self) -> bool:
        return self._repeats and len(self._taken) >= 2 * len(np.unique(self._taken, axis=0))

    def _near(self, best: Array, value: Array) -> tuple[Array | None, float]:
        """A point in the trust region, and the gain that it expects over the best's value."""
        space, count = self._space, self._settings.candidates
        region = self._regions.local or self._regions.whole
        search, u = self._search(region, self._settings.exploit), best.clip(0, 1)
        candidates = [scatter(region.models, np.tile(u, (count, 1)), 1e-5, self._rng)]
        if space.levels.any():
            candidates.append(space.sample(count, self._rng))
        if space.constraints.has_nonlinear:
            candidates.append(space.neighbours(u))
        found = search.best(np.vstack(candidates))
        if found is None or found.shortfall or self._would_fail(found):
            return None, np.inf
        if search.criterion.acquisition is None:
            return found.u, np.inf
        objective = region.models.objectives[0]
        return found.u, float(np.exp(found.score)) * float(objective.unwarped(objective.warped(value))[1][0])

    def _is_noisy(self) -> bool:
        """Whether the neighbours differ mostly by chance, so that all samples are needed to see past it."""
        if self._noisy is not None or self._data.noisy[self._data.searched[0]]:
            return self._noisy is not False
        local = self._regions.local
        return local is not None and local.models.processes[0].noise_share > self._settings.noisy_share

    def _noise_check(self, *, locally: bool) -> Array | None:
        """It asks the models that the step would fit anyway."""
        data, settings, state = self._data, self._settings, self._state
        # The first runs after a table should go somewhere new.
        is_open = self._noisy is None and state.whole and not state.replicated and not self._screen
        if not is_open or len(data.u) < settings.noise_check_from or data.noisy[data.searched].all():
            return None
        region = (locally and self._regions.local) or self._regions.whole
        processes = dict(zip(data.searched, region.models.processes, strict=True))
        suspects = {
            output: process
            for output, process in processes.items()
            if not data.noisy[output] and looks_noisy(data, output, process, settings.suspect_share)
        }
        check = noise_check(data, suspects, self._taken[self._told :]) if suspects else None
        if check is not None and not self._space.is_new(check[None], data.u)[0]:
            self._state = replace(state, replicated=True, untested=())
        else:
            untested = unsettled(data, processes, settings.suspect_share, state.untested)
            self._state = replace(state, untested=untested)
        return check

    def _would_fail(self, found: Found) -> bool:
        least = math.log(self._settings.least_success)
        return self._log_success is not None and self._log_success(found.u[None])[0] < least

    def _safest(self, candidates: Array, otherwise: Array) -> Array:
        """When all that promises a gain would fail, the emptiest place that would not."""
        assert self._log_success
        space, safe = self._space, candidates[self._log_success(candidates) > np.log(0.5)]
        if not len(safe := safe[space.is_new(safe, self._taken)]):
            return otherwise
        return safe[farthest_points(space.features(safe), 1, space.features(self._taken))[0]]

    def _search(self, region: Region, tactic: Tactic) -> Search:
        for u in self._pending[region.models.stack.believed : _MOST_BELIEVED]:
            region.models.stack.believe(u)
        factor = tactic.sd_factor_if_pending if len(self._pending) else tactic.sd_factor
        data, feasible = self._data, self.incumbents.order[: self.incumbents.feasible.sum()]
        models, acquisition = region.models, self._acquisition(region, tactic)
        criterion = Criterion(models, acquisition, tactic, factor, self._log_success)
        if self._repeats and data.has_one_noisy_objective and len(feasible):
            rivals = self.incumbents.u[feasible[:_NOISY_RIVALS]]
            criterion = KnowledgeGradient(models, acquisition, tactic, 1.0, self._log_success, rivals)
        # Under noise a successful run may be made again, but not while a repeat of it is pending.
        taken = self._taken[self._told :] if self._repeats else self._taken
        return Search(criterion, region.low, region.high, taken, self._pending, self._screen)

    def _acquisition(self, region: Region, tactic: Tactic) -> Acquisition | None:
        """To beat the region's feasible and pending points as predicted, so that no lucky draw counts."""
        ranked, k = self.incumbents, self._data.n_obj
        rivals = ranked.u[ranked.order[: ranked.feasible.sum()]]
        rivals = rivals[region.contains(rivals)][: _RIVALS if k == 1 else self._settings.most_samples]
        if not len(rivals) and k == 1 and self._data.knows_feasible_designs:
            return self._settings.acquisition(float(region.models.predict(self._data.hints)[0][:, 0].max()))
        if not len(rivals):
            return None
        believed = self._pending[:_MOST_BELIEVED]
        mean = region.models.predict(np.vstack([rivals, believed[region.contains(believed)]]))[0]
        reached = mean[(np.arange(len(mean)) < len(rivals)) | (mean[:, k:] <= 0).all(axis=1), :k]
        if k == 1:
            return self._settings.acquisition(float(reached.min()))
        wide = tactic.widening_share > 0 and self._rng.random() < tactic.widening_share
        return HypervolumeImprovement(region.models.objectives, reached, wide=wide)
