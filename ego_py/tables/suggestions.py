"""From a table of runs to the next ones."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ego_py.arrays import as_count
from ego_py.limits import MAX_BATCH
from ego_py.messages import listed
from ego_py.space.expressions import Expression
from ego_py.space.rounding import written_decimals
from ego_py.space.variables import Variable
from ego_py.surrogate import Model
from ego_py.tables import next_runs, verdicts
from ego_py.tables.advice import Advice, advise
from ego_py.tables.cells import as_cell, as_text
from ego_py.tables.counters import next_numbers
from ego_py.tables.declarations import GOALS, read_limit, with_means
from ego_py.tables.export import csv_text
from ego_py.tables.findings import Findings
from ego_py.tables.layout import read_table, table_of
from ego_py.tables.matrices import read_matrices
from ego_py.tables.names import folded, matches
from ego_py.tables.prospects import on_hopeless, prospects
from ego_py.tables.runs import without_struck_out
from ego_py.tables.settling import settle
from ego_py.tables.setups import Setup, load_setup, save_setup
from ego_py.tables.table import MissingColumn, Table, rows_where

Names = str | Sequence[str]
Goals = Names | bool
ByColumn = Mapping[str, Any] | None


@dataclass(frozen=True)
class Suggestions:
    """The next runs, as `suggest` returns them.

    Printing them gives CSV, and `pandas.DataFrame(suggestions.rows)` gives a data frame.
    """

    rows: list[dict[str, Any]]
    """Each has the inputs, conditions and derived columns, then "predicted NAME" and "predicted NAME sd"."""
    variables: dict[str, Variable]
    """The columns that were taken as inputs."""
    q2: dict[str, float]
    """The share of each output's variance that the model predicts in rows that it has not seen. It is a
    central estimate, which is too high about as often as too low."""
    q2_range: dict[str, tuple[float, float]]
    """The least and the most that `q2` is likely to be. To decide whether to trust a model, use the least."""
    notes: list[str]
    """How the table was read, and any warning."""
    reasons: list[str]
    """Why each run is suggested: "improve", "explore" or "repeat"."""
    advice: Advice = field(repr=False, compare=False)

    @property
    def model(self) -> Model:
        """The model of the table, to predict with, save or export."""
        return self.advice.result.model

    def __str__(self) -> str:
        return csv_text(list(self.rows[0] if self.rows else ()), (row.values() for row in self.rows))


def suggest(
    table: Any = None,
    *,
    maximize: Goals = (),
    minimize: Goals = (),
    n: int | None = None,
    inputs: Names = (),
    ignore: Names = (),
    bounds: ByColumn = None,
    limits: Names = (),
    constraints: Any = (),
    conditions: ByColumn = None,
    failed: ByColumn = None,
    derived: ByColumn = None,
    replicates: ByColumn = None,
    sd: ByColumn = None,
    record: Names = (),
    where: ByColumn = None,
    pick: bool | None = None,
    x: Any = None,
    y: Any = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    method: Any = None,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    report: str | os.PathLike[str] | None = None,
    yes: bool = False,
    interactive: bool = False,
    save: bool = False,
    quiet: bool = False,
) -> Suggestions:
    """Propose the next `n` experiments from a table of earlier ones. The table is only read.

    A file needs `inputs`, or the set-up that `ego-py suggest` has saved beside it. A data frame or a dict
    needs them if a column's role is in doubt. Otherwise the ValueError shows a proposal.

    Parameters
    ----------
    table
        A CSV, TSV, Excel, .ods, .mat or .npy file, a data frame, or a dict of columns.
    maximize, minimize
        The columns to improve. Names match whatever their case and spacing.
    inputs, ignore
        Exactly these columns are the inputs, or these are not. With `inputs` and a goal, a saved set-up
        is not used.
    bounds
        By column, or "*" for all: `(low, high)`, `Real`, `Integer`, `Levels`, `Choice`, or text such as
        "2:9:int". By default an input spans its column's values. An output's bounds limit its predictions.
    limits
        On other outputs, such as "Stress <= 250".
    constraints
        On the inputs, such as "a + 2*b <= 10", or anything else that `cheap_constraints` takes.
    conditions
        Today's value of each column that is recorded but cannot be set.
    failed
        The value that marks a failed run, by column: `{"Cured": "no"}`.
    derived
        The formula of each column that follows from the inputs: `{"Ratio": "Hardener / Resin"}`.
    replicates, sd
        By output: the columns that hold its repeated measurements; or its standard deviation, as a number
        or a column.
    record
        Results to predict, with no goal.
    where
        Use only the rows that have these values, by column.
    pick
        Pick among the rows that have no result. By default those count as runs under way.
    x, y
        Matrices of inputs and outputs: names in the file `table`, .npy files, or arrays. Their columns are
        called x1, x2, ... and y, or y1, y2, ... They are minimized, unless `maximize` is True or names some.
    sheet, decimal, encoding
        For a file that leaves them in doubt.
    seed
        By default the number of rows, so that the same table gives the same runs.
    out, overwrite
        An .xlsx or CSV file for the next runs, in the table's layout. One that holds entries which are not
        in the table is replaced only with `overwrite`.
    report
        An HTML page to write, on the table's runs and the next ones.
    yes, interactive, save
        Accept the proposed roles; or ask about them at the terminal. Save the set-up beside the file.
    quiet
        Do not print the notes to standard error.
    """
    if report and Path(report).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"report must end in .html, got {report}")
    notes: list[str] = []
    say = _reporter(notes, quiet)
    lists = {"inputs": inputs, "ignore": ignore, "limits": limits, "record": record}
    lists["constraints"] = constraints
    mappings = {"bounds": bounds, "conditions": conditions, "failed": failed, "derived": derived, "sd": sd}
    options: dict[str, Any] = {name: _as_list(given) for name, given in lists.items()}
    options |= {name: _as_mapping(given, name) for name, given in mappings.items()}
    options |= {"maximize": _goals(maximize, []), "minimize": _goals(minimize, [])}
    path = Path(table) if isinstance(table, str | os.PathLike) and x is None and y is None else None
    # A command that is complete in itself always gives the same runs, whatever was saved before.
    afresh = bool(options["inputs"] and (options["maximize"] or options["minimize"]))
    setup = (load_setup(path) if path and not afresh else None) or Setup()
    reading = {"sheet": sheet, "decimal": decimal, "encoding": encoding}
    setup.reading |= {name: value for name, value in reading.items() if value is not None}
    setup.replicates |= {
        name: _as_list(given) for name, given in _as_mapping(replicates, "replicates").items()
    }
    setup.batch_size = as_count(setup.batch_size if n is None else n, "n", least=1, most=MAX_BATCH)
    setup.method, setup.pick = method or setup.method, setup.pick if pick is None else bool(pick)
    if rules := options["constraints"]:
        setup.constraints, setup.mixtures = rules, []
    if x is None and y is None:
        whole = _read(table, setup, options)
    else:
        matrices, x_names, y_names = read_matrices(table, x, y)
        whole = table_of(matrices, y_names)
        options |= _goals_of_matrix(y, y_names, maximize, minimize, options["limits"])
        options["inputs"] = options["inputs"] or x_names
    chosen = {whole[name].name: as_text(as_cell(v)) for name, v in _as_mapping(where, "where").items()}
    setup.where = {name: value for name, value in (setup.where | chosen).items() if value != "*"}
    data = _rows_in_use(whole, setup)
    setup, on_roles = settle(setup, data, options, path, yes=yes, interactive=interactive)
    say(on_roles)

    def save_if_asked() -> None:
        if save and path and path.is_file():
            say(save_setup(setup, path, afresh=afresh))

    destination = _destination(out, whole, setup, path, overwrite=overwrite, reuse=save and not report)
    if not on_roles:
        # Answers that were typed must outlast a fault in a cell. Options are kept only once they have worked.
        save_if_asked()
    advice = advise(data, setup, seed, say)
    if not advice.points and not report:
        raise ValueError(
            "There is no new run to suggest: every allowed one is in the table. "
            'Widen the bounds, or allow finer steps, with --bounds "COLUMN=LOW:HIGH:STEP".'
        )
    checks = verdicts.cross_validated(advice)
    findings = Findings(advice, checks, prospects(advice, {name: check.q2 for name, check in checks.items()}))
    found = _suggestions(findings, notes, say)
    if report:
        from ego_py.tables.report import write_table_report

        numbers = next_numbers(whole, setup, len(found.rows))
        write_table_report(findings, found.rows, numbers, Path(report), (path or Path(report)).stem)
    if destination:
        say(next_runs.write_next_runs(destination, whole, setup, found.rows))
    save_if_asked()
    return found


def _read(source: Any, setup: Setup, options: Mapping[str, Any]) -> Table:
    try:
        return read_table(source, _wanted(setup, options), **setup.reading)
    except MissingColumn as error:
        if not setup.outputs or any(options[key] for key in (*GOALS, "limits")):
            raise
        raise ValueError(
            f"{error}. The saved set-up has that name. If the column was renamed or removed, "
            "give the goal again with --maximize or --minimize."
        ) from None


def _wanted(setup: Setup, options: Mapping[str, Any]) -> list[str]:
    """The names by which the sheet and its header are found."""
    goals = [name for goal in GOALS for name in options[goal]] or list(setup.outputs)
    means = list(setup.replicates)
    names = [*goals, *(read_limit(text)[0] for text in options["limits"])]
    firsts = [columns[0].split(",")[0] for columns in setup.replicates.values() if columns]
    return [name for name in names if not matches(name, means)] or firsts


def _rows_in_use(table: Table, setup: Setup) -> Table:
    for name, value in setup.where.items():
        table = rows_where(table, name, value)
    return with_means(without_struck_out(table), setup)


def _destination(
    out: Any, table: Table, setup: Setup, source: Path | None, *, overwrite: bool, reuse: bool
) -> Path | None:
    """Where the next runs go. With `reuse`, where they went before, unless that would lose anything."""
    if out is None and reuse and source and setup.out:
        out = next_runs.free_name(source.parent / setup.out, table, setup)
    elif out is not None and source:
        is_beside = out and Path(out).resolve().parent == source.resolve().parent
        setup.out = Path(out).name if is_beside else out and str(Path(out).resolve())
    if not out:
        return None
    next_runs.check_destination(Path(out), table, setup, source, overwrite=overwrite)
    return Path(out)


def _suggestions(findings: Findings, notes: list[str], say: Callable[..., None]) -> Suggestions:
    advice, setup, rows = findings.advice, findings.advice.setup, []
    for point, means, sds in zip(advice.points, *advice.predict(advice.points), strict=True):
        row = {name: point[name] for name in (*setup.variables, *setup.conditions)}
        row |= {name: _derived(advice.table, name, text, point) for name, text in setup.derived.items()}
        for name, mean, sd in zip(setup.outputs, means.tolist(), sds.tolist(), strict=True):
            row[f"predicted {name}"], row[f"predicted {name} sd"] = verdicts.round_prediction(mean, sd)
        rows.append(row)
    q2 = {name: check.q2 for name, check in findings.checks.items()}
    say([*verdicts.on_outsiders(advice), *verdicts.on_best(advice), *verdicts.beside_best(advice)])
    say(verdicts.on_trust(findings.checks))
    if edges := verdicts.at_edges(advice):
        say([f"At the edge of the table's range: {listed(edges)}. If you can go further, give --bounds."])
    say(on_hopeless(advice, findings.prospects))
    reasons = [prospect.reason for prospect in findings.prospects]
    tally = reasons if len(reasons) <= 12 else [f"{n} to {reason}" for reason, n in Counter(reasons).items()]
    say([f"Reasons for the next runs: {listed(tally)}."] if reasons else [])
    variables = {name: advice.result.space.declared[name] for name in setup.variables}
    ranges = {name: check.q2_range for name, check in findings.checks.items()}
    return Suggestions(rows, variables, q2, ranges, notes, reasons, advice)


def _derived(table: Table, name: str, text: str, point: Mapping[str, Any]) -> float | None:
    """With six digits, or with the column's own decimals if those give three."""
    value = float(f"{Expression(text, point)(point):.6g}")
    if not np.isfinite(value):
        return None
    written = table.rough_numbers(table[name])
    places = max(map(written_decimals, written[np.isfinite(written)][:200]), default=0)
    return round(value, max(places, written_decimals(float(f"{value:.3g}"))))


def _goals_of_matrix(
    matrix: Any, names: list[str], maximize: Goals, minimize: Goals, limits: list[str]
) -> dict[str, list[str]]:
    limited = [folded(read_limit(text)[0]) for text in limits]
    free = [name for name in names if name not in limited] or names
    return {
        "maximize": _goals(maximize, free, matrix),
        "minimize": _goals(minimize or not maximize, free, matrix),
    }


def _as_mapping(given: Any, option: str) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise ValueError(f"{option} must be a mapping from columns to values, got {given!r:.80}")
    return dict(given or {})


def _as_list(given: Any) -> list[Any]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    return list(given) if is_many else [] if given is None else [given]


def _goals(given: Goals, all_outputs: list[str], matrix: Any = None) -> list[str]:
    """True, or the name of the matrix of outputs, stands for all its columns."""
    if given is True or (isinstance(matrix, str) and _as_list(given) == [matrix]):
        return all_outputs
    return _as_list(given or ())


def _reporter(notes: list[str], quiet: bool) -> Callable[[Iterable[str]], None]:
    """Notes are printed as they come, so that an error further on has them for context."""

    def say(lines: Iterable[str]) -> None:
        for line in lines:
            notes.append(line)
            if not quiet and sys.stderr is not None:
                print(line, file=sys.stderr)

    return say
