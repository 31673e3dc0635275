"""What the reports show of the data, on examples that can be worked by hand."""

import numpy as np
import pandas as pd
import pytest

from cascadelib import NoiseModel, SignalResponse, SignedNetwork, plots
from cascadelib.experiment.quality import Checked
from cascadelib.hautaniemi.synthetic import drug_screen
from cascadelib.plots import measurements as drawing
from cascadelib.reports import CellLines, measurements, network, trees

NOISE = NoiseModel(10, 0.05)
LEVELS = {("", ""): 1000, ("EGF", ""): 8000, ("", "MEK"): 500, ("EGF", "MEK"): 1000}


@pytest.fixture
def plate(tidy):
    return tidy({(*given, 30): {"ERK": x, "AKT": 700} for given, x in LEVELS.items()})


def test_a_response_is_the_log2_change_from_untreated_cells(plate):
    table = measurements.peak_responses(Checked(plate, NOISE)).query("readout == 'ERK'")
    found = table.set_index(["stimuli", "inhibitors"])["response"].to_dict()
    assert found == pytest.approx({k: np.log2(x / 1000) for k, x in LEVELS.items()}, abs=0.01)


def test_log_ratios_without_a_control_are_shown_as_they_are(tidy):
    ratios = [2.0, -1.5, 3.0, -2.5, -1.0, 4.0]
    data = tidy({(f"S{n}", "", 30): {"R": x} for n, x in enumerate(ratios)})
    assert measurements.peak_responses(Checked(data))["response"].tolist() == ratios


def test_a_replicate_that_is_left_out_is_marked_in_the_heatmap_and_among_the_wells(plate):
    rng = np.random.default_rng(0)
    data = pd.concat([plate] * 4, ignore_index=True)
    data["value"] *= rng.lognormal(0, 0.03, len(data))
    [*_, bad] = data.query("stimuli == 'EGF' and inhibitors == '' and readout == 'AKT'").index
    data.loc[bad, "value"] *= 30
    experiment = Checked(data, NOISE)
    marked = measurements.peak_responses(experiment).query("flagged")
    assert marked[["stimuli", "inhibitors", "readout"]].to_numpy().tolist() == [["EGF", "", "AKT"]]
    wells = measurements.checked_wells(experiment, data)
    assert wells.loc[wells["quality"] != "", "quality"].to_dict() == {bad: "left out"}


def test_a_links_wells_are_told_apart_by_its_treatments(plate):
    fitted = SignedNetwork(noise=NOISE).fit(plate)
    links = network.named_links(fitted).query("stimulus == 'EGF' and inhibitor == 'MEK'")
    wells = measurements.link_wells(fitted.experiment_, links)
    arms = dict(zip(wells["arm"], wells["value"], strict=True))
    assert arms == {"neither": 1000, "stimulus": 8000, "inhibitor": 500, "both": 1000}


def test_of_very_many_wells_a_link_keeps_its_own(plate, monkeypatch):
    monkeypatch.setattr(measurements, "MAX_WELLS", 1)
    links = pd.DataFrame({"stimulus": ["EGF"], "inhibitor": "", "readout": "ERK"})
    assert measurements.nearest_wells(plate, links)["value"].tolist() == [1000, 8000]
    assert measurements.nearest_wells(plate, links[:0]).empty


def test_a_cut_heatmap_keeps_the_strongest_readouts_and_says_so(tidy):
    levels = {f"R{n}": 100 + n for n in range(70)}
    data = tidy({("", "", 1): dict.fromkeys(levels, 100), ("A", "", 1): levels})
    _, [ax] = plots.panels()
    shown = drawing.heatmap(measurements.peak_responses(Checked(data, NOISE)), ax)
    assert set(shown["readout"]) == {f"R{n}" for n in range(20, 70)}
    assert "50 of 70" in ax.get_xlabel()


def test_like_lines_are_clustered_together():
    profiles = pd.DataFrame([[0, 0], [5, 5], [0.1, 0], [5, 4.9]], list("axby"))
    profiles.columns = pd.MultiIndex.from_tuples([("R", "A", ""), ("R", "B", "")])
    _, axes = plots.panels(1, 2)
    order = "".join(drawing.clustered_lines(profiles, *axes).index)
    assert set(order[:2]) in [{"a", "b"}, {"x", "y"}]


def test_nothing_tested_never_reads_as_no_link(plate, tidy):
    untestable = tidy({("A", "X", 30): {"R": 100}, ("B", "Y", 30): {"R": 900}})
    flat = plate.assign(value=np.arange(len(plate)) + 500)
    said = {}
    for name, data in {"untestable": untestable, "flat": flat}.items():
        networks = CellLines({"": data}).fit(SignedNetwork(noise=NOISE))
        said[name] = " ".join(network.link_findings(networks, networks.table("links_")))
    assert ("Nothing could be tested" in said["untestable"], "No link" in said["untestable"]) == (
        True,
        False,
    )
    assert said["flat"].startswith("No link passes")


def test_the_summary_does_not_grow_with_the_lines(plate):
    networks = CellLines({f"line{n}": plate for n in range(14)}).fit(SignedNetwork(noise=NOISE))
    said = list(network.link_findings(networks, networks.map(network.named_links).table()))
    said += network.shared_findings(network.compared(networks))
    assert len(said) == 2
    assert "EGF → MEK → ERK in 14 of 14" in said[1]


def test_every_replicate_is_behind_the_rule_of_its_condition():
    screen = drug_screen(n_drugs=2, n_replicates=3)
    study = SignalResponse("mitosis", "dose", "drug", "replicate").fit(screen)
    rows = trees.rows_of_rules(trees.tested(screen, study, None, 0, 2), screen)
    assert sorted(rows["mitosis"].dropna()) == sorted(screen["mitosis"].dropna())
    assert rows["rule"].value_counts().to_dict() == (3 * study.rules_["measured"]).to_dict()
