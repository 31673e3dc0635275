from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from benchmarks import prediction_constants as choice
from benchmarks.dose_matrices import dose_matrix
from benchmarks.prediction_trials import Trial, inner_doses, mixtures, real_studies


def test_beats_regression_and_covers_about_nine_in_ten_in_every_study(shared_data):
    trials = [x for study in real_studies(shared_data).values() for x in study if x.first]
    scores = [trial.score() for trial in trials]
    assert len(scores) == 8
    assert all(x["Error"] <= 1 and 0.83 <= x["Coverage"] <= 0.96 for x in scores), scores


@pytest.mark.parametrize(("hide", "most"), [(mixtures, 0.8), (inner_doses, 1)])
def test_beats_its_rivals_on_synthetic_matrices_that_chose_no_constant(hide, most):
    tables = [dose_matrix("viability", 1, seed) for seed in range(1000, 1012)]
    errors = [Trial(table, True, hide).score()["Error"] for table in tables]
    assert np.exp(np.log(errors).mean()) < most


def test_the_choice_of_constants_finds_least_squares_and_nine_in_ten():
    rng, start, free = np.random.default_rng(0), choice.present(), ~choice.IS_STRAY
    slopes = rng.normal(size=(len(start), 4000)) * free[:, None]
    error = rng.normal(size=len(start)) @ slopes + rng.normal(size=4000)
    points = np.vstack([0 * start, choice.STEP * np.eye(len(start))])

    def half_width(change):
        return np.sqrt(np.exp(change[..., choice.IS_STRAY]).sum(axis=-1, keepdims=True))

    found = np.stack(
        [error + points @ slopes, *(error + z * half_width(points) for z in (-1, 1))], 1
    )
    losses = choice.linearised(SimpleNamespace(first=True), found)
    change = choice.chosen([[losses]], start, ridge=1e-9) - start
    oracle = LinearRegression(fit_intercept=False).fit(slopes[free].T, -error)
    np.testing.assert_allclose(change[free], oracle.coef_, atol=0.01)
    assert np.mean(abs(error) < half_width(change)) == pytest.approx(0.9, abs=0.01)
