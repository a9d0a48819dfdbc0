"""Finding Python, saying what is wrong, and the help texts."""

import re
import shutil
import sys
from pathlib import Path

import pytest

import ego_py.matlab
from ego_py.definition.arguments import ARGUMENTS
from tests.command_line import invoke

PUBLIC = sorted((Path(ego_py.matlab.__file__).parent / "+egopy").glob("*.m"))


def wrapper(path, flags=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" {flags} "$@"\n')
    path.chmod(0o755)
    return str(path)


def test_matlab_path_prints_the_folder_of_the_package():
    folder = Path(invoke("matlab-path").output.strip())
    assert (folder / "+egopy" / "minimize.m").is_file()


@pytest.mark.parametrize("path", PUBLIC, ids=lambda path: path.stem)
def test_every_function_has_help_and_is_listed(path):
    text, contents = path.read_text(), path.with_name("Contents.m").read_text()
    if path.stem != "Contents":
        assert re.match(rf"\s*%{path.stem.upper()} \w", text.splitlines()[1])
        assert f"EGOPY.{path.stem.upper()}" in text
        assert re.search(rf"\b{path.stem}\b", contents)


def test_help_names_every_option_of_python():
    text = PUBLIC[0].with_name("minimize.m").read_text()
    missing = [name for name in ARGUMENTS if f"'{name}'" not in text]
    assert missing == ["bounds"]


@pytest.mark.posix
def test_an_installed_package_finds_its_python_in_an_awkward_folder(octave, tmp_path):
    environment = tmp_path / 'l\'env "é" $HOME `x` %PATH%'
    python = wrapper(environment / "bin" / "python")
    installed = environment / "lib" / "python3.11" / "site-packages" / "ego_py" / "matlab"
    shutil.copytree(octave.package / "+egopy", installed / "+egopy")
    octave.package = tmp_path
    # Neither may be imported in place of the real ones.
    (octave.folder / "psutil.py").write_text("raise SystemExit(9)")
    (octave.folder / "numpy.py").write_text("raise SystemExit(9)")
    output = octave.run(
        "addpath(getenv('INSTALLED')); egopy.install", EGO_PY_PYTHON="", INSTALLED=str(installed)
    )
    assert f"egopy is ready.\n  Python     {python}" in output
    assert "site-packages" in (octave.folder / ".octaverc").read_text()


@pytest.mark.posix
def test_the_source_finds_the_environment_that_the_readme_makes(octave, tmp_path):
    python = wrapper(tmp_path / "clone" / ".venv" / "bin" / "python")
    package = tmp_path / "clone" / "ego_py" / "matlab"
    shutil.copytree(octave.package / "+egopy", package / "+egopy")
    octave.package = package
    assert f"egopy is ready.\n  Python     {python}" in octave.run("egopy.check", EGO_PY_PYTHON="")


@pytest.mark.posix
def test_check_says_what_to_do(octave, tmp_path):
    bare = wrapper(tmp_path / "bare", "-I -S")
    output = octave.run(
        """egopy.check
        raises = @egopy.internal.checks.raises;
        report = egopy.check(); assert(~report.ok);
        setenv('EGO_PY_PYTHON', '/no/such/python');
        raises(@() egopy.pareto_mask(1), 'egopy:noPython', '/no/such/python');
        raises(@() egopy.install('python', '/no/python'), 'egopy:noPython', '3.10 or later');
        raises(@() egopy.install('pyton', 'x'), 'egopy:badInput', 'takes only');""",
        EGO_PY_PYTHON=bare,
    )
    assert f"{bare}: ModuleNotFoundError: No module named 'ego_py'" in output
    assert "EGO_PY_PYTHON names that interpreter" in output


@pytest.mark.posix
def test_py_is_not_loaded_unasked_nor_without_ego_py(octave, tmp_path):
    (octave.folder / "py.m").write_text("function py()\ndisp('PINNED');\nend\n")
    good, bare = wrapper(tmp_path / "python"), wrapper(tmp_path / "bare", "-I -S")
    output = octave.run("egopy.check", "python", PY_STAND_IN_PYTHON=good)
    assert "through a worker process" in output
    output += octave.run("egopy.check", "python", PY_STAND_IN_PYTHON=bare, EGO_PY_TRANSPORT="py")
    assert f"{bare}: ModuleNotFoundError: No module named 'ego_py'" in output
    assert "PINNED" not in output


@pytest.mark.posix
def test_python_does_not_get_the_libraries_of_matlab(octave, tmp_path):
    python = Path(wrapper(tmp_path / "python"))
    python.write_text(python.read_text().replace("exec", 'echo "$LD_LIBRARY_PATH" >> seen.txt; exec'))
    path = "/MATLAB/sys/os/glnxa64:/opt/mine/lib:/MATLAB/sys/java/jre/glnxa64/jre/lib/amd64"
    code = """egopy.check; assert(getenv('LD_LIBRARY_PATH'), getenv('BEFORE'));
              try, egopy.install('source', 'x', 'folder', 'script.m'); catch failure, end
              assert(failure.identifier, 'egopy:install');"""
    octave.run(code, EGO_PY_PYTHON=str(python), LD_LIBRARY_PATH=path, BEFORE=path)
    assert (octave.folder / "seen.txt").read_text().split()[:3] == ["/opt/mine/lib"] * 3


@pytest.mark.posix
def test_py_is_not_loaded_when_the_libraries_of_ego_py_are_missing(octave, tmp_path):
    python, source = wrapper(tmp_path / "bare", "-S"), str(octave.package.parents[1])
    output = octave.run(
        "egopy.check", "python", PY_STAND_IN_PYTHON=python, PYTHONPATH=source, EGO_PY_TRANSPORT="py"
    )
    assert f"{python}: ModuleNotFoundError: No module named 'numpy'" in output
