"""One self-contained HTML page about a table of runs, with the user's own run numbers and formats."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ego_py.plots import plot_pareto, plot_slices, style
from ego_py.plots.gallery import Picture, picture, render
from ego_py.plots.pages import write_page
from ego_py.plots.response import MOST_SLICES, slice_axes
from ego_py.plots.study_surface import as_surface
from ego_py.tables import verdicts
from ego_py.tables.advice import Advice
from ego_py.tables.cells import Cell, as_text
from ego_py.tables.counters import number_in
from ego_py.tables.findings import Findings
from ego_py.tables.formats import shown
from ego_py.tables.proposal import limits_in_words, role_of
from ego_py.tables.prospects import on_hopeless

_MOST_PLOTTED, _MOST_EFFECTS, _MOST_LISTED = 4, 12, 2000
_SWEPT_RUNS = 30
_PLAIN_WORDS = {
    "Pareto front": "best trade-offs",
    "dominated": "beaten",
    "infeasible": "outside a limit",
    "feasible": "run",
    "evaluated": "run",
    "mean ± 2 sd": "expected, with its likely range",
}
_WHY = {
    "improve": "expected to be as good as the best so far, or better",
    "explore": "it tests settings that have not been tried, but may well not beat the best so far",
    "repeat": "at or near the settings of another run, to tell a real gain from luck",
}


@dataclass(frozen=True)
class _Rows:
    headings: list[str]
    rows: list[list[str]]


def write_table_report(
    findings: Findings,
    runs: Sequence[Mapping[str, Any]],
    numbers: dict[str, list[Cell]],
    path: Path,
    title: str,
) -> Path:
    """`runs` are the next ones, and `numbers` their numbers in each column that counts runs."""
    advice = findings.advice
    report = _Report(advice, next(iter(numbers), None))
    result, setup, table, rows = advice.result, advice.setup, advice.table, advice.runs.rows
    best = [advice.row_of[i] for i in result.history.id[report.best]]
    results = [*setup.replicate_columns, *setup.outputs]
    return write_page(
        path,
        "tables/report.html",
        title=title,
        source=table.source,
        aims=list(report.aims()),
        best=report.rows(best, list(setup.outputs)),
        findings=findings,
        effects={name: report.effects(findings, name) for name in findings.goals[:_MOST_PLOTTED]},
        next_runs=report.next_runs(findings, runs, next(iter(numbers.values()), [])),
        reasons={
            reason: why for reason, why in _WHY.items() if reason in [p.reason for p in findings.prospects]
        },
        hopeless=list(on_hopeless(advice, findings.prospects)),
        failed=report.rows(rows["failed"], [*results, *setup.failed, *report.remarks]),
        pending=report.rows([] if setup.pick else rows["pending"], []),
        done=report.rows(rows["x"][:_MOST_LISTED], results),
        count=len(rows["x"]),
        pictures=list(report.pictures(findings)),
        roles=_Rows(["Column", "Role", ""], [[c.name, *role_of(setup, table, c)] for c in table.columns]),
        caveats=[
            *verdicts.beside_best(advice),
            *verdicts.on_outsiders(advice),
            *(note for note in advice.runs.notes if note.startswith("Warning")),
        ],
        notes=[*(f"Rule: {rule}" for rule in setup.rules if isinstance(rule, str)), *advice.runs.notes],
    )


class _Report:
    def __init__(self, advice: Advice, counter: str | None) -> None:
        self.advice, self.counter = advice, counter
        self.table, self.setup = table, setup = advice.table, advice.setup
        runs = advice.result.history
        designs = {tuple(row) for row in runs.rows[style.best_of(advice.result)]}
        self.best = np.array([tuple(row) in designs for row in runs.rows], dtype=bool) & (runs.status == "ok")
        """Which runs of the history have the best settings, repeats included."""
        self.index = {row: i for i, row in enumerate(table.row_numbers)}
        self.settings = [
            name for name in table.names if name in (*setup.variables, *setup.conditions, *setup.derived)
        ]
        self.remarks = [
            c.name
            for c in table.columns
            if c.name in setup.ignored and c.name != counter and not c.is_numeric
        ]

    def aims(self) -> Iterator[str]:
        directions = {"maximize": ["as high as possible"], "minimize": ["as low as possible"]}
        for name, output in self.setup.outputs.items():
            if parts := directions.get(output.get("goal", ""), []) + limits_in_words(
                self.setup, self.table[name]
            ):
                yield f"{name} {' and '.join(parts)}"

    def heading(self, name: str) -> str:
        return f"{name} ({unit})" if (unit := self.table[name].heading_unit.strip("()[]")) else name

    def rows(self, rows: Sequence[int], results: list[str]) -> _Rows:
        """Rows of the sheet, as they stand in it."""
        table, exact = self.table, self.setup.variables
        columns = [table[name] for name in (self.counter, *self.settings) if name]
        columns += [
            c for c in table.columns if c.name in results and any(c.cells[self.index[r]] != "" for r in rows)
        ]
        cells = [
            [shown(c, c.cells[self.index[row]], table.written_mark, exact=c.name in exact) for c in columns]
            for row in rows
        ]
        headings = [self.heading(column.name) for column in columns]
        if self.counter:
            return _Rows(headings, cells)
        return _Rows(["Row", *headings], [[str(row), *own] for row, own in zip(rows, cells, strict=True)])

    def next_runs(self, findings: Findings, runs: Sequence[Mapping[str, Any]], numbers: list[Cell]) -> _Rows:
        table, rows = self.table, []
        outputs = list(self.setup.outputs) if self.advice.has_model else []
        for i, (run, means, sds) in enumerate(
            zip(runs, *self.advice.predict(self.advice.points), strict=True)
        ):
            row = [as_text(numbers[i]) if numbers else str(i + 1)]
            row += [shown(table[name], run[name], table.written_mark) for name in self.settings]
            for name, mean, sd in zip(outputs, means, sds, strict=False):
                value, interval = findings.value(name, mean, sd), findings.interval(name, mean, sd)
                row.append(value if value == interval else f"{value} ({interval})")
            rows.append([*row, findings.prospects[i].reason])
        expected = (f"Expected {self.heading(name)}" for name in outputs)
        return _Rows([self.counter or "Next", *map(self.heading, self.settings), *expected, "Reason"], rows)

    def effects(self, findings: Findings, output: str) -> tuple[str, list[tuple[str, float, str]]]:
        """A sentence, and each input's name, share of the largest effect, and effect."""
        if findings.knows_little(output):
            return findings.what_matters(output, {}), []
        sizes = dict(sorted(self._swings(output), key=lambda swing: -swing[1]))
        largest = max(sizes.values(), default=0) or 1.0
        bars = [
            (name, size / largest, findings.rough(output, size).replace("percentage ", ""))
            for name, size in sizes.items()
        ]
        return findings.what_matters(output, sizes), bars[:_MOST_EFFECTS]

    def _swings(self, output: str) -> Iterator[tuple[str, float]]:
        """Each input's highest less its lowest prediction, averaged over runs that give the other inputs."""
        surface = as_surface(self.advice.result, output)
        space, ends = surface.space, self.setup.range_of(output)
        u = space.encode(surface.rows[:: 1 + len(surface.rows) // _SWEPT_RUNS]).clip(0, 1)
        for column in np.flatnonzero(~space.held):
            labels = space.levels[column] * space.categorical[column]
            sweep = (np.arange(labels) + 0.5) / labels if labels else np.linspace(0, 1, 9)
            moved = np.repeat(u, len(sweep), axis=0)
            moved[:, column] = np.tile(sweep, len(u))
            predicted = surface.predict(moved)[0].clip(*ends).reshape(len(u), -1)
            yield space.names[space.free[column]], float(np.ptp(predicted, axis=1).mean())

    def pictures(self, findings: Findings) -> Iterator[Picture]:
        result = self.advice.result
        for name in findings.goals[:_MOST_PLOTTED] if self.advice.runs.x else ():
            yield picture(f"{name} in each run.", partial(self._draw_runs, name))
        if len(findings.goals) == 2 and result.feasible:
            yield picture("No run beats one of the best trade-offs in both goals.", self._draw_trade_off)
        for name in [name for name in findings.checks if not findings.knows_little(name)][:_MOST_PLOTTED]:
            caption = (
                f"How {name} should change if one setting is changed and the others stay as in the best run."
            )
            yield Picture(caption, render(partial(self._draw_slices, name)), wide=True)

    def _draw_runs(self, name: str, ax: Axes) -> None:
        result, table = self.advice.result, self.table
        runs = result.history
        rows = np.array([self.advice.row_of[run_id] for run_id in runs.id])
        counted = np.array(
            list(map(number_in, table[self.counter].cells if self.counter else [""] * len(self.index)))
        )
        has_numbers = bool(np.isfinite(numbers := counted[[self.index[row] for row in rows]]).all())
        x, y = numbers if has_numbers else rows, runs.y[:, result.outputs.names.index(name)]
        kinds = {kind: mask & ~runs.penalty for kind, mask in style.kinds_of(runs).items()}
        for kind, mask in (kinds | {"failed": kinds["failed"] | runs.penalty}).items():
            if kind == "failed":
                # These have no height of their own, so they sit on the frame.
                style.mark(
                    ax, kind, x[mask], np.zeros(mask.sum()), transform=ax.get_xaxis_transform(), clip_on=False
                )
            else:
                style.mark(ax, kind, x[mask], y[mask], label=_PLAIN_WORDS[kind])
        style.mark(ax, "best", x[self.best], y[self.best])
        ax.set(xlabel=style.label(self.counter if has_numbers else "Row"), ylabel=self._label(name))
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        style.legend(ax)

    def _draw_trade_off(self, ax: Axes) -> None:
        plot_pareto(self.advice.result, ax)
        _reword(ax)

    def _draw_slices(self, name: str, figure: Figure) -> None:
        surface = as_surface(self.advice.result, name)
        columns = surface.most_sensitive(MOST_SLICES)
        axes = plot_slices(surface, slice_axes(figure, len(columns)))
        for ax, column in zip(axes, columns, strict=True):
            ax.set(
                xlabel=self._label(surface.space.names[surface.space.free[column]]), ylabel=self._label(name)
            )
        axes[0].set_ylim(np.clip(axes[0].get_ylim(), *self.setup.range_of(name)).tolist())
        _reword(axes[0])

    def _label(self, name: str) -> str:
        return style.label(self.heading(name), "" if (unit := self.table[name].unit) in name else unit)


def _reword(ax: Axes) -> None:
    for text in legend.get_texts() if (legend := ax.get_legend()) else ():
        text.set_text(_PLAIN_WORDS.get(text.get_text(), text.get_text()))
