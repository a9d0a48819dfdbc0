"""Which level each run gets.

A cheap level is first searched by itself, for a short opening. After that the true level's search chooses
each design, and the design goes to a cheaper level if that would tell enough about it for its cost.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ego_py.arrays import Array, Mask
from ego_py.gp.classifier import log_success
from ego_py.limits import MAX_POINTS
from ego_py.methods.auto.configuration import Configuration
from ego_py.methods.auto.fidelity.levels import Level, agrees, read_levels, worth
from ego_py.methods.auto.method import BlackBox
from ego_py.methods.base import Method, Step, Task
from ego_py.space.designs import farthest_points

# A step that explores is often a cheap run here. So it comes sooner, and may also look close to earlier runs.
_TRUE = Configuration(progress=1e-2, explore=replace(Configuration.explore, gap=0))
_LOWER = replace(_TRUE, converged=1e-3, patience=1, noise_check_from=MAX_POINTS)


@dataclass(frozen=True)
class Spending:
    """The constants that share the budget between the levels. They are no options: benchmarks vary them."""

    opening_cost: float = 0.7
    """For each variable and one more, in runs of the true level."""
    opening_runs: float = 12
    """The most for each variable and one more, however cheap they are."""
    opening_share: float = 0.15
    """The most of the budget."""
    earned: float = 0.6
    """What each run of the true level adds to the most that may be spent on a lower one."""
    earned_runs: float = 8
    worth_power: float = 1.6
    """A lower run must tell a share of what a dearer one would: the ratio of their costs, to this power."""
    patience: int = 8
    """Of the true level's search, while a guide agrees with it: exploring is then the lower levels' job."""
    lower: Configuration = _LOWER
    """The last digits of a lower level's optimum are of no use, and its other basins are. Nor does its noise
    need the proof of a replicate."""
    true: Configuration = _TRUE
    guided_sd_factor: float = 0.25
    """For exploiting steps, while a guide agrees."""
    guided_runs: float = 3
    """For each variable and one more. After so many true runs, the usual patience and factor return."""


@dataclass(frozen=True)
class _Search(BlackBox):
    """The black-box search, with a start of its own."""

    _configuration: Configuration  # type: ignore[misc]
    guided: bool = False

    def start_size(self, task: Task) -> int:
        return 2 if self.guided else super().start_size(task)

    def repeats(self, task: Task) -> bool:
        """The study takes replicates at the true level only."""
        return False


@dataclass(frozen=True)
class MultiFidelity(Method):
    uses_observations = uses_fidelities = True
    _spending: ClassVar[Spending] = Spending()

    def repeats(self, task: Task) -> bool:
        return BlackBox().repeats(task)

    def suspects_noise(self, task: Task, memory: dict[str, Any]) -> list[str]:
        return BlackBox().suspects_noise(task, memory.get("levels", {}).get(task.fidelities.names[-1], {}))

    def start_size(self, task: Task) -> int:
        """All of the start is at the cheapest level, and it leaves room for a true run."""
        cost = min(filter(None, task.fidelities.costs))
        affordable = ((task.max_evals or math.inf) - 1) / cost
        return int(min(max(BlackBox().start_size(task), task.batch_size), affordable)) if cost < 1 else 0

    def start_design(self, task: Task, size: int, rng: np.random.Generator) -> Array:
        return at_level(BlackBox().start_design(task, size, rng), cheapest(task))

    def propose(self, step: Step) -> Array:
        levels = read_levels(step, self._spending.lower, self._spending.true)
        self._end_settled_openings(levels, step)
        for target in levels:
            if (target.is_true or self._is_opening(target, step)) and len(u := self._designs(target, levels)):
                break
        return np.column_stack([u, self._levels_for(u, target, levels[-1], step)])

    def _opening(self, level: Level, task: Task) -> float:
        """How many runs a lower level gets before any dearer one is run."""
        settings, size = self._spending, task.space.dimension + 1
        cost = min(settings.opening_cost * size, settings.opening_share * (task.max_evals or math.inf))
        runs = min(cost / level.cost, settings.opening_runs * size)
        return min(runs / 2, 2 * size) if level.guides else runs

    def _is_opening(self, level: Level, step: Step) -> bool:
        if (
            not level.cost
            or level.name in step.memory.get("settled", ())
            or level.runs >= self._opening(level, step.task)
        ):
            return False
        is_affordable = step.evals_left is None or step.evals_left >= 2 + step.count * level.cost
        return is_affordable and not _is_used_up(level)

    def _end_settled_openings(self, levels: list[Level], step: Step) -> None:
        """The second half of an opening looks for other basins, and is saved where there can be none."""
        for level in levels[:-1]:
            is_due = self._is_opening(level, step) and 2 * level.runs >= self._opening(level, step.task)
            if is_due and level.has_model and level.is_settled():
                step.memory.setdefault("settled", []).append(level.name)

    def _designs(self, level: Level, levels: list[Level]) -> Array:
        """A run that is pending at any level keeps new designs away."""
        pending = np.vstack([each.history.pending for each in levels])
        step = replace(level.step, history=replace(level.history, pending=pending, failed=_failures(level)))
        if not level.has_model or _needs_a_start(level):
            return first_designs(level, step)
        configuration = level.configuration
        is_young = level.runs < self._spending.guided_runs * (step.task.space.dimension + 1)
        if is_young and any(agrees(level, guide) for guide in level.guides):
            configuration = replace(
                configuration,
                patience=self._spending.patience,
                exploit=replace(configuration.exploit, sd_factor=self._spending.guided_sd_factor),
            )
        return _Search(configuration, bool(level.guides)).plan(step, level.data)

    def _levels_for(self, u: Array, target: Level, true: Level, step: Step) -> Array:
        chosen = np.full(len(u), target.index)
        level, left = target, math.inf if step.evals_left is None else step.evals_left
        costs = np.array([cost or 0.0 for cost in step.task.fidelities.costs])
        while guide := next((each for each in level.guides if each.cost), None):
            if level.has_model:
                is_worth = worth(level, guide, u) > (guide.cost / level.cost) ** self._spending.worth_power
            else:
                # Two runs make a model. The rest of a batch can be cheap until they are in.
                is_worth = level.runs - len(level.history.failed) + np.arange(len(u)) >= 2
            room = self._opening(guide, step.task) + self._earned(guide) * true.runs - guide.runs
            cheaper = chosen.copy()
            rows = np.flatnonzero((chosen == level.index) & is_worth & _can_run(guide, u))
            cheaper[rows[: max(int(room), 0)]] = guide.index
            # A lower run is of no use unless a true one can follow it.
            if costs[cheaper].sum() + 1 > left + 1e-9:
                break
            chosen, level = cheaper, guide
        return chosen

    def _earned(self, level: Level) -> float:
        """How many more runs a lower level may have for each true one."""
        return min(self._spending.earned / level.cost, self._spending.earned_runs)


def _needs_a_start(level: Level) -> bool:
    """Whether the level has yet to try its guides, or is on its own with too few runs to start from."""
    if level.guides and level.runs <= level.step.task.n_obj:
        return True
    is_early = level.runs < BlackBox().start_size(level.step.task) + 1
    return is_early and bool(level.guides) and not any(agrees(level, guide) for guide in level.guides)


def first_designs(level: Level, step: Step) -> Array:
    """The guides' best designs, then a start as usual: rho can only be told from designs that differ."""
    space = step.task.space
    best = [_ends(guide) for guide in level.guides if level.runs < step.task.n_obj]
    start = BlackBox().start_design(step.task, step.count + BlackBox().start_size(step.task), step.rng)
    taken = np.vstack([level.history.taken, *best, start[:1]])
    spread = start[1:][farthest_points(space.features(start[1:]), len(start) - 1, space.features(taken))]
    u = space.snap(np.vstack([*best, start[:1], spread]).clip(0, 1))
    return u[space.is_new(u, level.history.taken) & space.is_first(u) & space.allowed(u)][: step.count]


def _ends(level: Level) -> Array:
    """The best design in each objective. A search of a front hardly looks beyond the values that it has."""
    ranked = level.data.observed
    rows = ranked.order[: max(int(ranked.feasible.sum()), 1)]
    return ranked.u[rows[ranked.objectives[rows].argmin(axis=0)]]


def _can_run(level: Level, u: Array) -> Mask:
    """Whether each design is new at this level, and likely to succeed there."""
    history, space = level.history, level.step.task.space
    chance = log_success(history.observations.u, history.failed, space)
    return space.is_new(u, history.taken) & (chance is None or not len(u) or chance(u) > math.log(0.3))


def _failures(level: Level) -> Array:
    """With those of each guide that foretold the level's own; a coarse mesh may fail by itself."""
    failed = [own := level.history.failed]
    for guide in level.guides if len(own) else ():
        chance = log_success(guide.history.observations.u, guide.history.failed, level.step.task.space)
        if chance and np.median(chance(own)) < math.log(0.5):
            failed.append(guide.history.failed)
    return np.vstack(failed)


def _is_used_up(level: Level) -> bool:
    return level.step.task.space.is_used_up(level.history.taken)


def cheapest(task: Task) -> int:
    """The index of the cheapest level that can be run."""
    return int(np.argmin([cost or math.inf for cost in task.fidelities.costs]))


def at_level(u: Array, level: int) -> Array:
    return np.column_stack([u, np.full(len(u), level)])
