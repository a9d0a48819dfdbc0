"""The user's rules: where an output is, and what marks a run as failed."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from pathlib import Path
from typing import Any

from ego_py.arrays import as_count
from ego_py.evaluation.solver_output.columns import Cell, column_values
from ego_py.evaluation.solver_output.curves import interpolated
from ego_py.evaluation.solver_output.numbers import differ_in_scale
from ego_py.evaluation.solver_output.patterns import matched_values
from ego_py.evaluation.solver_output.text import Hit, Line, Reading, Text, literal
from ego_py.limits import MAX_CURVE_VALUES
from ego_py.messages import nearest_hint, require_known

# The value with the highest of these keys is taken.
_EXTREMES: dict[str, Callable[[float], float]] = {"max": float, "min": lambda value: -value, "max_abs": abs}
_COLUMNS = ("column", "along")
_REDUCTIONS = ("last", "first", "mean", *_EXTREMES)


@dataclass(frozen=True)
class OutputRule:
    """Where one output is. With neither a pattern nor a column, it is in one of the plain layouts."""

    file: str | None = None
    pattern: str | None = None
    column: str | int | None = None
    after: str | None = None
    reduce: str | None = None
    along: str | int | None = None
    """For a curve: the column of its abscissae."""
    gradient: "OutputRule | None" = None
    """Where its derivatives are, one for each variable."""

    @property
    def is_plain(self) -> bool:
        return self.pattern is None and self.column is None

    def read(self, text: Text, is_curve: bool, at: Any = None, counted: Any = True) -> Reading:
        """A curve is the whole column, or every match; with `along`, its values at the abscissae `at`."""
        first, values = self._found(text, only_last=self.reduce in (None, "last") and not is_curve)
        if not is_curve:
            return _reduced(first, values, self.reduce)
        if self.along is not None:
            curve = [first[0], *(value for value, _ in values)]
            along = [value for value, _ in column_values(text, self.along, self.after)]
            note = f"first of {len(curve)}, interpolated at {len(at)} measurements"
            return Reading(interpolated(along, curve, at, counted), _line(first[1]), note)
        curve = [first[0], *(value for value, _ in islice(values, MAX_CURVE_VALUES))]
        return Reading(curve, _line(first[1]), f"first of {len(curve)}")

    def read_gradient(self, text: Text, variables: Sequence[str]) -> Reading:
        """By name if each value's line names another variable, and otherwise as a list."""
        first, rest = self._found(text, only_last=False)
        values, places = zip(first, *islice(rest, MAX_CURVE_VALUES), strict=True)
        reading = Reading(list(values), _line(first[1]), f"first of {len(values)}")
        is_name = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, variables))})(?![\w.])")
        labels = [is_name.findall(_line(place).text) for place in places[: len(variables) + 1]]
        names = [label[0] for label in labels if len(label) == 1]
        if len(set(names)) < len(reading.value):
            return reading
        return reading._replace(value=dict(zip(names, reading.value, strict=True)))

    def _found(self, text: Text, *, only_last: bool) -> tuple[tuple[float, Any], Iterator[tuple[float, Any]]]:
        """The first value and the others, each with its place."""
        values: Iterator[tuple[float, Any]]
        if self.column is not None:
            heading = f" under {self.after!r}" if self.after else ""
            values = column_values(text, self.column, self.after, any_heading=self.reduce in _EXTREMES)
            if_none = f"no table{heading} has a row with column {self.column!r}"
        else:
            values = matched_values(text, self.pattern or "", only_last=only_last)
            if_none = f"nothing matches the pattern '{self.pattern}'"
        if (first := next(values, None)) is None:
            raise ValueError(if_none)
        return first, values


RULE_KEYS = tuple(field.name for field in fields(OutputRule))


def output_rule(name: str, given: Any) -> OutputRule:
    """From a mapping with the keys of `OutputRule`."""
    where = f"the rule for reading {name!r}"
    keys = _keys(given, RULE_KEYS, where)
    for key in (key for key in _COLUMNS if not isinstance(keys.get(key, ""), str)):
        keys[key] = as_count(keys[key], f"the {key} of {name!r}, counted from 1", least=1)
    if "gradient" in keys:
        gradient = keys["gradient"] = output_rule(f"{name}.gradient", keys["gradient"])
        if gradient.is_plain or gradient.reduce or gradient.along or gradient.gradient:
            raise ValueError(f"{where}: its gradient needs a column or a pattern, and takes all their values")
    rule = OutputRule(**keys)
    if rule.pattern is not None and _compiled(rule.pattern, f"the pattern of {name!r}").groups != 1:
        raise ValueError(f"the pattern of {name!r} needs one group around the number, as in 'drag: (\\S+)'")
    if rule.pattern is not None and rule.column is not None:
        raise ValueError(f"{where} takes a pattern or a column, but not both")
    if rule.after and rule.column is None:
        raise ValueError(f"{where}: after gives the heading of a table, and needs a column")
    if rule.along is not None and rule.column is None:
        raise ValueError(f"{where}: along gives the abscissae of a curve, and needs a column")
    if rule.reduce and rule.is_plain:
        raise ValueError(f"{where}: reduce needs a pattern or a column")
    if rule.reduce not in (None, *_REDUCTIONS):
        raise ValueError(f"{where} has an unknown reduce; {nearest_hint(rule.reduce, _REDUCTIONS)}")
    return rule


@dataclass(frozen=True)
class Sign:
    """Text, or a regular expression, that is looked for in `file`, or else in the logs."""

    text: str | None = None
    pattern: str | None = None
    file: str | None = None

    def line_in(self, text: Text) -> Line | None:
        hit = next(text.hits(re.compile(self.pattern or literal(self.text or ""), re.MULTILINE)), None)
        return hit and hit.line()

    def __str__(self) -> str:
        return f"'{self.text or self.pattern}'"


def signs(given: Any, label: str) -> list[Sign]:
    """From one or a list of: text, or a mapping with the keys of `Sign`."""
    found = []
    for entry in given if isinstance(given, list | tuple) else [given]:
        keys = _keys({"text": entry} if isinstance(entry, str) else entry, ("text", "pattern", "file"), label)
        if ("text" in keys) == ("pattern" in keys):
            raise ValueError(f"{label} takes either a text or a pattern, got {entry!r:.80}")
        _compiled(keys.get("pattern", ""), f"the pattern in {label}")
        found.append(Sign(**keys))
    return found


def within_run(name: Any, label: str) -> str:
    path = Path(name)
    if path.anchor or ".." in path.parts:
        raise ValueError(f"{label} must be a path within each run's own folder, got {str(name)!r}")
    return path.as_posix()


def _keys(given: Any, known: tuple[str, ...], where: str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise ValueError(f"{where} must be a mapping with some of {', '.join(known)}; got {given!r:.80}")
    keys = {key: value for key, value in given.items() if value is not None}
    require_known(keys, known, f"{where} has an unknown key")
    for key, value in keys.items():
        if key == "file" and isinstance(value, str | Path):
            keys[key] = within_run(value, f"file in {where}")
        elif isinstance(value, re.Pattern) and key == "pattern":
            flags = [
                letter for letter, flag in zip("isx", (re.I, re.S, re.X), strict=True) if value.flags & flag
            ]
            keys[key] = "".join(f"(?{letter})" for letter in flags) + value.pattern
        elif key not in (*_COLUMNS, "gradient") and not (isinstance(value, str) and value.strip()):
            raise ValueError(f"{key} in {where} must be text, got {value!r:.80}")
    return keys


def _compiled(pattern: str, label: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{label} is not a regular expression: {error}") from None


def _reduced(first: tuple[float, Any], others: Iterator[tuple[float, Any]], reduce: str | None) -> Reading:
    """Each value comes with its `Cell` or `Hit`."""
    count, total, (value, place) = 1, first[0], first
    key, unit = _EXTREMES.get(reduce or ""), _unit(place)
    for entry in () if reduce == "first" else others:
        count, total = count + 1, total + entry[0]
        if unit and (other := _unit(entry[1])) != unit and differ_in_scale(other, unit):
            raise ValueError(f"{_line(first[1])}, and {_line(entry[1])}, have different units")
        # NaN in any row is the result, since the extreme of the other rows would hide it.
        if key is None or key(entry[0]) > key(value) or math.isnan(entry[0]):
            value, place = entry
    if count > 1 and reduce is None:
        raise ValueError(f"the column has {count} rows; choose with reduce: {', '.join(_REDUCTIONS)}")
    value = total / count if reduce == "mean" else abs(value) if reduce == "max_abs" else value
    return Reading(value, _line(place), f"{reduce} of {count}" if count > 1 else "", _unit(place))


def _line(place: Cell | Hit) -> Line:
    return place.line(1) if isinstance(place, Hit) else Line(place.number, place.text)


def _unit(place: Cell | Hit) -> str:
    if isinstance(place, Cell):
        return place.unit
    return place.word_after(1) if place.match.end(1) == place.match.end() else ""
