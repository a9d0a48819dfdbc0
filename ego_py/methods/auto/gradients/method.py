"""Which kind of step comes next: of a descent, a restart, a check of the gradients, or a black-box step."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ego_py.arrays import Array, Mask
from ego_py.messages import say
from ego_py.methods.auto.gradients.check import Check, describe
from ego_py.methods.auto.gradients.configuration import Configuration
from ego_py.methods.auto.gradients.descent import Descent, find
from ego_py.methods.auto.gradients.front import front_step
from ego_py.methods.auto.gradients.runs import Runs
from ego_py.methods.auto.gradients.state import State
from ego_py.methods.auto.method import BlackBox
from ego_py.methods.base import Method, Step, Task
from ego_py.space.designs import farthest_points

# Runs that are closer than this in the cube count as one point of a starting design.
_APART = 0.1
# The most black-box steps in a row, and the runs that show whether gradients keep coming.
_MOST_OWED, _LATEST = 8, 10
# In fewer variables, the black-box search finds as good a front as steps with gradients do.
_LEAST_FOR_FRONTS = 8
# The runs of one check lie this near to its first.
_PROBE_REACH = 2e-3


@dataclass(frozen=True)
class WithGradients(Method):
    """The search for studies in which some outputs have gradients."""

    uses_observations = True
    _configuration: ClassVar[Configuration] = Configuration()
    """A benchmark varies it in a subclass."""

    @staticmethod
    def serves(task: Task) -> bool:
        numeric = int((~task.space.categorical & ~task.space.held).sum())
        return bool(task.outputs and task.outputs.jac) and numeric >= (
            1 if task.n_obj == 1 else _LEAST_FOR_FRONTS
        )

    def least_runs(self, task: Task) -> int:
        return 1

    def start_size(self, task: Task) -> int:
        return task.batch_size

    def start_design(self, task: Task, size: int, rng: np.random.Generator) -> Array:
        return BlackBox().start_design(task, size, rng)

    def repeats(self, task: Task) -> bool:
        return BlackBox().repeats(task)

    def suspects_noise(self, task: Task, memory: dict[str, Any]) -> list[str]:
        return BlackBox().suspects_noise(task, State.read(memory, task).black_box)

    def propose(self, step: Step) -> Array:
        state, runs = State.read(step.memory, step.task), Runs(step.history, step.task.space)
        points = self._with_gradients(step, runs, state) if runs.eligible.any() else []
        u = np.reshape(points, (-1, step.task.space.dimension))
        if len(u) < step.count:
            history = replace(step.history, pending=np.vstack([step.history.pending, u]))
            rest = replace(step, history=history, count=step.count - len(u), memory=state.black_box)
            u = np.vstack([u, _black_box(rest)])
        state.write(step.memory, step.task)
        return u

    def _with_gradients(self, step: Step, runs: Runs, state: State) -> list[Array]:
        """As many of the points as the gradients can choose well."""
        check = Check(runs)
        _report(check, runs, state)
        probes = [u for u in [_probe(step, check, runs, state)] if u is not None]
        runs = runs.mended(np.where(check.misleading, np.nan, check.factors))
        if not _have_guidance(runs):
            return probes
        if probes:
            history = replace(step.history, pending=np.vstack([step.history.pending, *probes]))
            step = replace(step, history=history, count=step.count - 1)
        rough = step.history.observations.shows_noise | bool(step.task.noisy) | check.doubtful
        if step.task.n_obj > 1:
            return probes + self._along_front(step, runs, rough)
        return probes + self._downhill(step, runs, rough, state)

    def _downhill(self, step: Step, runs: Runs, rough: Mask, state: State) -> list[Array]:
        history, misses, takes_turns = step.history, state.misses, _takes_turns(step, runs, rough)
        descent = Descent(step, runs, state, rough, self._configuration)
        if takes_turns and state.misses > misses:
            state.owed = min(2 ** (state.misses - 1), _MOST_OWED)
        if state.owed:
            state.owed = max(0, state.owed - step.count)
            return []
        points: list[Array] = []
        for place in range(step.count):
            taken = np.vstack([history.taken, *points])
            if state.trial is None:
                u = descent.step()
            else:
                # Of three points that run beside a step, two stay near it and one explores.
                u = descent.beside_step() if (place + len(history.pending)) % 3 else None
            if u is None and not takes_turns:
                u = descent.restart(taken)
            if u is not None and step.task.space.is_new(u[None], taken)[0]:
                points.append(u)
        return points

    def _along_front(self, step: Step, runs: Runs, rough: Mask) -> list[Array]:
        settings, taken = self._configuration, step.history.taken
        period = 2 if _takes_turns(step, runs, rough) else settings.front_period
        turns = [turn for turn in len(taken) + np.arange(step.count) if turn % period]
        steps = [u for _ in turns if (u := front_step(runs, rough, settings, step.rng)) is not None]
        return [u for u in steps if step.task.space.is_new(u[None], taken)[0]]


def _have_guidance(runs: Runs) -> bool:
    """Whether there are gradients, and enough values for the slope of an objective without one."""
    known = np.asarray(~np.isnan(runs.jac[..., runs.numeric]).all(axis=(0, 2)))
    of_goals = [j for objective in runs.outputs.objectives for j in runs.outputs.made_of(objective)]
    return bool(
        known[runs.modelled].any() and (known[of_goals].all() or len(runs.u) > runs.numeric.sum() + 1)
    )


def _takes_turns(step: Step, runs: Runs, rough: Mask) -> bool:
    """Whether the black-box search is needed too, for what gradients say nothing about."""
    space, given = runs.space, runs.has_gradient[-_LATEST:, runs.modelled].mean(axis=0)
    # A rule that is a function may give only True or False, which has no slope to follow.
    has_walls = space.levels.any() or space.constraints.has_nonlinear or len(step.history.failed) > 1
    return bool(has_walls or rough[runs.modelled].any() or (given < 0.5).any())


def _report(check: Check, runs: Runs, state: State) -> None:
    for output, ratio in check.wrong.items():
        if (name := runs.outputs.names[output]) not in state.reported:
            say(f"{describe(name, ratio)} The search goes on, and relies on the values.")
            state.reported.append(name)
            # The steps that the wrong gradient has spoilt say nothing against a mended one.
            state.centre, state.trial, state.ends, state.misses, state.owed = None, None, [], 0, 0


def _probe(step: Step, check: Check, runs: Runs, state: State) -> Array | None:
    """The next run of a check. Checks that find nothing become rarer, since each costs a run."""
    u = None
    if state.probe is not None:
        if (np.abs(step.history.pending - state.probe).max(axis=1) < _PROBE_REACH).any():
            return None
        row = find(np.array(state.probe), runs.u)
        u = None if row is None else check.next_probe(row)
    elif len(runs.u) >= state.next_check and (u := check.first_probe(step.rng)) is not None:
        state.probe, state.next_check = u.tolist(), 2 * len(runs.u) + 4
    if u is None or not step.task.space.is_new(u[None], step.history.taken)[0]:
        u = state.probe = None
    return u


def _black_box(step: Step) -> Array:
    """The runs of a descent lie close together, so the starting design is made up for first."""
    search, taken, task = BlackBox(), step.history.taken, step.task
    size, apart = search.start_size(task), taken[:1]
    for u in taken[1:]:
        if len(apart) < size and np.abs(apart - u).max(axis=1).min() > _APART:
            apart = np.vstack([apart, u])
    if len(step.history.observations.measured) > 1 and (len(apart) >= size or len(taken) > 3 * size):
        return search.propose(step)
    design = search.start_design(task, max(size, step.count), step.rng)[1:]
    return design[farthest_points(design, min(step.count, len(design)), taken)]
