"""The acquisition function for several objectives: ln of the expected hypervolume improvement."""

from collections.abc import Sequence

import numpy as np

from ego_py.arrays import Array
from ego_py.criteria import ehvi_from_boxes, ehvi_with_slopes, ei_with_slopes
from ego_py.gp.process import Process
from ego_py.methods.auto.acquisitions import Acquisition
from ego_py.pareto import Boxes, TooManyBoxesError, nondominated_boxes, pareto_mask

# How far the reference point lies beyond the front, in the front's ranges.
_MARGIN = 0.2
# A point that gains less than this in one objective for each unit lost in the others is no end of the front.
_LEAST_TRADE = 0.02
_TIE = 1e-9
_MOST_BOXES = 1500
_TINY = 1e-300


class HypervolumeImprovement(Acquisition):
    """Hypervolume in the objectives' own scales: a warp would change which parts of the front count."""

    def __init__(self, objectives: Sequence[Process], reached: Array, *, wide: bool) -> None:
        """`reached` is (n, n_obj), warped. With `wide` the front may grow; without, it is filled in."""
        self._objectives = objectives
        values = [process.values for process in objectives]
        lows, spans = np.array([(v.low, v.span) for v in values]).T
        # A lowest value that several samples share, such as 0, is probably the lowest there is.
        floored = [not wide and (v.t < _TIE).sum() > 1 for v in values]
        self._floors = np.where(floored, lows, -np.inf)
        y = np.column_stack(
            [process.unwarped(z)[0] for process, z in zip(objectives, reached.T, strict=True)]
        )
        y = np.maximum(y, self._floors)
        front = y[pareto_mask(y)]
        self._origin = front.min(axis=0)
        self._range = _extent(front - self._origin, spans)
        self._front = (front - self._origin) / self._range
        reference = np.maximum(1 + _MARGIN, wide * (lows + spans - self._origin) / self._range)
        self._boxes: Boxes | None
        try:
            self._boxes = nondominated_boxes(self._front, reference, most=_MOST_BOXES)
        except TooManyBoxesError:
            self._boxes = None

    def value(self, mean: Array, sd: Array) -> Array:
        centre, _, low, _ = self._unwarped(mean, sd)
        if self._boxes is None:
            return np.log(self._least_gain(centre, centre - low)[0] + _TINY)
        return np.log(ehvi_from_boxes(centre, centre - low, self._boxes) + _TINY)

    def with_slopes(self, mean: Array, sd: Array) -> tuple[Array, Array, Array]:
        centre, centre_slope, low, low_slope = self._unwarped(mean, sd)
        if self._boxes is None:
            value, by_centre, by_spread = self._least_gain(centre, centre - low)
        else:
            value, by_centre, by_spread = ehvi_with_slopes(centre, centre - low, self._boxes)
        by_mean = by_centre * centre_slope + by_spread * (centre_slope - low_slope)
        value = value[:, None] + _TINY
        return np.log(value[:, 0]), by_mean / value, by_spread * low_slope / value

    def _unwarped(self, mean: Array, sd: Array) -> Array:
        """The median and the value one deviation better, each with its slope. Only the good side matters."""
        z, table = np.array([mean, mean - sd]), np.empty((4, *mean.shape))
        for j, process in enumerate(self._objectives):
            table[::2, :, j], table[1::2, :, j] = process.unwarped(z[:, :, j])
        table[1::2] *= table[::2] > self._floors
        table[::2] = np.maximum(table[::2], self._floors) - self._origin
        return table / self._range

    def _least_gain(self, mean: Array, sd: Array) -> tuple[Array, Array, Array]:
        """For fronts with too many boxes: the summed EI against the front's point where that is least."""
        gains, by_mean, by_sd = ei_with_slopes(mean[:, None], np.abs(sd[:, None]), self._front)
        nearest = np.arange(len(mean)), gains.sum(axis=2).argmin(axis=1)
        return gains[nearest].sum(axis=1), by_mean[nearest], by_sd[nearest]


def _extent(front: Array, spans: Array) -> Array:
    """(n_obj,) how far a front that starts at 0 reaches. `spans` are those of all the values."""
    scaled = front / np.maximum(front.max(axis=0), 1e-6 * spans)
    proper = front[pareto_mask(scaled + _LEAST_TRADE * scaled.sum(axis=1, keepdims=True))]
    # One or two points say little about it.
    return np.maximum(proper.max(axis=0), (0.3 if len(proper) <= 2 else 1e-9) * spans)
