"""The next designs: baselines, then the starting design, then the method's, each of them checked."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from ego_py import blas
from ego_py.arrays import Array, Indices, Mask, as_rows
from ego_py.definition.plain import through_json
from ego_py.limits import MAX_POINTS
from ego_py.methods import Method, Step
from ego_py.space.repeats import matches
from ego_py.study.events import Origin, Status
from ego_py.study.margins import with_margins
from ego_py.study.outages import design_to_check
from ego_py.study.records import Record
from ego_py.study.state import COST_DECIMALS, State
from ego_py.surrogate.model import Model

# Each purpose has a random stream of its own.
_ASK, _START, _MODEL, _FILL = range(4)


def step_for_model(state: State) -> Step:
    """A step with its own random numbers and memory, so that fitting a model never changes a proposal."""
    # A table's model screens the proposals, so it must be the same before and after an ask.
    memory, asks = ({}, 0) if is_table(state) else (_copied(state.memory), None)
    return Step(state.task, state.history(), 0, _generator(state, _MODEL, asks), memory, state.evals_left)


def is_table(state: State) -> bool:
    """Whether the user brought results, and none has come from a proposal of the method since."""
    origins = state.origin[state.status == Status.OK]
    return bool((origins <= Origin.TOLD).any() and (origins < Origin.MODEL).all() and not state.fidelities)


def propose(
    state: State, method: Method, model: Callable[[], Model], count: int, fixed: Mapping[str, Any]
) -> Record:
    """The record of an ask for up to `count` new designs. The state is left as it is."""
    batch = _Batch(state, count, fixed)
    with blas.single_thread():
        batch.add_check()
        batch.add_baseline()
        batch.add_start(method)
        batch.add_proposals(method, model)
        batch.add_fill()
    return batch.record


class _Batch:
    def __init__(self, state: State, count: int, fixed: Mapping[str, Any]) -> None:
        self._state, self._fixed = state, bool(fixed)
        self._space = state.space.holding(fixed) if fixed else state.space
        self._task = replace(state.task, space=self._space) if fixed else state.task
        self._history = state.history(self._admitted() if fixed else None)
        self._levels = [*self._history.lower, self._history]
        self._taken = [history.taken for history in self._levels]
        self._missing, self._left = count, state.evals_left
        self.record: Record = {"event": "ask", "runs": []}

    def add_check(self) -> None:
        if not self._fixed and (index := design_to_check(self._state)) is not None:
            self._accept(self._state.x[[index]], Origin.CHECK, int(self._state.level[index]))

    def add_baseline(self) -> None:
        state, space = self._state, self._space
        if state.settings.baseline:
            x = space.rows(state.settings.baseline)
            x = x[space.admits(x)] if self._fixed else x
            offered = state.u[(state.origin == Origin.BASELINE) & (state.status != Status.FORGIVEN)]
            x = x[space.is_new(space.encode(x), offered)]
            self._add(x, np.full(len(x), state.true_level), Origin.BASELINE)

    def add_start(self, method: Method) -> None:
        state, plan, space = self._state, self._state.events.plan, self._space
        if not self._missing or not space.dimension or plan == []:
            return
        run = (taken for taken, cost in zip(self._taken, state.fidelities.costs, strict=True) if cost)
        if (size := method.start_size(self._task) - sum(map(len, run))) <= 0:
            return
        if plan is None:
            u = method.start_design(state.task, size, _generator(state, _START))
            plan = self.record["plan"] = self._described(*self._guarded(u, "start_design", state.space))
        x = space.rows([each["x"] for each in plan[:size]])
        levels = np.array([state.fidelities.names.index(each.get("fidelity", "")) for each in plan[:size]])
        if self._fixed:
            u = space.encode(x)
            x, levels = self._guarded(np.column_stack([u, levels]) if state.fidelities else u)
        self.record["planned"] = self._add(x, levels, Origin.DESIGN)

    def add_proposals(self, method: Method, model: Callable[[], Model]) -> None:
        state = self._state
        known = [each.observations.measured if method.uses_observations else each.u for each in self._levels]
        if (
            not self._missing
            or sum(map(len, known)) < method.least_runs(self._task)
            or not self._space.dimension
        ):
            return
        # What this ask has chosen so far is pending too.
        *lower, history = (
            replace(each, pending=taken[len(each.observations.u) + len(each.failed) :])
            if self.record["runs"]
            else each
            for each, taken in zip(self._levels, self._taken, strict=True)
        )
        history = replace(history, lower=tuple(lower)) if lower else history
        try:
            history, probes = with_margins(state, history, model)
            if len(probes):
                self._add(*self._guarded(probes), Origin.MODEL)
                history = replace(history, pending=np.vstack([history.pending, probes]))
            step = Step(
                self._task, history, self._missing, _generator(state, _ASK), _copied(state.memory), self._left
            )
            if is_table(state):
                step = replace(step, table_model=lambda u: model().predict_goals(u))
            u = method.propose(step) if self._missing else probes[:0]
        except (np.linalg.LinAlgError, FloatingPointError) as error:
            # One fit that breaks down must not end a study of days.
            logging.getLogger("ego_py").warning(
                "The method failed (%s); space-filling points stand in.", error
            )
            return
        if (memory := _copied(step.memory)) != state.memory:
            self.record |= {"memory": memory} | ({"inputs": state.extra_inputs} if state.extra_inputs else {})
        x, levels = self._guarded(u)
        new = self._add_replicates(x, levels) if method.repeats(self._task) else slice(None)
        self._add(x[new], levels[new], Origin.MODEL)

    def add_fill(self) -> None:
        if self._missing:
            u = self._space.fill(self._missing, self._taken[-1], _generator(self._state, _FILL))
            self._add(self._space.decode(u), np.full(len(u), self._state.true_level), Origin.FILL)

    def _admitted(self) -> Any:
        """Which runs were made under the conditions of this ask."""
        state = self._state
        admitted, ok = np.zeros(state.size, dtype=bool), state.status == Status.OK
        admitted[ok] = self._space.admits(state.x[ok])
        return admitted

    def _guarded(self, u: Any, source: str = "propose", space: Any = None) -> tuple[Array, Indices]:
        """The designs that can be run, and the level of each."""
        state, space = self._state, space or self._space
        has_levels = bool(state.fidelities) and np.shape(u)[-1:] == (space.dimension + 1,)
        rows = as_rows(u, f"what the method's {source} returns", space.dimension + has_levels, finite=False)
        rows = rows[np.isfinite(rows).all(axis=1)]
        levels = rows[:, -1].astype(np.intp) if has_levels else np.full(len(rows), state.true_level)
        rows = space.snap(rows[:, : space.dimension])
        usable = space.allowed(rows)
        # Cheap runs must leave room in the study for the dear ones.
        if has_levels:
            has_room = state.size + len(rows) + (self._left or 0) < MAX_POINTS
            runnable = [
                i for i, cost in enumerate(state.fidelities.costs) if cost and (has_room or cost == 1)
            ]
            usable &= np.isin(levels, runnable)
        return space.decode(rows[usable]), levels[usable]

    def _add_replicates(self, x: Array, levels: Indices) -> Mask:
        """Takes the rows that repeat a successful run, with that run's digits. Returns which are left."""
        observations, left = self._history.observations, np.ones(len(x), dtype=bool)
        for row, same in matches(self._space.encode(x), observations.u):
            if self._missing and levels[row] == self._state.true_level:
                self._accept(self._state.x[observations.ids[same[:1]] - 1], Origin.REPEAT, int(levels[row]))
                left[row] = False
        return left

    def _add(self, x: Array, levels: Indices, origin: int) -> int:
        """Take the first new rows that there is room for, and say how many rows that used up."""
        used = 0
        for level, alike in groupby(levels.tolist()):
            rows = x[used : used + len(list(alike))]
            # Rows of the cube that differ can still round to the same values.
            u = self._space.encode(rows)
            usable = self._space.is_new(u, self._taken[level])
            index = (usable & self._space.is_first(u) if len(u) > 1 else usable).nonzero()[0]
            index = index[: self._accept(rows.take(index, axis=0), origin, level)]
            if not self._missing:
                return used + int(index.max(initial=-1)) + 1
            used += len(rows)
        return used

    def _accept(self, x: Array, origin: int, level: int) -> int:
        """Returns how many of the rows the ask and the budget have room for."""
        state, runs, cost = self._state, self.record["runs"], self._state.fidelities.costs[level] or 1
        x = x[: self._missing if self._left is None else min(self._missing, int(round(self._left / cost, 6)))]
        # A condition is what it is, also outside the bounds.
        allowed = state.space.admits(x) if self._fixed else [True] * len(x)
        for design, inside in zip(self._described(x, [level] * len(x)), allowed, strict=True):
            run = {"id": state.size + len(runs) + 1, "origin": Origin.NAMES[origin], **design}
            runs.append(run if inside else run | {"allowed": False})
        self._missing -= len(x)
        if self._left is not None:
            self._left = round(self._left - (cost if state.fidelities else 1) * len(x), COST_DECIMALS)
            if self._left < 1:
                self._missing = 0
        if self._missing and len(x):
            self._taken[level] = np.vstack([self._taken[level], self._space.encode(x)])
        return len(x)

    def _described(self, x: Array, levels: Any) -> list[Record]:
        names = self._state.fidelities.names
        pairs = zip(self._state.points(x), levels, strict=True)
        return [
            {"x": point, "fidelity": names[level]} if names[level] else {"x": point} for point, level in pairs
        ]


def _generator(state: State, purpose: int, asks: int | None = None) -> np.random.Generator:
    key = [purpose, state.events.asks if asks is None else asks, state.events.seed]
    # The same stream either way; NumPy reads a list slowly.
    return np.random.Generator(np.random.PCG64(np.array(key, np.uint32) if key[2] < 2**32 else key))


def _copied(memory: dict[str, Any]) -> dict[str, Any]:
    """Always through JSON, so that a method gets the same memory with and without a resume."""
    if not memory:
        return {}
    try:
        return dict(through_json(memory))
    except TypeError as error:
        raise ValueError(f"a method's memory must hold only JSON data and arrays: {error}") from None
