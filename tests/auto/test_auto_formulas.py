"""Formulas and targets are computed from the models of the raw outputs, and never fitted."""

import numpy as np
import pytest

from ego_py import Choice, Optimizer, minimize

SQUARE = {"a": (0, 1), "b": (0, 1)}


def wing(p):
    return {"lift": np.sin(2 * p["a"]) + 0.3 * p["b"], "drag": 0.2 + p["a"] ** 2 + np.exp(-3 * p["b"])}


@pytest.mark.parametrize("formula", ["lift / drag", lambda lift, drag: lift / drag])
def test_a_ratio_of_two_outputs_is_maximised(formula):
    outputs = {"lift": "record", "drag": "record", "ratio": {"goal": "maximize", "formula": formula}}
    grid = wing({"a": np.linspace(0, 1, 2001), "b": 1.0})
    result = minimize(wing, SQUARE, outputs=outputs, max_evals=14, seed=1)
    assert result.fun == pytest.approx((grid["lift"] / grid["drag"]).max(), rel=1e-4)


def test_a_target_is_matched_to_many_digits():
    outputs = {"lift": {"goal": "match", "target": 0.9}, "drag": {"at_most": 0.6}}
    result = minimize(wing, SQUARE, outputs=outputs, max_evals=15, seed=1)
    assert result.feasible
    assert abs(wing(result.x)["lift"] - 0.9) == result.fun < 1e-4
    assert result.predict(result.x)[0][0, 0] == pytest.approx(0.9, abs=1e-3)


def test_a_known_mass_is_minimised_up_to_the_kink_of_the_largest_stress():
    outputs = {
        "mass": {"goal": "minimize", "formula": "a + 2 * b"},
        "s1": "record",
        "s2": "record",
        "peak": {"at_most": 1, "formula": "max(s1, s2)"},
    }
    fun = lambda p: [np.exp(1 - 2 * p["a"]), np.exp(1 - 4 * p["b"])]  # noqa: E731
    assert minimize(fun, SQUARE, outputs=outputs, max_evals=16, seed=1).fun == pytest.approx(1, abs=2e-3)


def test_a_front_between_a_formula_and_a_target_is_found():
    outputs = {
        "lift": {"goal": "match", "target": 1.2},
        "drag": "record",
        "size": {"goal": "minimize", "formula": "a + b"},
    }
    front = minimize(wing, SQUARE, outputs=outputs, max_evals=20, seed=1).fun
    assert len(front) > 7
    assert front.min(axis=0).tolist() == pytest.approx([0, 0], abs=0.1)


@pytest.mark.parametrize("method", ["auto", "constrained_ei"])
def test_a_formula_of_the_variables_is_predicted_exactly_also_outside_the_bounds(method):
    price = lambda a, metal: np.sin(40 * a) + {"tin": 3, "lead": 1}[metal]  # noqa: E731
    outputs = {"f": "minimize", "price": {"at_most": 9, "formula": price}}
    optimizer = Optimizer({"a": (0, 1), "metal": Choice(["tin", "lead"])}, outputs=outputs, method=method)
    optimizer.tell(x := optimizer.ask(6), [np.cos(p["a"]) for p in x])
    with pytest.warns(UserWarning, match="outside the data in a"):
        mean, variance = optimizer.predict([{"a": 0.37, "metal": "tin"}, {"a": 2, "metal": "lead"}])
    assert mean[:, 1].tolist() == pytest.approx([price(0.37, "tin"), price(2, "lead")])
    assert not variance[:, 1].any()


@pytest.mark.parametrize("seed", range(3))
def test_an_exact_objective_converges_and_leaves_runs_for_another_feasible_region(seed):
    def stress(x):
        return min(20 * ((x - [0.55, 0.6]) ** 2).sum(), 90 * ((x - [0.2, 0.12]) ** 2).sum()) + 0.2

    outputs = {"stress": {"at_most": 0.5}, "mass": {"goal": "minimize", "formula": "x1 + x2"}}
    result = minimize(stress, [(0, 1)] * 2, outputs=outputs, max_evals=50, seed=seed)
    assert result.fun == pytest.approx(0.32 - np.sqrt(2 * 0.3 / 90), abs=1e-4)
