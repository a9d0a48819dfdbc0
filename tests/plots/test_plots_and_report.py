import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from ego_py import plots
from ego_py.criteria import expected_improvement, log_ei
from ego_py.evaluation import minimize
from ego_py.kriging import cross_validate, kriging_fit, kriging_predict
from ego_py.space import Choice, Integer, Levels, Real
from ego_py.study import Optimizer
from tests.command_line import invoke

pytestmark = pytest.mark.usefixtures("empty_folder")

NAME, REASON = "<script>alert(1)</script>", "</pre><img src=x onerror=alert(1)>\n=1+1 温度"
BOUNDS = {
    "heat $a^$": Real(30, 120, unit="°C"),
    "held": 2.5,
    "dose": Real(1e-3, 1, log=True),
    "stages": Integer(1, 4),
    "金属": Choice(["Pd", "<b>\x01Ni"]),
}
OUTPUTS = {NAME: {"goal": "maximize", "unit": "%"}, "cost": {"at_most": 10}}


def reactor(point):
    heat = point["heat $a^$"]
    return heat / 3 + 2 * np.log10(point["dose"]) + point["stages"] + 4 * (point["金属"] == "Pd"), heat / 10


def fill(optimizer):
    """Twenty-four successes, one failure and two pending runs."""
    space = optimizer.space
    points = space.points(space.decode(space.design(27, np.random.default_rng(0))))
    optimizer.tell(points[:24], [reactor(point) for point in points[:24]])
    optimizer.fail(points[24], REASON)
    optimizer.add_pending(points[25:])
    return optimizer


@pytest.fixture(scope="module")
def result():
    return fill(Optimizer(BOUNDS, outputs=OUTPUTS, seed=1)).result()


def told(y, d=2, **options):
    optimizer = Optimizer([(0, 1)] * d, seed=1, **options)
    if len(y):
        optimizer.tell(np.random.default_rng(0).random((len(y), d)), y)
    return optimizer.result()


def line(ax, label):
    (found,) = (each for each in ax.lines if each.get_label() == label)
    return np.array(found.get_data_3d() if ax.name == "3d" else found.get_data())


def test_convergence_is_in_the_users_sign_and_counts_only_feasible_runs(result):
    ax, runs = Figure().subplots(), result.history
    assert plots.plot_convergence(result, ax) is ax
    assert ax.get_ylabel() == f"{NAME} (%)"
    assert line(ax, "best so far")[1, -1] == runs.y[runs.feasible, 0].max() < np.nanmax(runs.y[:, 0])
    assert_array_equal(line(ax, "infeasible")[1], runs.y[runs.y[:, 1] > 10, 0])
    assert_array_equal(line(ax, "failed")[0], [25])


def test_convergence_to_a_known_optimum_shares_axes():
    ax = plots.plot_convergence(told([5, 3.1, 4, 3]), optimum=3, label="one")
    plots.plot_convergence(told([4, 6]), ax, optimum=3, label="two")
    assert_allclose(line(ax, "one")[1], [2, 0.1, 0.1, 0])
    assert (len(ax.lines), ax.get_yscale()) == (2, "log")


def test_penalties_go_off_the_scale_and_converged_runs_do_not_narrow_it():
    ax = plots.plot_convergence(told([1e300, 3, 1, 1e300, 2, 1.5]))
    assert_array_equal(line(ax, "off the scale")[0], [1, 4])
    assert ax.get_ylim()[1] < 4
    converged = plots.plot_convergence(told([9, 4, 6, 2, 1, 0.1, *10.0 ** -np.arange(2, 40)]))
    assert converged.get_ylim()[1] >= 9


def test_hypervolume_rises_to_the_results():
    result = told(np.random.default_rng(1).random((15, 2)), n_obj=2, maximize=[True, False], noisy=False)
    values = plots.plot_convergence(result).lines[0].get_ydata()
    assert (np.diff(values) >= 0).all() and values[-1] == pytest.approx(result.hypervolume)


@pytest.mark.parametrize("k", [2, 3, 5])
def test_pareto_plot_shows_the_results_front(k):
    result = told(np.random.default_rng(k).random((15, k)), n_obj=k, maximize=True, noisy=False)
    ax = plots.plot_pareto(result, true_front=np.eye(k))
    ax.figure.canvas.draw()
    if k <= 3:
        assert sorted(line(ax, "Pareto front").T.tolist()) == sorted(result.fun.tolist())
    else:
        (front,) = (each for each in ax.collections if each.get_label() == "Pareto front")
        assert len(front.get_segments()) == len(result.fun)


def test_designs_show_every_outcome_in_the_users_units(result):
    ax = plots.plot_designs(result, variables=["heat $a^$", "dose"])
    assert (ax.get_xlabel(), ax.get_yscale()) == (r"heat \$a^\$ (°C)", "log")
    assert line(ax, "feasible")[0].max() <= 100 < line(ax, "infeasible")[0].min()
    assert [line(ax, kind).shape[1] for kind in ("failed", "pending", "best")] == [1, 2, 1]
    assert plots.plot_designs(result).get_xlabel() == ax.get_xlabel()


def test_slices_pass_through_the_best_design(result):
    axes = plots.plot_slices(result)
    heat, mean = line(axes[0], "mean ± 2 sd")
    assert len(axes) == 4 and (heat[0], heat[-1]) == (30, 120)
    assert_allclose(mean, [reactor(result.x | {"heat $a^$": value})[0] for value in heat], atol=1)
    assert_array_equal(line(axes[2], "mean ± 2 sd")[0], [1, 2, 3, 4])
    assert len(plots.plot_slices(result, Figure().subplots(1, 2))) == 2


def test_sensitivity_is_the_change_over_each_range(result):
    ax = plots.plot_sensitivity(result)
    assert_allclose([bar.get_width() for bar in ax.patches], [3, 4, 6, 30], rtol=0.15)
    assert ax.get_yticklabels()[0].get_text() == "stages"


def test_cross_validation_of_a_constraint_is_in_its_own_terms(result):
    observed, predicted = line(plots.plot_cross_validation(result, output="cost"), "prediction ± 2 sd")
    assert_array_equal(observed, result.history.y[:24, 1])
    assert_allclose(predicted, observed, atol=0.1)


def test_criterion_seeks_the_maximum_and_avoids_the_infeasible(result):
    ax = plots.plot_model(result, show="criterion", variables=0, criterion=log_ei)
    heat, value = ax.lines[0].get_data()
    assert 95 < heat[value.argmax()] < 101


def test_a_kriging_model_is_drawn_as_it_predicts():
    x = np.linspace(2, 5, 6)
    model = kriging_fit(x, np.sin(2 * x), 2, 5)
    grid, mean = line(plots.plot_model(model), "mean ± 2 sd")
    assert_allclose(mean, kriging_predict(model, grid)[0])
    gain = plots.plot_model(model, show="criterion").lines[0].get_ydata()
    assert_allclose(gain, expected_improvement(grid, model, model.y.min()))
    assert plots.plot_cross_validation(model).texts[0].get_text() == f"Q² = {cross_validate(model).q2:.3g}"


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (plots.plot_model, {"variables": "dos"}, "did you mean 'dose'"),
        (plots.plot_model, {"variables": ["dose", "held"]}, "not fixed"),
        (plots.plot_model, {"show": "variance"}, "show must be one of"),
        (plots.plot_model, {"show": "criterion", "output": "cost"}, "needs an objective"),
        (plots.plot_pareto, {}, "at least two objectives"),
    ],
)
def test_bad_arguments_are_named(result, function, options, message):
    with pytest.raises(ValueError, match=message):
        function(result, **options)


def test_live_view_ends_on_the_last_run(tmp_path):
    view = plots.LiveView(tmp_path / "live.png")
    blank = (tmp_path / "live.png").read_bytes()
    result = minimize(lambda x: (x[0] - 0.3) ** 2, [(0, 1)], max_evals=7, seed=1, callback=view)
    assert_array_equal(line(view.figure.axes[0], "best so far")[1], result.history.best)
    assert (tmp_path / "live.png").read_bytes() != blank


def test_live_view_refuses_at_once_what_it_cannot_draw_on(tmp_path):
    with pytest.raises(ValueError, match="no window"):
        plots.LiveView()
    with pytest.raises(OSError, match="missing"):
        plots.LiveView(tmp_path / "missing" / "live.png")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_report_of_a_running_study_keeps_the_users_words_as_text(tmp_path):
    journal = tmp_path / "my study.jsonl"
    with fill(Optimizer(BOUNDS, outputs=OUTPUTS, seed=1, journal=journal)) as optimizer:
        before = journal.read_bytes()
        run = invoke("report", journal)
        assert (run.exit_code, journal.read_bytes()) == (0, before)
        best = optimizer.result().fun
    page = Page(tmp_path / "my study.html")
    assert "script" not in page.tags
    for words in (NAME, REASON, f"{best:.8g}", "24 successful, 1 failed and 2 pending"):
        assert words in page.text
    assert all(address.startswith("data:image/svg+xml;base64,") for address in page.addresses)
    images = [ElementTree.fromstring(base64.b64decode(address.split(",")[1])) for address in page.addresses]
    assert len(images) == 11
    assert "heat $a^$ (°C)" in "".join(images[1].itertext())


@pytest.mark.parametrize(
    ("y", "options", "words"),
    [
        ([], {}, "0 successful"),
        ([np.nan] * 3, {}, "3 failed"),
        ([7.0] * 4, {"d": 1}, "Model of f"),
        ([[1, 2], [2, 1], [1e300, 3], [0, 4]], {"n_con": 1, "d": 1}, "Least infeasible design"),
        ([[1, 2, 1], [2, 1, 1]], {"n_obj": 2, "n_con": 1}, "the front is empty"),
        ([[1, 2, 3, 4], [np.nan] * 4], {"n_obj": 4}, "Pareto set"),
    ],
)
def test_report_of_an_awkward_study(y, options, words, tmp_path):
    assert words in Page(plots.write_report(told(y, **options), tmp_path / "page.html")).text


def test_report_never_replaces_a_journal(tmp_path):
    journal = tmp_path / "study.html"
    Optimizer([(0, 1)], journal=journal).close()
    for extra in ([], ["-o", str(tmp_path / "other.jsonl")]):
        run = invoke("report", journal, *extra)
        assert run.exit_code == 1 and "must end in .html and differ from the journal" in run.output


def test_slices_of_a_mixture_keep_its_total():
    optimizer = Optimizer(dict.fromkeys("abc", (0, 1)), cheap_constraints="a + b + c = 1", seed=1)
    x = np.random.default_rng(0).dirichlet([1, 1, 1], 15)
    optimizer.tell([dict(zip("abc", row, strict=True)) for row in x], 5 * x[:, 1])
    ax = plots.plot_model(optimizer.result(), variables="a", at={"a": 0.2, "b": 0.6, "c": 0.2})
    a, mean = line(ax, "mean ± 2 sd")
    assert_allclose(mean, 5 * 0.75 * (1 - a), atol=0.05)


def test_slices_show_sizes_in_stock_and_leave_out_a_variable_that_is_now_fixed():
    bounds = {"bar": Levels([6, 8, 16, 25]), "ribs": Integer(0, 500, log=True), "heat": (0, 1)}
    points = Optimizer(bounds, seed=0).ask(12)
    values = [np.log(p["bar"] + p["ribs"]) + 9 * p["heat"] for p in points]
    with pytest.warns(UserWarning, match="outside the bounds"):
        optimizer = Optimizer(bounds | {"heat": 0.5}, x0=points, y0=values, seed=0)
    optimizer.tell(optimizer.ask(), [6.0])
    bar, ribs = plots.plot_slices(optimizer.result(), Figure().subplots(1, 3))
    assert bar.get_xticks().tolist() == [6, 8, 16, 25]
    assert ribs.get_xlim()[0] <= 0
