"""How far a model can be trusted, and which variables it finds to matter."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ego_py.plots import style
from ego_py.plots.study_surface import as_surface

_MOST_BARS = 25


def plot_cross_validation(source: Any, ax: Axes | None = None, *, output: str | int | None = None) -> Axes:
    """Draw how far the model can be trusted: each run against its prediction from the other runs.

    The bars span two standard deviations each way.

    `source` is a Result, a Model or a model from `kriging_fit`. A sound model's bars reach the diagonal.
    """
    surface = as_surface(source, output)
    check = surface.cross_validation()
    low, high = check.y.min(), check.y.max()
    margin = 0.15 * ((high - low) or abs(high) or 1.0)
    view = low - margin, high + margin
    ax = style.new_axes(ax)
    ax.plot(view, view, color=style.GREY, linewidth=1)
    lower, upper = (np.clip(check.mean + side * check.sd, *view) for side in (-2, 2))
    ax.vlines(check.y, lower, upper, color=style.BLUE, alpha=0.3, rasterized=len(lower) > style.MANY)
    style.mark(ax, "evaluated", check.y, check.mean.clip(*view), label="prediction ± 2 sd", clip_on=False)
    ax.text(0.03, 0.97, check.q2_text, transform=ax.transAxes, va="top", backgroundcolor="white")
    ax.set(xlim=view, ylim=view, xlabel=style.label(f"observed {surface.name}", surface.unit))
    ax.set_ylabel("predicted from the other runs")
    style.legend(ax)
    return ax


def plot_sensitivity(source: Any, ax: Axes | None = None, *, output: str | int | None = None) -> Axes:
    """Draw which variables matter: how much the model's mean changes over the range of each.

    The change is an average over the space. At most the 25 largest are drawn.

    `source` is a Result, a Model or a model from `kriging_fit`. For a Choice it is the change between labels.
    """
    surface = as_surface(source, output)
    order = sorted(surface.most_sensitive(_MOST_BARS), key=lambda column: -surface.sensitivity[column])[::-1]
    names = [style.label(surface.space.names[index], width=24) for index in surface.space.free[order]]
    ax = style.new_axes(ax)
    ax.barh(range(len(order)), surface.sensitivity[order], color=style.BLUE, height=0.6, tick_label=names)
    ax.set_xlabel(style.label(f"mean absolute change in {surface.name}", surface.unit, 60))
    return ax
