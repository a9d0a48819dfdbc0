"""What a model expects: its mean, its uncertainty and the criterion, over one or two variables."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ego_py.arrays import Array
from ego_py.criteria import ei, log_ei
from ego_py.plots import style
from ego_py.plots.grids import grid
from ego_py.plots.study_surface import as_surface
from ego_py.plots.surfaces import Formula, Surface

_COLOUR_MAPS = {"mean": "viridis", "sd": "Purples", "criterion": "YlOrBr"}
_CRITERION_NAMES: dict[Formula, str] = {ei: "expected improvement", log_ei: "ln expected improvement"}
_LOG_SPAN, _LOG_NOTHING = 30, -700
MOST_SLICES = 12


def plot_model(
    source: Any,
    ax: Axes | None = None,
    *,
    show: str = "mean",
    variables: Any = None,
    output: str | int | None = None,
    at: Any = None,
    criterion: Formula = ei,
) -> Axes:
    """Draw the model with its samples, as a curve over one variable or a map over two.

    Parameters
    ----------
    source : a study's Result, a Model, or a model from `kriging_fit`
    show : "mean", "sd" or "criterion"
        A curve of the mean has a band of two standard deviations.
    variables : one or two names, or numbers from 0
        By default the two that matter most.
    output : a name, or a number from 0
        By default the first objective.
    at : a point
        Where the other variables are held; by default at the best design. Those of a mixture keep its total.
    criterion : a function of (mean, sd, f_min)
        `ei` and `log_ei` include the probability of feasibility. `log_ei` shows more late in a study.
    """
    if show not in _COLOUR_MAPS:
        raise ValueError(f"show must be one of {', '.join(_COLOUR_MAPS)}; got {show!r}")
    surface = as_surface(source, output)
    space = surface.space
    columns = surface.most_sensitive(2) if variables is None else style.free_columns(space, variables)
    centre = surface.centre[None] if at is None else space.rows(at, "at")[:1]
    u, possible = grid(space, columns, centre)
    x = space.decode(u)[:, space.free[columns]]
    values, title = _values_and_title(surface, u, show, criterion)
    ax = style.new_axes(ax)
    if len(columns) == 2:
        _draw_map(ax, surface, columns, u, x, np.ma.array(values, mask=~possible), title, show)
    elif show == "mean":
        _draw_band(ax, surface, columns[0], u[possible], x[possible, 0], through_best=at is None)
    else:
        ax.plot(x[possible, 0], values[possible], "o" if space.levels[columns[0]] else "-", color=style.BLUE)
        ax.set_ylabel(title)
    for side, column in zip("xy", columns, strict=False):
        style.variable_axis(ax, side, space, column)
    style.legend(ax)
    return ax


def plot_slices(
    source: Any, axes: Sequence[Axes] | None = None, *, output: str | int | None = None, at: Any = None
) -> list[Axes]:
    """Draw the prediction and its uncertainty along each variable in turn.

    The other variables are held at the best design, or at `at`.

    With more variables than axes (12 by default), those that matter most are drawn.
    """
    surface = as_surface(source, output)
    panels = None if axes is None else list(np.ravel(np.array(axes, dtype=object)))
    columns = surface.most_sensitive(MOST_SLICES if panels is None else len(panels))
    if panels is None:
        from matplotlib import pyplot

        panels = slice_axes(pyplot.figure(layout="constrained"), len(columns))
    for ax, column in zip(panels, columns, strict=False):
        plot_model(surface, ax, variables=int(surface.space.free[column]), at=at)
        if ax is not panels[0] and (legend := ax.get_legend()):
            legend.remove()
    return panels[: len(columns)]


def slice_axes(figure: Any, count: int) -> list[Axes]:
    """Size the figure for a grid of this many axes, which share their vertical scale."""
    down = ceil(count / 4)
    across = ceil(count / down)
    figure.set_size_inches(1 + min(3.3 * across, 10), 0.7 + 2.3 * down)
    panels = figure.subplots(down, across, sharey=True, squeeze=False)
    for ax in panels[:, 1:].flat:
        ax.yaxis.label.set_visible(False)
    for ax in panels.flat[count:]:
        ax.remove()
    return list(panels.flat[:count])


def _values_and_title(surface: Surface, u: Array, show: str, criterion: Formula) -> tuple[Array, str]:
    if show == "mean":
        return surface.in_view(surface.predict(u)[0]), style.label(surface.name, surface.unit)
    if show == "sd":
        return surface.predict(u)[1], style.label(f"standard deviation of {surface.name}", surface.unit)
    values = surface.criterion(u, criterion)
    if criterion is log_ei:
        # It falls by millions where there is no hope, which would leave the rest one colour.
        values = np.maximum(values, max(values.max() - _LOG_SPAN, _LOG_NOTHING))
    return values, _CRITERION_NAMES.get(criterion, "criterion")


def _draw_band(ax: Axes, surface: Surface, column: int, u: Array, x: Array, through_best: bool) -> None:
    mean, sd = surface.predict(u)
    mean, lower, upper = map(surface.in_view, (mean, mean - 2 * sd, mean + 2 * sd))
    if surface.space.categorical[column] or len(x) <= 12:
        ax.vlines(x, lower, upper, color=style.BLUE, alpha=0.25, linewidth=7)
        ax.plot(x, mean, "_", color=style.BLUE, markersize=13, markeredgewidth=2, label="mean ± 2 sd")
    else:
        ax.fill_between(x, lower, upper, color=style.BLUE, alpha=0.2, linewidth=0)
        ax.plot(x, mean, color=style.BLUE, label="mean ± 2 sd")
    for limit in surface.limits:
        ax.axhline(limit, color=style.ORANGE, linestyle="--", linewidth=1)
    along = surface.rows[:, surface.space.free[column]]
    if surface.space.dimension == 1:
        for kind, mask in surface.kinds.items():
            shown = mask & (surface.in_view(surface.y) == surface.y)
            style.mark(ax, kind, along[shown], surface.y[shown])
    if through_best:
        best = np.flatnonzero((surface.rows == surface.centre).all(axis=1) & np.isfinite(surface.y))[:1]
        style.mark(ax, "best", along[best], surface.y[best])
    ax.set_ylabel(style.label(surface.name, surface.unit, 30))


def _draw_map(
    ax: Axes, surface: Surface, columns: list[int], u: Array, x: Array, values: Array, title: str, show: str
) -> None:
    height = np.count_nonzero(u[:, columns[0]] == u[0, columns[0]])
    across, up = x[::height, 0], x[:height, 1]
    heights, ruled_out = (v.reshape(len(across), len(up)).T for v in (values, surface.ruled_out(u)))
    if surface.space.levels[columns].any() or values.max() == values.min():
        colours: Any = ax.pcolormesh(across, up, heights, cmap=_COLOUR_MAPS[show], rasterized=True)
    else:
        colours = ax.contourf(across, up, heights, 20, cmap=_COLOUR_MAPS[show])
    ax.figure.colorbar(colours, ax=ax, label=title)
    if ruled_out.any():
        ax.contourf(across, up, ruled_out, [0.5, 1.5], colors="none", hatches=["//"])
    rows = surface.rows[:, surface.space.free[columns]]
    # Runs from outside the bounds would stretch the frame beyond the map.
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    for kind, mask in surface.kinds.items():
        style.mark(ax, kind, *rows[mask].T)
    style.mark(ax, "best", *surface.centre[None, surface.space.free[columns]].T, clip_on=False)
