"""The default method on curves to match: few evaluations, also with all that a study can add."""

import numpy as np
import pytest
import scipy.optimize

from ego_py import Choice, Integer, Optimizer, least_squares, load_result, minimize

T = np.linspace(0, 3, 30)
TRUTH = np.array([2.2, 1.4, 0.4])
BOUNDS = [(0.5, 5), (0.1, 3), (-1, 1)]
CURVE = {"r": {"goal": "match", "target": 0, "curve": True}}


def decay(p):
    return p[0] * np.exp(-p[1] * T) + p[2]


def residuals(p):
    return decay(p) - decay(TRUTH)


def fit(fun=residuals, bounds=BOUNDS, max_evals=16, **study):
    return least_squares(fun, bounds, max_evals=max_evals, **{"seed": 1, "journal": False, **study})


@pytest.mark.parametrize("unit", [1, 1e-90, 1e90])
def test_a_smooth_fit_takes_few_evaluations_in_any_unit(unit):
    assert fit(lambda p: unit * residuals(p)).x == pytest.approx(TRUTH, abs=1e-3)


def test_it_leaves_a_basin_that_traps_a_local_solver():
    found = fit(lambda p: np.sin(p[0] * T + p[1]) - np.sin(11.3 * T + 0.4), [(1, 13), (-1, 1)], max_evals=40)
    assert found.x == pytest.approx([11.3, 0.4], abs=1e-3)


@pytest.mark.parametrize(
    "limit",
    [
        {"cheap_constraints": "x1 + x2 <= 3"},
        {"cheap_constraints": {"Aeq": [[1, 1, 0]], "beq": [3]}},
        {"cheap_constraints": lambda p: (p[0] + p[1]) ** 2 - 9},
        {"fun": lambda p: (residuals(p), np.exp(p[0] + p[1] - 3) - 1), "n_con": 1},
    ],
)
def test_the_best_fit_on_a_constraint_is_found(limit):
    best = scipy.optimize.least_squares(lambda q: residuals([q[0], 3 - q[0], q[1]]), [2, 0])
    found = fit(max_evals=22, **limit)
    assert found.feasible
    assert found.fun == pytest.approx(2 * best.cost, rel=0.01)


@pytest.mark.parametrize("answer", [np.nan, np.full(30, 1e20)])
def test_it_works_round_failures_and_penalties(answer):
    found = fit(lambda p: answer if p[0] + p[1] > 3.9 else residuals(p), max_evals=30)
    assert found.x == pytest.approx(TRUTH, abs=0.01)


def test_runs_that_blow_up_do_not_drown_the_others():
    fits = [fit(bounds=[(0.5, 5), (-8, 3), (-1, 1)], max_evals=35, seed=seed) for seed in range(9)]
    assert np.median([each.x for each in fits], axis=0) == pytest.approx(TRUTH, abs=0.01)


def test_workers_that_finish_one_by_one_converge():
    optimizer = Optimizer(BOUNDS, outputs=CURVE, seed=1, journal=False)
    running = list(optimizer.ask(4))
    for _ in range(26):
        optimizer.tell(running[0], residuals(running[0]))
        running = [*running[1:], *optimizer.ask(1)]
    assert optimizer.result().x == pytest.approx(TRUTH, abs=0.01)


def test_whole_numbers_labels_and_fixed_values():
    shapes = {"line": lambda t: 1 - t / 3, "decay": lambda t: np.exp(-t), "bell": lambda t: np.exp(-t * t)}

    def curve(p):
        return p["size"] * shapes[p["shape"]](T) + p["steps"] * T / 10 + p["offset"]

    bounds = {"size": (0, 5), "shape": Choice(list(shapes)), "steps": Integer(0, 9), "offset": (1, 1)}
    truth = {"size": 1.7, "shape": "bell", "steps": 7, "offset": 1}
    assert fit(curve, bounds, 25, measured=curve(truth)).x == pytest.approx(truth, abs=1e-3)


def test_a_held_variable_stays_while_the_others_are_fitted():
    optimizer = Optimizer(BOUNDS, outputs=CURVE, seed=1, journal=False)
    for turn in range(20):
        x = optimizer.ask(fixed={"x3": 0.4} if turn > 5 else None)
        optimizer.tell(x, [residuals(p) for p in x])
    assert optimizer.result().x == pytest.approx(TRUTH, abs=1e-3)


@pytest.mark.parametrize("noisy", [None, True])
def test_a_noisy_simulation_is_fitted(noisy):
    rng = np.random.default_rng(0)
    found = fit(lambda p: residuals(p) + 0.03 * rng.normal(size=30), max_evals=25, noisy=noisy)
    assert residuals(found.x).std() < 0.02


def test_several_curves_are_one_fit(tmp_path):
    early, late = np.split(decay(TRUTH), 2)
    outputs = {"v(a)": {"goal": "match", "target": early}, "late part": {"goal": "match", "target": late}}
    study = {"outputs": outputs, "seed": 1, "journal": tmp_path / "j"}
    for max_evals in (8, 14):
        minimize(lambda p: tuple(np.split(decay(p), 2)), BOUNDS, max_evals=max_evals, **study)
    found = load_result(tmp_path / "j")
    assert found.outputs.names == ("v(a)", "late part", "misfit")
    assert found.history.y[:, 2] == pytest.approx([(residuals(p) ** 2).sum() for p in found.history.x])
    assert found.x == pytest.approx(TRUTH, abs=1e-3)


def test_batches_converge_in_fewer_rounds():
    found = fit(max_evals=32, batch_size=4)
    assert (found.nit, set(found.history.origin)) == (8, {"design", "model"})
    assert found.x == pytest.approx(TRUTH, abs=1e-2)


@pytest.mark.parametrize("n_con", [0, 1])
def test_a_resumed_fit_runs_the_same_points(n_con, tmp_path):
    def fun(p):
        return (residuals(p), p[0] - 2) if n_con else residuals(p)

    fit(fun, max_evals=7, n_con=n_con, journal=tmp_path / "j")
    resumed = fit(fun, max_evals=11, n_con=n_con, journal=tmp_path / "j")
    assert np.array_equal(resumed.history.x, fit(fun, max_evals=11, n_con=n_con).history.x)


@pytest.mark.parametrize(
    "fun", [lambda p: np.ones(4), lambda p: [p[0] - 1], lambda p: np.round(residuals(p))]
)
def test_flat_stepped_and_short_residuals_use_the_budget_on_new_points(fun):
    assert len(np.unique(fit(fun).history.x, axis=0)) >= 15
