"""One self-contained HTML page about a study."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from ego_py.definition import Output
from ego_py.plots import style
from ego_py.plots.gallery import Picture, fit_pictures, model_pictures, progress_pictures
from ego_py.plots.meaning import outlook, shares_of_variance
from ego_py.plots.pages import write_page
from ego_py.space import Choice
from ego_py.study import Result, Runs
from ego_py.study.runs import LOWER_FIDELITY

_MOST_BEST, _MOST_MODELLED, _MOST_REASONS = 10, 6, 50


@dataclass(frozen=True)
class _Table:
    headings: list[str]
    rows: list[list[Any]]


def write_report(result: Result, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
    """Write a page with the best designs, the plots, and the failures with their reasons; return its path.

    The page holds no script and loads nothing. The study may still be running.
    """
    result, path = style.as_result(result), Path(path)
    runs = result.history
    return write_page(
        path,
        "plots/report.html",
        title=title or path.stem,
        result=result,
        counts=Counter(runs.status.tolist()),
        goals=[(output.name, _role(output)) for output in result.outputs],
        best=_best_designs(result),
        progress=list(progress_pictures(result)) if len(runs) else [],
        fit=list(fit_pictures(result)),
        parameters=_parameters(result),
        outlook=outlook(result),
        models=_model_sections(result),
        failures=_failures(runs)[:_MOST_REASONS],
        pending=_table(result.pending, range(len(result.pending)), outputs=False),
        everything=_table(runs, range(len(runs)), outcome=True),
    )


def _best_designs(result: Result) -> _Table:
    """Under a scatter, each has its share of good parts, and those below a required share are left out."""
    runs, rows = result.history, [] if result.outputs.learned else _best_rows(result)
    table, shares = _table(runs, rows), result.shares_of_runs(runs.id[rows])
    if np.isnan(shares).all():
        return table
    kept = style.reported(result)[rows] | (shares >= (result.required_share or 0))
    cells = [[row[0], f"{share:.1%}", *row[1:]] for row, share in zip(table.rows, shares, strict=True)]
    return _Table([table.headings[0], "good parts", *table.headings[1:]], list(compress(cells, kept)))


def _best_rows(result: Result) -> list[int]:
    """The Pareto set, or the result's own best run and then the next best feasible ones."""
    runs, outputs = result.history, result.outputs
    chosen = style.reported(result)
    values, feasible = outputs.to_columns(runs.y)[:, 0], runs.feasible
    order = np.lexsort([values, ~chosen])
    if outputs.n_obj > 1:
        return order[chosen[order]].tolist()
    if result.required_share:
        # The better ones were passed over, and would take the places of those that reach the share.
        feasible = feasible & (values >= values[chosen].min(initial=np.inf))
    return order[(chosen | feasible)[order]][:_MOST_BEST].tolist()


def _parameters(result: Result) -> _Table | None:
    """Of a calibration: each with its standard error, and its correlation with each of the others."""
    if (fit := result.fit) is None:
        return None
    values, errors = (
        list(v.values()) if result.space.named else v.tolist() for v in (result.x, fit.standard_errors)
    )
    rows = [
        [name, value, "not determined" if np.isinf(error) else float(f"{error:.3g}"), *correlations]
        for name, value, error, correlations in zip(
            fit.names, values, errors, fit.correlations.round(2).tolist(), strict=True
        )
    ]
    return _Table(
        ["parameter", "value", "standard error", *(f"correlation with {name}" for name in fit.names)], rows
    )


def _model_sections(result: Result) -> list[tuple[str, list[Picture], _Table]]:
    if style.has_result(result.history).sum() < 3 or result.space.held.all():
        return []
    outputs = result.outputs
    counts = np.isfinite(result.model.history.observations.y).sum(axis=0)
    modelled = [j for j in dict.fromkeys([*outputs.objectives, *outputs.limited]) if counts[j] > 1]
    indices = modelled[:_MOST_MODELLED]
    shares, headings = shares_of_variance(result, indices), ["variable", "by itself", "with interactions"]
    return [
        (outputs[index].name, list(model_pictures(result, index)), _Table(headings, shares.get(index, [])))
        for index in indices
    ]


def _failures(runs: Runs) -> list[tuple[str, _Table]]:
    """Failed runs by their reason, the commonest first."""
    by_reason = defaultdict(list)
    for row in np.flatnonzero(runs.status == "failed").tolist():
        by_reason[runs.reason[row]].append(row)
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    return [(reason, _table(runs, rows, outputs=False)) for reason, rows in groups]


def _table(runs: Runs, rows: Iterable[int], *, outputs: bool = True, outcome: bool = False) -> _Table:
    variables = runs.space.variables
    # Outputs come first, so that many variables do not push them out of sight.
    columns = [(output.name, output.number_unit) for output in runs.outputs if outputs]
    columns += [(name, variable.unit) for name, variable in variables.items()]
    headings = ["run", "fidelity"] if runs.fidelities else ["run"]
    headings += [f"{name} ({unit})" if unit else name for name, unit in columns]
    infeasible = style.kinds_of(runs)["infeasible"]

    def cells(row: int) -> list[Any]:
        design = [
            str(variable.labels[int(value)]) if isinstance(variable, Choice) else value
            for variable, value in zip(variables.values(), runs.rows[row].tolist(), strict=True)
        ]
        status = "infeasible" if infeasible[row] else runs.status[row]
        status = f"{status} {LOWER_FIDELITY}" if runs.coarse[row] else status
        start = [runs.id[row], runs.fidelity[row]] if runs.fidelities else [runs.id[row]]
        values = runs.y[row].tolist() if outputs else []
        return start + values + design + ([status, runs.reason[row]] if outcome else [])

    return _Table(headings + (["outcome", "reason"] if outcome else []), [cells(row) for row in rows])


def _role(output: Output) -> str:
    limits = {"at least": output.at_least, "at most": output.at_most, "equal to": output.equals}
    parts = [
        f"{words} {limit:g} {output.unit}".strip() for words, limit in limits.items() if limit is not None
    ]
    return ", ".join([output.goal, *parts] if output.goal else parts)
