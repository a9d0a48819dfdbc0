"""The trade-off between objectives."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ego_py.arrays import Array, Mask, as_rows
from ego_py.plots import style
from ego_py.study import Result


def plot_pareto(result: Result, ax: Axes | None = None, *, true_front: Any = None) -> Axes:
    """Draw the Pareto front among all runs.

    Two or three objectives are drawn as points, and more as parallel coordinates.

    Three objectives need axes with ``projection="3d"``; on flat ones they too get parallel coordinates.
    `true_front` has a row for each point of a known front.
    """
    outputs, runs = style.as_result(result).outputs, result.history
    if outputs.n_obj < 2:
        raise ValueError("a Pareto front needs at least two objectives; use plot_convergence")
    truth = as_rows([] if true_front is None else true_front, "true_front", outputs.n_obj)
    ax = style.new_axes(ax, projection="3d" if outputs.n_obj == 3 else None)
    values, on_front = outputs.objective_values(runs.y), style.best_of(result)
    ok = style.has_result(runs)
    low, high = np.array([style.usual_range(column, runs.penalty[ok]) for column in values[ok].T]).T
    shown = ok & ((values >= low) & (values <= high)).all(axis=1)
    groups = {"infeasible": shown & ~runs.feasible, "dominated": shown & runs.feasible & ~on_front}
    objectives = [outputs[index] for index in outputs.objectives]
    as_points = outputs.n_obj == (3 if ax.name == "3d" else 2)
    width, joint = (45, ", to ") if as_points else (14, "\n")
    names = [f"{style.label(each.name, each.number_unit, width)}{joint}{each.goal}" for each in objectives]
    (_points if as_points else _parallel_lines)(ax, values, groups, on_front, truth, names)
    style.legend(ax)
    return ax


def _points(
    ax: Axes, values: Array, groups: dict[str, Mask], on_front: Mask, truth: Array, names: list[str]
) -> None:
    if len(truth):
        ax.plot(*truth.T, ".", color="black", markersize=1.5, label="true front")
    for kind, mask in groups.items():
        style.mark(ax, kind, *values[mask].T)
    style.mark(ax, "feasible", *values[on_front].T, label="Pareto front", zorder=4)
    ax.set(**{f"{side}label": name for side, name in zip("xyz", names, strict=False)})
    if ax.name == "3d":
        ax.locator_params(nbins=4)
        ax.set_box_aspect(None, zoom=0.9)  # type: ignore[call-arg]
        ax.view_init(elev=22, azim=38)  # type: ignore[attr-defined]


def _parallel_lines(
    ax: Axes, values: Array, groups: dict[str, Mask], on_front: Mask, truth: Array, names: list[str]
) -> None:
    """A line for each run across a vertical scale for each objective."""
    layers = [("true front", truth, "black", 0.1)]
    layers += [(kind, values[mask], style.MARKS[kind]["color"], 0.25) for kind, mask in groups.items()]
    layers.append(("Pareto front", values[on_front], style.BLUE, 0.7))
    drawn, places = np.vstack([rows for _, rows, _, _ in layers]), np.arange(len(names))
    ax.set_xticks(places, names)
    ax.set(xlim=(-0.3, len(names) - 0.7), ylim=(-0.1, 1.1), yticks=[], frame_on=False)
    ax.vlines(places, 0, 1, color="black", linewidth=0.8)
    if not len(drawn):
        return
    low, high = drawn.min(axis=0), drawn.max(axis=0)
    for name, rows, colour, alpha in layers:
        heights = (rows - low) / np.where(high > low, high - low, 1)
        if lines := [np.column_stack([places, line]) for line in heights]:
            ax.add_collection(LineCollection(lines, colors=colour, alpha=alpha, linewidths=1, label=name))
    for place in range(len(names)):
        ax.text(place, -0.02, f"{low[place]:.4g}", ha="center", va="top", fontsize="small")
        ax.text(place, 1.02, f"{high[place]:.4g}", ha="center", va="bottom", fontsize="small")
