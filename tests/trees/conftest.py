import pytest

from cascadelib import SignalResponse
from cascadelib.hautaniemi import synthetic
from cascadelib.trees import study


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(study, "N_RESAMPLES", 2)


@pytest.fixture
def screen():
    return synthetic.drug_screen()


@pytest.fixture
def blots():
    return synthetic.migration()


@pytest.fixture(scope="session")
def paper_study():
    return SignalResponse(**{**synthetic.PAPER, "n_trees": 300}).fit(synthetic.migration())


@pytest.fixture(scope="session")
def study_of():
    """A small study of the synthetic screen, not yet fitted."""

    def make(response="mitosis", **changes):
        columns = {"dose": "dose", "group": "drug", "replicate": "replicate"}
        signals = ["ERK", "RSK", "AKT", "JNK", "p38"]
        return SignalResponse(response, **{**columns, "signals": signals, "n_trees": 5, **changes})

    return make
