import numpy as np
import pandas as pd
import pytest

from cascadelib import InputError, read_table
from cascadelib.files.measurements import read_measurements


@pytest.fixture
def read(file):
    return lambda lines: read_measurements(file(lines.replace("|", "\n")))


def test_a_wide_table_stays_as_it_is(read):
    table = read("drug,target,ERK,level|PD,MEK,5.5,2|pd,MEK,6,3|None,none,7,4")
    assert table.to_dict("list") == {
        "drug": ["PD", "PD", "None"],
        "target": ["MEK", "MEK", "none"],
        "ERK": [5.5, 6, 7],
        "level": [2, 3, 4],
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_long_table_gives_back_the_wide_one(tmp_path, seed):
    random = np.random.default_rng(seed)
    design = pd.MultiIndex.from_product(
        [["off", "on"], [0.1, 1, 3], [1, 2]], names=["EGF", "fibronectin", "blot"]
    )
    wide = pd.DataFrame(random.normal(size=(12, 3)), design, ["AKT", "ERK", "speed"])
    long = wide.melt(var_name="Protein", value_name="Intensity", ignore_index=False).reset_index()
    long.assign(well=range(36), notes="").sample(frac=1, random_state=seed).to_csv(
        tmp_path / "long.csv", index=False
    )
    table = read_measurements(tmp_path / "long.csv").set_index(design.names)
    pd.testing.assert_frame_equal(table.sort_index().sort_index(axis=1), wide)


def test_unlabelled_replicates_are_not_averaged(read):
    table = read("dose,signal,value|1,ERK,5|1,ERK,6|1,AKT,7|1,AKT,8|2,ERK,9|2,AKT,10")
    assert table.to_dict("list") == {"dose": [1, 1, 2], "ERK": [5, 6, 9], "AKT": [7, 8, 10]}


@pytest.mark.parametrize(
    "lines",
    [
        "TR:a,DA:ALL,DA:casp,DV:x,DV:y,DV:casp|0,30,240,1,2,3|1,30,240,4,5,6|1,30,240,7,8,9",
        "TR:a,DA:ALL,DV:x,DV:y,DV:casp|0,30,1,2,|1,30,4,5,|1,30,7,8,|1,240,,,6|1,240,,,9|0,240,,,3",
    ],
)
def test_a_late_response_joins_the_signals_of_its_condition(read, lines):
    table = read(lines)
    assert list(table) == ["cell_line", "stimuli", "inhibitors", "time", "x", "y", "casp"]
    assert table.to_numpy().tolist() == [
        ["", "", "", 30, 1, 2, 3],
        ["", "a", "", 30, 4, 5, 6],
        ["", "a", "", 30, 7, 8, 9],
    ]
    assert any("time" in note and "casp" in note for note in table.attrs["notes"])


def test_a_late_response_in_a_long_table(read):
    table = read("drug,time,readout,value|a,1,x,5|b,1,x,6|a,2,x,7|b,48,death,8|a,48,death,9")
    assert table.to_numpy().tolist() == [["a", 1, 5, 9], ["b", 1, 6, 8], ["a", 2, 7, 9]]


def test_a_signal_named_like_a_column_is_refused(read):
    with pytest.raises(InputError, match="dose names both"):
        read("dose,signal,value|1,ERK,5|1,dose,6")


def test_outside_files(shared_data):
    for path in [*shared_data.glob("hypoxia_blots/*.csv"), *shared_data.glob("melanoma_*/*.csv")]:
        pd.testing.assert_frame_equal(read_measurements(path), read_table(path))
    path = shared_data / "midas" / "MD-LGA-11111-CytoInh17phFI-BLK.csv"
    table = read_measurements(path)
    np.testing.assert_allclose(table.iloc[:, 4:], pd.read_csv(path).filter(like="DV:"))
