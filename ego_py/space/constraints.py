"""Cheap constraints: rules on the inputs alone, which every evaluated design meets."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ego_py.arrays import Array, as_floats, as_number, as_rows, as_vector
from ego_py.messages import nearest_hint, require_known
from ego_py.space.formulas import Formula
from ego_py.space.variables import Choice, Variable

# Stands for NaN and infinity in a constraint's value: not met, yet safe to square.
_FAR_OUTSIDE = 1e100


@dataclass(frozen=True)
class Mixture:
    """A cheap constraint for the parts of a recipe, which must have a fixed sum.

    The parts, given by name or by index, add up to `total`. Without `parts`, all the variables do.
    """

    parts: Sequence[str | int] | None = None
    total: float = 1.0


@dataclass(frozen=True)
class Vectorized:
    """Marks a cheap constraint that checks many designs in one call, which is faster.

    The function takes m points, as `ask` returns them, and returns (m,) or (m, c) values.
    """

    function: Callable[[Any], Any]


class Constraints:
    """What `cheap_constraints` holds, sorted into A x <= b, Aeq x == beq, formulas and functions."""

    def __init__(self, given: Any, variables: Mapping[str, Variable]) -> None:
        self._variables = variables
        self.A, self.b = np.empty((0, len(variables))), np.empty(0)
        self.Aeq, self.beq = self.A, self.b
        self.formulas: list[Formula] = []
        self.functions: list[Vectorized | Callable[[Any], Any]] = []
        for entry in given if isinstance(given, list | tuple) else [] if given is None else [given]:
            try:
                self._add(entry)
            except ValueError as error:
                raise ValueError(f"cheap_constraints: {error}") from None

    def __bool__(self) -> bool:
        return bool(self.b.size or self.beq.size or self.has_nonlinear)

    @property
    def has_nonlinear(self) -> bool:
        return bool(self.formulas or self.functions)

    def __getstate__(self) -> dict[str, Any]:
        """Plain pickle cannot hold a lambda, and a result must be fit to save."""
        import cloudpickle

        return self.__dict__ | {"functions": cloudpickle.dumps(self.functions)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"functions": pickle.loads(state["functions"])}

    def describe(self) -> list[Any]:
        """All but the functions, as plain data that `cheap_constraints` accepts."""
        arrays = {"A": self.A, "b": self.b, "Aeq": self.Aeq, "beq": self.beq}
        linear = {key: value.tolist() for key, value in arrays.items() if value.size}
        return ([linear] if linear else []) + [formula.text for formula in self.formulas]

    def nonlinear(self, x: Array, as_points: Callable[[Array], Any]) -> Array:
        """(m, c) values of the formulas and functions, <= 0 where they are met."""
        columns = [np.empty((len(x), 0)), *(formula(x) for formula in self.formulas)]
        columns += [_call(function, as_points(x)) for function in self.functions if len(x)]
        return np.nan_to_num(np.hstack(columns), nan=_FAR_OUTSIDE).clip(-_FAR_OUTSIDE, _FAR_OUTSIDE)

    def _add(self, entry: Any) -> None:
        if isinstance(entry, str):
            self._add_formula(Formula(entry, self._variables))
        elif isinstance(entry, Mixture):
            self._add_mixture(entry)
        elif isinstance(entry, Mapping):
            self._add_fields(entry)
        elif all(hasattr(entry, field) for field in ("A", "lb", "ub")):
            self._add_scipy(entry)
        elif isinstance(entry, Vectorized) or callable(entry):
            self.functions.append(entry)
        else:
            raise ValueError(
                "expected text such as 'a + b <= 1', a function, a Mixture, or a mapping with A and b "
                f"or Aeq and beq, got {entry!r:.80}"
            )

    def _add_formula(self, formula: Formula) -> None:
        if formula.linear is None:
            self.formulas.append(formula)
        else:
            self._add_linear(*formula.linear, equal=formula.is_equality)

    def _add_mixture(self, mixture: Mixture) -> None:
        names = list(self._variables)
        row = np.zeros((1, len(names)))
        for part in names if mixture.parts is None else mixture.parts:
            if part not in names and part not in range(len(names)):
                raise ValueError(f"the mixture has an unknown part {part!r}; {nearest_hint(part, names)}")
            row[0, names.index(part) if isinstance(part, str) else int(part)] = 1
        self._add_linear(row, np.array([as_number(mixture.total, "the mixture's total")]), equal=True)

    def _add_fields(self, fields: Mapping[str, Any]) -> None:
        require_known(fields, ("A", "b", "Aeq", "beq", "mixture", "total"), "unknown key")
        if "mixture" in fields or "total" in fields:
            self._add_mixture(Mixture(fields.get("mixture"), fields.get("total", 1.0)))
        for left, right in (("A", "b"), ("Aeq", "beq")):
            matrix = as_rows(fields.get(left, []), left, len(self._variables))
            self._add_linear(
                matrix, as_vector(fields.get(right, []), right, len(matrix)), equal=left == "Aeq"
            )

    def _add_scipy(self, linear: Any) -> None:
        matrix = as_rows(linear.A, "A", len(self._variables))
        low, high = (np.broadcast_to(bound, len(matrix)).astype(float) for bound in (linear.lb, linear.ub))
        equal = low == high
        self._add_linear(matrix[equal], high[equal], equal=True)
        for sign, bound in ((1, high), (-1, low)):
            rows = ~equal & np.isfinite(bound)
            self._add_linear(sign * matrix[rows], sign * bound[rows], equal=False)

    def _add_linear(self, matrix: Array, limit: Array, *, equal: bool) -> None:
        for (name, variable), used in zip(
            self._variables.items(), np.count_nonzero(matrix, axis=0), strict=True
        ):
            if used and isinstance(variable, Choice):
                raise ValueError(f"{name!r} is a Choice, so it cannot be part of a sum; use a function")
            if used and equal and getattr(variable, "log", False):
                raise ValueError(f"{name!r} is on a log scale, so it cannot be part of an equality")
        if equal:
            self.Aeq, self.beq = np.vstack([self.Aeq, matrix]), np.append(self.beq, limit)
        else:
            self.A, self.b = np.vstack([self.A, matrix]), np.append(self.b, limit)


def _call(function: Vectorized | Callable[[Any], Any], points: Any) -> Array:
    if isinstance(function, Vectorized):
        values = _signed(function.function(points))
        if values.size == 0 or (values.shape[:1] != (len(points),) and values.size != len(points) != 1):
            raise ValueError(
                f"a Vectorized cheap constraint must return shape ({len(points)},) or ({len(points)}, c), "
                f"got {values.shape}"
            )
    else:
        values = _signed([function(point) for point in points])
    return values.reshape(len(points), -1)


def _signed(returned: Any) -> Array:
    """True means that a rule is met, so it must not be read as 1."""
    values = as_floats(returned, "what a cheap constraint returns", finite=False)
    if isinstance(returned, np.ndarray | memoryview):
        return 0.5 - values if np.asarray(returned).dtype == bool else values
    is_flag = [isinstance(value, bool | np.bool_) for value in np.array(returned, dtype=object).flat]
    return np.where(np.reshape(is_flag, values.shape), 0.5 - values, values)
