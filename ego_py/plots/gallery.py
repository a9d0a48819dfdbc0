"""The pictures of the report, each as an SVG image in a data address."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine

from ego_py.criteria import log_ei
from ego_py.plots.convergence import plot_convergence
from ego_py.plots.designs import plot_designs
from ego_py.plots.diagnostics import plot_cross_validation, plot_sensitivity
from ego_py.plots.fit import plot_fit
from ego_py.plots.front import plot_pareto
from ego_py.plots.response import MOST_SLICES, plot_model, plot_slices, slice_axes
from ego_py.plots.study_surface import as_surface
from ego_py.plots.surfaces import Surface
from ego_py.study import Result

# Text stays text, so that the browser's fonts can show any script.
_SETTINGS: Any = {"svg.fonttype": "none", "text.usetex": False, "font.size": 9.5}
# The layout measures text as this format does.
_SETTINGS["savefig.format"] = "svg"
# A user's own defaults must not bring a layout engine back.
_SETTINGS |= {"figure.autolayout": False, "figure.constrained_layout.use": False}
_SIZE = (5.4, 3.8)


@dataclass(frozen=True)
class Picture:
    caption: str
    address: str
    wide: bool = False


def progress_pictures(result: Result) -> Iterator[Picture]:
    """What the runs show by themselves."""
    count = 0 if result.outputs.learned else result.outputs.n_obj
    if count == 1:
        yield picture("Each run, and the best so far.", partial(plot_convergence, result))
    elif count:
        yield picture(
            "The volume that the front dominates. More is better.", partial(plot_convergence, result)
        )
        caption = "The trade-off between the objectives."
        yield picture(caption, partial(plot_pareto, result), projection="3d" if count == 3 else None)
    if result.space.dimension:
        yield picture("Where the runs lie.", partial(plot_designs, result))


def fit_pictures(result: Result) -> Iterator[Picture]:
    """Each curve of a calibration."""
    for output in result.outputs.fitted if result.fit else ():
        draw = partial(plot_fit, result, output=output.name)
        if np.any(output.target):
            yield picture("The measurements, and the curve of the best run.", draw)
        yield picture(
            "What is left. A pattern shows what the model leaves out.", partial(draw, residuals=True)
        )


def model_pictures(result: Result, index: int) -> Iterator[Picture]:
    """What the model says of one output."""
    surface, d = as_surface(result, index), int((~result.space.held).sum())
    caption = (
        "Each run predicted without it and its close neighbours. Q² is the share of the variation that the "
        "model should predict at new designs: 1 is perfect, and 0 knows nothing."
    )
    caption = f"{caption} {surface.cross_validation().caveat}".strip()
    yield picture(caption, partial(plot_cross_validation, surface))
    if d > 1:
        yield picture("How much each variable matters, by the model.", partial(plot_sensitivity, surface))
        yield _slices(surface)
    if result.outputs[index].is_objective or d == 1:
        caption = "The prediction."
        if d > 2:
            caption += " The other variables are held at the best design, and all runs are drawn."
        if d > 1 and (result.outputs.n_con > 0 or result.space.has_constraints):
            caption += " Any hatching marks where a constraint is expected to be violated."
        yield picture(caption, partial(plot_model, surface))
    if result.outputs[index].is_objective and result.outputs.n_obj == 1 and not result.outputs.learned:
        if d > 1:
            yield picture("Where the model is unsure.", partial(plot_model, surface, show="sd"))
        yield picture(
            "Where a run is expected to gain most.",
            partial(plot_model, surface, show="criterion", criterion=log_ei),
        )


def picture(caption: str, draw: Callable[[Any], Any], projection: str | None = None) -> Picture:
    return Picture(caption, render(lambda figure: draw(figure.add_subplot(projection=projection))))


def _slices(surface: Surface) -> Picture:
    count = len(surface.most_sensitive(MOST_SLICES))
    address = render(lambda figure: plot_slices(surface, slice_axes(figure, count)))
    return Picture("One variable at a time, through the best design.", address, wide=True)


def render(draw: Callable[[Figure], Any]) -> str:
    image = io.BytesIO()
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # Matplotlib's own font only measures the text here.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = Figure(_SIZE)
        draw(figure)
        # A layout engine would measure every label twice, and then draw the figure twice.
        TightLayoutEngine(pad=0.4, w_pad=1.0, h_pad=1.0).execute(figure)
        figure.savefig(image, format="svg", dpi=150)
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
