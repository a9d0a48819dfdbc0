"""The default method as a whole: which of its parts searches, by what the simulation gives."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ego_py.arrays import Array
from ego_py.methods.auto.calibration import Calibration, is_calibration
from ego_py.methods.auto.fidelity import DefectCorrection, MultiFidelity
from ego_py.methods.auto.gradients.method import WithGradients
from ego_py.methods.auto.learning import Learning
from ego_py.methods.auto.method import BlackBox
from ego_py.methods.base import Method, Step, Task


def search_for(task: Task) -> Method:
    """The part that makes the most of the task's structure."""
    if task.outputs and task.outputs.learned:
        return Learning()
    if task.fidelities:
        return DefectCorrection() if is_calibration(task) else MultiFidelity()
    if WithGradients.serves(task):
        return WithGradients()
    if is_calibration(task):
        return Calibration()
    return BlackBox()


@dataclass(frozen=True)
class Auto(Method):
    """The default method. It has no options."""

    uses_observations = uses_fidelities = can_learn = True

    def propose(self, step: Step) -> Array:
        return search_for(step.task).propose(step)

    def lacks(self, task: Task) -> str | None:
        return search_for(task).lacks(task)

    def repeats(self, task: Task) -> bool:
        return search_for(task).repeats(task)

    def suspects_noise(self, task: Task, memory: dict[str, Any]) -> list[str]:
        return search_for(task).suspects_noise(task, memory)

    def least_runs(self, task: Task) -> int:
        return search_for(task).least_runs(task)

    def start_size(self, task: Task) -> int:
        return search_for(task).start_size(task)

    def start_design(self, task: Task, size: int, rng: np.random.Generator) -> Array:
        return search_for(task).start_design(task, size, rng)
