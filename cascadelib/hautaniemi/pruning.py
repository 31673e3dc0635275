"""Step 9: weakest-link pruning on cost (paper §2.4; Breiman et al. 1984, chapter 3).

With R the cost on the training rows, the branch T_t below node t is worth
g(t) = (R(t) - R(T_t)) / (leaves of T_t - 1) per leaf. Collapsing the branch of least g, again and
again, gives nested subtrees, among which is the best one for every price α per leaf.
"""

import numpy as np

from cascadelib.hautaniemi.compiling import compiled
from cascadelib.hautaniemi.tree import LEAF, Sample, Tree


def prune(tree: Tree, sample: Sample, cost: np.ndarray, min_alpha: float = 0) -> Tree:
    """The smallest subtree of the sequence that costs least on a separate ``sample``.

    Branches worth ``min_alpha`` per leaf or less go whatever the sample says.
    """
    alphas = weakest_links(tree, cost)
    risk = _risk(tree.tally(sample), tree.label, cost)
    return subtree(tree, alphas, _best_alpha(tree.right, alphas, risk, float(min_alpha)))


def weakest_links(tree: Tree, cost: np.ndarray) -> np.ndarray:
    """For each node, the price α from which it is split no longer."""
    return _weakest_links(tree.right, _risk(tree.counts, tree.label, cost))


def subtree(tree: Tree, alphas: np.ndarray, alpha: float) -> Tree:
    """The smallest subtree that minimises R + ``alpha`` x leaves."""
    kept, feature, threshold, right = _cut(tree.feature, tree.threshold, tree.right, alphas, alpha)
    return Tree(feature, threshold, right, tree.label[kept], tree.counts.take(kept, axis=0))


def at_most(tree: Tree, cost: np.ndarray, max_leaves: int) -> Tree:
    """``tree``, or the largest subtree of its sequence with no more than ``max_leaves``."""
    if len(tree.leaves) <= max_leaves:
        return tree
    alphas = weakest_links(tree, cost)
    return subtree(tree, alphas, np.sort(alphas)[-max(1, max_leaves)])


@compiled
def _risk(counts: np.ndarray, label: np.ndarray, cost: np.ndarray) -> np.ndarray:
    risk = np.zeros(len(label))
    for node in range(len(label)):
        for k in range(len(cost)):
            risk[node] += counts[node, k] * cost[k, label[node]]
    return risk


@compiled
def _weakest_links(right: np.ndarray, risk: np.ndarray) -> np.ndarray:
    n = len(right)
    alphas, branch_risk, n_leaves = np.zeros(n), np.zeros(n), np.zeros(n)
    standing, n_standing = np.empty(n, np.int64), 0
    for node in range(n - 1, -1, -1):  # children before their parents
        branch_risk[node], n_leaves[node] = risk[node], 1
        if right[node] != LEAF:
            standing[n_standing] = node
            n_standing += 1
    alpha, dust = 0.0, 1e-12 * risk[0]
    while n_standing:
        weakest, n_left = np.inf, 0
        for node in standing[:n_standing]:
            below = branch_risk[node + 1] + branch_risk[right[node]]
            leaves = n_leaves[node + 1] + n_leaves[right[node]]
            worth = (risk[node] - below) / (leaves - 1)
            if worth <= alpha + dust:
                alphas[node], branch_risk[node], n_leaves[node] = alpha, risk[node], 1
            else:
                alphas[node], branch_risk[node], n_leaves[node] = np.inf, below, leaves
                standing[n_left] = node
                n_left += 1
                weakest = min(weakest, worth)
        alpha, n_standing = weakest, n_left
    for node in range(n):  # a branch falls with its parent at the latest
        if right[node] != LEAF:
            alphas[node + 1] = min(alphas[node + 1], alphas[node])
            alphas[right[node]] = min(alphas[right[node]], alphas[node])
    return alphas


@compiled
def _best_alpha(right: np.ndarray, alphas: np.ndarray, risk: np.ndarray, floor: float) -> float:
    nodes = [node for node in range(len(right)) if alphas[node] > floor]
    best, least, alpha = floor, np.inf, floor
    while alpha < np.inf:
        total, following = risk[0], np.inf
        for node in nodes:
            if alphas[node] > alpha:
                total += risk[node + 1] + risk[right[node]] - risk[node]
                following = min(following, alphas[node])
        if total <= least + 1e-12 * risk[0]:
            best, least = alpha, total
        alpha = following
    return best


@compiled
def _cut(
    feature: np.ndarray, threshold: np.ndarray, right: np.ndarray, alphas: np.ndarray, alpha: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The nodes that stay, and their features, thresholds and renumbered right children."""
    n = len(right)
    kept, new_feature = np.empty(n, np.int64), np.empty(n, np.int64)
    new_right, new_threshold = np.empty(n, np.int64), np.zeros(n)
    pending, size = [(0, LEAF)], 0
    while pending:
        node, right_of = pending.pop()
        if right_of != LEAF:
            new_right[right_of] = size
        kept[size], new_feature[size], new_right[size] = node, LEAF, LEAF
        if alphas[node] > alpha:
            new_feature[size], new_threshold[size] = feature[node], threshold[node]
            pending.append((right[node], size))
            pending.append((node + 1, LEAF))
        size += 1
    return kept[:size], new_feature[:size], new_threshold[:size], new_right[:size]
