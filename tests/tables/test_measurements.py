"""A study file that matches a solver's curve to a table of measurements."""

import sys

import numpy as np
import pytest

from ego_py import load_result
from ego_py.evaluation.solver_output.curves import interpolated
from ego_py.tables import read_study
from tests.command_line import invoke

SOLVER = """
import sys
slope, offset = map(float, sys.argv[1:])
print("time force")
for step in range(int(20 + slope), -1, -1):
    print(step / 5, slope * step / 5 + offset)
"""
STUDY = """
max_evals = 8
seed = 1
[variables]
slope = [0, 5]
offset = [-2, 2]
[outputs.force]
column = "force"
along = "time"
target = {{ file = "test.csv", column = "Force", along = "Time" }}
[command]
run = ['{python}', "solver.py", "{{slope}}", "{{offset}}"]
"""
MEASURED = "Time;Force\n0,5;2,01\n1,1;3,19\n2;\n2,7;6,39\n3,3;7,61\n"
MEASURED_ROWS = [0.5, 1.1, 2.7, 3.3], [2.01, 3.19, 6.39, 7.61]


@pytest.fixture
def written(tmp_path):
    def write(measured=MEASURED, old="", new=""):
        (tmp_path / "solver.py").write_text(SOLVER)
        (tmp_path / "test.csv").write_text(measured)
        (tmp_path / "study.toml").write_text(STUDY.format(python=sys.executable).replace(old, new))
        return tmp_path / "study.toml"

    return write


def test_the_curve_is_fitted_at_the_measured_times(written):
    study = written()
    printed = invoke("run", study).output
    line, covariance = np.polyfit(*MEASURED_ROWS, 1, cov=True)
    assert list(load_result(study.with_suffix(".journal")).x.values()) == pytest.approx(line, abs=1e-4)
    assert f"+/- {np.sqrt(covariance[0, 0]):.2g}\n  offset" in printed
    assert "Skipped row 4" in printed


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"measured": MEASURED + "9;19\n"}, "measurements from 0.5 to 9, and it is not extrapolated"),
        ({"measured": MEASURED + ";19\n"}, "row 7, column 'Time'"),
        ({"measured": "Time,Force\n0.001,2\n0.002,3\n0.003,4\n"}, "both must be in the same unit"),
        (
            {
                "measured": MEASURED.replace("Force", "Force (kN)"),
                "old": "target",
                "new": 'unit = "N"\ntarget',
            },
            "in kN, but the output's unit is N",
        ),
        (
            {"measured": "Time,Force,s [%]\n1,2,5\n2,3,5\n", "old": '"Time"', "new": '"Time", sd = "s"'},
            "has the sd in %",
        ),
        ({"old": 'along = "time"'}, "both or of neither"),
        ({"old": ', along = "Time"'}, "both or of neither"),
        ({"old": '"Force"', "new": '"Forse"'}, "did you mean 'Force'"),
    ],
)
def test_a_curve_that_cannot_be_paired_is_refused(changes, cause, written):
    outcome = invoke("run", written(**changes))
    assert outcome.exit_code
    assert cause in outcome.output


def test_without_abscissae_a_gap_keeps_its_place(written):
    force = read_study(written(old=', along = "Time"')).arguments["outputs"]["force"]
    assert force["target"] == pytest.approx([2.01, 3.19, np.nan, 6.39, 7.61], nan_ok=True)


def test_a_measurement_that_is_blanked_later_is_a_gap_also_beyond_the_solvers_curve(written):
    table = MEASURED + "99;\n"
    assert invoke("run", written(table.replace("2;\n", "2;70\n"))).exit_code == 0
    study = written(table, "max_evals = 8", "max_evals = 12")
    outcome = invoke("run", study)
    assert outcome.exit_code == 0, outcome.output
    result, line = load_result(study.with_suffix(".journal")), np.polyfit(*MEASURED_ROWS, 1)
    assert result.history.status.tolist() == ["ok"] * 12
    assert list(result.x.values()) == pytest.approx(line, abs=1e-3)
    assert np.isfinite(list(result.fit.standard_errors.values())).all()


def test_a_loop_is_paired_only_row_by_row():
    assert interpolated([0, 1, 0], [0, 5, 2], [0, 1, 0]) == [0, 5, 2]
    with pytest.raises(ValueError, match="turns back"):
        interpolated([0, 1, 0], [0, 5, 2], [0.5, 0.7])


def test_a_narrow_band_far_from_zero_is_neither_paired_by_row_nor_extrapolated():
    solver = 1e10 + np.array([0, 2e3, 4e3])
    assert interpolated(solver, [0, 2, 4], 1e10 + np.array([1e3, 2e3, 3e3])) == [1, 2, 3]
    with pytest.raises(ValueError, match="not extrapolated"):
        interpolated(solver, [0, 2, 4], 1e10 + np.array([1e3, 9e3]))


def test_a_table_of_earlier_runs_has_neither_curves_nor_formulas(written, tmp_path):
    (tmp_path / "runs.csv").write_text("a,p\n1,2\n2,3\n")
    with pytest.raises(ValueError, match="cannot hold the curve 'force'"):
        read_study(written(old="seed = 1", new="earlier_runs = 'runs.csv'"))
    (study := tmp_path / "formula.toml").write_text(
        "max_evals = 3\nearlier_runs = 'runs.csv'\nvariables = { a = [0, 3] }\n"
        "fidelities = { old = 'runs.csv', new = 1 }\n"
        "outputs = { cost = { goal = 'minimize', formula = '2 * p + a' }, p = 'record' }"
    )
    with read_study(study).optimizer() as optimizer:
        assert optimizer.result().fun == 5
