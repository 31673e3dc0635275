"""Any table as a challenge."""

import numpy as np
import pytest
from scipy import stats

from cascadelib import BooleanLinear, NoiseModel, datasets
from cascadelib.eduati import examples
from cascadelib.eduati.scoring import Challenge, random_null

NOISE = NoiseModel(10, 0)


@pytest.fixture
def plate(tidy):
    levels = {("", ""): 100, ("A", ""): 600, ("B", ""): 300, ("A", "X"): 200, ("B", "X"): 300}
    levels |= {("B+A", ""): [790, 830], ("A+B", "X"): 400, ("A+C", ""): 900, ("A", "X+Y"): 50}
    return tidy({(*well, 30): {"R": level} for well, level in levels.items()})


def test_only_combinations_of_known_treatments_are_held_out(plate):
    challenge = Challenge.of(plate, NOISE)
    assert len(challenge.train) == 5
    assert challenge.test[["stimuli", "inhibitors", "value"]].to_numpy().tolist() == [
        ["A+B", "", 810],
        ["A+B", "X", 400],
    ]


def test_a_worked_score(plate):
    challenge = Challenge.of(plate, NOISE)
    model = BooleanLinear(noise=NOISE).fit(challenge.train)
    score = challenge.score(model.predict(challenge.conditions))
    assert score.errors["predicted"].tolist() == [800, 400]
    assert score.mean_ne == 0.5
    assert examples.cells(model) == [("B", "", "R"), ("A", "X", "R")]
    assert examples.columns(model) == [("B", "R"), ("A", "R")]
    assert examples.combination(challenge, model) == ("A+B", "X", "R", 30)


@pytest.mark.parametrize("seed", range(3))
def test_the_null_has_the_moments_of_random_draws(seed):
    rng = np.random.default_rng(seed)
    measured = rng.lognormal(5, 0.5, 200)
    tested = measured[:40]
    sums = (((rng.choice(measured, (20_000, 40)) - tested) / 10) ** 2).sum(axis=1)
    low = np.quantile(sums, 0.05)
    p = random_null(tested, measured, NOISE, low)
    gamma = stats.gamma(sums.mean() ** 2 / sums.var(), scale=sums.var() / sums.mean())
    assert p == pytest.approx(gamma.cdf(low), rel=0.1)
    assert 0.025 < p < 0.1  # the gamma is an approximation, which misses some of the skew


def test_one_constant_of_the_noise_can_be_changed_alone():
    challenge, noise = datasets.challenge(sd=500)
    assert (noise.sd, noise.cv, challenge.noise.sd) == (500, 0.08, 300)
