"""A design as the solver receives it: the command's arguments and files, with their placeholders filled."""

import itertools
import json
import math
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ego_py.definition.fidelities import Fidelities, read_fidelities
from ego_py.evaluation import level_values
from ego_py.evaluation.command import INPUTS, Command
from ego_py.evaluation.levels import AtLevel
from ego_py.evaluation.programs import UNSAFE_IN_BATCH
from ego_py.evaluation.templates import LONGEST_NUMBER, Placeholder, Template, shortened, worked_out
from ego_py.messages import nearest_hint
from ego_py.space import Choice, Space
from ego_py.space.expressions import Expression
from ego_py.space.points import named_points
from ego_py.study.earlier import is_study

# A sign, a point and an exponent such as e-05 take six characters. An exponent of three digits takes seven.
_FITTING_DIGITS = LONGEST_NUMBER - 6
# From 0.1 to 1e15, a number fits with every digit.
_ALWAYS_FITS = (0.1, 1e15)
_PRINTF_DIGITS = 6
# Designs that differ by this share of a range must differ for the solver too.
_FINEST_CHANGE = 1e-3


class SolverInput:
    """Refuses a command that would not see every variable, as when a placeholder is misspelt."""

    def __init__(self, command: Command, space: Space, fidelities: Fidelities | None = None) -> None:
        self._command, self._space = command, space
        taken = [*space.names, *command.derived]
        self._levels = level_values.values_by_level(command.levels, fidelities or Fidelities(), taken)
        self._true_level = [{}, *self._levels.values()][-1]
        names, self._derived = [*space.names, *self._true_level], {}
        for name, formula in command.derived.items():
            if name in names:
                raise ValueError(f"{name!r} is both a variable and derived")
            self._derived[name] = Expression(formula, names)
            names.append(name)
        # Bytes that are not UTF-8, and line ends, pass through unchanged.
        self.texts = {name: data.decode(errors="surrogateescape") for name, data in command.templates.items()}
        self._files = {name: Template(text, names) for name, text in self.texts.items()}
        self._args = [[Template(arg, names) for arg in program.args] for program in command.programs]
        templates = [*self._files.values(), *(arg for args in self._args for arg in args)]
        self._placeholders = list(dict.fromkeys(p for template in templates for p in template.placeholders))
        self._check_use()
        self._check_batch_files()

    def values(self, point: Any) -> dict[str, Any]:
        if isinstance(point, AtLevel):
            return self.values(point.point) | self._levels[point.fidelity]
        return named_points(self._space.rows(point), self._space.variables)[0]

    def steps(self, values: Mapping[str, Any]) -> list[dict[str, Any]]:
        values = self._with_derived(values)
        return [
            {"args": [arg.fill(values) for arg in args], "stdin": program.stdin}
            for args, program in zip(self._args, self._command.programs, strict=True)
        ]

    def filled_files(self, values: Mapping[str, Any]) -> dict[str, str]:
        values = self._with_derived(values)
        return {name: template.fill(values) for name, template in self._files.items()}

    def write(self, values: Mapping[str, Any], texts: Mapping[str, str], folder: Path) -> None:
        """`texts` are the `filled_files` of these values."""
        for name, source in self._command.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, folder / name, dirs_exist_ok=True, ignore=self._own_folder)
            else:
                shutil.copy(source, folder / name)
        (folder / INPUTS).write_text(json.dumps(self._with_derived(values)), encoding="utf-8")
        for name, text in texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode(errors="surrogateescape"))
        for name in self._command.reader.files:
            # A copied case folder may hold the result of a trial run.
            (folder / name).unlink(missing_ok=True)

    def writable_space(self) -> Space:
        """The space, limited to the numbers that the placeholders write without any loss."""
        digits: dict[str, int] = {}
        decimals: dict[str, int] = {}
        for placeholder, name in self._of_variables():
            precision = _PRINTF_DIGITS if placeholder.precision is None else placeholder.precision
            if placeholder.kind in ("f", "F"):
                decimals[name] = min(precision, decimals.get(name, precision))
            elif placeholder.kind != "d":
                rounded = max(precision + (placeholder.kind in ("e", "E")), 1)
                variable = self._space.declared[name]
                most = rounded if placeholder.is_rounded else _fitting_digits(variable, placeholder)
                digits[name] = min(most, digits.get(name, most))
        space = self._space.rounded(digits, decimals)
        self._check_formats(space)
        return space

    def as_written(self, points: Any, label: str) -> Any:
        """Designs that the user chose, with the values that the solver will get."""
        rows = self._space.rows(points, label).copy()
        for placeholder, name in self._of_variables():
            index = self._space.names.index(name)
            column, low, high = rows[:, index], self._space.lower[index], self._space.upper[index]
            for i, value in enumerate(column.tolist() if placeholder.kind != "d" else ()):
                written = float(placeholder.write({name: value}))
                if placeholder.is_rounded and low <= value <= high and not low <= written <= high:
                    raise ValueError(
                        f"{placeholder.text} writes the {value} of {label} as {written}, outside the bounds"
                    )
                # A bound itself may be longer than a placeholder can write.
                column[i] = written if low <= written <= high else value
        return self._space.points(rows)

    def _of_variables(self) -> list[tuple[Placeholder, str]]:
        """The placeholders that hold one numeric variable as it is."""
        numeric = [
            name for name, variable in self._space.declared.items() if not isinstance(variable, Choice)
        ]
        return [(p, p.names[0]) for p in self._placeholders if p.source in numeric]

    def _with_derived(self, values: Mapping[str, Any]) -> dict[str, Any]:
        values = {**values, **{k: v for k, v in self._true_level.items() if k not in values}}
        for name, formula in self._derived.items():
            values[name] = worked_out(formula, values)
        return values

    def _behind(self, placeholders: list[Placeholder]) -> set[str]:
        """The names that these depend on, also by way of derived ones."""
        used = {name for placeholder in placeholders for name in placeholder.names}
        for name, formula in reversed(self._derived.items()):
            used |= set(formula.names) if name in used else set()
        return used

    def _check_use(self) -> None:
        space, used = self._space, self._behind(self._placeholders)
        for name in self._command.must_vary:
            if not self._files[name].placeholders:
                words = re.findall(r"\{\w+\}", self.texts[name])
                hint = f"{words[0]} is not declared" if words else "is it UTF-8?"
                raise ValueError(
                    f"the template {name} has no placeholder such as {{{space.names[0]}}}; {hint}"
                )
        args = [arg for program in self._command.programs for arg in program.args]
        strangers = set(re.findall(r"\{(\w+)\}", "\n".join([*args, *self.texts.values()]))) - used
        unused = [space.names[i] for i in space.free[~space.held] if space.names[i] not in used]
        if unused and (used - self._true_level.keys() or any(f"{{{word}}}" in args for word in strangers)):
            hint = f"; {nearest_hint(unused[0], sorted(strangers))}" if strangers else ""
            raise ValueError(f"{{{unused[0]}}} is in neither the command's args nor its templates{hint}")
        formulas = [
            p for p in self._placeholders if not isinstance(p.source, str) or p.source in self._derived
        ]
        level_values.check_use(self._levels, used, self._behind(formulas))
        for own in self._levels.values():
            for placeholder in self._placeholders:
                if placeholder.source in own:
                    _check_label(placeholder, own[placeholder.names[0]])

    def _check_batch_files(self) -> None:
        for program, args in zip(self._command.programs, self._args, strict=True):
            for name in self._behind([p for arg in args for p in arg.placeholders if program.is_batch_file]):
                labels = getattr(self._space.declared.get(name), "labels", ())
                labels = [own[name] for own in self._levels.values() if name in own] or labels
                if UNSAFE_IN_BATCH.search("".join(map(str, labels))):
                    raise ValueError(
                        f"a batch file would act on symbols in the labels of {name!r}: use a template"
                    )

    def _check_formats(self, space: Space) -> None:
        """Refuse a format that cannot write a variable, or that writes two of its values alike."""
        for placeholder in self._placeholders:
            for label in getattr(space.declared.get(placeholder.names[0]), "labels", ()):
                if isinstance(placeholder.source, str):
                    _check_label(placeholder, label)
        in_arithmetic = [p for p in self._placeholders if p.source not in space.names]
        for name in self._behind(in_arithmetic):
            if not all(
                isinstance(label, int | float) for label in getattr(space.declared.get(name), "labels", ())
            ):
                raise ValueError(f"{name!r} has labels that are not numbers, and cannot be part of a formula")
        designs = np.random.default_rng(0).uniform(0.05, 0.45, (5, space.dimension))
        ends = np.array([[0.0], [1.0]]).repeat(space.dimension, axis=1)
        points = named_points(space.decode(np.vstack([ends, designs])), space.variables)
        for (placeholder, _), point in itertools.product(self._of_variables(), points):
            placeholder.write(point)
        rounded = self._behind([p for p in in_arithmetic if p.is_rounded])
        exact = self._behind([p for p in self._placeholders if p not in in_arithmetic or not p.is_rounded])
        for column, name in enumerate(space.names[i] for i in space.free):
            if name in rounded - exact:
                self._check_resolution(space, designs, column, name)

    def _check_resolution(self, space: Space, designs: Any, column: int, name: str) -> None:
        step = np.eye(space.dimension)[column] / (space.levels[column] or 1 / _FINEST_CHANGE)
        points = (named_points(space.decode(u), space.variables) for u in (designs, designs + step))
        placeholders = [p for p in self._placeholders if name in self._behind([p])]
        alike = 0
        for pair in zip(*points, strict=True):
            # A formula may be undefined at a design that the cheap constraints rule out.
            with suppress(ValueError):
                one, other = ([p.write(self._with_derived(point)) for p in placeholders] for point in pair)
                alike += pair[0] != pair[1] and one == other
        if alike > 1:
            raise ValueError(
                f"{placeholders[0].text} writes different values of {name!r} alike, so runs would repeat. "
                f"Allow more digits, or give {name!r} a step that it can write"
            )

    def _own_folder(self, parent: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(parent, name) == self._command.folder]


def writable_study(command: Command, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `Optimizer`, changed so that every design is stored just as the solver gets it."""
    bounds, rules = arguments["bounds"], arguments.get("cheap_constraints")
    has_space = isinstance(bounds, Space)
    fidelities = read_fidelities(arguments.get("fidelities"))[0]
    inputs = SolverInput(command, bounds if has_space else Space(bounds, rules), fidelities)
    changed = {"bounds": inputs.writable_space(), "cheap_constraints": rules if has_space else None}
    # Earlier runs have been made already, and keep their values.
    is_earlier = arguments.get("y0") is not None or is_study(arguments.get("x0"))
    for key in ("baseline",) if is_earlier else ("baseline", "x0"):
        if arguments.get(key) is not None:
            changed[key] = inputs.as_written(arguments[key], key)
    return {**arguments, **changed}


def _fitting_digits(variable: Any, placeholder: Placeholder) -> int:
    smallest, largest = sorted((abs(variable.low), abs(variable.high)))
    width = min(placeholder.field or LONGEST_NUMBER, LONGEST_NUMBER)
    has_sign = variable.low < 0 or "+" in placeholder.layout
    longest = min(_ALWAYS_FITS[1], 10 ** (width - has_sign - len(".0")))
    if variable.low * variable.high > 0 and _ALWAYS_FITS[0] <= smallest and largest < longest:
        return min(width - has_sign - len("0."), 17)
    if width < LONGEST_NUMBER:
        return width - has_sign - len(".e-05")
    is_extreme = any(end and abs(math.log10(end)) > 80 for end in (smallest, largest))
    return 17 if variable.low == variable.high == shortened(variable.low) else _FITTING_DIGITS - is_extreme


def _check_label(placeholder: Placeholder, label: Any) -> None:
    written = placeholder.write({placeholder.names[0]: label})
    if placeholder.is_rounded and isinstance(label, int | float) and float(written) != label:
        raise ValueError(f"{placeholder.text} writes the label {label!r} as {written}; allow more digits")
