import itertools

import numpy as np
import pandas as pd
import pytest

from cascadelib.hautaniemi.estimates import Estimates, bootstrap_sd, pooled_sd


@pytest.mark.parametrize("values", [[1, 4], [1, 2, 9], [3, 1, 4, 1.5], [2, 7, 1, 8, 2.8]])
def test_bootstrap_matches_all_possible_resamples(values):
    every = np.median(list(itertools.product(values, repeat=len(values))), axis=1)
    assert bootstrap_sd([*values, np.nan]) == pytest.approx(every.std(), rel=0.04)


def test_one_replicate_has_no_error_estimate():
    assert np.isnan(bootstrap_sd([3.0, np.nan]))


def test_pooled_sd_weights_by_degrees_of_freedom():
    index = pd.MultiIndex.from_product([["a", "b", "c"], [1, 2]], names=["group", "dose"])
    sd = pd.DataFrame({"x": [1, 2, 3, 3, np.nan, np.nan]}, index)
    n = pd.DataFrame({"x": [2, 4, 3, 3, 1, 1]}, index)
    pooled = pooled_sd(Estimates(sd, sd, n))["x"]
    assert list(pooled**2) == pytest.approx([(1 + 3 * 4) / 4, 9, (13 + 36) / 8])
