import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cascadelib import InputError, SignalResponse
from cascadelib.hautaniemi import synthetic

SAVED = sorted((Path(__file__).parents[1] / "cases" / "saved_trees").glob("*.json"))


@pytest.fixture(params=["paper", "default"])
def study(request, paper_study, blots):
    if request.param == "paper":
        return paper_study
    return SignalResponse(**synthetic.COLUMNS, n_trees=3).fit(blots)


@pytest.mark.parametrize("exposure", [50, 0.001])
def test_new_blots_are_classed_alike_at_any_exposure(study, blots, exposure):
    study = replace(study, floor=None, n_trees=3, n_points=200).fit(blots)
    new = blots.query("blot == 1").drop(columns=["speed", "speed_sd", "speed_n"])
    brighter = new.assign(blot="new", **new[study.model_.columns.signals] * exposure)
    assert study.predict(brighter).equals(study.predict(blots).loc[new.index])
    assert study.predict(new).predicted.nunique() > 1


def test_a_blot_with_no_known_lane_is_refused(study, blots):
    with pytest.raises(InputError, match="Include a lane"):
        study.predict(blots.assign(EGF=5))
    with pytest.raises(InputError, match="training scale, called 'blot'"):
        study.predict(blots.drop(columns="blot"))


def test_a_signal_with_no_first_lane_is_left_to_its_surrogate(paper_study, blots):
    new = blots.query("blot == 1")
    gap = paper_study.predict(new.assign(ERK=new.ERK.mask(new.index == 0)))
    assert gap.predicted.equals(paper_study.predict(new).predicted)


def test_predictions_follow_the_printed_rules(screen, study_of):
    study = study_of().fit(screen)
    new = synthetic.drug_screen(seed=1)[study.model_.used]
    result = study.predict(new.rename(columns=str.lower))
    for rule in study.rules_.itertuples():
        rows = new.eval(rule.conditions.replace("≤", "<="))
        assert (result.rule[rows] == rule.Index).all()
        assert (result.predicted[rows] == rule.predicted).all()


def test_gaps_and_extremes_in_new_rows(screen, study_of):
    study = study_of().fit(screen)
    new = screen.head(3).assign(ERK=[np.nan, 500, np.nan], RSK=[0.12, 1, np.nan])
    result = study.predict(new[["ERK", "RSK", "AKT"]].assign(AKT=np.nan))
    assert list(result.predicted[:2]) == ["low", "high"]
    assert list(result.outside_range) == [False, True, False]
    assert result.loc[2, ["predicted", "rule"]].isna().all()
    with pytest.raises(InputError, match="no column 'ERK'"):
        study.predict(screen.drop(columns="ERK"))


def test_a_saved_model_predicts_and_explains_as_before(study, blots, tmp_path):
    study.save(tmp_path / "model.json")
    loaded = SignalResponse.load(tmp_path / "model.json")
    assert loaded.predict(blots).equals(study.predict(blots))
    assert loaded.rules_.equals(study.rules_)
    assert loaded.importance_.equals(study.importance_)
    assert (loaded.notes_, loaded.stand_ins()) == (study.notes_, study.stand_ins())
    with pytest.raises(InputError, match="no measurements"):
        loaded.validate()


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content.update(version=3),
        lambda content: content.pop("cuts"),
        lambda content: content["tree"]["threshold"].__setitem__(0, 900.0),
        lambda content: content["tree"]["label"].__setitem__(-1, 3),
        lambda content: content["tree"]["counts"][0].__setitem__(0, -1),
        lambda content: content["cuts"][0].reverse(),
        lambda content: content["tree"]["right"].reverse(),
        lambda content: content["design"].update(signals=["ERK"]),
    ],
)
def test_a_damaged_or_newer_file_is_refused(paper_study, tmp_path, damage):
    path = tmp_path / "model.json"
    paper_study.save(path)
    content = json.loads(path.read_text())
    damage(content)
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match="model of version 1"):
        SignalResponse.load(path)


def test_saving_overwrites_no_other_file(paper_study, tmp_path):
    (tmp_path / "data.csv").write_text("mine")
    with pytest.raises(InputError, match="not a saved model"):
        paper_study.save(tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_text() == "mine"


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_model_of_version_1_predicts_and_explains_as_it_did(path, tmp_path):
    table, rules = (pd.read_csv(path.with_name(path.stem + end)) for end in (".csv", "_rules.csv"))
    expected = table[["predicted", "rule", "outside_range"]]
    SignalResponse.load(path).save(tmp_path / "again.json")
    for study in map(SignalResponse.load, (path, tmp_path / "again.json")):
        assert study.notes_ == json.loads(path.read_text(encoding="utf-8"))["notes"]
        result = study.predict(table.drop(columns=expected.columns))
        assert result.astype({"rule": float}).to_csv() == expected.astype({"rule": float}).to_csv()
        assert list(study.rules_.conditions) == list(rules.conditions)
        assert list(study.rules_.purity) == pytest.approx(list(rules.purity), abs=1e-5)
        assert len(study.sentences()) == len(rules)


def _numbers_in(entry, place=()):
    if isinstance(entry, dict | list):
        for key in list(entry) if isinstance(entry, dict) else range(min(2, len(entry))):
            yield from _numbers_in(entry[key], (*place, key))
    elif isinstance(entry, int | float):
        yield place


@pytest.mark.parametrize("bad", [float("nan"), float("inf"), None, "1"])
def test_every_number_of_a_saved_model_is_checked(blots, tmp_path, bad):
    path = tmp_path / "model.json"
    SignalResponse(**synthetic.COLUMNS).fit(blots).save(path)
    text = path.read_text(encoding="utf-8")
    for *way, last in _numbers_in(json.loads(text)):
        if bad is None and "values" in way:
            continue  # a lane that a signal lacks
        entry = content = json.loads(text)
        for key in way:
            entry = entry[key]
        entry[last] = bad
        path.write_text(json.dumps(content))
        with pytest.raises(InputError, match="cannot be read"):
            SignalResponse.load(path)
            pytest.fail(f"{way} {last} was accepted")
