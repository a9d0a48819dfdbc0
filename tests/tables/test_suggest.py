"""`suggest`: which columns it takes, and what it proposes."""

import csv
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ego_py import Choice, Integer, Levels, Real, latin_hypercube, suggest
from tests.command_line import invoke


def bowl(a, b):
    return (a - 0.3) ** 2 + (b - 0.6) ** 2


def bowl_table(n, seed=1):
    a, b = latin_hypercube(n, 2, seed, maximin=True).T
    return {"a": a, "b": b, "f": bowl(a, b)}


def points(found, names="ab"):
    return np.array([[row[name] for name in names] for row in found.rows])


def ask(table, **options):
    goal = {} if {"maximize", "minimize"} & options.keys() else {"minimize": "f"}
    return suggest(table, quiet=True, yes=True, **goal, **options)


def said(found, text):
    return sum(text in note for note in found.notes)


A, B, F = bowl_table(24).values()


INPUTS = {
    "Mach number": (np.tile([0.5, 0.7, 0.9], 8), Real(0.5, 0.9, step=0.01)),
    "Blade number": (np.repeat([3, 4, 5], 8), Integer(3, 5)),
    "Batch size": (np.tile([16, 32, 64], 8), Integer(16, 64)),
    "ID (mm)": (np.tile([8, 10], 12), Integer(8, 10)),
    "Stress ratio": (np.tile([0.1, 0.5], 12), Real(0.1, 0.5, step=0.01)),
    "Kelvin": (np.tile([298, 323, 348], 8), Integer(298, 348)),
    "rpm": (np.repeat([40000, 40500, 41000], 8), Integer(40000, 41000, step=10)),
    "coded": (np.tile([-1, 0, 1], 8), Real(-1, 1, step=0.1)),
    "rate": (np.tile([1e-4, 1e-3, 1e-2, 0.1], 6), Real(1e-4, 0.1, log=True)),
    "Alloy": (np.tile([2024, 6061, 7075], 8), Choice(("2024", "6061", "7075"))),
    "Hours": ([2, 4, 6.25, 8, 5, 3] * 4, Integer(2, 8)),
    "Steel": (["304L", "316L"] * 12, Choice(("304L", "316L"))),
    "Additive": (["None", "KI"] * 12, Choice(("KI", "None"))),
    "Ratio": (["1:1", "1:10"] * 12, Choice(("1:1", "1:10"))),
    "Held": ([2.5] * 24, Real(2.5, 2.5)),
}


@pytest.mark.parametrize("name", INPUTS)
def test_types_and_bounds_come_from_the_values(name):
    values, variable = INPUTS[name]
    assert ask({"a": A, "b": B, name: values, "f": F}).variables[name] == variable


def test_the_one_input_of_a_sweep_may_count_up():
    found = ask({"Run": range(1, 7), "turns": range(1, 7), "f": [9, 4, 1, 0, 1, 4]}, bounds={"turns": "1:6"})
    assert list(found.variables) == ["turns"]


@pytest.mark.parametrize(
    ("text", "variable"),
    [
        ("-1:2", Real(-1, 2)),
        ("0..1", Real(0, 1)),
        ("0:1:0.25", Real(0, 1, step=0.25)),
        ("0:9:int", Integer(0, 9)),
        ("0.5,0.1,0.2", Levels((0.1, 0.2, 0.5))),
        ("1e-3:1:log", Real(1e-3, 1, log=True)),
    ],
)
def test_bounds_as_text(text, variable):
    assert ask(bowl_table(8), bounds={"A": text}).variables["a"] == variable


def test_an_input_can_be_held_fixed_and_still_informs_the_model():
    (row,) = ask(bowl_table(25), bounds={"a": "0.8"}).rows
    assert row["a"] == 0.8
    assert row["predicted f"] == pytest.approx(bowl(0.8, row["b"]), abs=0.01)


def test_labels_can_be_added_and_taken_away():
    table = {"a": A, "Metal": ["Pd", "Ni", "Cu"] * 8, "f": F}
    found = ask(table, bounds={"metal": "Pd, Ni, Pt"}, n=6)
    assert {row["Metal"] for row in found.rows} <= {"Pd", "Ni", "Pt"}
    assert said(found, "Metal is Cu") == said(found, "16 with results") == 1


def test_the_order_of_columns_changes_only_the_order_printed():
    table = bowl_table(12)
    turned = ask(dict(reversed(table.items())), n=2)
    assert turned.rows == ask(table, n=2).rows
    assert list(turned.rows[0]) == ["b", "a", "predicted f", "predicted f sd"]
    assert list(ask(table, inputs="b,a").variables) == ["b", "a"]


def test_repeated_and_nearly_repeated_rows():
    table = {name: np.append(v, [v[2], v[2] + 1e-13]) for name, v in bowl_table(8).items()}
    (new,) = points(ask(table, bounds={"*": (0, 1)}))
    assert ((new >= 0) & (new <= 1)).all()
    assert np.hypot(table["a"] - new[0], table["b"] - new[1]).min() > 1e-9


@pytest.mark.parametrize("box", [[(2e-16, 9e-16), (1e8, 5e11)], [(1000, 1000.001), (0, 1)]])
def test_extreme_ranges_are_solved_through_csv(tmp_path, box):
    low, span = np.array(box)[:, 0], np.ptp(box, axis=1)
    x = low + span * latin_hypercube(14, 2, 1)
    for _ in range(4):
        table = np.column_stack([x, bowl(*((x - low) / span).T)])
        np.savetxt(tmp_path / "runs.csv", table, delimiter=",", header="a,b,f", comments="")
        found = ask(tmp_path / "runs.csv", bounds=dict(zip("ab", box, strict=True)))
        printed = np.loadtxt(io.StringIO(str(found)), delimiter=",", skiprows=1)[:2]
        assert printed.tolist() == points(found)[0].tolist()
        x = np.vstack([x, printed])
    assert len(np.unique(x, axis=0)) == 18
    assert np.abs((x - low) / span - [0.3, 0.6]).max(axis=1).min() < 0.02


def test_rows_outside_the_bounds_are_kept_but_never_best():
    a, b, _ = bowl_table(9).values()
    a, b = np.append(0.5 + a / 2, [0.3, 0.1, 1.2]), np.append(b, [0.6, 0.2, 0.9])
    found = ask({"a": a, "b": b, "f": bowl(a, b)}, bounds={"a": (0.5, 1), "b": (0, 1)}, n=3)
    assert said(found, "Outside the bounds") == said(found, ": 3 rows") == said(found, "12 with results") == 1
    assert said(found, f"Best so far: f = {bowl(a, b)[:9].min():.15g} ") == 1
    assert (points(found)[:, 0] >= 0.5).all()


def test_the_best_row_is_a_feasible_one():
    table = {"a": [0.1, 0.4, 0.6, 0.9], "f": [-9, 3, 2, np.nan], "g": [0.2, -1, 0, -1]}
    found = ask(table, limits="g <= 0")
    assert [note for note in found.notes if note.startswith("Best so far: f = 2 ") and "a = 0.6" in note]


def test_maximizing_is_minimizing_the_negation():
    table = bowl_table(15)
    up, down = ask(table | {"f": 5 - table["f"]}, maximize="f"), ask(table | {"f": table["f"] - 5})
    assert points(up).tolist() == points(down).tolist()
    assert up.rows[0]["predicted f"] == -down.rows[0]["predicted f"] == pytest.approx(5, abs=0.1)


def test_thirty_rows_need_no_fresh_design():
    found = ask(bowl_table(30), n=5)
    assert bowl(*points(found).T).min() < 1e-3
    assert found.q2["f"] > 0.99
    assert found.q2_range["f"][0] < found.q2["f"] < found.q2_range["f"][1]
    assert not said(found, "Warning")


def test_noise_alone_gets_a_warning():
    found = ask({"a": A, "b": B, "f": np.random.default_rng(0).random(24)})
    assert said(found, "Warning: the model of f knows little") == 1


def test_a_row_with_no_result_is_pending_and_not_a_zero():
    table = bowl_table(12) | {"f": bowl_table(12)["f"] + 10}
    first = ask(table, seed=1).rows[0]
    waiting = {name: [*values, first.get(name)] for name, values in table.items()}
    found = ask(waiting, seed=1)
    assert points(found)[0].tolist() != [first["a"], first["b"]]
    assert found.rows[0]["predicted f"] > 9.5
    assert said(found, "1 with no result yet") == 1


def test_limits_and_constraints_hold():
    table = {"Flow rate": A, "b (mm)": B, "f": F, "load": A + B}
    found = ask(table, limits="0.2 <= LOAD <= 0.7", constraints="flow_rate + 2*b <= 1.1", n=3)
    x = points(found, ["Flow rate", "b (mm)"])
    assert (x[:, 0] + 2 * x[:, 1] <= 1.1).all()
    assert 0.2 <= x[0].sum() <= 0.71
    assert found.rows[0]["predicted load"] == pytest.approx(x[0].sum(), abs=0.01)


def test_two_goals_give_trade_offs():
    found = ask({"a": A, "b": B, "f": F, "g": -bowl(A - 0.4, B)}, minimize="f", maximize="g", n=2)
    a, b = points(found)[0]
    assert 0.25 < a < 0.75 and abs(b - 0.6) < 0.1


@pytest.mark.parametrize(("total", "digits"), [(1, 2), (100, 0)])
def test_a_mixture_is_found_and_kept(total, digits):
    shares = (np.random.default_rng(0).dirichlet([1, 1, 1], 20) * total).round(digits)
    table = {"p": shares[:, 0], "T": 20 + 5 * A[:20], "q": shares[:, 1], "r": shares[:, 2]}
    found = ask(table | {"f": bowl(*shares[:, :2].T / total)}, n=4)
    x = points(found, "pqr")
    assert x.sum(axis=1) == pytest.approx(total, rel=1e-12)
    assert x.round(4).tolist() == x.tolist()
    assert not said(found, "Outside")


def test_suggestions_are_rounded_like_the_table():
    a, b = (100 * A).round(1), B.round(4)
    x = points(ask({"a": a, "b": b, "f": bowl(a / 100, b)}, n=2))
    assert (x[:, 0].round(1).tolist(), x[:, 1].round(4).tolist()) == (x[:, 0].tolist(), x[:, 1].tolist())


def test_picking_among_the_rows_with_no_result():
    table = bowl_table(40)
    blank = np.arange(40) >= 20
    found = ask(table | {"f": np.where(blank, np.nan, table["f"])}, pick=True, n=3)
    offered = np.column_stack([table["a"], table["b"]])[blank].tolist()
    places = [offered.index(point) for point in points(found).tolist()]
    assert len(set(places)) == 3
    assert table["f"][blank].argmin() in places


def test_any_listed_row_can_be_picked_whatever_its_digits():
    table = {"a": [0, 0.5, 0.196547731, 1, 0.25], "b": [1, 2, 6.25, 9, 4], "f": [None] * 5}
    assert sorted(points(ask(table, pick=True, n=5)).tolist()) == sorted(
        map(list, zip(table["a"], table["b"], strict=True))
    )


def test_where_keeps_one_campaign():
    table = {"Site": ["north", "south"] * 12, "a": A, "b": B, "f": F}
    found = ask(table, where={"site": "North"})
    assert said(found, "12 with results") == 1
    assert found.rows[0].get("Site", "north") == "north"


def test_a_header_and_bounds_give_a_first_design():
    found = ask({"a": [], "Metal": [], "f": []}, bounds={"a": "0:1", "Metal": "Pd,Ni"}, n=6)
    assert len({row["a"] for row in found.rows}) == 6
    assert str(found).splitlines()[1].endswith(",,")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"minimize": "ff"}, "no column 'ff'; did you mean 'f'"),
        ({"minimize": ()}, "--maximize COLUMN"),
        ({"minimize": "f", "maximize": "f"}, "two different goals"),
        ({"inputs": "a,f"}, "both an input and an output"),
        ({"ignore": "a,b"}, "has no input"),
        ({"bounds": {"a": "1:0"}}, r"'a'.*above high"),
        ({"bounds": {"a": "0,5:1,5"}}, "decimal points"),
        ({"bounds": {"a": "0-1"}}, "LOW:HIGH"),
        ({"limits": "b is small"}, "Cannot read the limit"),
        ({"constraints": "a + c <= 1"}, "'c' is not a variable"),
        ({"pick": True}, "nothing to pick from"),
        ({"n": 0}, "n must be"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        ask(bowl_table(8), **options)


def test_a_used_up_grid_says_what_to_do():
    with pytest.raises(ValueError, match=r"no new run to suggest.*--bounds"):
        ask({"a": [2, 2, 3, 3], "b": [5, 6, 5, 6], "f": [1, 2, 3, 5]})


def test_a_penalty_is_named_and_kept_out_of_the_model():
    found = ask({"a": A, "b": B, "f": np.where(np.arange(24) == 5, 1e20, F)})
    assert said(found, "far worse than all others: row 6") == 1
    assert found.q2["f"] > 0.9


def test_a_used_up_grid_still_has_a_report(tmp_path):
    assert not ask({"a": [2, 2, 3, 3], "b": [5, 6, 5, 6], "f": [1, 2, 3, 5]}, report=tmp_path / "a.html").rows
    assert "every allowed combination" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_noisy_labels_that_have_all_been_run_are_repeated():
    found = ask({"Paint": list("ABCABCABC"), "f": [1, 5, 9, 2, 6, 8, 1.5, 4, 9.5]})
    assert (found.rows[0]["Paint"], found.reasons) == ("A", ["repeat"])


def test_the_command_prints_plain_csv_and_leaves_the_file_alone(tmp_path):
    path = tmp_path / "runs.csv"
    pd.DataFrame({"=a": A, "Kind": ["=1+1", "<script>"] * 12, "f": F}).to_csv(path, sep=";", decimal=",")
    before = path.read_bytes()
    done = invoke("suggest", path, "--minimize", "F", "--yes", "-n", "3", "--bounds", "=a=0:1")
    header, *rows = csv.reader(io.StringIO(done.stdout))
    assert header == ["'=a", "Kind", "predicted f", "predicted f sd"]
    assert len(rows) == 3
    assert all(0 <= float(row[0]) <= 1 and row[1] in ("'=1+1", "<script>") for row in rows)
    assert "number from 0 to 1 in steps of 0.001" in done.stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize(("goal", "sign"), [([], 1), (["--maximize"], -1), (["--maximize", "Y"], -1)])
def test_matrices_from_the_command_line(tmp_path, goal, sign):
    np.savez(tmp_path / "data.npz", S=np.column_stack([A, B]), Y=sign * F)
    done = invoke("suggest", tmp_path / "data.npz", "--x", "S", "--y", "Y", *goal)
    (row,) = csv.DictReader(io.StringIO(done.stdout))
    assert bowl(float(row["x1"]), float(row["x2"])) < 1e-3


def test_an_error_is_one_line(tmp_path):
    done = invoke("suggest", tmp_path / "none.csv", "--maximize", "y")
    assert (done.exit_code, done.stderr) == (1, f"Error: There is no file {tmp_path / 'none.csv'}\n")


def test_help_loads_no_numerical_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ego_py", "--help"], capture_output=True, text=True
    )
    assert "suggest" in run.stdout
    assert "numpy" not in run.stderr


def test_rows_that_are_half_typed_change_no_column():
    table = {"Run": range(26), "a": [*A, 0.5, 0.6], "b": [*B, None, None], "f": [*F, None, None]}
    found = ask(table)
    assert list(found.variables) == ["a", "b"]
    assert said(found, "Skipped rows 25, 26") == 1


def test_a_rule_on_the_parts_keeps_the_mixture_and_one_on_their_sum_replaces_it():
    p, q, r = np.random.default_rng(0).dirichlet([1, 1, 1], 20).T
    table = {"p": p, "q": q, "r": r, "f": bowl(p, q)}
    assert points(ask(table, constraints="p + 2*q + 3*r <= 2"), "pqr").sum() == pytest.approx(1)
    assert points(ask(table, constraints="p + q + r <= 0.8"), "pqr").sum() <= 0.8


def test_a_suggestion_at_the_edge_of_the_table_is_pointed_out():
    assert said(ask({"a": A + 1, "b": B, "f": bowl(A + 1, B)}), "At the edge of the table's range: a.") == 1


def test_shares_of_the_product_are_not_a_mixture_of_inputs():
    share = 100 * A * B
    assert list(ask({"a": A, "b": B, "f": F, "cis": share, "trans": 100 - share}).variables) == ["a", "b"]


def test_many_noisy_repeats_do_not_pass_for_lucky_designs():
    a, b = np.tile(A, 20), np.tile(B, 20)
    found = ask({"a": a, "b": b, "f": bowl(a, b) + np.random.default_rng(0).normal(0, 0.1, 480)})
    assert said(found, "The results are noisy") == 1
    assert found.rows[0]["predicted f"] == pytest.approx(bowl(*points(found)[0]), abs=0.06)
