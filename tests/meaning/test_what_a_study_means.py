"""Learning, Sobol' indices, restraints and tolerances, against functions whose truth is known."""

import re

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.special import ndtr

import ego_py
import ego_py.plots
from ego_py import Choice, Integer, Optimizer, minimize


def ridge(x):
    return np.tanh(10 * (x[..., 0] - 0.7)) + 0.3 * np.sin(2 * x[..., 1])


def error_of(result):
    fresh = np.random.default_rng(1).random((500, 2))
    return np.sqrt(np.mean((result.predict(fresh)[0] - ridge(fresh)) ** 2)) / ridge(fresh).std()


def test_learning_stops_at_its_accuracy_and_stays_stopped(tmp_path):
    outputs, calls = {"y": {"goal": "learn", "accuracy": 0.05}}, []
    for _ in range(2):
        fun = lambda x: calls.append(x) or ridge(x)  # noqa: E731
        result = minimize(fun, [(0, 1)] * 2, outputs=outputs, max_evals=80, seed=1, journal=tmp_path / "j")
        assert (result.stop_reason, result.nfev) == ("accuracy", len(calls))
    assert error_of(result) < 0.075
    assert error_of(minimize(ridge, [(0, 1)] * 2, max_evals=len(calls), seed=1)) > 2 * error_of(result)


def test_learning_takes_batches_labels_rules_failures_and_several_outputs():
    bounds = {"a": (0, 1), "n": Integer(1, 5), "kind": Choice(["p", "q"])}
    fun = lambda p: np.nan if p["a"] > 0.9 else [np.sin(4 * p["a"]) * p["n"], p["a"] + (p["kind"] == "p")]  # noqa: E731
    study = {"outputs": {"u": "learn", "v": "learn"}, "cheap_constraints": "a + n <= 5.5", "batch_size": 4}
    result = minimize(fun, bounds, max_evals=28, seed=1, **study)
    assert result.history.origin.tolist()[8:] == ["model"] * 20
    assert result.predict({"a": 0.45, "n": 3, "kind": "q"})[0][0] == pytest.approx(
        [3 * np.sin(1.8), 0.45], abs=0.1
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"outputs": {"a": "learn", "b": "minimize"}}, "no other goal"),
        ({"outputs": {"a": "learn"}, "method": "ei"}, "cannot handle the goal 'learn'"),
        ({"outputs": {"a": {"goal": "minimize", "accuracy": 0.1}}}, "accuracy goes with"),
        ({"n_con": 1, "required_share": 0.99}, "needs the scatter"),
        ({"n_con": 1, "scatter": [0.1, 0], "required_share": 99}, "such as 0.99"),
        ({"n_con": 1, "scatter": {"x2": 0.1}}, "'x2' is fixed"),
        ({"n_con": 1, "scatter": {"x3": 0.1}}, "not a variable"),
        ({"scatter": {"x1": "2%"}}, "needs an output with a limit"),
    ],
)
def test_a_bad_declaration_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Optimizer([(0, 1), (2, 2)], **arguments)


def test_sobol_indices_are_those_of_the_function_within_their_uncertainty():
    # With a, b uniform on [-1, 1]: Var(a) = 1/3, Var(2ab) = 4/9, and Var(sin πb) = 1/2.
    x = 2 * ego_py.latin_hypercube(50, 4, 1) - 1
    x[:, 2] = 5
    y = x[:, 0] + 2 * x[:, 0] * x[:, 1] + np.sin(np.pi * x[:, 1])
    low, high = [-1, -1, 5, -1], [1, 1, 5, 1]
    first, total = np.array([[6, 9, 0, 0], [14, 17, 0, 0]]) / 23
    study = Optimizer(np.c_[low, high], x0=x, y0=y, seed=1).result()
    for model in (study.model, ego_py.kriging_fit(x, y, low, high)):
        found = ego_py.sobol_indices(model)
        assert (np.abs(found.first_order - first) <= 3 * found.first_order_sd + 1e-3).all()
        assert found.total_order == pytest.approx(total, abs=0.02)
        assert found.total_order_sd.max() < 0.05


def part(p):
    return {"mass": 2 * p["a"] + np.exp(p["b"]), "stress": 1 / p["a"], "heat": p["b"]}


BOX, LIMITS = {"a": (0.2, 2), "b": (1, 3)}, {"stress": {"at_most": 2}, "heat": {"at_most": 2.5}}


def test_restraints_give_the_gain_of_relaxing_each_and_no_gain_is_left():
    optimizer, gains = Optimizer(BOX, outputs={"mass": "minimize"} | LIMITS, seed=1), []
    for count in range(16):
        optimizer.tell(x := optimizer.ask(), part(x[0]))
        gains += [optimizer.result().expected_gain] * (count in (4, 15))
    found = {(each.name, each.side): (each.relaxed, each.gain) for each in optimizer.result().restraints}
    assert list(found) == [("b", "low"), ("stress", "at_most")]
    assert found["b", "low"] == pytest.approx((0.9, np.e - np.exp(0.9)), rel=0.05)
    assert found["stress", "at_most"] == pytest.approx((2.1, 1 - 2 / 2.1), rel=0.05)
    assert gains[0] > 0.1 > 0.005 > gains[1]


@pytest.mark.parametrize(("required", "least", "most"), [(None, 0.45, 0.6), (0.99, 0.98, 0.997)])
def test_the_share_of_good_parts_is_reported_and_can_be_required(required, least, most, tmp_path):
    study = {"outputs": {"mass": "minimize"} | LIMITS, "scatter": {"a": "4%"}, "required_share": required}
    result = minimize(part, BOX, max_evals=20, seed=1, journal=tmp_path / "j", **study)
    truth = ndtr((result.x["a"] - 0.5) / (0.04 * result.x["a"]))
    assert result.feasible
    assert least < truth < most
    assert result.share == ego_py.load_result(tmp_path / "j").share == pytest.approx(truth, abs=0.02)
    assert f"{result.share:.1%} of the parts" in result.message
    assert result.share_at({"a": 0.6, "b": 1}, {"a": 0.1})[0] == pytest.approx(ndtr(1), abs=0.03)


def test_a_share_that_no_design_reaches_is_not_called_feasible():
    outputs = {"f": "minimize", "g": {"at_least": -0.1, "at_most": 0.1}}
    fun = lambda x: [np.cos(x[0]), np.sin(x[0] - 0.5)]  # noqa: E731
    result = minimize(fun, [(0, 1)], outputs=outputs, scatter=[0.2], required_share=0.9, max_evals=12, seed=1)
    assert not result.feasible
    assert 0.2 < result.share < 0.45


def told(fun, bounds, x, **study):
    """The result of a hypercube and of the rows x."""
    low, high = np.transpose(bounds)
    x = np.vstack([low + (high - low) * ego_py.latin_hypercube(24, len(bounds), 1), x])
    return Optimizer(bounds, x0=x, y0=[fun(row) for row in x], seed=1, **study).result()


def gains_of(result):
    return {(each.name, each.side): (each.relaxed, each.gain) for each in result.restraints}


@pytest.mark.filterwarnings("ignore:.*against a cheap constraint")
def test_cheap_constraints_are_restraints_and_the_other_variables_are_adjusted():
    rules = ["2 * x1 - x2 <= 0.2", "x1 + x2 <= 1", "x3 >= 0.1"]
    found = gains_of(
        told(lambda x: -x[0] * x[1] - x[2], [(0, 1)] * 3, [0.4, 0.6, 1], cheap_constraints=rules)
    )
    assert list(found) == [("x3", "high"), ("x1 + x2", "at_most"), ("2 * x1 - x2", "at_most")]
    assert found["x1 + x2", "at_most"] == pytest.approx((1.05, 1.25 * 1.9 / 9 - 0.24), rel=0.03)
    circle = told(lambda x: -x[0] * x[1], [(0, 1)] * 2, [0.707] * 2, cheap_constraints="x1**2 + x2**2 <= 1")
    (only,) = circle.restraints
    assert only.gain == pytest.approx(only.relaxed / 2, rel=0.05)
    assert str(only).startswith("Relaxing x1**2 + x2**2 <= 1 by")


def test_a_bound_is_relaxed_by_whole_levels_and_never_across_zero():
    bounds = {"a": (0.01, 1), "n": Integer(1, 6), "t": ego_py.Levels([3, 4, 6])}
    found = gains_of(minimize(lambda p: p["a"] - 0.2 * p["n"] + 0.1 * p["t"], bounds, max_evals=14, seed=1))
    assert found["n", "high"] == pytest.approx((7, 0.2), rel=0.1)
    assert found["a", "low"] == pytest.approx((0.005, 0.005), rel=0.1)
    assert found["t", "low"][0] == 2


def test_where_runs_fail_nothing_is_to_be_gained_and_no_part_is_good():
    fun = lambda x: [x[0], x[1] - 0.9] if x[0] > 0.5 else [np.nan] * 2  # noqa: E731
    x = [[0.501, 0.5], [0.49, 0.5], [0.49, 0.3], [0.51, 0.3], [0.49, 0.7], [0.51, 0.7]]
    result = told(fun, [(0, 1)] * 2, x, n_con=1, scatter=[0.05, 0])
    assert 0.4 < result.share < 0.65
    assert result.expected_gain < 0.02
    assert ("x1", "low") not in gains_of(result)


def test_a_limit_on_an_output_that_never_changes_fails_no_part():
    fun = lambda x: [x[0] + x[1], 1 / x[0] - 2, -1.0]  # noqa: E731
    result = told(fun, [(0.2, 2), (1, 2)], [0.54, 1], n_con=2, scatter=[0.02, 0], required_share=0.95)
    assert result.feasible
    assert result.share == pytest.approx(ndtr(2), abs=0.01)


def test_a_limit_that_only_tells_pass_or_fail_gives_a_cautious_share_and_says_so():
    result = told(
        lambda x: [x[0], max(0.5 - x[0], 0)], [(0, 1)] * 2, [0.501, 0.5], n_con=1, scatter=[0.02, 0]
    )
    assert 0.3 < result.share < 0.6
    assert result.share_at([0.8, 0.5], [0.02, 0])[0] > 0.99
    assert "inside the limit of g1 have the same value" in result.message


def test_learning_reaches_an_accuracy_below_the_noise_and_none_on_runs_that_are_all_alike():
    rng, study = np.random.default_rng(0), {"outputs": {"y": {"goal": "learn", "accuracy": 0.12}}, "seed": 1}
    result = minimize(lambda x: x[0] + 0.05 * rng.normal(), [(0, 1)], noisy=True, max_evals=40, **study)
    fresh = rng.random(200)
    assert result.stop_reason == "accuracy"
    assert np.sqrt(np.mean((result.predict(fresh[:, None])[0] - fresh) ** 2)) < 0.12 * fresh.std()
    assert minimize(lambda x: 0.0, [(0, 1)], max_evals=17, **study).stop_reason == "max_evals"


def test_a_single_variable_has_all_the_variance():
    x = np.linspace(0, 1, 9)
    assert ego_py.sobol_indices(ego_py.fit_surrogate(x, x**2)).total_order == pytest.approx([1], abs=0.01)


def test_no_more_is_expected_of_a_calibration_than_the_misfit_that_is_left():
    t = np.linspace(0, 1, 9)
    residuals = lambda x: x[0] * np.exp(-x[1] * t) - 2 * np.exp(-t)  # noqa: E731
    result = ego_py.least_squares(residuals, [(1, 3), (0.1, 3)], max_evals=12, seed=1)
    assert 0 <= result.expected_gain <= result.fun < 1e-3


@pytest.mark.parametrize(("highest", "scale"), [(10, 1), (2.9, 1), (10, 1e-9)])
def test_the_gain_of_a_calibration_is_what_a_better_fit_would_remove(highest, scale):
    s = np.array([0.1, 0.2, 0.5, 1, 2, 4, 8, 16])
    measured = 3.1 * s / (0.9 + s) + np.random.default_rng(3).normal(0, 0.04, 8)
    residuals, bounds = lambda x: x[0] * s / (x[1] + s) - measured, [(1, highest), (0.1, 3)]
    exact = least_squares(residuals, [2, 1], bounds=np.transpose(bounds))

    def result_around(x, **study):
        x0 = x - np.array([[0, 0], [0.01, 0], [0, 0.01], [0.02, 0.01], [0.01, 0.02], [0.03, 0.03]])
        y0 = [{"curve": scale * residuals(row)} for row in x0]
        outputs = {"curve": {"goal": "match", "target": np.zeros(8)}}
        return Optimizer(bounds, outputs=outputs, x0=x0, y0=y0, **study).result()

    converged, short = result_around(exact.x), result_around(exact.x - [0.1, 0])
    assert converged.expected_gain < 1e-3 * converged.fun
    assert short.expected_gain / scale**2 == pytest.approx(short.fun / scale**2 - 2 * exact.cost, rel=0.05)
    assert [each.name for each in converged.restraints] == ["x1"] * (highest < 3)
    assert np.isnan(result_around(exact.x, cheap_constraints="x1 + x2 <= 9").expected_gain)


def strut(**study):
    walls = np.r_[np.linspace(0.3, 2, 18), 0.501, 0.51, 0.52, 0.58]
    return Optimizer(
        {"wall": ego_py.Real(0.3, 2, unit="mm")},
        outputs={"mass": {"goal": "minimize", "unit": "g"}, "stress": {"at_most": 2, "unit": "MPa"}},
        x0=[{"wall": wall} for wall in walls],
        y0=np.c_[2 * walls, 1 / walls],
        **study,
    ).result()


def test_a_restraint_has_the_units_of_its_limit_and_of_the_objective():
    (only,) = strut().restraints
    assert re.fullmatch(
        r"Moving the limit on stress from 2 to 2.1 MPa would gain 0.04\d+ ± \S+ g.", str(only)
    )


def test_the_best_designs_of_a_report_all_reach_the_required_share(tmp_path):
    result = strut(scatter={"wall": 0.02}, required_share=0.99)
    page = ego_py.plots.write_report(result, tmp_path / "report.html").read_text(encoding="utf-8")
    table = page.split("Best designs")[1].split("</table>")[0]
    heading, *rows = (re.findall(r">([^<]*)</t[dh]>", row) for row in table.split("<tr")[1:])
    assert heading[1:3] == ["good parts", "mass (g)"]
    assert [float(row[2]) for row in rows[:3]] == [1.16, 1.2, 1.4]
    assert min(float(row[1].rstrip("%")) for row in rows) >= 99


def test_a_required_share_keeps_a_margin_from_where_runs_fail():
    def cost(x):
        return [(x[0] - 0.2) ** 2 + (x[1] - 0.1) ** 2, x[0] - 0.9] if x.sum() > 0.8 else [np.nan] * 2

    tolerance = {"scatter": {"x1": 0.025, "x2": 0.025}, "required_share": 0.99}
    result = ego_py.minimize(cost, [(0, 1)] * 2, n_con=1, max_evals=30, seed=0, journal=False, **tolerance)
    deviations_inside = (result.x.sum() - 0.8) / (0.025 * 2**0.5)
    assert result.feasible
    assert 1.9 < deviations_inside < 4.5
