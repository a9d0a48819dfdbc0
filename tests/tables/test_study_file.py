"""`ego-py init`, `ego-py try` and `ego-py run`."""

import re

import numpy as np
import pytest

from ego_py import latin_hypercube, load_result, read_study
from tests.command_line import invoke


@pytest.fixture
def study(tmp_path):
    assert invoke("init", tmp_path / "my study").exit_code == 0
    return tmp_path / "my study" / "study.toml"


def edit(study, old, new):
    text = study.read_text("utf-8")
    assert old in text
    study.write_text(text.replace(old, new, 1), "utf-8")


def test_the_starter_runs_and_resumes(study):
    done = invoke("run", study, "--max-evals", 6, "--workers", 2)
    assert done.exit_code == 0
    assert re.search(r"mass = [\d.]+ kg", done.stdout)
    assert invoke("run", study, "--max-evals", 6).exit_code == 0
    assert len(list(study.with_name("study-runs").iterdir())) == 6
    assert "Resuming" in invoke("run", study, "--max-evals", 8).stderr
    history = load_result(study.with_suffix(".journal")).history
    assert len(history) == len(list(study.with_name("study-runs").iterdir())) == 8
    assert history.y[:, 0] == pytest.approx(7.85e-3 * history.rows.prod(axis=1))


def test_every_commented_line_of_the_starter_is_valid(study):
    study.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", study.read_text("utf-8")), "utf-8")
    study.with_name("model.inp").write_text("{ribs} {sheet} {rate} {material}")
    study.with_name("runs.csv").write_text("width,height,ribs,sheet,rate,material,mass,stress\n")
    edit(study, 'result_file = "results.txt"', "")
    assert invoke("run", study, "--max-evals", 1).exit_code == 0


def test_code_in_an_argument_may_have_line_ends(study):
    edit(study, '"simulate.py", "{width}"', r'"-c", "print(1)\nprint(2)", "{width}"')
    assert read_study(study).command.programs[0].args[2] == "print(1)\nprint(2)"


def test_init_replaces_no_work(study):
    edit(study, "max_evals = 25", "max_evals = 99")
    assert "exists already" in invoke("init", study).stderr
    assert "99" in study.read_text("utf-8")


def test_earlier_runs_replace_the_design_and_are_not_in_the_budget(study):
    width, height = ([10, 20] + [50, 100] * latin_hypercube(30, 2, 1)).T
    table = np.column_stack([12e6 / (width * height**2), height, 7.85e-3 * width * height, width])
    np.savetxt(study.with_name("runs.csv"), table, delimiter=";", header="Stress;Height;Mass (kg);Width")
    edit(study, "# earlier_runs", "earlier_runs")
    for _ in range(2):
        assert "30 with results" in invoke("run", study, "--max-evals", 5).stderr
    result = load_result(study.with_suffix(".journal"))
    assert result.history.origin.tolist() == ["earlier"] * 30 + ["model"] * 5
    assert result.history.rows[:30].tolist() == table[:, [3, 1]].tolist()


def test_a_script_and_a_pattern_beside_the_file(study):
    edit(study, 'files = ["simulate.py"]', "")
    edit(study, 'goal = "minimize"', "goal = 'Minimise', pattern = 'stress = (\\S+)'")
    assert invoke("run", study, "--max-evals", 1).exit_code == 0
    ((mass, stress),) = load_result(study.with_suffix(".journal")).history.y
    assert mass == stress


def test_a_program_that_always_fails_is_an_error_with_its_message(study):
    study.with_name("simulate.py").write_text("raise SystemExit('no licence')")
    done = invoke("run", study, "--max-evals", 2)
    assert done.exit_code == 1
    assert "no licence" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_notepad_saves_it(study, encoding):
    clean = read_study(study).arguments
    study.write_bytes(study.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert read_study(study).arguments == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max_evals", "max_eval", "unknown key 'max_eval'; did you mean 'max_evals'"),
        ("max_evals", "budget", "did you mean 'max_evals'"),
        ("[variables]", "[variable]", "did you mean 'variables'"),
        ("high = 60", "hihg = 60", "'width'.*'hihg'; did you mean 'high'"),
        ("at_most = 160, unit", "atmost = 160, unit", "did you mean 'at_most'"),
        ("timeout", "time_out", "did you mean 'timeout'"),
        ("timeout = 600", "seed = 1", "move it to the top"),
        ("[variables]", "[variables]\nbatch_size = 2", "move it to the top"),
        ("high = 60", 'high = 60, log = "false"', "'width'.*log must be true or false"),
        ("high = 60", "high = 6", r"'width'.*above high"),
        ("high = 60", "high = 60,5", r"line \d+.*: width ="),
        ('goal = "minimize"', 'goal = "minimze"', "did you mean 'minimize'"),
        ("max_evals = 25", "", "max_evals is missing"),
        ('files = ["simulate.py"]', r'files = ["C:\new\test.py"]', "single quotes"),
        ('files = ["simulate.py"]', r'files = ["C:\Users\test.py"]', "single quotes"),
        ('"{height}"', r'"{height}", "C:\temp\new"', "single quotes"),
        ("timeout = 600", r'env = { SCRATCH = "D:\temp" }', "single quotes"),
        ('"{height}"', '"{hieght}"', "height"),
        ("# earlier_runs", "earlier_runs", "no file .*runs.csv"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(study, old, new, message):
    edit(study, old, new)
    done = invoke("run", study)
    assert done.exit_code == 1
    assert re.search(message, done.stderr)
    assert sorted(path.name for path in study.parent.iterdir()) == ["simulate.py", "study.toml"]


def test_try_shows_one_run_which_a_mended_pattern_reads_again(study):
    study.with_name("deck.in").write_text("fixed\nsize {width * height:.6f}\n")
    edit(study, '# templates = ["model.inp"]', 'templates = ["deck.in"]')
    edit(study, "workers = 1", "baseline = { width = 20, height = 100 }")
    edit(study, "at_most = 160, unit", r"at_most = 160, pattern = 'stres = (\S+)', unit")
    for name in ("try", "try", "run"):
        refused = invoke(name, study)
        assert refused.exit_code == 1
    edit(study, r"'stres = (\S+)'", re.search(r"60.0 in line 2, .*pattern = ('.*')", refused.stderr)[1])
    shown = invoke("try", study).stdout
    for part in ("line 2: size {width * height:.6f}  ->  size 2000.000000", "simulate.py 20.0 100.0"):
        assert part in shown
    assert "stress = 60.0\n  stdout.txt, line 2: stress = 60.0" in shown
    assert invoke("run", study, "--max-evals", 2).exit_code == 0
    assert load_result(study.with_suffix(".journal")).history.status.tolist() == ["ok", "ok"]
    assert len(list(study.with_name("study-runs").iterdir())) == 2


def test_trying_again_after_a_mended_script_spends_no_budget(study):
    script = "open('../../licence')\n" + study.with_name("simulate.py").read_text()
    for broken, said in [
        ("raise SystemExit('no licence')", "no licence"),
        ("print('done')", "cannot be read"),
    ]:
        study.with_name("simulate.py").write_text(broken)
        assert said in invoke("try", study).stderr
    study.with_name("simulate.py").write_text(script)
    assert "licence" in invoke("try", study).stderr
    study.with_name("licence").touch()
    assert invoke("try", study).exit_code == 0
    history = load_result(study.with_suffix(".journal")).history
    assert history.status.tolist() == ["ok"]


def test_an_edited_script_needs_same_model_but_a_moved_study_does_not(study):
    assert invoke("run", study, "--max-evals", 1).exit_code == 0
    study = study.parent.rename(study.parent.with_name("moved")) / study.name
    script = study.with_name("simulate.py")
    script.write_bytes(b"# A comment\r\n" + script.read_bytes())
    assert invoke("run", study, "--max-evals", 2).exit_code == 0
    script.write_text(script.read_text() + "print('done')")
    assert "the file simulate.py changed" in invoke("run", study, "--max-evals", 3).stderr
    assert invoke("run", study, "--max-evals", 3, "--same-model").exit_code == 0
