"""The Gaussian-process core, against finite differences and plain linear algebra."""

import numpy as np
import pytest

from ego_py import Choice, Space
from ego_py.gp.family import ADDITIVE, ROTATED, Family, Specification
from ego_py.gp.inputs import InputTransform
from ego_py.gp.kernels import Additive, QuadraticTrend, Rotated
from ego_py.gp.noise import Nugget
from ego_py.gp.posterior import GaussianPosterior, cholesky
from ego_py.gp.replicates import merge_replicates
from ego_py.gp.stack import Stack
from ego_py.gp.warps import IDENTITY, LOGARITHM, MIRRORED_LOGARITHM, ROOT, Values, Warp
from ego_py.methods.auto.hypervolume import HypervolumeImprovement

SPECIFICATIONS = [
    Specification(),
    Specification(ROTATED, smooth=True, shape=LOGARITHM),
    Specification(ADDITIVE, log_inputs=True, shape=ROOT),
    Specification(ROTATED, log_inputs=True, shape=MIRRORED_LOGARITHM),
]
PLAIN = Family()
COMPOSED = Family(
    trend=QuadraticTrend() * (Rotated(name="a") + Additive(name="b"))
    + Nugget(name="c", start=-5) * QuadraticTrend(name="d", slope_weight=3)
)
SPACE = Space([(1, 10), (-1, 1), (2, 5)])
U = np.random.default_rng(0).random((25, 3))
Y = np.exp(np.sin(4 * U[:, 0]) + U[:, 1] * U[:, 2])


def process(specification, family=PLAIN, u=U, y=Y, sd=None, nugget=-7):
    transform = InputTransform(SPACE, u, np.full(3, 0.4), 0.8)
    # The gradient leaves out how the heteroscedastic noise's cost moves with sigma2, so that noise is small.
    start = {"nugget": [nugget], "heteroscedastic": [-14]}
    typical = family.process(
        transform, Values(y, sd, minimised=True, loose=nugget > -20), specification, start
    )
    return typical.at(typical.vector + 0.3 * np.random.default_rng(1).normal(size=len(typical.vector)))


def differences(function, x, step=1e-5):
    return np.array([(function(x + e) - function(x - e)) / (2 * step) for e in step * np.eye(len(x))]).T


def assert_right_gradient(model):
    gradient, information = model.gradient_and_information()
    expected = differences(lambda vector: model.at(vector).log_density, model.vector)
    assert gradient == pytest.approx(expected, rel=5e-3, abs=5e-3)
    assert np.linalg.eigvalsh(information).min() > -1e-9


def test_the_gradient_under_declared_noise():
    transform = InputTransform(SPACE, U, np.full(3, 0.5), 1.0)
    assert_right_gradient(PLAIN.process(transform, Values(Y, noisy=True), Specification(), {"nugget": [-7]}))


@pytest.mark.parametrize("family", [PLAIN, COMPOSED])
@pytest.mark.parametrize("specification", SPECIFICATIONS)
def test_the_gradient_of_the_posterior_density(specification, family):
    assert_right_gradient(process(specification, family))


def test_known_noise_enters_the_covariance_as_it_was_told():
    sd = np.where(np.arange(25) % 3, np.linspace(0.01, 0.3, 25), np.nan)
    model = process(Specification(), sd=sd, nugget=-25)
    factor, points = model.posterior.factor, model.samples.points
    noise = (factor @ factor.T).diagonal() - model.covariance.diagonal(points)
    told = ~np.isnan(sd)
    assert np.sqrt(model.sigma2 * noise[told]) * np.ptp(Y) == pytest.approx(sd[told], rel=1e-4)
    assert_right_gradient(model)


@pytest.mark.parametrize("family", [PLAIN, COMPOSED])
def test_gradients_of_all_outputs_at_once(family):
    stack, u = Stack([process(s, family) for s in SPECIFICATIONS]), np.array([0.3, 0.8, 0.55])
    stack.believe(np.array([0.4, 0.7, 0.5]))
    mean, sd, *gradients = stack.predict_with_gradients(u)
    assert np.array([mean, sd]) == pytest.approx(np.array(stack.predict(u[None]))[:, 0])
    for which, gradient in enumerate(gradients):
        expected = differences(lambda v, which=which: stack.predict(v[None])[which][0], u)
        assert gradient == pytest.approx(expected, rel=1e-4, abs=1e-6)


def test_outputs_with_different_samples_stack_without_affecting_each_other():
    models, queries = (
        [process(s, u=U[n:], y=Y[n:]) for s, n in zip(SPECIFICATIONS, [9, 0, 22, 4], strict=True)],
        U[:6] / 2,
    )
    together = Stack(models)
    together.believe(U[7] / 2)
    for j, model in enumerate(models):
        alone = Stack([model])
        alone.believe(U[7] / 2)
        assert np.array(together.predict(queries))[..., j] == pytest.approx(
            np.array(alone.predict(queries))[..., 0]
        )


def test_believing_a_point_is_conditioning_on_its_mean():
    before, new = process(Specification(), nugget=-25), np.array([[0.9, 0.1, 0.9]])
    stack, queries = Stack([before]), np.random.default_rng(2).random((9, 3))
    value, mean = before.unwarped(stack.predict(new)[0][:, 0])[0], stack.predict(queries)[0]
    stack.believe(new[0])
    after = process(Specification(), u=np.vstack([U, new]), y=np.append(Y, value), nugget=-25)
    expected = Stack([after]).predict(queries)[1] / np.sqrt(after.sigma2)
    assert stack.predict(queries)[1] / np.sqrt(before.sigma2) == pytest.approx(expected, rel=1e-5)
    assert stack.predict(queries)[0] == pytest.approx(mean)


def test_outputs_that_share_a_correlation_are_solved_at_once():
    factor = cholesky(np.exp(-3 * ((U[:, None] - U) ** 2).sum(axis=2)) + 1e-6 * np.eye(25))
    basis, y = np.c_[np.ones(25), U], np.c_[Y, np.cos(5 * U)]
    together = GaussianPosterior.solve(factor, basis, y, restricted=True)
    each = [GaussianPosterior.solve(factor, basis, column, restricted=True) for column in y.T]
    assert pytest.approx(np.array([one.weights for one in each])) == together.weights.T
    assert pytest.approx(np.array([one.leave_one_out()[0] for one in each])) == together.leave_one_out()[0].T
    assert together.sigma2 == pytest.approx(np.mean([one.sigma2 for one in each]))


def test_replicates_are_averaged_over_the_values_that_they_have():
    keys, y = np.array([[1.0], [0], [1], [-0.0]]), np.array([[1, np.nan], [5, np.nan], [2, 7], [5, np.nan]])
    first, group, means = merge_replicates(keys, y)
    assert (first.tolist(), group.tolist()) == ([0, 1], [0, 1, 0, 1])
    assert np.array_equal(means, [[1.5, 7], [5, np.nan]], equal_nan=True)


@pytest.mark.parametrize("shape", [IDENTITY, LOGARITHM, ROOT, MIRRORED_LOGARITHM])
def test_a_warp_rises_and_inverts(shape):
    t, warp = np.linspace(0, 1, 11), Warp(shape, 0.05)
    z, log_slope = warp.apply_with_log_slope(t)
    back, slope = warp.invert(z)
    assert np.exp(log_slope) == pytest.approx((warp.apply(t + 1e-7) - warp.apply(t - 1e-7)) / 2e-7, rel=1e-5)
    assert back == pytest.approx(t)
    assert slope == pytest.approx(np.exp(-log_slope))


@pytest.mark.parametrize("n_obj", [2, 8])
def test_slopes_of_the_gain_in_a_front(n_obj):
    rng = np.random.default_rng(3)
    stack = Stack([process(SPECIFICATIONS[j % 4], y=rng.permutation(Y)) for j in range(n_obj)])
    gain = HypervolumeImprovement(stack.processes, stack.predict(U)[0], wide=True)
    mean, sd = (part[0] for part in stack.predict(rng.random((1, 3))))
    value, by_mean, by_sd = gain.with_slopes(mean[None], sd[None])
    assert value == pytest.approx(gain.value(mean[None], sd[None]))
    assert by_mean[0] == pytest.approx(
        differences(lambda m: gain.value(m[None], sd[None])[0], mean), rel=1e-4
    )
    assert by_sd[0] == pytest.approx(differences(lambda s: gain.value(mean[None], s[None])[0], sd), rel=1e-4)


def test_labels_are_equally_far_apart_and_never_logarithmic():
    space = Space({"a": Choice(["x", "y", "z"]), "b": (1, 9)})
    transform = InputTransform(space, U[:, :2], np.full(2, 0.5), 1.0)
    x = transform.coordinates(np.array([[0.1, 0.3], [0.5, 0.3], [0.9, 0.3]]), log_inputs=True)[0]
    assert np.linalg.norm(x - np.roll(x, 1, axis=0), axis=1) == pytest.approx(1)
