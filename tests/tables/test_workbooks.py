"""Workbooks with formulas and percent cells: reading them, the next runs in their layout, and the report."""

import re
import zipfile
from contextlib import nullcontext
from html import unescape

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font

from ego_py import read_runs, suggest
from tests.tables.workbooks import workbook

BOUNDS = {"Oven": (0, 200)}
OPTIONS = {"maximize": "Yield", "inputs": "Oven,Ethanol", "n": 2, "quiet": True}


@pytest.fixture
def extraction(coating, tmp_path):
    """Ten runs, one that failed and one under way. Yield is a formula, and shown in percent."""
    rows = [["Run", "Oven", "Ethanol", "Product g", "Yield", "Notes"]]
    runs = [*zip(*coating.values(), strict=True), (151, 11, "failed"), (188, 12, None)]
    stored = {}
    for i, (oven, ethanol, product) in enumerate(runs, 2):
        rows.append([f"E-{i + 5:03}", oven, ethanol / 100, product, f"=D{i}/100", "<b>burnt</b>" * (i == 12)])
        stored[f"E{i}"] = round(product / 100, 3) if isinstance(product, float) else 0
    return workbook(tmp_path / "runs.xlsx", rows, {"C": "0%", "E": "0.0%"}, stored)


def test_a_formula_waits_for_its_cells_and_fails_with_them(tmp_path):
    rows = [["Oven", "a", "b", "Half", "y"], [1, 4, 6], [2, 4, None], [3, None, None], [4, "failed", None]]
    for i, row in enumerate(rows[1:], 2):
        row += [f"=E{i}/2", f"=SUM(B{i}:C{i})"]
    stored = {"D2": 5, "D3": 2, "D4": 0, "D5": 0, "E2": 10, "E3": 4, "E4": 0, "E5": 0}
    runs = read_runs(workbook(tmp_path / "runs.xlsx", rows, stored=stored), BOUNDS, "Half")
    assert (runs.y.tolist(), runs.pending, runs.failed) == ([[5], [2]], [{"Oven": 3}], [{"Oven": 4}])


def test_a_formula_that_allows_for_a_blank_counts(tmp_path):
    rows = [["Oven", "first", "second", "y"], [1, 4, None, '=IF(C2="",B2,C2)']]
    assert read_runs(workbook(tmp_path / "runs.xlsx", rows, stored={"D2": 4}), BOUNDS, "y").y.tolist() == [
        [4]
    ]


def test_a_formula_may_use_a_label_that_sounds_like_a_blank(tmp_path):
    rows = [["Oven", "Additive", "y"], [1, "None", '=IF(B2="None",3,5)']]
    assert read_runs(workbook(tmp_path / "runs.xlsx", rows, stored={"C2": 3}), BOUNDS, "y").y.tolist() == [
        [3]
    ]


@pytest.mark.parametrize("stored", [{}, {"C2": 0}])
def test_formulas_that_were_never_worked_out_are_refused(stored, tmp_path):
    path = workbook(tmp_path / "runs.xlsx", [["Oven", "a", "y"], [1, 4, "=B2/2"]], stored=stored)
    with pytest.raises(ValueError, match=r"row 2, column 'y'.*Open the file in Excel"):
        read_runs(path, BOUNDS, "y")


def test_percent_cells_are_in_percent_with_every_digit(tmp_path):
    rows = [["Oven", "y", "z"], [0.07, 0.123456, 5]]
    runs = read_runs(
        workbook(tmp_path / "a.xlsx", rows, {"A": "0%", "B": "0.0%", "C": '0"%"'}), BOUNDS, ["y", "z"]
    )
    assert (runs.x, runs.y.tolist()) == ([{"Oven": 7}], [[12.3456, 5]])


@pytest.mark.parametrize(
    ("style", "text"),
    [
        ("line", "7%"),
        ("Rejected", "7%"),
        ("heir", "7%"),
        ("clear", '<text:span text:style-name="part">7%</text:span>'),
    ],
)
def test_percent_and_struck_cells_of_an_ods_file(style, text, tmp_path):
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"'
        for n in ("office", "table", "text", "style")
    )
    head = "".join(
        f'<table:table-cell office:value-type="string"><text:p>{n}</text:p></table:table-cell>'
        for n in ("Oven", "y")
    )
    percent = 'office:value-type="percentage" office:value="0.07"'
    cells = f'<table:table-cell table:number-columns-repeated="2" table:style-name="clear" {percent}/>'
    struck = cells.replace("clear", style).replace("/>", f"><text:p>{text}</text:p></table:table-cell>")
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in (head, cells, struck))
    line = '<style:text-properties style:text-line-through-style="solid"/>'
    parent = 'style:parent-style-name="Rejected"'
    styles = (
        f'<style:style style:name="line">{line}</style:style><style:style style:name="heir" {parent}/>'
        f'<style:style style:name="clear" {parent}>{line.replace("solid", "none")}</style:style>'
        '<style:style style:name="part">'
        '<style:text-properties style:text-line-through-type="single"/></style:style>'
    )
    with zipfile.ZipFile(tmp_path / "runs.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr("styles.xml", f'<style:style {spaces} style:name="Rejected">{line}</style:style>')
        file.writestr(
            "content.xml",
            f'<office:body {spaces}>{styles}<table:table table:name="a">{rows}</table:table></office:body>',
        )
    runs = read_runs(tmp_path / "runs.ods", BOUNDS, "y")
    assert (runs.x, runs.y.tolist()) == ([{"Oven": 7}], [[7]])


def test_a_digit_that_is_struck_through_is_not_read_as_part_of_the_number(tmp_path):
    path = workbook(tmp_path / "runs.xlsx", [["Oven", "y"], [10, 4], [20, 79]])
    with zipfile.ZipFile(path) as file:
        parts = {name: file.read(name).decode() for name in file.namelist()}
    # Excel keeps text among the shared strings, where openpyxl does not write it.
    sheet, types = "xl/worksheets/sheet1.xml", "[Content_Types].xml"
    parts[sheet] = re.sub(r'<c r="B3".*?</c>', '<c r="B3" t="s"><v>0</v></c>', parts[sheet])
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    override = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/>'
    parts[types] = parts[types].replace("</Types>", f"{override}</Types>")
    parts["xl/sharedStrings.xml"] = (
        '<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        "<si><r><rPr><strike/></rPr><t>7</t></r><r><t>9</t></r></si></sst>"
    )
    with zipfile.ZipFile(path, "w") as file:
        for name, text in parts.items():
            file.writestr(name, text)
    with pytest.raises(ValueError, match="row 3, column 'y': '79' is struck through"):
        read_runs(path, BOUNDS, "y")


RUNS = [
    ["Run", "Oven", "Lot", "y", "Notes"],
    [1, 10, "a", 4, "old"],
    [2, 900, "b", 99, "slip"],
    [3, 30, "b", 6],
]


@pytest.mark.parametrize("cells", ["A3:E3", "B3:D3"])
def test_a_row_that_is_struck_through_is_no_run(cells, tmp_path):
    path = workbook(tmp_path / "runs.xlsx", RUNS, struck=[cells, "E2:E2"])
    found = suggest(path, maximize="y", inputs="Oven,Lot", quiet=True)
    assert "Warning: Skipped row 3: struck through." in found.notes
    assert (found.variables["Oven"].high, found.advice.result.fun) == (30, 6)
    across = workbook(tmp_path / "across.xlsx", zip(*RUNS, strict=False), struck=["C1:C4"])
    assert read_runs(across, BOUNDS, "y").y.tolist() == [[4], [6]]


@pytest.mark.parametrize(
    ("cells", "place"),
    [("D3:D3", "3, column 'y'"), ("C3:C3", "3, column 'Lot'"), ("A3:B3", "3, column 'Oven'"), ("A2:E4", "2")],
)
def test_a_line_that_may_only_tick_off_an_entry_is_asked_about(cells, place, tmp_path):
    path = workbook(tmp_path / "runs.xlsx", [*RUNS, [4, 40, "a"]], struck=[cells])
    with pytest.raises(ValueError, match=f"row {place}.* is struck through"):
        suggest(path, maximize="y", inputs="Oven,Lot", quiet=True)


def test_a_struck_digit_is_seen_in_text_that_is_kept_in_its_cell(tmp_path):
    corrected = CellRichText(TextBlock(InlineFont(strike=True), "9"), "7")
    path = workbook(tmp_path / "runs.xlsx", [["Oven", "y"], [10, 4], [20, corrected]])
    with pytest.raises(ValueError, match="row 3, column 'y': '97' is struck through"):
        read_runs(path, BOUNDS, "y")


@pytest.mark.parametrize(
    ("cells", "font", "refused"),
    [("A2:E99", {"strike": True}, True), ("E2:E99", {"strike": True}, False), ("A2:E99", {"b": True}, False)],
)
def test_a_conditional_format_that_may_strike_a_run_is_asked_about(cells, font, refused, tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path / "runs.xlsx", RUNS))
    book.active.conditional_formatting.add(cells, FormulaRule(formula=['$E2="slip"'], font=Font(**font)))
    book.save(path)
    with pytest.raises(ValueError, match="conditional format on A2:E99") if refused else nullcontext():
        assert read_runs(path, BOUNDS, "y").y.tolist() == [[4], [99], [6]]


def test_a_workbook_and_its_csv_give_the_same_runs(extraction, coating, save):
    columns = {
        "Oven": [*coating["Oven"], 151, 188],
        "Ethanol": [f"{value}%" for value in (*coating["Minutes"], 11, 12)],
        "Yield": [*(f"{value}%" for value in coating["Adhesion"]), "failed", ""],
    }
    options = OPTIONS | {"bounds": {"Ethanol": "10:90"}}
    assert suggest(extraction, **options).rows == suggest(save(columns), **options).rows


def test_a_bare_fraction_for_a_percent_column_is_refused(extraction):
    assert (
        suggest(extraction, limits="Yield<=55", **OPTIONS).rows
        == suggest(extraction, limits="Yield<=55%", **OPTIONS).rows
    )
    with pytest.raises(ValueError, match=r"may mean 0.55% or 55%"):
        suggest(extraction, limits="Yield<=0.55", **OPTIONS)
    with pytest.raises(ValueError, match=r"may mean 0.2% or 20%"):
        suggest(extraction, constraints="ethanol >= 0.2", **OPTIONS)
    with pytest.raises(ValueError, match=r"may mean 0.3% or 30%"):
        suggest(extraction, bounds={"Ethanol": "0.1:0.3"}, **OPTIONS)


def test_the_next_runs_continue_the_workbook(extraction, ego):
    before = extraction.read_bytes()
    done = ego("suggest", extraction, "--maximize", "Yield", "-n", 2, "--yes", "--out", "next.xlsx")
    assert "10 with results, 1 failed, 1 with no result" in done.stderr
    sheet = (book := openpyxl.load_workbook("next.xlsx")).active
    expected = [
        (f"E-{i + 17:03}", int(row["Oven"]), int(row["Ethanol"]) / 100, None, f"=D{i}/100", None)
        for i, row in enumerate(done.rows, 2)
    ]
    assert list(sheet.values) == [("Run", "Oven", "Ethanol", "Product g", "Yield", "Notes"), *expected]
    assert (sheet["C2"].number_format, sheet["E2"].number_format) == ("0%", "0.0%")
    assert "next.xlsx" in ego("suggest", extraction).stderr

    sheet["D2"] = 61.25
    book.save("next.xlsx")
    assert "next-2.xlsx" in ego("suggest", extraction).stderr
    assert "--overwrite" in ego("suggest", extraction, "--out", "next.xlsx", succeeds=False).stderr
    assert openpyxl.load_workbook("next.xlsx").active["D2"].value == 61.25
    assert (
        "never changed"
        in ego("suggest", extraction, "--out", extraction, "--overwrite", succeeds=False).stderr
    )
    assert extraction.read_bytes() == before


def test_a_first_design_for_an_empty_workbook_keeps_its_formats_and_formulas(tmp_path):
    rows = [["Run", "Ethanol", "Product", "Yield"], [None, None, None, '=IF(C2="","",C2/2)']]
    path = workbook(tmp_path / "runs.xlsx", rows, {"B": "0%"})
    options = {"maximize": "Yield", "bounds": {"Ethanol": "10:90"}, "yes": True, "quiet": True}
    found = suggest(path, n=3, out=tmp_path / "next.xlsx", **options)
    last = list(openpyxl.load_workbook(tmp_path / "next.xlsx").active.values)[-1]
    assert last == (3, found.rows[2]["Ethanol"] / 100, None, '=IF(C4="","",C4/2)')


def test_the_next_runs_keep_the_separator_and_text_stays_text(tmp_path):
    (path := tmp_path / "runs.csv").write_text(
        "Nr;Dosis;Art;y\n;mg;;%\n1;0,5;=A1;3\n2;2,5;=A1;4\n3;1,5;=A1;9\n4;;;\n"
    )
    for name in ("next.csv", "next.xlsx"):
        (row,) = suggest(path, maximize="y", inputs="Dosis,Art", out=tmp_path / name, quiet=True).rows
    dose = f"{row['Dosis']:g}".replace(".", ",")
    assert (
        tmp_path / "next.csv"
    ).read_bytes().decode() == f"\ufeffNr;Dosis;Art;y\r\n;mg;;%\r\n4;{dose};'=A1;\r\n"
    cell = openpyxl.load_workbook(tmp_path / "next.xlsx").active["C3"]
    assert (cell.value, cell.data_type) == ("=A1", "s")


def test_the_report_answers_a_managers_questions_in_the_users_terms(extraction, ego):
    ego("report", extraction, "--maximize", "Yield", succeeds=False)
    ego("report", extraction, "--maximize", "Yield", "--inputs", "Oven,Ethanol", "-n", 2)
    page = extraction.with_suffix(".html").read_text(encoding="utf-8")
    text = unescape(" ".join(re.sub(r"<style>.*</style>|<[^>]*>", " ", page, flags=re.DOTALL).split()))
    headings = re.findall("<h2>(.*?)</h2>", page)
    assert headings[:4] == [
        "The best settings so far",
        "How sure is that?",
        "What matters?",
        "Are more runs worth it?",
    ]
    assert "E-011 170 20% 58.7% How sure" in text
    assert "Oven has the largest effect" in text
    assert "E-017 151 11% failed <b>burnt</b>" in text and "<b>burnt" not in page
    first = ego("suggest", extraction).rows[0]
    assert re.search(rf"E-019 {first['Oven']} {first['Ethanol']}% [^E]*improve", text)
    assert not re.search(r"(?i)kriging|surrogate|posterior|acquisition|variance|Q²|hypervolume|\bsd\b", text)


@pytest.mark.parametrize("rows", [0, 1, 10])
def test_a_report_with_two_goals_and_a_condition(rows, coating, tmp_path):
    table = coating | {"Lot": ["A", "B"] * 5, "Energy": coating["Oven"]}
    suggest(
        {name: values[:rows] for name, values in table.items()},
        maximize="Adhesion",
        minimize="Energy",
        inputs="Oven,Minutes",
        bounds={"*": "10:190"},
        conditions={"Lot": "A"},
        report=tmp_path / "page.html",
        quiet=True,
    )
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert ("There are no results yet" if not rows else "weighed against each other") in page
