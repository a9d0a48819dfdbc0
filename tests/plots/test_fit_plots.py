"""The picture of a calibration, and its part of the report."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from ego_py import least_squares, minimize
from ego_py.plots import plot_fit, write_report

AT = np.array([0.1, 1, 10, 100, 1000])
MEASURED = np.array([1.0, 2.1, 9, 3.9, 5.0])


@pytest.fixture(scope="module")
def result():
    bounds, weights = {"slope": (0, 2), "level": (0, 4), "<b>idle": (0, 1)}, [1, 1, 0, 1, 1]
    return least_squares(
        lambda p: p["slope"] * np.log10(AT) + p["level"],
        bounds,
        measured=MEASURED,
        at=AT,
        weights=weights,
        max_evals=10,
        seed=1,
        journal=False,
    )


def test_it_draws_the_measurements_the_curve_and_their_differences(result):
    ax = plot_fit(result, Figure().add_subplot())
    lines = {line.get_label(): line.get_xydata() for line in ax.lines}
    assert np.array_equal(lines["fitted"], np.c_[AT, result.fit.curve])
    assert (lines["left out"].tolist(), len(lines["measured"]), ax.get_xscale()) == ([[10, 9]], 4, "log")
    differences = plot_fit(result, Figure().add_subplot(), residuals=True).lines[0].get_ydata()
    assert np.array_equal(differences, np.delete(result.fit.curve - MEASURED, 2))


def test_the_report_promises_no_gain_beside_a_fit(result, tmp_path):
    page = write_report(result, tmp_path / "fit.html").read_text(encoding="utf-8")
    assert "standard error" in page
    assert "could still be gained" not in page


def test_the_report_says_what_is_not_determined(result, tmp_path):
    page = write_report(result, tmp_path / "fit.html").read_text(encoding="utf-8")
    assert "<td>not determined</td>" in page
    assert "The measurements, and the curve of the best run." in page
    assert "<b>idle" not in page


def test_a_study_without_a_curve_has_no_fit_to_draw():
    with pytest.raises(ValueError, match="needs a curve to match"):
        plot_fit(minimize(sum, [(0, 1)], max_evals=2, journal=False))
