from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, kstest

from cascadelib import InputError, SignalResponse, read_table
from cascadelib.hautaniemi import synthetic
from cascadelib.trees import validation


@pytest.mark.parametrize("settings", [synthetic.PAPER, synthetic.COLUMNS], ids=["paper", "default"])
@pytest.mark.parametrize("by", ["group", "dose"])
def test_changing_held_out_values_does_not_change_that_folds_tree(blots, settings, by):
    study = SignalResponse(**{**settings, "n_trees": 3, "n_points": 300}).fit(blots)
    experiment, rng = study.dataset_, np.random.default_rng(0)
    for held in validation.folds(experiment, by)[:2]:
        changed = experiment.values.copy()
        changed[held] *= rng.lognormal(0, 3, changed[held].shape)
        first, test = validation.fit_without(experiment, study, held)
        second, other = validation.fit_without(experiment.having(changed), study, held)
        assert first.model.tree.identity() == second.model.tree.identity()
        assert np.array_equal(first.model.cuts, second.model.cuts)
        assert not np.allclose(test, other)


def test_scores_agree_with_the_predictions(screen, study_of):
    study = study_of().fit(screen)
    scores, held = study.validate(by="group"), study.validation_.predictions
    assert list(scores.index) == ["tree", "cues_only", "majority"]
    assert len(held) == 35 and (held.groupby("fold").group.nunique() == 1).all()
    for name, row in scores.iterrows():
        misses = (held[name].cat.codes - held.measured.cat.codes).abs()
        interval = binomtest(int((misses == 0).sum()), 35).proportion_ci(method="wilson")
        assert (row.accuracy, row.mean_cost) == pytest.approx(((misses == 0).mean(), misses.mean()))
        assert (row.lower, row.upper) == pytest.approx(interval)
    assert np.trace(study.validation_.confusion) == round(35 * scores.accuracy["tree"])
    assert study.findings()[0].startswith("The signals beat both baselines.")


def test_the_report_says_first_when_the_dose_alone_does_better(screen, study_of):
    screen["mitosis"] = screen.dose.rank(method="dense")
    study = study_of(signals=["JNK", "p38"]).fit(screen)
    assert study.findings()[0].startswith("The signals do not beat the cues alone")
    assert study.validation_.scores.accuracy["cues_only"] == 1


def test_the_cues_include_the_group_when_a_dose_is_held_out(screen, study_of):
    screen["mitosis"] = screen.drug.map(dict(zip(screen.drug.unique(), "abaca", strict=True)))
    assert study_of().fit(screen).validate("dose").accuracy["cues_only"] == 1


def test_the_cues_include_those_that_the_user_did_not_name(screen, study_of):
    screen["mitosis"] = screen.dose.rank(method="dense")
    assert study_of(dose=None).fit(screen).validate("group").accuracy["cues_only"] == 1


def test_a_fold_with_a_constant_response_is_not_scored_as_perfect(blots):
    study = SignalResponse(**synthetic.COLUMNS, n_trees=3).fit(blots)
    assert study.validate("group").accuracy.max() <= 0.5


def test_on_noise_accuracy_is_chance_and_p_values_are_uniform():
    scores = []
    for seed in range(24):
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(24, 3)), columns=[*"xyr"])
        table = table.assign(dose=np.tile(range(12), 2), drug=np.repeat([*"ab"], 12))
        study = SignalResponse("r", "dose", "drug", classes=2, n_trees=1, n_points=50).fit(table)
        scores.append(study.validate("group", n_permutations=7).loc["tree"])
    scores = pd.DataFrame(scores)
    smoothed = scores.p_value - np.random.default_rng(0).random(len(scores)) / 8
    assert scores.accuracy.mean() == pytest.approx(0.5, abs=0.06)
    assert kstest(smoothed, "uniform").pvalue > 0.05


def test_a_real_effect_gets_the_smallest_p_value(study_of):
    study = study_of(n_trees=1).fit(synthetic.drug_screen(n_drugs=3, n_replicates=2))
    assert study.validate(n_permutations=4).p_value["tree"] == 0.2


def test_many_units_are_dealt_into_ten_folds():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 2)), columns=["x", "r"])
    held = validation.folds(SignalResponse("r", n_trees=1).fit(table).dataset_, "condition")
    assert len(held) == 10 and (np.sum(held, axis=0) == 1).all()


def test_impossible_folds_are_refused(screen, study_of):
    study = study_of(dose=None).fit(screen.query("drug == 'drug 3'"))
    for by, message in {"group": "only one group", "dose": "No dose", "drug": "Choose"}.items():
        with pytest.raises(InputError, match=message):
            study.validate(by)


def test_melanoma_mitosis_is_predicted_for_an_unseen_drug(shared_data):
    five = ["pMEK(S217/221)", "pERK(T202/Y204)", "p-AKT(S473)", "p-S6(S235/236)", "Total c-Jun"]
    lines = {path.stem: pd.read_csv(path) for path in shared_data.glob("melanoma_rppa/*.csv")}
    study = SignalResponse("mitosis", "dose_uM", "drug", "replicate", five)
    mean = study.screen(lines, "group").accuracy.groupby("method").mean()
    assert mean["tree"] >= 0.878
    assert mean["tree"] > mean["cues_only"] > mean["majority"]
    for table in lines.values():
        every = replace(study, signals=None).fit(table)
        assert len(every.model_.columns.signals) == table.shape[1] - 5  # apoptosis is none
        assert every.nodes_.measured.min() >= 2
        assert set(every.nodes_.predicted) == {"low", "medium", "high"}


def test_real_viability_is_predicted_without_dose_or_replicates(shared_data):
    table = pd.read_csv(shared_data / "melanoma_combinations" / "korkut.csv")
    accuracy = (
        SignalResponse("cellviab", signals=table.columns[1:83]).fit(table).validate().accuracy
    )
    assert accuracy["tree"] > accuracy["majority"] + 0.1


@pytest.mark.parametrize("line", ["MB231", "SKBR3"])
def test_barneys_files_as_saved_give_few_rules_and_a_warning(shared_data, line):
    table = read_table(shared_data / "as_saved" / f"barney_{line}.csv")
    study = SignalResponse("prolif").fit(table)
    assert (len(study.dataset_.cues), study.dataset_.other_responses) == (20, ["prolifTwo"])
    assert len(study.rules_) <= 3 and study.rules_.measured.min() >= 2
    assert study.verdict().startswith("The signals do not beat the cues alone")
