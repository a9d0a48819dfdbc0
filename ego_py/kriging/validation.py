"""How well a model predicts each sample from the others."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ego_py.arrays import Array
from ego_py.blas import single_thread
from ego_py.kriging.model import AnyModel, GeneralModel, as_model


class Expected(NamedTuple):
    """A `Model`'s accuracy at fresh points. Each field is a number, or has one for each output."""

    rmse: Any = math.nan
    q2: Any = math.nan
    least_rmse: Any = math.nan
    most_rmse: Any = math.nan
    least_q2: Any = math.nan
    most_q2: Any = math.nan
    unexplored: Any = math.nan
    too_few: Any = math.nan
    """1 if the runs are so few that only the ranges should be shown, and otherwise 0."""


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """How well a model predicts runs that it has not seen, as `cross_validate` returns it.

    The arrays are in the order of the samples. Their shape is (n,), or (n, outputs) for several outputs.
    """

    y: Array
    errors: Array
    """y minus its prediction from the other samples."""
    sd: Array
    """Standard deviation that the model expects of each error, noise included."""
    expected: Expected | None = None
    """Without it, `rmse` and `q2` come from `errors` alone, and have no range."""

    @property
    def mean(self) -> Array:
        """Each sample's prediction from the others."""
        return self.y - self.errors

    @property
    def residuals(self) -> Array:
        """Errors in standard deviations. A sound model keeps nearly all within ±3."""
        return np.divide(self.errors, self.sd, out=np.zeros_like(self.sd), where=self.sd > 0)

    def of_output(self, index: int) -> "CrossValidation":
        """One column, if there are several."""
        if self.y.ndim == 1:
            return self
        expected = self.expected and Expected(*(float(field[index]) for field in self.expected))
        return CrossValidation(self.y[:, index], self.errors[:, index], self.sd[:, index], expected)

    @property
    def rmse(self) -> Any:
        """The root mean square error, in the units of y."""
        if self.expected:
            return self.expected.rmse
        return float(np.hypot.reduce(self.errors)) / len(self.y) ** 0.5

    @property
    def q2(self) -> Any:
        """1 - rmse² / variance of y: 1 is perfect, 0 no better than the mean, NaN for a constant y."""
        if self.expected:
            return self.expected.q2
        span = np.ptp(self.y)
        if span == 0:
            return math.nan
        with np.errstate(over="ignore"):
            return float(1 - np.mean((self.errors / span) ** 2) / np.var(self.y / span))

    @property
    def rmse_range(self) -> tuple[Any, Any]:
        """The least and the most that the true `rmse` is likely to be. NaN for a kriging model."""
        expected = self.expected or Expected()
        return expected.least_rmse, expected.most_rmse

    @property
    def q2_range(self) -> tuple[Any, Any]:
        """The same for `q2`."""
        expected = self.expected or Expected()
        return expected.least_q2, expected.most_q2

    @property
    def unexplored(self) -> Any:
        """The share of the space that lies in gaps between uneven runs. Above 0, go by the ranges."""
        return (self.expected or Expected()).unexplored

    @property
    def q2_text(self) -> str:
        """Of one output: a range where the runs cannot tell."""
        if math.isnan(self.q2):
            return "constant output"
        if not self.caveat:
            return f"Q² = {self.q2:.3g}"
        low, high = np.maximum(self.q2_range, 0)
        return f"Q² from {math.floor(100 * low) / 100:g} to {math.ceil(100 * high) / 100:g}"

    @property
    def caveat(self) -> str:
        """Of one output: a sentence on why only the ranges can be trusted, or empty if `q2` can."""
        if not self.unexplored > 0:
            too_few = self.expected and self.expected.too_few > 0
            return "There are too few runs to tell the accuracy more exactly." if too_few else ""
        return (
            f"The runs leave about {self.unexplored:.0%} of the space unexplored, "
            "and cannot show how accurate the model is there."
        )

    def __str__(self) -> str:
        """A line for each output."""
        if self.y.ndim > 1:
            return "\n".join(str(self.of_output(j)) for j in range(self.y.shape[1]))
        if math.isnan(self.q2):
            return "The accuracy is unknown, since the output has no two different values."
        error = "from {:.2g} to {:.2g}".format(*self.rmse_range) if self.caveat else f"{self.rmse:.2g}"
        return f"Typical error {error}; {self.q2_text}. {self.caveat}".strip()


def cross_validate(model: AnyModel) -> CrossValidation:
    """Check a model's accuracy, by predicting each sample from the others.

    Returns a `CrossValidation`. A model from `kriging_fit` leaves out one sample at a time, in closed form
    (Dubrule 1983), with theta and sigma2 kept.

    MATLAB twin: ``matlab_ref/core/cross_validate.m``.

    A `Model` holds out each run together with its close neighbours, and allows for its fitted parameters.
    """
    if isinstance(model, GeneralModel):
        check: CrossValidation = model.cross_validate()
        return check
    if len(as_model(model).y) < 2:
        raise ValueError("cross-validation needs at least 2 distinct samples, but the model has 1")
    with single_thread():
        errors, variance = model.posterior.leave_one_out()
    return CrossValidation(model.y, model.y_scale * errors, model.y_scale * np.sqrt(variance))
