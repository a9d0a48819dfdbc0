"""A calibration's curve beside the measurements."""

import numpy as np
from matplotlib.axes import Axes

from ego_py.plots import style
from ego_py.study import Result

# Abscissae that span this ratio, and whose middle one lies this near the start, were sampled by decades.
_DECADES, _CROWDED = 100, 0.15


def plot_fit(
    result: Result, ax: Axes | None = None, *, output: str | int = 0, residuals: bool = False
) -> Axes:
    """Draw the measurements and the fitted curve or, with `residuals`, their differences.

    `output` chooses among several curves. Residuals that form a pattern show what the model leaves out.
    """
    if (fit := style.as_result(result).fit) is None:
        raise ValueError("there is no fit to draw: the study needs a curve to match, and a successful run")
    declared = result.outputs.fitted[style.position(output, list(fit.curves), "output")]
    curve, ax = fit.curves[declared.name], style.new_axes(ax)
    at = np.arange(1.0, len(curve) + 1) if declared.at is None else np.array(declared.at)
    measured = np.broadcast_to(declared.measured, curve.shape)
    used = np.broadcast_to(declared.counted, curve.shape)
    # With a target of 0 the curve is the residuals themselves.
    residuals = residuals or not measured[used].any()
    points = curve - measured if residuals else measured
    style.mark(
        ax, "evaluated", at[used], points[used], label="fitted − measured" if residuals else "measured"
    )
    left_out = ~used & np.isfinite(points)
    style.mark(ax, "infeasible", at[left_out], points[left_out], label="left out")
    if residuals:
        ax.axhline(0, color=style.GREY, linewidth=1)
    else:
        ax.plot(at, curve, color=style.RED, label="fitted", zorder=3)
    if declared.sd is not None and residuals:
        band = np.broadcast_to(2 * np.array(declared.sd), curve.shape)
        ax.fill_between(at, -band, band, color=style.GREY, alpha=0.2, linewidth=0, label="± 2 sd")
    if 0 < _DECADES * at.min() < at.max() and np.median(at) < _CROWDED * at.max():
        ax.set_xscale("log")
    ax.set_xlabel("number of the value" if declared.at is None else "position of the measurement")
    ax.set_ylabel(style.label(declared.name, declared.unit))
    style.legend(ax)
    return ax
