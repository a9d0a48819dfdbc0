import runpy
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import loadmat, savemat

import ego_py
from ego_py.kriging import CORRELATIONS

TRENDS = ("none", "constant", "linear", "quadratic")


@pytest.fixture(scope="module")
def cases(mixed, guided, stepped, gapped):
    x, fresh = 1 + 2 * np.random.default_rng(0).random((2, 25, 3))
    found = {"mixed": mixed[:2], "guided": guided[:2], "stepped": stepped[:2], "gapped": gapped[:2]}
    y = np.exp(x[:, 0]) / x[:, 1] + np.sin(x[:, 2])
    found["power_law"] = ego_py.fit_surrogate(x, np.column_stack([y, -(y**3)]), [(1, 3)] * 3), fresh
    found["tilted_bowl"] = (
        ego_py.fit_surrogate(x, x[:, 0] * (x[:, 1] - x[:, 2]) + x[:, 1] ** 2, [(1, 3)] * 3),
        fresh,
    )
    table = 1 + np.indices((3, 4, 2)).reshape(3, -1).T * [1, 2 / 3, 2]
    found["factorial"] = ego_py.fit_surrogate(table, np.sin(table).sum(axis=1), [(1, 3)] * 3), fresh
    found["one_variable"] = ego_py.fit_surrogate(x[:, 0], np.sin(x[:, 0]), [(1, 3)]), fresh[:, :1]
    for i, name in enumerate(CORRELATIONS):
        model = ego_py.kriging_fit(x, y, [1] * 3, [3] * 3, correlation=name, trend=TRENDS[(i + 1) % 4])
        found[f"with_{name}"] = model, fresh
    return found


def assert_agrees(model, fresh, mean, variance):
    """To 1e-6 of each value, or of the output's range where that is more."""
    expected = [np.reshape(part, np.shape(mean)) for part in ego_py.kriging_predict(model, fresh)]
    scale = np.nanmax(expected[0], axis=0) - np.nanmin(expected[0], axis=0) + 1e-9
    assert_allclose(mean / scale, expected[0] / scale, rtol=1e-6, atol=1e-6)
    assert_allclose(variance / scale**2, expected[1] / scale**2, rtol=1e-6, atol=1e-9)


def test_python_files_agree_and_need_numpy_alone(cases, tmp_path):
    for name, (model, fresh) in cases.items():
        ego_py.export_model(model, path := tmp_path / f"{name}.py")
        lines = path.read_text(encoding="utf-8").splitlines()
        imports = {line for line in lines if line.lstrip().startswith(("import ", "from "))}
        assert imports <= {"import numpy as np", "from typing import Any"}
        assert_agrees(model, fresh, *runpy.run_path(str(path))["predict"](fresh))


@pytest.mark.needs("octave")
def test_m_files_agree_under_octave(cases, tmp_path):
    script = []
    for name, (model, fresh) in cases.items():
        ego_py.export_model(model, tmp_path / f"{name}.m")
        x = model.space.rows(fresh) + np.eye(6)[5] if name == "mixed" else fresh
        savemat(tmp_path / f"{name}.mat", {"X": x})
        script.append(
            f"load {name}.mat; [mu, v] = {name}(X); first = {name}(X(1, :).'); save -v6 {name}.mat;"
        )
    subprocess.run(["octave", "--no-gui", "-qf", "--eval", "\n".join(script)], cwd=tmp_path, check=True)
    for name, (model, fresh) in cases.items():
        found = loadmat(tmp_path / f"{name}.mat")
        assert_agrees(model, fresh, found["mu"], found["v"])
        assert_allclose(found["first"], found["mu"][:1], rtol=1e-6)


@pytest.mark.parametrize("name", ["beam.txt", "2beams.m", "my-beam.m", "end.m", "exp.m", "kernel.m"])
def test_a_name_that_cannot_work_is_refused(guided, tmp_path, name):
    with pytest.raises(ValueError, match="name"):
        ego_py.export_model(guided[0], tmp_path / name)
    assert not list(tmp_path.iterdir())
