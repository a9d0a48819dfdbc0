"""How a study improved, run by run."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ego_py.arrays import Array, as_number
from ego_py.pareto import hypervolume
from ego_py.plots import style
from ego_py.study import Result, Runs

# Positive values that span more than this factor get a logarithmic axis.
_LOG_FROM = 300


def plot_convergence(
    result: Result, ax: Axes | None = None, *, optimum: float | None = None, label: str | None = None
) -> Axes:
    """Draw how the search went: each run's objective, and the best feasible value so far.

    With several objectives, it draws the hypervolume so far.

    With a known `optimum`, the distance to it is drawn. With a `label`, only the line is drawn, under that
    name, so that several studies can share the axes.
    """
    result = style.as_result(result)
    if result.outputs.n_obj > 1 and optimum is not None:
        raise ValueError("optimum is for one objective; give plot_pareto a true_front instead")
    ax = style.new_axes(ax)
    if result.outputs.n_obj > 1:
        name = None if label is None else style.label(label)
        ax.step(*_hypervolumes(result), where="post", label=name)
        ax.set_ylabel("hypervolume")
    else:
        _plot_objective(ax, result, None if optimum is None else as_number(optimum, "optimum"), label)
    ax.set_xlabel(
        f"cost, in runs of {style.label(result.fidelities.names[-1])}" if result.fidelities else "run"
    )
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    style.legend(ax)
    return ax


def _progress(runs: Runs) -> Array:
    """Where each run stands along the axis: its number or, with fidelities, the cost up to it."""
    return np.cumsum(runs.cost) if runs.fidelities else np.arange(1.0, len(runs) + 1)


def _plot_objective(ax: Axes, result: Result, optimum: float | None, label: str | None) -> None:
    runs, index = result.history, result.outputs.objectives[0]
    output, number = result.outputs[index], _progress(runs)
    values, best = (
        np.where(style.has_result(runs), result.outputs.objective_values(runs.y)[:, 0], np.nan),
        runs.best,
    )
    if optimum is not None:
        values, best = np.abs(values - optimum), np.abs(best - optimum)
    low, high = style.usual_range(values, runs.penalty)
    if label is None:
        name = "best so far, without scatter" if result.required_share else "best so far"
        ax.step(number, best.clip(low, high), where="post", color=style.GREEN, label=name, linewidth=2)
        _mark_runs(ax, result, values, low, high)
    else:
        ax.step(number, best.clip(low, high), where="post", label=style.label(label))
    if (low > 0 and high > _LOG_FROM * low) or (optimum is not None and high > 0):
        ax.set_yscale("log")
    ax.set_ylabel(
        style.label(
            output.name if optimum is None else f"distance of {output.name} from optimum", output.number_unit
        )
    )


def _mark_runs(ax: Axes, result: Result, values: Array, low: float, high: float) -> None:
    number, outside = _progress(result.history), (values < low) | (values > high)
    kinds = style.kinds_of(result.history)
    failed = kinds.pop("failed")
    for kind, mask in kinds.items():
        style.mark(ax, kind, number[mask & ~outside], values[mask & ~outside])
    # These have no height of their own, so they sit on the frame.
    on_frame = {"transform": ax.get_xaxis_transform(), "clip_on": False}
    style.mark(ax, "failed", number[failed], np.ones(failed.sum()), **on_frame)
    coarse = number[result.history.coarse & (result.history.cost > 0)]
    style.mark(
        ax, "lower fidelity", coarse, np.zeros(len(coarse)), **on_frame, marker="|", markeredgewidth=0.8
    )
    style.mark(ax, "off the scale", number[outside], (values[outside] > high).astype(float), **on_frame)


def _hypervolumes(result: Result) -> tuple[Array, Array]:
    """Run numbers, and the hypervolume after each under the one reference point of the final result."""
    runs, outputs = result.history, result.outputs
    # With many objectives one value can take a second.
    steps = min(len(runs), 200 if outputs.n_obj <= 4 else 15)
    counts = np.unique(np.linspace(1, len(runs), steps).astype(int))
    if not result.feasible:
        return _progress(runs)[counts - 1], np.zeros(len(counts))
    values, ref = outputs.objective_values(runs.y) * outputs.signs, result.reference_point * outputs.signs
    return _progress(runs)[counts - 1], np.array(
        [hypervolume(values[:n][runs.feasible[:n]], ref) for n in counts]
    )
