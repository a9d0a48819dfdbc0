"""The MATLAB blocks of the manual run."""

import re
from pathlib import Path

import numpy as np
import pytest

import ego_py

ROOT = Path(__file__).parents[2]

# As DACE fits y = [1, 0, 2] with a constant trend and a Gaussian correlation.
DACE = r"""
x = [0; 1; 3]; Y = [1; 0; 2];
S = (x - mean(x)) / std(x); scaled = (Y - mean(Y)) / std(Y);
C = chol(exp(-2 * (S - S').^2))'; Ft = C \ ones(3, 1); beta = Ft \ (C \ scaled);
dmodel = struct('regr', @sin, 'corr', @cos, 'theta', 2, 'beta', beta, ...
                'gamma', ((C * C') \ (scaled - beta))', 'S', S, ...
                'Ssc', [mean(x); std(x)], 'Ysc', [mean(Y); std(Y)], 'C', sparse(C), 'Ft', Ft);
"""
# What the page takes its reader to have.
MODELS = """
function y = simulate(x), y = sum((x - 0.3).^2, 2); end
lb = [0 0]; ub = [1 1];
X = egopy.latin_hypercube(8, 2, 'rng', 1); y = simulate(X);
"""


def blocks(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(r"^```matlab\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def test_the_migration_guide_moves_a_dace_model_both_ways(octave):
    octave.run("\n".join([DACE, *blocks("docs/migration.md"), "assert(y, Y, 1e-9);"]))
    model = ego_py.from_dace(octave.folder / "model.mat")
    np.testing.assert_allclose(ego_py.kriging_predict(model, [[0], [1], [3]])[0], [1, 0, 2], atol=1e-9)


def test_the_matlab_guide_and_its_reference_run(octave):
    # The block that sets up is left out, as the package is on the path already.
    code = [block for block in blocks("docs/matlab.md") + blocks("docs/egopy.md") if "install" not in block]
    code = [f"X0 = X; y0 = y;\n{block}X = X0; y = y0;" for block in code]
    assert "warning" not in octave.run("\n".join([MODELS, *code]), "python")


def test_the_code_of_the_page_on_calibration_runs(octave):
    octave.run("\n".join([*blocks("docs/calibration.md"), "assert(p, [2 1.3], 0.02);"]))


def test_the_code_of_the_page_on_gradients_runs(octave):
    octave.run("\n".join([*blocks("docs/gradients.md"), "assert(fval, -sqrt(5), 1e-3);"]))


@pytest.mark.needs("gnuplot")
def test_the_tutorial_gives_the_design_that_its_page_names(octave):
    model, *steps = blocks("docs/tutorial.md")
    checks = [
        "assert(abs(mass - 136.5) < 1 && out.feasible);",
        "assert(numel(findobj(gca, 'type', 'line')) == 2);",
    ]
    octave.run("\n".join([model, "set(0, 'defaultfigurevisible', 'off');", *steps, *checks]))
    assert "temperature" in (octave.folder / "heat_sink.html").read_text(encoding="utf-8")
