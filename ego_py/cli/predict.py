"""`ego-py predict`: a model's predictions for a table of designs."""

import zipfile
from pathlib import Path
from typing import Any

import click

from ego_py.cli.table_options import suggestions_for, table_options

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(no_args_is_help=True)
@click.argument("source", type=_FILE)
@click.argument("designs", type=_FILE)
@click.option(
    "-o", "--out", type=click.Path(dir_okay=False, path_type=Path), help="A new .csv file to write."
)
@click.option("--overwrite", is_flag=True, help="Replace the file of --out if it exists.")
@table_options
def command(source: Path, designs: Path, out: Path | None, overwrite: bool, **options: Any) -> None:
    """Predict the outputs for a table of DESIGNS.

    SOURCE is a journal, a saved model or a table of runs.

    It prints CSV: the design, then each output with its standard deviation and the ends of its 95% interval,
    and the variables in which the design is outside the data. A table of runs takes the set-up and options
    of `suggest`. Otherwise --sheet, --decimal and --encoding are for DESIGNS, and there are no others.
    """
    from ego_py.messages import counted
    from ego_py.tables.export import csv_text
    from ego_py.tables.predictions import doubts, predictions

    if out and (out.suffix.lower() != ".csv" or (out.exists() and any(map(out.samefile, (source, designs))))):
        raise ValueError(f"--out must end in .csv and differ from the files that are read, got {out}")
    if out and out.exists() and not overwrite:
        raise ValueError(f"{out} exists already; choose another name, or replace it with --overwrite")
    model, ranges, reading = _model(source, options)
    columns = predictions(model, designs, ranges, **reading)
    if outside := sum(map(bool, list(columns.values())[-1])):
        click.echo(
            f"Warning: outside the data, where a prediction is a guess: {counted(outside, 'row')}.", err=True
        )
    for note in doubts(model):
        click.echo(f"Warning: {note}", err=True)
    text = csv_text(list(columns), zip(*columns.values(), strict=True))
    if out:
        out.write_text(text, encoding="utf-8-sig", errors="backslashreplace")
    else:
        click.echo(text, nl=False)


def _model(source: Path, options: dict[str, Any]) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    """The model, the declared range of each output, and how to read the designs."""
    from ego_py.study import load_result
    from ego_py.study.opening import is_journal
    from ego_py.surrogate import load_model
    from ego_py.tables.layout import READING_KEYS

    if not (is_journal(source) or _is_saved_model(source)):
        advice = suggestions_for(source, options | {"quiet": True}, save=False).advice
        return advice.result.model, advice.setup.ranges, {"decimal": options["decimal"]}
    if any(value not in (None, False, (), {}) for name, value in options.items() if name not in READING_KEYS):
        raise click.UsageError(f"{source.name} is no table of runs, so it takes none of the options for one")
    model = load_result(source).model if is_journal(source) else load_model(source)
    return model, {}, {name: options[name] for name in READING_KEYS}


def _is_saved_model(path: Path) -> bool:
    """It may have any name. A workbook is a zip file too, but holds no arrays."""
    if path.suffix.lower() == ".npz" or not zipfile.is_zipfile(path):
        return path.suffix.lower() == ".npz"
    with zipfile.ZipFile(path) as archive:
        return all(name.endswith(".npy") for name in archive.namelist())
