import pytest

pytestmark = pytest.mark.needs("octave")


def test_a_model_is_fitted_checked_saved_and_exported(octave):
    octave.run("""
X = egopy.latin_hypercube(25, 2);
Y = [sin(3 * X(:, 1)), X(:, 1) + 2 * X(:, 2)];
Y(3, 1) = NaN;
model = egopy.fit_surrogate(X, Y, [0 0], [1 1], 'outputs', {'a', 'b'});
[mu, ~, low, high, outside] = egopy.predict(model, [0.5 0.5; 3 0.5]);
assert(mu(1, :), [sin(1.5), 1.5], 0.01);
assert(all(low(:) < high(:)) && isequal(outside, [false; true]));
check = egopy.cross_validate(model);
assert(isequal(size(check.rmse), [1 2]) && all(check.q2 > 0.99));
assert(all(check.rmse_range(1, :) < check.rmse & check.rmse < check.rmse_range(2, :)));
assert(isequal(check.unexplored, [0 0]));
corner = egopy.cross_validate(egopy.fit_surrogate(X / 2, Y(:, 2), [0 0], [1 1]));
assert(corner.unexplored > 0.3 && ~isempty(strfind(corner.message, 'unexplored')));
indices = egopy.sobol_indices(model);
assert(indices.total_order(2, :), [0.2 0.8], 0.02);
egopy.save_model(model, 'saved.npz');
egopy.export_model(egopy.load_model('saved.npz'), 'beam.m');
rehash();
assert(beam([0.5 0.5]), mu(1, :), 1e-6);

vars.t = [0 1];
vars.metal = {'Pd', 'Ni'};
runs.t = X(:, 1);
runs.metal = vars.metal(1 + (X(:, 2) > 0.5)).';
named = egopy.fit_surrogate(runs, X(:, 1) + (X(:, 2) > 0.5), vars, 'sd', 0.001);
assert(egopy.predict(named, struct('t', 0.3, 'metal', 'Ni')), 1.3, 0.01);

[~, ~, ~, opt] = egopy.minimize(@(x) (x - 0.3) ^ 2, 0, 1, 'max_evals', 8, 'seed', 1, 'journal', false);
assert(egopy.kriging_predict(opt.model(), 0.5), opt.predict(0.5), 1e-9);
""")
