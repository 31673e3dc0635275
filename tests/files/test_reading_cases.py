"""Files that were easy to misread, and files from other laboratories."""

import re
import shlex

import pandas as pd
import pytest

from cascadelib import (
    Declaration,
    InputError,
    read_measurements,
    read_midas,
    read_perturbations,
    read_sif,
    write_midas,
    write_sif,
)


@pytest.fixture
def read(cases):
    return lambda name, **declared: read_perturbations(cases / "reading" / name, **declared)


def first_advice(error):
    """The first option that a message suggests, as keywords."""
    option, name = shlex.split(re.search(r"--[\w-]+ ('.*?'|\S+)", str(error))[0])
    return {option[2:]: name}


def test_blank_wells_are_background(read):
    data = read("blank_wells.csv")
    untreated = data.query("stimuli == '' and inhibitors == '' and readout == 'ERK'")
    assert untreated["value"].tolist() == [997.1, 996.1, 1001.4]
    assert data.attrs["background"] == {"ERK": 39.2, "AKT": 34.0}


def test_nitric_oxide_is_a_treatment(read):
    assert set(read("nitric_oxide.csv")["stimuli"]) == {"", "EGF", "NO"}


def test_a_sparse_readout_is_asked_about(read):
    with pytest.raises(InputError, match="caspase holds 0, 40") as error:
        read("sparse_readout.csv")
    data = read("sparse_readout.csv", **first_advice(error.value))
    assert set(data["readout"]) == {"ERK", "FLAG", "caspase"}
    assert set(data["stimuli"]) == {"", "EGF", "TNF"}


def test_a_name_is_not_parted_inside_brackets(read):
    assert set(read("comma_name.csv")["stimuli"]) == {"", "PI(3,4,5)P3", "IGF1"}


def test_merged_doses_fill_their_rows(read):
    pd.testing.assert_frame_equal(read("merged_dose.xlsx"), read("unmerged_dose.xlsx"))


def test_hidden_rows_are_left_out_and_named(read):
    data = read("hidden_row.xlsx")
    assert data["value"].min() > 400
    assert "Hidden rows, left out (--hidden read uses them): 20." in data.attrs["notes"]
    assert read("hidden_row.xlsx", hidden="read")["value"].min() == 10


def test_extrapolated_values_are_named(read):
    with pytest.raises(InputError, match=r"row 2, column IL6: '\*1.5'") as error:
        read("bioplex_extrapolated.csv")
    data = read("bioplex_extrapolated.csv", **first_advice(error.value))
    assert data.query("readout == 'IL6'")["value"].tolist()[:3] == [1.5, 1.5, 1.4]
    assert read("bioplex_extrapolated.csv", flagged="missing")["value"].min() > 200


@pytest.mark.parametrize("line", ["", "MCF-7"])
def test_written_midas_starts_with_a_cell_line_that_other_tools_accept(read, tmp_path, line):
    data = read("no_cell_line.csv").assign(cell_line=line)
    write_midas(data, tmp_path / "out.csv")
    assert re.fullmatch(r"TR:\w+:CellLine", pd.read_csv(tmp_path / "out.csv").columns[0])
    assert set(read_midas(tmp_path / "out.csv")["cell_line"]) == {line}


def test_caspo_reads_written_midas_whole(read, tmp_path):
    core = pytest.importorskip("caspo.core")
    write_midas(read("unmerged_dose.xlsx"), tmp_path / "out.csv")
    dataset = core.Dataset(tmp_path / "out.csv", 30)
    assert (dataset.setup.stimuli, dataset.setup.inhibitors) == (["EGF@10", "EGF@100"], ["MEK"])
    assert len(set(dataset.clampings)) == 6


def test_sif_names_with_spaces_have_tabs_and_no_quotes(tmp_path):
    edges = pd.DataFrame({"source": ["MEK"], "sign": [1], "target": ["ERK T202"]})
    write_sif(edges, tmp_path / "out.sif")
    assert (tmp_path / "out.sif").read_text("utf-8") == "MEK\t1\tERK\xa0T202\n"
    assert read_sif(tmp_path / "out.sif")["target"].tolist() == ["ERK T202"]


def test_klingers_plate_reads_as_saved(shared_data):
    data = read_perturbations(shared_data / "as_saved" / "klinger_ht29.tsv")
    wells = data.query("readout == 'ERK'").groupby(["stimuli", "inhibitors"]).size().unstack()
    assert wells.to_dict("index") == {
        "": {"": 4, "GSK3AB": 2, "MEK": 2, "PI3K": 2},
        "IGF": {"": 1, "GSK3AB": 1, "MEK": 1, "PI3K": 1},
        "TGFA": {"": 1, "GSK3AB": 1, "MEK": 1, "PI3K": 1},
    }


@pytest.mark.parametrize("reader", [read_perturbations, read_measurements])
def test_outside_files_need_one_option_at_most(shared_data, reader):
    asked = {}
    for folder in ("as_saved", "midas", "hypoxia_blots"):
        for path in (shared_data / folder).glob("*.[ct]sv"):
            try:
                table = reader(path)
            except InputError as error:
                asked[path.name[:9]] = first_advice(error)
                table = reader(path, **first_advice(error))
            pd.testing.assert_frame_equal(reader(path, declaration=Declaration.of(table)), table)
    expected = {
        **dict.fromkeys(["barney_MB", "barney_SK"], {"treatments": "column 1"}),
        **dict.fromkeys(["lf_02_hif", "lf_05_hif"], {"treatments": "oxygen"}),
    }
    assert asked == (expected if reader is read_perturbations else {})
