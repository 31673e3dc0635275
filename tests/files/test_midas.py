import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from cascadelib import InputError, conditions, read_midas, write_midas

CASES = {  # the number of values, and the row with the largest
    "two_cell_lines": (12, ("A", "EGF", "", 30, "ERK", 9000)),
    "value_columns_reordered": (6, ("A", "EGF", "", 30, "ERK", 9000)),
    "inhibitor_first": (6, ("A", "EGF", "", 30, "ERK", 9000)),
    "stimulus_ending_in_i": (6, ("A", "Ecoli", "", 30, "IkB", 8000)),
    "lone_control": (6, ("A", "EGF", "", 30, "ERK", 9000)),
    "ragged_times": (8, ("A", "EGF", "", 30, "ERK", 9000)),
    "one_cue": (4, ("", "EGF", "", 7.5, "ERK", 9000)),
    "two_doses": (4, ("A", "EGF@100", "", 30, "ERK", 9000)),
    "unit_scale": (12, ("A", "EGF", "", 30, "ERK", 0.93)),
}


def rows(table):
    return sorted(table.itertuples(index=False, name=None))


@pytest.mark.parametrize("name", CASES)
def test_cases_are_read_and_written(cases, tmp_path, name):
    data = read_midas(cases / f"{name}.csv")
    assert list(data) == conditions.TIDY_COLUMNS
    assert data["time"].dtype == data["value"].dtype == float
    assert (len(data), tuple(data.loc[data["value"].idxmax()])) == CASES[name]
    write_midas(data, tmp_path / "again.csv")
    assert rows(read_midas(tmp_path / "again.csv")) == rows(data)


@pytest.mark.parametrize(
    ("header", "stimuli", "inhibitors"),
    [
        ("TR:MEKi", "", "MEK"),
        ("tr: MEK inhibitor", "", "MEK"),
        ("TR:MTORI:Inhibitors", "", "MTOR"),
        ("TR:U0126:Inhibitors", "", "U0126"),
        ("TR:Wnti:stimuli", "Wnti", ""),
        ("TR:IGF-I", "IGF-I", ""),
        ("TR:ANGII", "ANGII", ""),
        ("TR:NO donor", "NO donor", ""),
        ("TR:poly(I:C)", "poly(I:C)", ""),
        ("TR:Ca2+", "Ca2⁺", ""),
        ("TR:a@b", "a(at)b", ""),
        *[(f"TR:{none}", "", "") for none in ("NOCYTO", "NO-LIG", "no_inhib", "NOINHIB", "DMSO")],
    ],
)
def test_treatment_headers(file, header, stimuli, inhibitors):
    data = read_midas(file(f"{header},DA:ALL,DV:x\n0,5,1\n10,5,2\n"))
    assert rows(data) == sorted([("", "", "", 5, "x", 1), ("", stimuli, inhibitors, 5, "x", 2)])


def test_times_are_matched_by_name_and_gaps_left_out(file):
    data = read_midas(file("TR:a,DA:ALL,da:casp,DV:CASP (12),DV:ERK\n1,30,240,7, NaN\n,30,,,8\n"))
    assert rows(data) == [("", "", "", 30, "ERK", 8), ("", "a", "", 240, "CASP", 7)]


def test_bead_numbers_stay_where_they_tell_readouts_apart(file):
    data = read_midas(file("TR:a,DA:ALL,DV:AKT (1),DV:AKT (2)\n1,30,7,8\n"))
    assert data["readout"].tolist() == ["AKT (1)", "AKT (2)"]


def test_a_row_marked_for_two_cell_lines_belongs_to_each(file):
    data = read_midas(file("TR:A:CellLine,TR:B:Cell type,DA:x,DV:x\n1,1,0,5\n,1,9,6\n,,9,7\n"))
    assert rows(data[["cell_line", "value"]]) == [("", 7), ("A", 5), ("B", 5), ("B", 6)]


@pytest.mark.parametrize("header", ["TR:CellLine", "ID:CellLine", "Cell line"])
def test_cell_lines_named_in_a_column_are_kept_apart(file, header):
    data = read_midas(file(f"{header},TR:a,DA:x,DV:x\nHeLa,1,0,5\nhela,1,9,6\n293,1,9,7\n"))
    assert data["cell_line"].tolist() == ["HeLa", "HeLa", "293"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\nx,1\n", "no column starts with DV:"),
        ("TR:a,DA:x,DV:y\n1,0,1\n", "column DV:y: no column gives its time"),
        ("TR:a,DA:x,DV:x\n1,0,1\n1,,1\n", "row 3, column DA:x: an empty cell is no time"),
        ("TR:a,DA:x,DV:x\n1,0,1\n-1,0,1\n", "row 3, column TR:a: '-1' is a negative dose"),
        ("TR:a,DA:x,DV:x\n1,0,1\n#REF!,0,1\n", "row 3, column TR:a: '#REF!' hides"),
        ("TR:a,DA:x,DV:x\n1,0,high\n1,0,2\n", "row 2, column DV:x: 'high' is not a number"),
        ("TR:a,TR:a,DA:x,DV:x\n1,0,0,1\n", "several columns are named"),
        ("TR:a,DA:x,DV:x,DV:x\n1,0,0,1\n", "several columns are named"),
        ("TR:A:CellLine,DA:x,DV:x\n1,0,1\n2,0,1\n", "is no mark. Use 1"),
        ("TR:a,DA:x,DV:x\n1,0,NaN\n", "no measured values"),
    ],
)
def test_refusals(file, content, message):
    with pytest.raises(InputError, match=message):
        read_midas(file(content))


@pytest.mark.parametrize("seed", range(5))
def test_random_tables_survive_writing(tmp_path, seed):
    pick = np.random.default_rng(seed).choice
    stimuli = ["", "Wnti", "Ca2⁺", "=1", 'a"b', "EGF@0.001", "<b>+EGF@100", "TNFα", "x:Stimuli"]
    data = pd.DataFrame(
        {
            "cell_line": pick(["", "A", "b, c"], 300),
            "stimuli": pick(stimuli, 300),
            "inhibitors": pick(["", "MEK", "Gli+MEK", "TNFα", "p38@1", "p38@2.5"], 300),
            "time": pick([0, 7.5, 1.234], 300),
            "readout": pick(["=1+1", "AKT (75)", "$x_$", "ALL"], 300),
            "value": np.random.default_rng(seed).normal(size=300),
        }
    )
    write_midas(data, tmp_path / "out.csv")
    assert rows(read_midas(tmp_path / "out.csv")) == rows(data)


def test_written_headers_are_those_other_tools_expect(cases, tmp_path):
    write_midas(read_midas(cases / "lone_control.csv"), tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[:2] == ["TR:A:CellLine,TR:EGF,TR:MEKi,DA:ERK,DV:ERK", "1,0,0,0,450"]


def test_a_written_stimulus_never_ends_in_i(cases, tmp_path):
    write_midas(read_midas(cases / "stimulus_ending_in_i.csv"), tmp_path / "out.csv")
    assert "TR:Ecoli:Stimulus" in pd.read_csv(tmp_path / "out.csv")


def test_reading_loads_nothing_heavy(cases):
    code = "import sys, cascadelib; cascadelib.read_midas(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, cases / "one_cue.csv"], text=True)
    assert not {"scipy", "matplotlib", "networkx", "python_calamine"} & set(loaded.split())


@pytest.mark.parametrize(
    ("name", "lines", "stimuli", "inhibitors"),
    [
        ("liver_panel/two_cell_lines", {"HepG2", "PriHu"}, 10, 8),
        ("midas/MD-LGA-11111-CytoInh17phFI-BLK", {"HepG2", "PriHu"}, 11, 8),
        ("midas/MD-TR-33333-JITcellData", {"1BRcell"}, 6, 1),
        ("midas/MD-ToyPB", {"Cell"}, 4, 3),
        ("midas/MD-test_1cue_noinhibitor", {"mock"}, 2, 1),
        ("midas/MD-test_no_celllines", {"Cell"}, 2, 1),
        ("midas/MD-test_no_time0", {"Cell"}, 2, 1),
        ("midas/MD-test_time0_to_duplicate", {"HepG2"}, 2, 2),
        ("midas/RawData-Exp1", {"HepG2", "PriHu"}, 2, 7),
    ],
)
def test_outside_files(shared_data, name, lines, stimuli, inhibitors):
    path = shared_data / f"{name}.csv"
    data, raw = read_midas(path), pd.read_csv(path)
    np.testing.assert_allclose(data["value"], raw.filter(like="DV:").to_numpy().ravel())
    np.testing.assert_allclose(data["time"], raw.filter(like="DA:").to_numpy().ravel())
    assert set(data["cell_line"]) == lines
    assert data[["stimuli", "inhibitors"]].nunique().tolist() == [stimuli, inhibitors]
    assert "" in set(data["stimuli"]) & set(data["inhibitors"])
    assert not data["readout"].str.contains("(", regex=False).any()
