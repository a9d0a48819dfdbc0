"""The Python half of ``egopy.Optimizer``.

MATLAB holds everything that defines a study: its arguments, and either the name of its journal or the records
that a journal would have. What is here can therefore be made again at any time: after the worker's death, or
a save and load.
"""

import inspect
import io
import json
import secrets
from contextlib import redirect_stderr
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ego_py.arrays import as_count
from ego_py.definition.definition import Definition
from ego_py.matlab.gradients import told_gradients
from ego_py.matlab.models import model_struct
from ego_py.matlab.options import given_options, study_arguments
from ego_py.matlab.outcomes import Outcome, has_parts, read_outcomes, with_gaps
from ego_py.matlab.results import asked_struct, explanation_struct, result_struct
from ego_py.matlab.server import BridgeError
from ego_py.space import Space
from ego_py.study import Evaluation, Optimizer
from ego_py.study.automatic import MemoryJournal
from ego_py.study.earlier import GONE
from ego_py.study.events import Events, Status
from ego_py.study.journal import Journal
from ego_py.study.migration import upgraded
from ego_py.study.records import FORMAT, VERSION


class Studies:
    def __init__(self) -> None:
        self._open: dict[str, Study] = {}

    def open(self, setup: dict[str, Any], lines: list[str], resume: bool) -> list[Any]:
        """A token for the study, and its news."""
        token = secrets.token_hex(8)
        # An optimizer loaded from a .mat file may hold records of an older format.
        records = upgraded(list(map(json.loads, lines)), "the saved optimizer")
        records[:1] = [{"format": FORMAT} | first | {"version": VERSION} for first in records[:1]]
        study = self._open[token] = Study(setup, records, resume=resume)
        return [token, study.news(0)]

    def run(self, token: str, seen: float, action: str, inputs: list[Any]) -> list[Any]:
        """The action's value, and the study's news. MATLAB has had news of `seen` records."""
        if token not in self._open:
            raise BridgeError("unknownStudy", "This Python has not opened the study.")
        study = self._open[token]
        study.cancel_unseen_asks(int(seen))
        return [getattr(study, action)(*inputs), study.news(int(seen))]

    def forget(self, token: str) -> None:
        if token in self._open:
            self._open.pop(token).close()


class Study:
    def __init__(self, setup: dict[str, Any], records: list[Any], *, resume: bool) -> None:
        """Without `resume`, the study goes on as if it had never been away."""
        arguments = self._arguments = study_arguments(setup["variables"], setup["options"])
        # Only egopy.minimize has a function, and so a fingerprint.
        has_fun = isinstance(setup.get("fingerprint"), list)
        if has_fun:
            arguments.setdefault("fingerprint", dict(setup["fingerprint"]))
        # As in surrogateopt, the results say how many constraints there are, unless the user has.
        self._counts_constraints = not arguments.keys() & {"n_con", "outputs"}
        # The columns of a matrix are taken for constraints only where fun's first result will confirm that.
        self._earlier = _earlier_outcomes(arguments, from_matrix=self._counts_constraints and has_fun)
        self._guesses_columns = not has_parts(arguments["y0"]) and any(
            run.constraints for run in self._earlier
        )
        self._has_objective = False
        self._open(arguments.pop("journal", None), records, resume=resume)

    def news(self, seen: int) -> list[Any]:
        """How many records there are, and the file that holds them or else those that MATLAB lacks."""
        journal = self._optimizer.journal
        lines = [] if journal.path else list(map(json.dumps, journal.records[seen:]))
        return [len(journal.records), str(journal.path or ""), lines]

    def cancel_unseen_asks(self, seen: int) -> None:
        """Ctrl-C kept these from MATLAB, so nobody will evaluate them."""
        unseen = self._optimizer.journal.records[max(seen, self._records_at_opening) :]
        if ids := [run["id"] for record in unseen if record["event"] == "ask" for run in record["runs"]]:
            self._writer.cancel(run_id=ids)

    def describe(self) -> dict[str, Any]:
        fidelities = self._optimizer.fidelities
        outputs, settings = self._optimizer.outputs, self._optimizer.settings
        return {
            "named": self._optimizer.space.named,
            "counts_constraints": self._counts_constraints,
            "constrained": bool(outputs.limited.size),
            "levels_to_run": sum(map(bool, fidelities.costs)) if fidelities else 0,
            "jac": bool(outputs.jac),
            "batch_size": settings.batch_size,
            "max_evals": settings.max_evals,
        }

    def done(self) -> bool:
        return self._optimizer.done

    def pending(self) -> dict[str, Any]:
        return asked_struct(self._optimizer.pending)

    def predict(self, x: Any) -> Any:
        return self._optimizer.predict(x)

    def model(self) -> dict[str, Any]:
        return model_struct(self._optimizer.result().model)

    def result(self) -> dict[str, Any]:
        return result_struct(self._optimizer.result())

    def explain(self) -> dict[str, Any]:
        return explanation_struct(self._optimizer.result())

    def report(self, file: str) -> None:
        from ego_py.plots import write_report

        write_report(self._optimizer.result(), file)

    def share_at(self, x: Any, scatter: Any) -> Any:
        return self._optimizer.result().share_at(x, scatter)

    def close(self) -> None:
        self._optimizer.close()
        self._closed = True

    def ask(self, count: Any, options: dict[str, Any]) -> dict[str, Any]:
        options = _options_of(Optimizer.ask_runs, options)
        return asked_struct(self._writer.ask_runs(with_gaps([count])[0], **options))

    def tell(self, x: Any, y: Any, options: dict[str, Any]) -> Any:
        options = _options_of(Optimizer.tell, options)
        if has_parts(y) or "jac" in options:
            count = np.size(options["run_id"]) if "run_id" in options else len(self._optimizer.space.rows(x))
        if has_parts(y):
            y = self._evaluations(read_outcomes({"outputs": [y]}, count))
        if "jac" in options:
            options["jac"] = told_gradients(options["jac"], count, self._optimizer.outputs)
        return self.change("tell", [x, with_gaps(y)], options | {"sd": with_gaps(options.get("sd"))})

    def change(self, method: str, inputs: list[Any], options: dict[str, Any]) -> Any:
        """Any method of `Optimizer` that changes the study. With a run id, [] stands for the design."""
        options = _options_of(getattr(Optimizer, method), options)
        if "run_id" in options:
            inputs[:1] = with_gaps(inputs[:1])
        ids = getattr(self._writer, method)(*inputs, **options)
        return None if ids is None else np.array(ids)

    def begin(self, queued: Any, count: float, together: bool, idle: bool) -> dict[str, Any]:
        """The runs for the next call of fun: the first of those queued, or all `together`.

        An empty queue is filled by an ask for `count`. The caller is `idle` if it has no run under way.
        """
        optimizer = self._writer
        queue = _ids(queued) or _ids(optimizer.ask_runs(int(count)).id)
        if idle and not queue and not optimizer.done:
            # The study was opened again in mid-run, and has forgotten which pending designs to offer.
            optimizer.reoffer()
            queue = _ids(optimizer.ask_runs(int(count)).id)
        pending = optimizer.pending
        places = {run_id: place for place, run_id in enumerate(pending.id.tolist())}
        # One call of fun has one fidelity.
        levels = [pending.fidelity[places[run_id]] if run_id in places else None for run_id in queue]
        taken = len(list(takewhile(lambda level: level == levels[0], levels))) if together else 1
        begun = [places[run_id] for run_id in queue[:taken] if run_id in places and optimizer.begin(run_id)]
        return asked_struct(pending, begun) | {"queued": np.array(queue[taken:]), "none_left": not queue}

    def record(self, run_ids: Any, call: dict[str, Any]) -> dict[str, Any]:
        """Store what one call of the objective gave. Doing so again changes nothing.

        The reply's `fault` is not empty if the run must stop, since its outputs cannot be read.
        """
        ids, faults = _ids(run_ids), []
        try:
            outcomes = read_outcomes(call, len(ids), self._optimizer.outputs.returned)
            self._follow(outcomes)
        except ValueError as error:
            # These cannot be shared out among the runs, so no mended declaration would read them.
            kept = Evaluation(None, {"outputs": call.get("outputs")}, None, call.get("seconds"))
            faults = [str(error) for run_id in ids if self._writer.keep_unread(run_id, kept, str(error))]
        else:
            faults = [self._store(*pair) for pair in zip(ids, outcomes, strict=True)]
        optimizer = self._optimizer
        if any(faults) and self._guesses_columns:
            # Read in another way, as the user may now ask, the table takes the place of these.
            history = optimizer.result().history
            if guessed := [run.id for run in history if (run.origin, run.status) == ("earlier", "ok")]:
                optimizer.withdraw(run_id=guessed, reason=GONE)
        return {
            "header": optimizer.progress_header(),
            "lines": [optimizer.progress_line(run_id) for run_id in ids],
            "run_id": ids[-1],
            "done": optimizer.done,
            "fault": next(filter(None, faults), ""),
        }

    @property
    def _writer(self) -> Optimizer:
        """The optimizer, with its journal taken up again if that was closed."""
        if self._closed:
            self._reopen()
        return self._optimizer

    def _open(self, path: Any, records: list[Any], *, resume: bool) -> None:
        # Bad arguments must not leave a file behind.
        if path and not Path(path).exists():
            Optimizer(**self._completed([], resume), journal=False)
        journal = Journal(path) if path else MemoryJournal(records, automatic=path is None)
        # A shared journal is opened without offering its pending designs again, or undoing a stop.
        journal.shared = not resume
        try:
            self._optimizer = Optimizer(**self._completed(journal.records, resume), journal=journal)
        except BaseException:
            journal.close()
            raise
        self._journal_option, self._closed, self._records_at_opening = path, False, len(journal.records)

    def _reopen(self, **changes: Any) -> None:
        journal, arguments = self._optimizer.journal, self._arguments
        self.close()
        self._arguments = arguments | changes
        try:
            self._open(journal.path or self._journal_option, journal.records, resume=False)
        finally:
            self._arguments = arguments

    def _completed(self, records: list[Any], resume: bool) -> dict[str, Any]:
        """The arguments, with the number of constraints that the journal and the earlier runs show."""
        arguments, n_eq = dict(self._arguments), _count(self._arguments, "n_eq")
        if self._counts_constraints:
            counts = [arguments.get("n_con", 0), *(len(run.constraints) - n_eq for run in self._earlier)]
            if records:
                events = Events.of(records)
                stored, statuses = (
                    Definition.from_description(events.definition).outputs,
                    {run.status for run in events.runs},
                )
                is_unconfirmed = Status.UNREAD in statuses and Status.OK not in statuses
                if self._guesses_columns and is_unconfirmed and stored.n_obj == _count(arguments, "n_obj", 1):
                    if resume:
                        raise ValueError(
                            "y0 has several columns, so say what they are with 'n_obj' and 'n_con'"
                        )
                    return arguments | {"x0": None, "y0": None}
                counts.append(0 if is_unconfirmed else stored.n_con)
            arguments["n_con"] = max(counts)
        if self._earlier:
            unmeasured = [None] * (_count(arguments, "n_con") + n_eq)
            padded = [replace(run, constraints=run.constraints or unmeasured) for run in self._earlier]
            arguments["y0"] = [run.evaluation() for run in padded]
        return arguments

    def _follow(self, outcomes: list[Outcome]) -> None:
        """Bring the study in line with what these results show of the problem."""
        results = [outcome for outcome in outcomes if not (outcome.gave_up or self._is_ambiguous(outcome))]
        outputs = self._optimizer.outputs
        found = max((outcome.n_con(outputs.n_eq) for outcome in results), default=0)
        if self._counts_constraints and found > outputs.n_con:
            # The user has changed nothing, and is not told of a change. Any run so far lacks the new values.
            with redirect_stderr(io.StringIO()):
                self._reopen(n_con=found, same_model=True)
        if not self._has_objective and any(outcome.has_objective for outcome in results):
            self._has_objective = True
            history = self._optimizer.result().history
            if ids := [run.id for run in history if run.status == "ok" and "Fval" in run.extras]:
                self._writer.withdraw(run_id=ids, reason="fun returned no Fval")

    def _is_ambiguous(self, outcome: Outcome) -> bool:
        """Whether a second output may hold constraints or gradients, and nothing has said which."""
        optimizer, outputs, space = self._optimizer, self._optimizer.outputs, self._optimizer.space
        is_open = self._counts_constraints and not (outputs.n_con or outputs.jac or optimizer.has_succeeded)
        is_smooth = space.named and not space.categorical.any()
        return is_open and is_smooth and outcome.may_hold_gradients(len(space.names))

    def _evaluations(self, outcomes: list[Outcome]) -> list[Evaluation]:
        self._follow(outcomes)
        return list(map(self._evaluation, outcomes))

    def _evaluation(self, outcome: Outcome) -> Evaluation:
        outputs = self._optimizer.outputs
        if outcome.gave_up or isinstance(outcome.values, dict):
            return outcome.evaluation(outputs)
        # A search for any feasible point has 0 as its objective, which must not beat real values.
        if not outcome.has_objective and (self._has_objective or self._has_values()):
            return Evaluation(None, outcome.extras, "fun returned no Fval", outcome.seconds)
        if self._counts_constraints and outputs.n_con and len(outcome.values) > outputs.n_obj:
            raise ValueError("fun returns several numbers, so say what they are with 'n_obj' and 'n_con'")
        return outcome.evaluation(outputs)

    def _has_values(self) -> bool:
        history = self._optimizer.result().history
        return any(run.status == "ok" and "Fval" not in run.extras for run in history)

    def _store(self, run_id: int, outcome: Outcome) -> str:
        """Returns why the run must stop, if it must."""
        optimizer = self._writer
        if self._is_ambiguous(outcome):
            fault = (
                "the second output of fun has a number for each variable. If those are constraints, give "
                f"'n_con', {len(outcome.constraints)}. If they are the gradient, give 'jac', true"
            )
            # As a pair, it can be read in either way.
            pair = replace(outcome.evaluation(), y=[outcome.values, outcome.constraints])
            return fault if optimizer.keep_unread(run_id, pair, fault) else ""
        try:
            evaluation = optimizer.read(self._evaluation(outcome), "what fun returns")
        except ValueError as error:
            return str(error) if optimizer.keep_unread(run_id, outcome.evaluation(), str(error)) else ""
        optimizer.tell(None, evaluation, run_id=run_id)
        return ""


def _earlier_outcomes(arguments: dict[str, Any], *, from_matrix: bool) -> list[Outcome]:
    """Those of `y0`, where its constraints have to be counted or may be missing."""
    x0, y0 = arguments["x0"], arguments["y0"]
    if x0 is None or not (has_parts(y0) or (from_matrix and isinstance(y0, np.ndarray | float))):
        return []
    count, n_obj = len(Space(arguments["bounds"]).rows(x0, "x0")), _count(arguments, "n_obj", 1)
    if has_parts(y0):
        return read_outcomes({"outputs": [y0]}, count)
    rows = np.reshape(y0, (count, -1)) if count in (1, np.size(y0)) else np.atleast_2d(y0)
    return [Outcome(row[:n_obj], row[n_obj:]) for row in rows.tolist()] if len(rows) == count else []


def _count(arguments: dict[str, Any], name: str, default: int = 0) -> int:
    return as_count(arguments.get(name, default), name)


def _ids(numbers: Any) -> list[int]:
    return [int(number) for number in np.ravel(numbers)]


def _options_of(method: Any, options: dict[str, Any]) -> dict[str, Any]:
    return given_options(options, list(inspect.signature(method).parameters)[1:])
