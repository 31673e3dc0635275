import numpy as np
import pandas as pd
import pytest

from cascadelib import CombinationModel, InputError, NoiseModel
from cascadelib.combination import selection
from cascadelib.combination.replay import hide_combinations, replay
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.conditions import split

NOISE = NoiseModel(300, 0.08)
KEYS = ["stimuli", "inhibitors", "time"]


@pytest.fixture(scope="module")
def case():
    train, test = hide_combinations(simulate_cascade(3, 2, 3, together=2).data)
    return CombinationModel(NOISE).fit(train), train, test[KEYS].drop_duplicates(ignore_index=True)


def test_agrees_with_brute_force(case):
    model, _, candidates = case
    rows = [(split(s), split(i)) for s, i, _ in candidates.to_numpy()]
    ((_, covariance, noise),) = model._surface.covariances(rows, np.arange(3))

    def variances(measured):
        wells = np.diag(np.isin(range(len(rows)), measured)) / noise[:, :, None]
        return np.einsum("rii->i", np.linalg.inv(np.linalg.inv(covariance) + wells))

    chosen, gains = [], []
    for _ in range(3):
        options = {
            c: (variances(chosen) - variances([*chosen, c])).sum()
            for c in range(len(rows))
            if c not in chosen
        }
        chosen.append(max(options, key=options.get))
        gains.append(options[chosen[-1]] / variances([]).sum())
    table = model.suggest(candidates, n=3)
    assert table[KEYS].to_numpy().tolist() == candidates.loc[chosen].to_numpy().tolist()
    assert table["rank"].tolist() == [1, 2, 3]
    np.testing.assert_allclose(table.gain, gains, rtol=1e-6)


def test_wells_go_to_the_stimulus_that_has_something_to_block():
    data = pd.DataFrame(
        {"stimuli": ["", "", "", "EGF", "TNF"], "inhibitors": ["", "K", "L", "", ""]}
    )
    data = data.assign(time=30, readout="ERK", value=[500, 500, 500, 8500, 500])
    options = [(s, i, 30) for s in ["TNF", "EGF"] for i in ["K", "L", "K+L"]]
    table = CombinationModel(NOISE).fit(data).suggest(pd.DataFrame(options, columns=KEYS), n=2)
    assert table.stimuli.tolist() == ["EGF", "EGF"]


def test_skips_repeats_baselines_and_what_was_measured(case):
    model, train, candidates = case
    respelt = candidates.assign(stimuli=candidates.stimuli.map(lambda s: "+".join(split(s)[::-1])))
    table = model.suggest(pd.concat([train, candidates, respelt]), n=1000)
    assert len(table) == len(table.merge(candidates)) == len(candidates)
    assert model.suggest(train).columns.tolist() == ["rank", *KEYS, "gain"]
    assert model.suggest(train).empty


def test_refuses_a_bad_count_and_too_many_candidates(case, monkeypatch):
    model, _, candidates = case
    with pytest.raises(InputError, match="n is 0"):
        model.suggest(candidates, n=0)
    monkeypatch.setattr(selection, "MAX_CANDIDATES", 10)
    with pytest.raises(InputError, match="fewer candidates"):
        model.suggest(candidates)


def test_suggestions_teach_more_than_random_ones_on_simulated_cascades():
    cascades = [simulate_cascade(together=2, random_state=seed) for seed in range(100, 106)]
    runs = [replay(*hide_combinations(data), NOISE, draws=3) for data, _ in cascades]
    cut = pd.concat(runs).groupby("choice").cut.mean()
    assert cut["suggested"] > cut["random"] > 0
