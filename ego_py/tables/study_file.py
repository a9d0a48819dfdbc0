"""A study described in a TOML file, read into the arguments of `minimize`."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ego_py.definition.arguments import ARGUMENTS
from ego_py.definition.fidelities import read_fidelities
from ego_py.evaluation import Command
from ego_py.evaluation.solver_input import SolverInput, writable_study
from ego_py.evaluation.solver_output.rules import RULE_KEYS
from ego_py.messages import say
from ego_py.space import Space
from ego_py.study import Optimizer, Result
from ego_py.study.automatic import MemoryJournal
from ego_py.study.journal import Journal, read_journal
from ego_py.study.opening import result_of
from ego_py.tables.files import read_text
from ego_py.tables.layout import READING_KEYS
from ego_py.tables.measurements import MEASUREMENT_KEYS, read_measurements
from ego_py.tables.names import folded, not_among
from ego_py.tables.runs import read_runs
from ego_py.tables.study_levels import read_levels
from ego_py.tables.toml import BACKSLASH_HINT, Keys, checked, parse_toml

_NUMBER = (int, float)
# The file gives these by way of [variables], [outputs], [command], constraints and earlier_runs.
_GIVEN_OTHERWISE = {"bounds", "cheap_constraints", "x0", "y0", "fingerprint", "maximize", "eq_tolerance"}
_COUNTS = {"n_obj", "n_con", "n_eq"}
_STUDY: Keys = {
    **{key: kinds for key, kinds in ARGUMENTS.items() if key not in _GIVEN_OTHERWISE | _COUNTS},
    # `ego-py suggest` keeps the roles of a table's columns under [table].
    **dict.fromkeys(("variables", "outputs", "command", "table"), (dict,)),
    "constraints": ARGUMENTS["cheap_constraints"],
    "earlier_runs": (str, dict),
    "journal": (str,),
    "workers": _NUMBER,
}
_COMMAND: Keys = {
    "run": (list,),
    **dict.fromkeys(("templates", "files"), (list, dict, str)),
    **dict.fromkeys(("stdin", "result_file", "folder"), (str,)),
    **dict.fromkeys(("failed_if", "failed_unless"), (str, list, dict)),
    **dict.fromkeys(("env", "derived"), (dict,)),
    "keep": (str, list),
    "timeout": _NUMBER,
}
_EARLIER_RUNS: Keys = dict.fromkeys(("file", *READING_KEYS), (str,))
_OTHER_WORDS = {
    "budget": "max_evals",
    "bounds": "variables",
    "args": "run",
    "cheap_constraints": "constraints",
}
# The argument after these is a program, in which a line end is no mistake.
_BEFORE_CODE = ("-c", "-e", "-r", "--eval", "-batch")
# Other top-level keys, such as seed or target, are also likely names of a variable or an output.
_NO_NAMES = ("max_evals", "workers", "batch_size", "earlier_runs", "constraints", "max_time", "journal")


@dataclass(frozen=True)
class StudyFile:
    """A study file as `read_study` returns it. `minimize(study.command, **study.arguments)` runs it."""

    command: Command | None
    """None if the file has no `[command]`, as for job scripts."""
    arguments: dict[str, Any]
    """The keyword arguments for `minimize`."""
    notes: tuple[str, ...] = ()
    """On how the earlier runs were read."""

    def optimizer(self, *, shared: bool = False, **changes: Any) -> Optimizer:
        """The study, to ask and tell. `shared` is as for `Optimizer.from_journal`."""
        arguments = {key: value for key, value in (self.arguments | changes).items() if key != "workers"}
        if self.command is not None:
            arguments = writable_study(self.command, arguments) | {"fingerprint": self.command.fingerprint()}
        if shared:
            # A fault in the file must not leave an empty journal behind.
            if not arguments["journal"].exists():
                unwritten: dict[str, Any] = arguments | {"journal": False}
                Optimizer(**unwritten).close()
            arguments["journal"] = Journal(arguments["journal"], shared=True)
        return Optimizer(**arguments)


def read_study(path: str | os.PathLike[str]) -> StudyFile:
    """Read a study file, to run it from Python.

    Paths in the file are relative to its folder. The journal and the runs' folder are named after it.
    """
    path = Path(path)
    text = read_text(path)
    try:
        return _study(_settings(text), path)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def journal_of(path: Path) -> Path:
    """The journal of a study file, which need not be one that can run here. Any other path is a journal."""
    return _journal(_settings(read_text(path)), path) if is_study_file(path) else path


def load_study_result(path: Path) -> Result:
    """From the journal, which is only read. A study file's present bounds and limits decide the best."""
    journal = journal_of(path).expanduser()
    stored = read_journal(journal)[1]
    result = result_of(stored, journal)
    if not is_study_file(path):
        return result
    try:
        unwritten = MemoryJournal(stored, shared=True, automatic=False)
        today = read_study(path).optimizer(journal=unwritten).result()
    except (ValueError, OSError) as error:
        say(f"This is the study as it last ran, since the file cannot go on with it: {error}")
        return result
    before, now = ((each.space.describe(), each.outputs.describe()) for each in (result, today))
    return result if before == now else today


def is_study_file(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def _settings(text: str) -> dict[str, Any]:
    settings = _checked(parse_toml(text), _STUDY, "")
    for key, value in _texts(settings, ""):
        # In double quotes, a Windows path such as C:\new holds a line end, and a pattern's \b a backspace.
        escapes = r"[\b\f\x1b]" if key == "pattern" else r"[\b\t\n\f\r\x1b]"
        if re.search(escapes, value) and value not in text and key not in ("labels", "constraints", "table"):
            raise ValueError(f"{key} is read as {value!r:.80}; {BACKSLASH_HINT}")
    return settings


def _texts(value: Any, key: str) -> Iterator[tuple[str, str]]:
    """Every text in the value, with the key that it stands under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for before, entry in zip([None, *value], value, strict=False):
            yield from _texts(entry, key) if before not in _BEFORE_CODE else ()
    elif isinstance(value, dict):
        for name, entry in value.items():
            yield from _texts(entry, key if key == "table" else name)


def _key_hint(key: str, keys: Keys) -> str:
    if key in _STUDY and keys is not _STUDY:
        return "move it to the top of the file, above the first [section]"
    if key in _COMMAND and keys is _STUDY:
        return "move it under [command]"
    if key in (*RULE_KEYS, "patterns", "read") and keys is _COMMAND:
        return "say in each output, under [outputs], where it is read"
    return not_among(_OTHER_WORDS.get(key, key), keys)


_checked = partial(checked, hint=_key_hint)


def _journal(settings: dict[str, Any], path: Path) -> Path:
    return path.parent / Path(settings.get("journal", f"{path.stem}.journal")).expanduser()


def _study(settings: dict[str, Any], path: Path) -> StudyFile:
    for key in ("variables", "outputs", "max_evals"):
        if not settings.get(key):
            raise ValueError(f"{key} is missing; `ego-py init` writes a study file to start from")
    for section in ("variables", "outputs"):
        if misplaced := [name for name in settings[section] if name in _NO_NAMES]:
            raise ValueError(f"{misplaced[0]} stands under [{section}]; {_key_hint(misplaced[0], {})}")
    folder, bounds = path.resolve().parent, settings.pop("variables")
    outputs = {name: _output(given) for name, given in settings.pop("outputs").items()}
    measured_notes = [note for name in outputs for note in _add_measurements(name, outputs[name], folder)]
    rules = {name: {k: output.pop(k) for k in RULE_KEYS if k in output} for name, output in outputs.items()}
    space, command = Space(bounds), None
    levels, level_notes = dict[str, Any](), list[str]()
    if "fidelities" in settings:
        table = partial(_earlier_runs, folder=folder, space=space, declared=outputs)
        settings["fidelities"], levels, level_notes = read_levels(
            settings["fidelities"], folder, table, has_command="command" in settings
        )
    if "command" in settings:
        command = _command(
            settings.pop("command"), {n: rule for n, rule in rules.items() if rule}, folder, path.stem, levels
        )
        SolverInput(command, space, read_fidelities(settings.get("fidelities"))[0]).writable_space()
    earlier, notes = _earlier_runs(settings.pop("earlier_runs", None), folder, space, outputs)
    settings.pop("table", None)
    settings["method"] = settings.get("method", "auto").strip().lower()
    settings["cheap_constraints"] = settings.pop("constraints", None)
    settings["journal"] = _journal(settings, path)
    return StudyFile(
        command,
        {"bounds": bounds, "outputs": outputs, **earlier, **settings},
        (*measured_notes, *notes, *level_notes),
    )


def _output(given: Any) -> dict[str, Any]:
    output = dict(given) if isinstance(given, dict) else {"goal": given}
    if isinstance(output.get("goal"), str):
        output["goal"] = folded(output["goal"]).replace("mise", "mize")
    return output


def _add_measurements(name: str, output: dict[str, Any], folder: Path) -> tuple[str, ...]:
    """Reads a target that is a table. Returns notes on it."""
    if not isinstance(output.get("target"), dict):
        return ()
    given = _checked(
        output.pop("target"), dict.fromkeys(MEASUREMENT_KEYS, (str,)), f" in the target of {name}"
    )
    if twice := [key for key in ("sd", "weights") if key in given and key in output]:
        raise ValueError(f"{name} has {twice[0]} both as a column of its target and by itself")
    fields, notes = read_measurements(given, folder, str(output.get("unit", "")))
    output.update({"goal": output.get("goal", "match"), **fields})
    return notes


def _command(table: dict[str, Any], rules: dict[str, Any], folder: Path, stem: str, levels: Any) -> Command:
    options: dict[str, Any] = {"folder": f"{stem}-runs"} | _checked(table, _COMMAND, " under [command]")
    if not options.get("run"):
        raise ValueError('[command] needs the program and its arguments: run = ["solver", "{size}"]')
    return Command(options.pop("run"), read=rules, levels=levels, relative_to=folder, **options)


def _earlier_runs(
    given: Any, folder: Path, space: Space, declared: dict[str, dict[str, Any]]
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """`x0` and `y0`, and notes on them."""
    if given is None:
        return {}, ()
    for name, output in declared.items():
        if output.get("curve") or isinstance(output.get("target"), list):
            raise ValueError(
                f"a table of runs cannot hold the curve {name!r}; name the study's journal under [fidelities]"
            )
    outputs = [name for name, output in declared.items() if "formula" not in output]
    reading = (
        {"file": given}
        if isinstance(given, str)
        else dict(_checked(given, _EARLIER_RUNS, " in earlier_runs"))
    )
    if "file" not in reading:
        raise ValueError('earlier_runs needs a file: { file = "runs.xlsx", sheet = "March" }')
    runs = read_runs(folder / Path(reading.pop("file")).expanduser(), space, outputs, **reading)
    counts = f"{len(runs.y)} with results, {len(runs.failed)} failed, {len(runs.pending)} with no result"
    y0 = runs.y.tolist() + [[float("nan")] * len(outputs) for _ in runs.failed]
    return {"x0": [*runs.x, *runs.failed], "y0": y0}, (*runs.notes, f"Earlier runs: {counts}.")
