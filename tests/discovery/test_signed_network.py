import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.false_discoveries import FAULTS, discovery_rates
from cascadelib import (
    InputError,
    NoiseModel,
    SignedNetwork,
    compare_networks,
    cross_validate,
    datasets,
    read_midas,
    read_perturbations,
)
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.discovery.effects import trapezoid_weights
from cascadelib.discovery.graph import link_names
from cascadelib.eduati.published import TABLE_1

UNIT = NoiseModel(1, 0)


@pytest.fixture
def one_readout(tidy):
    def build(levels):
        wells = {("", "", 0): 100, ("", "", 30): 100} | levels
        return tidy({well: {"R": level} for well, level in wells.items()})

    return build


def names(network):
    return set(link_names(network.links_))


def test_each_kind_of_effect_gets_its_sign(one_readout):
    up = {("A", "", 30): 200, ("A", "X", 30): 100, ("B", "", 30): 200, ("B", "Y", 30): 300}
    down = {("C", "", 30): 10, ("D", "", 30): 10, ("D", "Z", 30): 100}
    network = SignedNetwork(noise=UNIT).fit(one_readout(up | down))
    assert names(network) == {"A → X → R", "B → R", "Y ⊣ R against B", "C ⊣ R", "D → Z ⊣ R"}
    signs = network.edges_.set_index(["source", "target"])["sign"]
    assert set(signs[signs < 0].index) == {("Y", "R"), ("C", "R"), ("Z", "R")}
    unsigned = SignedNetwork(noise=UNIT, signed=False).fit(one_readout(up | down))
    assert names(unsigned) == {"A → X → R", "B → R"}


def test_an_inhibitor_that_only_shifts_the_baseline_is_no_link(one_readout):
    data = one_readout({("A", "", 30): 200, ("", "X", 0): 20, ("A", "X", 30): 200})
    assert names(SignedNetwork(noise=UNIT).fit(data)) == {"A → R"}


def test_drugs_without_any_stimulus_give_links(one_readout):
    network = SignedNetwork(noise=UNIT).fit(one_readout({("", "X", 30): 20, ("", "Y", 30): 101}))
    assert names(network) == {"X → R (unstimulated)"}
    assert network.links_["confidence"].item() == 1


def test_a_large_fold_change_counts_in_a_noisy_assay(one_readout):
    network = SignedNetwork(noise=NoiseModel(0, 0.5)).fit(one_readout({("A", "", 30): 10_000}))
    assert network.links_["k"].item() == pytest.approx(np.log(100) / 0.5 / np.sqrt(2))


def test_evidence_is_pooled_over_other_inhibitors(one_readout):
    levels = {"": 200, "X": 197, "Y": 200, "X+Y": 197, "Z": 200, "X+Z": 197}
    data = one_readout({("A", inhibitors, 30): level for inhibitors, level in levels.items()})
    effect = SignedNetwork(noise=UNIT).fit(data).effects_.query("inhibitor == 'X'").iloc[0]
    se = np.sqrt(2 / 3)
    assert effect[["effect", "se", "score"]].tolist() == pytest.approx([-3, se, -3 / se])
    assert (effect["lower"], effect["upper"]) == pytest.approx(stats.norm.interval(0.9, -3, se))


def test_area_is_the_trapezoid_rule(one_readout):
    times, rises = np.array([10.0, 30, 120]), np.array([3.0, 4, 3])
    levels = {("A", "", t): 100 + rise for t, rise in zip(times, rises, strict=True)}
    data = one_readout(levels | {("", "", t): 100 for t in times})
    weights = trapezoid_weights(times)
    area = np.trapezoid([0, *rises], [0, *times])
    assert weights @ rises == pytest.approx(area)
    score = SignedNetwork(noise=UNIT, test="area").fit(data).effects_["score"].item()
    assert score == pytest.approx(area / np.sqrt(2 * weights @ weights))


@pytest.mark.parametrize("seed", range(5))
def test_without_inhibitors_the_q_values_are_benjamini_hochbergs(seed):
    noise = NoiseModel(2500, 0)
    data = simulate_cascade(6, 0, 3, noise=noise, random_state=seed).data
    data = pd.concat([data, data.assign(value=data["value"] + 100)])  # so that none is lone
    effects = SignedNetwork(0.1, noise).fit(data).effects_
    q = stats.false_discovery_control(2 * stats.norm.sf(effects["score"].abs()))
    assert effects["q"].to_numpy() == pytest.approx(q)
    assert (effects["called"] == (q <= 0.1)).all()


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("replicates", [1, 2])
def test_false_discoveries_stay_under_the_stated_rate(fault, replicates):
    rates = discovery_rates(fault, 20, replicates=replicates)
    assert rates["false"] <= 0.05
    assert rates["power"] > 0.5


def test_confidence_is_the_normal_tail_beyond_the_threshold(one_readout):
    data = one_readout({("A", "", 30): 100 + 4 * np.sqrt(2)})
    network = SignedNetwork(noise=UNIT, k=3).fit(data)
    assert network.links_["confidence"].item() == pytest.approx(stats.norm.cdf(1))


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("triplicate_clean", {"EGF → MEK → ERK"}),
        ("triplicate_failed_control", {"EGF → MEK → ERK"}),
        ("triplicate_typo", {"EGF → MEK → ERK"}),
        ("two_plates", {"EGF → MEK → ERK"}),
        ("two_plates_own_controls", {"EGF → MEK → ERK"}),
        ("noisy_readout", {"EGF → MEK → ERK"}),
        ("basal_inhibitor", {"EGF → ERK", "TNF → ERK", "PI3K → AKT (unstimulated)"}),
        ("and_gate", {"A → AKT", "A AND B → ERK"}),
    ],
)
def test_the_cases(cases, case, expected):
    assert (
        names(SignedNetwork().fit(read_perturbations(cases / f"networks/{case}.csv"))) == expected
    )


def test_plates_that_share_nothing_are_not_compared(cases):
    network = SignedNetwork().fit(read_perturbations(cases / "networks/two_plates.csv"))
    assert set(network.effects_.query("inhibitor == ''")["stimulus"]) == {"EGF"}
    assert "share no condition" in network.notes_[0]
    assert "not tested: IGF1, TNF" in network.notes_[1]


def test_nothing_to_test_is_said(tidy):
    network = SignedNetwork().fit(tidy({(name, "", 30): {"R": [5, 6, 7]} for name in "AB"}))
    assert network.effects_.empty and network.links_.empty and network.edges_.empty
    assert network.notes_[0].startswith("Nothing could be tested")


@pytest.mark.parametrize("without", ["stimuli == 'S1' and inhibitors == ''", "time < 0"])
def test_six_of_seven_inhibitors_make_a_link_whatever_the_lone_well_says(without):
    data = simulate_cascade(3, 7, effects=False, noise=NoiseModel(0, 0.1)).data
    raised = data.eval("stimuli == 'S1' and readout == 'R1' and time > 0")
    raised &= ~data["inhibitors"].isin(["", "K1"])
    data = data.assign(value=data["value"].mask(raised, data["value"] * 3)).query(
        f"not ({without})"
    )
    assert ["S1", "R1", 1] in SignedNetwork().fit(data).links_[
        ["stimulus", "readout", "sign"]
    ].values.tolist()


def test_doses_are_one_node_and_need_no_control(tidy):
    rng = np.random.default_rng(0)
    wells = {
        ("", f"K@{dose}", 30): {"R": rng.normal(100 / (1 + dose), 1), "Q": rng.normal(100, 3)}
        for dose in np.geomspace(0.01, 100, 9).round(2)
    }
    assert names(SignedNetwork().fit(tidy(wells))) == {"K → R (unstimulated)"}


@pytest.mark.parametrize("scale", ["fold", "log2"])
def test_declared_ratios_need_no_control_row(tidy, scale):
    folds = {"A": [4.1, 3.9, 4.0], "B": [1.02, 0.97, 1.0]}
    data = tidy({(name, "", 30): {"R": values} for name, values in folds.items()})
    data = data.assign(value=np.log2(data["value"])) if scale == "log2" else data
    data.attrs["scale"] = scale
    links = SignedNetwork().fit(data).links_
    assert links[["stimulus", "effect"]].values.tolist() == [["A", pytest.approx(2, abs=0.05)]]


def test_dream4_gives_most_of_table_1_with_both_routes_through_pi3k(dream4):
    found = TABLE_1.merge(SignedNetwork().fit(dream4.train).links_)
    assert len(found) >= 9
    assert set(found.query("inhibitor == 'PI3K'")["stimulus"]) == {"IGF1", "TGFa"}


def test_klinger_has_mek_to_erk(shared_data):
    data = read_perturbations(shared_data / "as_saved/klinger_ht29.tsv")
    link = SignedNetwork().fit(data).links_.query("inhibitor == 'MEK' and readout == 'ERK'").iloc[0]
    assert link["lower"] < -3 < link["upper"]


@pytest.mark.parametrize("change", ["a failed well", "baseline_subtracted", "z_scores"])
def test_hepg2_keeps_its_links(change):
    data = datasets.hepg2()
    well = data.eval("stimuli == 'TGFa' and inhibitors == '' and time == 30")
    values = data.groupby("readout")["value"]
    changed = {
        "a failed well": data["value"].mask(well, data["value"] / 10),
        "baseline_subtracted": data["value"] - values.transform("first"),
        "z_scores": (data["value"] - values.transform("mean")) / values.transform("std"),
    }[change]
    before, after = (names(SignedNetwork().fit(d)) for d in (data, data.assign(value=changed)))
    assert len(before ^ after) <= 0.25 * len(before)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_rows_changes_no_link(dream4, seed):
    shuffled = dream4.train.sample(frac=1, random_state=seed)
    pd.testing.assert_frame_equal(
        *(SignedNetwork().fit(d).links_ for d in (dream4.train, shuffled))
    )


def test_validation_checks_each_replicate_on_the_others():
    scores = SignedNetwork().fit(simulate_cascade(replicates=3).data).validate()
    assert scores.loc["SignedNetwork", "share"] > 0.95
    assert 0.25 < scores.loc["chance", "share"] < 0.5
    assert SignedNetwork().fit(simulate_cascade().data).validate().empty


@pytest.mark.parametrize("factor", [1e-6, 0.37, 1e6])
def test_a_change_of_unit_changes_no_link(dream4, factor):
    scaled = dream4.train.assign(value=dream4.train["value"] * factor)
    pd.testing.assert_frame_equal(*(SignedNetwork().fit(d).links_ for d in (dream4.train, scaled)))


def test_logged_values_give_the_strong_links_too(dream4):
    logged = dream4.train.assign(value=np.log2(dream4.train["value"] / 1000))
    strongest = SignedNetwork().fit(logged).links_.query("stimulus == 'IL1a' and sign == 1")
    assert {"Ikb", "HSP27", "JNK12", "p38"} <= set(strongest["readout"])


def test_a_near_miss_is_not_called_a_difference(one_readout):
    levels = {"strong": 104.5, "near": 103.5, "none": 100}
    networks = {
        line: SignedNetwork(noise=UNIT, k=3).fit(one_readout({("A", "", 30): level}))
        for line, level in levels.items()
    }
    networks["other"] = SignedNetwork(noise=UNIT).fit(one_readout({("B", "", 30): 100}))
    networks["noisy"] = SignedNetwork(noise=NoiseModel(20, 0)).fit(
        one_readout({("A", "", 30): 101})
    )
    statuses = compare_networks(networks)["status"].tolist()
    assert statuses == ["present", "unclear", "absent", "untested", "unclear"]


def test_inhibiting_mek_raises_akt_in_the_liver_panel(shared_data):
    data = read_midas(shared_data / "liver_panel/two_cell_lines.csv").query("cell_line == 'HepG2'")
    assert "MEK12 ⊣ AKT against TGFa" in names(SignedNetwork().fit(data))


@pytest.mark.parametrize("setting", [{"fdr": 5}, {"k": -1}, {"test": "mean"}, {"noise": 3}])
def test_bad_settings_are_named(dream4, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        SignedNetwork(**setting).fit(dream4.train)


def test_copied_rows_add_no_evidence(dream4):
    twice = pd.concat([dream4.train] * 2)
    pd.testing.assert_frame_equal(*(SignedNetwork().fit(d).links_ for d in (dream4.train, twice)))


def test_a_treatment_in_every_row_is_background():
    data = simulate_cascade(3, 2, 3).data
    in_serum = data.assign(stimuli=data["stimuli"] + "+serum")
    pd.testing.assert_frame_equal(*(SignedNetwork().fit(d).links_ for d in (data, in_serum)))
    pd.testing.assert_frame_equal(cross_validate(data), cross_validate(in_serum))


def test_replicates_that_disagree_count_for_less(one_readout):
    agree, disagree = (
        SignedNetwork(noise=UNIT).fit(one_readout({("A", "", 30): wells})).effects_.iloc[0]
        for wells in ([109.5, 110, 110.5], [106, 110, 114])
    )
    assert agree["effect"] == disagree["effect"] == pytest.approx(10)
    assert disagree["se"] > 1.3 * agree["se"]


def test_a_tiny_plate_that_agrees_by_luck_gives_no_faint_link(tidy):
    levels = {"": [530, 480, 520], "A": [9100, 700, 8700], "B": [560, 500, 540]}
    wells = {
        (stimulus, inhibitor, 30): {"R": level}
        for stimulus, row in levels.items()
        for inhibitor, level in zip(["", "X", "Y"], row, strict=True)
    }
    assert names(SignedNetwork().fit(tidy(wells))) == {"A → X → R"}
