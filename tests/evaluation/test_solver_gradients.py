"""Gradients from an external program, by a study file's rules or from a job script."""

import sys

import numpy as np
import pytest

from ego_py import load_result
from tests.command_line import invoke

SOLVER = """
import json
a, b = json.load(open("inputs.json")).values()
print("drag =", a * a + 3 * b)
if a == 0.5:
    print("variable,dCd", f"1,{2 * a}", "2,3.0", sep="\\n", file=open("adjoint.csv", "w"))
"""
STUDY = """
max_evals = {max_evals}
jac = {jac}
[variables]
a = [0, 1]
b = [0, 1]
[outputs]
drag = {{ goal = "minimize", gradient = {rule} }}
[command]
run = ['{python}', '{solver}']
"""
RULE = '{ file = "adjoint.csv", column = "dCd" }'


@pytest.fixture
def cli(tmp_path):
    def run(command, *arguments, jac="true", rule=RULE, code=SOLVER, max_evals=2):
        solver, study = tmp_path / "solver.py", tmp_path / "study.toml"
        solver.write_text(code)
        study.write_text(
            STUDY.format(jac=jac, rule=rule, python=sys.executable, solver=solver, max_evals=max_evals)
        )
        return invoke(command, study, *arguments)

    return run


def test_a_table_of_derivatives_is_read_and_a_value_outlives_a_missing_one(cli, tmp_path):
    assert "The gradient of 'drag' cannot be read" in cli("run", rule=RULE.replace("dCd", "dCl")).output
    assert cli("run").exit_code == 0
    history = load_result(tmp_path / "study.journal").history
    assert history.status.tolist() == ["ok", "ok"]
    np.testing.assert_array_equal(history.jac[:, 0], [[1, 3], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"jac": "false"}, "jac must be true"), ({"rule": '{ file = "adjoint.csv" }'}, "needs a column")],
)
def test_a_rule_that_cannot_work_is_refused_before_any_run(arguments, cause, cli, tmp_path):
    assert cause in cli("run", **arguments).output
    assert not list(tmp_path.rglob("inputs.json"))


def test_a_job_script_tells_a_gradient(cli, tmp_path):
    cli("ask")
    assert "must have shape (2,)" in cli("tell", "1", "4", "--jac", "drag=1,2,3").output
    assert cli("tell", "1", "4", "--jac", "drag=-1.5,none").exit_code == 0
    np.testing.assert_array_equal(load_result(tmp_path / "study.journal").history.jac, [[[-1.5, np.nan]]])


@pytest.mark.parametrize("rule", [RULE, r"{ file = 'adjoint.csv', pattern = '[ab],(\S+)' }"])
def test_rows_that_name_their_variables_may_have_any_order(rule, cli):
    code = SOLVER.replace('f"1,{2 * a}", "2,3.0"', '"b,3.0", f"a,{2 * a}"')
    assert "The gradient of drag: a = 1.0, b = 3.0" in cli("try", rule=rule, code=code).output


@pytest.mark.parametrize("resumed", [False, True])
def test_a_value_outlives_a_table_of_derivatives_that_is_cut_short(resumed, cli, tmp_path):
    code = SOLVER + 'else:\n    print("variable,dCd\\n1,0.5", file=open("adjoint.csv", "w"))'
    if resumed:
        assert cli("run", code=code, max_evals=1).exit_code == 0
    assert "counts without its gradients" in cli("run", code=code).output
    assert load_result(tmp_path / "study.journal").history.status.tolist() == ["ok", "ok"]
