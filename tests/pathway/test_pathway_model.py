from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.patches import PathPatch

from benchmarks import pathway as benchmark
from benchmarks.pathway_simulation import Truth
from cascadelib import InputError, PathwayModel, read_perturbations, read_sif, write_graphml
from cascadelib.plots import pathway
from cascadelib.plots.theme import BLUE

CONDITION = ["stimuli", "inhibitors", "time"]
STRENGTHS = {
    ("S0", "RAF"): 2.0,
    ("RAF", "MEK"): 1.2,
    ("MEK", "ERK"): 1.5,
    ("ERK", "RAF"): -0.4,
    ("S1", "AKT"): 2.0,
    ("S2", "JNK"): 1.5,
    ("AKT", "S6"): 0.8,
    ("ERK", "S6"): 0.6,
    ("JNK", "S6"): 0.0,
}
DRUGS = {"MEK": (0.8, -0.5), "AKT": (0.7, 0.0), "ERK": (0.6, -0.3)}
TRUTH = Truth(STRENGTHS, ["MEK", "ERK", "AKT", "JNK", "S6"], DRUGS)


def plate(truth=TRUTH, seed=0, **options):
    return truth.plate(np.random.default_rng(seed), **{"noise": 0.05} | options)


def asked(stimuli, inhibitors="", time=30.0):
    return pd.DataFrame([(stimuli, inhibitors, time)], columns=CONDITION)


def by_ends(table):
    return table.set_index(["source", "target"])


@pytest.fixture(scope="module")
def model():
    return PathwayModel(TRUTH.prior).fit(plate())


def test_strengths_paths_and_potencies_are_recovered(model):
    edges, paths = by_ends(model.edges_), by_ends(model.paths_)
    for ends in TRUTH.visible:
        assert edges.strength[ends] == pytest.approx(STRENGTHS[ends], abs=0.08)
    assert paths.strength.to_dict() == pytest.approx(
        {("S0", "MEK"): 2.4, ("ERK", "MEK"): -0.48}, rel=0.08
    )
    blocked = model.inhibitors_.query("effect == 'share blocked'").set_index("node").strength
    assert blocked.to_dict() == pytest.approx({n: d[0] for n, d in DRUGS.items()}, abs=0.1)


def test_what_the_data_cannot_tell_or_does_not_support_is_named(model):
    edges = by_ends(model.edges_)
    assert edges.verdict["JNK", "S6"] == "not supported"
    assert edges.verdict["S0", "RAF"] == "supported in a path"
    assert edges.upper["S0", "RAF"] == np.inf
    assert "RAF → MEK" in edges.tied_to["S0", "RAF"]
    assert edges.index[edges.feedback].tolist() == [("ERK", "RAF")]


@pytest.mark.parametrize(
    ("scale", "convert", "unit"),
    [("log2", np.log2, 1), ("log10", np.log10, 1), ("difference", lambda v: 1e4 * np.log(v), 1e4)],
)
def test_the_scale_does_not_change_the_network(model, scale, convert, unit):
    data = plate().assign(value=lambda table: convert(table.value / 1000))
    data.attrs["scale"] = scale
    found, expected = by_ends(PathwayModel(TRUTH.prior).fit(data).edges_), by_ends(model.edges_)
    assert found.strength["MEK", "ERK"] == pytest.approx(expected.strength["MEK", "ERK"], rel=0.03)
    assert found.strength["S1", "AKT"] == pytest.approx(2 * unit, rel=0.03)


def test_a_mix_that_was_never_measured_is_predicted(model):
    found = model.predict(asked("S0+S1", "AKT+MEK")).set_index("readout")
    true = 1000 * np.exp(pd.Series(TRUTH.levels(["S0", "S1"], ["AKT", "MEK"]))[found.index])
    np.testing.assert_allclose(found.predicted, true, rtol=0.15)
    assert true.between(found.lower, found.upper).all()


def test_held_out_error_stands_beside_its_rivals(model):
    scores = model.validate()
    assert scores.index.tolist() == ["PathwayModel", "CombinationModel", "linear regression"]
    assert scores.share.idxmin() == "PathwayModel"  # the prior is true here


def test_a_deleted_edge_is_proposed_and_can_be_accepted():
    short = PathwayModel(TRUTH.prior.query("source != 'ERK' or target != 'S6'")).fit(plate())
    best = short.missing_edges(1)
    assert best[["source", "sign", "target"]].to_numpy().tolist() == [["ERK", 1, "S6"]]
    assert best.gain[0] > 0.5
    assert by_ends(short.accept(best).edges_).strength["ERK", "S6"] == pytest.approx(0.6, abs=0.05)
    assert len(short.edges_) == len(STRENGTHS) - 1


def test_lines_share_all_but_a_planted_rewiring():
    lines = {"A": TRUTH, "B": TRUTH, "C": TRUTH.changed(("AKT", "S6"), 0.25)}
    data = pd.concat([plate(t, seed, line=name) for seed, (name, t) in enumerate(lines.items())])
    model = PathwayModel(TRUTH.prior).fit(data)
    [row] = model.rewired_.to_dict("records")
    assert (row["cell_line"], row["source"], row["target"]) == ("C", "AKT", "S6")
    assert (row["shared"], row["strength"]) == pytest.approx((0.8, 0.2), abs=0.05)
    s6 = model.predict(asked("S1")).query("readout == 'S6'").set_index("cell_line").predicted
    np.testing.assert_allclose(np.log(s6 / 1000), [1.6, 1.6, 0.4], atol=0.1)
    assert set(model.predict(asked("S1").assign(cell_line="B")).cell_line) == {"B"}
    with pytest.raises(InputError, match="'D' was not fitted"):
        model.predict(asked("S1").assign(cell_line="D"))
    assert PathwayModel(TRUTH.prior).fit(data.query("cell_line != 'C'")).rewired_.empty


def test_unmatched_names_are_listed_and_still_predicted():
    data = plate().replace({"readout": {"S6": "pS6"}})
    model = PathwayModel(TRUTH.prior).fit(data)
    assert model.unmatched_.to_numpy().tolist() == [["pS6", "readout", "S6"]]
    assert "pS6" in model.notes_[0]
    found = model.predict(asked("S1")).set_index("readout").predicted
    assert np.log(found["pS6"] / 1000) == pytest.approx(1.6, abs=0.4)
    data.attrs["nodes"] = {"pS6": "S6"}
    assert PathwayModel(TRUTH.prior).fit(data).unmatched_.empty


def test_the_time_of_most_response_is_taken_and_every_time_predicted():
    late = plate(TRUTH.changed(("S1", "AKT"), 0.25), 1).assign(time=120.0)
    start = plate().query("stimuli == '' and inhibitors == ''").assign(time=0.0)
    data = pd.concat([start, plate().query("stimuli != '' or inhibitors != ''"), late])
    model = PathwayModel(TRUTH.prior).fit(data)
    assert model.time_ == 30
    assert by_ends(model.edges_).strength["S1", "AKT"] == pytest.approx(2, abs=0.1)
    found = model.predict(pd.concat([asked("", "", 0), asked("S1"), asked("S1", "", 120)]))
    akt = np.log(found.query("readout == 'AKT'").predicted / 1000)
    np.testing.assert_allclose(akt, [0, 2, 0.5], atol=0.12)
    edges = by_ends(PathwayModel(TRUTH.prior, time=120).fit(data).edges_)
    assert edges.strength["S1", "AKT"] == pytest.approx(0.5, abs=0.1)


def test_each_dose_has_its_own_share():
    low = plate(TRUTH.changed(("S1", "AKT"), 0.5), 1).query("stimuli == 'S1'")
    data = pd.concat([plate().replace({"S1": "S1@100"}), low.assign(stimuli="S1@1")])
    model = PathwayModel(TRUTH.prior).fit(data)
    assert model.inhibitors_.query("treatment == 'S1@1'").strength.item() == pytest.approx(
        0.5, abs=0.03
    )
    between = model.predict(asked("S1@10")).query("readout == 'AKT'").predicted.item()
    assert np.log(between / 1000) == pytest.approx(1.5, abs=0.1)
    with pytest.raises(InputError, match="above every dose"):
        model.predict(asked("S1@1000"))


def test_a_plate_that_shares_no_condition_is_no_effect():
    data = plate().assign(plate=lambda table: np.where(table.inhibitors == "AKT", "b", "a"))
    data.loc[data.plate == "b", "value"] /= 3
    model = PathwayModel(TRUTH.prior).fit(data)
    basal = model.inhibitors_.query("node == 'AKT' and effect == 'basal change'")
    assert basal.strength.item() == pytest.approx(0, abs=0.15)


def test_one_wild_cell_moves_no_strength_far():
    data = plate().drop_duplicates([*CONDITION, "readout"])
    wild = data.eval("stimuli == 'S2' and inhibitors == 'MEK' and readout == 'S6'")
    data = data.assign(value=data.value.mask(wild, 50 * data.value))
    model = PathwayModel(TRUTH.prior).fit(data)
    [note], edges = model.notes_, by_ends(model.edges_)
    assert note.startswith("A S6 with stimulus S2 and inhibitor MEK")
    for ends in TRUTH.visible:
        assert edges.strength[ends] == pytest.approx(STRENGTHS[ends], abs=0.15)


def test_flat_data_supports_nothing():
    silent = replace(TRUTH, strengths=dict.fromkeys(STRENGTHS, 0.0))
    model = PathwayModel(TRUTH.prior).fit(plate(silent, noise=0))
    assert not model.edges_.verdict.str.startswith("supported").any()
    assert not (model.missing_edges().gain > 0.01).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PathwayModel("prior.sif").fit(plate()), "read_sif"),
        (lambda: PathwayModel(TRUTH.prior[:0]).fit(plate()), "no edges"),
        (lambda: PathwayModel(TRUTH.prior.assign(sign=0)).fit(plate()), "sign of 1 or -1"),
        (lambda: PathwayModel(TRUTH.prior[:1]).fit(plate()), "No readout is in the prior"),
        (lambda: PathwayModel(TRUTH.prior, time=5).fit(plate()), "Choose from: 30"),
        (lambda: PathwayModel(TRUTH.prior).fit(plate()[:5]), "two conditions"),
        (lambda: PathwayModel(TRUTH.prior).fit(plate()[:0]), "no measured value"),
        (lambda: PathwayModel(TRUTH.prior).predict(asked("S1")), "not fitted"),
        (lambda: PathwayModel(TRUTH.prior).validate(), "not fitted"),
        (lambda: PathwayModel(TRUTH.prior).fit(plate()).missing_edges(0), "whole number"),
        (lambda: PathwayModel(TRUTH.prior).fit(plate()).predict(asked("", "RAF")), "never uses"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_width_is_strength_and_feedback_has_its_own_colour(model):
    [ax] = pathway.figure(model.edges_, model.nodes_).axes
    curves = [patch for patch in ax.patches if isinstance(patch, PathPatch)]
    widths = [curve.get_linewidth() for curve in curves]
    assert np.corrcoef(widths, model.edges_.strength.abs())[0, 1] == pytest.approx(1)
    blue = [to_hex(curve.get_edgecolor()) == BLUE.lower() for curve in curves]
    assert blue == model.edges_.feedback.tolist()


def test_the_export_keeps_the_strengths(model, tmp_path):
    write_graphml(model.edges_, tmp_path / "fit.graphml")
    found = nx.read_graphml(tmp_path / "fit.graphml").edges["MEK", "ERK"]
    assert found["strength"] == by_ends(model.edges_).strength["MEK", "ERK"]


def test_intervals_hold_the_truth_nine_times_in_ten():
    assert 0.85 <= pd.concat(map(benchmark.coverage, range(30))).inside.mean() <= 0.95


def test_klinger_agrees_with_stasnet(shared_data):
    data = read_perturbations(shared_data / "as_saved/klinger_ht29.tsv")
    model = PathwayModel(read_sif(shared_data / "as_saved/klinger_prior.sif")).fit(data)
    edges = by_ends(model.edges_)
    assert 1.43 < edges.strength["MEK", "ERK"] < 2.25
    assert 3.06 < edges.strength["IGF", "IGFR"] < 3.46
    assert by_ends(model.paths_).upper["ERK", "MEK"] < 0
    first = model.missing_edges(3).query("target == 'P70S6K'")
    assert set(first.source) & {"TGFA", "EGFR", "RAF"}


@pytest.mark.parametrize(("line", "limit"), [("CCK81", 0.45), ("COLO320HSR", 1.0)])
def test_colorectal_predictions_stay_near_the_data(shared_data, line, limit):
    study = pd.read_csv(shared_data / "studies/colorectal.csv", keep_default_na=False)
    prior = read_sif(shared_data / "as_saved/colorectal_prior.sif")
    assert benchmark.hidden_grid(study[study.cell_line == line], prior)["PathwayModel"] < limit


def test_changes_from_a_control_of_zeros_are_not_logged_again():
    data = plate().assign(value=lambda table: np.log(table.value / 1000) + 0.2)
    data = data.query("inhibitors == ''").assign(value=lambda table: table.value.abs())
    data.loc[data.stimuli == "", "value"] = 0.0
    data.loc[data.index[-3], "value"] = -0.01  # too few negatives to show the scale
    edges = by_ends(PathwayModel(TRUTH.prior).fit(data).edges_)
    assert edges.strength["S1", "AKT"] == pytest.approx(2.1, abs=0.2)
