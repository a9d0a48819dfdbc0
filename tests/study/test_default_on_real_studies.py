"""Failures, constraints, mixed variables and noise, with the default method."""

import numpy as np
import pytest

from ego_py import Choice, Integer, Mixture, Optimizer, Real
from ego_py.surrogate.fitting import Fitter

BEST = np.array([0.3, 0.6])


@pytest.mark.parametrize("bad", [lambda: (np.nan, -1), lambda: (-9, np.nan), lambda: 1 / 0])
def test_a_failing_region_does_not_stop_the_search(bad, solve, basin):
    result = solve(lambda x: bad() if x[0] > 0.7 else (basin(x), -1), n_con=1, baseline=[0.9, 0.5])
    assert np.abs(result.x - BEST).max() < 0.02


def test_a_trend_into_the_failures_ends_at_their_edge(solve, distinct, tmp_path):
    fun = lambda x: x.sum() if x.sum() >= 0.5 else np.nan  # noqa: E731
    solve(fun, max_evals=30, journal=tmp_path / "j")
    result = solve(fun, max_evals=60, journal=tmp_path / "j")
    # Five failures in a row prompt a repeat, which tells a failing region from an outage.
    assert distinct(result.history.x[np.asarray(result.history.origin) != "check"])
    assert result.fun < 0.6
    assert "ok" in result.history.status[-20:]


def test_a_fixed_variable_is_passed_exactly(solve, basin):
    result = solve(lambda x: basin(x[[0, 2]]), [(0, 1), (2.5, 2.5), (0, 1)])
    assert (result.history.x[:, 1] == 2.5).all()
    assert np.abs(result.x[[0, 2]] - BEST).max() < 0.02


def test_a_small_feasible_region_is_found(solve, basin):
    result = solve(lambda x: (basin(x), np.hypot(x[0] - 0.8, x[1] - 0.2) - 0.05), n_con=1)
    assert not result.history.feasible[:5].any()
    assert result.success


def test_a_constraint_that_is_never_met_ends_at_the_least_violation(solve, basin):
    result = solve(lambda x: (basin(x), 1 + x[0]), n_con=1, max_evals=20)
    assert (result.nfev, result.feasible) == (20, False)
    assert result.x[0] < 0.02


def test_improvement_is_measured_from_the_best_feasible_value(solve):
    assert 0.8 <= solve(lambda x: (x.sum(), 0.8 - x[0]), n_con=1, x0=[0, 0], y0=[0, 0.8]).fun < 0.82


def test_an_expensive_equality_is_met_within_its_tolerance(solve, basin):
    result = solve(lambda x: (basin(x), x[0] ** 2 - x[1]), n_eq=1, eq_tolerance=1e-3)
    assert abs(result.constraints[0]) <= 1e-3
    assert result.fun < min(basin((t, t**2)) for t in np.linspace(0, 1, 1001)) + 0.005


def test_a_cheap_constraint_on_integers_holds_at_every_evaluation(solve):
    rule = lambda p: 2 * p["a"] + 3 * p["b"] <= 17.5  # noqa: E731
    bounds = {"a": Integer(0, 9), "b": Integer(0, 9)}
    result = solve(lambda p: -(p["a"] + 2 * p["b"]), bounds, cheap_constraints=rule, max_evals=20)
    assert all(map(rule, result.history.x))
    assert result.fun == -11


@pytest.mark.parametrize("rule", ["x1 + x2 <= 0.9", lambda x: x[0] + x[1] - 0.9])
def test_an_active_cheap_constraint_holds_with_no_tolerance(rule, solve):
    result = solve(lambda x: -(x[0] + x[1]), cheap_constraints=rule, batch_size=4)
    assert all(x[0] + x[1] <= 0.9 for x in result.history.x)
    assert result.fun < -0.89


def test_a_mixture_sums_to_one_and_is_solved(solve):
    best = np.array([0.5, 0.3, 0.2, 0])
    result = solve(
        lambda x: np.log(np.cosh(4 * (x - best))).sum(),
        [(0, 1)] * 4,
        cheap_constraints=Mixture(),
        max_evals=30,
    )
    assert all(sum(x) == 1 for x in result.history.x)
    assert np.abs(result.x - best).max() < 0.02


def test_mixed_variables_are_solved(solve):
    def cost(p):
        surcharge = {"steel": 0.5, "aluminium": 0, "titanium": 1}[p["alloy"]]
        misses = np.array([np.log10(p["rate"]) + 2, (p["ribs"] - 3) / 3, p["gap"] - 0.3])
        return np.hypot(1, 1.5 * misses).sum() + surcharge

    alloys = Choice(["steel", "aluminium", "titanium"])
    bounds = {
        "rate": Real(1e-4, 10, log=True),
        "ribs": Integer(0, 8),
        "gap": Real(0.1, 0.7, step=0.2),
        "alloy": alloys,
    }
    assert solve(cost, bounds).x == {
        "rate": pytest.approx(0.01, rel=0.2),
        "ribs": 3,
        "gap": 0.3,
        "alloy": "aluminium",
    }


def test_noise_is_found_and_the_estimate_is_honest(solve, basin):
    misses = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        result = solve(lambda x, rng=rng: basin(x) + 0.03 * rng.normal(), seed=seed)
        history = result.history
        assert 0.015 < result.noise < 0.06
        assert result.fun == history.y[result.run_id - 1, 0]
        assert basin(result.x) < 0.015
        misses.append(abs(result.estimate - basin(result.x)) / result.estimate_sd)
    assert max(misses) < 4


def test_under_noise_the_model_picks_a_better_run_than_luck_does(basin, spread):
    x, chosen, luckiest = spread(100), [], []
    for seed in range(6):
        y = basin(x.T) + 0.08 * np.random.default_rng(seed).normal(size=100)
        chosen.append(basin(Optimizer([(0, 1)] * 2, x0=x, y0=y, noisy=True, seed=seed).result().x))
        luckiest.append(basin(x[y.argmin()]))
    assert np.mean(chosen) < 0.5 * np.mean(luckiest)


@pytest.mark.parametrize(
    "fun",
    [
        lambda x: np.abs(x - BEST).sum(),
        lambda x: np.floor(10 * x[0]) + x[1],
        lambda x: ((x - BEST) ** 2).sum() + 0.05 * np.sin(25 * x).sum(),
    ],
)
def test_a_rough_function_without_noise_reports_its_lowest_value(fun, solve):
    result = solve(fun)
    assert result.fun == result.history.y.min()


def test_a_tables_model_is_fitted_once_and_only_where_it_is_needed(basin, monkeypatch):
    fitted, fit = [], Fitter.fit
    monkeypatch.setattr(Fitter, "fit", lambda self, output: fitted.append(output) or fit(self, output))
    x = np.random.default_rng(0).random((15, 2))
    optimizer = Optimizer([(0, 1)] * 2, n_con=1, x0=x, y0=[[basin(row), row[0] - 0.8] for row in x], seed=1)
    optimizer.ask()
    assert fitted == [0]
    optimizer.result().predict(x)
    assert fitted == [0, 1]
