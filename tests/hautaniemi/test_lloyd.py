import numpy as np
import pytest
from scipy.stats import norm

from cascadelib.hautaniemi.lloyd import levels, lloyd_cuts


def test_a_normal_gets_the_known_optimal_cuts():
    values = norm.ppf(np.linspace(0, 1, 100_002)[1:-1])
    assert lloyd_cuts(values, 3) == pytest.approx([-0.612, 0.612], abs=2e-3)
    assert lloyd_cuts(values, 4) == pytest.approx([-0.982, 0, 0.982], abs=2e-3)


@pytest.mark.parametrize("seed", range(20))
def test_cuts_lie_midway_between_the_means_of_their_levels(seed):
    values = np.random.default_rng(seed).lognormal(size=60).round(1)
    cuts = lloyd_cuts(values, 3)
    means = np.array([values[levels(values, cuts) == level].mean() for level in range(3)])
    assert cuts == pytest.approx((means[1:] + means[:-1]) / 2)


def test_a_level_that_falls_empty_is_won_back():
    assert list(lloyd_cuts([12, 15, 39, 60, 268, 272, 278, 340], 3)) == pytest.approx(
        [(31.5 + 818 / 3) / 2, (818 / 3 + 340) / 2]
    )


def test_few_distinct_values_get_a_level_each():
    assert list(lloyd_cuts([1, 1, 5, 5], 3)) == [3]
    assert list(lloyd_cuts([2, 2], 3)) == []
