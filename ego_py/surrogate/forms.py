"""The forms that the users' model of one output can take, and a search among them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ego_py.arrays import Array
from ego_py.gp.anova import Anova
from ego_py.gp.correlations import GAUSSIAN, MATERN32, MATERN52, Radial
from ego_py.gp.family import process_at
from ego_py.gp.fitting import fit
from ego_py.gp.inputs import InputTransform, Points
from ego_py.gp.kernels import QuadraticTrend, Rotated, Stationary
from ego_py.gp.noise import KnownNoise, Nugget, UnknownNoise
from ego_py.gp.process import Process
from ego_py.gp.terms import Term
from ego_py.gp.warps import IDENTITY, LOGARITHM, MIRRORED_LOGARITHM, ROOT, Values
from ego_py.surrogate.standalone import guide_terms, pair_products

# In ln nugget. The lower floor leaves a margin for whatever program factorises an exported model.
_LEAST_NUGGET, _LEAST_NOISE = -28.0, -9.0
_MOST_ROTATED = 16
# In ln prior.
_WARP_COST = 2.0
_STEPS, _REFIT_STEPS = 25, 6
# A parameter with less curvature than this counts as not settled.
_LEAST_CURVATURE = 0.1
_score = attrgetter("score")


class Form(NamedTuple):
    kernel: type = Stationary
    correlation: Radial = MATERN52
    log_inputs: bool = False
    shape: int = IDENTITY
    products: bool = False
    """Whether the trend is a whole quadratic, with the product of each pair of variables."""


@dataclass(frozen=True, eq=False)
class Fitted:
    form: Form
    process: Process
    tuned_on: Process
    """The process whose samples chose the parameters, which may be fewer."""
    least_optimism: float = 1.0
    """What fitting the parameters again, without the held-out samples, has shown."""

    @property
    def score(self) -> float:
        return self.tuned_on.log_density - _WARP_COST * (self.form.shape != IDENTITY)

    @cached_property
    def optimism(self) -> float:
        """How much larger fresh errors are than held-out ones, whose samples helped to choose the parameters.

        It counts the parameters that the samples have settled, rather than the priors (MacKay 1992).
        """
        process, end = self.tuned_on, 0
        information = process.gradient_and_information()[1]
        prior = _LEAST_CURVATURE * np.eye(len(information))
        information += prior
        for term in process.terms.values():
            own = slice(end, end := end + len(term.parameters))
            prior[own, own] += term.prior_slopes(process.samples, process.sigma2)[1]
        if not np.isfinite(information).all():
            return max(2.0, self.least_optimism)
        settled = len(prior) - np.trace(np.linalg.lstsq(information, prior, rcond=None)[0])
        return max(1 + float(np.clip(settled / len(self.process.z), 0, 1)), self.least_optimism)

    def on(self, inputs: "Inputs", values: Values) -> "Fitted":
        """With the same parameters, on more samples."""
        return replace(self, process=self.process.on(inputs, values))

    def retuned(self, inputs: "Inputs", values: Values) -> Process:
        """On the same samples, with the parameters that these other samples choose."""
        process = self.process
        return fit(process.on(inputs, values), _REFIT_STEPS).on(process.transform, process.values)


class EvenValues(Values):
    """Values of which none matters more than another."""

    @cached_property
    def _least_gaps(self) -> dict[int, float]:
        """Many values at one end, such as yields of 0, would pull the pole onto themselves."""

        def least(t: Array) -> float:
            return min(max(0.1 * np.quantile(t, 0.05), np.mean(t < 1e-9) - 1 / len(t), 1e-6), 1.0)

        return {1: least(self.t), -1: least(1 - self.t)}


class Inputs(InputTransform):
    """The whole cube, with the (n, guides) predictions of cheaper models at the samples."""

    def __init__(self, space: Any, u: Array, guides: Array, growth: Array | None = None) -> None:
        super().__init__(space, u, np.full(space.dimension, 0.5), 1.0)
        self.guides, self.has_replicates = guides, not space.is_first(u).all()
        if growth is not None:
            self.growth = growth

    def points(self, u: Array, log_inputs: bool) -> Points:
        points: Any = super().points(u, log_inputs)
        points.guides = self.guides
        return points


@dataclass(frozen=True, eq=False, kw_only=True)
class Guided(Term):
    """A multiple of each cheaper model's prediction, by a factor that may drift across the space."""

    name: str = "guides"
    start: float = 5.0
    limits: tuple[float, float] = (-12.0, 20.0)

    def between(self, a: Any, b: Any) -> Array:
        return self.variance * guide_terms(a.x, a.guides) @ guide_terms(b.x, b.guides).T

    def diagonal(self, a: Any) -> Array:
        return self.variance * np.square(guide_terms(a.x, a.guides)).sum(axis=1)

    def with_gradient(self, a: Points) -> Any:
        raise TypeError("no search uses this kernel, so it has no gradient in x")

    def log_prior(self, samples: Any, sigma2: float) -> float:
        return -0.5 * ((float(self.parameters[0]) - self.start) / self.prior_sd) ** 2

    def prior_slopes(self, samples: Any, sigma2: float) -> tuple[Any, Any]:
        return (self.start - self.parameters) / self.prior_sd**2, self.prior_sd**-2


@dataclass(frozen=True, eq=False, kw_only=True)
class Products(Term):
    """What a quadratic trend lacks to be a whole response surface."""

    name: str = "products"
    limits: tuple[float, float] = (-12.0, 18.0)

    def between(self, a: Points, b: Points) -> Array:
        return self.variance * a.shared(_products) @ b.shared(_products).T

    def diagonal(self, a: Points) -> Array:
        return self.variance * np.square(a.shared(_products)).sum(axis=1)

    def with_gradient(self, a: Points) -> Any:
        raise TypeError("no search uses this kernel, so it has no gradient in x")


def _products(a: Points) -> Array:
    return np.asarray(pair_products(a.x))


def _process(form: Form, inputs: Inputs, values: Values, start: Mapping[str, Any]) -> Process:
    owner = tuple(inputs.space.feature_owner.tolist())
    kernel = form.kernel(correlation=form.correlation, **{"owner": owner} if form.kernel is Anova else {})
    nugget = Nugget(limits=(_LEAST_NOISE if values.noisy and values.sd is None else _LEAST_NUGGET, 3.0))
    # Replicates raise a small nugget to their own scatter. Without them, it could stay small by mistake.
    if values.noisy and not inputs.has_replicates:
        nugget = replace(nugget, start=-4.0)
    covariance = kernel + QuadraticTrend() + nugget
    if form.products:
        covariance += Products()
    if inputs.guides.size:
        covariance += Guided()
    if values.sd is not None:
        covariance += KnownNoise()
        if np.isnan(values.sd).any():
            covariance += UnknownNoise()
    return process_at(inputs, form.log_inputs, values, form.shape, covariance, start)


class FormSearch:
    """Changes one choice at a time, from the likeliest form so far, and keeps all that it has fitted."""

    def __init__(self, inputs: Inputs, values: Values) -> None:
        self._inputs, self._values = inputs, values
        self._fitted: dict[Form, Fitted] = {}

    def run(self, *, thorough: bool) -> list[Fitted]:
        """The likeliest first."""
        n, features = self._inputs.samples(False).x.shape
        self._try(Form(), {})
        self._try_scales()
        rough = self._best
        for kernel in (Stationary, Anova) if thorough else (Stationary,):
            gap = {"gap": rough.process.parameters["gap"]}
            self._try_smooth(self._try(rough.form._replace(kernel=kernel), gap))
        if thorough:
            radial = max((f for f in self._fitted.values() if f.form.kernel is Stationary), key=_score)
            if 1 < features <= _MOST_ROTATED and n >= 2 * features + 4:
                rotated = self._try(radial.form._replace(kernel=Rotated), self._revived(radial.process))
                self._try_correlation(rotated, MATERN52)
            self._try_scales()
            self._try_smooth(self._best)
            # A milder warp is less likely than a strong one, but often nearer at the large values.
            for shape in (IDENTITY, ROOT) if self._best.form.shape == LOGARITHM else (IDENTITY,):
                gap = {"gap": self._best.process.parameters["gap"]}
                self._try_smooth(self._try(self._best.form._replace(shape=shape), gap))
            self._try_correlation(self._best, MATERN52)
            if self._best.form.correlation is MATERN52:
                self._try_correlation(self._best, MATERN32)
            if 1 < features <= _MOST_ROTATED:
                self._try_products()
        return sorted(self._fitted.values(), key=_score, reverse=True)

    @property
    def _best(self) -> Fitted:
        return max(self._fitted.values(), key=_score)

    def _try(self, form: Form, start: Mapping[str, Any], *, again: bool = False) -> Fitted:
        if again or form not in self._fitted:
            hopeless = self._best.score - 20 - len(self._values.t) / 2 if self._fitted else -math.inf
            process = fit(_process(form, self._inputs, self._values, start), _STEPS, hopeless)
            new = Fitted(form, process, process)
            self._fitted[form] = max(new, self._fitted.get(form, new), key=_score)
        return self._fitted[form]

    def _try_smooth(self, old: Fitted) -> None:
        """A Gaussian correlation has one optimum that takes detail for noise, and another that follows it."""
        self._try_correlation(old, GAUSSIAN)
        if not self._values.noisy:
            start = {"gap": old.process.parameters["gap"], "nugget": [-24.0], "trend": [-2.0]}
            self._try(old.form._replace(correlation=GAUSSIAN), start, again=True)

    def _try_correlation(self, old: Fitted, correlation: Radial) -> None:
        self._try(old.form._replace(correlation=correlation), self._revived(old.process))

    def _try_products(self) -> None:
        """A correlation alone follows a tilted bowl poorly, away from the runs."""
        best, whole = self._best, {"trend": [5.0], "products": [5.0]}
        self._try(Form(products=True), whole)
        self._try(
            best.form._replace(kernel=Stationary, products=True),
            whole | {"gap": best.process.parameters["gap"]},
        )

    def _try_scales(self) -> None:
        """Engineering responses are often power laws, which are linear in the logarithms of both sides."""
        values, form, process = self._values, self._best.form, self._best.process
        start = self._revived(process)
        misfits = process.posterior.misfits(values.warped_ladder().T)
        likeliest = values.ladder()[1 + misfits[1:].argmin()]
        self._try(form._replace(shape=IDENTITY), start)
        self._try(form._replace(shape=likeliest.shape), start | {"gap": [math.log(likeliest.gap)]})
        if self._inputs.growth.any():
            form, process = self._best.form, self._best.process
            self._try(form._replace(log_inputs=not form.log_inputs), self._revived(process))
            if values.low > 0 or values.low + values.span < 0:
                warp = values.warp_at(LOGARITHM if values.low > 0 else MIRRORED_LOGARITHM, 0.0)
                power_law = form._replace(log_inputs=True, shape=warp.shape)
                self._try(power_law, start | {"gap": [math.log(warp.gap)], "trend": [3.0]})
        form, process = self._best.form, self._best.process
        if form.shape in (LOGARITHM, ROOT):
            gap = process.parameters["gap"] + (1 if form.shape == ROOT else -1)
            other = LOGARITHM if form.shape == ROOT else ROOT
            self._try(form._replace(shape=other), self._revived(process) | {"gap": gap})

    @staticmethod
    def _revived(process: Process) -> dict[str, Any]:
        """A term that has been switched off has no slope by which to come back."""
        return process.parameters | {"nugget": np.maximum(process.parameters["nugget"], -18)}
