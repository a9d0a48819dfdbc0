"""The start, and which kind of step comes next."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ego_py.arrays import Array
from ego_py.methods.auto.configuration import Configuration
from ego_py.methods.auto.data import Data, Ranking
from ego_py.methods.auto.planner import Planner
from ego_py.methods.auto.state import State
from ego_py.methods.base import Method, Step, Task
from ego_py.space.repeats import SAME_POINT


@dataclass(frozen=True)
class BlackBox(Method):
    """The search for outputs of which only the values are known."""

    uses_observations = True
    _configuration: ClassVar[Configuration] = Configuration()
    """A benchmark varies it in a subclass."""

    def start_design(self, task: Task, size: int, rng: np.random.Generator) -> Array:
        """The centre first: bounds are usually drawn around a design that works."""
        space = task.space
        design = space.design(size, rng)
        # A large design has to cover the space, and the ends of a front usually lie on the walls.
        if size <= 2 * self.start_size(task) and task.n_obj == 1 and not space.has_constraints:
            design = np.where(
                space.levels > 0, design, 0.5 + self._configuration.start_width * (design - 0.5)
            )
        furthest_first = np.argsort(-np.abs(design - 0.5).sum(axis=1), kind="stable")
        return np.vstack([np.full(space.dimension, 0.5), design[furthest_first]])

    def propose(self, step: Step) -> Array:
        return self.plan(step, Data(step, self._configuration.most_samples))

    def plan(self, step: Step, data: Data) -> Array:
        space = step.task.space
        points = np.empty((0, space.dimension))
        if not data.modelled[data.searched].all():
            # An objective has fewer than two values, so the study fills the space.
            return points
        state = State.read(step.memory, data)
        planner = Planner(step, data, state, self._configuration, may_repeat=self.repeats(step.task))
        lead = self._lead(planner.incumbents)
        for exploiting in self._schedule(step, data, planner.incumbents, lead):
            u = planner.exploit(self._configuration.converged * lead) if exploiting else None
            if u is None and (u := planner.explore()) is None:
                break
            planner.accept(u)
            # In a very narrow range a new point can round to an old design, and would pass for a replicate.
            rounded = space.encode(space.decode(u[None]))
            if np.abs(rounded - u).max() < SAME_POINT / 1e3 or space.is_new(rounded, data.u)[0]:
                points = np.vstack([points, u])
        planner.state.write(step.memory, data)
        return points

    def repeats(self, task: Task) -> bool:
        """To learn whether the outputs are noisy and, if they are, which design is the best."""
        return task.noisy is not False

    def suspects_noise(self, task: Task, memory: dict[str, Any]) -> list[str]:
        return list(memory.get("untested", ()))

    def _schedule(self, step: Step, data: Data, ranked: Ranking, lead: float) -> list[bool]:
        """Whether each point exploits. It follows from the history alone, so it needs no memory."""
        if step.count > 1 or not data.allowed.any():
            return [index % 2 == 0 for index in range(step.count)]
        stale, patience = max(0, len(data.u) - self.start_size(step.task)), 1
        if data.n_obj == 1:
            y, patience = ranked.objectives[:, 0], self._configuration.patience
            best_so_far = np.minimum.accumulate(np.where(ranked.feasible, y, y.max() + lead))
            progress = np.append(True, -np.diff(best_so_far) > self._configuration.progress * lead)
            stale = min(stale, int(progress[::-1].argmax()))
        turn = stale + len(step.history.failed) + len(step.history.pending)
        return [turn % (patience + 1) < patience]

    def _lead(self, ranked: Ranking) -> float:
        """A scale for gains that ignores both the worst values and the best point's own close neighbours."""
        best, y = ranked.order[0], ranked.objectives[:, 0]
        apart = np.abs(ranked.u - ranked.u[best]).max(axis=1)
        elsewhere = ranked.feasible & (apart > self._configuration.elsewhere)
        return float((y[elsewhere].min() if elsewhere.any() else y.max()) - y[best])
