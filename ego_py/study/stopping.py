"""When a study is over, and why."""

import time
from collections.abc import Callable

import numpy as np

from ego_py.arrays import Array
from ego_py.messages import listed
from ego_py.space.designs import least_start_size
from ego_py.study.events import Origin, Status
from ego_py.study.outages import failed_check
from ego_py.study.state import State
from ego_py.surrogate.derived import relative_errors
from ego_py.surrogate.model import Model

Stop = tuple[str, str]
"""A short reason, for programs, and a sentence for people."""

# No accuracy is believed before this many starting designs' worth of runs: a feature that no run has touched
# would pass for no error.
_LEARNING_STARTS = 3
# The estimated error wavers from run to run, so the first one below the wish is often too low.
_ACCURACY_MARGIN = 1.5
GIVE_UP_AFTER = 10
"""Failures, with never a success, that end a study. Most likely the fault is then not in the designs."""
STALL_SHARE = 1e-4
"""A gain counts if it is more than this share of the gain from a typical starting value to the best."""


def stop_of(state: State) -> Stop | None:
    for rule in (_all_failed, _outage, _target, _used_up, _budget, _stall, _time):
        if stop := rule(state):
            return state.events.stop or stop
    return state.events.stop


def _all_failed(state: State) -> Stop | None:
    results = (state.status == Status.OK) & (state.origin != Origin.EARLIER)
    # Running the study again, perhaps with the fault repaired, gives it another chance.
    first = state.events.runs_at_start
    count: float
    if (results & ~state.penalised).any():
        if not state.fidelities:
            return None
        # Results at a lower fidelity do not show that the true one works.
        count = int(np.count_nonzero(state.failures_of_dead_level(state.true_level) >= first))
    else:
        # All results are penalties. Each counts half, since a solver that returns one is at least running.
        count = np.count_nonzero(state.own_failures >= first) + np.count_nonzero(results[first:]) / 2
    return ("all_failed", "Gave up early.") if count >= GIVE_UP_AFTER else None


def _outage(state: State) -> Stop | None:
    if (check := failed_check(state)) is None:
        return None
    return "outage", (
        "Stopped, since the fault is not in the designs: one that had worked has now failed too. "
        f"The error: {state.events.runs[check].reason or 'a penalty'}\n"
        "Mend that and resume; these failures will not count."
    )


def _target(state: State) -> Stop | None:
    target, outputs = state.settings.target, state.outputs
    if target is None:
        return None
    reached = (state.values[state.feasible, : outputs.n_obj] <= target * outputs.signs).all(axis=1)
    return ("target", "The target was reached.") if reached.any() else None


def _used_up(state: State) -> Stop | None:
    space = state.space
    if space.size is None:
        return None
    told = state.where(Status.OK, Status.FAILED)
    if not space.is_used_up(state.u[told[state.level[told] == state.true_level]]):
        return None
    declared = state.settings.noisy
    is_noisy = state.history().observations.shows_noise.any() if declared is None else declared
    # Repeats may still change the answer. A method that makes none ends the study at its next ask.
    if is_noisy and space.dimension and state.has_succeeded:
        return None
    if space.dimension == 0:
        return "used_up", "Every variable is fixed, so the space is used up after one evaluation."
    return "used_up", "The space is used up: every allowed design has been evaluated."


def _budget(state: State) -> Stop | None:
    budget = state.settings.max_evals
    if budget is None or state.spent + 1 <= budget:
        return None
    return "max_evals", f"The budget of {budget} evaluations (max_evals) is spent."


def _stall(state: State) -> Stop | None:
    window = state.settings.stall
    if window is None:
        return None
    order = state.where(Status.OK, Status.FAILED)
    order = order[state.level[order] == state.true_level]
    # Counting starts after the starting design, which is not meant to improve, and anew after a change.
    is_current = order >= state.events.runs_at_change
    counted = np.flatnonzero(state.in_budget[order] & (state.origin[order] >= Origin.MODEL) & is_current)
    if len(counted) < window:
        return None
    usable = state.candidate[order]
    recent = (np.arange(len(order)) >= counted[-window])[usable]
    if not (~recent).any() or _has_improved(state.values[order[usable]], recent, state):
        return None
    return "stall", f"Stalled: the last {window} evaluations brought no improvement."


def _has_improved(values: Array, recent: np.ndarray, state: State) -> bool:
    """Whether a recent run is clearly undominated: in objectives or, with none feasible, in violations."""
    n_obj = state.outputs.n_obj
    feasible = (values[:, n_obj:] <= 0).all(axis=1)
    scores = values[feasible, :n_obj] if feasible.any() else values[:, n_obj:].clip(min=0)
    recent = recent[feasible] if feasible.any() else recent
    # A median, because one huge value among the first values would make every gain look small.
    typical = np.quantile(scores[: least_start_size(state.space.dimension)], 0.5, axis=0, method="lower")
    before = scores[~recent] - STALL_SHARE * (typical - scores.min(axis=0))
    return any(not (before <= score).all(axis=1).any() for score in scores[recent])


def _time(state: State) -> Stop | None:
    limit = state.settings.max_time
    if limit is None or time.time() - state.events.started < limit:
        return None
    return "max_time", f"The time limit of {limit:g} s (max_time) has passed."


def accurate_enough(state: State, model: Callable[[], Model]) -> Stop | None:
    """Whether every output to learn has reached its accuracy. Unlike the other rules, this fits a model."""
    wanted = [state.outputs[j].accuracy for j in state.outputs.learned]
    if not (wanted and all(wanted) and state.has_model):
        return None
    if state.candidate.sum() < _LEARNING_STARTS * least_start_size(state.space.dimension):
        return None
    errors = relative_errors(model())[state.outputs.learned]
    # A constant output has no error, but while all are constant, no run has found what there is to learn.
    if np.isnan(errors).all() or (_ACCURACY_MARGIN * errors > np.array(wanted)).any():
        return None
    shares = listed(f"{error:.1%}" for error in np.nan_to_num(errors))
    return "accuracy", f"The model is accurate enough: its error is about {shares} of the output's deviation."


def nothing_new(state: State) -> Stop | None:
    """Why an ask with budget left found no design; None while pending ones may yet be cancelled."""
    if not state.allowed[state.where(Status.OK, Status.FAILED, Status.PENDING)].any():
        raise ValueError(
            "no design inside the bounds was found that meets cheap_constraints. Check that they can be met "
            "together; a function must return True or values <= 0, and never NaN, for an allowed design"
        )
    if (state.status == Status.PENDING).any():
        return None
    return "used_up", "The space is used up: no new allowed design could be found."
