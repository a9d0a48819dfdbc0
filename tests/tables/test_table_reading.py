"""Files as people save them give the numbers of a clean one, or a message that names the cause."""

import datetime

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io

from ego_py import Choice, read_runs
from ego_py.tables import sheets
from tests.tables.workbooks import workbook

BOUNDS = {"Flow rate": (0, 5000), "Metal": Choice(["Ni", "Pd"])}
CLEAN = "Flow rate,Metal,Yield\n1200.5,Pd,-2.5\n0.25,Ni,31\n3000,Pd,\n"


def saved(tmp_path, text, encoding="utf-8", name="runs.csv"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


def assert_clean(source, **reading):
    runs = read_runs(source, BOUNDS, "Yield", **reading)
    assert runs.x == [{"Flow rate": 1200.5, "Metal": "Pd"}, {"Flow rate": 0.25, "Metal": "Ni"}]
    assert runs.y.tolist() == [[-2.5], [31]]
    assert (runs.pending, runs.failed) == ([{"Flow rate": 3000, "Metal": "Pd"}], [])


FORMS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaced": CLEAN.replace(",", ", "),
    "aligned": '# "Flow rate" Metal Yield\n 1200.5   Pd  -2.5\n   0.25   Ni  31\n   3000   Pd\n',
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": "Flow rate;Metal;Yield\n1.200,5;Pd;-2,5\n0,25;Ni;31\n3.000;Pd;\n",
    "thousands commas": 'Flow rate,Metal,Yield\n"1,200.5",Pd,-2.5\n0.25,Ni,31\n"3,000",Pd,\n',
    "thousands spaces": "Flow rate;Metal;Yield\n1\u00a0200,5;Pd;−2,5\n0,25;Ni;31\n3\u00a0000;Pd;\n",
    "fortran": CLEAN.replace("1200.5", "1.2005D+03"),
    "units in cells": "Flow rate,Metal,Yield\n1200.5 mL/h,Pd,-2.5%\n0.25 mL/h,Ni,31%\n3000 mL/h,Pd,\n",
    "names": CLEAN.replace("Flow rate,Metal,Yield", "FLOW_RATE (mL/h), metal ,yield [%]"),
    "labels": CLEAN.replace("Pd", "pd.", 1),
    "title": "Yield\nExported,2024-03-01\n\n" + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
    "units row": CLEAN.replace("Yield\n", "Yield\nmL/h,,%\n"),
    "group row": "Inputs,Inputs,Yield\n" + CLEAN,
    "header again": CLEAN.replace("3000", "Flow rate,Metal,Yield\n3000"),
    "empty rows": CLEAN.replace("\n", ",\n,,,\n  \n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "summary": "Run,Flow rate,Metal,Yield\n1,1200.5,Pd,-2.5\n2,0.25,Ni,31\n3,3000,Pd,\nMean,1400,Pd,14\n",
    "legend": CLEAN + "\nFactor,Low,High\nFlow,0,5000\n",
    "legend with no gap": CLEAN + "Flow rate,0,5000\n",
    "comsol": "% Model,demo.mph\n% Table,Table 1\n% " + CLEAN,
    "workbench": "# \n# ,P1 - Flow rate [l/h],P2 - Metal,P7 - Yield\n# \nName,P1,P2,P7\n"
    "DP 0,1200.5,Pd,-2.5\nDP 1,0.25,Ni,31\nDP 2,3000,Pd,\n",
    "footer": CLEAN + "\n,,14.25\n,Best:,31\n",
    "a column for each run": "Flow rate,1200.5,0.25,3000\nMetal,Pd,Ni,Pd\nYield,-2.5,31,\n",
    "numbered ahead": "Run,Flow rate,Metal,Yield\n1,1200.5,Pd,-2.5\n2,0.25,Ni,31\n3,3000,Pd,\n4,,,\n",
    **{word: CLEAN.replace("Pd,\n", f"Pd,{word}\n") for word in ("NaN", "n/a", "-", "TBD", "#DIV/0!")},
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_text(tmp_path, form):
    assert_clean(saved(tmp_path, FORMS[form]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    path = saved(tmp_path, "Température (°C);Größe\n20;1,5\n30;2,5\n", encoding)
    assert read_runs(path, {"température": (0, 99)}, "Größe").y.tolist() == [[1.5], [2.5]]


def test_shuffled_columns_with_a_byte_order_mark_and_notes(tmp_path):
    text = 'x2,notes,f,angle,x10,width\r\n4,"a, b",9,2,3,1\r\n8,,7,6,7,5\r\n'
    bounds = dict.fromkeys(["width", "angle", "x10", "x2"], (0, 9))
    runs = read_runs(saved(tmp_path, text, "utf-8-sig"), bounds, "f")
    assert list(runs.x[0].items()) == [("width", 1), ("angle", 2), ("x10", 3), ("x2", 4)]


def test_names_that_differ_in_case_alone_are_two_columns(tmp_path):
    runs = read_runs(saved(tmp_path, "t,T,y\n1,300,5\n"), {"T": (0, 999), "t": (0, 9)}, "y")
    assert runs.x == [{"T": 300, "t": 1}]


def test_failures_are_neither_results_nor_pending(tmp_path):
    text = "x,y,status\n1,failed,\n2,inf,\n3,7,Failed\n4,8,ok\n5,9,withdrawn\n"
    runs = read_runs(saved(tmp_path, text), {"x": (0, 9)}, "y")
    assert ([p["x"] for p in runs.failed], runs.x, runs.pending) == ([1, 2, 3], [{"x": 4}], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.25", "about 3"), r"row 3, column 'Flow rate': 'about 3' is not a number"),
        (CLEAN.replace("0.25", "10²"), r"row 3, column 'Flow rate': '10²' is not a number"),
        (CLEAN.replace("0.25", ""), r"row 3, column 'Flow rate': the cell is empty"),
        (CLEAN.replace("0.25", "<5"), r"row 3, column 'Flow rate': '<5' is not a number"),
        (CLEAN.replace("31", "31%"), r"column 'Yield': .* differs from the other cells"),
        (CLEAN.replace("0.25", "0,25"), r"row 3: 4 cells under a header of 3"),
        (CLEAN.replace("Flow rate", "Flowrat"), r"no column 'Flow rate'; did you mean 'Flowrat'"),
        (CLEAN.replace("Metal", "Yield"), r"several columns that match 'Yield'"),
        (CLEAN.replace("Ni", '"Ni'), r"row 3: a quote"),
        ("Flow rate;Metal;Yield\n1.200;Pd;3\n", r"row 2, .* may be 1.2 or 1200; say which with --decimal"),
        ("Flow rate\tMetal\tYield\n1,200\tPd\t3\n", r"may be 1200 or 1.2"),
        ("", "is empty"),
    ],
)
def test_refusals_name_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_runs(saved(tmp_path, text), BOUNDS, "Yield")


@pytest.mark.parametrize(("mark", "value"), [(".", 1.2), (",", 1200)])
def test_the_decimal_mark_can_be_given(tmp_path, mark, value):
    path = saved(tmp_path, "x;y\n1.200;3\n")
    assert read_runs(path, {"x": (0, 9999)}, "y", decimal=mark).x == [{"x": value}]


def test_too_many_rows_are_refused(tmp_path):
    with pytest.raises(ValueError, match="past the limit"):
        read_runs(saved(tmp_path, "x,y\n" + "1,2\n" * sheets.MAX_ROWS), {"x": (0, 9)}, "y")


ROWS = [["Flow rate", "Metal", "Yield"], [1200.5, "Pd", -2.5], ["0,25", "Ni", 31], [3000, "Pd", None]]


def test_the_sheet_with_the_columns_is_found(tmp_path):
    offset = [[], *([None, *row, datetime.date(2024, 3, 1)] for row in ROWS)]
    assert_clean(
        workbook(tmp_path / "runs.xlsx", offset, before={"About": [["Yield"], ["of the March runs"]]})
    )


def test_two_sheets_with_the_columns_need_a_choice(tmp_path):
    path = workbook(tmp_path / "runs.xlsx", ROWS, before={"Old": ROWS[:2]})
    with pytest.raises(ValueError, match="'Old', 'Runs' all have"):
        read_runs(path, BOUNDS, "Yield")
    assert_clean(path, sheet="runs")


@pytest.mark.parametrize("name", ["runs.xlsx", "runs.mat", "runs.npy"])
def test_damaged_files_are_refused(tmp_path, name):
    with pytest.raises(ValueError, match=f"{name} cannot be read"):
        read_runs(saved(tmp_path, CLEAN, name=name), BOUNDS, "Yield")


def test_data_frames_and_plain_data(tmp_path):
    frame = pd.read_csv(saved(tmp_path, CLEAN))
    for source in (frame, frame.convert_dtypes(), frame.to_dict("list"), frame.to_dict("records")):
        assert_clean(source)


def test_a_mat_file_with_a_vector_for_each_column(tmp_path):
    columns = {"Flow_rate": [1200.5, 0.25, 3000], "Yield": [-2.5, 31, np.nan], "seed": 4}
    scipy.io.savemat(tmp_path / "runs.mat", columns | {"Metal": np.array(["Pd", "Ni", "Pd"], dtype=object)})
    assert_clean(tmp_path / "runs.mat")


def test_matrices_in_every_format(tmp_path):
    from ego_py.tables.matrices import read_matrices

    x, y = np.random.default_rng(0).random((3, 3)), np.array([[1.0], [2.0], [3.0]])
    scipy.io.savemat(tmp_path / "v5.mat", {"data": {"S": x, "Y": y}})
    # Version 7.3 is HDF5 behind a header, with every matrix transposed.
    with h5py.File(tmp_path / "v73.mat", "w", userblock_size=512) as file:
        for name, matrix in {"S": x, "Y": y}.items():
            file.create_dataset(name, data=matrix.T).attrs["MATLAB_class"] = np.bytes_("double")
    with (tmp_path / "v73.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", y.ravel())
    np.savez(tmp_path / "both.npz", S=x, Y=y.T)
    for choice in [
        (tmp_path / "v5.mat", "data.S", "data.Y"),
        (tmp_path / "v73.mat", "S", "Y"),
        (tmp_path / "both.npz", "S", "Y"),
        (tmp_path / "x.npy", None, tmp_path / "y.npy"),
        (None, str(tmp_path / "x.npy"), str(tmp_path / "y.npy")),
        (None, x, y),
    ]:
        sheet, *names = read_matrices(*choice)
        assert names == [["x1", "x2", "x3"], ["y"]]
        assert list(sheet.rows.values())[1:] == np.hstack([x, y]).tolist()


def test_a_result_that_fails_its_specification_is_still_a_result(tmp_path):
    runs = read_runs(saved(tmp_path, "x,y,Status\n1,7,Pass\n2,3,Fail\n3,,Fail\n"), {"x": (0, 9)}, "y")
    assert (runs.y.tolist(), runs.failed) == ([[7], [3]], [{"x": 3}])
