"""An export keeps every digit, keeps text as text, and reads back as earlier runs."""

import csv

import numpy as np
import openpyxl
import pytest
import scipy.io

from ego_py import Choice, Optimizer, Real, export_history, read_runs, suggest
from tests.command_line import invoke

BOUNDS = {
    "rate": Real(1e-4, 10, log=True),
    "Größe (µm)": (200, 900),
    "=kind": Choice(["=1+1", "<script>", "-", 7]),
}
OUTPUTS = {"gain": "maximize", "load": {"at_most": 0.5}}
REASON = '=HYPERLINK("x")\r\n\x1b[31mdiverged, at "step" 3'


@pytest.fixture
def journal(tmp_path):
    rng = np.random.default_rng(0)
    with Optimizer(BOUNDS, outputs=OUTPUTS, seed=1, journal=tmp_path / "study.journal") as optimizer:
        x = optimizer.ask(11)
        optimizer.tell(x[:8], rng.random((8, 2)), extras={"residuals": [1, 2], "note": "@me"})
        optimizer.fail(x[8], REASON)
        optimizer.tell(x[9], [1e9, 0])
        optimizer.withdraw(x[9])
    return tmp_path / "study.journal"


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".xlsx", ".mat"])
def test_an_export_reads_back_bit_for_bit(journal, ending):
    export_history(journal, path := journal.with_suffix(ending))
    with Optimizer.from_journal(journal) as optimizer:
        history, pending = optimizer.result().history, optimizer.pending
    runs = read_runs(path, BOUNDS, list(OUTPUTS))
    assert (runs.x, runs.failed, runs.pending) == (history.x[:8], history.x[8:9], pending.x)
    assert runs.y.tobytes() == history.y[:8].tobytes()
    assert list(suggest(path, maximize="gain", yes=True, quiet=True).variables) == list(BOUNDS)


def test_no_text_becomes_a_formula(journal):
    export_history(journal, journal.with_suffix(".xlsx"))
    cells = [cell for row in openpyxl.load_workbook(journal.with_suffix(".xlsx")).active for cell in row]
    assert {cell.data_type for cell in cells if str(cell.value).startswith("=")} == {"s"}
    assert "=1+1" in [cell.value for cell in cells]
    export_history(journal, journal.with_suffix(".csv"))
    with journal.with_suffix(".csv").open(encoding="utf-8-sig", newline="") as file:
        fields = [field for row in csv.reader(file) for field in row]
    assert {"'=1+1", "'=kind", "'@me", "<script>"} <= set(fields)
    assert not [field for field in fields if field.startswith(("=", "@", "+"))]


def test_the_export_agrees_with_the_result_on_the_best(tmp_path):
    optimizer = Optimizer([(0, 1)], n_con=1, noisy=False)
    optimizer.tell([[0.1], [0.4], [0.6], [0.9]], [[-9, 0.2], [3, -1], [2, 0], [np.nan, -1]])
    export_history(optimizer.result(), tmp_path / "runs.csv")
    with (tmp_path / "runs.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    best = min((row for row in rows if row["feasible"] == "True"), key=lambda row: float(row["f"]))
    assert (best["x1"], best["f"], best["g1"]) == ("0.6", "2", "0")
    assert rows[3]["status"] == "failed"
    export_history(optimizer.result(), tmp_path / "runs.mat")
    assert scipy.io.loadmat(tmp_path / "runs.mat")["Y"].tolist() == [[-9, 0.2], [3, -1], [2, 0]]


def test_an_imported_study_predicts_as_the_first(tmp_path):
    bounds = [Real(1e-4, 10, log=True), (200, 900)]
    first = Optimizer(bounds, maximize=True, seed=1)
    x = first.space.decode(np.random.default_rng(0).random((12, 2)))
    first.tell(x, 5 - np.log10(x[:, 0]) ** 2 - (x[:, 1] / 300 - 2) ** 2)
    export_history(first.result(), tmp_path / "runs.csv")
    runs = read_runs(tmp_path / "runs.csv", bounds, "f")
    second = Optimizer(bounds, maximize=True, seed=1, x0=runs.x, y0=runs.y)
    assert np.array_equal(second.predict([0.5, 500]), first.predict([0.5, 500]))
    assert np.array_equal(second.ask(), first.ask())


def test_the_command_replaces_no_file_unasked(journal):
    out = journal.with_suffix(".csv")
    out.write_text("mine")
    arguments = ["export", str(journal), str(out)]
    assert "exists already" in invoke(*arguments).stderr
    assert out.read_text() == "mine"
    assert invoke(*arguments, "--overwrite").exit_code == 0
    assert out.read_text("utf-8-sig").startswith("rate,")
    assert ".xlsx" in invoke("export", journal, "runs.doc").stderr
