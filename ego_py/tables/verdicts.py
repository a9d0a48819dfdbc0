"""What is said about the suggestions: the best run so far, and how far the model can be trusted."""

import math
from collections.abc import Iterator, Mapping
from itertools import compress

import numpy as np

from ego_py.arrays import Array
from ego_py.kriging import CrossValidation
from ego_py.messages import counted, listed
from ego_py.space import Choice, Integer, Levels, Real
from ego_py.tables.advice import Advice
from ego_py.tables.cells import as_text
from ego_py.tables.formats import shown

KNOWS_LITTLE = 0.3
"""Below this Q², predictions are little better than the mean of all runs."""


def round_prediction(mean: float, sd: float) -> tuple[float, float]:
    """To the place of the deviation's third digit."""
    if not 0 < sd < math.inf:
        return mean, sd
    places = 2 - math.floor(math.log10(sd))
    return round(mean, places) + 0.0, round(sd, places)


def cross_validated(advice: Advice) -> dict[str, CrossValidation]:
    """For each output that varies, by the model that makes the suggestions; none if it cannot say."""
    if not advice.has_model:
        return {}
    whole = advice.result.model.cross_validate()
    checks = {name: whole.of_output(j) for j, name in enumerate(advice.setup.outputs)}
    return {name: check for name, check in checks.items() if not math.isnan(check.q2)}


def on_trust(checks: Mapping[str, CrossValidation]) -> Iterator[str]:
    for name, check in checks.items():
        shares = check.q2_range if check.caveat else [check.q2]
        amount = " to ".join(dict.fromkeys(f"{np.floor(100 * max(share, 0)):.0f}%" for share in shares))
        found = f"predicts {amount} of the variation in rows that it has not seen"
        if check.q2 >= KNOWS_LITTLE:
            yield f"Cross-validation: the model of {name} {found}. {check.caveat}".strip()
        else:
            yield (
                f"Warning: the model of {name} knows little: in cross-validation it {found}. There may be "
                "too few runs, much noise or a missing input. Take these runs as exploration."
            )


def on_outsiders(advice: Advice) -> Iterator[str]:
    runs = advice.result.history
    if rows := [advice.row_of[run_id] for run_id in runs.id[runs.penalty]]:
        yield f"Taken as failed, since a result is far worse than all others: row {listed(rows, most=8)}."
    outside = ~advice.result.space.admits(runs.rows) & (runs.status == "ok")
    if rows := [advice.row_of[run_id] for run_id in runs.id[outside]]:
        yield (
            f"Outside the bounds or constraints: {counted(len(rows), 'row')} ({listed(rows, most=8)}), "
            "used for the model but never as the best."
        )
    outputs = advice.result.outputs
    losses = runs.y[:, outputs.objectives[0]] * outputs.signs[0]
    better = outside & (losses < np.min(losses[runs.feasible], initial=np.inf))
    if rows := [advice.row_of[run_id] for run_id in runs.id[better & runs.feasible.any()]]:
        name = outputs.names[outputs.objectives[0]]
        hint = (
            "".join(_wider_bounds(advice, runs.rows[better])) or " the bounds or constraints that allow them"
        )
        where = listed(rows, most=8)
        yield f"Warning: {name} is better in row {where}. If such settings can be used, give{hint}."


def _wider_bounds(advice: Advice, x: Array) -> Iterator[str]:
    """The options that would let these rows be the best."""
    for name, values in zip(advice.result.space.names, x.T, strict=True):
        variable = advice.setup.variables.get(name)
        if isinstance(variable, Levels):
            if not set(values) <= set(variable.values):
                yield f' --bounds "{name}={",".join(map(as_text, sorted({*values, *variable.values})))}"'
        elif isinstance(variable, Real | Integer):
            ends = float(values.min(initial=variable.low)), float(values.max(initial=variable.high))
            if ends != (variable.low, variable.high):
                parts = list(map(as_text, ends))
                # Steps count from the lower end.
                is_on_grid = variable.step and round((variable.low - ends[0]) / variable.step, 9) % 1 == 0
                if variable.log:
                    parts.append("log")
                elif is_on_grid:
                    parts.append(as_text(variable.step))
                yield f' --bounds "{name}={":".join(parts)}"'


def beside_best(advice: Advice) -> Iterator[str]:
    """Why the best run may not be the one to go by."""
    result = advice.result
    if not advice.has_model or result.outputs.n_obj > 1:
        return
    runs, goal, sign = result.history, result.outputs.objectives[0], result.outputs.signs[0]
    name, losses = result.outputs.names[goal], runs.y[:, goal] * sign
    limited = [i for i, output in enumerate(advice.setup.outputs.values()) if output.keys() - {"goal"}]
    unmeasured = (
        np.isnan(runs.y[:, limited]) & (losses < np.min(losses[runs.feasible], initial=np.inf))[:, None]
    )
    if rows := [advice.row_of[run_id] for run_id in runs.id[unmeasured.any(axis=1)]]:
        lacking = listed(result.outputs.names[i] for i in compress(limited, unmeasured.any(axis=0)))
        yield f"{name} is better in row {listed(rows, most=8)}, but {lacking} is not measured there."
    if result.feasible and any(result.x[condition] != value for condition, value in advice.today.items()):
        mean, sd = (values[0, goal] for values in advice.predict([result.x | advice.today]))
        today = listed(f"{condition} = {as_text(value)}" for condition, value in advice.today.items())
        value = shown(advice.table[name], float(f"{round_prediction(mean, sd)[0]:.3g}"), exact=False)
        yield (
            f"That run was made under other conditions. With {today}, its settings should give {name} of "
            f"about {value}. The next runs are chosen for today."
        )


def on_best(advice: Advice) -> Iterator[str]:
    result = advice.result
    if not advice.has_model:
        yield "With fewer than two values of a result there is no model yet, so these runs only explore."
        return
    for name, values in zip(advice.setup.outputs, advice.measured.T, strict=True):
        if np.nanmin(values) == (value := np.nanmax(values)):
            yield f"Warning: {name} is {as_text(value)} in every row, so the model knows little."
    if not result.feasible:
        yield "No row meets all the bounds and limits yet."
    elif result.outputs.n_obj > 1:
        yield f"Best trade-offs so far: {counted(len(result.x), 'row')} that no other beats in every goal."
    else:
        runs, goal = result.history, int(result.outputs.objectives[0])
        best = runs[
            int(np.nanargmin(np.where(runs.feasible, runs.y[:, goal] * result.outputs.signs[0], np.nan)))
        ]
        best_id = best.id if result.noise else result.run_id
        value = _values(advice, best_id, [result.outputs.names[goal]])
        yield f"Best so far: {value} at {_design(advice, best_id)}."
        if result.noise:
            place = "there" if result.x == best.x else f"at {_design(advice, result.run_id)}"
            estimate = " +/- ".join(map(as_text, round_prediction(result.estimate, result.estimate_sd)))
            yield f"The results are noisy. Allowing for that, the best is {estimate} {place}."


def at_edges(advice: Advice) -> list[str]:
    """The inputs whose next values all lie where the table's range ends: better runs may lie beyond."""

    def is_at_edge(name: str) -> bool:
        variable = advice.result.space.declared[name]
        if isinstance(variable, Choice | Levels) or variable.low == variable.high:
            return False
        tried = [point[name] for point in (*advice.runs.x, *advice.runs.failed, *advice.runs.pending)]
        # Most amounts cannot go below zero.
        edges = {variable.high, variable.low} & {max(tried), min(tried) or max(tried)}
        reach = 0.005 * (variable.high - variable.low) * (not variable.log)
        return bool(advice.points) and all(
            any(abs(point[name] - edge) <= reach for edge in edges) for point in advice.points
        )

    return (
        list(filter(is_at_edge, advice.setup.variables)) if advice.has_model and not advice.setup.pick else []
    )


def _design(advice: Advice, run_id: int) -> str:
    return _values(advice, run_id, [*advice.setup.variables, *advice.setup.conditions])


def _values(advice: Advice, run_id: int, names: list[str]) -> str:
    table = advice.table
    row = table.row_numbers.index(advice.row_of[run_id])
    return listed(
        f"{name} = {shown(table[name], table[name].cells[row], exact=not table[name].formula)}"
        for name in names
    )
