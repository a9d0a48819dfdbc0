"""Contenders with no model: random search and NSGA-II."""

from dataclasses import dataclass

import numpy as np

from ego_py.arrays import Array, as_count
from ego_py.limits import MAX_BATCH
from ego_py.methods import Method, Step
from ego_py.problems.adapters import import_extra


@dataclass(frozen=True)
class RandomSearch(Method):
    """A baseline for comparisons, which draws each design uniformly at random."""

    def propose(self, step: Step) -> Array:
        return step.task.space.sample(step.count, step.rng)


@dataclass(frozen=True)
class NSGA2(Method):
    """A baseline for comparisons with several objectives: pymoo's NSGA-II, with its default operators.

    Each ask is a generation, so `compare` asks for `pop_size` designs.
    """

    pop_size: int = 20
    """pymoo's own default of 100 would spend a usual budget on its first generation."""

    def __post_init__(self) -> None:
        as_count(self.pop_size, "pop_size", least=2, most=MAX_BATCH)

    def propose(self, step: Step) -> Array:
        algorithm = import_extra("pymoo.algorithms.moo.nsga2").NSGA2(pop_size=self.pop_size)
        from pymoo.core.population import Population
        from pymoo.core.problem import Problem

        history, space = step.history, step.task.space
        problem = Problem(space.dimension, step.task.n_obj, history.constraints.shape[1], xl=0.0, xu=1.0)
        rows = np.r_[step.memory.get("members", []), step.memory.get("seen", 0) : len(history.u)].astype(int)
        rivals = Population.new(
            X=history.u[rows], F=history.objectives[rows], G=history.constraints[rows], row=rows
        )
        members = algorithm.survival.do(problem, rivals, n_survive=self.pop_size, random_state=step.rng)
        step.memory.update(members=members.get("row").tolist(), seen=len(history.u))
        children = algorithm.mating.do(
            problem, members, step.count, algorithm=algorithm, random_state=step.rng
        )
        return space.snap(children.get("X").reshape(-1, space.dimension))
