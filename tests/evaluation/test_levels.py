"""Fidelities in a Command, a study file, the command line, and what is shown and exported."""

import csv
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.io import loadmat

from ego_py import Command, load_result, minimize
from ego_py.plots import plot_convergence, plot_designs, write_report
from ego_py.tables import export_history, read_runs
from tests.command_line import invoke

pytestmark = pytest.mark.usefixtures("in_a_folder_with_spaces")
LEVELS = {"coarse": 0.5, "fine": 1}
MESHES = {"coarse": {"mesh": 8}, "fine": {"mesh": 2}}
STUDY = """
max_evals = 6
seed = 1
[variables]
a = { low = 0, high = 1 }
[outputs]
y = "minimize"
[fidelities]
"""


def cli(*words, code=0):
    result = invoke(*words)
    assert result.exit_code == code, result.output
    return result.output


def command(*args, **more):
    return Command([sys.executable, "-S", "-c", "import sys; print(sys.argv[1])", *args], **more)


def test_a_command_gets_the_name_and_the_values_of_its_level():
    solver = command("{total}", "{fidelity}", levels=MESHES, derived={"total": "x1 - mesh"})
    runs = minimize(solver, [(0, 1)], fidelities=LEVELS, max_evals=4, journal="j").history
    assert runs.y[:, 0] == pytest.approx(runs.x[:, 0] - np.where(runs.coarse, 8, 2)) and runs.coarse.any()
    for run in runs:
        given = json.loads(Path(run.extras["folder"], "inputs.json").read_text())
        assert (given["fidelity"], given["mesh"]) == (run.fidelity, MESHES[run.fidelity]["mesh"])
    solver = command(
        "{total}", "{fidelity}", levels=MESHES | {"fine": {"mesh": 1}}, derived={"total": "x1 - mesh"}
    )
    with pytest.raises(ValueError, match="values of the fidelity fine"):
        minimize(solver, [(0, 1)], fidelities=LEVELS, max_evals=5, journal="j")


@pytest.mark.parametrize(
    ("args", "levels", "cause"),
    [
        (["{x1}"], None, "same for the fidelities"),
        (["{x1}", "{mesh}"], {"coarse": {"mesh": 2}, "fine": {"mesh": 2}}, "same for the fidelities"),
        (["{x1}", "{fidelity}"], MESHES, r"\{mesh\} is in neither"),
        (["{x1}", "{mesh}"], {"coarse": {"mesh": 8}}, "'fine' has no value for mesh"),
        (["{x1}", "{mesh}"], {"corse": {"mesh": 8}}, "did you mean 'coarse'"),
        (["{x1}"], {"coarse": {"x1": 8}}, "'x1' is set by the fidelity"),
        (["{x1}", "{2 * fidelity}"], None, "is text"),
        (["{x1}", "{mesh:.0f}"], {"coarse": {"mesh": 0.4}, "fine": {"mesh": 0.1}}, "more digits"),
        (["{x1}", "{mesh}"], {"coarse": {"mesh": [8]}}, "a number or text"),
    ],
)
def test_a_command_that_cannot_tell_its_levels_is_refused(args, levels, cause):
    with pytest.raises(ValueError, match=cause):
        minimize(command(*args, levels=levels), [(0, 1)], fidelities=LEVELS, max_evals=4)
    assert not Path("runs").exists()


def test_job_scripts_are_told_the_level_and_a_finished_study_guides_the_next():
    Path("old.toml").write_text(STUDY + "coarse = 0.5\nfine = 1\n")
    while (asked := invoke("ask", "old.toml")).exit_code == 0:
        (run,) = csv.DictReader(asked.output.splitlines())
        cli("tell", "old.toml", run["run_id"], float(run["a"]) - 9 * (run["fidelity"] == "coarse"))
    old = load_result("old.journal")
    assert old.fun >= 0 and old.spending in cli("status", "old.toml") and " at coarse, " in old.spending
    cli("export", "old.journal", "old.csv")
    for source in ("old.journal", "old.csv"):
        Path(f"{source}.toml").write_text(f"{STUDY}old = '{source}'\nnew = 1\n")
        asked = json.loads(cli("ask", f"{source}.toml", "--format", "json"))
        assert (asked["fidelity"], asked["x"]) == ("new", old.x)


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ("coarse = '0.1'\nfine = 1", "a cost has no quotes"),
        ("coarse = { cots = 0.1 }\nfine = 1", "needs a cost"),
        ("coarse = { cost = 0.1, mesh = 8 }\nfine = 1", "no [command] runs it"),
        ("fine = 1\ncoarse = 0.1", "the last of the fidelities is the true one"),
    ],
)
def test_a_bad_section_is_refused(section, cause):
    Path("study.toml").write_text(STUDY + section)
    assert cause in cli("ask", "study.toml", code=1)
    assert not Path("study.journal").exists()


def test_coarse_runs_look_neither_like_results_nor_infeasible(capsys):
    def fun(x, level):
        return np.nan if level == "coarse" and x[0] > 0.7 else x @ x - 100 * (level == "coarse")

    result = minimize(
        fun, [(0, 1)] * 2, fidelities={"coarse": 0.2, "fine": 1}, max_evals=6, seed=1, verbose=True
    )
    runs, printed = result.history, capsys.readouterr().out
    assert "infeasible" not in printed and "(-99.5)" in printed and "coarse, failed" in printed
    for plot in (plot_convergence, plot_designs):
        ax = plot(result, Figure().add_subplot())
        assert not {"infeasible", "failed"} & set(labels := ax.get_legend_handles_labels()[1])
        assert "lower fidelity" in labels and ax.get_ylim()[0] > -1
    page = write_report(result, "report.html").read_text(encoding="utf-8")
    assert "infeasible" not in page and "ok at a lower fidelity" in page
    for name in ("runs.csv", "runs.mat"):
        export_history(result, name)
    back = read_runs("runs.csv", [(0, 1)] * 2, result.outputs.names)
    assert back.y.tolist() == loadmat("runs.mat")["Y"].tolist() == runs.y[~runs.coarse].tolist()
    assert not len(back.failed)


@pytest.mark.posix
@pytest.mark.needs("ccx")
def test_the_example_with_two_meshes():
    shutil.copytree(Path(__file__).parents[2] / "examples/coarse_mesh", ".", dirs_exist_ok=True)
    assert "fidelity = coarse" in cli("try", "study.toml")
    cli("run", "study.toml", "--max-evals", 2)
    runs = load_result("study.journal").history
    elements = {run.fidelity: Path(run.extras["folder"], "arm.dat").read_text().count("E+0") for run in runs}
    assert elements["fine"] > elements["coarse"] and (runs.status == "ok").all()


def test_the_first_true_run_that_cannot_be_read_stops_the_study_and_is_read_once_the_rule_is_mended():
    def solve(pattern):
        solver = command("{fidelity} {x1}", patterns={"f": pattern})
        return minimize(solver, [(0, 1)], fidelities={"coarse": 0.1, "fine": 1}, max_evals=4, journal="j")

    with pytest.raises(ValueError, match="ended well, but cannot be read"):
        solve(r"coarse (\S+)")
    assert np.count_nonzero(~load_result("j").history.coarse) == 1
    assert (solve(r" (\S+)").history.status == "ok").all()
