"""Each place where the port departs from its sources, in both languages. docs/function-map.md lists them."""

import numpy as np
import pytest
from scipy.special import ndtr

import ego_py
from ego_py.parity import Python
from ego_py.parity.quantities import Fitted
from ego_py.parity.samples import recorded_samples
from ego_py.parity.sides import field

X = np.array([[0.0], [0.3], [0.5], [0.7], [1.0]])
BETWEEN = np.array([[0.1], [0.4], [0.9]])


@pytest.fixture(params=["python", "matlab"])
def side(request):
    return Python() if request.param == "python" else request.getfixturevalue("twins")


def fit(side, y, theta=10.0):
    return side("kriging_fit", X, np.array(y, dtype=float), 0, 1, theta=theta)


def values(side, *args, **keywords):
    return np.ravel(side(*args, **keywords))


def test_ei_rewards_lower_values(side):
    low, _, high = values(side, "expected_improvement", BETWEEN, fit(side, [0, 3, 5, 7, 10]), 5.0)
    assert low > 3 > 100 * high


def test_criteria_do_not_depend_on_units(side):
    y = np.array([1, -1, 0.5, 2, -0.2])
    usual, tiny = fit(side, y), fit(side, 1e-9 * y)
    ei = values(side, "expected_improvement", BETWEEN, usual, 0.0)
    assert 1e9 * values(side, "expected_improvement", BETWEEN, tiny, 0.0) == pytest.approx(ei)
    pof = values(side, "probability_of_feasibility", BETWEEN, [usual])
    assert values(side, "probability_of_feasibility", BETWEEN, [tiny]) == pytest.approx(pof)
    assert ei.max() > 0.1 and np.ptp(pof) > 0.5


def test_constrained_ei_scores_each_point_alone(side):
    models = fit(side, [1, -1, 0.5, 2, -0.2]), [fit(side, [0.2, -0.3, 0.1, -0.1, 0.2])]
    alone = [values(side, "constrained_ei", point, *models, 1.0).item() for point in BETWEEN]
    assert values(side, "constrained_ei", BETWEEN, *models, 1.0) == pytest.approx(alone)


def test_believer_remembers_every_point(side):
    # With a flat mean only the remembered points steer it, so each goes into a gap of its own.
    model = fit(side, [0, 0.01, 0, 0.01, 0], theta=100.0)
    options = {"penalty": False, "refit": False, "rng": 1, "pop_size": 20, "generations": 15}
    batch = values(side, "parallel_ei", model, 0.0, 4, **options)
    assert sorted(np.searchsorted(X[:, 0], batch)) == [1, 2, 3, 4]


def test_theta_may_exceed_twenty(side):
    x = np.linspace(0, 1, 25)[:, None]
    free, capped = (
        side("kriging_fit", x, np.sin(40 * x), 0, 1, theta_bounds=[1e-3, top]) for top in (1e3, 20.0)
    )
    default = side("kriging_fit", x, np.sin(40 * x), 0, 1)
    assert field(default, "theta") == field(free, "theta") > 20
    assert field(default, "log_likelihood") > field(capped, "log_likelihood") + 10


def test_xi_is_an_argument_and_zero_by_default(side):
    model = fit(side, [0, 3, 5, 7, 10])
    plain = values(side, "expected_improvement", BETWEEN, model, 5.0)
    assert values(side, "expected_improvement", BETWEEN, model, 5.1, xi=0.1) == pytest.approx(plain)
    assert values(side, "expected_improvement", X[0], model, 5.0) == pytest.approx(5.0)


def test_hypervolume_counts_every_rectangle(side):
    assert values(side, "hypervolume", np.array([[1.0, 3], [2, 2], [3, 1]]), [4, 4]) == 6


def test_ehvi_takes_no_root_of_a_deviation(side):
    def gain(unit):
        models = [fit(side, unit * np.array(y)) for y in ([0, 3, 5, 7, 10], [9, 4, 6, 1, 0])]
        return values(side, "ehvi", BETWEEN, models, unit * np.array([[3.0, 4]]), [11 * unit] * 2)

    assert gain(100.0) == pytest.approx(1e4 * gain(1.0))


def test_constrained_ei_has_the_distribution_where_the_original_has_the_density():
    for sample, recorded in recorded_samples():
        fitted = Fitted(Python(), sample)
        z = np.array([np.divide(*ego_py.kriging_mean_sd(model, sample.x)) for model in fitted.constraints])
        ei, density = np.array(recorded["Infill_EI"]), np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        assert recorded["Infill_CEI"] == pytest.approx(ei * density.prod(axis=0), rel=1e-6)
        ours = ego_py.constrained_ei(sample.x, fitted.model, fitted.constraints, sample.f_min)
        assert ours == pytest.approx(ei * ndtr(-z).prod(axis=0), rel=1e-6)


def test_multipoint_ei_uses_the_posterior_covariance(side):
    # Around a sample the errors are opposed, so nearly always one point improves and the EIs add up.
    # Their prior correlation is 0.996, by which the pair would be worth little more than one point.
    model, batch = fit(side, [1, 0.2, 0, 0.2, 1]), np.array([[0.49], [0.51]])
    alone = values(side, "expected_improvement", batch, model, 0.0)
    assert values(side, "multipoint_ei", batch, model, 0.0) == pytest.approx(alone.sum(), rel=0.02)
