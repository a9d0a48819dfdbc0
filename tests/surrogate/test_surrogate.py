import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ego_py
from ego_py import fit_surrogate
from ego_py.gp.anova import Anova
from ego_py.gp.inputs import Points
from ego_py.gp.terms import TrainingSet
from ego_py.plots import plot_cross_validation
from ego_py.space import Space
from ego_py.surrogate import standalone
from ego_py.surrogate.accuracy import assess
from ego_py.surrogate.gaps import untouched_share
from ego_py.surrogate.standalone import triangular_inverse

SQUARE = [(0, 1)] * 2
X, FRESH = ego_py.latin_hypercube(30, 2, 0), np.random.default_rng(1).random((400, 2))


def smooth(x):
    return np.sin(3 * x[..., 0]) + 2 * x[..., 1]


def kinked(x):
    return np.abs(x[..., 0] + 0.4 * x[..., 1] - 0.6) + np.sin(5 * x[..., 1]) ** 2


def rms(values):
    return np.sqrt(np.mean(values**2, axis=0))


def test_every_kind_of_variable_and_output(mixed):
    model, fresh, truth = mixed
    mean, variance = model.predict(fresh)
    assert (rms(mean[:, :2] - truth) < 0.1 * truth.std(axis=0)).all()
    assert (mean[:, 2] == 7).all()
    assert np.isinf(variance[:, 2]).all()
    check = ego_py.cross_validate(model)
    assert np.isnan(check.errors[[3, 8], [0, 1]]).all()
    assert (check.q2[:2] > 0.97).all()
    assert ego_py.kriging_sensitivity(model)[4, 0] == 0


@pytest.mark.parametrize("after_study", [False, True])
def test_the_band_and_the_accuracy_hold_at_fresh_points(after_study):
    ratios = []
    for seed in range(5):
        x = ego_py.latin_hypercube(30, 2, seed)
        model = fit_surrogate(x, kinked(x), SQUARE)
        if after_study:
            model = ego_py.minimize(kinked, SQUARE, max_evals=35, seed=seed, journal=False).model
        mean, variance = model.predict_outputs(FRESH)
        errors = mean[:, 0] - kinked(FRESH)
        assert np.mean(errors**2 < 4 * variance[:, 0]) > 0.85
        ratios.append(ego_py.cross_validate(model).rmse / rms(errors))
    assert 0.5 < np.median(ratios) < 2


def share_in_the_band(function, x):
    fresh = np.random.default_rng(1).random((400, x.shape[1]))
    mean, variance = fit_surrogate(x, function(x), [(0, 1)] * x.shape[1]).predict_outputs(fresh)
    return np.mean((mean[:, 0] - function(fresh)) ** 2 < 4 * variance[:, 0])


@pytest.mark.parametrize("seed", range(6))
def test_a_rotation_that_parts_the_runs_at_a_step_is_not_believed(seed):
    x = (1.6 * ego_py.latin_hypercube(50, 5, seed) - 0.3).clip(0, 1)
    x = x[np.abs(x[:, 0] + x[:, 1] - 1.2) > 0.06]
    assert share_in_the_band(lambda x: x.sum(axis=1) + (x[:, 0] + x[:, 1] > 1.2), x) > 0.85


def test_the_band_allows_for_runs_that_gathered_at_good_values():
    held, closing_in = [], np.geomspace(0.15, 0.01, 33)[:, None]
    for seed in range(6):
        search = np.random.default_rng(seed).normal(0.5, closing_in, (33, 6)).clip(0, 1)
        x = np.r_[ego_py.latin_hypercube(7, 6, seed), search]
        held.append(share_in_the_band(lambda x: np.abs(x - 0.5).max(axis=1), x))
    assert min(held) > 0.8
    assert np.mean(held) > 0.92


def test_the_band_allows_for_a_step_that_no_run_has_seen_and_stays_narrow_near_the_runs(gapped):
    model, fresh, truth = gapped
    mean, variance = (part[:, 0] for part in model.predict_outputs(fresh))
    assert np.mean((mean - truth) ** 2 <= 4 * variance) > 0.95
    assert model.predict([0.3, 0.2])[1] < 1e-8


def test_runs_that_leave_gaps_give_a_range_and_say_why(gapped):
    model, fresh, truth = gapped
    check, error = ego_py.cross_validate(model), rms(model.mean_outputs(fresh)[:, 0] - truth)
    assert check.rmse_range[0] < error < check.rmse_range[1]
    assert check.q2_range[0] < 1 - error**2 / truth.var() < check.q2_range[1]
    assert "unexplored" in str(check)
    assert "Q² =" not in str(check)
    assert plot_cross_validation(model).texts[0].get_text().startswith("Q² from")


def grid(levels, d):
    return np.indices([levels] * d).reshape(d, -1).T / (levels - 1)


def wavy(x):
    return np.sin(4 * x[:, 0]) + x[:, 1] ** 2 + 2 * x[:, 0] * x[:, 2]


ONE_AT_A_TIME = np.vstack([0.5 + np.outer(np.linspace(-0.5, 0.5, 7), axis) for axis in np.eye(3)])


@pytest.mark.parametrize("x", [grid(3, 3), ONE_AT_A_TIME])
def test_a_planned_table_allows_for_effects_that_its_layout_hides(x):
    model, fresh = fit_surrogate(x, wavy(x), [(0, 1)] * 3), np.random.default_rng(0).random((300, 3))
    mean, variance = model.predict(fresh)
    assert np.mean((mean - wavy(fresh)) ** 2 <= 4 * variance) > 0.9
    assert ego_py.cross_validate(model).rmse > rms(mean - wavy(fresh)) / 2
    assert model.predict(x)[1].max() < 1e-4


def test_two_levels_leave_the_space_unexplored_unless_there_are_no_others():
    x = grid(2, 5)
    y = x @ np.arange(1, 6)
    assert "unexplored" in str(ego_py.cross_validate(fit_surrogate(x, y, [(0, 1)] * 5)))
    switches = ego_py.cross_validate(fit_surrogate(x, y, [ego_py.Integer(0, 1)] * 5))
    assert switches.unexplored == 0
    assert switches.q2 > 0.999


def test_a_straight_line_through_three_levels_is_trusted():
    x = grid(3, 3)
    assert ego_py.cross_validate(fit_surrogate(x, x @ [1, 2, 3], [(0, 1)] * 3)).q2 > 0.999


def test_a_variable_that_no_run_changed_widens_the_band():
    x = np.c_[ego_py.latin_hypercube(40, 7, 0), np.full(40, 0.5)]
    model = fit_surrogate(x, x.sum(axis=1), [(0, 1)] * 8)
    variance = model.predict_outputs(np.array([[0.4] * 7 + [0.5], [0.4] * 7 + [0.9]]))[1][:, 0]
    assert variance[0] < 1e-4
    assert 2 * variance[1] ** 0.5 > 0.4


@pytest.mark.parametrize(
    "squeeze", [lambda x: 0.8 * x, lambda x: 0.8 * x + 0.2 * (x > 0.5)], ids=["end", "middle"]
)
def test_a_part_of_one_range_that_no_run_has_touched_is_unexplored(squeeze):
    x, fresh = ego_py.latin_hypercube(40, 4, 0), np.random.default_rng(0).random((500, 4))
    x[:, 0] = squeeze(x[:, 0])
    check = ego_py.cross_validate(model := fit_surrogate(x, x.sum(axis=1), [(0, 1)] * 4))
    truth = fresh.sum(axis=1) + 5 * np.maximum(fresh[:, 0] - 0.8, 0)
    assert check.unexplored == pytest.approx(0.22, abs=0.03)
    assert check.q2_range[0] < 1 - np.mean((model.mean_outputs(fresh)[:, 0] - truth) ** 2) / truth.var()
    assert "cannot show how accurate" in str(check)


@pytest.mark.parametrize("n", [4, 8, 15, 25, 60])
def test_a_hypercube_touches_every_range_and_only_an_unseen_label_does_not(n):
    space = Space(
        dict.fromkeys("abcdef", (0, 1)) | {"n": ego_py.Integer(1, 20), "kind": ego_py.Choice(["a", "b"])}
    )
    for seed in range(10):
        u = space.snap(ego_py.latin_hypercube(n, 8, seed))
        assert untouched_share(space, u) == 0
    u[:, -1] = u[0, -1]
    assert untouched_share(space, u) == pytest.approx(0.5)


def test_few_runs_give_a_range_and_say_why():
    x = ego_py.latin_hypercube(10, 3, 1)
    text = str(ego_py.cross_validate(fit_surrogate(x, wavy(x), [(0, 1)] * 3)))
    assert "Q² from" in text
    assert "too few runs" in text


def test_the_samples_are_factorised_once_for_checks_and_predictions(monkeypatch):
    model, sizes = fit_surrogate(X, kinked(X), SQUARE), []
    count = len(model.fitted(0)["members"])
    monkeypatch.setattr(standalone, "triangular_inverse", lambda u: sizes.append(len(u)) or np.linalg.inv(u))
    ego_py.cross_validate(model)
    model.predict(FRESH)
    assert sizes == [len(X)] * count


@pytest.mark.parametrize("x", [X, grid(4, 2)])
def test_a_hypercube_or_a_fine_grid_leaves_no_gaps(x):
    check = ego_py.cross_validate(fit_surrogate(x, smooth(x), [(0, 1)] * x.shape[1]))
    assert check.unexplored == 0
    assert "Q² =" in str(check)


def test_a_whole_quadratic_is_found_from_few_more_runs_than_it_has_terms():
    x, fresh = ego_py.latin_hypercube(34, 6, 0), np.random.default_rng(0).random((200, 6))
    tilt = np.random.default_rng(1).normal(size=(6, 6))
    y, truth = (np.square((u - 0.4) @ tilt).sum(axis=1) for u in (x, fresh))
    assert rms(fit_surrogate(x, y, [(0, 1)] * 6).mean_outputs(fresh)[:, 0] - truth) < 1e-3 * truth.std()


def test_a_large_triangular_matrix_is_inverted():
    upper = np.triu(np.random.default_rng(0).random((151, 151))) + 10 * np.eye(151)
    np.testing.assert_allclose(triangular_inverse(upper) @ upper, np.eye(151), atol=1e-12)


def test_extreme_runs_do_not_raise_q2_where_the_model_is_flat():
    model = fit_surrogate(X, smooth(X), SQUARE)
    observations = model.history.observations

    def flat(u):
        return np.zeros((len(u), 1)), np.full((len(u), 1), 0.01)

    held_out = observations.y + 0.1, np.full((30, 1), 0.01)
    check = assess(model.space, observations, *held_out, np.ones(1), np.zeros(1), flat)
    assert check.rmse == pytest.approx(0.1)
    assert check.q2 == pytest.approx(0)


def test_pure_noise_is_not_taken_for_knowledge():
    noise = np.random.default_rng(0).normal(size=(8, 30))
    assert np.median([ego_py.cross_validate(fit_surrogate(X, y, SQUARE)).q2 for y in noise]) < 0.15


def test_declared_noise_is_estimated_and_left_out_of_the_variance():
    x = ego_py.latin_hypercube(100, 2, 0)
    model = fit_surrogate(x, smooth(x) + np.random.default_rng(0).normal(0, 0.2, 100), SQUARE, noisy=True)
    assert model.noise == pytest.approx(0.2, rel=0.3)
    assert np.median(model.predict(FRESH)[1]) < 0.1**2
    assert ego_py.cross_validate(model).rmse == pytest.approx(0.2, rel=0.3)


def test_many_values_at_a_floor_do_not_blow_up_a_warp():
    rng = np.random.default_rng(0)
    x, fresh = rng.random((2, 120, 4))
    y = np.clip(250 * x[:, 0] * x[:, 1] - 40 + rng.normal(0, 15, 120), 0, 100)
    assert fit_surrogate(x, y, [(0, 1)] * 4).predict(fresh)[0].max() < 150


def test_an_interval_is_lopsided_under_a_warp():
    y = np.exp(4 * kinked(X))
    model = fit_surrogate(X, y, SQUARE)
    mean, (low, high) = model.predict(FRESH)[0], model.interval(FRESH)
    assert np.median((high - mean) / (mean - low)) > 1.05
    assert (model.interval(FRESH, 0.5)[1] < high).all()


def test_a_query_outside_the_data_is_said_to_be():
    model = fit_surrogate(X * [0.3, 1], smooth(X), SQUARE)
    assert model.outside([[0.2, 0.5], [0.9, 0.5]]).tolist() == [False, True]
    with pytest.warns(UserWarning, match="outside the data in x1,"):
        model.predict([0.9, 0.5])


def test_a_variable_that_the_runs_never_changed_alone_is_outside_the_data():
    model = fit_surrogate(np.c_[X, 1 - X[:, 0], np.full(30, 7)], smooth(X))
    with pytest.warns(UserWarning, match="outside the data in x1, x3,"):
        model.predict([0.9, 0.5, 0.9, 7])
    with pytest.warns(UserWarning, match="outside the data in x4,"):
        model.predict([0.9, 0.5, 0.1, 8])
    assert not model.outside(np.c_[FRESH, 1 - FRESH[:, 0], np.full(400, 7)]).any()


def test_a_masked_value_is_missing_and_a_complex_one_is_refused():
    assert len(fit_surrogate(X, np.ma.array(smooth(X), mask=np.arange(30) < 4)).run_ids) == 26
    with pytest.raises(ValueError, match="y must hold 30 numbers"):
        fit_surrogate(X, smooth(X) + 1j)


def test_cheap_runs_guide_the_model(guided):
    model, fresh, truth = guided
    assert rms(model.predict(fresh)[0] - truth) < 0.1 * truth.std()


def test_the_functions_of_kriging_models_take_it():
    model, x = fit_surrogate(X * 2, smooth(X), [(0, 2)] * 2), FRESH[:5] * 2
    slopes = np.column_stack([1.5 * np.cos(1.5 * x[:, 0]), np.ones(5)])
    assert_allclose(ego_py.kriging_gradient(model, x), slopes, atol=0.01)
    assert_allclose(ego_py.kriging_sensitivity(model), [2 - np.sin(3), 2], rtol=0.05)
    assert_allclose(ego_py.kriging_covariance(model, x)[1].diagonal(), ego_py.kriging_predict(model, x)[1])
    assert_allclose(ego_py.kriging_sample(model, x, 3, rng=0), np.tile(smooth(x / 2), (3, 1)), atol=0.02)
    assert_allclose(ego_py.constrained_ei(x, model, [], 9), 9 - smooth(x / 2), atol=0.01)
    assert len(ego_py.add_points(model, x, smooth(x / 2)).run_ids) == 35


@pytest.mark.parametrize("case", ["mixed", "gapped", "guided", "stepped"])
def test_a_saved_model_is_the_same(case, request, tmp_path):
    model, fresh, _ = request.getfixturevalue(case)
    ego_py.save_model(model, tmp_path / "saved")
    for again in (ego_py.load_model(tmp_path / "saved"), pickle.loads(pickle.dumps(model))):
        assert_allclose(again.predict(fresh), model.predict(fresh), rtol=1e-9)
        assert_allclose(ego_py.cross_validate(again).q2, ego_py.cross_validate(model).q2)
        assert_array_equal(again.noise, model.noise)


def test_a_saved_model_keeps_labels_and_values_that_are_no_longer_on_offer(tmp_path):
    points = [{"a": a, "b": b, "c": "pq"[i % 2]} for i, (a, b) in enumerate(X)]
    space = ego_py.Space({"a": (0, 1), "b": (0.5, 0.5), "c": ego_py.Choice(["q", "r"])}).including(points)
    model = fit_surrogate(points, smooth(X), space)
    ego_py.save_model(model, tmp_path / "saved")
    assert_allclose(ego_py.load_model(tmp_path / "saved").predict(points)[0], smooth(X), atol=1e-3)


def test_a_formula_that_is_a_function_cannot_be_saved(tmp_path):
    model = fit_surrogate(X, smooth(X), outputs={"y": "record", "z": {"formula": lambda y: 2 * y}})
    with pytest.raises(ValueError, match="function that gives z"):
        ego_py.save_model(model, tmp_path / "saved")
    assert not (tmp_path / "saved").exists()


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.ones(29), {}, "a row for each of the 30 runs"),
        (["high"] * 30, {}, "must hold 30 numbers"),
        ([None] * 30, {}, "at least two"),
        (np.ones(30), {"sd": -1}, "negative"),
        ({"a": np.ones(30)}, {"outputs": ["b"]}, "y has a, but the outputs are b"),
    ],
)
def test_bad_runs_are_refused(y, options, message):
    with pytest.raises(ValueError, match=message):
        fit_surrogate(X, y, SQUARE, **options)


def test_the_anova_kernels_derivatives_match_differences():
    rng = np.random.default_rng(0)
    samples = TrainingSet(Points(rng.random((6, 4)) - 0.5), np.zeros(6), 0, 1, None)
    kernel, at, w, p = Anova(owner=(0, 1, 1, 2)), rng.normal(size=9), rng.random(6), rng.random((6, 6))
    rows, traces = kernel.with_parameters({"metric": at}).on_samples(samples)[1](w, p)
    for row, trace, step in zip(rows, traces, 1e-6 * np.eye(9), strict=True):
        up, down = (kernel.with_parameters({"metric": at + s}).on_samples(samples)[0] for s in (step, -step))
        assert_allclose([*row, trace], np.append((up - down) @ w, np.vdot(up - down, p)) / 2e-6, atol=1e-7)
