"""Options and bounds as MATLAB users write them, turned into the arguments of `Optimizer`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from ego_py.arrays import Array, Mask, as_vector
from ego_py.definition.arguments import ARGUMENTS
from ego_py.matlab.outcomes import with_gaps
from ego_py.matlab.wire import is_empty
from ego_py.messages import nearest_hint
from ego_py.space import Space, Vectorized

_LINEAR = ("A", "b", "Aeq", "beq")
_KINDS = ("intcon", "log", "step")
# What the options of surrogateopt, bayesopt and Python's minimize are called here.
_KNOWN_AS = {
    "batchupdateinterval": "'batch_size'",
    "checkpointfile": "'journal'",
    "initialobjective": "'y0'",
    "initialpoints": "'x0'",
    "initialx": "'x0'",
    "isobjectivedeterministic": "'noisy'",
    "maxfunctionevaluations": "'max_evals'",
    "maxobjectiveevaluations": "'max_evals'",
    "maxtime": "'max_time'",
    "nonlcon": "'nonlcon', and 'cheap_constraints' for those that are cheap",
    "numcoupledconstraints": "'n_con'",
    "objectivelimit": "'target'",
    "outputfcn": "'callback'",
    "progress": "'display'",
    "specifyconstraintgradient": "'jac'",
    "specifyobjectivegradient": "'jac'",
    "useparallel": "'workers'",
    "usevectorized": "'vectorized'",
    "verbose": "'display'",
    "xconstraintfcn": "'cheap_constraints'",
}


def given_options(options: Mapping[str, Any], known: Iterable[str] | None) -> dict[str, Any]:
    """Options under their proper names, whatever their case. An empty one is left at its default."""
    names = {name.lower(): name for name in (options if known is None else known)}
    for name in options:
        if name.lower() in _KNOWN_AS and name.lower() not in names:
            raise ValueError(f"there is no option {name!r}; egopy.minimize has {_KNOWN_AS[name.lower()]}")
        if name.lower() not in names:
            raise ValueError(f"there is no option {name!r}; {nearest_hint(name, names.values())}")
    return {names[name.lower()]: value for name, value in options.items() if not is_empty(value)}


def study_arguments(variables: list[Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """`variables` is [lb, ub], or a list of one description of named variables."""
    options = dict(options)
    start = options.pop("egopy_start", None)
    arguments = given_options(options, [*(name for name in ARGUMENTS if name != "bounds"), *_LINEAR, *_KINDS])
    kinds = {name: arguments.pop(name) for name in _KINDS if name in arguments}
    if len(variables) == 1 and kinds:
        raise ValueError(f"{next(iter(kinds))!r} goes with lb and ub; a named variable states its own kind")
    bounds = _named(variables[0]) if len(variables) == 1 else _numbered(*variables, **kinds)
    rules = _as_list(arguments.pop("cheap_constraints", []))
    if linear := {name: arguments.pop(name) for name in _LINEAR if name in arguments}:
        rules.append(linear)
    if isinstance(levels := arguments.get("fidelities"), dict):
        arguments["fidelities"] = {name: _level(level) for name, level in levels.items()}
    arguments = _with_earlier_runs(arguments, Space(bounds))
    rules = [_rule(rule, Space(bounds)) for rule in rules]
    # The x0 of lsqnonlin is only a first guess, and need not be allowed.
    if start is not None and (arguments["x0"] is None or arguments["y0"] is not None):
        space = Space(bounds, rules)
        if space.admits(space.rows(start), as_run=False).all():
            arguments.setdefault("baseline", start)
    return arguments | {"bounds": bounds, "cheap_constraints": rules}


def points_for_matlab(space: Space, rows: Array) -> Any:
    """A matrix or, for named variables, the struct of columns that ``points.m`` reads."""
    if not space.named:
        return rows
    columns: dict[str, Any] = {}
    for (name, variable), column in zip(space.variables.items(), rows.T, strict=True):
        labels = getattr(variable, "labels", None)
        if labels is None:
            columns[name] = column
        elif all(isinstance(label, str) for label in labels):
            columns[name] = {"labels": labels, "index": column + 1}
        else:
            columns[name] = np.array(labels)[column.astype(int)]
    return columns


def _with_earlier_runs(arguments: dict[str, Any], space: Space) -> dict[str, Any]:
    """`x0` may be surrogateopt's InitialPoints: a struct of X and, if they are known, Fval and Ineq."""
    x0, y0 = arguments.get("x0"), with_gaps(arguments.get("y0"))
    if isinstance(x0, dict) and "X" in x0 and "X" not in space.names:
        results = {name: value for name, value in x0.items() if name != "X" and not is_empty(value)}
        if results and y0 is not None:
            raise ValueError("x0 has results of its own, so there can be no y0")
        x0, y0 = x0["X"], results or y0
    return arguments | {"x0": x0, "y0": y0}


def _level(level: Any) -> Any:
    """[] is no cost, and a value that was not measured."""
    if isinstance(level, dict):
        return {key: with_gaps(value) for key, value in level.items() if not is_empty(value)}
    return None if is_empty(level) else level


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return list(value.ravel().tolist())
    return list(value) if isinstance(value, list) else [value]


def _numbered(lb: Any, ub: Any, intcon: Any = (), log: Any = (), step: Any = None) -> list[dict[str, Any]]:
    lb = as_vector(lb, "lb", finite=False)
    d = len(lb)
    steps = np.zeros(d) if step is None else as_vector(step, "step (0 for a continuous variable)", d)
    columns = (
        lb,
        as_vector(ub, "ub", d, finite=False),
        _mask(intcon, "intcon", d),
        _mask(log, "log", d),
        steps,
    )
    return [
        {"low": low, "high": high, "integer": integer, "log": logarithmic} | ({"step": size} if size else {})
        for low, high, integer, logarithmic, size in zip(*columns, strict=True)
    ]


def _mask(chosen: Any, name: str, d: int) -> Mask:
    """From indices that count from 1, or from a logical for each variable."""
    if np.asarray(chosen).dtype == bool:
        return as_vector(chosen, name, d) == 1
    indices, every = as_vector(chosen, name), np.arange(1, d + 1)
    # [1 1] is a mask typed as numbers: read as indices, it would silently leave out the second variable.
    if not np.isin(indices, every).all() or len(set(indices)) < len(indices):
        raise ValueError(f"{name} must list variables once each by their numbers, 1 to {d}; got {indices}")
    return np.isin(every, indices)


def _named(variables: Any) -> dict[str, Any]:
    entries = _as_list(variables)
    if all(isinstance(entry, dict) and {"Name", "Range"} <= entry.keys() for entry in entries):
        names = [entry["Name"] for entry in entries]
        if len(set(names)) < len(names):
            raise ValueError(f"the variables must have different names, got {names}")
        return {entry["Name"]: _optimizable(entry) for entry in entries if entry.get("Optimize", True)}
    if not isinstance(variables, dict):
        raise ValueError(
            "named variables must be one struct, not an array of them: "
            "write vars.name = {'a', 'b'}, or struct('name', {{'a', 'b'}}) with double braces"
        )
    return {name: _variable(entry) for name, entry in variables.items()}


def _variable(entry: Any) -> Any:
    if isinstance(entry, list):
        # A cell array holds labels, also when they are two numbers.
        entry = {"labels": entry}
    if not isinstance(entry, dict) or "labels" not in entry:
        return entry
    labels = _as_list(entry["labels"])
    if len({isinstance(label, str) for label in labels}) > 1:
        raise ValueError(f"a variable's labels must be all text or all numbers, got {labels}")
    return entry | {"labels": labels}


def _optimizable(variable: dict[str, Any]) -> Any:
    """From the properties of bayesopt's optimizableVariable."""
    values = _as_list(variable["Range"])
    if variable.get("Type") == "categorical" or any(isinstance(value, str) for value in values):
        return _variable(values)
    low, high = as_vector(values, f"the Range of {variable['Name']}", 2, finite=False)
    kinds = {"integer": variable.get("Type") == "integer", "log": variable.get("Transform") == "log"}
    return {"low": low, "high": high} | kinds


def _rule(rule: Any, space: Space) -> Any:
    if callable(rule):
        return Vectorized(_on_rows(rule, space))
    if isinstance(rule, dict) and "mixture" in rule:
        parts = _as_list(rule["mixture"])
        if not all(isinstance(part, str) for part in parts):
            parts = np.flatnonzero(_mask(parts, "mixture", len(space.names))).tolist()
        return rule | {"mixture": parts}
    return rule


def _on_rows(handle: Callable[[Any], Any], space: Space) -> Callable[[Any], Any]:
    return lambda points: handle(points_for_matlab(space, space.rows(points)))
