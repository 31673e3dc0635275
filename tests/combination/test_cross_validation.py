import numpy as np
import pandas as pd
import pytest

from cascadelib import CombinationModel, NoiseModel, datasets, read_midas
from cascadelib.combination import validation
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.combination.validation import cross_validate
from cascadelib.experiment.validation import verdict

NOISE = NoiseModel(300, 0.08)


def test_the_verdict_agrees_with_its_table_on_the_dream4_training_set():
    scores = CombinationModel().fit(datasets.dream4().train).validate()
    share = (scores.rmse["CombinationModel"] / scores.rmse["linear regression"]) ** 2
    assert scores.conditions.tolist() == [16, 16] and share < 1
    assert f"{share:.2f} times" in verdict(scores)
    assert "better than" in verdict(scores.assign(share=[0.5, 1]))
    assert "worse than" in verdict(scores.assign(share=[5, 1]))


def test_nothing_is_predictable_when_nothing_has_an_effect():
    data = simulate_cascade(5, 4, effects=False, replicates=2).data
    assert cross_validate(data, NOISE).mean_squared_ne.between(0.75, 1.25).all()


@pytest.mark.parametrize("noise", [NOISE, None])
def test_hidden_values_cannot_reach_their_own_predictions(noise):
    data = simulate_cascade(2, 2, 2, times=(10, 30), replicates=2, together=2).data
    target = (data.stimuli == "S1+S2") & (data.inhibitors == "K1") & (data.time > 0)
    data.loc[data[target].index[::3], "stimuli"] = "S2+S1"

    def predictions(table):
        held = CombinationModel(noise).fit(table).held_out()
        return held.query("stimuli == 'S1+S2' and inhibitors == 'K1'").predicted

    spoilt = data.assign(value=data.value.mask(target, data.value * 1.2))
    assert len(predictions(data)) == 2 * target.sum()
    np.testing.assert_array_equal(predictions(data), predictions(spoilt))


def test_a_treatment_seen_once_is_never_hidden():
    data = simulate_cascade(2, 2, 2).data
    extra = data.query("stimuli == 'S1' and inhibitors == 'K1'").assign(inhibitors="rare")
    assert cross_validate(pd.concat([data, extra]), NOISE).conditions.tolist() == [4, 4]


def test_small_files_give_an_empty_table(cases):
    for name in ["one_cue", "two_doses", "inhibitor_first", "ragged_times", "unit_scale"]:
        table = cross_validate(read_midas(cases / f"{name}.csv"))
        assert table.empty and table.columns.tolist() == validation.COLUMNS


def test_large_data_is_checked_on_some_readouts(monkeypatch):
    monkeypatch.setattr("cascadelib.experiment.validation.MAX_LEVELS", 100)
    data = simulate_cascade(2, 2, 8).data
    assert cross_validate(data, NOISE)["values"].tolist() == [4 * 4, 4 * 4]
