"""What each part of the default method is for, on a problem that needs it."""

import numpy as np
import pytest

import ego_py
from ego_py import History, Optimizer, Space, Step, Task, minimize
from ego_py.methods.auto import Auto

TURN = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]


def test_the_welded_beam_is_solved_to_a_tenth_of_a_percent():
    beam = ego_py.get_problem("welded_beam")
    result = minimize(beam.fun, beam.bounds, n_con=beam.n_con, max_evals=50, seed=0)
    assert result.feasible
    assert result.fun == pytest.approx(1.72485, rel=1e-3)


def test_branin_is_solved_in_forty_evaluations():
    branin = ego_py.get_problem("branin")
    assert minimize(branin.fun, branin.bounds, max_evals=40, seed=0).fun < 0.397887 + 1e-3


def test_a_narrow_slanted_valley_is_followed_to_its_end():
    valley = lambda x: np.log1p((TURN @ (x - 0.37)) ** 2 @ [1, 1e2, 1e4])  # noqa: E731
    assert minimize(valley, [(0, 1)] * 3, max_evals=70, seed=0).fun < 1e-4


def test_a_sum_of_double_wells_ends_in_the_best_of_its_basins():
    result = minimize(lambda x: np.sum((x**2 - 1) ** 2 + 0.3 * x), [(-1.6, 2)] * 5, max_evals=90, seed=0)
    assert (result.x < 0).all()


def test_a_deeper_basin_is_found_from_a_run_on_its_rim():
    def fun(x):
        return min(3 * np.sum((x - 0.2) ** 2), 4 * np.hypot(*(x - 0.8)) - 0.3)

    def best(seed):
        around = 0.2 + 0.1 * np.random.default_rng(seed).uniform(-1, 1, (12, 2))
        x0 = np.vstack([[0.2, 0.2], around, [[0.5, 0.5], [0.2, 0.9], [0.9, 0.2], [1, 1], [0.7, 0.85]]])
        return minimize(fun, [(0, 1)] * 2, x0=x0, y0=list(map(fun, x0)), max_evals=14, seed=seed).fun

    assert all(best(seed) < -0.1 for seed in range(3))


def test_a_front_grows_from_one_end_to_the_other():
    concave = lambda x: (x[0], (1 + 9 * x[1:].mean()) * (1 - (x[0] / (1 + 9 * x[1:].mean())) ** 2))  # noqa: E731
    front = minimize(concave, [(0, 1)] * 4, n_obj=2, max_evals=40, seed=0).fun
    assert ego_py.hypervolume(front, [1.1, 1.1]) > 0.9 * (1.21 - 2 / 3)


@pytest.mark.parametrize("seed", range(3))
def test_a_rough_function_is_not_taken_for_a_noisy_one(seed):
    rough = lambda x: np.sum((x - 0.4) ** 2 + 0.05 * np.sin(700 * x))  # noqa: E731
    result = minimize(rough, [(0, 1)] * 2, max_evals=45, seed=seed)
    assert result.noise == 0
    assert result.fun == result.history.y.min()


def test_many_noisy_repeats_are_averaged_and_not_picked_by_luck():
    rng = np.random.default_rng(0)
    x = np.tile(rng.random((150, 2)), (4, 1))
    with pytest.warns(UserWarning, match="more than once"):
        study = Optimizer([(0, 1)] * 2, x0=x, y0=x.sum(axis=1) + 0.3 * rng.normal(size=600), seed=0)
    assert np.abs(study.predict(x)[0] - x.sum(axis=1)).max() < 0.15
    assert study.result().noise == pytest.approx(0.3, rel=0.15)


def test_always_having_points_pending_does_no_harm_after_convergence():
    study, queue = Optimizer([(0, 1)] * 2, seed=1), []
    for _ in range(70):
        queue.append(study.ask(1)[0])
        if len(queue) > 7:
            x = queue.pop(0)
            study.tell(x, np.sum((x - 0.3) ** 2 + 0.01 * np.sin(8 * x)))
    assert np.abs(study.result().x - 0.336).max() < 1e-3


def test_warm_starts_of_another_version_or_problem_are_dropped():
    u = np.random.default_rng(0).random((9, 2))
    history = History(u, np.cos(5 * u).sum(axis=1)[:, None], u[:, :0], np.ones(9, bool), u[:0], u[:0])

    def proposal(memory):
        return Auto().propose(Step(Task(Space([(0, 1)] * 2)), history, 1, np.random.default_rng(0), memory))

    unreadable = {"version": 0, "overall": {"outputs": [{"form": [7], "parameters": []}]}}
    assert np.array_equal(proposal(unreadable), proposal({}))
    proposal(own := {})
    assert not np.array_equal(proposal(dict(own)), proposal({}))
    for foreign in ({"theta": [[1.0, 2.0]]}, own | {"of": [2, 3, 3, "+", [0]]}, own | {"whole": 7}):
        assert np.array_equal(proposal(foreign), proposal({}))


def test_cross_validation_does_not_see_the_point_left_out():
    x = np.random.default_rng(0).random((30, 2))
    y = np.sin(3 * x[:, 0]) + x[:, 1]
    mean, variance = Optimizer([(0, 1)] * 2, x0=x, y0=y, seed=0).result().model.leave_one_out()
    assert 1e-9 < np.abs(mean - y).max() < 0.02
    assert np.median(np.abs(mean - y) / np.sqrt(variance)) < 3
    y[7] += 1
    mean, _ = Optimizer([(0, 1)] * 2, x0=x, y0=y, seed=0).result().model.leave_one_out()
    assert y[7] - mean[7] == pytest.approx(1, abs=0.3)


def test_beside_very_many_pending_runs_a_batch_is_new_allowed_and_good():
    rng = np.random.default_rng(0)
    optimizer = ego_py.Optimizer([(0, 1)] * 3, cheap_constraints="x1 + x2 <= 1.5", seed=1)
    for _ in range(12):
        optimizer.tell(x := optimizer.ask(), ((x - 0.3) ** 2).sum())
    optimizer.add_pending(0.75 * rng.random((200, 3)))
    batch = optimizer.ask(12)
    assert len(np.unique(batch, axis=0)) == 12 and (batch[:, :2].sum(axis=1) <= 1.5).all()
    # Half of a random batch would be further out than 0.55.
    assert np.median(np.linalg.norm(batch - 0.3, axis=1)) < 0.3


def test_a_crowded_range_is_explored_more_finely():
    result = minimize(lambda x: (x[0] - 0.3) ** 2, [(0, 1)], max_evals=70, seed=0)
    assert (np.abs(result.history.x - 0.3) < 1e-3).sum() < 12


@pytest.mark.parametrize("seed", range(2))
def test_a_label_that_is_known_to_be_worse_is_not_tried_over_and_over(seed):
    runs = []

    def cost(p):
        runs.append([p["t"], p["n"], "abc".index(p["m"])])
        return (p["t"] - 0.4) ** 2 + 0.02 * (p["n"] - 5) ** 2 + {"a": 0.3, "b": 0, "c": 0.1}[p["m"]]

    variables = {"t": (0, 1), "n": ego_py.Integer(1, 9), "m": ego_py.Choice(list("abc"))}
    assert minimize(cost, variables, max_evals=80, seed=seed).fun < 1e-8
    t, n, label = np.transpose(runs)
    assert ((np.abs(t - 0.4) < 1e-3) & (n == 5) & (label != 1)).sum() <= 6


def test_runs_do_not_crowd_just_past_the_edge_of_failures():
    failed = []

    def bowl(x):
        failed.append(x[0] <= 0.4)
        return np.nan if failed[-1] else (x[0] - 0.3) ** 2 + (x[1] - 0.6) ** 2

    for seed in range(4):
        minimize(bowl, [(0, 1)] * 2, max_evals=80, seed=seed)
    assert np.mean(failed) < 0.36


def test_steep_tails_do_not_draw_the_search_away_from_a_front():
    def costs(x):
        height = 1 + 100 * ((x[1] - 0.4) ** 2 + (x[2] - 0.6) ** 2)
        return x[0] * height + 1e-3 * (1 - x[1]), (1 - x[0]) * height + 1e-3 * x[2]

    fronts = [minimize(costs, [(0, 1)] * 3, n_obj=2, max_evals=50, seed=seed).fun for seed in range(3)]
    assert np.median([(front < 1.1).all(axis=1).sum() for front in fronts]) > 11
