"""Rules rest on measurements, and the verdict faces fair baselines. All tables are synthetic."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict, cross_val_score

from cascadelib import CostTree, InputError, SignalResponse, read_table
from cascadelib.hautaniemi import synthetic
from cascadelib.hautaniemi.tree import Sample, Tree, ordinal_cost
from cascadelib.trees import splitting

CASES = Path(__file__).parents[1] / "cases" / "trees"


def fitted(name):
    return SignalResponse("mitosis", "dose", "drug").fit(read_table(CASES / f"tree_{name}.csv"))


def random_table(seed, n_rows, n_signals):
    values = np.random.default_rng(seed).normal(size=(n_rows, n_signals))
    return pd.DataFrame(values).add_prefix("s")


@pytest.mark.parametrize("name", ["columns_reversed", "one_negative"])
def test_the_order_of_columns_and_one_negative_value_change_nothing(name):
    clean, other = fitted("clean"), fitted(name)
    assert clean.nodes_.feature[0] == "ERK"
    assert other.nodes_.equals(clean.nodes_)
    assert other.validate().accuracy["tree"] == clean.validate().accuracy["tree"]


def test_an_outlying_response_moves_no_boundary_and_is_named():
    table = read_table(CASES / "tree_outlier.csv")
    without = SignalResponse("mitosis", "dose", "drug").fit(table.drop(table.mitosis.idxmax()))
    assert fitted("outlier").model_.cuts[0] == pytest.approx(without.model_.cuts[0])
    assert any("is 13.16 for drug 2 at 0.316" in note for note in fitted("outlier").notes_)


@pytest.mark.parametrize("row", [0, 6, 17])
def test_an_outlying_signal_leaves_the_root_alone(screen, row):
    table = screen.query("replicate == 1").reset_index(drop=True)
    wild = table.assign(ERK=table.ERK.mask(table.index == row, 1e4))
    before, after = (SignalResponse("mitosis", "dose", "drug").fit(own) for own in (table, wild))
    assert after.nodes_.feature[0] == before.nodes_.feature[0]
    assert after.nodes_.threshold[0] == pytest.approx(before.nodes_.threshold[0], rel=0.2)


def test_copies_and_other_responses_are_left_out_and_named(screen):
    assert any("Left out" in n and "mitosis_percent" in n for n in fitted("leak").notes_)
    study = SignalResponse("mitosis", "dose", "drug").fit(screen.assign(X=np.sqrt(screen.mitosis)))
    assert study.dataset_.other_responses == ["X", "apoptosis"]


def test_plates_alone_do_not_beat_the_baselines():
    assert fitted("plate_effect").verdict().startswith("The signals do not beat the cues")


@pytest.mark.parametrize("seed", range(3))
def test_loading_alone_does_not_beat_the_baselines(seed):
    table = 2 ** (0.2 * random_table(seed, 30, 6)).add(random_table(seed + 9, 30, 1).s0, axis=0)
    verdict = SignalResponse("s0").fit(table).verdict()
    assert verdict.startswith("The signals do not") and "uneven loading" in verdict


def test_two_signals_of_one_pathway_are_not_taken_for_loading(screen, study_of):
    assert study_of(signals=["ERK", "RSK"]).fit(screen).verdict().startswith("The signals beat")


def test_whether_the_drug_was_given_is_a_baseline_and_ties_do_not_sink_the_majority():
    labels = [f"{ligand} {drug}" for ligand in "ABCDEFG" for drug in ("DMSO", "lap")]
    table = random_table(0, 14, 3).assign(condition=labels, fate=["lives", "dies"] * 7)
    accuracy = SignalResponse("fate").fit(table).validate().accuracy
    assert (accuracy["cues_only"], accuracy["majority"]) == (1, 0.5)


@pytest.mark.parametrize("seed", range(12))
def test_every_rule_holds_two_measured_conditions(seed):
    n_rows = [14, 16, 40][seed % 3]
    table = random_table(seed, n_rows, 8)
    signals = table.mask(random_table(seed + 50, n_rows, 8) > 0.8 if seed % 2 else table > 9)
    study = SignalResponse("y").fit(signals.assign(y=table.s0 + table.s1 * table.s2))
    leaves, conditions = study.nodes_.query("left < 0"), study.conditions_
    assert leaves.measured.min() >= 2 and len(leaves) <= max(3, n_rows // 7)
    assert list(leaves.measured) == list(conditions.groupby("rule").size())
    right = (conditions.predicted == conditions.measured).groupby(conditions.rule).sum()
    assert list(leaves.correct) == list(right)


def test_a_sentence_has_its_number_boundaries_and_evidence(screen, study_of):
    study = study_of(classes=[0.5, 0.8]).fit(screen)
    study.stability(4)
    medians, rule = screen.groupby(["drug", "dose"]).median(), study.rules_.loc[1]
    under = medians.query(rule.conditions.replace("≤", "<="))
    assert list(study.model_.boundaries()) == ["≤ 0.5", "0.5 to 0.8", "> 0.8"]
    assert study.sentences()[0].startswith(f"If {rule.conditions}, mitosis is low (≤ 0.5). Rule 1")
    assert study.sentences()[0].endswith(
        f"right for {(under.mitosis <= 0.5).sum()} of {len(under)} measured conditions; "
        f"comes back in {rule.recurs:.0%} of resamples."
    )


@pytest.mark.parametrize("header", ["condition", "sample", "Unnamed: 0"])
def test_rows_with_one_label_are_replicates_though_it_was_not_named(screen, header):
    labels = "c" + screen.groupby(["drug", "dose"]).ngroup().astype(str)
    table = screen.drop(columns=["drug", "dose", "replicate"]).assign(**{header: labels})
    assert len(SignalResponse("mitosis").fit(table).conditions_) == 35


def test_a_split_is_the_best_under_blur_by_brute_force():
    x = np.random.default_rng(0).normal(size=60)
    y = x + np.random.default_rng(1).normal(size=60)
    targets, width = (y - y.mean())[:, None], splitting.blur(x[:, None])[0]
    tree = splitting.grow(x[:, None], targets, (y > 0) * 1, ordinal_cost(2), 2, 1, 0)

    def left_over(cut):
        sides = norm.cdf(cut, x, width), norm.sf(cut, x, width)
        return sum(w @ (y - np.average(y, weights=w)) ** 2 for w in sides)

    cuts = (np.sort(x)[1:-2] + np.sort(x)[2:-1]) / 2
    assert tree.threshold[0] == pytest.approx(min(cuts, key=left_over))


def test_neighbouring_leaves_of_one_class_become_one():
    sample = Sample.of(np.arange(8.0)[:, None], np.array([0, 0, 1, 1, 1, 1, 2, 2]), 3)
    arrays = [0, 0, -1, -1, 0, -1, -1], [3.5, 1.5, 0, 0, 5.5, 0, 0], [4, 3, -1, -1, 6, -1, -1]
    tree = Tree(*map(np.array, arrays), np.array([1, 0, 0, 1, 1, 1, 2]), None)
    tree = splitting.merged(tree._replace(counts=tree.tally(sample)), ordinal_cost(3))
    assert list(tree.threshold[tree.splits]) == [1.5, 5.5]
    assert list(tree.label[tree.apply(sample.features)]) == [0, 0, 1, 1, 1, 1, 2, 2]
    assert np.array_equal(tree.counts, tree.tally(sample))


def test_a_rule_names_a_group_of_signals_that_move_together():
    rng = np.random.default_rng(0)
    modules = rng.normal(size=(10, 5))
    sites = np.hstack([np.repeat(modules, 40, axis=1), np.zeros((10, 300))])
    table = pd.DataFrame(2 ** (sites + rng.normal(0, 0.3, sites.shape))).add_prefix("site")
    study = SignalResponse("y").fit(table.assign(y=modules[:, 0]))
    members = study.groups_.query("group == @study.nodes_.feature[0]").signal
    assert members.isin(table.columns[:40]).sum() >= max(30, 0.8 * len(members))
    assert study.predict(table).rule.equals(study.conditions_.rule.astype("Int64"))


def test_q2_agrees_with_scikit_learn_and_the_verdict_says_when_only_pls_predicts():
    signals = random_table(0, 60, 12).clip(-1.5, 1.5)
    y = signals @ np.tile([1, -1], 6)
    study = SignalResponse("y").fit(signals.assign(y=y))
    assert "PLS regression predicts it and the tree does not" in study.verdict()
    oracle = cross_val_predict(PLSRegression(2), signals, y, cv=LeaveOneOut())
    q2, numbers = study.validation_.q2.loc["y"], study.validation_.numbers
    assert q2.pls == pytest.approx(r2_score(y, oracle), abs=0.02)
    assert q2.tree == pytest.approx(r2_score(numbers.measured, numbers.tree))


def test_intervals_hold_nine_in_ten_new_conditions():
    table = random_table(0, 2300, 3)
    table["y"] = np.tanh(2 * table.s0) + 0.3 * table.pop("s2")
    result = SignalResponse("y").fit(table[:300]).predict(table[300:])
    assert table.y[300:].between(result.lower, result.upper).mean() == pytest.approx(0.9, abs=0.04)


def test_a_table_past_the_rows_that_a_tree_is_grown_on_is_scored_whole():
    table = random_table(0, 12_000, 3)
    study = SignalResponse("fate").fit(table.assign(fate=table.s1 > 0.7))
    assert study.nodes_.threshold[0] == pytest.approx(0.7, abs=0.02)
    assert study.nodes_.measured[0] == len(study.conditions_) == 12_000


def test_each_line_of_a_screen_is_fitted_as_if_alone(study_of):
    lines = {f"line {seed}": synthetic.drug_screen(seed, n_drugs=3) for seed in range(2)}
    together, alone = study_of().screen(lines), study_of().screen({"line 1": lines["line 1"]})
    assert together.loc["line 1"].equals(alone.loc["line 1"])


@pytest.mark.parametrize("model", [SignalResponse("y", max_depth=2), CostTree(max_depth=2)])
def test_both_models_clone_and_ask_to_be_fitted(model):
    assert repr(clone(model)) == repr(model) and "max_depth=2" in repr(model)
    with pytest.raises(InputError, match="not fitted"):
        model.validate()


def test_close_thresholds_are_told_apart():
    table = pd.read_csv(CASES / "close_thresholds.csv")
    rules = CostTree().fit(table[["MFI"]], table.y).rules_
    assert rules.conditions[2] == "24998.5 < MFI ≤ 25001.5"


def test_scorers_see_ordered_classes_rightly():
    table = pd.read_csv(CASES / "ordered_classes.csv")
    y = pd.Categorical(table.iloc[:, -1], ["slow", "fast"])
    assert cross_val_score(CostTree(), table.iloc[:, :-1], y, scoring="roc_auc").mean() > 0.98


def test_a_cost_table_is_read_by_its_labels():
    cost = pd.DataFrame([[0, 9], [1, 0]], ["slow", "fast"], ["slow", "fast"])
    X, y = np.zeros((4, 1)), ["fast", "fast", "fast", "slow"]
    for table in (cost, cost.iloc[::-1], cost.iloc[:, ::-1]):
        assert CostTree(table).fit(X, y).predict(X)[0] == "slow"
