"""What a method is: an object that turns the history into the next points."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ego_py.arrays import Array
from ego_py.definition.fidelities import Fidelities
from ego_py.definition.outputs import Outputs
from ego_py.methods.history import History
from ego_py.space import Space
from ego_py.space.designs import least_start_size


@dataclass(frozen=True)
class Task:
    """What a method knows of the problem. It is fixed for a whole study."""

    space: Space
    """The variables and cheap constraints, as a `Space`."""
    n_obj: int = 1
    """The number of objectives."""
    n_con: int = 0
    """Expensive inequality constraints."""
    n_eq: int = 0
    """Expensive equalities h = 0. After the inequalities, the history has a column h - tolerance for
    each of them, and then a column -h - tolerance for each."""
    batch_size: int = 1
    """How many points an ask wants by default."""
    max_evals: int | None = None
    """The budget, if there is one."""
    noisy: bool | None = None
    """What the user said of noise; None leaves it to the method."""
    outputs: Outputs | None = None
    """The outputs by name, with their formulas, curves and gradients. A study always gives them."""
    fidelities: Fidelities = field(default_factory=Fidelities)

    @property
    def constrained(self) -> bool:
        """Whether there is any expensive constraint."""
        return self.n_con + self.n_eq > 0


@dataclass(frozen=True)
class Step:
    """What a method is given when it is asked for points."""

    task: Task
    """The problem, as a `Task`."""
    history: History
    """The runs so far, as a `History`."""
    count: int
    """How many points are wanted."""
    rng: np.random.Generator
    """The only source of randomness. It depends on the seed and the number of the ask alone."""
    memory: dict[str, Any]
    """What the method carries between asks, changed in place. The journal stores it: keep it small JSON."""
    evals_left: float | None = None
    """Evaluations not yet asked for, these included; None without a budget. With fidelities it is a
    cost, in runs of the true level."""
    table_model: Callable[[Array], tuple[Array, Array]] | None = None
    """Given while the results are a table that the user brought, with none yet of a run that the method
    proposed. It is what the user will be shown: each output's mean and variance at points of the cube."""


class Surrogate(Protocol):
    """What a method's own model must offer: predictions of the objectives, and then of the constraints."""

    @property
    def noise(self) -> Array:
        """Standard deviation of each output's noise near the best points; 0 where none was found."""

    def predict(self, u: Array) -> tuple[Array, Array]:
        """Mean and variance without noise, each (m, outputs), in the history's units."""


class Method(ABC):
    """The base class for a method of your own, which turns the history into the next points.

    Only `propose` is required. Written as a frozen dataclass, its fields are its `options`.

    Units, signs, the budget, stopping and the journal are the optimizer's job. So is the last check of each
    proposal: one that is not allowed or not new is replaced by a space-filling point.
    """

    can_learn = False
    """Whether it serves the goal "learn", in which the objectives are not to be minimised."""
    uses_fidelities = False
    """Whether `propose` and `start_design` can add a last column, with the index of each point's fidelity."""
    uses_observations = False
    """Whether `propose` reads `history.observations`, so that two runs suffice even if they lack outputs."""

    @abstractmethod
    def propose(self, step: Step) -> Array:
        """(step.count, d) points in the unit cube. The history holds at least `least_runs` successes."""

    def lacks(self, task: Task) -> str | None:
        """What the task needs and this method cannot do, such as "several objectives"."""
        return None

    def repeats(self, task: Task) -> bool:
        """Whether a proposal that equals a successful run is meant as a replicate, and may be evaluated."""
        return False

    def suspects_noise(self, task: Task, memory: dict[str, Any]) -> list[str]:
        """The outputs that look noisy to it, though no replicate has settled that. A result names them."""
        return []

    def least_runs(self, task: Task) -> int:
        """How many successful runs `propose` needs."""
        return 2

    def start_size(self, task: Task) -> int:
        """How many points, earlier runs included, come before the first call of `propose`."""
        return least_start_size(task.space.dimension)

    def start_design(self, task: Task, size: int, rng: np.random.Generator) -> Array:
        """(size, d) starting points in the unit cube."""
        return task.space.design(size, rng)

    def surrogate(self, step: Step) -> Surrogate | None:
        """A model of the history for `predict` to use, in place of the one that ego_py fits."""
        return None
