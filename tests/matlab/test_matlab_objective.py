"""An .m file as the objective of ego_py.minimize."""

import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import ego_py
from ego_py.matlab import MFunction
from ego_py.matlab.engines import EngineUnavailable, open_engine

SOLVER = """function s = solver(x)
if x(1) == 0.9
    error('solver:mesh', 'maillage trop étroit');
elseif x(1) == 0.8
    kill(getpid(), 9);
end
s = struct('Fval', x(1) * x(2), 'Ineq', 0.2 - x(1), 'pid', getpid());
end
"""


@pytest.fixture
def write(tmp_path, octave_program):
    def write(name, text):
        path = tmp_path / "l'étude 1" / f"{name}.m"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write


def test_results_errors_and_crashes_are_all_recorded(write):
    baseline = [[0.5, 0.25], [0.9, 0], [0.8, 0], [0.25, 0.25]]
    with MFunction(write("solver", SOLVER), engine="octave") as fun:
        result = ego_py.minimize(fun, [(0, 1), (0, 1)], max_evals=7, n_con=1, baseline=baseline, seed=1)
        # A copy, as a worker gets for each evaluation, uses the interpreter that is there.
        assert pickle.loads(pickle.dumps(fun))([1, 1]).extras == result.history.extras[-1]
    history = result.history
    assert history.status.tolist() == ["ok", "failed", "failed"] + ["ok"] * 4
    assert history.reason[1] == "maillage trop étroit (solver, line 3)"
    x = history.x[history.status == "ok"]
    np.testing.assert_array_equal(history.y[history.status == "ok"].T, [x[:, 0] * x[:, 1], 0.2 - x[:, 0]])


def test_a_bayesopt_objective_gets_named_variables(write):
    path = write(
        "gear", "function [f, g] = gear(x)\nf = x.teeth / 4;\ng = strcmp(char(x.metal), 'étain');\nend\n"
    )
    with MFunction(path, engine="octave", nargout=2) as fun:
        assert fun({"teeth": 3, "metal": "étain"}).y.tolist() == [0.75, 1]


def test_an_edit_of_the_file_is_refused_by_its_journal(write, tmp_path):
    path = write("beam", "function y = beam(x)\ny = x;\nend\n")
    with MFunction(path, engine="octave") as fun:
        ego_py.minimize(fun, [(0, 1)], max_evals=1, journal=tmp_path / "run.jsonl")
        path.write_text("function y = beam(x)\ny = 1000 * x;\nend\n")
        with pytest.raises(ValueError, match="the function beam changed"):
            ego_py.minimize(fun, [(0, 1)], max_evals=2, journal=tmp_path / "run.jsonl")


def test_what_cannot_run_is_refused_at_once(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "solver.m").touch()
    with pytest.raises(ValueError, match="in place of"):
        MFunction(write("solver", SOLVER))
    with pytest.raises(FileNotFoundError, match=r"missing\.m"):
        MFunction(tmp_path / "missing.m")
    with pytest.raises(ValueError, match="cannot be the objective"):
        MFunction(write("broken", "function y = broken(x)\ny = (x;\nend\n"), engine="octave")
    for outputs in ("[f, g]", "varargout"):
        with pytest.raises(ValueError, match="nargout=2 if that holds constraints"):
            MFunction(write("pair", f"function {outputs} = pair(x)\nend\n"), engine="octave")


@pytest.mark.parametrize("error", [None, InterruptedError()])
def test_ctrl_c_in_matlabengine_stops_the_study_and_leaves_the_design_pending(tmp_path, monkeypatch, error):
    def feval(function, *_, nargout):
        if function.startswith("egopy") and error:
            raise error
        # What matlabengine returns once it has caught Ctrl-C.
        return 1.0 if function == "nargout" else None

    errors = dict.fromkeys(("MatlabExecutionError", "RejectedExecutionError", "EngineError"), ArithmeticError)
    engine = SimpleNamespace(start_matlab=lambda: SimpleNamespace(feval=feval, quit=list), **errors)
    monkeypatch.setitem(sys.modules, "matlab", SimpleNamespace(engine=engine, double=list))
    monkeypatch.setitem(sys.modules, "matlab.engine", engine)
    (tmp_path / "solver.m").write_text(SOLVER)
    with MFunction(tmp_path / "solver.m", engine="matlab") as fun, pytest.raises(KeyboardInterrupt):
        ego_py.minimize(fun, [(0, 1)], max_evals=3, journal=tmp_path / "run.jsonl")
    result = ego_py.load_result(tmp_path / "run.jsonl")
    assert (result.nfev, len(result.pending)) == (0, 1)


@pytest.mark.posix
@pytest.mark.parametrize(
    ("release", "version"), [("R2022b", "9.13"), ("R2023a", "9.14"), ("R2023b", "23.2"), ("R2025a", "25.1")]
)
def test_the_matlabengine_to_install_is_that_of_the_release_found(tmp_path, monkeypatch, release, version):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "matlab").touch(0o755)
    (tmp_path / "VersionInfo.xml").write_text(f"<release>{release}</release>")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setitem(sys.modules, "matlab.engine", None)
    for name in ("OCTAVE_EXECUTABLE", "EGO_PY_ENGINE"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(EngineUnavailable, match=f'{release} .* pip install "matlabengine=={version}.\\*"'):
        open_engine()


@pytest.mark.parametrize(
    ("release", "python", "ending"),
    [
        ("R2022a", (3, 10), r"no matlabengine for Python 3\.10 .* egopy\.minimize"),
        ("R2023b", (3, 12), r"only in Python 3\.11 or earlier"),
        ("R2023b", (3, 11), r'23\.2\.\*" \('),
    ],
)
def test_a_matlabengine_that_this_python_cannot_install_is_explained(monkeypatch, release, python, ending):
    monkeypatch.setattr("ego_py.matlab.engines._matlab_release", lambda: release)
    monkeypatch.setattr("ego_py.matlab.engines.sys", SimpleNamespace(version_info=python))
    monkeypatch.setitem(sys.modules, "matlab.engine", None)
    with pytest.raises(EngineUnavailable, match=ending):
        open_engine("matlab")
