import csv
import io
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import ego_py
from ego_py.cli import main

BOUNDS = {"t": (20, 80), "metal": ego_py.Choice(["Pd", "Ni"])}
RUNS = [{"t": t, "metal": ("Pd", "Ni")[i % 2]} for i, t in enumerate(range(20, 81, 4))]
YIELDS = [run["t"] / 2 + 10 * (run["metal"] == "Ni") for run in RUNS]


@pytest.fixture(autouse=True)
def _sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = ego_py.Optimizer(BOUNDS, outputs={"yield": "maximize"}, x0=RUNS, y0=YIELDS, journal="study")
    ego_py.save_model(study.result().model, "saved")
    study.close()
    rows = (f"{run['t']},{run['metal']},{y}\n" for run, y in zip(RUNS, YIELDS, strict=True))
    (tmp_path / "runs.csv").write_text("t,metal,yield\n" + "".join(rows))


def predict(designs, *arguments):
    Path("designs.csv").write_text(designs)
    return CliRunner().invoke(main, ["predict", arguments[0], "designs.csv", *arguments[1:]])


@pytest.mark.parametrize("source", ["study", "saved", "runs.csv --maximize yield --inputs t,metal"])
def test_each_source_predicts_and_marks_what_is_outside(source):
    result = predict("Metal;note;T\nni;a;50,5\nPd;b;200\n", *source.split())
    first, second = csv.DictReader(io.StringIO(result.stdout))
    assert float(first["yield"]) == pytest.approx(35.25, abs=0.05)
    assert float(first["yield low"]) < 35.25 < float(first["yield high"])
    assert (first["outside the data in"], second["outside the data in"]) == ("", "t")
    assert "outside the data" in result.stderr


def test_gaps_between_the_runs_are_mentioned(gapped):
    ego_py.save_model(gapped[0], "gapped.npz")
    assert "unexplored" in predict("x1,x2\n0.9,0.9\n", "gapped.npz").stderr
    assert "unexplored" not in predict("t,metal\n40,Ni\n", "saved").stderr


def test_a_row_that_is_taken_for_units_is_mentioned():
    assert "Skipped row 2" in predict("t,metal\nabout 30,Pd\n40,Ni\n50,Pd\n60,Ni\n", "saved").stderr


def test_a_kriging_model_has_numbered_columns():
    x = np.linspace(0, 1, 8)[:, None]
    ego_py.save_model(ego_py.kriging_fit(x, 3 * x[:, 0], [0], [1]), "kriging.npz")
    (row,) = csv.DictReader(io.StringIO(predict("x1\n0.5\n", "kriging.npz").stdout))
    assert float(row["y"]) == pytest.approx(1.5, abs=1e-3)


@pytest.mark.parametrize(
    ("designs", "options", "message"),
    [
        ("t,metal\n30,Pd\n40,Pt\n", [], "no label 'Pt'"),
        ("t,metal\n30,Pd\n,Ni\n40,Pd\n", [], "needs a value"),
        ("t\n30\n", [], "metal"),
        ("t,metal\n30,Pd\n", ["-o", "runs.csv"], "exists already"),
        ("t,metal\n30,Pd\n", ["--maximize", "yield"], "no table of runs"),
    ],
)
def test_faults_are_named(designs, options, message):
    result = predict(designs, "saved", *options)
    assert result.exit_code
    assert message in result.stderr
