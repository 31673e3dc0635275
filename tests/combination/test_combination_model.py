import pickle

import numpy as np
import pandas as pd
import pytest

from cascadelib import (
    BooleanLinear,
    CombinationModel,
    InputError,
    NoiseModel,
    read_midas,
    read_perturbations,
)
from cascadelib.combination import mixtures, process, surface
from cascadelib.combination.replay import compare, hide_combinations
from cascadelib.combination.simulation import simulate_cascade

NOISE = NoiseModel(300, 0.08)
KEYS = ["stimuli", "inhibitors", "time"]
NUMBERS = ["predicted", "lower", "upper"]


def tidy(levels):
    rows = [(*condition, 30, "ERK", value) for condition, value in levels.items()]
    return pd.DataFrame(rows, columns=[*KEYS, "readout", "value"])


def ask(model, stimuli, inhibitors="", time=30):
    return model.predict(pd.DataFrame([(stimuli, inhibitors, time)], columns=KEYS)).iloc[0]


@pytest.fixture(scope="module")
def split():
    train, test = hide_combinations(simulate_cascade(3, 2, 4, together=2).data)
    return train, test[KEYS].drop_duplicates()


@pytest.fixture(scope="module")
def model(split):
    return CombinationModel(NOISE).fit(split[0])


def test_two_partial_inhibitors_multiply():
    levels = {("", name): 500 for name in ["", "K", "L"]}
    levels |= {("A", ""): 8500, ("A", "K"): 4500, ("A", "L"): 4500}
    both = ask(CombinationModel(NOISE).fit(tidy(levels)), "A", "K+L")
    assert both.predicted == pytest.approx(2500, rel=0.25)  # subtracting would give 500
    assert both.lower < 2500 < both.upper


def test_an_inhibitor_spares_the_route_it_does_not_touch():
    levels = {("", ""): 500, ("", "K"): 500, ("A", ""): 6000, ("A", "K"): 550}
    levels |= {("B", ""): 6000, ("B", "K"): 6000}
    model = CombinationModel(NOISE).fit(tidy(levels))
    assert ask(model, "A+B", "K").predicted == pytest.approx(6000, rel=0.2)


def test_falls_and_rises_of_the_unusual_sign_carry_over():
    levels = {("", ""): 6000, ("", "K"): 12000, ("A", ""): 1000, ("B", ""): 6000}
    model = CombinationModel(NOISE).fit(tidy(levels))
    assert ask(model, "A+B").predicted < 2000
    assert ask(model, "B", "K").predicted > 9000


def test_learns_an_and_gate_from_measured_combinations():
    levels = {
        (stimuli, inhibitor): 9000 if stimuli == "A+B" else 500
        for stimuli in ["", "A", "B", "C", "A+B", "A+C"]
        for inhibitor in ["", "K", "L", "M"]
    }
    model = CombinationModel(NOISE).fit(tidy(levels))
    assert ask(model, "A+B", "K+L").predicted > 6500
    assert ask(model, "A+C", "K+L").predicted < 1000


def test_stays_within_the_range_of_a_saturating_assay():
    names = list("ABCDEFGHIJKL")
    levels = {("", ""): 500} | {(name, ""): 24_000 + 50 * i for i, name in enumerate(names)}
    everything = ask(CombinationModel(NOISE).fit(tidy(levels)), "+".join(names))
    assert 22_000 < everything.predicted < 27_000 and everything.upper < 29_000  # with noise


def test_baselines_from_another_batch_barely_move_predictions(split, model):
    train, conditions = split
    lone = (train.time == 0) & (train.inhibitors == "K1+K2")
    shifted = CombinationModel(NOISE).fit(train.assign(value=train.value / np.where(lone, 8, 1)))
    ratios = shifted.predict(conditions).predicted / model.predict(conditions).predicted
    assert ratios.between(0.7, 1.2).all()


def test_levels_far_below_the_noise_sd_keep_their_pattern():
    levels = {("", ""): 100, ("", "K"): 100, ("A", ""): 300, ("A", "K"): 110}
    levels |= {("B", ""): 100, ("B", "K"): 100, ("C", ""): 20_000}
    model = CombinationModel(NOISE).fit(tidy(levels))
    assert ask(model, "A+B").predicted == pytest.approx(300, rel=0.25)
    assert ask(model, "A+B", "K").predicted == pytest.approx(110, rel=0.25)


def test_one_surprising_mixture_moves_its_relatives_no_further_than_their_parts():
    levels = {("", name): 500 for name in ["", "K", "L"]}
    for stimulus in "AB":
        levels |= {(stimulus, ""): 20_000, (stimulus, "K"): 5000, (stimulus, "L"): 5000}
    before = ask(CombinationModel(NOISE).fit(tidy(levels)), "A", "K+L")
    surprised = CombinationModel(NOISE).fit(tidy(levels | {("A+B", "K+L"): 15_000}))
    assert before.predicted < ask(surprised, "A", "K+L").predicted < 5000


def test_beats_the_papers_rule_and_covers_nine_in_ten_on_simulated_cascades():
    ours, theirs = [], []
    for seed in range(100, 106):
        train, test = hide_combinations(simulate_cascade(together=2, random_state=seed).data)
        ours.append(compare(CombinationModel(NOISE).fit(train), test, NOISE))
        theirs.append(compare(BooleanLinear(noise=NOISE).fit(train), test, NOISE))
    ours, theirs = pd.concat(ours), pd.concat(theirs)
    assert ours.squared_ne.mean() < 0.6 * theirs.squared_ne.mean()
    assert 0.85 < ours.value.between(ours.lower, ours.upper).mean() < 0.95


@pytest.mark.parametrize(("line", "paper"), [("HepG2", 9.33), ("PriHu", 9.32)])
def test_liver_panel(shared_data, line, paper):
    panel = read_midas(shared_data / "liver_panel" / "two_cell_lines.csv")
    train, test = hide_combinations(panel[panel.cell_line == line])
    table = compare(CombinationModel(NOISE).fit(train), test, NOISE)
    assert len(table) == 52 * 18
    assert table.squared_ne.mean() <= 0.6 * paper
    assert 0.85 <= table.value.between(table.lower, table.upper).mean() <= 0.95


@pytest.mark.parametrize("factor", [1e-6, 1e5])
@pytest.mark.parametrize("given", [True, False])
def test_units_do_not_matter(split, factor, given):
    train, conditions = split
    noises = (NOISE, NoiseModel(300 * factor, 0.08)) if given else (None, None)
    plain = CombinationModel(noises[0]).fit(train).predict(conditions)
    scaled = CombinationModel(noises[1]).fit(train.assign(value=train.value * factor))
    np.testing.assert_allclose(scaled.predict(conditions)[NUMBERS] / factor, plain[NUMBERS], 1e-6)


def test_order_batches_and_pickling_do_not_matter(split, model, monkeypatch):
    train, conditions = split
    for module, name in [(process, "CELLS"), (process, "KEPT"), (mixtures, "CELLS")]:
        monkeypatch.setattr(module, name, 1)
    other = CombinationModel(NOISE).fit(train.sample(frac=1, random_state=0))
    found = pickle.loads(pickle.dumps(other)).predict(conditions[::-1])
    monkeypatch.undo()
    both = model.predict(conditions).merge(found, on=[*KEYS, "readout"])
    assert len(both) == 4 * len(conditions)
    np.testing.assert_allclose(both.filter(like="_x"), both.filter(like="_y"), 1e-6)


@pytest.mark.parametrize("noise", [None, NoiseModel(0.2, 0), NoiseModel(0, 0.05)])
@pytest.mark.parametrize("offset", [0, -12, 1000])
def test_logged_and_negative_values(noise, offset):
    data = simulate_cascade(together=2, noise=NoiseModel(0, 0.1)).data
    train, test = hide_combinations(data.assign(value=np.log2(data.value) + offset))
    table = compare(CombinationModel(noise).fit(train), test, NOISE)
    assert (table.lower <= table.predicted).all() and (table.predicted <= table.upper).all()
    if noise is None or not noise.cv:  # 5% of an arbitrary offset describes no real noise
        assert (table.predicted - table.value).std() < 0.5 * table.value.std()


@pytest.mark.parametrize("noise", [NOISE, NoiseModel(0, 0.1), NoiseModel(1, 0)])
@pytest.mark.parametrize("value", [0, 7000, -7000])
def test_constant_data_predicts_the_constant(noise, value):
    data = tidy({("", ""): value, ("A", ""): value, ("", "K"): value})
    found = ask(CombinationModel(noise).fit(data), "A", "K")
    assert found.predicted == pytest.approx(value, abs=1.5 * noise.variance(value) ** 0.5 + 1e-6)


def test_replicates_narrow_the_belief_and_missing_values_are_skipped():
    data = simulate_cascade(2, 1, 2, replicates=6).data
    once = data.assign(value=data.value.mask(data.duplicated([*KEYS, "readout"])))
    many, few = (CombinationModel(NOISE).fit(table).effects() for table in (data, once))
    assert (many.upper - many.lower).mean() < 0.7 * (few.upper - few.lower).mean()


def test_a_readout_is_predicted_only_at_times_when_it_was_measured():
    data = simulate_cascade(2, 1, 2, times=(10, 30)).data.query("readout == 'R1' or time != 10")
    asked = pd.DataFrame({"stimuli": "S2+S1", "inhibitors": "", "time": [10, 30, 0, 10]})
    table = CombinationModel(NOISE).fit(data).predict(asked)
    assert table.time.tolist() == [10, 30, 30, 0, 0, 10]
    assert table.columns.tolist() == [*KEYS, "readout", *NUMBERS]
    assert set(table.stimuli) == {"S2+S1"}


def test_stimuli_do_nothing_at_time_zero(model):
    assert ask(model, "S1+S2", "K1", 0).predicted == ask(model, "", "K1", 0).predicted


def test_no_conditions_give_an_empty_table(split, model):
    assert model.predict(split[1][:0]).shape == (0, 7)


def test_effects_find_the_signed_links_of_a_simulation():
    data, links = simulate_cascade(replicates=8, random_state=1)
    effects = CombinationModel(NOISE).fit(data).effects()
    table = effects.merge(links, how="left").fillna({"sign": 0})
    sign = np.sign(table.change) * np.where(table.inhibitor == "", 1, -1)
    large = table.change.abs() > 0.25 * table.before
    assert (sign == table.sign)[large].all() and large.sum() > 0.7 * len(links)
    quiet = table[table.sign == 0]
    assert ((quiet.lower < 0) & (quiet.upper > 0)).mean() > 0.85


def assert_fits(data):
    for _, line in data.groupby("cell_line"):
        model = CombinationModel().fit(line)
        table = line.merge(model.predict(line[KEYS].drop_duplicates()))
        assert len(table) == len(line) and np.isfinite(table[NUMBERS]).all(axis=None)
        assert table.value.between(table.lower, table.upper).mean() > 0.8


def test_fits_every_awkward_case(cases):
    for path in cases.glob("*.csv"):
        assert_fits(read_midas(path))


def test_fits_files_as_their_authors_saved_them(shared_data):
    for path in (shared_data / "midas").glob("*.csv"):
        assert_fits(read_midas(path))


@pytest.mark.parametrize(
    ("condition", "message"),
    [(("EGF", "", 30), "'EGF'"), (("S1", "S2", 30), "inhibitor 'S2'"), (("S1", "", 7), "Time 7")],
)
def test_refuses_what_the_data_says_nothing_about(model, condition, message):
    with pytest.raises(InputError, match=message):
        ask(model, *condition)


def test_refuses_data_past_its_limit(split, monkeypatch):
    monkeypatch.setattr(surface, "MAX_SIMPLE", 5)
    with pytest.raises(InputError, match="the limit is 5"):
        CombinationModel(NOISE).fit(split[0])


def test_many_mixtures_are_fitted_in_groups_with_little_loss(monkeypatch):
    data = simulate_cascade(5, 4, 3, together=2).data.query("time > 0")
    whole = compare(CombinationModel(NOISE).fit(data), data, NOISE)
    monkeypatch.setattr(mixtures, "GROUP", 40)
    grouped = compare(CombinationModel(NOISE).fit(data), data, NOISE)
    assert grouped.squared_ne.mean() < 1.5 * whole.squared_ne.mean() < 2.5


@pytest.mark.parametrize("noise", [None, NOISE])
def test_inert_treatments_change_nothing(noise):
    levels = {
        (stimulus, inhibitor): (8500 if stimulus == "A" else 500) / (1 + (inhibitor == "K"))
        for stimulus in ["", *"ABC"]
        for inhibitor in ["", *"KLMN"]
    }
    data = pd.concat([tidy(levels)] * 3)
    data["value"] *= np.random.default_rng(0).lognormal(0, 0.03, len(data))
    model = CombinationModel(noise).fit(data)
    for inhibitor in ["", "K"]:
        crowded = ask(model, "A+B+C", f"{inhibitor}+L+M+N").predicted
        assert crowded == pytest.approx(levels["A", inhibitor], rel=0.1)


def test_inert_inhibitors_add_no_bias_and_little_noise_without_replicates():
    stimuli, inhibitors = ["", "A", "B"], ["", "K", *"LMNO"]
    keys = [(s, i, 30, f"R{r}") for s in stimuli for i in inhibitors for r in range(6)]
    plate = pd.DataFrame(keys, columns=[*KEYS, "readout"])
    number = plate.readout.str[1].astype(int)
    raised = plate.stimuli == np.where(number % 2, "B", "A")
    truth = (
        1000 * (1 + number) * np.where(raised & ~((plate.inhibitors == "K") & (number < 3)), 8, 1)
    )
    asked, errors = pd.DataFrame([("A", "L+M+N+O", 30)], columns=KEYS), []
    for seed in range(12):
        noisy = truth * np.random.default_rng(seed).lognormal(0, 0.1, len(truth))
        found = CombinationModel().fit(plate.assign(value=noisy)).predict(asked).predicted
        errors += [*np.log(found / truth[(plate.stimuli == "A") & (plate.inhibitors == "")].values)]
    assert abs(np.mean(errors)) < 0.05 and np.std(errors) < 0.125  # one well's is 0.1


def test_stimuli_may_add_up_where_nothing_shows_saturation(cases):
    model = CombinationModel().fit(read_perturbations(cases / "networks" / "additive.csv"))
    both = ask(model, "A+B")
    assert both.readout == "ERK" and 7500 < both.predicted < 10_500 < both.upper


def test_a_mistyped_replicate_is_named_and_left_out(cases):
    model = CombinationModel().fit(read_perturbations(cases / "networks" / "triplicate_typo.csv"))
    asked = pd.DataFrame([("IGF1+TNF", "PI3K", 30)], columns=KEYS)
    found = model.predict(asked).set_index("readout").predicted["AKT"]
    assert found == pytest.approx(1000, rel=0.1)
    assert model.experiment_.flags.readout.tolist() == ["AKT"]


def test_one_wild_value_without_replicates_drives_nothing():
    train, test = hide_combinations(simulate_cascade(together=2, random_state=3).data)
    wild = train.query("stimuli == 'S1' and inhibitors == 'K1' and time > 0").value.idxmin()
    spoilt = train.assign(value=train.value.mask(train.index == wild, train.value * 100))
    clean, found = (compare(CombinationModel().fit(x), test, NOISE) for x in (train, spoilt))
    assert (found.predicted / clean.predicted).between(0.5, 2).all()


@pytest.mark.parametrize("line", ["HepG2", "PriHu"])
def test_liver_panel_survives_any_failed_ligand_well(shared_data, line):
    panel = read_midas(shared_data / "liver_panel" / "two_cell_lines.csv")
    train, test = hide_combinations(panel[panel.cell_line == line])
    for ligand in set(train.stimuli[train.time > 0]) - {""}:
        well = (train.stimuli == ligand) & (train.inhibitors == "") & (train.time > 0)
        model = CombinationModel(NOISE).fit(train.assign(value=train.value / np.where(well, 5, 1)))
        assert compare(model, test, NOISE).squared_ne.mean() <= 0.6 * 9.32
