"""The examples with XFOIL, CalculiX and ngspice, in short form. Each is killed and resumed."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ego_py import load_result
from tests.command_line import invoke
from tests.evaluation.solvers import started, wait_for

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = [pytest.mark.posix, pytest.mark.usefixtures("in_a_folder_with_spaces")]


def start(example, *edits):
    """Copies the example, and kills its study after the third run."""
    shutil.copytree(
        EXAMPLES / example, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("study-runs", "*.journal")
    )
    for change in [("study.toml", "max_evals = 50", "max_evals = 50\nseed = 1"), *edits]:
        edit(*change)
    with started("-m", "ego_py", "run", "study.toml", "--quiet") as driver:
        wait_for("study-runs/*/*ended.json", 3)
        driver.kill()


def edit(file, old, new):
    assert old in Path(file).read_text()
    Path(file).write_text(Path(file).read_text().replace(old, new))


def resume(evals):
    """The history, in which every design has been run just once."""
    done = invoke("run", "study.toml", "--max-evals", evals)
    assert done.exit_code == 0, done.stderr
    history = load_result("study.journal").history
    ran = [
        json.loads(path.with_name("inputs.json").read_text())
        for path in Path().glob("study-runs/*/*ended.json")
    ]
    assert sorted(tuple(x.values()) for x in ran) == sorted(map(tuple, history.rows.tolist()))
    assert len(np.unique(history.rows, axis=0)) == len(history) == evals
    return history


@pytest.mark.needs("xfoil")
@pytest.mark.needs("xvfb-run")
def test_xfoil_stores_no_unconverged_run_as_ok():
    start("xfoil", ("commands.txt", "ITER 40", "ITER 9"))
    history = resume(10)
    logs = [Path(extras["folder"], "stdout.txt").read_text() for extras in history.extras]
    good = [log for log, status in zip(logs, history.status, strict=True) if status == "ok"]
    assert any("VISCAL:  Convergence failed" in log for log in logs)
    assert max(float(log.rpartition("rms:")[2].split()[0]) for log in good) < 1e-4


@pytest.mark.needs("ccx")
def test_calculix_gains_a_deflection_limit_halfway():
    start("calculix")
    edit("study.toml", "# deflection =", "deflection =")
    history = resume(12)
    # The truss is statically determinate, so its bar forces do not depend on the areas.
    areas, forces, lengths = history.rows, np.array([2, 1, 2**0.5, 1]) * 1e3, np.array([1, 2, 8**0.5, 1])
    deflection = (forces**2 * lengths / areas).sum(axis=1) / 210e9 / 1e3
    exact = np.c_[7850 * areas @ lengths, (forces / areas).max(axis=1), deflection]
    assert history.y == pytest.approx(exact, rel=1e-3)


@pytest.mark.needs("ngspice")
def test_ngspice_needs_no_patterns():
    start("ngspice")
    history = resume(10)
    assert history.status.tolist() == ["ok"] * 10
    # The divider alone draws this much from the 9 V supply.
    assert (history.y[:, 2] > 81e3 / (history.rows[:, 0] + 22e3)).all()


@pytest.mark.needs("ngspice")
def test_a_diode_is_calibrated_within_its_standard_errors():
    start("diode")
    resume(22)
    result = load_result("study.journal")
    values, errors = (np.array(list(each.values())) for each in (result.x, result.fit.standard_errors))
    assert (np.abs(values - [4e-9, 1.2, 1.5e-7, 6e-10, 4e-7]) < 3 * errors).all()
    assert (errors < 0.2 * values).all()
