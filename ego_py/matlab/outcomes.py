"""What an objective written in MATLAB returned, in any of the forms that MATLAB's solvers take.

    y = fun(x)                objectives, then constraints
    s = fun(x)                surrogateopt's struct with Fval and Ineq (and Eq), or one with named outputs
    [f, g, data] = fun(x)     bayesopt's
    [f, g] = fun(x)           fmincon's, with [c, ceq, gc, gceq] = nonlcon(x)

``+egopy/+internal/evaluate.m`` collects the outputs, and sends them as they are. Only here do they get roles.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ego_py.arrays import as_floats
from ego_py.definition.outputs import Outputs
from ego_py.matlab.gradients import read_blocks
from ego_py.matlab.wire import is_empty
from ego_py.study import Evaluation

_PARTS = ("Fval", "Ineq", "Eq")


@dataclass(frozen=True)
class Outcome:
    """Of one point. In each list of numbers, None is a value that was not measured."""

    values: Any = None
    """A list, or a mapping from the outputs' names."""
    constraints: list[Any] = field(default_factory=list)
    """Those that came apart from the values: the inequalities, then the equalities."""
    n_eq: int | None = None
    """How many of them are equalities, where the form says so."""
    extras: dict[str, Any] = field(default_factory=dict)
    failure: str | None = None
    seconds: float | None = None
    gradients: dict[str, tuple[Any, int | None]] = field(default_factory=dict)
    """As `read_blocks` takes them."""

    @property
    def gave_up(self) -> bool:
        return self.failure is not None or (
            isinstance(self.values, list)
            and any(v is not None and not np.isfinite(v) for v in self.values[:1])
        )

    @property
    def has_objective(self) -> bool:
        return "Fval" not in self.extras

    def n_con(self, declared_equalities: int) -> int:
        return len(self.constraints) - (declared_equalities if self.n_eq is None else self.n_eq)

    def may_hold_gradients(self, d: int) -> bool:
        """Whether fmincon's ``[f, g, H]`` in d variables would look like bayesopt's ``[f, g, data]``."""
        is_pair = isinstance(self.values, list) and self.n_eq is None and not self.gave_up
        has_data = not isinstance(self.extras.get("user_data", 0.0), np.ndarray | float)
        return is_pair and not has_data and len(self.constraints) == d * len(self.values)

    def evaluation(self, outputs: Outputs | None = None) -> Evaluation:
        """`outputs` are those of the study, where they are known."""
        y, extras = self.values, self.extras
        size = len(outputs.returned) if outputs else None
        if isinstance(y, list) and outputs and outputs.curves:
            # The first output is the curve, and any second one holds the numbers that follow it.
            y = np.nan if self.gave_up else (np.array(y), *self.constraints) if size != 1 else np.array(y)
        elif isinstance(y, list):
            if self.n_eq is None and outputs and outputs.n_obj < len(y) == size and self.constraints:
                # The first output holds the constraints as well, so the second is something else.
                extras = extras | {"second_output": np.array(self.constraints)}
            else:
                y = y + self.constraints
            # A solver that gives up need not return the right number of constraints.
            if self.gave_up and len(y) != size:
                y = np.nan
            elif outputs and self.constraints and self.n_eq not in (None, outputs.n_eq):
                raise ValueError(
                    f"'n_eq', which goes with 'eq_tolerance', is {outputs.n_eq}, but Eq has size {self.n_eq}"
                )
            elif None not in y:
                y = np.array(y)
        if self.gradients and outputs and outputs.jac and not self.gave_up:
            return Evaluation(y, extras, None, self.seconds, jac=read_blocks(self.gradients, outputs))
        return Evaluation(y, extras, self.failure, self.seconds)


def read_outcomes(call: dict[str, Any], count: int, names: Collection[str] = ()) -> list[Outcome]:
    """From one call of the objective on `count` points. `names` are those of the study's outputs."""
    seconds = call["seconds"] / count if "seconds" in call else None
    if call.get("error"):
        return [Outcome(failure=call["error"], seconds=seconds)] * count
    first, *others = call["outputs"]
    if isinstance(first, dict) and "egopy_fmincon" in first:
        return [_of_fmincon(*first["egopy_fmincon"], seconds=seconds)]
    shares = [_split(first, count, "the first output of fun", names)]
    shares += [_split(value, count, "the second output of fun", ()) for value in others[:1]]
    shares += [_split(value, count, None, ()) for value in others[1:]]
    return [_outcome(*outputs, seconds=seconds) for outputs in zip(*shares, strict=True)]


def has_parts(y: Any) -> bool:
    """Whether this is surrogateopt's struct."""
    return isinstance(y, dict) and bool(y.keys() & _PARTS)


def with_gaps(y: Any) -> Any:
    """None for each ``[]`` in a cell array or a struct, which is how MATLAB says "not measured"."""
    if isinstance(y, dict):
        return dict(zip(y, with_gaps(list(y.values())), strict=True))
    if isinstance(y, list):
        return [None if is_empty(entry) else with_gaps(entry) for entry in y]
    return y


def _outcome(first: Any, second: Any = None, data: Any = None, *, seconds: float | None) -> Outcome:
    extras = {} if is_empty(data) else {"user_data": data}
    if isinstance(first, dict) and "egopy_fault" in first:
        raise ValueError(first["egopy_fault"])
    if has_parts(first) and is_empty(first.get("Ineq")) and isinstance(second, np.ndarray | float | bool):
        first, second = first | {"Ineq": second}, None
    if not is_empty(second) and (isinstance(first, dict) or isinstance(second, dict | str)):
        extras, second = extras | {"second_output": second}, None
    if not isinstance(first, dict):
        values, constraints = _numbers(first, "the first output"), _numbers(second, "the second output")
        return Outcome(values, constraints, None, extras, seconds=seconds)
    if not has_parts(first):
        return Outcome(with_gaps(first), extras=extras, seconds=seconds)
    others = {name: value for name, value in first.items() if name not in _PARTS}
    for name in others:
        if name.capitalize() in _PARTS and name.capitalize() not in first:
            raise ValueError(f"fun returns the field {name}, which must be spelt {name.capitalize()}")
    values, inequalities, equalities = (_numbers(first.get(part), part) for part in _PARTS)
    if not values:
        # With no Fval, surrogateopt looks for any feasible point. The empty extra marks such a run.
        values, others = [0.0], others | {"Fval": None}
    return Outcome(values, inequalities + equalities, len(equalities), extras | others, None, seconds)


def _of_fmincon(f: Any, g: Any, c: Any, ceq: Any, gc: Any, gceq: Any, *, seconds: float | None) -> Outcome:
    outcome, name = _outcome(f, seconds=seconds), "the gradient that fun returns"
    inequalities, equalities = _numbers(c, "c"), _numbers(ceq, "ceq")
    if not inequalities + equalities:
        return replace(outcome, gradients={name: (g, None)})
    if not isinstance(outcome.values, list) or outcome.constraints:
        raise ValueError("with nonlcon, fun must return only the objectives, as numbers")
    gradients: dict[str, Any] = {name: (g, len(outcome.values))}
    gradients |= {"gc": (gc, len(inequalities)), "gceq": (gceq, len(equalities))}
    return replace(outcome, constraints=inequalities + equalities, n_eq=len(equalities), gradients=gradients)


def _numbers(value: Any, name: str) -> list[Any]:
    if isinstance(value, list):
        return [number for entry in value for number in _numbers(entry, name) or [None]]
    numbers = as_floats([] if value is None else value, f"{name} of fun", finite=False)
    return list(numbers.ravel(order="F").tolist())


def _split(value: Any, count: int, name: str | None, outputs: Collection[str]) -> list[Any]:
    """A share for each point. An extra, with no `name`, goes whole to each if it does not divide."""
    if count == 1:
        return [value]
    if isinstance(value, dict):
        needed = {*_PARTS, *outputs}
        columns = [_split(item, count, key if key in needed else None, ()) for key, item in value.items()]
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)] or [{}] * count
    if isinstance(value, list) and len(value) == count:
        return value
    shape = value.shape if isinstance(value, np.ndarray) else (1, 1)
    if shape[0] == count or shape == (1, count):
        return [row.item() if row.size == 1 else row[None] for row in value.reshape(count, -1)]
    if name is None or 0 in shape:
        return [value] * count
    raise ValueError(f"{name} must have a row for each of the {count} points, got size {list(shape)}")
