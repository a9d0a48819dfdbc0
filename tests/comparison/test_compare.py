import csv
import json
from dataclasses import dataclass, replace

import numpy as np
import pytest

from ego_py.comparison import Problem, compare, get_problem
from ego_py.comparison.statistics import holm, paired_test, quartiles
from ego_py.methods import Method
from ego_py.pareto import hypervolume
from ego_py.space import Choice
from tests.command_line import invoke

QUICK_EI = "ei:generations=8,pop_size=20"


def bowl(x):
    return (x[0] - 0.3) ** 2 + (x[1] - 0.6) ** 2


BOWL = Problem("bowl", bowl, [(0, 1)] * 2, 12, optimum=0.0)


@dataclass(frozen=True)
class Oracle(Method):
    def propose(self, step):
        return np.array([0.3, 0.6]) + 1e-4 * step.rng.random((step.count, 2))


def test_the_table_ranks_methods_that_share_their_starts():
    comparison = compare(["random", Oracle(), "nsga2"], BOWL, seeds=8, tolerance=1e-6)
    random, oracle, _ = comparison.rows
    assert (oracle.verdict, oracle.baseline, oracle.p_value) == ("better", "random", 2 * 2 / 2**8)
    assert (oracle.reached, oracle.evals_to_target, random.reached, random.evals_to_target) == (
        8,
        6,
        0,
        np.inf,
    )
    finals = comparison.curves("bowl", "random")[:, -1]
    assert [random.lower_quartile, random.median, random.upper_quartile] == pytest.approx(
        np.quantile(finals, [0.25, 0.5, 0.75])
    )
    starts = np.array([trial.objectives[:5, 0] for trial in comparison.trials]).reshape(3, 8, 5)
    assert (starts == starts[0]).all()
    assert len(np.unique(starts[0, :, 0])) == 8
    assert "better (p = 0.016)" in str(comparison)


def test_methods_can_keep_their_own_starts():
    comparison = compare([QUICK_EI, Oracle()], BOWL, seeds=[7], start_points="own", tolerance=1e-6)
    assert comparison.trials[0].objectives[0] != comparison.trials[1].objectives[0]
    assert "A verdict takes at least 6 seeds" in str(comparison)


def test_maximising_mirrors_minimising():
    hill = Problem("bowl", lambda x: 5 - bowl(x), BOWL.bounds, 12, optimum=5.0, settings={"maximize": True})
    down, up = (compare(["random", Oracle()], problem, seeds=6).rows for problem in (BOWL, hill))
    assert (up[0].median, up[0].lower_quartile) == pytest.approx(
        (5 - down[0].median, 5 - down[0].upper_quartile)
    )
    assert (up[1].verdict, up[1].target) == ("better", 4.95)


def test_several_objectives_are_scored_by_hypervolume_and_igd():
    problem = get_problem("zdt1", dimension=4, max_evals=300)
    comparison = compare(["random", "nsga2", QUICK_EI], [problem, BOWL], seeds=2)
    random, nsga2 = comparison.rows[:2]
    assert nsga2.median > random.median
    assert nsga2.igd < random.igd / 2
    expected = [hypervolume(comparison.trials[0].objectives[:n], problem.ref) for n in range(1, 301)]
    assert comparison.curves(problem.name, "random")[0] == pytest.approx(expected)
    assert f"{QUICK_EI} cannot handle several objectives" in str(comparison)


@pytest.mark.parametrize("n_obj", [1, 2])
def test_a_problem_with_nothing_feasible_is_reported_as_such(n_obj, tmp_path):
    never = Problem("never", lambda x: [*x[:n_obj], 1.0], BOWL.bounds, 25, n_obj, n_con=1)
    comparison = compare(["random", "nsga2"], never, seeds=3, folder=tmp_path)
    assert [(row.reached, row.median) for row in comparison.rows] == [(0, np.inf if n_obj == 1 else 0)] * 2


def test_failures_choices_and_earlier_runs(tmp_path):
    def fun(point):
        return np.nan if point["x"] > 0.8 else point["x"] + (point["metal"] == "Ni")

    settings = {"x0": [{"x": 0.5, "metal": "Pd"}], "y0": [0.5], "cheap_constraints": "x >= 0.1"}
    problem = Problem("mixed", fun, {"x": (0, 1), "metal": Choice(["Ni", "Pd"])}, 10, settings=settings)
    first, again = (
        compare("random", problem, seeds=3, folder=tmp_path).curves("mixed", "random") for _ in "12"
    )
    assert first.shape == (3, 10)
    assert ((first >= 0.1) & (first <= 0.5)).all()
    assert np.array_equal(first, again)


def test_an_interrupted_comparison_resumes_and_repeats_no_evaluation(tmp_path):
    calls = []

    def counted(x):
        calls.append(x)
        if len(calls) == 21:
            raise KeyboardInterrupt
        return bowl(x)

    def run():
        return compare(["random", QUICK_EI], replace(BOWL, fun=counted), seeds=2, folder=tmp_path)

    with pytest.raises(KeyboardInterrupt):
        run()
    resumed, unbroken = run(), compare(QUICK_EI, BOWL, seeds=2)
    assert np.array_equal(resumed.curves("bowl", QUICK_EI), unbroken.curves("bowl", QUICK_EI))
    assert run().rows == resumed.rows
    assert len(calls) == 4 * 12 + 1


def test_a_folder_takes_more_runs_but_not_other_settings(tmp_path):
    compare({"mine": (QUICK_EI, {"xi": 0.1})}, BOWL, seeds=1, folder=tmp_path)
    compare("random", BOWL, seeds=2, folder=tmp_path)
    assert json.loads((tmp_path / "settings.json").read_text())["methods"]["mine"]["xi"] == 0.1
    with pytest.raises(ValueError, match=r"xi was 0\.1, is 0\.2"):
        compare({"mine": (QUICK_EI, {"xi": 0.2})}, BOWL, seeds=1, folder=tmp_path)
    with pytest.raises(ValueError, match="max_evals was 12, is 13"):
        compare("random", BOWL, seeds=1, max_evals=13, folder=tmp_path)


@pytest.mark.parametrize("name", ["summary.csv", "settings.json"])
def test_a_users_own_files_are_never_overwritten(name, tmp_path):
    (tmp_path / name).write_text("{}")
    with pytest.raises(ValueError, match="another folder"):
        compare("random", BOWL, seeds=1, folder=tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "{}")]


def test_labels_stay_text_in_files_and_plots(tmp_path):
    label = r"=1+1 ../$\x$"
    compare({label: "random"}, BOWL, seeds=1, folder=tmp_path)
    for name, lines in (("summary.csv", 1), ("curves.csv", 12)):
        rows = list(csv.DictReader((tmp_path / name).read_text().splitlines()))
        assert [row["method"] for row in rows] == [f"'{label}"] * lines
    assert len(list((tmp_path / "runs").glob("*.json"))) == 1


def test_workers_give_the_same_runs():
    problem = replace(BOWL, fun=lambda x: float(x @ x))
    serial, parallel = (
        compare("random", problem, seeds=3, workers=n).curves("bowl", "random") for n in (1, 2)
    )
    assert np.array_equal(serial, parallel)


@pytest.mark.needs("octave-cli")
def test_the_m_drivers_take_part():
    comparison = compare(
        "matlab:engine=octave,pop_size=20,generations=8", [BOWL, "dtlz2"], seeds=1, max_evals=9
    )
    curve = comparison.curves("bowl", comparison.rows[0].method)[0]
    assert curve[-1] < curve[3] / 2
    volumes = comparison.curves("dtlz2", comparison.rows[0].method)[0]
    assert volumes[-1] > volumes[3]
    assert comparison.settings["versions"][comparison.rows[0].method].startswith("Octave")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["randm"]}, "did you mean 'random'"),
        ({"methods": ["random", "random"]}, "twice"),
        ({"methods": []}, "at least one contender"),
        ({"methods": ["random", "parego"]}, "cannot handle a single objective"),
        ({"methods": ["random", "ei:theta=-1"]}, "theta must be positive"),
        ({"problems": [bowl]}, "Problem objects"),
        ({"seeds": [1, 1]}, "seeds must differ"),
        ({"start_points": 50}, "at most 12"),
    ],
)
def test_bad_arguments_are_refused_before_any_evaluation(arguments, message):
    calls = []
    with pytest.raises(ValueError, match=message):
        compare(**{"methods": ["random"], "problems": replace(BOWL, fun=calls.append)} | arguments)
    assert not calls


def test_statistics_take_infinite_losses():
    assert quartiles(np.array([1, 2, np.inf, np.inf, 3])).tolist() == [2, 3, np.inf]
    assert paired_test(np.r_[np.arange(6.0), np.inf], np.full(7, np.inf)) == (
        pytest.approx(1 / 32, abs=0.02),
        True,
    )
    assert holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_command_takes_a_users_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(
        "import ego_py\n"
        "class Centre(ego_py.Method):\n"
        "    def propose(self, step): return step.history.u.mean(axis=0)\n"
        "slope = ego_py.Problem('slope', sum, [(0, 1)], 8)\n"
    )
    arguments = ["compare", "-m", "random", "-m", "mine.py::Centre", "-p", "mine.py::slope", "-p", "branin"]
    result = invoke(*arguments, "--seeds", "2", "--max-evals", "8", "--start-points", "3")
    assert result.exit_code == 0, result.output
    assert "slope: best value after 8 evaluations" in result.output
    assert result.output.count("Centre") == 2
    assert (tmp_path / "comparison" / "convergence.png").stat().st_size > 10_000
