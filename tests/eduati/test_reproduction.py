"""The paper's and the challenge's own numbers."""

import pandas as pd
import pytest

from cascadelib import BooleanLinear, InputError, datasets, read_midas
from cascadelib.discovery.prior import prior_status
from cascadelib.eduati import tables
from cascadelib.eduati.published import TABLE_1
from cascadelib.experiment.noise import DREAM4_NOISE


@pytest.fixture(scope="module")
def model(dream4):
    return BooleanLinear(2.5, DREAM4_NOISE, mediate_targets=False).fit(dream4.train)


def test_table_1_to_the_printed_digit(model):
    ours = model.links_.assign(prior=prior_status(model.links_, datasets.canonical_network()))
    both = TABLE_1.merge(ours)
    assert len(both) == 12
    assert both["k"].round(2).tolist() == both["paper_k"].tolist()
    assert ((both["prior"] == "known") == (both["paper_canonical"] == "yes")).all()


def test_the_one_extra_link_and_the_one_pruned(model):
    assert model.links_.round(2).to_numpy()[12:].tolist() == [["IGF1", "", "MEK12", 2.51]]
    assert model.pruned_.round(2).to_numpy().tolist() == [["TGFa", "", "Ikb", 2.52]]


def test_the_default_follows_the_text(dream4):
    links = BooleanLinear(noise=DREAM4_NOISE).fit(dream4.train).links_
    found = links.query("stimulus == 'TGFa' and readout == 'MEK12'").set_index("inhibitor")["k"]
    assert found.round(2).to_dict() == {"PI3K": 3.04, "IKK": 2.97, "p38": 2.82}


def test_the_worked_example_of_figure_4(model):
    condition = pd.DataFrame({"stimuli": ["TGFa+IGF1"], "inhibitors": "PI3K+MEK12", "time": 30})
    predicted = model.predict(condition).set_index("readout")["predicted"]
    assert predicted["AKT"] == pytest.approx(547.75 + 2944 + 7841 - (686 + 3029 + 3562) / 3)


def test_the_papers_performance(dream4, model):
    score = dream4.score(model.predict(dream4.conditions))
    assert len(score.errors) == 120
    assert score.mean_ne <= 1.6
    assert score.prediction_score >= 7.3


def test_both_reference_scores_of_the_template(dream4):
    score = dream4.score(datasets.dream4_template())
    assert score.prediction_score == pytest.approx(1.7067596171, abs=1e-9)
    assert score.overall_score(20) == pytest.approx(0.0527596171, abs=1e-9)
    raw = dream4.score(datasets.dream4_template(), calibrate=False)
    assert raw.prediction_score == pytest.approx(1.8417941451, abs=1e-9)


def test_an_incomplete_submission_is_refused(dream4):
    with pytest.raises(InputError, match="none for"):
        dream4.score(datasets.dream4_template().iloc[1:])


def test_training_data_holds_no_test_outcome(dream4):
    assert dream4.train.merge(dream4.conditions).empty


def test_the_test_set_is_part_of_the_later_experiment(dream4):
    assert len(dream4.test.merge(datasets.hepg2_followup())) == 120


def test_a_sweep_equals_refitting_and_does_not_refit(dream4, model, monkeypatch):
    refitted = BooleanLinear(3.5, DREAM4_NOISE, mediate_targets=False).fit(dream4.train)
    monkeypatch.delattr(tables, "stimulus_scores")
    moved = model.with_k(3.5)
    pd.testing.assert_frame_equal(moved.links_, refitted.links_)
    pd.testing.assert_frame_equal(*(m.predict(dream4.conditions) for m in (moved, refitted)))
    assert len(model.links_) == 13


@pytest.mark.parametrize(("line", "expected"), [("HepG2", 9.33), ("PriHu", 9.32)])
def test_reference_errors_on_the_liver_panel(shared_data, line, expected):
    data = read_midas(shared_data / "liver_panel/two_cell_lines.csv").query("cell_line == @line")
    mixed = (data["stimuli"] + data["inhibitors"]).str.contains("+", regex=False)
    test = data[mixed & (data["time"] > 0) & (data["stimuli"] != "")]
    model = BooleanLinear(noise=DREAM4_NOISE).fit(data[~mixed | (data["time"] == 0)])
    both = test.merge(model.predict(test.drop_duplicates(["stimuli", "inhibitors"])))
    errors = DREAM4_NOISE.normalised_error(both["predicted"], both["value"])
    assert (errors**2).mean() == pytest.approx(expected, abs=0.005)
