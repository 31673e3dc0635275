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
from cascadelib.conditions import TIDY_COLUMNS, split
from cascadelib.files.roles import column_roles


@pytest.fixture
def read(cases):
    return lambda name, **declared: read_perturbations(cases / "reading" / name, **declared)


def first_advice(error, count=1):
    """The first options that a message suggests, as keywords."""
    options = re.findall(r"--([\w-]+) ('.*?'|\S+)", str(error))[:count]
    return {word: shlex.split(name)[0] for word, name in options}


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


BARNEY = {"treatments": "column 1", "control": "TCPS DMSO"}
HYPOXIA = {"treatments": "oxygen", "control": "21%"}
# The start of a file's name: the advice that it needs, and its numbers of cell lines, stimuli,
# inhibitors, times and readouts.
OUTSIDE = {
    "as_saved/barney_MB231": (BARNEY, 1, 19, 0, 1, 12),
    "as_saved/barney_SKBR3": (BARNEY, 1, 19, 0, 1, 13),
    "as_saved/colorectal_CAR1": ({}, 1, 5, 6, 2, 14),
    "as_saved/colorectal_HT29_midas": ({}, 1, 5, 7, 2, 14),
    "as_saved/colorectal_HT29_processed": ({}, 1, 5, 7, 2, 14),
    "as_saved/fujita": ({}, 1, 6, 0, 8, 3),
    "as_saved/klinger_ht29": ({}, 1, 2, 3, 1, 8),
    "hypoxia_blots/lf_02": (HYPOXIA, 1, 1, 0, 4, 3),
    "hypoxia_blots/lf_05": (HYPOXIA, 1, 1, 0, 4, 3),
    "hypoxia_blots/lf_bay": ({}, 1, 1, 0, 5, 3),
    "midas/MD-LGA": ({}, 2, 10, 7, 3, 19),
    "midas/MD-TR": ({}, 1, 5, 0, 7, 12),
    "midas/MD-ToyPB": ({}, 1, 2, 2, 16, 6),
    "midas/MD-test_1cue": ({}, 1, 1, 0, 2, 2),
    "midas/MD-test_no_celllines": ({}, 1, 1, 0, 5, 6),
    "midas/MD-test_no_time0": ({}, 1, 1, 0, 4, 6),
    "midas/MD-test_time0": ({}, 1, 1, 1, 3, 1),
    "midas/RawData": ({}, 2, 1, 6, 3, 11),
}


@pytest.mark.parametrize("name", OUTSIDE)
def test_outside_files_read_rightly_after_one_message_at_most(shared_data, tmp_path, name):
    (path,), (advice, *counts) = shared_data.glob(f"{name}*"), OUTSIDE[name]
    if advice:
        with pytest.raises(InputError) as error:
            read_perturbations(path)
        assert first_advice(error.value, 2) == advice
    data = read_perturbations(path, **advice)
    given = [{x for xs in data[kind] for x in split(xs)} for kind in ("stimuli", "inhibitors")]
    lines, times, readouts = data[["cell_line", "time", "readout"]].nunique()
    assert [lines, *map(len, given), times, readouts] == counts

    cells = pd.read_csv(path, sep=None, engine="python", encoding="utf-8-sig")
    samples = cells[cells["type"] != "blank"] if "type" in cells else cells
    names = [c for c in cells if c.removeprefix("DV:") in {"value", *data["readout"]}]
    assert set(data["value"].round(6)) == set(samples[names].stack().dropna().round(6))

    for reader, table in [(read_perturbations, data), (read_measurements, read_measurements(path))]:
        pd.testing.assert_frame_equal(reader(path, declaration=Declaration.of(table)), table)

    cells = pd.read_csv(path, sep=None, engine="python", encoding="utf-8-sig", na_filter=False)
    cells = cells.rename(columns={"Unnamed: 0": "column 1"}).sample(frac=1, random_state=0)
    cells.sample(frac=1, axis=1, random_state=0).to_csv(tmp_path / "mixed.csv", index=False)
    mixed = read_perturbations(tmp_path / "mixed.csv", **advice)
    in_order = [sorted(x[TIDY_COLUMNS].round(6).to_numpy().tolist()) for x in (mixed, data)]
    assert in_order[0] == in_order[1]
    roles = [
        column_roles(read_measurements(file), **advice) for file in (path, tmp_path / "mixed.csv")
    ]
    assert roles[0] == roles[1]


def test_outside_priors_read_as_saved(shared_data):
    for name in ("klinger", "colorectal"):
        path = shared_data / "as_saved" / f"{name}_prior.sif"
        edges = read_sif(path)[["source", "sign", "target"]].astype(str).to_numpy().tolist()
        assert edges == [line.split() for line in path.read_text().splitlines()]
