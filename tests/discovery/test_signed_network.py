import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cascadelib import (
    InputError,
    NoiseModel,
    SignedNetwork,
    compare_networks,
    cross_validate,
    read_midas,
)
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.discovery.calibration import discovery_rates
from cascadelib.discovery.effects import trapezoid_weights
from cascadelib.eduati.network import link_names
from cascadelib.experiment.noise import DREAM4_NOISE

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
    assert names(network) == {"A → X → R", "B → R", "Y ⊣ R under B", "C ⊣ R", "D → Z ⊣ R"}
    signs = network.edges_.set_index(["source", "target"])["sign"]
    assert set(signs[signs < 0].index) == {("Y", "R"), ("C", "R"), ("Z", "R")}
    unsigned = SignedNetwork(noise=UNIT, signed=False).fit(one_readout(up | down))
    assert names(unsigned) == {"A → X → R", "B → R"}


def test_an_inhibitor_that_only_shifts_the_baseline_is_no_link(one_readout):
    data = one_readout({("A", "", 30): 200, ("", "X", 0): 20, ("A", "X", 30): 200})
    assert names(SignedNetwork(noise=UNIT).fit(data)) == {"A → R"}


def test_drugs_without_any_stimulus_give_links(one_readout):
    network = SignedNetwork(noise=UNIT).fit(one_readout({("", "X", 30): 20, ("", "Y", 30): 101}))
    assert names(network) == {"X → R"}
    assert network.links_["confidence"].item() == 1


def test_a_large_fold_change_counts_in_a_noisy_assay(one_readout):
    network = SignedNetwork(noise=NoiseModel(0, 0.5)).fit(one_readout({("A", "", 30): 10_000}))
    assert network.links_["k"].item() == pytest.approx(np.log(100) / 0.5 / np.sqrt(2))


def test_evidence_is_pooled_over_other_inhibitors(one_readout):
    levels = {"": 200, "X": 197, "Y": 200, "X+Y": 197, "Z": 200, "X+Z": 197}
    data = one_readout({("A", inhibitors, 30): level for inhibitors, level in levels.items()})
    scores = SignedNetwork(noise=UNIT).fit(data).scores_
    assert scores.inhibitor[0, 0, 0] == pytest.approx(-3 / np.sqrt(2) * np.sqrt(3))


def test_area_is_the_trapezoid_rule(one_readout):
    times, rises = np.array([10.0, 30, 120]), np.array([3.0, 4, 2])
    levels = {("A", "", t): 100 + rise for t, rise in zip(times, rises, strict=True)}
    data = one_readout(levels | {("", "", t): 100 for t in times})
    weights = trapezoid_weights(times)
    area = np.trapezoid([0, *rises], [0, *times])
    assert weights @ rises == pytest.approx(area)
    score = SignedNetwork(noise=UNIT, test="area").fit(data).scores_.stimulus.item()
    assert score == pytest.approx(area / np.sqrt(2 * weights @ weights))


@pytest.mark.parametrize("seed", range(5))
def test_without_inhibitors_the_threshold_is_benjamini_hochbergs(seed):
    data = simulate_cascade(6, 0, 20, noise=NoiseModel(2500, 0), random_state=seed).data
    network = SignedNetwork(0.1, NoiseModel(2500, 0), n_resamples=1).fit(data)
    z = np.abs(network.scores_.stimulus).ravel()
    rejected = stats.false_discovery_control(2 * stats.norm.sf(z)) <= 0.1
    assert rejected.any()
    assert ((z > network.k_) == rejected).all()


@pytest.mark.parametrize("effects", [True, False])
@pytest.mark.parametrize(("noise", "replicates"), [(DREAM4_NOISE, 1), (None, 1), (None, 2)])
def test_false_discoveries_stay_under_the_stated_rate(noise, replicates, effects):
    network = SignedNetwork(0.1, noise, n_resamples=1)
    rates = discovery_rates(network, 40, replicates=replicates, effects=effects)
    assert rates["false_share"] <= 0.1
    assert rates["links"] > 10 or not effects


def test_confidence_is_the_normal_tail_beyond_the_threshold(one_readout):
    data = one_readout({("A", "", 30): 100 + 4 * np.sqrt(2)})
    network = SignedNetwork(noise=UNIT, k=3, n_resamples=20_000).fit(data)
    assert network.links_["confidence"].item() == pytest.approx(stats.norm.cdf(1), abs=0.01)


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
    assert "MEK12 ⊣ AKT under TGFa" in names(SignedNetwork().fit(data))


@pytest.mark.parametrize("setting", [{"fdr": 5}, {"k": -1}, {"test": "mean"}, {"n_resamples": 0}])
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
