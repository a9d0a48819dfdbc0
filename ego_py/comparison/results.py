"""What a comparison found: its table, its CSV files and its plot."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ego_py.arrays import Array
from ego_py.comparison.scores import Scoring
from ego_py.comparison.statistics import SIGNIFICANCE, holm, paired_test, quartiles
from ego_py.comparison.trials import Trial
from ego_py.tables.export import csv_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Row:
    """One method on one problem, over all seeds."""

    problem: str
    method: str
    measure: str
    """The "best value" or the "hypervolume", at the end of the budget."""
    median: float
    lower_quartile: float
    upper_quartile: float
    igd: float | None
    """The median, where the true front is known."""
    target: float
    reached: int
    """How many seeds reached the target."""
    evals_to_target: float
    """The median, which is infinite unless more than half reached it."""
    cpu: float
    """Median seconds a run."""
    baseline: str | None = None
    """The first method that ran on the problem, against which the others are tested."""
    p_value: float | None = None
    """Corrected for the number of tests in the comparison."""
    verdict: str | None = None
    """At the 5% level: "better", "worse" or "unclear"."""


class Comparison:
    """The results of `compare`. Printing it gives the table."""

    def __init__(
        self, trials: Sequence[Trial], scorings: Sequence[Scoring], tolerance: float, settings: dict[str, Any]
    ) -> None:
        self.trials = list(trials)
        """The values of each method on each problem, for each seed."""
        self.settings = settings
        """Plain data: every contender's options, the problems, the seeds, and what was skipped and why."""
        self.scorings = {scoring.problem.name: scoring for scoring in scorings}
        self._groups: dict[str, dict[str, list[Trial]]] = {name: {} for name in self.scorings}
        for trial in trials:
            self._groups[trial.problem].setdefault(trial.method, []).append(trial)
        self._losses = {
            name: {
                label: np.array(list(map(self.scorings[name].losses, runs))) for label, runs in group.items()
            }
            for name, group in self._groups.items()
        }
        self.rows = _with_corrected_tests(
            [row for name in self.scorings for row in self._rows(name, tolerance)]
        )
        """The lines of the table, each for one method on one problem."""

    def curves(self, problem: str, method: str) -> Array:
        """(seeds, max_evals) the measure after each evaluation; infinite until a value is feasible."""
        return self.scorings[problem].direction * self._losses[problem][method] + 0.0

    def plot(self) -> "Figure":
        """For each problem, the median and the quartiles over seeds against evaluations."""
        from ego_py.comparison.plot import plot_comparison

        return plot_comparison(self.scorings, self._losses)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the table, with a line for each of `rows`."""
        _write_csv(Path(path), [field.name for field in fields(Row)], map(astuple, self.rows))

    def curves_to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write a line for each evaluation of each run."""
        lines = (
            (problem, method, trial.seed, count, value)
            for problem, group in self._groups.items()
            for method, trials in group.items()
            for trial, curve in zip(trials, self.curves(problem, method).tolist(), strict=True)
            for count, value in enumerate(curve, start=1)
        )
        _write_csv(Path(path), ["problem", "method", "seed", "evaluations", "measure"], lines)

    def __str__(self) -> str:
        from ego_py.comparison.text import format_table

        return format_table(self)

    __repr__ = __str__

    def _rows(self, name: str, tolerance: float) -> Iterable[Row]:
        scoring, losses = self.scorings[name], self._losses[name]
        ideal = scoring.ideal_loss
        ideal = min(float(each.min()) for each in losses.values()) if ideal is None else ideal
        target = ideal + tolerance * (abs(ideal) or float(scoring.ref is None))
        baseline = next(iter(losses))
        for label, trials in self._groups[name].items():
            row = _summary(scoring, trials, losses[label], target)
            if label != baseline:
                p_value, better = paired_test(losses[label][:, -1], losses[baseline][:, -1])
                row = replace(
                    row, baseline=baseline, p_value=p_value, verdict="better" if better else "worse"
                )
            yield row


def _summary(scoring: Scoring, trials: list[Trial], losses: Array, target: float) -> Row:
    low, median, high = sorted(scoring.direction * quartiles(losses[:, -1]) + 0.0)
    igds = [scoring.igd(trial) for trial in trials]
    # With nothing feasible anywhere, the target is the loss of having found nothing.
    hits = (losses <= target) & (losses < (np.inf if scoring.ref is None else 0))
    evals = np.where(hits.any(axis=1), hits.argmax(axis=1) + 1.0, np.inf)
    return Row(
        problem=scoring.problem.name,
        method=trials[0].method,
        measure=scoring.name,
        median=float(median),
        lower_quartile=float(low),
        upper_quartile=float(high),
        igd=None if igds[0] is None else float(quartiles(np.array(igds))[1]),
        target=scoring.direction * target,
        reached=int(np.isfinite(evals).sum()),
        evals_to_target=float(quartiles(evals)[1]),
        cpu=float(np.median([trial.cpu for trial in trials])),
    )


def _with_corrected_tests(rows: list[Row]) -> list[Row]:
    tested = [place for place, row in enumerate(rows) if row.p_value is not None]
    for place, p_value in zip(
        tested, holm(np.array([rows[i].p_value for i in tested])).tolist(), strict=True
    ):
        verdict = rows[place].verdict if p_value < SIGNIFICANCE else "unclear"
        rows[place] = replace(rows[place], p_value=p_value, verdict=verdict)
    return rows


def _write_csv(path: Path, header: list[str], lines: Iterable[Iterable[Any]]) -> None:
    path.write_text(csv_text(header, lines), encoding="utf-8", newline="")
