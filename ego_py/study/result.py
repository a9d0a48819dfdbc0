"""What a study has found so far."""

from collections import Counter
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from ego_py.arrays import Array, Indices, as_vector
from ego_py.definition.tolerances import read_scatter
from ego_py.messages import counted, listed
from ego_py.methods import Method
from ego_py.methods.auto.gradients.check import describe
from ego_py.study.best import Best
from ego_py.study.events import Status
from ego_py.study.fit import Fit
from ego_py.study.gradients import wrong_gradients
from ego_py.study.proposals import step_for_model
from ego_py.study.runs import Runs
from ego_py.study.state import FINISHED, State
from ego_py.study.stopping import stop_of
from ego_py.surrogate.model import Model
from ego_py.surrogate.parts import Parts
from ego_py.surrogate.prospects import Restraint, expected_gain, gain_of_a_step, restraints

# Below this probability that x meets its limits, the message states it.
_SURE = 0.99


class Result:
    """The best design, the runs and the model of a study, in your own units and signs.

    Each field is worked out when it is first read.

    With one objective, `x`, `fun`, `y`, `constraints`, `run_id` and the estimates describe the best feasible
    run or, if none is feasible, the one that violates the constraints least. With no successful run, `x` is
    None and `fun` is NaN. With several objectives they have a row for each run of the feasible Pareto set.

    Where noise was declared, or shown by a replicate, the best run is the one that the model rates best,
    which need not be the luckiest draw. The model then judges the noisy limits too.
    """

    def __init__(
        self, state: State, method: Method, journal: Path | None, model: Model | None = None
    ) -> None:
        self._state, self._method, self._model, self._stop = state, method, model, stop_of(state)
        self.space, self.outputs = state.space, state.outputs
        self.seed = state.events.seed
        """The seed that was given or drawn. With it, the study can be repeated."""
        self.method = state.settings.method
        self.max_evals = state.settings.max_evals
        self.required_share = state.settings.required_share
        self.journal = journal
        """The file in which the study is kept, if any."""
        self.stop_reason = self._stop[0] if self._stop else None
        """Why the study stopped: "max_evals", "target", "stall", "max_time", "used_up", "all_failed",
        "outage", "accuracy", "callback", "interrupted" or "error". It is None while the study can go on."""
        self.nfev = state.nfev
        """The number of evaluations. It counts failed ones, but not those of `x0`."""
        self.fidelities = state.fidelities
        self.spent = state.spent
        """What the evaluations have taken of `max_evals`, in runs of the true level."""
        self.nit = state.events.asks
        """How many times new designs were asked for."""

    @property
    def feasible(self) -> bool:
        """Whether `x` meets every limit."""
        return bool(self._judged.feasible.size)

    @property
    def success(self) -> bool:
        """Whether `x` is feasible, and no interruption, error or outage ended the study."""
        return self.feasible and self.stop_reason not in ("all_failed", "outage", "interrupted", "error")

    @cached_property
    def feasible_probability(self) -> Any:
        """The probability that `x` meets every limit; 1 or 0 unless a limited output is noisy."""
        probability = self._judged.probability[self._best]
        return probability if self.outputs.n_obj > 1 else float(probability.max(initial=0.0))

    @cached_property
    def share(self) -> Any:
        """The share of parts made to `x` that meet every limit, under `scatter`; NaN without one."""
        shares = self.shares_of_runs(self._best + 1)
        return shares if self.outputs.n_obj > 1 else self._per_objective(shares[:, None])

    def shares_of_runs(self, ids: Indices) -> Array:
        """The `share` of the runs with these numbers."""
        is_known = self._state.settings.scatter and self._state.has_model
        return np.array([self._judged.parts(i - 1).share if is_known else np.nan for i in ids.tolist()])

    def share_at(self, x: Any, scatter: Any) -> Array:
        """The `share` of each design in `x` under any scatter, as the model predicts it."""
        known = read_scatter(scatter, self.space)
        return np.array([Parts(self.model, row, known, None).share for row in self.space.rows(x)])

    @cached_property
    def restraints(self) -> list[Restraint]:
        """The bounds and limits that hold `x` back, with what relaxing each would gain. For one objective."""
        return restraints(self.model, *self._standing) if self._standing else []

    @cached_property
    def expected_gain(self) -> float:
        """By how much the most promising next run is expected to improve on `estimate`. For one objective.

        For a calibration, it is NaN with constraints, and while the runs near `x` are too few to tell."""
        if not self._standing:
            return np.nan
        if fit := self.fit:
            state, has_slope = self._state, np.isfinite(fit.jacobian[0])
            is_unsure = not fit.converged and np.isnan(fit.covariance.diagonal()[has_slope]).any()
            if is_unsure or state.task.constrained or self.space.has_constraints:
                return np.nan
            return gain_of_a_step(self.space, state.x[self.run_id - 1], fit.residuals, fit.jacobian)
        (u, margins), value = self._standing, self.estimate * self.outputs.signs[0]
        return expected_gain(self.model, u, value, margins)

    @cached_property
    def history(self) -> Runs:
        """Every finished run, in the order told: successful, failed, withdrawn and unread."""
        return self._state.runs(self._state.where(*FINISHED))

    @cached_property
    def pending(self) -> Runs:
        """The designs that have no result yet."""
        return self._state.runs(self._state.where(Status.PENDING))

    @cached_property
    def model(self) -> Model:
        """The surrogate of the outputs, a `Model`."""
        return self._model or Model(step_for_model(self._state), self._method)

    def predict(self, x: Any) -> tuple[Array, Array]:
        """Mean and variance of the model, without noise: (m,) for one output, else (m, outputs)."""
        return self.model.predict(x)

    @cached_property
    def message(self) -> str:
        """Why the study stopped, and whatever limits the worth of `x`."""
        state = self._state
        sentences = [self._stop[1] if self._stop else "The study can go on."]
        failed, unread = state.own_failures.tolist(), state.where(Status.UNREAD)
        if failed and not state.has_succeeded:
            first = state.events.runs[failed[0]].reason
            sentences.append(f"All {len(failed)} evaluations failed. The first error: {first}")
        elif not self.feasible and state.candidate.any():
            shown = "x is the least-violating one" if self.outputs.n_obj == 1 else "the front is empty"
            if self.outputs.n_obj == 1 and self.required_share and state.feasible.any():
                shown = "x comes nearest"
            sentences.append(f"No feasible design was found: the result is infeasible, and {shown}.")
        elif not self.feasible and (state.status == Status.OK).any():
            sentences.append("No run is an allowed design with a true value for every goal and limit.")
            if (state.allowed & (state.status == Status.OK) & np.isnan(state.values).any(axis=1)).any():
                sentences.append(
                    "Tell the missing values under the runs' ids, or withdraw runs to repeat them."
                )
        elif failed:
            sentences.append(f"{len(failed)} of {self.nfev} evaluations failed.")
        for level, name in enumerate(state.fidelities.names) if state.has_succeeded else ():
            if (dead := state.failures_of_dead_level(level)).size:
                first = state.events.runs[dead[0]].reason
                sentences.append(f"Every run at the fidelity {name!r} failed. The first error: {first}")
        if count := int(state.penalised.sum()):
            sentences.append(f"{counted(count, 'run')} returned a penalty in place of a result.")
        if unread.size:
            reason = state.events.runs[unread[0]].reason
            sentences.append(f"{counted(unread.size, 'result')} could not be read: {reason}")
        if self.outputs.n_obj == 1 and self.feasible and self.feasible_probability < _SURE:
            sentences.append(
                f"Given the noise, x meets the limits with probability {self.feasible_probability:.2f}."
            )
        if self.outputs.n_obj == 1 and self.run_id and not self.outputs.learned and self._judged.noise.any():
            sentences.append(f"Allowing for noise, the best is run {self.run_id}.")
        suspects = (
            self._method.suspects_noise(state.task, state.memory) if state.settings.noisy is None else []
        )
        if suspects and not self._judged.noise.any():
            sentences.append(
                f"The values of {listed(suspects)} look noisy or rough. If a repeated run would differ, go "
                "on with noisy=True, since x may then be only a lucky run."
            )
        if self.outputs.n_obj == 1 and not np.isnan(self.share):
            sentences.append(f"Given the scatter, {self.share:.1%} of the parts made to x meet the limits.")
            sentences += filter(None, [self.model.edges.advice])
        sentences += [describe(name, ratio) for name, ratio in self.wrong_gradients.items()]
        return " ".join(sentences + (self.fit.notes if self.fit else []))

    @cached_property
    def fit(self) -> Fit | None:
        """Of a calibration: the curve at `x`, and the parameters' standard errors. None in other studies."""
        if not self.outputs.fitted or self.outputs.n_obj > 1 or self.run_id is None:
            return None
        return Fit(self._state, self.run_id)

    @property
    def spending(self) -> str:
        """A sentence on what each fidelity has cost; empty in a study without fidelities."""
        if not self.fidelities:
            return ""
        runs, true = self.history, self.fidelities.names[-1]
        own = Counter(runs.fidelity[runs.origin != "earlier"].tolist())
        counts = ", ".join(f"{own[name]} at {name}" for name in self.fidelities.names if own[name])
        budget = f" of {self.max_evals}" if self.max_evals else ""
        cost = f"at a cost of {self.spent:.4g}{budget}"
        return f"Runs: {counts or 'none'}, {cost}. Only those at {true} are results."

    @cached_property
    def wrong_gradients(self) -> dict[str, float]:
        """The outputs whose gradients were found to disagree with their values. Each has the change of its
        value over short test steps, divided by the change that the gradient predicts: -1 for a wrong sign."""
        return wrong_gradients(self._state.history(), self.space) if self.outputs.jac else {}

    @cached_property
    def x(self) -> Any:
        """The best design or, with several objectives, the designs of the Pareto front."""
        points = self.space.points(self._state.x[self._best])
        return points if self.outputs.n_obj > 1 else points[0] if len(points) else None

    @cached_property
    def run_id(self) -> Any:
        """The number of the run at `x`, counted from 1."""
        ids = self._best + 1
        return ids if self.outputs.n_obj > 1 else int(ids[0]) if len(ids) else None

    @cached_property
    def fun(self) -> Any:
        """The objectives at `x`, as they were observed. That of a match is its distance from the target, or
        a curve's sum of squares."""
        return self._per_objective(self.outputs.objective_values(self._state.y[self._best]))

    @cached_property
    def y(self) -> Array:
        """Every output at `x`, as it was observed."""
        return self._per_run(self._state.y[self._best])

    @cached_property
    def constraints(self) -> Array:
        """The outputs at `x` that have limits."""
        return np.ascontiguousarray(self.y[..., self.outputs.limited])

    @cached_property
    def noise(self) -> Any:
        """Standard deviation of each objective's noise; 0 unless it was declared or a replicate showed it."""
        noise = self._judged.noise[self.outputs.objectives]
        return noise if self.outputs.n_obj > 1 else float(noise[0])

    @cached_property
    def estimate(self) -> Any:
        """The objectives at `x` with the noise taken out; `fun` if there is none."""
        return self._per_objective(
            self._judged.estimates[0][self._best, : self.outputs.n_obj] * self.outputs.signs
        )

    @cached_property
    def estimate_sd(self) -> Any:
        """Standard deviation of `estimate`; 0 without noise."""
        return self._per_objective(self._judged.estimates[1][self._best, : self.outputs.n_obj])

    @cached_property
    def reference_point(self) -> Array:
        """What `hypervolume` measures from: strictly worse than the front in every objective."""
        from ego_py.pareto import default_reference

        if not self.feasible:
            return np.full(self.outputs.n_obj, np.nan)
        return np.asarray(default_reference(self._front) * self.outputs.signs)

    @cached_property
    def hypervolume(self) -> float:
        """The volume that the front dominates, up to `reference_point`. Larger is better."""
        return self.hypervolume_from(self.reference_point) if self.feasible else 0.0

    def hypervolume_from(self, reference: Any) -> float:
        """The front's hypervolume from a reference point in the user's signs; 0 if no run beats it."""
        from ego_py.pareto import hypervolume

        corner = as_vector(reference, "reference", self.outputs.n_obj) * self.outputs.signs
        return float(hypervolume(self._front, corner)) if self.feasible else 0.0

    def __getstate__(self) -> dict[str, Any]:
        """Fitted models hold closures, and can be fitted again."""
        kept = {name: value for name, value in vars(self).items() if name not in ("model", "_judged")}
        return kept | {"_model": None}

    def __repr__(self) -> str:
        shown = ["message", "success"]
        if not self.outputs.learned:
            shown += ["fun", "x"]
        if self.outputs.limited.size:
            shown.append("constraints")
        if self._judged.noise.any():
            shown += ["estimate", "estimate_sd", "noise"]
        if self.fidelities:
            shown.append("spending")
        lines = [f"{name:>11}: {getattr(self, name)}" for name in [*shown, "nfev", "seed"]]
        return "\n".join(line.replace("\n", "\n" + " " * 13) for line in lines)

    @property
    def _front(self) -> Array:
        return np.asarray(self._state.values[self._best, : self.outputs.n_obj])

    @cached_property
    def _standing(self) -> tuple[Array, Array] | None:
        """The best design in the cube and the margins that its scatter needs, if it can be improved on."""
        state, outputs, required = self._state, self.outputs, self.required_share
        if outputs.n_obj > 1 or outputs.learned or not self.feasible or not state.has_model:
            return None
        best = int(self._best[0])
        margins = (
            self._judged.parts(best).margins(required) if required else np.zeros(len(outputs.source) - 1)
        )
        return state.u[best], margins

    @cached_property
    def _judged(self) -> Best:
        return Best(self._state, partial(getattr, self, "model"))

    @property
    def _best(self) -> Indices:
        return self._judged.index

    def _per_run(self, rows: Array) -> Array:
        if self.outputs.n_obj > 1:
            return np.ascontiguousarray(rows)
        return rows[0].copy() if len(rows) else np.full(rows.shape[1], np.nan)

    def _per_objective(self, rows: Array) -> Any:
        return self._per_run(rows) if self.outputs.n_obj > 1 else float(self._per_run(rows)[0])
