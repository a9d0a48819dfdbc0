"""What is declared about a table's columns, and the file beside the table that keeps it."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ego_py.arrays import as_floats
from ego_py.space.variables import Variable, describe_variable, read_bounds
from ego_py.tables.files import read_text
from ego_py.tables.layout import READING_KEYS
from ego_py.tables.toml import Keys, checked, parse_toml

_HEADING = "What `ego-py suggest` knows about the table beside this file. You can edit it."
_AT_TOP: Keys = {
    **dict.fromkeys(("variables", "outputs", "table", "earlier_runs"), (dict,)),
    "batch_size": (int, float),
    "method": (str,),
    "constraints": (list,),
}
_IN_TABLE: Keys = {
    **dict.fromkeys(("failed", "derived", "replicates", "sd", "ranges", "where"), (dict,)),
    "pick": (bool,),
    "out": (str,),
}
_OF_A_STUDY = ("max_evals", "workers", "journal", "command")
"""With these the file is also a study for `ego-py run`. They are kept, and not used here."""


@dataclass
class Setup:
    """Each column's role, by the table's own names, and the options that hold from round to round."""

    variables: dict[str, Variable | None] = field(default_factory=dict)
    """The inputs. None until the range is taken from the table."""
    outputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    conditions: dict[str, Any] = field(default_factory=dict)
    """Today's value of each, or None. It is never saved, since tomorrow it is another."""
    failed: dict[str, str] = field(default_factory=dict)
    """The value that marks a failed run, by column."""
    derived: dict[str, str] = field(default_factory=dict)
    """Arithmetic on the inputs, by column."""
    ignored: dict[str, str] = field(default_factory=dict)
    """With the reason."""
    replicates: dict[str, list[str]] = field(default_factory=dict)
    sd: dict[str, str | float] = field(default_factory=dict)
    """A number or a column, by output."""
    ranges: dict[str, list[float]] = field(default_factory=dict)
    """The values that an output can have at all."""
    where: dict[str, str] = field(default_factory=dict)
    constraints: list[Any] = field(default_factory=list)
    mixtures: list[str] | None = field(default_factory=list)
    """Sums that the table shows. None once they are saved, among the constraints."""
    reading: dict[str, str] = field(default_factory=dict)
    batch_size: int = 1
    method: Any = "auto"
    pick: bool = False
    out: str = ""

    @property
    def rules(self) -> list[Any]:
        return [*self.constraints, *(self.mixtures or ())]

    @property
    def by_role(self) -> dict[str, dict[str, Any]]:
        """A column is in at most one of these."""
        return {
            "an input": self.variables,
            "an output": self.outputs,
            "a condition": self.conditions,
            "a mark of failure": self.failed,
            "derived": self.derived,
            "ignored": self.ignored,
        }

    @property
    def replicate_columns(self) -> list[str]:
        return [name for names in self.replicates.values() for name in names]

    def range_of(self, output: str) -> tuple[float, float]:
        low, high = self.ranges.get(output, (-math.inf, math.inf))
        return low, high

    def has_role(self, name: str) -> bool:
        groups = (*self.by_role.values(), self.replicate_columns, self.sd.values())
        return any(name in group for group in groups)

    def release(self, name: str) -> None:
        """Take away the column's role."""
        for group in (*self.by_role.values(), self.sd, self.ranges):
            group.pop(name, None)


def setup_path(table: Path) -> Path:
    return table.with_suffix(".setup.toml")


def load_setup(table: Path) -> Setup | None:
    if not (path := setup_path(table)).is_file():
        return None
    try:
        return _from_plain(parse_toml(read_text(path)), table)
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"{path.name}: {error}. Mend the file, or delete it to start again.") from None


def _from_plain(top: dict[str, Any], table: Path) -> Setup:
    top = checked({key: top[key] for key in top if key not in _OF_A_STUDY}, _AT_TOP)
    roles = checked(top.pop("table", {}), {**_IN_TABLE, "ignore": (list,), "conditions": (list,)})
    reading = checked(top.pop("earlier_runs", {}), dict.fromkeys(("file", *READING_KEYS), (str,)))
    outputs = top.pop("outputs", {})
    for name, ends in roles.get("ranges", {}).items():
        if len(ends := as_floats(ends, f"the range of {name!r}").ravel()) != 2 or ends[0] >= ends[1]:
            raise ValueError(f"the range of {name!r} must be like [0, 100]")
    for key in ("derived", "replicates"):
        for name, given in roles.get(key, {}).items():
            if not isinstance(given, str if key == "derived" else list):
                raise ValueError(
                    f"{name!r} in {key} must be {'text' if key == 'derived' else 'a list of columns'}"
                )
    return Setup(
        variables=dict(read_bounds(top.pop("variables", {}))),
        outputs={
            name: {"goal": role} if isinstance(role, str) else dict(role) for name, role in outputs.items()
        },
        conditions=dict.fromkeys(roles.pop("conditions", ())),
        ignored=dict.fromkeys(roles.pop("ignore", ()), ""),
        # runs.csv and runs.xlsx share their roles, but not their sheet or decimal mark.
        reading=reading if reading.pop("file", table.name) == table.name else {},
        mixtures=None,
        **top,
        **roles,
    )


def save_setup(setup: Setup, table: Path, *, afresh: bool) -> list[str]:
    """Notes on what was done. The user's comments stay; a file that is replaced `afresh` is kept as .bak."""
    path, plain = setup_path(table), _to_plain(setup, table)
    text = read_text(path) if path.is_file() and path.stat().st_size else ""
    with suppress(ValueError):
        if _to_plain(_from_plain(parse_toml(text), table), table) == plain:
            return []
    import tomlkit

    document = tomlkit.parse(f"# {_HEADING}\n" if afresh or not text else text.replace("\u00a0", " "))
    _update(document, plain | {key: document[key] for key in _OF_A_STUDY if key in document})
    enough = f'"ego-py suggest {table.name}" is enough'
    if setup.conditions:
        enough += ", with that day's conditions"
    notes = [f"Saved the set-up in {path.name}. Next time, {enough}."]
    try:
        if afresh and text:
            kept = path.replace(path.with_suffix(".toml.bak"))
            notes.append(f"Warning: this command replaces the earlier set-up, which is now {kept.name}.")
        path.write_text(tomlkit.dumps(document), encoding="utf-8")
    except OSError as error:
        return [f"Warning: the set-up could not be saved ({error}), so give the same options next time."]
    return notes


def _to_plain(setup: Setup, table: Path) -> dict[str, Any]:
    if not all(isinstance(value, str) for value in (*setup.rules, setup.method)):
        raise ValueError("A set-up can be saved only if its constraints and its method are text")
    roles = {"ignore": list(setup.ignored), "conditions": list(setup.conditions)}
    roles |= {key: getattr(setup, key) for key in _IN_TABLE}
    plain = {
        "earlier_runs": {"file": table.name, **setup.reading},
        "batch_size": setup.batch_size,
        "method": None if setup.method == "auto" else setup.method,
        "constraints": setup.rules,
        "variables": {name: describe_variable(v) for name, v in setup.variables.items() if v},
        "outputs": setup.outputs,
        "table": {key: value for key, value in roles.items() if value},
    }
    return {key: value for key, value in plain.items() if value}


def _update(section: Any, plain: Mapping[str, Any]) -> None:
    """Change only what differs."""
    import tomlkit

    for key in [key for key in section if key not in plain]:
        del section[key]
    for key, value in plain.items():
        if isinstance(section, tomlkit.TOMLDocument) and key in ("variables", "outputs", "table"):
            _update(section.setdefault(key, tomlkit.table()), value)
        elif section.get(key) != value:
            if isinstance(value, dict):
                (inline := tomlkit.inline_table()).update(value)
                value = inline
            section[key] = value
