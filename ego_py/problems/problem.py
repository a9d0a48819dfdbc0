"""A function to optimize, with what is known of its answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ego_py.arrays import Array, as_count, as_number, as_rows, as_vector


@dataclass(frozen=True, eq=False)
class Problem:
    """A test problem for `compare`: arguments of `minimize`, and the known answer in the units of `fun`."""

    name: str
    fun: Callable[[Any], Any]
    """Takes one point and returns the objectives, then the constraints."""
    bounds: Any
    max_evals: int
    n_obj: int = 1
    """How many objectives `fun` returns."""
    n_con: int = 0
    """How many constraints follow them."""
    batch_size: int = 1
    """How many points a method chooses at a time."""
    optimum: float | None = None
    """The best feasible value, with one objective."""
    front: Array | None = None
    """(m, n_obj) points spread over the true Pareto front, for IGD."""
    ref: Array | None = None
    """(n_obj,) reference point of the hypervolume. No method is told it."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Further arguments of `minimize` that belong to the problem, such as `maximize` or cheap constraints."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise ValueError(f"a problem's name must be text, got {self.name!r:.80}")
        if not callable(self.fun):
            raise ValueError(f"fun of problem {self.name!r} must be a function, got {self.fun!r:.80}")
        for name, least in (("max_evals", 1), ("n_obj", 1), ("n_con", 0), ("batch_size", 1)):
            object.__setattr__(self, name, as_count(getattr(self, name), name, least=least))
        if self.optimum is not None:
            object.__setattr__(self, "optimum", as_number(self.optimum, "optimum"))
        if self.front is not None:
            object.__setattr__(self, "front", as_rows(self.front, "front", self.n_obj))
        if self.ref is not None:
            object.__setattr__(self, "ref", as_vector(self.ref, "ref", self.n_obj))

    @property
    def arguments(self) -> dict[str, Any]:
        """For `minimize(problem.fun, **problem.arguments)` and `Optimizer(**problem.arguments)`."""
        counts = {"n_obj": self.n_obj, "n_con": self.n_con, "batch_size": self.batch_size}
        return {"bounds": self.bounds, "max_evals": self.max_evals, **counts, **self.settings}
