"""An external program as the objective: what to run, with which inputs, and where its results are."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ego_py.definition.settings import as_seconds
from ego_py.evaluation import command_fingerprint as hashes
from ego_py.evaluation.level_values import read_level_values
from ego_py.evaluation.programs import located, read_programs
from ego_py.evaluation.solver_output import Reader
from ego_py.evaluation.solver_output.rules import within_run

INPUTS = "inputs.json"


class Command:
    """An external program, to pass to `minimize` as `fun`. Each run has a new folder, and no shell.

    Parameters
    ----------
    args
        The program and its arguments, as a list; or a list of such lists, which run one after the other.
        `{name}` is replaced by that variable's value, `{name:.4f}` by a formatted one, and `{2 * name}` by
        the result. Variables without names are `{x1}`, `{x2}` and so on.
    templates
        Files that are copied into the run's folder with the same replacements. A mapping gives each a new
        name: `{"deck.inp": "deck.template"}`. The folder also gets the values as `inputs.json`.
    stdin
        A template that is the program's standard input. Among several programs, write the one that takes
        it as `{"run": [...], "stdin": "commands.txt"}`.
    files
        Files and folders that are copied as they are.
    derived
        More names for the templates, each with its formula: `{"area": "width * height"}`.
    levels
        In a study with `fidelities`, the values that each level gives the templates and arguments:
        `{"coarse": {"mesh": 8}, "fine": {"mesh": 2}}`. The level's name is always there, as `{fidelity}`.
    result_file
        What to read, within the run's folder. By default the program's standard output is read. It may hold
        a JSON object, lines like `drag = 1.5`, or end in the bare numbers.
    patterns
        For any other layout: a regular expression with one group for each output. Its last match counts.
    read
        Where an output is, by its name: a mapping with some of `file`, `pattern`, `column` (a name, or a
        number from 1), `after` (the text above the table) and `reduce` ("last", "first", "max", "min",
        "mean" or "max_abs"). A curve takes `along`, the column of its positions, in place of `reduce`.
    failed_if, failed_unless
        Text, or a list of texts, that marks a run as failed if its log has it, or lacks it. A mapping takes
        `text` or `pattern`, and a `file`.
    folder
        Where the runs' folders are made. They keep `stdout.txt` and `stderr.txt`.
    keep
        What a successful run's folder keeps: "all"; "evidence", which is the inputs, the logs and the files
        that are read; or a list of patterns such as `"*.dat"`, for those files beside the evidence.
    timeout
        Seconds after which the programs and their children are ended, and the evaluation has failed.
    env
        Environment variables to add.
    relative_to
        The folder in which the program, a script right after it, and the files are looked for. By default
        it is the current one.
    """

    def __init__(
        self,
        args: Sequence[Any],
        *,
        templates: Any = (),
        stdin: Any = None,
        files: Any = (),
        derived: Mapping[str, str] | None = None,
        levels: Mapping[str, Mapping[str, Any]] | None = None,
        result_file: Any = None,
        patterns: Mapping[str, str] | None = None,
        read: Mapping[str, Mapping[str, Any]] | None = None,
        failed_if: Any = (),
        failed_unless: Any = (),
        folder: Any = "runs",
        keep: str | Sequence[str] = "all",
        timeout: float | None = None,
        env: Mapping[str, Any] | None = None,
        relative_to: Any = None,
    ) -> None:
        programs = read_programs(args, stdin)
        base = Path(relative_to or "").expanduser().resolve()
        self.files = _sources(files, "files", base)
        sources = _sources(templates, "templates", base)
        self.must_vary = set(sources)
        """The templates that need a placeholder. Standard input may be the same for every design."""
        for i, program in enumerate(programs):
            if program.stdin is not None and (name := Path(program.stdin).as_posix()) not in sources:
                ((name, source),) = _sources(program.stdin, "stdin", base).items()
                if sources.setdefault(name, source) != source:
                    raise ValueError(f"stdin and templates have two files called {name}")
            programs[i] = program if program.stdin is None else replace(program, stdin=name)
        self.templates = {name: path.read_bytes() for name, path in sources.items()}
        self.derived = {str(name): str(formula) for name, formula in (derived or {}).items()}
        self.levels = read_level_values(levels)
        self.reader = Reader(result_file, patterns, read, failed_if, failed_unless)
        inputs = {*self.files, *self.templates, INPUTS}
        if both := sorted(inputs.intersection(self.reader.files)):
            raise ValueError(f"{both[0]!r} is also an input, and would be read as a result")
        local, start = {*inputs, *self.reader.files}, base if relative_to else None
        self.programs = [
            replace(program, args=located(program.args, start, local, is_first=i == 0))
            for i, program in enumerate(programs)
        ]
        self.folder = (base / Path(folder).expanduser()).resolve()
        self.keep = _kept(keep)
        """Patterns of the files to keep beside the evidence; None keeps everything."""
        self.timeout = None if timeout is None else as_seconds(timeout, "timeout")
        self.env = {key: str(value) for key, value in (env or {}).items()}

    def fingerprint(self, *, with_data: bool = True) -> dict[str, str]:
        """A hash of each part that decides the results. How they are read, and where, is no such part.

        `with_data` includes a file that is a program's first argument, though the program may write to it.
        """
        arguments = [[*hashes.without_locations(p.args), *filter(None, [p.stdin])] for p in self.programs]
        parts = {"the command's arguments": hashes.of_data(arguments)}
        parts |= {
            f"the template {name}": hashes.of_content(text, name) for name, text in self.templates.items()
        }
        own = {path.name: path for p in self.programs for path in hashes.scripts(p.args, with_data)}
        for name, source in (own | self.files).items():
            if source in self.folder.parents:
                # The study's own folder also gains journals and reports, so only what is named counts.
                named = (source / arg for program in self.programs for arg in program.args if "{" not in arg)
                parts |= {
                    f"the file {p.name}": hashes.of_file(p) for p in named if _is_input(p, source, self)
                }
            elif source.is_dir():
                results = {source / os.path.relpath(file, name) for file in self.reader.files}
                parts[f"the folder {name}"] = hashes.of_folder(source, left_out=results)
            else:
                parts[f"the file {name}"] = hashes.of_file(source)
        if self.derived:
            formulas = {name: "".join(formula.split()) for name, formula in self.derived.items()}
            parts["the derived inputs"] = hashes.of_data(formulas)
        parts |= {
            f"the values of the fidelity {name}": hashes.of_data(own) for name, own in self.levels.items()
        }
        if self.env:
            settings = {key: hashes.without_locations(["", value])[1] for key, value in self.env.items()}
            parts["the command's environment"] = hashes.of_data(settings)
        return parts


def _is_input(path: Path, source: Path, command: Command) -> bool:
    is_file = source in path.parents and os.path.isfile(path)  # noqa: PTH113
    return is_file and path.relative_to(source).as_posix() not in {*command.reader.files, *command.templates}


def _sources(given: Any, label: str, base: Path) -> dict[str, Path]:
    """The source of each file, by its name in the run's folder."""
    listed = [given] if isinstance(given, str | os.PathLike) else given
    pairs = listed.items() if isinstance(listed, Mapping) else [(Path(path).name, path) for path in listed]
    sources = {within_run(name, label): (base / Path(path).expanduser()).resolve() for name, path in pairs}
    if len(sources) < len(pairs):
        raise ValueError(f"{label} has two files of the same name; give a mapping from new names to paths")
    for path in sources.values():
        if not path.exists():
            raise ValueError(f"{label}: there is no {path}")
    return sources


def _kept(keep: Any) -> tuple[str, ...] | None:
    if isinstance(keep, list | tuple) and all(isinstance(pattern, str) and pattern for pattern in keep):
        return tuple(within_run(pattern, "keep") for pattern in keep)
    if keep not in ("all", "evidence"):
        raise ValueError(f"keep must be 'all', 'evidence' or a list such as ['*.dat'], got {keep!r:.80}")
    return None if keep == "all" else ()
