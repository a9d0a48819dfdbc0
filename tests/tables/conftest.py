"""A small coating study, and the command line to ask about it."""

import csv
import io

import numpy as np
import pytest

from tests.command_line import invoke


@pytest.fixture
def coating():
    oven = np.array([150, 150, 190, 190, 170, 160, 180, 175, 155, 185])
    minutes = np.array([10, 30, 10, 30, 20, 25, 15, 28, 18, 22])
    adhesion = 60 - 0.02 * (oven - 176) ** 2 - 0.06 * (minutes - 23) ** 2
    return {"Oven": oven.tolist(), "Minutes": minutes.tolist(), "Adhesion": adhesion.round(1).tolist()}


@pytest.fixture
def save(tmp_path):
    def write(columns, name="runs.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        return tmp_path / name

    return write


@pytest.fixture
def ego(tmp_path, monkeypatch):
    """Runs `ego-py` in the test's folder. The result's `rows` are what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, succeeds=True):
        done = invoke(*arguments)
        assert (done.exit_code == 0) == succeeds, done.stderr
        done.rows = list(csv.DictReader(io.StringIO(done.stdout)))
        return done

    return run
