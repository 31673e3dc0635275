import numpy as np
import pandas as pd
import pytest

from cascadelib import InputError, NoiseModel, datasets, read_perturbations
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.experiment.names import match_names, nearest
from cascadelib.experiment.pairs import condition_pairs
from cascadelib.experiment.quality import Checked
from cascadelib.experiment.scale import Scale, quantile, scale_name
from cascadelib.experiment.scatter import clipped_variance, shrunk

PROPORTIONAL = NoiseModel(0, 0.1)


def well(data, stimuli, inhibitors):
    return (data["stimuli"] == stimuli) & (data["inhibitors"] == inhibitors) & (data["time"] == 30)


def named(checked, problem):
    flags = checked.flags[checked.flags["problem"] == problem]
    return flags[["stimuli", "inhibitors", "well", "readout"]].to_numpy().tolist()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("replicates", [1, 3])
def test_a_sound_plate_is_left_alone(seed, replicates):
    data = simulate_cascade(replicates=replicates, random_state=seed).data
    checked = Checked(data)
    assert checked.flags.empty
    pd.testing.assert_frame_equal(checked.kept, data)


@pytest.mark.parametrize("condition", [("", ""), ("TGFa", ""), ("IL1a", "PI3K")])
@pytest.mark.parametrize("logged", [False, True])
def test_a_well_at_a_tenth_is_found_and_rescaled(condition, logged):
    data = datasets.hepg2()
    failed = data.assign(value=data["value"].mask(well(data, *condition), data["value"] / 10))
    checked = Checked(
        failed.assign(value=np.log2(failed["value"] / 800 + 1e-3)) if logged else failed
    )
    assert named(checked, "failed well") == [[*condition, "1", ""]]
    assert checked.flags["size"].item() == pytest.approx(-np.log2(10), abs=0.6)


def test_a_dead_well_is_left_out():
    data = datasets.hepg2()
    dead = well(data, "TGFa", "")
    checked = Checked(data.assign(value=data["value"].mask(dead, 0.0)))
    assert checked.flags["action"].tolist() == ["left out"]
    assert checked.kept.index.equals(data.index[~dead])


def test_a_stimulus_that_raises_all_and_a_drug_that_blocks_all_are_no_faults():
    data = simulate_cascade(effects=False, noise=PROPORTIONAL).data
    raised = (data["stimuli"] == "S1") & (data["inhibitors"] != "K1") & (data["time"] > 0)
    assert Checked(data.assign(value=data["value"].mask(raised, data["value"] * 8))).flags.empty


def test_egf_is_no_fault_in_cck81(shared_data):
    study = pd.read_csv(shared_data / "studies/colorectal.csv", keep_default_na=False)
    assert Checked(study.query("cell_line == 'CCK81'")).flags.empty


def test_the_failed_control_and_the_typo_are_named(cases):
    failed, typo = (
        Checked(read_perturbations(cases / f"networks/triplicate_{name}.csv"))
        for name in ("failed_control", "typo")
    )
    assert named(failed, "failed well") == [["", "", "1", ""]]
    assert [flag[-1] for flag in named(typo, "outlying replicate")] == ["AKT"]
    assert typo.kept.query("readout == 'AKT'")["value"].max() < 1500


@pytest.mark.parametrize("factor", [0.1, 10])
def test_relatives_decide_between_two_replicates(factor):
    data = simulate_cascade(replicates=2, effects=False, noise=PROPORTIONAL).data
    wrong = data.index[well(data, "S2", "K1") & (data["readout"] == "R3")][1]
    data.loc[wrong, "value"] *= factor
    assert data.index.difference(Checked(data).kept.index).tolist() == [wrong]


def test_plates_are_aligned_on_what_they_share():
    data = simulate_cascade(replicates=3, noise=PROPORTIONAL).data
    data["plate"] = data.groupby(["stimuli", "inhibitors", "time", "readout"]).cumcount()
    shifted = Checked(data.assign(value=data["value"] * 2.0 ** (data["plate"] - 1)))
    assert shifted.flags["size"].tolist() == pytest.approx([-1, 0, 1], abs=0.05)
    assert (shifted.kept["value"] / data["value"]).between(0.9, 1.1).all()
    assert shifted.sd == pytest.approx(0.1 / np.log(2), rel=0.25)


@pytest.mark.parametrize("replicates", [1, 2])
def test_each_readout_has_its_own_noise(replicates):
    data = simulate_cascade(6, 5, 12, replicates=replicates, noise=PROPORTIONAL).data
    extra = np.random.default_rng(1).normal(0, 0.6, len(data)) * (data["readout"] == "R1")
    sd = Checked(data.assign(value=data["value"] * np.exp(extra))).sd * np.log(2)
    assert sd[0] == pytest.approx(0.6, rel=0.3)
    assert np.median(sd[1:]) == pytest.approx(0.1, rel=0.2)


def test_clipping_recovers_noise_among_effects():
    steps = np.random.default_rng(0).normal(0, 2, (20_000, 2))
    steps[:6000, 1] += 40
    assert clipped_variance(steps)[0] == pytest.approx(4, rel=0.05)


def test_shrinking_helps_alike_readouts_and_spares_an_unlike_one():
    own = np.random.default_rng(0).chisquare(4, 200) / 4
    variance, dof = shrunk(np.append(own, 100), np.full(201, 4.0))
    assert np.log(variance[:-1]).std() < np.log(own).std() / 2
    assert np.median(dof) > 10
    assert variance[-1] > 80


def test_doses_are_paired_from_the_outside_in():
    pairs = condition_pairs([((), ("K@10",)), ((), ("K@2",)), ((), ()), ((), ("K@0.5",))])
    found = zip(pairs.low, pairs.high, pairs.span, pairs.plain, strict=True)
    assert set(found) == {(2, 0, 1, True), (3, 1, 1 / 3, False)}
    assert pairs.effects == [(True, "K", "")]


def test_no_single_cell_decides_the_scale():
    levels = np.random.default_rng(0).uniform(0.3, 2, 105)
    assert scale_name([*levels, -0.2]) == scale_name([*levels, -50]) == "intensity"
    assert scale_name([*levels * 500, -30, -12, -5]) == "intensity"
    assert scale_name(np.log(levels)) == "difference"
    assert scale_name(levels, "log2") == "log2"
    with pytest.raises(InputError, match="intensity"):
        scale_name(levels, "linear")


def test_the_plain_scale_is_log2_and_can_be_undone():
    levels = np.array([[100.0, 1], [800, 4], [0, np.nan]])
    scale = Scale.of(levels)
    assert np.diff(scale.forward(levels), axis=0)[0] == pytest.approx([3, 2], abs=0.03)
    np.testing.assert_allclose(scale.back(scale.forward(levels)), levels)
    np.testing.assert_allclose(quantile(levels, 0.3), np.nanquantile(levels, 0.3, axis=0))


def test_names_match_by_spelling_or_declaration_alone():
    names, nodes = ["p-38", "Trametinib@5", "MEK1"], ["P38", "MEK"]
    assert match_names(names, nodes, {"Trametinib": "mek"}) == {
        "p-38": "P38",
        "Trametinib@5": "MEK",
    }
    assert nearest("MEK1", nodes) == "MEK"


def test_two_failed_wells_do_not_outvote_a_sound_one():
    data = simulate_cascade(replicates=3, noise=PROPORTIONAL).data
    failed = data.index[well(data, "S2", "K1")][: 2 * data["readout"].nunique()]
    data.loc[failed, "value"] /= 10
    assert data.index.difference(Checked(data).kept.index).equals(failed)


def test_a_control_of_zeros_marks_log_ratios_that_seldom_fall(tidy):
    rises = {(f"S{n}", "", 30): dict.fromkeys("ABCD", n + 1.5) for n in range(20)}
    small = {("", "K", 30): dict(zip("ABCD", [-0.1, -0.2, -0.1, 0.1], strict=True))}
    control = {("", "", 30): dict.fromkeys("ABCD", 0)}
    assert Checked(tidy(rises | small)).scale.name == "intensity"
    assert Checked(tidy(rises | small | control)).scale.name == "difference"
