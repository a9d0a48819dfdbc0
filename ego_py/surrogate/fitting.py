"""The model of each output of a study, fitted to its runs."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ego_py.arrays import Array, Indices
from ego_py.gp.replicates import pooled_scatter
from ego_py.gp.warps import Values
from ego_py.methods import Step
from ego_py.methods.auto.data import Data
from ego_py.surrogate import standalone
from ego_py.surrogate.aliases import find_aliases
from ego_py.surrogate.averaging import Member, Probes, caution, charge_rotation, weigh
from ego_py.surrogate.clusters import find_clusters
from ego_py.surrogate.forms import EvenValues, FormSearch, Inputs
from ego_py.surrogate.gaps import find_gaps, probes
from ego_py.surrogate.standalone import Plain

# Parameters come from a subset; predictions rest on up to this many samples.
_FEWEST_TUNED, _MOST_TUNED, _MOST_CONDITIONED = 120, 400, 2000
# In outputs times variables times samples squared, which is about a second's work for each million.
_EFFORT = 1_500_000
_MOST_THOROUGH_OUTPUTS = 30
# The members of an average have about this many samples between them.
_MOST_MEMBERS, _MEMBER_SAMPLES = 6, 3000
# With so many degrees of freedom, replicates give the noise better than a model, whose misfit adds to it.
_ENOUGH_REPLICATES = 20
# These are enough for the mean and the spread of the predictions.
_PROBES = 100


class Fitter:
    def __init__(self, step: Step) -> None:
        self._step, self._data = step, Data(step, _MOST_TUNED)
        outputs, space = self._data.outputs, self._data.space
        self._width = len(outputs.returned) * max(space.dimension, len(space.feature_owner) // 4)

    def fit(self, output: int) -> Plain:
        """What `standalone` predicts from, with the `noise` and each run's `held_out` mean and variance."""
        data = self._data
        rows = np.flatnonzero(data.measured[:, output])
        held_out = np.full((2, len(data.u)), np.nan)
        if len(rows) < 2 or np.ptp(data.y[rows, output]) == 0:
            model = {"constant": float(np.fmax.reduce(data.y[:, output]) * data.signs[output])}
            held_out[:, rows] = [[model["constant"]], [0.0]] if len(rows) > 1 else np.nan
        else:
            model = self._averaged(output, rows, held_out)
        unknown = np.isnan(self._step.history.observations.y[:, output])
        held_out = np.where(unknown, np.nan, held_out[:, data.sample_of])
        return model | {"noise": self._noise(output, model), "held_out": held_out}

    def _averaged(self, output: int, rows: Indices, held_out: Array) -> Plain:
        """It fills in `held_out`."""
        data, space = self._data, self._data.space
        most = int(np.clip(math.sqrt(_EFFORT / self._width), _FEWEST_TUNED, _MOST_TUNED))
        tuned, kept = (self._subset(output, rows, size) for size in (most, _MOST_CONDITIONED))
        model = self._without_members(output, kept)
        growth = Inputs(space, data.u[rows], data.u[:, :0]).growth

        def samples(rows: Indices) -> tuple[Inputs, Values]:
            guides = standalone.guide_values(model, space.features(data.u[rows]))
            values = EvenValues(data.y[rows, output], data.sd[rows, output], noisy=bool(data.noisy[output]))
            return Inputs(space, data.u[rows], guides, growth), values

        inputs, values = samples(tuned)
        is_small = (
            self._width * len(tuned) ** 2 <= 3 * _EFFORT and len(data.outputs) <= _MOST_THOROUGH_OUTPUTS
        )
        forms, cluster = FormSearch(inputs, values).run(thorough=is_small), find_clusters(space, inputs.u)
        count = min(_MOST_MEMBERS, round(_MEMBER_SAMPLES / len(kept)))
        fresh = Probes(self._fresh, standalone.guide_values(model, self._fresh))
        members, *weights = weigh([Member(form, cluster, fresh) for form in forms], cluster, count)
        mean = float(weights[0] @ [member.predictions.mean() for member in members])
        spreads = np.array([member.at_probes[0].std() for member in members])
        if aliases := find_aliases(space, model["x"], members[0].fitted.process, self._fresh):
            model["aliases"] = aliases | {"sd": spreads}
        members = charge_rotation(members, cluster, lambda part: samples(tuned[part]))
        if len(kept) > len(tuned):
            (inputs, values), cluster = samples(kept), find_clusters(space, data.u[kept])
            members = [Member(member.fitted.on(inputs, values), cluster, fresh) for member in members]
        model["optimism"] = float(weights[0] @ [member.fitted.optimism for member in members])
        model |= {"low": values.low, "span": values.span, "guide_values": inputs.guides}
        model["members"] = [m.plain(float(a), float(b)) for m, a, b in zip(members, *weights, strict=True)]
        wider = 1.0 if values.noisy else caution(mean, values.t, cluster)
        for member in model["members"]:
            member.update({name: wider**2 * member[name] for name in ("sigma2", "misfit")})
        if (gaps := find_gaps(space, inputs.u, cluster)).share:
            model["gaps"] = {"start": gaps.start, "fade": gaps.fade, "sd": gaps.doubt * spreads}

        z, sd = np.array([(m.held_z, m.widening * m.held_sd) for m in members]).swapaxes(0, 1)
        held_out[:, kept] = standalone.moments(standalone.average(model, z, 2 * wider * sd, 2))
        if len(rest := np.setdiff1d(rows, kept)):
            held_out[:, rest] = standalone.mean_and_variance(of_a_run(model), space.features(data.u[rest]))
        return model

    def _subset(self, output: int, rows: Indices, most: int) -> Indices:
        """With the lowest and the highest value, so that every subset scales the values alike."""
        y = self._data.y[rows, output]
        return np.union1d(self._data.overview(rows, most), rows[[y.argmin(), y.argmax()]])

    def _without_members(self, output: int, rows: Indices) -> Plain:
        data = self._data
        x, guides = data.space.features(data.u[rows]), []
        # With more runs than one fit can hold, the true level needs no guide.
        for level in self._lower if len(rows) <= _MOST_TUNED else ():
            if "members" in (guide := level.fit(output)):
                low, mean, high = standalone.quantiles(guide, x, 1)
                scale = math.hypot(np.ptp(mean) / 3, np.median(high - low) / 2, 1e-3 * guide["span"])
                guides.append(
                    guide | {"offset": float(np.median(mean)), "scale": scale, "held_out": x[:0, 0]}
                )
        cliffs = [np.array([cliff.closed, cliff.real]) for cliff in reversed(data.cliffs[output])]
        return {"x": x, "sign": float(data.signs[output]), "cliffs": cliffs, "guides": guides}

    @cached_property
    def _fresh(self) -> Array:
        space = self._data.space
        return space.features(probes(space, self._data.u, _PROBES))

    @cached_property
    def _lower(self) -> list["Fitter"]:
        levels = [history for history in self._step.history.lower if len(history.observations.u) > 1]
        return [Fitter(replace(self._step, history=history)) for history in levels]

    def _noise(self, output: int, model: Plain) -> float:
        """Standard deviation near the best design, where noise was declared or shown; otherwise 0."""
        data = self._data
        if not data.noisy[output]:
            return 0.0
        observations = self._step.history.observations
        told, fitted = observations.sd[:, output], 0.0
        (pooled,), (freedom,) = pooled_scatter(observations.u, observations.y[:, [output]])
        if freedom >= _ENOUGH_REPLICATES and pooled and np.isnan(told).all():
            return float(pooled)
        known = float(np.median(told[told > 0])) if (told > 0).any() else 0.0
        if "members" in model:
            members = [
                m | {"sigma2": 0.0, "misfit": m["scatter"], "spread_weight": m["weight"]}
                for m in model["members"]
            ]
            best = data.space.features(data.u[data.observed.order[:1]])
            low, _, high = standalone.quantiles(model | {"members": members}, best, 1)[:, 0]
            fitted = (high - low) / 2
        # Where only some deviations were told, the fitted noise is that of the other values.
        partly = np.isnan(data.sd[data.measured[:, output], output]).any()
        return float(max(known, fitted) if partly else math.hypot(known, fitted))


def as_seen(model: Plain) -> Plain:
    """The model without its allowance for what may lie unseen in gaps between the runs."""
    return {key: value for key, value in model.items() if key != "gaps"}


def of_a_run(model: Plain, narrowing: float = 1.0) -> Any:
    """The model of a run's result, noise included. Its other deviations are divided by `narrowing`."""
    if "members" not in model:
        return model
    members = [
        m | {"sigma2": m["sigma2"] / narrowing**2, "misfit": m["scatter"], "_cache": standalone.cache(m)}
        for m in model["members"]
    ]
    return model | {"members": members}
