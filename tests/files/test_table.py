import zipfile

import numpy as np
import pandas as pd
import pytest

from cascadelib import InputError, read_table
from cascadelib.files import text
from cascadelib.files.results import write_csv

CLEAN = "drug,dose µM,ERK\nNone,0,1234.5\nNA,0.5,-2.25\nPD,10,300\n"
EXPECTED = {"drug": ["None", "NA", "PD"], "dose µM": [0, 0.5, 10], "ERK": [1234.5, -2.25, 300]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [list(EXPECTED), *map(list, zip(*EXPECTED.values(), strict=True))]
VARIANTS = {
    "clean": CLEAN,
    **{code: CLEAN.encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "mac lines": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\u202f234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "padding": CLEAN.replace(",", "\xa0, "),
    "unicode minus": CLEAN.replace("-", "−"),
    "full-width": CLEAN.replace("1234.5", "１２３４．５"),
    "empty rows and columns": "\n,,,,\n," + CLEAN.replace("\n", ",\n\n,"),
    "title": "Blots, March\nDate,2024\n\n" + CLEAN,
    "title over decimal commas": "Blots, March\n" + GERMAN + "\nMade by me, today\n",
    "group names": "Design,,Signals\n" + CLEAN,
    "units": CLEAN.replace("ERK\n", "ERK\n,µM,(a.u.)\n"),
    "comment": CLEAN.replace("PD", "# second day\nPD"),
    "header again": CLEAN.replace("PD", "drug,dose µM,ERK\nPD"),
    "summary and footer": CLEAN + "Mean,3.5,510.75\n\nExported today\n",
    "row numbers": ",drug,dose µM,ERK\n0,None,0,1234.5\n1,NA,0.5,-2.25\n2,PD,10,300\n",
    "word for no dose": CLEAN.replace("None,0", "None,vehicle"),
    "units in cells": CLEAN.replace("0.5", "0.5 µM").replace(",10,", ",0.01 mM,"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_variants_read_as_the_clean_file(file, variant):
    assert read_table(file(VARIANTS[variant])).to_dict("list") == EXPECTED


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "NA", "n.d.", "-", "#DIV/0!", "#N/A", "#WERT!"])
def test_missing_values_keep_a_column_numeric(file, cell):
    table = read_table(file(CLEAN.replace("-2.25", cell)))
    np.testing.assert_array_equal(table["ERK"], [1234.5, np.nan, 300])
    assert "Missing values: 1 in ERK." in table.attrs["notes"]


@pytest.mark.parametrize("cell", ["about 3", "<LOD", "12..5", "inf", "1e999", "1_0", "3*"])
def test_a_stray_cell_is_refused_by_row_and_column(file, cell):
    with pytest.raises(InputError, match="input.csv, row 5, column ERK"):
        read_table(file("Title\n\n" + CLEAN.replace("-2.25", cell)))


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("a,b\nx,1.234\ny,500\n", [1.234, 500]),
        ('a,b\nx,"1,234"\ny,500\n', [1234, 500]),
        ("a;b\nx;1,234\ny;2,5\n", [1.234, 2.5]),
        ("a;b\n0,5;1.234\n1;500\n", [1234, 500]),
        ("a;b\n0.5;1.234\n1;500\n", [1.234, 500]),
        ("a,b\nw,10%\nx,20%\ny,30%\nz,45.5%\n", [10, 20, 30, 45.5]),
    ],
)
def test_numbers_are_read_as_the_rest_of_the_file_implies(file, content, values):
    assert read_table(file(content))["b"].tolist() == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\nx,<LOD\ny,<LOD\nz,5\n", "row 2, column b: '<LOD' is not a number"),
        ("1,2\n3,4\n", "no header"),
        ("a,a\n1,2\n", "several columns are named a"),
        ("a;b\nx;9.000\ny;500\n", "row 2, column b: '9.000' may hold a decimal mark"),
        ("a,b\nx,1\ny,2,5\nz,3\n", "row 3, column 3: '5' has no header"),
        ('a,b\nx,1\n"y,2\nz,3\n', "row 3: a quotation mark"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        (b"PK\3\4 cut short", "cannot be opened as a workbook"),
    ],
)
def test_unusable_files_are_refused_with_the_cause(file, content, message):
    with pytest.raises(InputError, match=message):
        read_table(file(content))


def test_an_absent_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="gone.csv cannot be read"):
        read_table(tmp_path / "gone.csv")


def test_labels_may_mix_numbers_and_words(file):
    table = read_table(file("treatment,lane,x\nNone,1,5\n901,2,6\n902,2b,7\n"))
    assert table["treatment"].tolist() == ["None", "901", "902"]
    assert table["lane"].tolist() == ["1", "2", "2b"]


def test_written_results_read_back(tmp_path):
    names = ["=1+1", "<b>", 'a"b', "$x_$", "TNFα", "-EGF", "a,b", "two\nlines", "'tis"]
    table = pd.DataFrame({"=name": names, "value": np.arange(9) / 4})
    write_csv(table, tmp_path / "out.csv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "out.csv"), table)


def test_excel_with_a_title_and_a_sheet_of_notes(workbook):
    path = workbook(Notes=[["n", 3], ["day", 2]], Blank=[], Data=[["Blots"], [], *ROWS])
    table = read_table(path)
    assert table.to_dict("list") == EXPECTED
    assert "Read sheet Data, and not Notes, Blank." in table.attrs["notes"]


def test_excel_with_several_tables_needs_a_choice(workbook):
    path = workbook(Day1=ROWS, Day2=ROWS[:3])
    with pytest.raises(InputError, match="several sheets: Day1, Day2"):
        read_table(path)
    with pytest.raises(InputError, match="no sheet 'Day3'"):
        read_table(path, sheet="Day3")
    assert [len(read_table(path, sheet)) for sheet in ("day2", 0)] == [2, 3]


def test_excel_merged_labels_errors_and_three_decimals(workbook):
    rows = [["drug", "x"], ["PD", 1.234], [None, "#DIV/0!"], ["None", 500]]
    table = read_table(workbook(lambda sheet: sheet.merge_cells("A2:A3"), Data=rows))
    assert table["drug"].tolist() == ["PD", "PD", "None"]
    np.testing.assert_array_equal(table["x"], [1.234, np.nan, 500])


def test_excel_with_a_far_stray_cell_is_refused(workbook):
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        read_table(workbook(lambda sheet: sheet.cell(1048576, 16384, "x"), Data=ROWS))


def test_excel_that_unpacks_huge_is_refused(workbook, monkeypatch):
    monkeypatch.setattr("cascadelib.files.workbook.MAX_BYTES", 10**6)
    path = workbook(Data=ROWS)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", " " * 10**6)
    with pytest.raises(InputError, match="unpacks to over the limit"):
        read_table(path)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS"])
def test_size_limits(file, monkeypatch, limit):
    monkeypatch.setattr(text, limit, 2)
    with pytest.raises(InputError, match="over the limit"):
        read_table(file(CLEAN))


def test_outside_tables_agree_with_pandas(shared_data):
    paths = [*shared_data.glob("hypoxia_blots/*.csv"), *shared_data.glob("melanoma_*/*.csv")]
    assert len(paths) == 9
    for path in paths:
        expected = pd.read_csv(path, keep_default_na=False, na_values=["", "NA"])
        pd.testing.assert_frame_equal(read_table(path), expected, check_dtype=False)
