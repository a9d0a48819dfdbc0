"""Model selection for one output: refit the last choice, and try one other specification at a time."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ego_py.gp.family import ADDITIVE, AXES, ROTATED, Family, Specification
from ego_py.gp.fitting import fit
from ego_py.gp.inputs import InputTransform
from ego_py.gp.process import Process
from ego_py.gp.warps import IDENTITY, LOGARITHM, MIRRORED_LOGARITHM, Values

Start = dict[str, Any]
Candidate = tuple[Specification, Start]

# A rotated metric has d(d + 1)/2 parameters, more than runs in many variables have points.
_MOST_ROTATED = 12
# The derivatives of an additive model take an (n, n) table for each variable.
_MOST_ADDITIVE_ENTRIES = 2_000_000
# A specification that has beaten every kind of candidate meets one only at every so many fits.
_REST = 2


class WarmStart(NamedTuple):
    """What one selection hands to the next, as plain data."""

    specification: Specification
    parameters: Start
    pole: float
    """Of the warp, in the output's units."""
    width: float
    """Of the input transform that the parameters belong to."""
    tried: int
    """How many candidates there have been."""
    unbeaten: int
    """For how many fits the specification has stayed the same."""


class Selection:
    """Specifications are compared by their posterior density at the fitted parameters."""

    def __init__(self, family: Family, transform: InputTransform, values: Values, rng: Any) -> None:
        self._family, self._transform, self._values, self._rng = family, transform, values, rng
        self._d = len(transform.space.feature_owner)
        self._score = -math.inf

    def run(self, last: WarmStart | None, rounds: int) -> tuple[Process, WarmStart]:
        """Tries `rounds` candidates."""
        self._try(*(self._recalled(last) if last else (Specification(), {})), self._family.refit_steps)
        moves, (tried, unbeaten) = self._moves(), (last.tried, last.unbeaten) if last else (0, 0)
        if not self._values.constant and (rounds > 1 or unbeaten < len(moves) or unbeaten % _REST == 0):
            first = self._specification
            self._try_likeliest_warp()
            for turn in range(tried, tried + rounds):
                candidate = moves[turn % len(moves)](self._specification, dict(self._best.parameters))
                self._try(*candidate, self._family.candidate_steps)
            tried += rounds
            if self._specification != first:
                unbeaten = 0
        best = self._best
        parameters = {name: best.parameters[name].round(3).tolist() for name in best.terms}
        pole, width = self._values.pole(best.warp), self._transform.width
        return best, WarmStart(self._specification, parameters, pole, width, tried, unbeaten + 1)

    def _try(self, specification: Specification, start: Start, steps: int) -> None:
        if not self._family.warps:
            specification = specification._replace(shape=IDENTITY)
        cost = self._family.cost(specification)
        process = self._family.process(self._transform, self._values, specification, start)
        process = fit(process, steps, self._score + cost)
        if self._score == -math.inf or process.log_density - cost > self._score:
            self._specification, self._best, self._score = specification, process, process.log_density - cost

    def _recalled(self, last: WarmStart) -> Candidate:
        metric = np.array(last.parameters["metric"])
        metric[: self._d] += 2 * math.log(self._transform.width / last.width)
        gap = self._values.warp_at(last.specification.shape, last.pole).gap
        return last.specification, last.parameters | {"metric": metric, "gap": [math.log(gap)]}

    def _try_likeliest_warp(self) -> None:
        """With the covariance as it stands, rating a warp costs only a triangular solve."""
        best, warps = self._best, [self._best.warp, *self._values.ladder()]
        warp = warps[best.posterior.misfits(np.vstack([best.z, self._values.warped_ladder()]).T).argmin()]
        if warp != best.warp:
            start = best.parameters | {"gap": [math.log(warp.gap)]}
            self._try(self._specification._replace(shape=warp.shape), start, 1)

    def _moves(self) -> list[Callable[[Specification, Start], Candidate]]:
        """Each makes a candidate from the best so far. A term left out of its start begins afresh."""
        n, d = len(self._transform.u), self._d
        enough = d > 1 and n >= 2 * d + 4
        offered = {
            self._other_inputs: self._transform.growth.any(),
            self._other_warp: self._family.warps,
            self._other_correlation: True,
            self._fresh_start: True,
            self._other_rotation: enough and d <= _MOST_ROTATED,
            self._other_sum: enough and d * n * n <= _MOST_ADDITIVE_ENTRIES and self._values.minimised,
        }
        return [move for move, possible in offered.items() if possible]

    def _other_inputs(self, old: Specification, start: Start) -> Candidate:
        """Engineering responses are often power laws, which are linear in the logarithms of both sides."""
        shape = old.shape
        if self._rng.random() < 0.5:
            shape = IDENTITY if old.log_inputs else int(self._rng.choice([LOGARITHM, MIRRORED_LOGARITHM]))
            gap = math.log(self._values.least_gap(shape)) * self._rng.uniform(0.3, 1)
            start |= {"trend": [3], "nugget": [-20], "heteroscedastic": [-12], "gap": [gap]}
        return old._replace(log_inputs=not old.log_inputs, shape=shape), start

    def _other_warp(self, old: Specification, start: Start) -> Candidate:
        ladder = self._values.ladder()
        plain = old.shape != IDENTITY and self._rng.random() < 0.4
        warp = ladder[0 if plain else self._rng.integers(1, len(ladder))]
        # A term that has been switched off has no slope by which to come back.
        for name, least in (("trend", 2), ("nugget", -20), ("heteroscedastic", -8)):
            start[name] = np.maximum(start.get(name, ()), least)
        return old._replace(shape=warp.shape), start | {"gap": [math.log(warp.gap)]}

    def _other_correlation(self, old: Specification, start: Start) -> Candidate:
        # The rougher correlation needs a longer range to fit the same data.
        shift = (np.arange(len(start["metric"])) < self._d) * (-0.7 if old.smooth else 0.7)
        return old._replace(smooth=not old.smooth), start | {"metric": start["metric"] + shift}

    def _fresh_start(self, old: Specification, start: Start) -> Candidate:
        metric = self._best.metric.initial(self._d)[: self._d] + 1.5 * self._rng.normal()
        noise = {"nugget": [self._rng.uniform(-24, -3)], "heteroscedastic": [-6]}
        return old._replace(smooth=self._rng.random() < 0.5), {"metric": metric, "gap": start["gap"], **noise}

    def _other_rotation(self, old: Specification, start: Start) -> Candidate:
        return old._replace(metric=AXES if old.metric == ROTATED else ROTATED), start

    def _other_sum(self, old: Specification, start: Start) -> Candidate:
        if old.metric == ADDITIVE:
            return old._replace(metric=AXES), start | {"metric": (), "trend": ()}
        # A warp would spoil a sum, and its terms may have any wavelength.
        new = Specification(ADDITIVE, self._rng.random() < 0.5, old.log_inputs)
        noise = {"nugget": np.maximum(start["nugget"], -22), "heteroscedastic": [-14]}
        return new, {"metric": np.full(self._d, self._rng.uniform(0, 6)), **noise}
