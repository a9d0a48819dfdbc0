"""Octave gets the numbers that Python gets, bit for bit, and the shapes that matlab_ref gives."""

import re
from pathlib import Path

import numpy as np
import pytest

import ego_py
from ego_py.matlab.engines import matlab_ref_path

# Products and sums only, which every program rounds alike.
BOWL = "(x(1) - 0.3) * (x(1) - 0.3) + (x(2) - 0.6) * (x(2) - 0.6)"
SQUARE = [(0, 1), (0, 1)]


def bowl(x):
    return (x[0] - 0.3) * (x[0] - 0.3) + (x[1] - 0.6) * (x[1] - 0.6)


RUNS = [
    (f"@(x) {BOWL}, [0 0], [1 1]", bowl, SQUARE, {}),
    ("@(x) x * x, -1, 2", lambda x: x[0] * x[0], [(-1, 2)], {}),
    (
        f"@(x) {BOWL}, [0 0], [1 1], 'batch_size', 2, 'maximize', true",
        bowl,
        SQUARE,
        {"batch_size": 2, "maximize": True},
    ),
    (
        f"@(x) [{BOWL}, 0.5 - x(1)], [0 0], [1 1], 'n_con', 1",
        lambda x: [bowl(x), 0.5 - x[0]],
        SQUARE,
        {"n_con": 1},
    ),
    (f"@(x) [{BOWL}, x(1)], [0 0], [1 1], 'n_obj', 2", lambda x: [bowl(x), x[0]], SQUARE, {"n_obj": 2}),
    (
        f"@(x) {BOWL} + 0 / (x(1) < 0.7), [0 0], [1 1]",
        lambda x: bowl(x) if x[0] < 0.7 else np.nan,
        SQUARE,
        {},
    ),
    (
        f"@(x) {BOWL}, [0 0], [1 1], 'cheap_constraints', @(x) x(1) * x(2) - 0.1",
        bowl,
        SQUARE,
        {"cheap_constraints": lambda x: x[0] * x[1] - 0.1},
    ),
    (
        "@(x) x.a * x.n + strcmp(x.c, 'é'), "
        "struct('a', [1 2], 'n', struct('low', 1, 'high', 9, 'integer', true), 'c', {{'é', 'o'}})",
        lambda x: x["a"] * x["n"] + (x["c"] == "é"),
        {"a": (1, 2), "n": ego_py.Integer(1, 9), "c": ego_py.Choice(["é", "o"])},
        {},
    ),
]


@pytest.mark.parametrize("stand_ins", [(), ("python",)], ids=["worker", "py"])
def test_the_same_seed_gives_the_same_run(octave, stand_ins):
    runs = RUNS[:2] if stand_ins else RUNS
    octave.run(
        "\n".join(
            f"egopy.minimize({call}, 'max_evals', 9, 'seed', {seed}, 'journal', '{seed} \"é\".jsonl');"
            for seed, (call, *_) in enumerate(runs)
        ),
        *stand_ins,
        EGO_PY_TRANSPORT="py" if stand_ins else "",
    )
    for seed, (call, fun, bounds, options) in enumerate(runs):
        expected = ego_py.minimize(fun, bounds, max_evals=9, seed=seed, **options).history
        found = ego_py.load_result(octave.folder / f'{seed} "é".jsonl').history
        np.testing.assert_array_equal(found.rows, expected.rows, err_msg=call)
        np.testing.assert_array_equal(found.y, expected.y, err_msg=call)


def test_ported_functions_give_the_numbers_of_python(octave):
    output = octave.run("""
        x = egopy.latin_hypercube(7, 2, 'rng', 3);
        model = egopy.kriging_fit(x, x(:, 1) .* x(:, 2), [0 0], [1 1]);
        [mu, variance] = egopy.kriging_predict(model, [0.1 0.2; 0.3 0.4]);
        fprintf('%.17g ', model.theta, mu, variance);
    """)
    x = ego_py.latin_hypercube(7, 2, 3)
    model = ego_py.kriging_fit(x, x[:, 0] * x[:, 1], [0, 0], [1, 1])
    expected = np.concatenate([model.theta, *ego_py.kriging_predict(model, [[0.1, 0.2], [0.3, 0.4]])])
    assert list(map(float, output.split())) == expected.tolist()


TWIN_CALLS = [
    "kriging_predict(m, q)",
    "kriging_predict(add_points(m, q, [1; 2]), q + 0.1)",
    "kriging_predict(kriging_fit(x, y(:, 1), lb, ub, 'theta', 3, 'trend', 'linear'), q)",
    "kriging_predict(kriging_fit(x, y(:, 1), lb, ub, 'theta', 3, 'trend', 'none'), q)",
    "getfield(cross_validate(m), 'residuals')",
    "expected_improvement(q, m, 0.5, 'xi', 0.01)",
    "probability_of_feasibility(q, {m, c})",
    "constrained_ei(q, m, {c}, 0.5)",
    "pseudo_ei(q, m, 0.5, q + 0.1)",
    "pseudo_pof(q, {c}, [])",
    "pseudo_constrained_ei(q, m, {c}, 0.5, q(1, :) + 0.1)",
    "eim(q, {m, c}, [0.2 0.8; 0.7 0.1], 'maximin')",
    "ehvi(q, {m, c}, [0.2 0.8; 0.7 0.1], [2 2])",
    "lower_confidence_bound(q, m, 2)",
    "multipoint_ei(q, m, 0.5)",
    "fast_multipoint_ei(cat(3, q, q + 0.1), m, 0.5)",
    "parallel_ei(m, 0.1, 2, 'rng', 1, 'refit', false, 'pop_size', 8, 'generations', 3)",
    "chebyshev_scalarize(y, [0.3 0.7], [0 0])",
    "parEGO_ei(q, parEGO_fit(x, y, [0.3 0.7], lb, ub, 'theta', 2))",
    "uniform_weights(10, 3)",
    "pareto_mask(y)",
    "nondominated_sort(y)",
    "hypervolume(y, [3 3])",
    "igd(y, q)",
    "optimize_acquisition(@(u) -sum(u.^2, 2), lb, ub, 'pop_size', 6, 'generations', 3)",
    "round(1e3 * multistart_search(@(u) -sum((u - 0.3).^2, 2), lb, ub, 'starts', 2))",
    "latin_hypercube(4, 2, 'maximin', true, 'rng', 2)",
]


def test_a_script_moves_over_one_function_at_a_time(octave):
    """Each call takes either side's model, and gives its twin's values in its twin's shape."""
    core = matlab_ref_path() / "core"
    ported = "|".join(
        path.stem for path in core.glob("*.m") if (octave.package / "+egopy" / path.name).exists()
    )
    moved = [re.sub(rf"\b({ported})\(", r"egopy.\1(", call) for call in TWIN_CALLS]
    assert set(ported.split("|")) == set(re.findall(r"egopy\.(\w+)", " ".join(moved)))
    comparisons = "\n".join(
        f"seed_stream(1); a = {twin}; seed_stream(1); b = {ours}; fprintf('{i} '); assert(b, a, 1e-6);"
        for i, (twin, ours) in enumerate(zip(TWIN_CALLS, moved, strict=True))
    )
    octave.run(
        f"""
        addpath(getenv('CORE'));
        lb = [0 0]; ub = [1 2]; q = [0.2 0.3; 0.8 0.5];
        x = latin_hypercube(7, 2, 'rng', 1); y = [sum(x.^2, 2), 0.5 - x(:, 1)];
        m = egopy.kriging_fit(x, y(:, 1), lb, ub, 'theta', [2 3]);
        c = kriging_fit(x, y(:, 2), lb, ub, 'theta', [4 1]);
        {comparisons}
    """,
        CORE=str(core),
    )


EXAMPLES = Path(__file__).parents[2] / "examples" / "matlab"
EXAMPLE_GOALS = {
    "standard": "fval < 0.5",
    "batches": "fval < -0.9",
    "constrained": "out.feasible && fval < 20",
    "multiobjective": "size(fval, 1) >= 4",
}


def test_the_examples_reach_their_goals(octave):
    runs = [f"{path.stem}; assert({EXAMPLE_GOALS[path.stem]});" for path in sorted(EXAMPLES.glob("*.m"))]
    assert len(runs) == len(EXAMPLE_GOALS)
    assert "warning" not in octave.run("\n".join(["cd(getenv('EXAMPLES'));", *runs]), EXAMPLES=str(EXAMPLES))


def test_the_twins_fit_the_same_theta_where_the_trend_explains_the_data(octave):
    octave.run(
        """addpath(getenv('TWINS'));
        x = egopy.latin_hypercube(14, 2, 'rng', 1);
        plane = 100 + x * [2; -3];
        cases = {'linear', plane, true; 'quadratic', 1e-9 * (plane + x(:, 1).^2), true
                 'none', 0 * plane, true
                 'linear', plane + 1e-5 * sin(5 * x(:, 1)), false; 'none', 1e-20 * plane, false};
        for row = cases'
            for nugget = {1e-8, 'fit'}
                inputs = {x, row{2}, [0 0], [1 1], 'trend', row{1}, 'nugget', nugget{1}};
                ours = egopy.kriging_fit(inputs{:}); twin = kriging_fit(inputs{:});
                assert([twin.theta, twin.nugget], [ours.theta, ours.nugget], -1e-2);
                assert(all(twin.theta == 1), row{3});
            end
        end""",
        TWINS=str(matlab_ref_path() / "core"),
    )


def test_a_converged_calibration_expects_no_gain_and_its_restraint_has_a_unit(octave):
    code = """
    s = [0.1 0.2 0.5 1 2 4 8 16];
    outputs.rate = struct('goal', 'match', 'target', 3.1 * s ./ (0.9 + s) + 0.04 * sin(7 * (1:8)));
    vars = struct('a', struct('low', 1, 'high', 2.9, 'unit', 'mV'), 'b', struct('low', 0.1, 'high', 3));
    [~, misfit, ~, opt] = egopy.minimize(@(p) struct('rate', p.a * s ./ (p.b + s)), vars, ...
                                         'outputs', outputs, 'max_evals', 14, 'seed', 1, 'display', 'off');
    meaning = opt.explain();
    assert(meaning.expected_gain < 1e-3 * misfit);
    disp(meaning.restraints{1}.text);
    """
    assert "from 2.9 to 2.995 mV would gain" in octave.run(code)


def test_what_a_study_means_is_the_same_as_in_python(octave):
    code = """
    fun = @(x) [2 * x(1) + x(2) * x(2), 1 / x(1) - 2];
    [~, ~, out, opt] = egopy.minimize(fun, [0.2 1], [2 3], 'n_con', 1, 'max_evals', 14, 'seed', 1, ...
                                      'scatter', [0.02 0], 'required_share', 0.95, 'display', 'off');
    meaning = opt.explain();
    fprintf('figures');
    fprintf('%g ', out.share, opt.share_at([0.6 1], struct('x1', 0.1)), meaning.sobol.total_order, ...
            meaning.expected_gain, meaning.restraints{1}.gain);
    disp('');
    """
    printed = octave.run(code).partition("figures")[2].splitlines()[0]
    # Only exact arithmetic, since two libraries' exp may differ in the last digit.
    fun = lambda x: [2 * x[0] + x[1] * x[1], 1 / x[0] - 2]  # noqa: E731
    result = ego_py.minimize(
        fun, [(0.2, 2), (1, 3)], n_con=1, max_evals=14, seed=1, scatter=[0.02, 0], required_share=0.95
    )
    expected = [
        result.share,
        *result.share_at([0.6, 1], {"x1": 0.1}),
        *ego_py.sobol_indices(result).total_order.T.ravel(),
    ]
    expected += [result.expected_gain, result.restraints[0].gain]
    assert list(map(float, printed.split())) == pytest.approx(expected, rel=1e-3, abs=1e-6)
