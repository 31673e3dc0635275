import argparse
import dataclasses

import numpy as np
import pandas as pd
import pytest

from cascadelib import (
    Declaration,
    InputError,
    read_conditions,
    read_measurements,
    read_perturbations,
)
from cascadelib.files.roles import column_roles


@pytest.fixture
def read(file):
    """Read, and check on the way that the resolved declaration gives the same table."""

    def checked(*texts, **declared):
        paths = [file(text.replace("|", "\n"), f"p{i}.csv") for i, text in enumerate(texts)]
        data = read_perturbations(paths, **declared)
        Declaration.of(data).save(saved := paths[0].with_suffix(".toml"))
        again = read_perturbations(paths, declaration=saved)
        pd.testing.assert_frame_equal(again, data)
        assert again.attrs == data.attrs
        return data

    return checked


def treatments(data):
    return list(dict.fromkeys(data["stimuli"] + "/" + data["inhibitors"]))


def test_the_same_words_serve_as_options_keywords_and_keys(file):
    parser = argparse.ArgumentParser()
    for field in dataclasses.fields(Declaration):
        parser.add_argument("--" + field.name.replace("_", "-"), **field.metadata)
    typed = ["--stimuli", "a", 'β "2"', "--targets", "Tram=MEK", "--dose", "d", "--scale", "log2"]
    expected = Declaration(["a", 'β "2"'], dose="d", targets={"Tram": "MEK"}, scale="log2")
    assert Declaration.of(**vars(parser.parse_args(typed))) == expected
    assert Declaration.of(file(expected.to_toml(), "plate.toml")) == expected


def test_a_keyword_overrides_the_file():
    saved = {"measured": ["x", "y"], "control": "a", "response": "z", "scale": "ln"}
    assert Declaration.of(saved, ignore="y", control="b", response="w", scale=None).stated() == {
        "measured": ["x"],
        "response": ["w"],
        "ignore": ["y"],
        "control": ["a", "b"],
        "scale": "ln",
    }


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"stimulus": "ligand"}, "'stimulus' cannot be declared"),
        ({"scale": "log"}, "scale cannot be 'log'"),
        ({"targets": "Trametinib"}, "pairs of names"),
        ({"declaration": "gone.toml"}, "gone.toml cannot be read"),
        ({"stimuli": "ligandd"}, "Did you mean 'ligand'"),
        ({"control": "EFG"}, "no label of a treatment 'EFG'"),
        ({"blank": "B"}, "no label 'B'"),
        ({"targets": "A=B"}, "no treatment 'A'"),
        ({"cell_line": "A"}, "no cell line 'A'"),
        ({"time": "ERK", "plate": "ERK"}, "two parts"),
    ],
)
def test_a_mistaken_declaration_is_refused(read, declared, message):
    with pytest.raises(InputError, match=message):
        read("ligand,ERK|none,1.5|EGF,7.5", **declared)


@pytest.mark.parametrize(
    "label",
    ["BSA", "PBS", "0.1% DMSO", "DMSO.", "Vehicle (DMSO)", "Control 2", "siCtrl", "WT", "no EGF"],
)
def test_common_vehicles_need_no_declaration(read, label):
    assert treatments(read(f"treatment,x|{label},1.5|EGF,7.5")) == ["/", "EGF/"]


@pytest.mark.parametrize("name", ["NO", "NO2", "Nodal", "WT1", "positive control", "H2O2"])
def test_real_treatments_are_not_swallowed(read, name):
    assert treatments(read(f"treatment,x|no,1.5|{name},7.5")) == ["/", f"{name}/"]


@pytest.mark.parametrize(
    ("lines", "declared", "expected"),
    [
        ("ligand,x|PBS,1.5|BSA,7.5", {"stimuli": "BSA"}, ["/", "BSA/"]),
        ("drug,x|EtOH,1.5|A + EtOH,7.5", {"control": "etoh"}, ["/", "/A"]),
        ("O2,x|21%,1.5|1%,7.5", {"stimuli": "O2", "control": "21%"}, ["/", "O2/"]),
        ("treatment,x|low,1.5|medium,7.5", {}, ["low/", "medium/"]),
        ("treatment,x|EGF 5 ng/ml,1.5|1 µg/ml EGF+MEKi (1 uM),7.5", {}, ["EGF@5/", "EGF@1000/MEK"]),
        ("drug,dose,unit,x|A,10,nM,1.5|A,10,µM,7.5", {}, ["/A@10", "/A@10000"]),
        ("ligand,drug,dose,x|a,b,1,1.5|a,b,2,7.5", {"dose_of": "dose=drug"}, ["a/b@1", "a/b@2"]),
        ("TR:MEKI,DA:x,DV:x|0,5,1.5|1,5,7.5", {"inhibitors": "MEKI"}, ["/", "/MEK"]),
        ("drug,MEK|none,1.5|MEK,7.5|MEK,6.5", {"inhibitors": "MEK"}, ["/", "/MEK"]),
        ("PTEN,x|WT,1.5|KO,7.5", {"knockouts": "PTEN"}, ["/", "/PTEN KO"]),
        ("ligand,drug,dose,x|a,,0,1.5|a,b,2,7.5", {}, ["a/", "a/b"]),
        ("drug A,dose A,drug B,dose B,x|X,0,Y,1,1.5|X,1,Y,0,7.5", {}, ["/Y", "/X"]),
        ("drug_row,drug_col,conc_r,conc_c,x|a,b,0,1,1.5|a,b,1,0,7.5", {}, ["/b", "/a"]),
        ("drug,uM,x|a,0,1.5|a,1,7.5|a,3,2.5", {}, ["/", "/a@1", "/a@3"]),
        ("Trametinib (nM),x|1,1.5|1,2.5|10,7.5|10,8.5", {}, ["/Trametinib@1", "/Trametinib@10"]),
        (
            "treatment,x|EGF,1.5|EGF_MEKi,7.5|EGF/Lapatinib,2.5",
            {},
            ["EGF/", "EGF/MEK", "EGF/Lapatinib"],
        ),
        ("treatment,x|-EGF,1.5|+EGF -MEKi,7.5|+EGF +MEKi,2.5", {}, ["/", "EGF/", "EGF/MEK"]),
        ("treatment,x|Ctrl_1,1.5|Ctrl_2,2.5|IL_6_1,7.5|IL_6_2,8.5", {}, ["/", "IL_6/"]),
        (
            "treatment,x|Ctrl,1.5|IL_1,7.5|IL_2,8.5|IL 1 beta,2.5",
            {},
            ["/", "IL_1/", "IL_2/", "IL 1 beta/"],
        ),
        ("treatment,x|DMSO 1,1.5|DMSO 5,2.5|A 1,7.5|A 5,8.5", {}, ["/", "A 1/", "A 5/"]),
        ("treatment,x|NT,1.5|EGF,7.5", {"control": "NT"}, ["/", "EGF/"]),
        ("treatment,x|none,1.5|NT,7.5", {}, ["/", "NT/"]),
        ("siRNA,drug,x|MEK,,1.5|scrambled,MEK,7.5", {}, ["/MEK KD", "/MEK"]),
        (
            "a,b,x|low,high,1.5|high,low,7.5",
            {"stimuli": ["a", "b"]},
            ["a low+b high/", "a high+b low/"],
        ),
    ],
)
def test_treatments(read, lines, declared, expected):
    assert treatments(read(lines, **declared)) == expected


def test_targets_sites_and_scale_travel_with_the_table(read):
    data = read(
        "treatment,MEK1_pS217|EGF,1.5|EGF+Trametinib,-0.5|siPTEN,2.5",
        targets={"trametinib": "MEK", "Lapatinib": "EGFR"},
        sites="MEK1_pS217=MEK",
        scale="log2",
    )
    assert treatments(data) == ["EGF/", "EGF/Trametinib", "/siPTEN"]  # and no invented control
    assert data.attrs["nodes"] == {"siPTEN": "PTEN", "Trametinib": "MEK", "MEK1_pS217": "MEK"}
    assert data.attrs["scale"] == "log2"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("ligand,sample,x|none,WT,1.1|EGF,WT,5.2|none,KO,2.3|EGF,KO,7.4", "--treatments sample"),
        ("ligand,passage,x|none,3,1.1|EGF,3,5.2|none,7,2.3|EGF,7,7.4", "--plate passage"),
        ("ligand,exclude,x|none,0,1.1|EGF,1,5.2|none,0,2.3|EGF,0,7.4", "--ignore exclude"),
        ("drug,EGF,x|,0,1.1|,1,5.2|,10,2.3|,100,7.4|MEK,100,3.3", "--treatments EGF"),
        ("type,description,x|X1,ctrl,1.1|X2,EGF,5.2", "--treatments description"),
        ("ligand,protein,5,30|EGF,a,1.1,5.2|EGF,b,2.3,7.4", "--value 5"),
        ("TR:TGFBI,DA:x,DV:x|0,5,1.5|1,5,7.5", "--stimuli TGFBI"),
        ("ligand,x|none,1.1|,5.2|EGF,2.3|,7.4", "the same as above"),
        ("drug,dose,x|A,1,1.1|A,2,5.2|A,n/a,2.3", "A has several doses"),
        ("drug,dose,x|A,1,1.1|,2,5.2", "the dose of nothing"),
        ("ligand,time,x|EGF,1 wk,1.1|EGF,1 d,5.2", "units wk, d are mixed"),
        ("treatment,x|EtOH,1.5|EGF,7.5", "--control EtOH"),
        ("ligand,IL6 conc,x|none,1.1,2.3|none,1.2,2.6|EGF,3.1,5.5", "--measured 'IL6 conc'"),
        ("drug,log10 dose,x|A,0,1.5|A,1,7.5", "logarithms"),
        ("drug,logM,x|A,-9,1.5|A,-8,7.5|B,-9,2.5|B,-8,6.5", "logM holds"),
        ("ligand,status,x" + "|EGF,naive,1.5|EGF,resistant,7.5" * 2, "status holds"),
        ("ligand,also,x|none,,1.1|EGF,,5.2|EGF,A,2.1|EGF,B,2.6", "also holds"),
        ("ligand,x|none,500.5|EGF,900.5|,12.5", "row 4: .*--blank unlabelled"),
        ("ligand;x|none;500|EGF;9.000", "--decimal comma"),
    ],
)
def test_what_is_in_doubt_is_asked(read, lines, message):
    with pytest.raises(InputError, match=message):
        read(lines)


def test_a_declared_decimal_mark_and_blank(read):
    data = read("type;ligand;x|B;;20|X;none;500|X;EGF;9.000", decimal="comma", blank="B")
    assert (data["value"].tolist(), data.attrs["background"]) == ([500, 9000], {"x": 20})


def test_standards_and_empty_wells_are_no_controls(read):
    lines = "well,ligand,x|Std1,,9000.5|Std2,,900.5|A1,none,500.5|A2,EGF,800.5|A3,,12.5"
    data = read(lines, blank="unlabelled")
    assert (data["value"].tolist(), data.attrs["background"]) == ([500.5, 800.5], {"x": 12.5})
    assert read(lines, control="unlabelled")["value"].tolist() == [500.5, 800.5, 12.5]


@pytest.mark.parametrize("header", ["Concentration (pg/ml)", "pg/ml", "amount"])
def test_a_long_table_may_hold_concentrations(read, header):
    data = read(f"sample,ligand,analyte,{header}|A,none,a,1.5|B,EGF,a,3.5|A,none,b,0|B,EGF,b,4.5")
    assert (treatments(data), data["value"].tolist()) == (["/", "EGF/"], [1.5, 3.5, 0, 4.5])


def test_one_cell_line_and_some_readouts_of_a_long_table(file):
    path = file("line,ligand,protein,value\nA,EGF,x,1.5\nA,EGF,y,2.5\nB,EGF,x,3.5\nB,EGF,y,4.5\n")
    assert read_perturbations(path, cell_line="b", signals="Y")["value"].tolist() == [4.5]
    assert read_measurements(path, cell_line="b")[["x", "y"]].to_numpy().tolist() == [[3.5, 4.5]]


def test_guides_against_one_gene_share_its_node(read):
    data = read("siRNA,x|siNT,1.5|siKRAS#1,2.5|siKRAS_2,3.5")
    assert data.attrs["nodes"] == {"siKRAS#1": "KRAS", "siKRAS_2": "KRAS"}


def test_spellings_of_a_label_are_one_but_nitric_oxide_is_not_no(file):
    path = file("ligand,protein,value\nEGF,a,1.5\negf,b,2.5\nNO,a,3.5\nno,a,4.5\n")
    assert read_measurements(path)["ligand"].tolist() == ["EGF", "NO", "no"]
    assert "well" not in read_perturbations(path)


def test_several_files_are_one_experiment(read):
    files = "ligand,ERK|none,1.5|EGF,5.125", "Ligand;AKT;erk|none;2,5;1,125|IGF;9;2"
    data = read(*files)
    assert data["plate"].tolist() == ["p0"] * 2 + ["p1"] * 4
    assert data.query("readout == 'ERK'")["value"].tolist() == [1.5, 5.125, 1.125, 2]
    assert "plate" not in read(*files, each_file="part")
    assert set(read(*files, each_file="cell_line", cell_line="P1")["cell_line"]) == {"p1"}


@pytest.mark.parametrize(
    "lines",
    [
        "ligand,a,b|EGF,,10.5|EGF,2.5,20.5",
        "ligand,rep,protein,value|EGF,1,b,10.5|EGF,2,a,2.5|EGF,2,b,20.5",
    ],
)
def test_wells_are_numbered_where_the_order_would_mislead(read, lines):
    wells = read(lines).groupby("well")["value"].agg(sorted)
    assert wells.tolist() == [[10.5], [2.5, 20.5]]


def test_the_next_plate_loses_no_readout_or_factor(read):
    first = Declaration.of(read("ligand,oxygen,x,y|none,air,1.5,3.5|EGF,air,7.5,4.5"))
    assert set(read("ligand,x,z|none,1.5,2.5|EGF,7.5,3.5", declaration=first).readout) == {"x", "z"}
    with pytest.raises(InputError, match="oxygen holds"):
        read("ligand,oxygen,x" + "|EGF,air,1.5|EGF,low,7.5" * 2, declaration=first)


def test_conditions_are_read_as_their_data_were(read, file):
    data = read("given,x|EtOH,1.5|EGF,7.5|IGF,3.5", stimuli="given", control="EtOH")
    wanted = read_conditions(file("given\nEtOH\nigf+egf\n"), data)
    assert wanted["stimuli"].tolist() == ["", "EGF+IGF"]


def test_a_filter_that_hides_rows_is_asked_about(workbook):
    def filtered(sheet):
        sheet.auto_filter.ref = "A1:B3"
        sheet.auto_filter.add_filter_column(0, ["EGF"])
        sheet.row_dimensions[2].hidden = True

    path = workbook(filtered, Notes=[["x"]], Data=[["ligand", "x"], ["none", 1.5], ["EGF", 7.5]])
    with pytest.raises(InputError, match="--hidden read"):
        read_perturbations(path)
    assert [len(read_perturbations(path, hidden=x)) for x in ("read", "skip")] == [2, 1]


def test_roles_for_a_tree(file):
    lines = [f"{'ab'[i % 2]} x,{i // 4},{i + 1},{i * 7 % 5}.{i},{i}.5,0.{i}" for i in range(8)]
    table = read_measurements(file("\n".join([",gel,lane,blot,speed,speed SD", *lines])))
    assert column_roles(table, response="Speed") == {
        "column 1": "group",
        "gel": "plate",
        "lane": "well",
        "blot": "signals",
        "speed": "response",
        "speed SD": "ignore",
    }


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_order_names_and_units_change_no_reading(tmp_path, seed, is_long):
    random = np.random.default_rng(seed)
    levels = [["BSA", "EGF"], [0, 1], [0, 3, 10], ["a", "b"], [1, 2]]
    design = ["ligand", "MEKi", "TNF", "plate", "replicate"]
    table = pd.MultiIndex.from_product(levels, names=design).to_frame(index=False)
    table[["ERK", "AKT", "JNK"]] = random.lognormal(6, 1, (len(table), 3)).round(1)
    table.loc[random.integers(len(table), size=3), "AKT"] = np.nan

    def wells(table, names, unit):
        table = table.rename(columns=names).replace({"ligand": names})
        if is_long:
            keys = [names.get(name, name) for name in design]
            table = table.melt(keys, var_name="protein", value_name="MFI")
        if names:
            table = table.sample(frac=1, random_state=seed).sample(
                frac=1, axis=1, random_state=seed
            )
        table.to_csv(tmp_path / "plate.csv", index=False)
        data = read_perturbations(tmp_path / "plate.csv")
        data["value"] = (data["value"] / unit).round(6)
        for old, new in names.items():
            data = data.replace(new, old, regex=True)
        data["stimuli"] = (
            data["stimuli"].str.replace("000", "").str.split("+").map(sorted).map(tuple)
        )
        keys = ["stimuli", "inhibitors", "plate"]
        well = data["well"] if "well" in data else data.groupby([*keys, "readout"]).cumcount()
        return sorted(
            (key[:3], sorted(zip(rows.readout, rows.value, strict=True)))
            for key, rows in data.groupby([*keys, well])
        )

    unit = random.choice([1e-3, 3.7, 1e4])
    names = {old: "Q" + "".join(random.choice(list("bcdfgh"), 5)) for old in ("EGF", "TNF", "ERK")}
    changed = table.assign(TNF=table.TNF * 1000, **table[["ERK", "AKT", "JNK"]] * unit)
    expected = wells(table, {}, 1)
    assert len(expected) == 48
    assert wells(changed, names, unit) == expected
