import numpy as np
import pytest

from cascadelib.hautaniemi import masking
from cascadelib.hautaniemi.growth import grow
from cascadelib.hautaniemi.tree import Sample, ordinal_cost


def test_a_surrogate_on_a_worked_example():
    # The second feature runs the other way, and misplaces one row of ten.
    rows = np.column_stack([range(10), [9, 8, 7, 0, 5, 4, 3, 2, 1, 1], np.ones(10)])
    sample = Sample.of(rows, np.repeat([0, 1], [4, 6]), 2)
    tree = grow(sample, ordinal_cost(2))
    [found] = masking.surrogates(tree, sample.features)
    assert found == pytest.approx((0, 1, 6, False, 0.9, (0.9 - 0.6) / 0.4))
    assert masking.importance(tree, ordinal_cost(2), 3, [found]) == pytest.approx([1, 0.75, 0])
    gaps = np.array([[0, np.nan, np.nan, np.nan], [0, 9, 0, np.nan], [1, 1, 1, 1]])
    assert list(masking.descend(tree, [found], gaps)) == [1, 1, 2, 2]


def test_a_planted_masked_signal_is_reported(screen, study_of):
    study = study_of().fit(screen)
    shares = study.importance_
    assert any(text.startswith("RSK could stand in for ERK") for text in study.stand_ins())
    assert not any("JNK" in text or "p38" in text for text in study.stand_ins())
    assert shares.in_tree["RSK"] < 0.1
    assert shares.with_masked["RSK"] > 0.6
    assert shares.with_masked[["JNK", "p38"]].max() < 0.1
