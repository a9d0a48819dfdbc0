import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from ego_py import Integer, Optimizer, load_result
from tests.command_line import invoke

EXAMPLES = Path(__file__).parents[2] / "examples" / "cluster"


@pytest.fixture
def journal(tmp_path):
    bounds = {"width": (1000, 1000.001), "ribs": Integer(0, 4), "alloy": ["mild steel", "Al, cast"]}
    outputs = {"mass": "minimize", "stress": {"at_most": 250}}
    Optimizer(bounds, outputs=outputs, max_evals=4, seed=1, journal=tmp_path / "j").close()
    return tmp_path / "j"


@pytest.fixture
def cli(journal):
    return lambda name, *args: invoke(name, journal, *args)


def test_jobs_ask_and_tell_by_run_id(cli, journal):
    header, first, _ = cli("ask", "-n", "2").stdout.splitlines()
    third = json.loads(cli("ask", "--format", "json").stdout)
    pending = load_result(journal).pending
    assert header == "run_id,width,ribs,alloy"
    assert float(first.split(",")[1]) == pending.x[0]["width"]
    assert third == {"run_id": 3, "x": pending.x[2]}
    assert cli("ask", "--pending", "--format", "tsv").stdout.splitlines()[2].split("\t")[::3] == [
        "3",
        third["x"]["alloy"],
    ]
    for args in (
        ["3", "-1.5e-3", "-200", "--extra", "node=n17"],
        ["3", "stress=-200", "mass=-1.5D-3"],
        ["1", "--failed", "out of memory"],
        ["2", "--cancel"],
    ):
        assert cli("tell", *args).exit_code == 0
    result = load_result(journal)
    assert (result.y.tolist(), result.x, len(result.pending)) == ([-1.5e-3, -200], third["x"], 0)
    assert (result.history.reason, result.history.extras[1]) == (["out of memory", ""], {"node": "n17"})
    assert cli("tell", "3", "--withdraw", "typo").exit_code == 0
    assert load_result(journal).x is None


def test_with_nothing_to_run_ask_prints_nothing_and_says_why(cli):
    assert len(cli("ask", "-n", "9", "--format", "tsv").stdout.splitlines()) == 4
    waiting = cli("ask")
    for run_id in "1234":
        cli("tell", run_id, f"{run_id} 100")
    spent = cli("ask")
    assert (waiting.exit_code, waiting.stdout, spent.exit_code, spent.stdout) == (3, "", 3, "")
    assert ("pending" in waiting.stderr, "budget" in spent.stderr) == (True, True)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["1", "2"], "shape (2,)"),
        (["1", "", "2"], "not a number"),
        (["1", "1,5", "2"], "not a number"),
        (["1", "mass=1"], "stress"),
        (["1", "1", "2", "--cancel"], "exactly one"),
        (["1", "--faild", "why"], "--faild"),
        (["9", "1", "2"], "no run 9"),
    ],
)
def test_a_bad_tell_names_the_cause_and_records_nothing(args, cause, cli, journal):
    cli("ask")
    before, outcome = journal.read_bytes(), cli("tell", *args)
    assert (outcome.exit_code > 0, cause in outcome.stderr, journal.read_bytes()) == (True, True, before)


def test_a_study_file_needs_no_python_and_no_command(tmp_path):
    study = shutil.copy(EXAMPLES / "study.toml", tmp_path)
    ego = lambda name, *args: invoke(name, study, *args)  # noqa: E731
    assert "not started" in ego("status").stdout
    assert ego("ask", "--pending").exit_code == 3
    rows = ego("ask", "-n", "4", "--fixed", "height=33.5", "--format", "tsv").stdout.splitlines()
    assert [row.split("\t")[2] for row in rows] == ["33.5"] * 4
    assert ego("tell", "1", "mass=2.5", "stress=none", "--sd", "mass=0.01").exit_code == 0
    assert ego("tell", "2", "3.5", "200").exit_code == 0
    assert ego("tell", "3", "--failed", "out of memory").exit_code == 0
    assert "did you mean 'mass'" in ego("tell", "4", "1", "2", "--sd", "mas=1").stderr
    assert "did you mean 'height'" in ego("ask", "--fixed", "hieght=30").stderr
    history = load_result(tmp_path / "study.journal").history
    assert np.array_equal(history.y[:2], [[2.5, np.nan], [3.5, 200]], equal_nan=True)
    status = ego("status").stdout
    for part in ("3 of 40", "2 ok, 1 failed", "1 run (4)", "run 3, failed: out of memory", "Best: run 2"):
        assert part in status
    assert "cannot be cancelled" in ego("tell", "2", "--cancel").stderr
    assert ego("report").stdout.strip().endswith("study.html")
    (tmp_path / "study.toml").write_text(re.sub(r"at_most = \d+", "at_most = 100", Path(study).read_text()))
    assert "Nearest to the limits: run 2" in ego("status").stdout
    assert "[command] is missing" in ego("run").stderr


def test_many_jobs_at_once_take_turns(tmp_path, quick):
    Optimizer([(0, 1)], max_evals=24, journal=tmp_path / "j", **quick).close()
    reopen = lambda: Optimizer.from_journal(tmp_path / "j", shared=True, method=quick["method"])  # noqa: E731

    def job(_):
        with reopen() as optimizer:
            (run,) = optimizer.ask_runs()
        with reopen() as optimizer:
            optimizer.tell(None, run.x[0], run_id=run.id)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(job, range(24)))
    history = load_result(tmp_path / "j").history
    assert sorted(history.id) == list(range(1, 25))
    assert (history.x == history.y).all()


@pytest.mark.posix
@pytest.mark.needs("bash")
def test_the_sbatch_example_runs_as_jobs_side_by_side(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    jobs = [subprocess.Popen(["bash", "evaluate.sbatch"], cwd=tmp_path, env=env) for _ in range(2)]
    assert [job.wait() for job in jobs] == [0, 0]
    assert load_result(tmp_path / "study.journal").history.status.tolist() == ["ok", "ok"]
