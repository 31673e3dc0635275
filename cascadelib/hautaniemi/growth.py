"""Step 8: growing a cost-sensitive classification tree (paper §2.4, §3.2; Breiman et al. 1984).

Costs enter as altered priors: class k is weighted by a_k = Σ_j cost[k, j]. With w_k = a_k n_k and
W = Σ w_k, a node's Gini impurity is W - Σ w_k² / W, so the best split has the largest sum of
Σ w_k² / W over its two sides. A node takes the class j of least cost, Σ_k n_k cost[k, j].
"""

import numpy as np

from cascadelib.hautaniemi.compiling import compiled
from cascadelib.hautaniemi.tree import LEAF, Sample, Tree

TIE = 1 + 1e-12  # a later candidate must win by more than rounding error


def sort_rows(features: np.ndarray) -> np.ndarray:
    """Row numbers in rising order of each feature."""
    return np.argsort(features, axis=1).astype(np.uint32)


def grow(
    sample: Sample,
    cost: np.ndarray,
    min_samples_split: float = 5,
    max_depth: int | None = None,
    order: np.ndarray | None = None,
    min_risk: float = 0,
) -> Tree:
    """Split a ``sample`` under a ``cost`` matrix of true x predicted classes.

    A node is left whole under ``min_samples_split`` rows, at ``max_depth``, or if it costs no more
    than ``min_risk``. ``order`` saves sorting the same rows again.
    """
    order = sort_rows(sample.features) if order is None else order.copy()
    depth = len(sample.counts) if max_depth is None else max_depth
    return Tree(*_grow(*sample, order, cost, float(min_samples_split), depth, float(min_risk)))


def impurity(counts: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """Each node's Gini impurity under the altered priors, times its weight."""
    weights = counts * cost.sum(axis=1)
    total = weights.sum(axis=1)
    return total - (weights**2).sum(axis=1) / np.where(total > 0, total, 1)


@compiled
def _grow(
    features: np.ndarray,
    counts: np.ndarray,
    order: np.ndarray,
    cost: np.ndarray,
    min_split: float,
    max_depth: int,
    min_risk: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each node owns one slice of every row of ``order``, so nothing is sorted twice."""
    n_rows, n_classes = counts.shape
    size = 2 * min(n_rows, 1 << min(max_depth, 40))
    feature, right = np.empty(size, np.int64), np.empty(size, np.int64)
    label, threshold = np.empty(size, np.int64), np.zeros(size)
    totals, work = np.zeros((size, n_classes)), np.zeros((2, n_classes))
    goes_left, spare = np.empty(n_rows, np.int64), np.empty(n_rows, np.int64)
    _weigh(counts, cost, work[1], goes_left)
    pending = [(0, _partition(order, 0, n_rows, goes_left, spare), 0, LEAF)]
    node = 0
    while pending:
        start, stop, depth, right_of = pending.pop()
        if right_of != LEAF:
            right[right_of] = node
        weight = _add_up(counts, order[0, start:stop], totals[node])
        label[node], risk = _cheapest(totals[node], cost)
        feature[node] = right[node] = LEAF
        if risk > min_risk and weight * TIE >= min_split and depth < max_depth:
            best, cut = _best_split(features, counts, order, start, stop, totals[node], work)
            if best != LEAF:
                feature[node], threshold[node] = best, cut
                for row in order[0, start:stop]:
                    goes_left[row] = features[best, row] <= cut
                middle = _partition(order, start, stop, goes_left, spare)
                pending.append((middle, stop, depth + 1, node))
                pending.append((start, middle, depth + 1, LEAF))
        node += 1
    return feature[:node], threshold[:node], right[:node], label[:node], totals[:node]


@compiled
def _weigh(counts: np.ndarray, cost: np.ndarray, prior: np.ndarray, occurs: np.ndarray) -> None:
    """Fill in each class's altered prior, and whether each row has any weight."""
    for k in range(len(cost)):
        for j in range(len(cost)):
            prior[k] += cost[k, j]
    for row in range(len(counts)):
        occurs[row] = 0
        for k in range(len(cost)):
            occurs[row] |= counts[row, k] > 0


@compiled
def _add_up(counts: np.ndarray, rows: np.ndarray, total: np.ndarray) -> float:
    weight = 0.0
    for k in range(len(total)):
        of_class = 0.0
        for row in rows:
            of_class += counts[row, k]
        total[k] = of_class
        weight += of_class
    return weight


@compiled
def _cheapest(total: np.ndarray, cost: np.ndarray) -> tuple[int, float]:
    best, least = 0, np.inf
    for j in range(len(total)):
        risk = 0.0
        for k in range(len(total)):
            risk += total[k] * cost[k, j]
        if risk * TIE < least:
            best, least = j, risk
    return best, least


@compiled
def _best_split(
    features: np.ndarray,
    counts: np.ndarray,
    order: np.ndarray,
    start: int,
    stop: int,
    total: np.ndarray,
    work: np.ndarray,
) -> tuple[int, float]:
    """The feature and threshold of the purest split. ``work`` holds left counts, then priors."""
    best, cut, purest = LEAF, 0.0, 0.0
    for f in range(len(features)):
        if features[f, order[f, start]] == features[f, order[f, stop - 1]]:
            continue
        for k in range(len(total)):
            work[0, k] = 0.0
        for at in range(start, stop - 1):
            row = order[f, at]
            for k in range(len(total)):
                work[0, k] += counts[row, k]
            low, high = features[f, row], features[f, order[f, at + 1]]
            if low == high:
                continue
            left = right = left_squares = right_squares = 0.0
            for k in range(len(total)):
                on_left, on_right = work[1, k] * work[0, k], work[1, k] * (total[k] - work[0, k])
                left, left_squares = left + on_left, left_squares + on_left * on_left
                right, right_squares = right + on_right, right_squares + on_right * on_right
            purity = left_squares / left + right_squares / right
            if purity > purest * TIE and right > 0:
                middle = low / 2 + high / 2
                best, cut, purest = f, middle if middle < high else low, purity
    return best, cut


@compiled
def _partition(
    order: np.ndarray, start: int, stop: int, goes_left: np.ndarray, spare: np.ndarray
) -> int:
    """Move the left rows to the front of the slice, keeping each side sorted."""
    middle = start
    for f in range(len(order)):
        middle, n_right = start, 0
        for at in range(start, stop):
            row = order[f, at]
            order[f, middle] = spare[n_right] = row  # writing both avoids an unpredictable branch
            middle += goes_left[row]
            n_right += 1 - goes_left[row]
        for at in range(n_right):
            order[f, middle + at] = spare[at]
    return middle
