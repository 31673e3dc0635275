"""All the models behave alike."""

import pickle

import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import cascadelib
from cascadelib import InputError, datasets
from cascadelib.combination.simulation import simulate_cascade
from cascadelib.hautaniemi import synthetic

SCREEN = synthetic.drug_screen().dropna()
TRAIN = datasets.dream4().train
CASES = {  # a model, what it is fitted to, and a setting that it must refuse
    "BooleanLinear": (dict(k=3), [TRAIN], dict(k=-1)),
    "SignedNetwork": (dict(fdr=0.1), [simulate_cascade(replicates=2).data], dict(fdr=2)),
    "CombinationModel": (dict(noise=cascadelib.NoiseModel(300, 0.08)), [TRAIN], dict(noise=3)),
    "PathwayModel": (dict(prior=datasets.canonical_network()), [TRAIN], dict(prior="a.sif")),
    "SignalResponse": (
        dict(response="mitosis", dose="dose", group="drug", n_trees=5),
        [SCREEN],
        dict(max_depth=-1),
    ),
    "CostTree": (
        dict(max_depth=2),
        [SCREEN[["ERK", "AKT"]], SCREEN["mitosis"] > SCREEN["mitosis"].median()],
        dict(max_depth=-1),
    ),
}


@pytest.fixture(params=CASES)
def case(request):
    settings, data, bad = CASES[request.param]
    return getattr(cascadelib, request.param)(**settings), data, bad


def test_a_clone_has_the_settings_and_no_results(case):
    model, data, _ = case
    before = repr(model)
    copy = clone(model.fit(*data))
    assert repr(copy) == repr(model) == before
    assert before.startswith(f"{type(model).__name__}(")
    assert not [name for name in vars(copy) if name.endswith("_")]


def test_use_before_fit_gives_one_error(case):
    model, data, _ = case
    uses = [model.validate, *([lambda: model.predict(data[0])] * hasattr(model, "predict"))]
    for use in uses:
        with pytest.raises(NotFittedError, match="is not fitted yet. Call fit first") as error:
            use()
        assert isinstance(error.value, InputError)


def test_settings_are_checked_in_fit(case):
    model, data, bad = case
    model.set_params(**bad)
    with pytest.raises(InputError, match=next(iter(bad))):
        model.fit(*data)


def test_validate_gives_a_row_for_each_method_and_survives_pickling(case):
    model, data, _ = case
    scores = model.fit(*data).validate()
    assert scores.index.name == "method"
    assert len(scores) >= 2
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).validate(), scores)
