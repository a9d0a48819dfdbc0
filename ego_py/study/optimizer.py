"""The one loop behind every interface: ask for designs, tell their results."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from itertools import compress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from ego_py.arrays import Array, Indices, as_count
from ego_py.definition.definition import Definition
from ego_py.definition.fidelities import Fidelities, read_fidelities
from ego_py.definition.outputs import make_outputs
from ego_py.definition.settings import Settings, read_settings
from ego_py.limits import MAX_BATCH, MAX_POINTS
from ego_py.messages import say
from ego_py.methods import Method, make_method
from ego_py.space import Space
from ego_py.study import matching, opening, outages, progress, stopping
from ego_py.study.automatic import MemoryJournal
from ego_py.study.earlier import earlier_records, earlier_tables, is_study, read_earlier
from ego_py.study.events import Events, Status
from ego_py.study.gradients import split_pair
from ego_py.study.journal import Journal
from ego_py.study.outcomes import (
    Evaluation,
    describe_error,
    read_evaluations,
    read_result,
    with_extras,
    with_gradients,
    with_sd,
)
from ego_py.study.proposals import propose, step_for_model
from ego_py.study.records import Record
from ego_py.study.result import Result
from ego_py.study.runs import Runs
from ego_py.study.state import State
from ego_py.study.store import Store
from ego_py.study.telling import Teller, require_equal_curves, revision_record, unread_record
from ego_py.surrogate.model import Model

# A design is set aside once the process has died this many times in a row while evaluating it.
_MOST_DEATHS = 3
_Method = TypeVar("_Method", bound=Callable[..., Any])


def _one_at_a_time(method: _Method) -> _Method:
    """Results may be told from any thread, as from the callbacks of futures."""

    @wraps(method)
    def locked(optimizer: "Optimizer", *args: Any, **kwargs: Any) -> Any:
        with optimizer._store.lock:
            return method(optimizer, *args, **kwargs)

    return cast(_Method, locked)


class Optimizer:
    """A study that the caller drives: `ask` for designs, evaluate them anywhere, and `tell` the results.

    Parameters
    ----------
    bounds
        A list of `(low, high)`, `Real` or `Integer`; points are then rows of an array. Or a mapping from
        names to those or `Choice`; points are then mappings. An array has a row for each variable.
    max_evals
        The budget, failures included. `x0` and whatever is told before the first ask do not count.
    n_obj, n_con, n_eq
        An evaluation gives this many objectives, then expensive constraints `g <= 0`, then expensive
        equalities `|h| <= eq_tolerance`.
    batch_size
        How many designs `ask` returns by default.
    maximize
        One flag, or one for each objective.
    method, options
        A name or a `Method`, and its settings as plain data.
    seed
        A whole number. Without one, a seed is drawn and reported.
    journal
        A file that records every step. If it exists, the study resumes from it, also with other bounds,
        goals, limits or rules. Without one, a study starts its own once evaluations have taken 10 s, unless
        this is False.
    outputs
        Names for the outputs. Or their roles too, in place of the counts: a list of `Output`, or a mapping
        such as `{"mass": "minimize", "stress": {"at_most": 250, "unit": "MPa"}}`.
    cheap_constraints
        Rules on the inputs alone, which every design meets exactly. See `Space`.
    x0, y0
        Earlier runs; NaN marks a failed one. Without `y0`, the designs in `x0` are evaluated first.
        Or `x0` is the `Result` or the journal of another study, whose results are carried over.
    baseline
        Designs to evaluate first.
    noisy
        Whether repeating a design would give other values. By default replicates decide.
    target, stall, max_time
        Stop at a feasible value this good; after this many evaluations with no improvement; or after this
        many seconds of this call.
    scatter, required_share
        The standard deviation with which real parts depart from each variable, such as `{"width": 0.1}` or
        `"2%"`; and the share of parts that must meet the limits, such as 0.99.
    jac
        True if each evaluation also gives the gradients of all its outputs; or the names of some.
    fidelities
        The cost of each level at which the simulation can run, with the true one last:
        `{"coarse": 0.1, "fine": 1}`. In place of a cost, earlier runs make a level that is never run: a
        `Result`, a journal, or a mapping with `x0` and `y0`.
    earlier_values
        For a variable that is new to the journal, the value that it had in the runs so far: `{"gap": 0.5}`.
    same_model
        Vouches that the journal's results still hold, though the model's code or a unit has changed.
    fingerprint
        Text for each part of the model, such as `{"the mesh": "version 3"}`. A change is refused without
        `same_model`. `minimize` makes it from the source of `fun`.
    """

    def __init__(
        self,
        bounds: Any,
        *,
        max_evals: int | None = None,
        n_obj: int = 1,
        n_con: int = 0,
        batch_size: int = 1,
        maximize: bool | Sequence[bool] = False,
        method: str | Method = "auto",
        options: Mapping[str, Any] | None = None,
        seed: int | None = None,
        journal: Any = None,
        n_eq: int = 0,
        eq_tolerance: Any = None,
        outputs: Any = None,
        cheap_constraints: Any = None,
        x0: Any = None,
        y0: Any = None,
        baseline: Any = None,
        noisy: bool | None = None,
        target: Any = None,
        stall: int | None = None,
        max_time: float | None = None,
        scatter: Any = None,
        required_share: float | None = None,
        jac: bool | Sequence[str] = False,
        fidelities: Mapping[str, Any] | None = None,
        earlier_values: Mapping[str, Any] | None = None,
        same_model: bool = False,
        fingerprint: Mapping[str, str] | None = None,
    ) -> None:
        if isinstance(bounds, Space) and cheap_constraints is not None:
            raise ValueError("a Space as bounds brings its own cheap_constraints")
        space = bounds if isinstance(bounds, Space) else Space(bounds, cheap_constraints)
        self.outputs = make_outputs(outputs, n_obj, n_con, n_eq, eq_tolerance, maximize, space, jac)
        parts = {str(name): str(text) for name, text in _as_mapping(fingerprint, "fingerprint").items()}
        levels, tables = read_fidelities(fidelities)
        definition = Definition(space, self.outputs, parts, levels)
        if y0 is None and x0 is not None and baseline is None and not is_study(x0):
            x0, baseline = None, x0
        earlier = earlier_tables(levels, tables, x0, y0)
        rules = {"max_evals": max_evals, "target": target, "stall": stall, "max_time": max_time}
        rules |= {"batch_size": batch_size, "baseline": baseline, "noisy": noisy}
        rules |= {"scatter": scatter, "required_share": required_share}
        is_path = isinstance(journal, str | os.PathLike)
        resumes = Path(journal).expanduser().exists() if is_path else bool(getattr(journal, "records", ()))
        settings = read_settings(space, self.outputs, method, options, resumes=resumes, **rules)
        seed = None if seed is None else as_count(seed, "seed")
        vouched = bool(as_count(same_model, "same_model (True or False)", most=1))
        told = {"earlier_values": _as_mapping(earlier_values, "earlier_values"), "same_model": vouched}
        new_study = State(definition, Events(settings=settings))
        self._method = make_method(method, options, new_study.task)
        # Bad arguments must not leave a file behind. An existing study may know labels that are now dropped.
        read = [None if resumes else read_earlier(new_study, runs, label) for _, runs, label in earlier]
        if journal is None or journal is False:
            journal = MemoryJournal(automatic=journal is None)
        journal = journal if isinstance(journal, Journal | MemoryJournal) else Journal(journal)
        self.asked_ids: list[int] = []
        """The run ids of the designs that `ask` last returned."""
        self._offers: list[int] = []
        try:
            self._store = Store.open(journal, definition, settings, seed, **told)
            if not journal.shared:
                self.reoffer()
            self._teller = Teller(self._state)
            for (level, runs, label), table in zip(earlier, read, strict=True):
                rows, evaluations = table or read_earlier(self._state, runs, label)
                # Here the curves of another fidelity are known too.
                require_equal_curves(self._state, evaluations)
                self._commit_results(*earlier_records(self._state, rows, evaluations, level))
        except BaseException:
            journal.close()
            raise

    @classmethod
    def from_journal(cls, path: Any, *, shared: bool = False, **changes: Any) -> "Optimizer":
        """Reopen a study from its journal. `changes` are arguments of `Optimizer`, such as a new `max_evals`.

        `shared` is for job scripts that each open the study briefly: they wait for their turn, and pending
        designs are taken to be running elsewhere, so they are not offered again.
        """
        if not Path(path).expanduser().is_file():
            raise FileNotFoundError(f"there is no journal {path}")
        journal = Journal(path, shared=shared)
        try:
            return cls(**opening.stored_arguments(journal.records, journal.path, changes), journal=journal)
        except BaseException:
            journal.close()
            raise

    @property
    def journal(self) -> Journal | MemoryJournal:
        """Its `path` is the file in which the study is kept, or None."""
        return self._store.journal

    @property
    def space(self) -> Space:
        return self._state.space

    @property
    def fidelities(self) -> Fidelities:
        return self._state.fidelities

    @property
    def asked_fidelities(self) -> list[str]:
        """The level at which to run each design that `ask` last returned."""
        return [self._state.events.runs[run_id - 1].fidelity for run_id in self.asked_ids]

    @property
    def seed(self) -> int:
        return self._state.events.seed

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def study(self) -> str:
        """A random name for this study, kept when it is resumed."""
        return self._state.events.study

    @property
    def spent(self) -> float:
        """How much of `max_evals` has gone to finished evaluations."""
        return self._state.spent

    @property
    def has_succeeded(self) -> bool:
        """Whether any evaluation, those of `x0` apart, has given a result."""
        return self._state.has_succeeded

    @property
    def done(self) -> bool:
        """Whether a stopping rule is met. Pending designs have not spent the budget yet."""
        return stopping.stop_of(self._state) is not None

    @property
    def pending(self) -> Runs:
        """The designs that were asked for and have no result yet."""
        return self._state.runs(self._state.where(Status.PENDING))

    @_one_at_a_time
    def ask(self, n: int | None = None, *, fixed: Mapping[str, Any] | None = None) -> Any:
        """`n` new designs, `batch_size` by default: an (n, d) array, or a list of mappings.

        There are fewer, or none, at the end of the budget or of a finite space. After a resume, the designs
        that were pending come first, by themselves. `fixed` holds variables at given values for this ask, as
        for a condition that is known but cannot be set: `{"humidity": 20}`.
        """
        index = self._ask(n, _as_mapping(fixed, "fixed"))
        self.asked_ids = (index + 1).tolist()
        return self.space.points(self._state.x.take(index, axis=0))

    @_one_at_a_time
    def ask_runs(self, n: int | None = None, *, fixed: Mapping[str, Any] | None = None) -> Runs:
        """As `ask`, with each design's run id: see `Runs.id` and `Runs.x`."""
        return self._state.runs(self._ask(n, _as_mapping(fixed, "fixed")))

    @_one_at_a_time
    def tell(
        self,
        x: Any,
        y: Any,
        *,
        sd: Any = None,
        jac: Any = None,
        fidelity: Any = None,
        extras: Any = None,
        run_id: Any = None,
    ) -> list[int]:
        """Record the results of one design or many, asked for or not, and return their run ids.

        NaN or infinity is a failure, and None an output that was not measured; it can be told later under the
        run's id. `sd` is the standard deviation of each value's noise, where that is known. `extras` is a
        mapping, or one for each design, of anything else to keep. `jac` gives the gradients, and `fidelity`
        the level of a design that was not asked for.

        A design that is a pending one with digits rounded off takes that one's place. With `run_id`, any
        design does, and `x` may be None if it was run as asked.
        """
        runs = matching.locate(self._state, x, run_id, fidelity)
        if run_id is not None and len(runs) == 1:
            y = self._teller.completed(runs[0], y)
        evaluations = read_evaluations(y, len(runs), self.outputs, "y")
        if not runs and (left := self._state.evals_left) is not None and left < 1 and not self.done:
            raise ValueError("nothing was told, and the rest of the budget is pending: tell or cancel it")
        if extras is not None:
            evaluations = with_extras(evaluations, extras)
        if sd is not None:
            evaluations = with_sd(evaluations, sd, self.outputs.returned)
        if jac is not None:
            evaluations = with_gradients(evaluations, jac, self.outputs)
        records, ids = self._teller.records(runs, evaluations)
        self._commit_results(records)
        return ids

    def read(self, returned: Any, label: str = "y") -> Evaluation:
        """What one evaluation gave, ready to be told. A ValueError says why it does not fit the outputs."""
        evaluation = read_result(returned, self.outputs, label)
        require_equal_curves(self._state, [evaluation])
        return evaluation

    @_one_at_a_time
    def begin(self, run_id: int) -> bool:
        """For a driver to call just before it evaluates a run. False means that it must not.

        A design that was under way each time that the process died has then been recorded as failed.
        """
        if self._state.events.begun.get(run_id, 0) < _MOST_DEATHS:
            # Without waiting for the disk: the record only has to outlive the process.
            self._store.commit([{"event": "begin", "id": run_id}], sync=False)
            return True
        reason = f"the process died {_MOST_DEATHS} times in a row while this design was being evaluated"
        self.fail(None, reason, run_id=run_id)
        say(f"Run {run_id} is set aside as failed, since {reason}. To allow it again, withdraw the run.")
        return False

    @_one_at_a_time
    def keep_unread(self, run_id: int, evaluation: Evaluation, reason: str) -> bool:
        """Store a result that does not fit the outputs, to be read once they are mended.

        Returns whether the driver should stop. Once a run at its fidelity has been read, it is a failed run.
        """
        (index,), events = matching.indices_of(self._state, run_id), self._state.events
        failed = events.runs[index].fidelity in events.levels_read
        if failed and self.outputs.jac:
            with suppress(ValueError):
                values = replace(evaluation, y=split_pair(evaluation.y, self.outputs)[0], jac={})
                self.tell(None, self.read(values), run_id=run_id)
                say(f"Run {run_id} counts without its gradients: {reason}.")
                return False
        self._store.commit([unread_record(self._state.design(index), evaluation, reason, failed=failed)])
        return not failed

    @_one_at_a_time
    def revise(self, run_id: int, y: Any) -> bool:
        """Replace a run's result with a new reading of the same evaluation. Returns whether it differs."""
        (index,) = matching.indices_of(self._state, run_id)
        if record := revision_record(self._state, index, self.read(y)):
            self._store.commit([record])
        return bool(record)

    @_one_at_a_time
    def fail(
        self,
        x: Any = None,
        reason: Any = "failed",
        *,
        fidelity: Any = None,
        extras: Any = None,
        run_id: Any = None,
    ) -> list[int]:
        """Record that designs could not be evaluated. They spend budget, and the search keeps away."""
        count = len(matching.locate(self._state, x, run_id, fidelity))
        text = describe_error(reason) if isinstance(reason, BaseException) else str(reason)
        return self.tell(
            x, [Evaluation(failure=text)] * count, fidelity=fidelity, extras=extras, run_id=run_id
        )

    @_one_at_a_time
    def cancel(self, x: Any = None, *, run_id: Any = None) -> None:
        """Forget pending designs that will not be run. They go back to the budget."""
        index = matching.cancellable_runs(self._state, x, run_id)
        self._store.commit([{"event": "cancel", "id": i + 1} for i in index])

    @_one_at_a_time
    def withdraw(self, x: Any = None, *, run_id: Any = None, reason: str = "withdrawn") -> None:
        """Take back wrong results or failures. They stay in the history and the budget, but leave the model.

        Tell the right result under the same `run_id`, or leave the design free to be proposed again.
        """
        index = matching.finished_runs(self._state, x, run_id)
        self._store.commit([{"event": "withdraw", "id": i + 1, "reason": str(reason)} for i in index])

    @_one_at_a_time
    def add_pending(self, x: Any, *, fidelity: str | None = None) -> list[int]:
        """Register designs that are being run though never asked for, and return their run ids."""
        rows = self.space.rows(x)
        level = self._state.true_level if fidelity is None else self.fidelities.index(fidelity)
        runs = matching.describe_runs(self._state, rows, [None] * len(rows), "told", [level] * len(rows))
        self._store.commit([{"event": "pending", **run} for run in runs])
        return [run["id"] for run in runs]

    @_one_at_a_time
    def reoffer(self) -> None:
        """Have the next asks return the pending designs again, as after a resume, and undo `stop`."""
        state = self._state
        stop = stopping.stop_of(state)
        reason = stop[0] if stop else None
        if forgiven := outages.forgive(state, reason):
            self._store.commit(forgiven)
            say(f"The {len(forgiven)} failures before the stop go back to the budget, and leave the model.")
        self._offers = [i for i in state.where(Status.PENDING).tolist() if state.in_budget[i]]
        if state.events.stop or reason == "all_failed":
            self._store.restart()
        self._stop_if_accurate()

    @_one_at_a_time
    def stop(self, reason: str = "callback", message: str | None = None) -> None:
        """Make `done` true, with this `stop_reason` in the result. Resuming the study undoes it."""
        self._store.commit(
            [{"event": "stop", "reason": reason, "message": message or f"Stopped by the {reason}."}]
        )

    @_one_at_a_time
    def predict(self, x: Any) -> tuple[Array, Array]:
        """Mean and variance of the surrogate: (m,) for one output, else (m, outputs)."""
        return self._model().predict(x)

    @_one_at_a_time
    def result(self) -> Result:
        """The `Result` of the study so far."""
        return Result(self._state.snapshot(), self._method, self.journal.path, self._store.model)

    def progress_header(self) -> str:
        return progress.header(self._state)

    def progress_line(self, run_id: int) -> str:
        """A line of text on a run that was just told, to go under `progress_header`."""
        return progress.line(self._state, matching.indices_of(self._state, run_id)[0])

    def progress_summary(self) -> str:
        return f"{progress.best_title(self._state)} {progress.best(self._state)}"

    def close(self) -> None:
        """Free the journal for other processes. Everything is on disk already."""
        self.journal.close()

    def __enter__(self) -> "Optimizer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _state(self) -> State:
        return self._store.state

    def _commit_results(self, records: list[Record], notice: str = "") -> None:
        self._store.commit(records)
        if notice:
            say(notice)
        self._teller.warn(records)
        self._stop_if_accurate()

    def _stop_if_accurate(self) -> None:
        if self._state.events.stop is None and (stop := stopping.accurate_enough(self._state, self._model)):
            self.stop(*stop)

    def _model(self) -> Model:
        self._store.model = self._store.model or Model(step_for_model(self._state), self._method)
        return self._store.model

    def _ask(self, n: int | None, fixed: dict[str, Any]) -> Indices:
        state = self._state
        count = self.settings.batch_size if n is None else as_count(n, "n", most=MAX_BATCH)
        offers = self._offers = [i for i in self._offers if state.status[i] == Status.PENDING]
        if offers and fixed:
            offers = list(compress(offers, state.space.holding(fixed).admits(state.x[offers])))
        if offers:
            budget = self.settings.max_evals
            index = offers[: count if budget is None else min(count, max(int(budget - state.spent), 0))]
            self._offers = [i for i in self._offers if i not in index]
            return np.array(index, dtype=np.intp)
        first, left = state.size, state.evals_left
        if left is not None and (left < 1 or not state.fidelities):
            count = min(count, int(left))
        if count:
            if left is None:
                as_count(first + count, "the number of runs in a study", most=MAX_POINTS)
            record = propose(state, self._method, self._model, count, fixed)
            if record["runs"]:
                self._store.commit([record])
            elif fixed and not len(state.space.holding(fixed).sample(1, np.random.default_rng(0))):
                raise ValueError(f"no design with fixed={fixed} was found that meets cheap_constraints")
            elif not fixed and not self.done and (stop := stopping.nothing_new(state)):
                self.stop(*stop)
        return np.arange(first, state.size)


def _as_mapping(value: Any, name: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise ValueError(f"{name} must map names to values, got {value!r:.80}")
    return dict(value or {})
