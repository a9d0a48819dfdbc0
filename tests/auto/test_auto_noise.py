"""Under noise the default method repeats designs, where that helps to choose the best."""

import numpy as np
import pytest

import ego_py
from ego_py import Choice, Integer, Optimizer, minimize

GRID = {"a": Integer(0, 3), "b": Integer(0, 2)}


def noisy_grid(seed):
    rng = np.random.default_rng(seed)
    return lambda x: 0.6 * (abs(x["a"] - 1) + abs(x["b"] - 2)) + 0.7 * rng.normal()


def test_repeats_go_to_the_contenders_and_show_the_noise():
    results = [minimize(noisy_grid(seed), GRID, noisy=True, max_evals=60, seed=seed) for seed in range(12)]
    assert [result.nfev for result in results] == [60] * 12
    assert sum(result.x == {"a": 1, "b": 2} for result in results) >= 9
    assert np.mean([result.noise for result in results]) == pytest.approx(0.7, rel=0.2)
    # Equal repeats would give 20 of the 60 to the best design and its three neighbours.
    near = [sum(abs(x["a"] - 1) + abs(x["b"] - 2) <= 1 for x in result.history.x) for result in results]
    assert np.mean(near) > 24


@pytest.mark.parametrize("seed", range(3))
def test_a_good_design_among_poor_neighbours_gets_a_run(seed):
    rng = np.random.default_rng(seed)

    def fun(x):
        return (-3 if x[0] == 7 else 0.1 * x[0] ** 2) + 0.3 * rng.normal()

    assert minimize(fun, [Integer(0, 15)], noisy=True, max_evals=50, seed=seed).x[0] == 7


@pytest.mark.parametrize("n_obj", [1, 2])
def test_noise_that_was_shown_keeps_a_used_up_space_open(n_obj):
    study, rng = Optimizer({"a": Choice(list("pqrs"))}, n_obj=n_obj, seed=0), np.random.default_rng(0)
    with pytest.warns(UserWarning, match="more than once"):
        study.tell([{"a": label} for label in "pqrsp"], rng.normal(size=(5, n_obj)))
    for _ in range(3):
        assert not study.done
        batch = study.ask(3)
        assert len({x["a"] for x in batch}) == 3
        study.tell(batch, rng.normal(size=(3, n_obj)))


def test_a_method_that_makes_no_repeats_still_ends_a_used_up_space():
    result = minimize(noisy_grid(0), GRID, noisy=True, max_evals=60, seed=0, method="reference")
    assert (result.nfev, result.stop_reason) == (12, "used_up")


@pytest.mark.parametrize("gives", [{"jac": True}, {"fidelities": {"coarse": 0.2, "fine": 1}}], ids=str)
def test_untested_noise_is_asked_about_whatever_else_the_simulation_gives(gives):
    def is_asked(sd, seed):
        rng = np.random.default_rng(seed)

        def fun(x, fidelity=None):
            value = np.sum((x - 0.3) ** 2) + 0.1 * x[0] * (fidelity == "coarse") + sd * rng.normal()
            return (value, 2 * (x - 0.3)) if "jac" in gives else value

        bounds = [ego_py.Real(0, 1, step=0.01)] * 2
        return "look noisy" in minimize(fun, bounds, max_evals=25, seed=seed, **gives).message

    assert any(is_asked(0.03, seed) for seed in range(4)) and not is_asked(0, 0)


def test_noise_that_cannot_be_tested_is_asked_about():
    def is_asked(sd, seed):
        rng = np.random.default_rng(seed)

        def fun(x):
            return x @ x, 0.3 * np.exp(-3 * x.sum()) - 0.02 + sd * rng.normal()

        result = ego_py.minimize(fun, [ego_py.Real(0, 1, step=0.01)] * 2, n_con=1, max_evals=25, seed=seed)
        return "g1 look noisy" in result.message

    noisy, exact = ([is_asked(sd, seed) for seed in range(5)] for sd in (0.03, 0))
    assert sum(noisy) >= 3 and not any(exact)


@pytest.mark.parametrize("seed", [0, 1, 9, 11])
def test_steep_ripples_are_told_from_noise_without_a_repeat(seed):
    centre, octaves = np.random.default_rng(seed).uniform(0.1, 0.9, 2), np.arange(6)[:, None]

    def rippled(x):
        ripples = 0.6**octaves * (1 - np.cos(20 * 3**octaves * (x - centre)))
        return ((x - centre) ** 2).sum() + 0.03 * ripples.sum()

    result = minimize(rippled, [(0, 1)] * 2, max_evals=25, seed=seed)
    assert len(np.unique(result.history.x, axis=0)) == 25
