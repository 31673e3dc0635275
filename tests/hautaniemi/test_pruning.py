import itertools

import numpy as np
import pytest

from cascadelib.hautaniemi.growth import grow
from cascadelib.hautaniemi.pruning import prune, subtree, weakest_links
from cascadelib.hautaniemi.tree import LEAF, Sample, ordinal_cost


def problem(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (300, 3))
    y = (X.sum(axis=1) / 3 + rng.normal(0, 0.7, 300)).clip(0, 2).astype(int)
    cost = ordinal_cost(3) * (rng.integers(1, 4, (3, 3)) if seed % 2 else 1)
    return Sample.of(X[:150], y[:150], 3), Sample.of(X[150:], y[150:], 3), cost


def all_subtrees(tree, node=0):
    """Each as the list of its leaves."""
    yield [node]
    if tree.feature[node] != LEAF:
        sides = all_subtrees(tree, node + 1), all_subtrees(tree, tree.right[node])
        yield from (left + right for left, right in itertools.product(*sides))


def risks(tree, counts, cost):
    return (counts * cost[:, tree.label].T).sum(axis=1)


def best_by_brute_force(tree, cost, alpha):
    risk = risks(tree, tree.counts, cost)
    return min(all_subtrees(tree), key=lambda s: (round(risk[s].sum() + alpha * len(s), 9), len(s)))


@pytest.mark.parametrize("seed", range(20))
def test_each_price_gives_the_best_of_all_subtrees(seed):
    training, _, cost = problem(seed)
    tree = grow(training, cost, max_depth=4)
    alphas = weakest_links(tree, cost)
    for alpha in [*np.unique(alphas), *np.linspace(0.013, 30, 8)]:
        ours, leaves = subtree(tree, alphas, alpha), best_by_brute_force(tree, cost, alpha)
        assert np.array_equal(ours.counts[ours.leaves], tree.counts[leaves])
        assert np.array_equal(ours.tally(training), ours.counts)


@pytest.mark.parametrize("seed", range(20))
def test_the_separate_set_picks_the_cheapest_of_the_sequence(seed):
    training, separate, cost = problem(seed)
    tree = grow(training, cost, max_depth=4)
    risk = risks(tree, tree.tally(separate), cost)
    sequence = [best_by_brute_force(tree, cost, a) for a in np.unique(weakest_links(tree, cost))]
    leaves = min(sequence, key=lambda own: (risk[own].sum(), len(own)))
    ours = prune(tree, separate, cost)
    assert np.array_equal(ours.counts[ours.leaves], tree.counts[leaves])


@pytest.mark.parametrize("seed", range(20))
def test_stopping_early_changes_no_pruned_tree(seed):
    training, separate, cost = problem(seed)
    full, short = grow(training, cost), grow(training, cost, min_risk=2)
    assert len(short.feature) < len(full.feature)
    assert prune(short, separate, cost, 2).identity() == prune(full, separate, cost, 2).identity()
