import numpy as np
import pytest

from cascadelib.hautaniemi import masking, method, synthetic
from cascadelib.hautaniemi.growth import grow
from cascadelib.hautaniemi.tree import Sample, ordinal_cost
from cascadelib.trees.fitted import descend


def test_a_surrogate_on_a_worked_example():
    # The second feature runs the other way, and misplaces one row of ten.
    rows = np.column_stack([range(10), [9, 8, 7, 0, 5, 4, 3, 2, 1, 1], np.ones(10)])
    sample = Sample.of(rows, np.repeat([0, 1], [4, 6]), 2)
    tree = grow(sample, ordinal_cost(2))
    [found] = masking.surrogates(tree, sample.features)
    assert found == pytest.approx((0, 1, 6, False, 0.9, (0.9 - 0.6) / 0.4))
    assert masking.importance(tree, ordinal_cost(2), 3, [found]) == pytest.approx([1, 0.75, 0])
    gaps = np.array([[0, np.nan, np.nan, np.nan], [0, 9, 0, np.nan], [1, 1, 1, 1]])
    assert list(descend(tree, [found], gaps)) == [1, 1, 2, 2]


def test_a_planted_masked_signal_is_reported():
    screen = synthetic.drug_screen().drop(columns="apoptosis")
    analysis = method.analyse(
        screen, "mitosis", "dose", "drug", "replicate", n_trees=3, n_rows=2000
    )
    found = analysis.stand_ins()["association"]
    assert found.idxmax() == "RSK" and found["RSK"] > 0.6
    # Curves through noise make even an idle signal a weak imitation.
    assert (found.filter(["JNK", "p38"]) < found["RSK"] / 2).all()
