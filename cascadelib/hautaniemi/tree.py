"""A binary tree as flat arrays, and the rows that it is grown from."""

from typing import NamedTuple

import numpy as np

from cascadelib.hautaniemi.compiling import compiled

LEAF = -1


class Sample(NamedTuple):
    """Rows with a weight for each class, so that one row can stand for many equal ones."""

    features: np.ndarray  # features x rows
    counts: np.ndarray  # rows x classes

    @classmethod
    def of(cls, rows: np.ndarray, classes: np.ndarray, n_classes: int) -> "Sample":
        """From rows x features, and each row's class number."""
        return cls(np.array(rows.T, dtype=float, order="C"), np.eye(n_classes)[classes])


class Tree(NamedTuple):
    """Nodes in preorder. A value up to the threshold goes left, to the very next node."""

    feature: np.ndarray
    threshold: np.ndarray
    right: np.ndarray
    label: np.ndarray
    counts: np.ndarray  # nodes x classes

    @property
    def leaves(self) -> np.ndarray:
        return np.flatnonzero(self.feature == LEAF)

    @property
    def splits(self) -> np.ndarray:
        return np.flatnonzero(self.feature != LEAF)

    def apply(self, features: np.ndarray) -> np.ndarray:
        """The leaf that each column of ``features`` reaches."""
        return _descend(self.feature, self.threshold, self.right, features)

    def tally(self, sample: Sample) -> np.ndarray:
        """The weight of each class of ``sample`` that passes through each node."""
        return _tally(self.right, self.apply(sample.features), sample.counts)

    def confusion(self) -> np.ndarray:
        """The tree's counts by true class (rows) and predicted class (columns)."""
        leaves = self.leaves
        return self.counts[leaves].T @ np.eye(self.counts.shape[1])[self.label[leaves]]

    def identity(self) -> bytes:
        """Equal for trees with the same splits and the same classes at their leaves."""
        labels = self.label[self.feature == LEAF]
        return self.feature.tobytes() + self.threshold.tobytes() + labels.tobytes()

    def bounds(self, node: int) -> dict[int, tuple[float, float]]:
        """The interval (low, high] of each feature that is tested on the way to ``node``."""
        box: dict[int, tuple[float, float]] = {}
        at = 0
        while at != node:
            feature, cut = int(self.feature[at]), float(self.threshold[at])
            low, high = box.get(feature, (-np.inf, np.inf))
            goes_left = node < self.right[at]
            box[feature] = (low, cut) if goes_left else (cut, high)
            at = at + 1 if goes_left else self.right[at]
        return box


def ordinal_cost(n_classes: int) -> np.ndarray:
    """The paper's cost of a mistake among ``n_classes``: |true class - predicted class|."""
    rank = np.arange(n_classes, dtype=float)
    return np.abs(rank[:, None] - rank)


@compiled
def _descend(
    feature: np.ndarray, threshold: np.ndarray, right: np.ndarray, features: np.ndarray
) -> np.ndarray:
    leaves = np.empty(features.shape[1], np.int64)
    for row in range(len(leaves)):
        node = 0
        while feature[node] != LEAF:
            node = node + 1 if features[feature[node], row] <= threshold[node] else right[node]
        leaves[row] = node
    return leaves


@compiled
def _tally(right: np.ndarray, leaves: np.ndarray, counts: np.ndarray) -> np.ndarray:
    totals = np.zeros((len(right), counts.shape[1]))
    for row in range(len(leaves)):
        for k in range(counts.shape[1]):
            totals[leaves[row], k] += counts[row, k]
    for node in range(len(right) - 1, -1, -1):
        if right[node] != LEAF:
            for k in range(counts.shape[1]):
                totals[node, k] = totals[node + 1, k] + totals[right[node], k]
    return totals
