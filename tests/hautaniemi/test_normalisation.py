import numpy as np
import pandas as pd
import pytest

from cascadelib import InputError
from cascadelib.hautaniemi.normalisation import between_band, within_band


def bands(*blots):
    levels = [list("abc"[: len(blots)]), ["off", "on"], [1.0, 2.0]]
    index = pd.MultiIndex.from_product(levels, names=["replicate", "group", "dose"])
    table = pd.DataFrame({"ERK": np.ravel(blots).astype(float)}, index)
    return table.reorder_levels(["group", "dose", "replicate"])


def test_the_papers_normalisation_on_a_worked_example():
    scaled = between_band(bands([100, 125, 1000, 4000]), floor=250)
    assert list(scaled.ERK) == pytest.approx([0, -1, 2, 4])
    assert list(within_band(scaled).ERK) == pytest.approx([0, -1, 0, 2])


def test_exposure_cancels_and_logarithms_are_subtracted():
    table = bands([1, 2, 4, 8], [10, 20, 40, 80])
    assert list(between_band(table).ERK) == pytest.approx([0, 1, 2, 3] * 2)
    signed = np.log2(table) - 4
    assert list(between_band(signed, logged=True).ERK) == pytest.approx([0, 1, 2, 3] * 2)
    with pytest.raises(InputError, match="logged=True"):
        between_band(signed)


def test_a_blot_without_its_first_lane_is_left_out_unless_most_lack_it():
    whole, lacking = [1, 2, 4, 8], [np.nan, 4, 8, 16]
    assert between_band(bands(whole, whole, lacking)).ERK.count() == 8
    assert list(between_band(bands(whole, lacking, lacking)).ERK[-3:]) == [2, 3, 4]
