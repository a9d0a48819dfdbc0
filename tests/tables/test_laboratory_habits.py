"""Tables as laboratories keep them, and what happens to them from one round to the next."""

import datetime
import re
import shlex

import openpyxl
import pytest

from ego_py import read_runs, suggest
from ego_py.tables.layout import read_table
from ego_py.tables.proposal import UnconfirmedRoles
from tests.tables.workbooks import workbook

GOAL = {"maximize": "Adhesion", "quiet": True}
OPTIONS = {**GOAL, "inputs": "Oven,Minutes"}


def said(found, text):
    return [note for note in found.notes if text in note]


@pytest.mark.parametrize(
    ("head", "goal", "names"),
    [
        ("Run,Factors,,y\n,a,b,", "y", ["Run", "a", "b", "y"]),
        ("Run,Factors,,y\nno.,a,b,%", "y", ["Run (no.)", "a", "b", "y (%)"]),
        ("Run,a,Results,\n,,x,y", "y", ["Run", "a", "x", "y"]),
        ("Run,a,y,\n,,1,2", "y 1", ["Run", "a", "y 1", "y 2"]),
        ("x,,y,\nmean,sd,mean,sd", "y mean", ["x mean", "x sd", "y mean", "y sd"]),
        ("Settings,,Results,\na,b,x,y", "y", ["a", "b", "x", "y"]),
        ("a,b,x,y\nmm,mm,,kg", "y", ["a", "b", "x", "y"]),
    ],
)
def test_a_header_of_two_rows(head, goal, names, tmp_path):
    (path := tmp_path / "runs.csv").write_text(f"{head}\n1,5,6,7\n2,8,9,3\n")
    table = read_table(path, [goal])
    assert (table.names, table.row_numbers) == (names, [3, 4])


def test_a_first_run_with_something_beside_it_is_no_part_of_the_header(tmp_path):
    (path := tmp_path / "runs.csv").write_text("a,b,y,\n1,5,6,mean\n2,8,9,7.5\n")
    assert read_table(path, ["y"])["y"].cells == ["6", "9"]


def test_runs_that_cannot_beat_the_best_are_not_passed_off_as_promising():
    x = list(range(0, 101, 10))
    found = suggest({"x": x, "y": [2 * value for value in x]}, maximize="y", n=2, quiet=True)
    assert said(found, "Almost no chance of beating the best is left for 2 of the 2 next runs")


def test_merged_cells_count_in_each_of_their_rows(tmp_path):
    rows = [["Settings", None, "y"], ["a", "b"], [1, 5, 7], [None, None, 9], [2, 6, 3]]
    path = workbook(tmp_path / "runs.xlsx", rows, merged=["A1:B1", "C1:C2", "A3:A4", "B3:B4"])
    runs = read_runs(path, {"a": (0, 9), "b": (0, 9)}, "y")
    assert [point["a"] for point in runs.x] == [1, 1, 2] and runs.y.tolist() == [[7], [9], [3]]


def test_a_result_without_inputs_among_the_runs_gets_a_warning(tmp_path):
    (path := tmp_path / "runs.csv").write_text("a,b,y\n1,5,7\n,,9\n2,6,3\n")
    assert read_runs(path, {"a": (0, 9), "b": (0, 9)}, "y").notes[0].startswith("Warning: Skipped row 3")


def test_what_modde_excludes_is_left_out_and_jmp_has_a_dot_for_no_result(coating):
    table = {"Incl/Excl": ["Excl"] + ["Incl"] * 9, **coating, "Adhesion": [99, "•", *coating["Adhesion"][2:]]}
    found = suggest(table, **GOAL)
    assert list(found.variables) == ["Oven", "Minutes"]
    assert said(found, "8 with results, 1 with no result") and not said(found, "Adhesion = 99")


def test_a_minitab_sheet_with_its_result_first_and_columns_for_interactions():
    a, b = [-1, 1, -1, 1] * 2, [-1, -1, 1, 1] * 2
    table = {
        "CP": [1] * 8,
        "Rig": [2] * 8,
        "y": [3, 5, 4, 9, 2, 6, 5, 8],
        "A": a,
        "B": b,
        "AB": [1, -1, -1, 1] * 2,
    }
    assert list(suggest(table, maximize="y", yes=True, quiet=True).variables) == ["Rig", "A", "B"]


@pytest.mark.parametrize(
    "column",
    [
        [44.9, 45.6, 58.9, 80.2, 72.4, 73.5, 70.4, 79.3, 61.0, 75.3],
        [datetime.time(0, minutes) for minutes in (5, 10, 15, 20, 25) * 2],
    ],
)
def test_a_measurement_or_a_duration_before_the_settings_is_in_doubt(column, coating):
    with pytest.raises(UnconfirmedRoles, match=r"Extra +[a-z ]+\?"):
        suggest({"Extra": column, **coating}, **GOAL)


def test_the_range_of_a_result_is_in_doubt(coating):
    with pytest.raises(UnconfirmedRoles, match=r"Range +input\?"):
        suggest({"Range": [0.4, 0.5] * 5, **coating}, **GOAL)


def test_a_mark_of_failure_is_found_before_the_result_and_holds_in_other_spellings(coating):
    haze = [0, 0, 8.9, 5.4, 1.7, 4.6, 3.1, 2.2, 7.6, 2.1]
    table = {"Oven": coating["Oven"], "Cured": ["no"] * 2 + ["yes"] * 8, "Haze": haze}
    assert said(suggest(table, minimize="Haze", yes=True, quiet=True), "Best so far: Haze = 1.7")
    table["Cured"][1:3] = "N", "partly"
    found = suggest(table, minimize="Haze", inputs="Oven", failed={"Cured": "no"}, quiet=True)
    assert said(found, "Best so far: Haze = 1.7") and said(found, "Warning: Cured says 'partly'")


def test_dates_are_not_continued_and_a_lot_keeps_its_zero(coating, tmp_path):
    days = [datetime.date(2026, 3, day) for day in range(1, 11)]
    table = {"Date": days, "Lot": [f"0{100 + i}" for i in range(10)], **coating}
    suggest(table, out=tmp_path / "next.xlsx", **OPTIONS)
    assert list(openpyxl.load_workbook(tmp_path / "next.xlsx").active.values)[1][:2] == (None, "0110")


def test_a_typed_result_is_kept_even_if_another_row_has_that_value(coating, save, tmp_path):
    path, out = save(coating), tmp_path / "next.csv"
    suggest(path, out=out, **OPTIONS)
    row = out.read_text(encoding="utf-8-sig").split()[1] + str(coating["Adhesion"][4])
    out.write_text(f"Oven,Minutes,Adhesion\n{row}\n")
    with pytest.raises(FileExistsError):
        suggest(path, out=out, **OPTIONS)
    path.write_text(f"{path.read_text()}{row}\n")
    suggest(path, out=out, **OPTIONS)


def test_the_workbook_that_a_csv_was_saved_from_is_not_replaced(coating, save, tmp_path):
    master = workbook(tmp_path / "runs.xlsx", [list(coating), *zip(*coating.values(), strict=True)])
    with pytest.raises(FileExistsError):
        suggest(save(coating), out=master, **OPTIONS)


def test_the_options_that_warnings_give_admit_later_rows(coating, save, ego):
    path = save({"Metal": ["Pd", "Ni"] * 5, **coating})
    ego("suggest", path, "--maximize", "Adhesion", "--yes")
    path.write_text(path.read_text() + "Pd,200,20,70\nPt,170,20,80\n")
    options = re.findall(r'--bounds ".*?"', ego("suggest", path).stderr)
    assert options == ['--bounds "Metal=Ni,Pd,Pt"', '--bounds "Oven=150:200:1"']
    notes = ego("suggest", path, *shlex.split(" ".join(options))).stderr
    assert "Best so far: Adhesion = 80" in notes and "Outside" not in notes


def test_a_renamed_goal_is_traced_to_the_saved_set_up(coating, save, ego):
    ego("suggest", save(coating), "--maximize", "Adhesion", "--yes")
    coating["Peel"] = coating.pop("Adhesion")
    assert "give the goal again" in ego("suggest", save(coating), succeeds=False).stderr
    assert "predicted Peel" in ego("suggest", "runs.csv", "--maximize", "Peel", "--yes").stdout


def test_a_row_in_which_a_derived_column_does_not_follow_gets_a_warning(coating):
    rest = [100 - minutes for minutes in coating["Minutes"][:-1]] + [50]
    found = suggest(coating | {"Rest": rest}, derived={"Rest": "100 - Minutes"}, **OPTIONS)
    assert said(found, "Warning: Rest is not 100 - Minutes in row 10.")


def test_the_best_run_comes_with_what_speaks_against_it(coating):
    found = suggest(coating | {"Pores": [1, 2, 3] + [None] * 7}, limits="Pores<=5", **OPTIONS)
    assert said(found, "but Pores is not measured there")
    found = suggest(coating, inputs="Oven", conditions={"Minutes": 10}, **GOAL)
    (note,) = said(found, "made under other conditions")
    assert float(re.search(r"about (\d+(\.\d+)?)", note)[1]) == pytest.approx(50, abs=2)


def test_only_runs_that_may_be_the_best_are_repeated():
    y = [-0.77, -0.74, 0.19, -0.01, -0.65, -0.7, 0.11, -0.04]
    found = suggest({"a": [1, 1, 0, 0] * 2, "b": [1, 0] * 4, "y": y}, maximize="y", n=3, quiet=True)
    assert [row["a"] for row in found.rows] == [0, 0, 0]


def test_a_model_that_knows_little_promises_no_improvement(coating):
    found = suggest(coating | {"Adhesion": [5, 1, 2, 6, 1, 6, 5, 1, 2, 5]}, n=3, **OPTIONS)
    assert said(found, "knows little") and "improve" not in found.reasons


def test_an_effect_in_the_report_is_from_the_worst_setting_to_the_best(coating, tmp_path):
    suggest(coating, report=(page := tmp_path / "page.html"), **OPTIONS)
    size = re.search(r'<td>Oven</td><td class="bar">.*?<td>([\d.]+)', page.read_text(encoding="utf-8"))[1]
    assert float(size) == pytest.approx(0.02 * 26**2, abs=1.5)


def test_a_result_that_may_be_worse_than_it_reads_is_not_the_best():
    table = {"Oven": [150, 160, 170, 180], "Minutes": [5, 20, 10, 15], "Adhesion": [61, 70, 65, ">100"]}
    assert suggest(table, **OPTIONS).advice.result.fun == 100
    with pytest.raises(ValueError, match="'<100' would be the best"):
        suggest(table | {"Adhesion": [61, 70, 65, "<100"]}, **OPTIONS)
