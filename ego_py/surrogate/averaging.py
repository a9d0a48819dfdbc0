"""From fitted forms to one calibrated average of them, as plain data for `standalone`.

The constants were chosen with benchmarks/surrogate.py.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from ego_py.arrays import Array, Indices
from ego_py.gp.anova import Anova
from ego_py.gp.correlations import GAUSSIAN, MATERN32
from ego_py.gp.kernels import Rotated
from ego_py.gp.process import Process
from ego_py.gp.warps import IDENTITY, MIRRORED_LOGARITHM, ROOT, Values
from ego_py.surrogate.clusters import hold_out, shares
from ego_py.surrogate.forms import Fitted, Inputs
from ego_py.surrogate.standalone import Plain, unwarp, warped

# No form is the truth, so the likelihood overstates their differences. It counts as that of so many samples.
_EVIDENCE = 5.0


class _Powers(NamedTuple):
    """A form's weight is a product of powers of what speaks for it and against it."""

    likelihood: float
    held_out_error: float
    own_error: float
    flattening: float
    """The weights of the spread are this power of the mean's: an unlikely form still shows a doubt."""


# Exact values are best predicted by the form that expects the least error over the space, where fresh points
# will be. With noise, a form could expect little by taking the output itself for noise.
_EXACT, _NOISY = _Powers(0.2, 0.5, 4.0, 0.45), _Powers(1.0, 3.5, 0.0, 0.3)
# Matérn 3/2 is tried only on rough outputs. It expects this much more error than an equally good form.
_GLOOM_IF_ROUGH = 2.1
_LEAST_SPREAD_WEIGHT = 0.03
_MOST_OF_A_KERNEL = 2
# A Gaussian correlation believes in a smoothness that few outputs have, so its deviation is widened.
_WIDER_IF_SMOOTH = 1.15
# With fewer runs than this, the variance grows in proportion to the shortfall.
_ENOUGH_RUNS = 50
# The variance grows by this share of the squared shift in `caution`, which counts up to a limit.
_SHIFT_SHARE, _LARGEST_SQUARED_SHIFT = 0.6, 2.0
_FOLDS, _MOST_OPTIMISM = 4, 10.0
# The calibration starts as if so many held-out errors had been just as predicted.
_PRIOR_ERRORS = 4
# A warp may go a whole range beyond the samples if its held-out error is this share of the range.
_TRUSTED_ERROR, _LONGEST_REACH = 0.04, 10.0
_SMOOTHNESS = {"gaussian": 0.0, "matern32": 1.5, "matern52": 2.5}


class Probes(NamedTuple):
    """Points that are spread over the space."""

    x: Array
    guides: Array


class Member:
    """A fitted form, and how it predicts held-out clusters. Here z is not divided by the process's unit."""

    def __init__(self, fitted: Fitted, cluster: Indices, probes: Probes) -> None:
        self.fitted, self._cluster, self.probes, process = fitted, cluster, probes, fitted.process
        self.held_z, self.held_sd = (process.unit * part for part in hold_out(process, cluster))
        self.residuals = (self.held_z - process.z * process.unit) / self.held_sd
        shape = process.warp.shape
        power = {IDENTITY: 1.0, ROOT: 0.5}.get(shape, 0.0)
        self._warp = {
            "side": -1.0 if shape == MIRRORED_LOGARITHM else 1.0,
            "power": power,
            "gap": process.warp.gap,
        }
        self._reach = min((_TRUSTED_ERROR / self._error(0)) ** 2, _LONGEST_REACH)
        self.error = self._error(self._reach) * fitted.optimism
        """Root mean square, as a share of the samples' range."""

    @cached_property
    def widening(self) -> float:
        """The factor on the process's deviations. Held-out errors only ever raise it."""
        count, surprise = self._cluster.max() + 1, shares(self._cluster) @ self.residuals**2
        factor = math.sqrt(max(1, (count * surprise + _PRIOR_ERRORS) / (count + _PRIOR_ERRORS)))
        if self.fitted.form.correlation is GAUSSIAN and not self.fitted.process.values.noisy:
            factor *= _WIDER_IF_SMOOTH
        return factor * self.fitted.optimism

    @cached_property
    def at_probes(self) -> tuple[Array, Array]:
        """z and its deviation."""
        process = self.fitted.process
        inputs: Any = process.transform
        samples = {"x": inputs.space.features(inputs.u), "guide_values": inputs.guides}
        plain = self.plain(1, 1) | {"_cache": {"whitener": process.posterior.whitener.T}}
        return warped(samples, plain, *self.probes, with_sd=True)

    @property
    def predictions(self) -> Array:
        """At the probes, on the scale on which the samples span 0 to 1."""
        return np.asarray(unwarp(self._warp, self.at_probes[0], self._reach))

    @property
    def own_error(self) -> float:
        """The root mean square error that it expects at the probes, on the same scale."""
        z, sd = self.at_probes
        low, high = unwarp(self._warp, z + np.outer([-1, 1], sd), self._reach + 0.5)
        gloom = _GLOOM_IF_ROUGH if self.fitted.form.correlation is MATERN32 else 1
        return max(math.sqrt(np.mean((high - low) ** 2)) / 2 / gloom, 1e-12)

    def plain(self, weight: float, spread_weight: float) -> Plain:
        process, unit = self.fitted.process, self.fitted.process.unit
        scatter, guided = process.noise_variance * unit**2, process.terms.get("guides")
        return {
            "weight": weight,
            "spread_weight": spread_weight,
            **self._warp,
            "reach": self._reach,
            **_kernel(process),
            "trend": math.sqrt(process.terms["trend"].variance),
            "products": math.sqrt(products.variance) if (products := process.terms.get("products")) else 0.0,
            "guidance": math.sqrt(guided.variance) if guided else 0.0,
            "beta": unit * float(process.posterior.beta[0]),
            "sigma2": process.sigma2 * (unit * self.widening) ** 2,
            "scatter": scatter,
            # Without noise, what the fit could not follow is part of the output, and so part of the error.
            "misfit": 0.0 if process.values.noisy else scatter * self.widening**2,
            "noise": _diagonal(process),
            "weights": unit * process.posterior.weights,
        }

    def _error(self, reach: float) -> float:
        errors = unwarp(self._warp, self.held_z, reach) - self.fitted.process.values.t
        return max(math.sqrt(shares(self._cluster) @ errors**2), 1e-12)


def weigh(members: list[Member], cluster: Indices, most: int) -> tuple[list[Member], Array, Array]:
    """At most so many members, of varied kernels, with their weights in the mean and in the spread."""
    n, count = len(cluster), cluster.max() + 1
    powers = _NOISY if members[0].fitted.process.values.noisy else _EXACT
    evidence = powers.likelihood * _EVIDENCE / max(n, _EVIDENCE) * math.sqrt(count / n)
    merit = np.array([evidence * m.fitted.score - powers.held_out_error * math.log(m.error) for m in members])
    if powers.own_error:
        merit -= powers.own_error * np.log([member.own_error for member in members])
    kept: list[int] = []
    seen: Counter[object] = Counter()
    for i in np.argsort(-merit, kind="stable").tolist():
        seen[kernel := members[i].fitted.form[:2]] += 1
        is_likely = powers.flattening * (merit[i] - merit.max()) > math.log(_LEAST_SPREAD_WEIGHT)
        if seen[kernel] <= _MOST_OF_A_KERNEL and is_likely and len(kept) < most:
            kept.append(i)
    return [members[i] for i in kept], softmax(merit[kept]), softmax(powers.flattening * merit[kept])


def charge_rotation(
    members: list[Member], cluster: Indices, samples: Callable[[Indices], tuple[Inputs, Values]]
) -> list[Member]:
    """The members again, with the optimism of rotated ones measured if the first is one of them.

    A rotation can turn until it parts the samples on the two sides of a step, and then every held-out sample
    looks well predicted. That shows only if the rotation is fitted without the samples that judge it.
    """
    first = members[0]
    if first.fitted.form.kernel is not Rotated:
        return members
    residuals, fold = np.zeros(len(cluster)), cluster % _FOLDS
    for each in np.unique(fold):
        # The lowest and the highest value stay in, since they set the scale of the warp.
        rows = np.union1d(np.flatnonzero(fold != each), first.fitted.process.values.extremes)
        process = first.fitted.retuned(*samples(rows))
        mean, sd = hold_out(process, cluster)
        residuals[fold == each] = ((mean - process.z) / sd)[fold == each]
    after, before = (math.sqrt(shares(cluster) @ own**2) for own in (residuals, first.residuals))
    optimism = min(after / max(before, 1e-12), _MOST_OPTIMISM)
    return [
        Member(replace(member.fitted, least_optimism=optimism), cluster, member.probes)
        if member.fitted.form.kernel is Rotated
        else member
        for member in members
    ]


def caution(mean: float, t: Array, cluster: Indices) -> float:
    """A factor on the deviations where the values t are thin evidence, given the `mean` that is predicted.

    Few runs show little of an output. And a study seeks out good values, so its held-out errors say little
    about the poor ones. The sign of that is a shift between the two means, in the samples' own deviations.
    """
    weights = shares(cluster)
    squared_shift = (mean - weights @ t) ** 2 / (weights @ (t - weights @ t) ** 2)
    shortfall = max(1, _ENOUGH_RUNS / len(t))
    return math.sqrt(shortfall * (1 + _SHIFT_SHARE * np.fmin(squared_shift, _LARGEST_SQUARED_SHIFT)))


def _kernel(process: Process) -> Plain:
    transform, kernel = process.transform, process.terms["metric"]
    owner = transform.space.feature_owner
    zeros = np.zeros(len(owner))
    first = transform.space.features(transform.u[:1])
    growth = np.maximum(transform.growth * process.log_inputs, 1e-30)
    centre = (np.log1p(first * growth) / np.log1p(growth) - process.samples.points.x[:1])[0]
    common = {"growth": transform.growth * process.log_inputs, "centre": centre}
    common["smoothness"] = _SMOOTHNESS[kernel.correlation.name]
    if isinstance(kernel, Anova):
        theta, weights, bend = kernel.parts
        return common | {
            "bend": bend[owner],
            "stretch": np.sqrt(theta)[owner],
            "groups": owner,
            "shares": weights,
        }
    stretch = kernel.stretch if isinstance(kernel, Rotated) else np.exp(kernel.parameters / 2)
    return common | {"bend": zeros, "stretch": stretch, "groups": zeros.astype(int), "shares": np.ones(1)}


def _diagonal(process: Process) -> Array:
    """The noise of each sample, and enough more that rounding cannot spoil a factorisation elsewhere."""
    noise = sum(term.on_samples(process.samples)[0] for term in process.terms.values() if term.is_noise)
    largest = np.max(process.covariance.diagonal(process.samples.points))
    return np.asarray(noise + 4 * len(process.z) * np.finfo(float).eps * largest)
