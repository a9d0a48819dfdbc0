"""Where the runs lie, and what became of each."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ego_py.arrays import Array
from ego_py.plots import style
from ego_py.study import Result, Runs


def plot_designs(result: Result, ax: Axes | None = None, *, variables: Any = None) -> Axes:
    """Draw where the feasible, infeasible, failed and pending runs lie.

    The axes are two variables, or one variable and the run number.

    `variables` are names or numbers from 0. By default they are the two that best tell the feasible runs
    from the others.
    """
    space = style.as_result(result).space
    if not space.dimension:
        raise ValueError("every variable is fixed, so there is nothing to draw")
    columns = _most_telling(result.history) if variables is None else style.free_columns(space, variables)
    ax = style.new_axes(ax)
    groups = [(kind, result.history, mask) for kind, mask in style.kinds_of(result.history).items()]
    groups.append(("lower fidelity", result.history, result.history.coarse))
    groups.append(("pending", result.pending, np.ones(len(result.pending), dtype=bool)))
    groups.append(
        ("best" if result.outputs.n_obj == 1 else "Pareto set", result.history, style.best_of(result))
    )
    for kind, runs, mask in groups:
        style.mark(ax, kind, *_coordinates(runs, columns)[mask].T)
    # The bounds stay in view, however few the runs.
    corners = np.array([space.lower, space.upper])[:, space.free[columns]]
    ax.update_datalim(corners[:, [0, -1]], updatey=len(columns) == 2)
    ax.set_ylabel("run")
    for side, column in zip("xy", columns, strict=False):
        style.variable_axis(ax, side, space, column)
    ax.autoscale_view()
    style.legend(ax)
    return ax


def _coordinates(runs: Runs, columns: list[int]) -> Array:
    return np.column_stack([runs.rows[:, runs.space.free[columns]], runs.id])[:, :2]


def _most_telling(runs: Runs) -> list[int]:
    u, good = runs.space.encode(runs.rows)[~runs.coarse], runs.feasible[~runs.coarse]
    if good.all() or not good.any():
        return list(range(min(2, u.shape[1])))
    apart = np.abs(u[good].mean(axis=0) - u[~good].mean(axis=0)) / np.maximum(u.std(axis=0), 1e-9)
    # On a few levels the marks hide each other.
    apart[np.isin(runs.space.levels, range(2, 10))] /= 3
    return sorted(np.argsort(-apart, kind="stable")[:2].tolist())
