"""Reading what an objective returned, or what was told, without ever broadcasting or cutting it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ego_py.arrays import as_rows
from ego_py.definition.outputs import Outputs
from ego_py.definition.plain import plain
from ego_py.study.gradients import read_gradients, split_pair
from ego_py.study.values import (
    describe_non_finite,
    read_in_order,
    read_numbers,
    read_sd,
    read_value,
    rows_of_sd,
)


@dataclass(frozen=True)
class Evaluation:
    """What `fun` may return to keep more than its outputs, or to fail with a reason.

    Examples
    --------
    >>> Evaluation(drag, extras={"residual": 1e-6, "folder": "case7"})
    >>> Evaluation(failure="the mesh has negative volumes")
    """

    y: Any = None
    """The outputs, as `fun` would return them."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Anything else to keep with the run, by name."""
    failure: str | None = None
    """Why the run failed; None if it did not."""
    seconds: float | None = None
    """How long it took. `minimize` measures that when it is not given."""
    sd: Any = None
    """The standard deviation of the noise in `y`, if it is known: one number, or one for each output."""
    jac: Any = None
    """The gradients, with a row for each output and a column for each variable."""
    _by_position: bool = field(default=False, repr=False, compare=False)

    @property
    def kept_extras(self) -> dict[str, Any]:
        """The extras as a dict, whatever they were given as: an extra never fails a run."""
        if isinstance(self.extras, Mapping):
            return dict(self.extras)
        return {} if self.extras is None else {"extras": self.extras}


def describe_error(error: BaseException) -> str:
    """Also of an exception that fails to give its own text."""
    return f"{type(error).__name__}: {plain(error)}".removesuffix(": ")


def read_evaluations(y: Any, count: int, outputs: Outputs, label: str) -> list[Evaluation]:
    """An evaluation for each of `count` points, as `read_evaluation` gives it."""
    names = outputs.returned
    if outputs.curves:
        return [read_evaluation(entry, outputs, label) for entry in _entries_with_curves(y, count, label)]
    if hasattr(y, "columns") and all(isinstance(column, str) for column in y.columns):
        # Outputs that were given no names can only be matched by position.
        by_position = names[0] in ("f", "f1") and not set(names) & set(y.columns)
        y = y.to_numpy() if by_position else y.to_dict("records")
    elif isinstance(y, Mapping) and count > 1:
        columns = [np.array(column, dtype=object).ravel() for column in y.values()]
        if any(len(column) != count for column in columns):
            raise ValueError(f"each column of {label} must have shape ({count},)")
        y = [dict(zip(y, row, strict=True)) for row in zip(*columns, strict=True)]
    if isinstance(y, list | tuple) and len(y) == count:
        entries: Any = [[None] if entry is None else entry for entry in y]
    elif count == 1:
        entries = [y]
    else:
        values, missing = read_numbers(y, label)
        rows = as_rows(values, label, len(names), finite=False)
        entries = np.ma.array(rows, mask=missing).tolist() if missing.any() else rows
    if len(entries) != count:
        raise ValueError(
            f"{label} must have shape ({count}, {len(names)}), a row for each point, got {np.shape(y)}"
        )
    return [read_evaluation(entry, outputs, label) for entry in entries]


def read_result(returned: Any, outputs: Outputs, label: str) -> Evaluation:
    """As `read_evaluation`, for a run that was paid for: it must give all that is declared, or fail."""
    evaluation = read_evaluation(returned, outputs, label)
    if evaluation.failure is None and all(value is None for value in evaluation.y.values()):
        raise ValueError(f"{label} must hold real numbers, but every output is None")
    if evaluation.failure is None and outputs.jac and evaluation.jac is None:
        shape = (len(outputs.jac), len(outputs.variables))
        raise ValueError(
            f"with jac, {label} must be a pair: the outputs, and their gradients of shape {shape}"
        )
    return evaluation


def read_evaluation(returned: Any, outputs: Outputs, label: str) -> Evaluation:
    """With `y`, `sd` and `jac` by name, None for a value not measured, and a `failure` if not finite."""
    given = returned if isinstance(returned, Evaluation) else Evaluation(returned)
    names, extras = outputs.returned, given.kept_extras
    y, jac = split_pair(given.y, outputs) if given.jac is None else (given.y, given.jac)
    if given.failure is not None and y is None:
        return Evaluation(None, extras, str(given.failure), given.seconds)
    by_position = given._by_position or (len(names) > 1 and not _has_names(y))
    if outputs.curves and not _has_names(y):
        y = _parts(y, outputs, label)
    if _has_names(y):
        if missing := [name for name in names if name not in y]:
            raise ValueError(f"{label} lacks the output {missing[0]!r}; it has {list(y.keys())!r:.200}")
        extras |= {key: value for key, value in dict(y).items() if key not in names}
        named = {
            name: read_value(y[name], outputs.curves.get(name), f"{name!r} in {label}") for name in names
        }
    else:
        named = dict(zip(names, read_in_order(y, len(names), label), strict=True))
    described = {name: describe_non_finite(value, outputs.curves.get(name)) for name, value in named.items()}
    faults = [f"{name} is {fault}" for name, fault in described.items() if fault]
    if faults or given.failure is not None:
        failure = ", ".join(faults) if given.failure is None else str(given.failure)
        return Evaluation(named, extras, failure, given.seconds)
    sd = None if given.sd is None else read_sd(given.sd, names)
    gradients = None if jac is None else read_gradients(jac, outputs, label)
    return Evaluation(named, extras, None, given.seconds, sd, gradients, by_position)


def with_gradients(evaluations: Sequence[Evaluation], jac: Any, outputs: Outputs) -> list[Evaluation]:
    """`jac` is one design's gradients, or a list of them."""
    is_listed = not isinstance(jac, Mapping) and hasattr(jac, "__len__") and len(jac) == len(evaluations)
    if len(evaluations) > 1 and not is_listed:
        raise ValueError(f"jac must have an entry for each of the {len(evaluations)} designs")
    is_listed = len(evaluations) > 1 or (is_listed and (isinstance(jac[0], Mapping) or np.ndim(jac[0]) == 2))
    return [
        one
        if one.failure is not None or entry is None
        else replace(one, jac=read_gradients(entry, outputs, "jac"))
        for one, entry in zip(evaluations, jac if is_listed else [jac], strict=True)
    ]


def with_sd(evaluations: Sequence[Evaluation], sd: Any, names: Sequence[str]) -> list[Evaluation]:
    """`sd` is laid out as `y` is. Or it is one number, row or mapping for all the designs."""
    count = len(evaluations)
    if _has_names(sd):
        columns = {name: rows_of_sd(sd[name], count, 1) for name in sd.keys()}  # noqa: SIM118
        each: list[Any] = [{name: column[i][0] for name, column in columns.items()} for i in range(count)]
    elif isinstance(sd, list | tuple) and len(sd) == count and all(map(_has_names, sd)):
        each = list(sd)
    else:
        each = rows_of_sd(sd, count, len(names))
    return [
        one if one.failure is not None else replace(one, sd=read_sd(row, names))
        for one, row in zip(evaluations, each, strict=True)
    ]


def with_extras(evaluations: Sequence[Evaluation], extras: Any) -> list[Evaluation]:
    """`extras` is one mapping for all, or one for each."""
    each = list(extras) if isinstance(extras, list | tuple) else [extras] * len(evaluations)
    if len(each) != len(evaluations) or not all(isinstance(entry, Mapping) for entry in each):
        raise ValueError(f"extras must be a mapping, or a list of {len(evaluations)} mappings")
    return [replace(one, extras={**one.extras, **more}) for one, more in zip(evaluations, each, strict=True)]


def _has_names(y: Any) -> bool:
    return hasattr(y, "keys") and any(isinstance(key, str) for key in y.keys())  # noqa: SIM118


def _entries_with_curves(y: Any, count: int, label: str) -> list[Any]:
    if isinstance(y, Mapping) and count > 1:
        columns = [list(column) if np.iterable(column) else [] for column in y.values()]
        fits = set(map(len, columns)) == {count}
        y = [dict(zip(y, row, strict=True)) for row in zip(*columns, strict=True)] if fits else []
    is_listed = not isinstance(y, Mapping) and hasattr(y, "__len__") and len(y) == count
    if not is_listed and count != 1:
        got = f", got shape {y.shape}" if hasattr(y, "shape") else ""
        raise ValueError(f"{label} must have an entry for each of the {count} points{got}")
    return list(np.asarray(y) if hasattr(y, "columns") else y) if is_listed else [y]


def _parts(y: Any, outputs: Outputs, label: str) -> dict[str, Any]:
    """By name, from `return curve` or `return curve, g1, g2` or `return curve, [g1, g2]`."""
    names = outputs.returned
    if isinstance(y, list | tuple) and len(y) == 2 and len(names) > 1 and list(outputs.curves) == [names[0]]:
        y = (y[0], *(y[1] if isinstance(y[1], list | tuple) else np.ravel(y[1])))
    if isinstance(y, float) and math.isnan(y):
        return dict.fromkeys(names, y)
    if y is None or (len(names) > 1 and not (isinstance(y, list | tuple) and len(y) == len(names))):
        raise ValueError(
            f"{label} must be a mapping, or a tuple with a part for each of {names}; got {y!r:.80}"
        )
    return dict(zip(names, y if len(names) > 1 else [y], strict=True))
