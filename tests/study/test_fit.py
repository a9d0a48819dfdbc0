"""A calibration's standard errors, against SciPy's, and what it says when it cannot know them."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from ego_py import Integer, Optimizer, Real, least_squares, load_result, minimize
from tests.command_line import invoke

T = np.linspace(0, 3, 40)
BOUNDS = [(0.5, 5), (0.1, 3), (-1, 1)]
SD = 0.01 * (1 + T)


def decay(t, size, rate, offset):
    return size * np.exp(-rate * t) + offset


DATA = decay(T, 2.2, 1.4, 0.4) + SD * np.random.default_rng(0).normal(size=len(T))


def calibrated(fun=lambda p: decay(T, *p), bounds=BOUNDS, max_evals=18, measured=DATA, **study):
    return least_squares(fun, bounds, max_evals=max_evals, measured=measured, seed=1, journal=False, **study)


@pytest.mark.parametrize(
    ("ours", "scipys"),
    [
        ({}, {}),
        ({"sd": SD}, {"sigma": SD, "absolute_sigma": True}),
        ({"weights": 7 / SD}, {"sigma": SD}),
        ({"bounds": [Real(0.01, 100, log=True), (0.1, 3), (-1, 1)], "max_evals": 24}, {}),
    ],
)
def test_errors_and_correlations_are_those_of_curve_fit(ours, scipys):
    best, covariance = curve_fit(decay, T, DATA, [2, 1, 0], **scipys)
    errors, result = np.sqrt(covariance.diagonal()), calibrated(**ours)
    assert (np.abs(result.x - best) < 0.1 * errors).all()
    assert result.fit.standard_errors == pytest.approx(errors, rel=0.03)
    assert result.fit.correlations == pytest.approx(covariance / np.outer(errors, errors), abs=0.03)
    assert np.array_equal(result.fit.curve, decay(T, *result.x))
    assert result.fit.residuals @ result.fit.residuals == pytest.approx(result.fun)
    assert (result.fit.notes, result.fit.converged, result.fit.degrees_of_freedom) == ([], True, 37)


def test_values_without_weight_do_not_count():
    covariance = curve_fit(decay, T[::4], DATA[::4], [2, 1, 0])[1]
    fit = calibrated(weights=np.arange(40) % 4 == 0).fit
    assert fit.standard_errors == pytest.approx(np.sqrt(covariance.diagonal()), rel=0.03)


def test_an_equality_takes_away_a_degree_of_freedom():
    covariance = curve_fit(lambda t, size, rate: decay(t, size, rate, 2.6 - size), T, DATA, [2, 1])[1]
    fit = calibrated(cheap_constraints={"Aeq": [[1, 0, 1]], "beq": [2.6]}).fit
    assert fit.standard_errors == pytest.approx(np.sqrt(covariance.diagonal())[[0, 1, 0]], rel=0.03)


@pytest.mark.parametrize("measured", [DATA, decay(T, 2.2, 1.4, 0.4)])
def test_a_product_and_an_idle_parameter_are_undetermined(measured):
    bounds = {"a": (0.5, 3), "b": (0.5, 3), "rate": (0.1, 3), "idle": (0, 1)}
    result = calibrated(lambda p: decay(T, p["a"] * p["b"], p["rate"], 0.4), bounds, 40, measured)
    assert result.fit.undetermined == [("a", "b"), ("idle",)]
    assert "cannot determine a, b separately" in result.message
    errors = result.fit.standard_errors
    assert [name for name in errors if np.isinf(errors[name])] == ["a", "b", "idle"]
    if measured is DATA:
        covariance = curve_fit(lambda t, size, rate: decay(t, size, rate, 0.4), T, DATA, [2, 1])[1]
        assert errors["rate"] == pytest.approx(np.sqrt(covariance[1, 1]), rel=0.1)


@pytest.mark.parametrize("count", [1, 4, 7])
def test_a_few_scattered_runs_give_no_errors(count):
    optimizer = Optimizer(BOUNDS, outputs={"y": {"goal": "match", "target": DATA}}, journal=False)
    x = np.random.default_rng(1).uniform(*np.transpose(BOUNDS), (count, 3))
    optimizer.tell(x, [decay(T, *p) for p in x])
    fit = optimizer.result().fit
    assert np.isnan(fit.standard_errors).all()
    assert (fit.undetermined, fit.converged) == ([], False)
    assert "too few" in fit.notes[0]


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"sd": SD / 5}, "times the given sd"),
        ({"bounds": [(0.5, 2), (0.1, 3), (-1, 1)]}, "A bound, and not the data, sets x1."),
        ({"fun": lambda p: decay(T[::15], *p), "measured": DATA[::15]}, "need an sd"),
    ],
)
def test_the_message_says_what_limits_the_errors(changes, note):
    assert note in calibrated(**changes).message


def test_only_continuous_free_parameters_have_errors():
    errors = calibrated(bounds=[(0.5, 5), Integer(1, 3), (0.4, 0.4)], max_evals=12).fit.standard_errors
    assert np.isnan(errors).tolist() == [False, True, True]


def test_a_journal_refuses_other_abscissae(tmp_path):
    study = {"measured": DATA, "max_evals": 2, "journal": tmp_path / "j"}
    least_squares(lambda p: decay(T, *p), BOUNDS, at=T, **study)
    with pytest.raises(ValueError, match="other abscissae"):
        least_squares(lambda p: decay(T, *p), BOUNDS, at=2 * T, **study)


GAPS = np.isin(np.arange(len(T)), (3, 7))
GAPPED = np.where(GAPS, np.nan, DATA)


@pytest.mark.parametrize(
    "study",
    [
        {"measured": GAPPED},
        {"measured": np.ma.masked_equal(np.where(GAPS, -999, DATA), -999)},
        {"measured": np.where(GAPS, None, DATA).tolist(), "weights": np.where(GAPS, np.nan, 2)},
        {"measured": None, "fun": lambda p: decay(T, *p) - GAPPED, "weights": ~GAPS},
    ],
)
def test_gaps_in_the_measurements_are_left_out(study):
    best, covariance = curve_fit(decay, T[~GAPS], DATA[~GAPS], [2, 1, 0])
    result = calibrated(**study)
    assert result.x == pytest.approx(best, rel=1e-3)
    assert result.fit.standard_errors == pytest.approx(np.sqrt(covariance.diagonal()), rel=0.03)
    assert result.fit.degrees_of_freedom == len(T) - 2 - 3


def test_runs_that_failed_only_in_the_gaps_count_once_those_are_left_out(tmp_path):
    calls, study = [], {"bounds": BOUNDS, "max_evals": 5, "journal": tmp_path / "fit.journal", "seed": 1}

    def residuals(p):
        calls.append(p)
        return decay(T, *p) - GAPPED

    assert least_squares(residuals, **study).x is None
    mended = least_squares(residuals, weights=~GAPS, same_model=True, **study)
    assert mended.fun == pytest.approx(np.nansum((decay(T, *mended.x) - GAPPED) ** 2))
    assert (len(calls), load_result(study["journal"]).fun) == (5, mended.fun)


def test_weights_beside_an_sd_do_not_make_the_measurements_more_precise():
    weights = np.where(T < 1, 50.0, 10.0)
    basis = np.vander(T, 2)
    estimator = np.linalg.pinv(basis * (weights / SD)[:, None]) * weights / SD
    measured = basis @ [1, 0.2] + DATA - decay(T, 2.2, 1.4, 0.4)
    result = calibrated(lambda p: basis @ p, [(0, 3), (-1, 1)], 12, measured, sd=SD, weights=weights)
    assert result.fit.standard_errors == pytest.approx(np.linalg.norm(estimator * SD, axis=1), rel=0.01)
    assert "times the given sd" not in result.message


def two_lines(scale, **declared):
    noise = np.random.default_rng(2).normal(0, 0.05, (2, len(T)))
    targets = {"a": T + noise[0], "b": scale * (2 * T + noise[1])}
    outputs = {name: {"goal": "match", "target": target, **declared} for name, target in targets.items()}
    study = {"outputs": outputs, "max_evals": 12, "seed": 1, "journal": False}
    return minimize(lambda p: {"a": p[0] * T, "b": scale * p[1] * T}, [(0, 3)] * 2, **study)


def test_each_curve_has_its_own_scatter():
    assert two_lines(20).fit.standard_errors == pytest.approx([0.05 / np.linalg.norm(T)] * 2, rel=0.2)


def test_curves_of_very_different_size_need_an_sd():
    with pytest.raises(ValueError, match="the smaller would not count"):
        two_lines(1e6)


def test_two_values_cannot_determine_three_parameters():
    result = calibrated(lambda p: decay(T[[0, 9]], *p), measured=DATA[[0, 9]])
    assert result.fit.undetermined == [("x1", "x2", "x3")]
    assert "too few" not in result.message


@pytest.mark.parametrize(
    ("study", "shapes"),
    [
        ({"measured": [1.9]}, r"\(1,\), got shape \(40,\)"),
        ({"measured": None, "fun": lambda p: decay(T, *p)[:, None] - DATA}, r"got shape \(40, 40\)"),
    ],
)
def test_a_curve_is_never_broadcast(study, shapes):
    with pytest.raises(ValueError, match=shapes):
        calibrated(**study)


def test_scipys_bounds_are_understood_or_refused():
    assert calibrated(bounds=([0.5, 0.1, -1], [5, 3, 1]), max_evals=3).fun == calibrated(max_evals=3).fun
    with pytest.raises(ValueError, match=r"\[\(0.5, 3.0\), \(0.9, 5.0\)\] or"):
        calibrated(bounds=([0.5, 0.9], [3, 5]))
    with pytest.raises(ValueError, match="may be SciPy's"):
        calibrated(bounds=((0, 0), (3, 5)))


def test_limits_may_follow_the_curve_as_one_list():
    result = calibrated(lambda p: (decay(T, *p), p[:2] - 2), n_con=2, max_evals=12)
    assert result.x[0] == pytest.approx(2, abs=0.01)


def test_status_gives_the_errors_of_parameters_without_names(tmp_path):
    journal = tmp_path / "fit.journal"
    result = least_squares(lambda p: decay(T, *p) - DATA, BOUNDS, max_evals=18, seed=1, journal=journal)
    status = invoke("status", journal)
    assert f"x1 = {result.x[0]} +/- {result.fit.standard_errors[0]:.2g}" in status.output


def test_one_very_wide_range_does_not_hide_the_other_parameters():
    measured = 2 * T + 0.5 + np.random.default_rng(0).normal(0, 0.01, len(T))
    fit = calibrated(lambda p: p[0] * T + p[1], [(0, 1e6), (0, 1)], 15, measured).fit
    covariance = np.polyfit(T, measured, 1, cov=True)[1]
    assert fit.standard_errors == pytest.approx(np.sqrt(covariance.diagonal()), rel=0.05)


def test_a_parameter_with_a_fine_step_has_an_error_and_does_not_narrow_the_others():
    errors = np.sqrt(curve_fit(decay, T, DATA, [2, 1, 0])[1].diagonal())
    result = calibrated(bounds=[(0.5, 5), Real(0.1, 3, step=0.001), (-1, 1)], max_evals=24)
    assert result.fit.standard_errors == pytest.approx(errors, rel=0.05)
    coarse = calibrated(bounds=[(0.5, 5), Real(0.2, 3, step=0.2), (-1, 1)], max_evals=24)
    assert "take x2 as known" in coarse.message


def test_bounds_that_exclude_the_fit_are_not_blamed_on_the_data():
    result = calibrated(bounds=[(3, 5), (2, 3), (-1, 0)])
    assert not result.fit.undetermined and "A bound, and not the data, sets x2, x3" in result.message


@pytest.mark.parametrize("peak", [lambda c: np.max(c), lambda v: np.max(v["c"])])
def test_a_function_never_gets_a_sum_of_squares_in_place_of_the_curve(peak):
    outputs = {"c": {"goal": "match", "target": DATA}, "peak": {"at_most": 2.5, "formula": peak}}
    with pytest.raises(ValueError, match=r"formula of outputs\['peak'\].*'c'"):
        Optimizer(BOUNDS, outputs=outputs, journal=False)


def noisy_decay(sd):
    rng = np.random.default_rng(3)
    return lambda p: decay(T, *p) + sd * rng.normal(size=len(T))


@pytest.mark.parametrize("noisy", [True, None])
@pytest.mark.parametrize("sd", [0.002, 0.01])
def test_a_noisy_simulation_has_the_errors_of_the_true_jacobian(sd, noisy):
    result = calibrated(noisy_decay(sd), max_evals=30, noisy=noisy)
    fall = np.exp(-result.x[1] * T)
    jacobian = np.column_stack([fall, -result.x[0] * T * fall, np.ones(len(T))])
    errors = np.sqrt(np.linalg.inv(jacobian.T @ jacobian).diagonal() * result.fun / 37)
    assert result.fit.standard_errors == pytest.approx(errors, rel=0.15)


def test_noise_that_hides_the_slopes_gets_advice():
    result = calibrated(noisy_decay(0.3), max_evals=12, noisy=True)
    assert np.isnan(result.fit.standard_errors).any()
    assert "reduce the noise" in result.message
