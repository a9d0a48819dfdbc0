"""A model's predictions for a table of designs."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ego_py.arrays import Array
from ego_py.kriging import KrigingModel, kriging_mean_sd
from ego_py.messages import say
from ego_py.space import Choice, Space
from ego_py.surrogate import Model
from ego_py.surrogate.accuracy import beyond_the_data
from ego_py.tables.cells import as_text
from ego_py.tables.layout import read_table
from ego_py.tables.names import not_among
from ego_py.tables.runs import label_places
from ego_py.tables.table import Table


def predictions(
    model: Model | KrigingModel, designs: Any, ranges: Mapping[str, Any], **reading: Any
) -> dict[str, list[Any]]:
    """Columns: the designs, each output with its deviation and 95% interval, and a note on guesses.

    `ranges` has the lowest and highest value that an output can have at all.
    """
    space = model.space if isinstance(model, Model) else Space(np.column_stack([model.lb, model.ub]))
    table = read_table(designs, list(space.names), **reading)
    x = _designs(table, space)
    for note in table.notes:
        say(f"{table.source}: {note}")
    if isinstance(model, Model):
        names, runs, u = model.outputs.names, model.history.observations.u, space.encode(x)
        mean, variance = model.predict_outputs(u)
        sd, (low, high) = np.sqrt(variance), model.interval_outputs(u, 0.95)
    else:
        names, runs = ("y",), space.encode(model.x)
        mean, sd = (part[:, None] for part in kriging_mean_sd(model, x))
        low, high = mean - 1.96 * sd, mean + 1.96 * sd
    points = [list(point.values()) if space.named else point for point in space.plain_points(x)]
    columns = {name: [point[i] for point in points] for i, name in enumerate(space.names)}
    for j, name in enumerate(names):
        ends = ranges.get(name, (-np.inf, np.inf))
        parts = mean[:, j].clip(*ends), sd[:, j], low[:, j].clip(*ends), high[:, j].clip(*ends)
        for suffix, values in zip(("", " sd", " low", " high"), parts, strict=True):
            columns[_unused(name + suffix, columns)] = values.tolist()
    beyond, variables = beyond_the_data(space, runs, x), np.array(space.names)
    return columns | {_unused("outside the data in", columns): [", ".join(variables[row]) for row in beyond]}


def doubts(model: Model | KrigingModel) -> Iterator[str]:
    """A line for each output whose runs leave gaps, or are too few to tell its accuracy."""
    if isinstance(model, Model):
        for j, name in enumerate(model.outputs.names):
            if (check := model.cross_validate().of_output(j)).caveat:
                yield f"{name}: {check}"


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    return _unused(f"predicted {name}", taken) if name in taken else name


def _designs(table: Table, space: Space) -> Array:
    """Every row must be whole, since leaving one out would put the predictions beside the wrong rows."""
    columns = []
    for name, variable in space.variables.items():
        column = table[name]
        values = label_places(column, variable) if isinstance(variable, Choice) else table.numbers(column)
        for row in np.flatnonzero(np.isnan(values))[:1].tolist():
            text = as_text(column.cells[row])
            if text and isinstance(variable, Choice):
                hint = not_among(text, map(str, variable.labels))
                raise table.fault(column, row, f"the model has no label {text!r}; {hint}")
            raise table.fault(column, row, "a prediction needs a value here")
        columns.append(values)
    return np.column_stack(columns)
