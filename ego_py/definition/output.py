"""The declaration of one output: its goal, limits, target or formula."""

import math
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ego_py.arrays import Array, Mask, as_count, as_number, as_vector
from ego_py.definition.formulas import UNSTORED
from ego_py.definition.plain import plain
from ego_py.limits import MAX_CURVE_VALUES
from ego_py.messages import listed, require_known

_GOALS = ("minimize", "maximize", "match", "learn", "record")
_LARGEST = float(np.finfo(float).max)


@dataclass(frozen=True)
class Output:
    """One result of an evaluation: an objective, a limited quantity, both, or only recorded."""

    name: str
    goal: Literal["minimize", "maximize", "match", "learn", "record"] | None = None
    """ "match" minimises the distance from `target`. "learn" makes the output's model accurate everywhere.
    "record" keeps and models the output, and no more."""
    _: KW_ONLY
    at_most: float | None = None
    """An upper limit."""
    at_least: float | None = None
    """A lower limit."""
    equals: float | None = None
    """A value that the output must have, within `tolerance`."""
    tolerance: float | None = None
    """How far from `equals` the value may be."""
    unit: str = ""
    """A label for the plots. Nothing is converted."""
    target: Any = None
    """The number to match, or the measured curve. NaN or None in a curve is a gap, which is left out."""
    curve: bool = False
    """Whether the output has many values, as it has with a curve as `target`. Wherever a study shows one
    number for it, that is the sum of its squared `residuals`."""
    weights: Any = None
    """For a curve: the factor on each difference from the target; one number, or one for each value."""
    sd: Any = None
    """For a curve: the standard deviation of the measurements, by which each difference is divided."""
    at: Any = None
    """For a curve: where the measurements were taken, such as their times."""
    accuracy: float | None = None
    """For "learn": stop once the model's typical error is below this share of the output's deviation."""
    formula: Any = None
    """Text or a function that gives this output from variables and other outputs, in place of `fun`."""

    @property
    def is_objective(self) -> bool:
        return self.goal not in (None, "record")

    @property
    def limited(self) -> bool:
        return any(limit is not None for limit in (self.at_most, self.at_least, self.equals))

    @property
    def number_unit(self) -> str:
        """Of the one number that a study shows for it."""
        return "sum of squares" if self.curve else self.unit

    @cached_property
    def size(self) -> int | None:
        """How many values a curve has, if its declaration says so."""
        parts = self.target, self.weights, self.sd, self.at
        return next((len(part) for part in parts if isinstance(part, tuple)), None)

    @cached_property
    def measured(self) -> Array:
        """A curve's target, with NaN in its gaps."""
        return np.array(self.target, dtype=float)

    @cached_property
    def importance(self) -> Array:
        """A curve's weights, with 0 in its gaps: one number, or one for each value."""
        return np.where(np.isnan(self.measured), 0.0, 1.0 if self.weights is None else self.weights)

    @cached_property
    def counted(self) -> Mask:
        """Which values of a curve take part in the fit."""
        return self.importance > 0

    def residuals(self, curves: Array) -> Array:
        """(..., size) weighted differences of a curve's values from its target."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.where(self.counted, (curves - self.measured) * self._factor, 0.0)

    def sum_of_squares(self, curve: Array) -> float:
        with np.errstate(over="ignore"):
            return min(float(np.square(self.residuals(curve)).sum()), _LARGEST)

    @cached_property
    def _factor(self) -> Array:
        return self.importance / np.array(1.0 if self.sd is None else self.sd)


def checked_output(output: Output) -> Output:
    where = f"outputs[{output.name!r}]"
    if not isinstance(output.name, str) or not output.name.strip():
        raise ValueError(f"{where}: a name must be text")
    if output.goal is not None:
        require_known([output.goal], _GOALS, f"{where} has an unknown goal")
    numbers: dict[str, Any] = {
        key: as_number(value, f"{key} of {where}")
        for key in ("at_most", "at_least", "equals", "tolerance", "accuracy")
        if (value := getattr(output, key)) is not None
    }
    if not output.goal and not output.limited:
        raise ValueError(f"{where} needs a goal or a limit; the goal 'record' only keeps it")
    if "accuracy" in numbers and not (output.goal == "learn" and 0 < numbers["accuracy"] < 1):
        raise ValueError(f"{where}: accuracy goes with the goal 'learn', and is a share such as 0.05")
    if ("equals" in numbers) != ("tolerance" in numbers) or numbers.get("tolerance", 1) <= 0:
        raise ValueError(f"{where}: an equality needs a tolerance above 0, and only an equality takes one")
    if numbers.get("at_least", -np.inf) >= numbers.get("at_most", np.inf):
        raise ValueError(f"{where}: at_least must be below at_most")
    return replace(output, name=str(output.name), unit=str(output.unit), **numbers | _matching(output, where))


def _matching(output: Output, where: str) -> dict[str, Any]:
    """The checked fields that say what to match."""
    given = {
        key: value for key in ("target", "weights", "sd", "at") if (value := getattr(output, key)) is not None
    }
    arrays = {key: _vector(value, f"{key} of {where}") for key, value in given.items()}
    # A recorded output may keep its target, as a curve does that is no longer matched.
    if ("target" in given) != (output.goal == "match") and output.goal != "record":
        raise ValueError(f"{where}: the goal 'match' and a target go together")
    sizes = {array.size for array in arrays.values()} - {1}
    curve = bool(sizes) or bool(as_count(output.curve, f"curve of {where} (True or False)", most=1))
    # One measurement in a list is a curve of one value, where a bare number is the target of all.
    is_single = curve and np.ndim(given.get("target", 0)) > 0 and arrays["target"].size == 1
    if len(sizes) + is_single > 1:
        raise ValueError(f"{where}: {listed(f'{key} has {a.size} values' for key, a in arrays.items())}")
    as_count(max(sizes, default=2), f"the number of values of {where}", least=2, most=MAX_CURVE_VALUES)
    if not curve and given.keys() - {"target"}:
        raise ValueError(
            f"{where}: weights, sd and at belong to a curve; for a single measurement, add curve=True. "
            "The noise of a number is told with tell(sd=...)"
        )
    if curve and ("target" not in given or output.limited or output.formula is not None):
        raise ValueError(f"{where}: a curve needs a target to match, and takes no limit or formula")
    if "at" in arrays and arrays["at"].size == 1 and not is_single:
        raise ValueError(f"{where}: at needs an abscissa for each value")
    gaps = np.isnan(arrays.get("target", np.zeros(1)))
    arrays = _without_gaps(arrays, gaps, where)
    weights = arrays.get("weights", np.ones(1)) * ~gaps
    if (arrays.get("sd", np.ones(1)) <= 0).any() or (weights < 0).any() or not weights.any():
        raise ValueError(f"{where}: sd must be above 0, and weights neither negative nor all 0")
    # A gap is kept as None, since NaN differs from itself when two declarations are compared.
    kept = {key: tuple(None if math.isnan(v) else v for v in a.tolist()) for key, a in arrays.items()}
    return {key: v if len(v) > 1 or is_single else v[0] for key, v in kept.items()} | {"curve": curve}


def _vector(value: Any, label: str) -> Array:
    if isinstance(value, list | tuple):
        value = [np.nan if entry is None else entry for entry in value]
    return as_vector(value, label, finite=False)


def _without_gaps(arrays: dict[str, Array], gaps: Mask, where: str) -> dict[str, Array]:
    """Only the target may have gaps. Its weights and sd may lack a value there too, and get one."""
    if gaps.all():
        raise ValueError(f"{where}: the target has no number")
    filled = dict(arrays)
    for key, values in arrays.items():
        if key in ("weights", "sd") and values.size == gaps.size:
            filled[key] = values = np.where(gaps, 1.0, values)
        as_vector(values[~gaps] if key == "target" else values, f"{key} of {where}")
    return filled


def describe_output(output: Output) -> dict[str, Any]:
    given = {field.name: getattr(output, field.name) for field in fields(Output)}
    given |= {"formula": UNSTORED} if callable(output.formula) else {}
    return {
        key: plain(value) for key, value in given.items() if value not in (None, "") and value is not False
    }
