"""Growing a tree on measured conditions.

The paper simulates noisy rows so that a split does not hang on the exact place of a few points.
Here that is worked out exactly: condition i counts on the left of a threshold t with the weight
Φ((t - x_i) / b), for a blur b. A split's gain is the variance of the targets that it explains,
times its signal's relevance, since among few conditions some signal splits well by luck.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from cascadelib.hautaniemi import pruning
from cascadelib.hautaniemi.tree import LEAF, Tree

CURVED = 0.5  # how much a U-shaped relation counts, next to a straight one
COARSE, FINE = 32, 256  # thresholds tried on every signal, and then on the best one
FAINT = 1e-3  # a condition with less weight at a node is left out there


def tamed(values: np.ndarray) -> np.ndarray:
    """Each column with its lowest and highest value, or 1% of many, moved in to the next one."""
    if len(values) < 5:
        return values
    ordered, ends = np.sort(values, axis=0), max(1, len(values) // 100)
    return values.clip(ordered[ends], ordered[-1 - ends])


def wild(values: np.ndarray) -> np.ndarray:
    inner = tamed(values)
    return np.abs(values - inner) > 0.6 * (np.ptp(inner) or np.inf)


def standardised(values: np.ndarray) -> np.ndarray:
    """Each column with mean 0 and SD 1, or all 0 if it is constant."""
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9)


def blur(signals: np.ndarray) -> np.ndarray:
    """Each signal's b: a share of its SD that peaks, at 0.35, near 70 conditions.

    Among fewer, a wide blur would drown a class of two. More conditions pin a threshold down.
    """
    share = min(len(signals) / 200, 3 / np.sqrt(len(signals)))
    return share * np.maximum(tamed(signals).std(axis=0), 1e-9)


def relevance(signals: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """How closely each signal follows the centred ``targets`` over all conditions."""
    level = standardised(tamed(signals))
    straight, curved = (
        np.linalg.norm(targets.T @ own, axis=0) for own in (level, standardised(np.abs(level)))
    )
    return np.maximum(straight, CURVED * curved) / len(signals)


def grow(
    signals: np.ndarray,
    targets: np.ndarray,
    classes: np.ndarray,
    cost: np.ndarray,
    min_conditions: int,
    max_depth: int | None,
    min_risk: float,
) -> Tree:
    """An unpruned tree from conditions x signals. Its counts are of measured conditions.

    A node whose mistakes cost ``min_risk`` or less is not split.
    """
    width = blur(signals)
    search = _Search(signals, targets, width, relevance(signals, targets) + 1e-6, min_conditions)
    nodes: list[list] = []
    pending = [(np.ones(len(signals)), np.ones(len(signals), dtype=bool), 0, LEAF)]
    while pending:
        weight, inside, depth, right_of = pending.pop()
        if right_of != LEAF:
            nodes[right_of][2] = len(nodes)
        counts, near = (np.bincount(classes, own, len(cost)) for own in (inside, weight))
        # Of equally cheap classes, the commonest; then the one that the neighbours favour.
        label = np.lexsort([near @ cost, -counts, (counts @ cost).round(9)])[0]
        may_split = counts @ cost[:, label] > min_risk and depth != max_depth
        signal, cut = search.best(weight, inside) if may_split else (LEAF, 0.0)
        if signal != LEAF:
            below = cut - signals[:, signal]
            left, share = below >= 0, ndtr(below / width[signal])
            pending.append((weight * (1 - share), inside & ~left, depth + 1, len(nodes)))
            pending.append((weight * share, inside & left, depth + 1, LEAF))
        nodes.append([signal, cut, LEAF, label, counts])
    return Tree(*map(np.array, zip(*nodes, strict=True)))


def pruned(tree: Tree, cost: np.ndarray, price: float, most_leaves: int) -> Tree:
    """The paper's weakest-link subtree at this ``price`` a split, less twigs if still too large."""
    while True:
        tree = pruning.subtree(tree, pruning.weakest_links(tree, cost), price)
        if len(tree.leaves) <= most_leaves:
            return tree
        worth, splits = (tree.feature != LEAF).astype(float), tree.splits
        risk = (tree.counts * cost.T[tree.label]).sum(axis=1)
        twigs = splits[(tree.right[splits] == splits + 2) & (tree.feature[splits + 2] == LEAF)]
        worth[twigs[np.argmin(risk[twigs] - risk[twigs + 1] - risk[twigs + 2])]] = 0
        tree = pruning.subtree(tree, worth, 0)


@dataclass(frozen=True)
class _Search:
    signals: np.ndarray
    targets: np.ndarray
    blur: np.ndarray
    relevance: np.ndarray
    least: int  # conditions on each side

    def best(self, weight: np.ndarray, inside: np.ndarray) -> tuple[int, float]:
        ordered = np.sort(self.signals[inside], axis=0)
        ordered = ordered[self.least - 1 : len(ordered) - self.least + 1]
        found = [self._best_cut(s, own, weight, COARSE) for s, own in enumerate(ordered.T)]
        gains = np.array([gain for gain, _ in found]) * self.relevance
        if not gains.any():
            return LEAF, 0.0
        signal = int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
        return signal, self._best_cut(signal, ordered[:, signal], weight, FINE)[1]

    def _best_cut(
        self, signal: int, ordered: np.ndarray, weight: np.ndarray, n_cuts: int
    ) -> tuple[float, float]:
        """The gain and place of the best of up to ``n_cuts`` thresholds between measured values."""
        gaps = np.flatnonzero(ordered[1:] - ordered[:-1] > 1e-9 * self.blur[signal])
        if not len(gaps):
            return 0.0, 0.0
        if len(gaps) > n_cuts:
            gaps = gaps[np.linspace(0, len(gaps) - 1, n_cuts).round().astype(int)]
        cuts, near = (ordered[gaps] + ordered[gaps + 1]) / 2, weight > FAINT
        weight, targets = weight[near], self.targets[near]
        left = ndtr((cuts[:, None] - self.signals[near, signal]) / self.blur[signal]) * weight
        share = left.sum(axis=1) / weight.sum()
        excess = left @ targets - np.outer(share, weight @ targets)
        gains = (excess**2).sum(axis=1) / np.maximum(share * (1 - share), 1e-9)
        return gains.max(), cuts[gains.argmax()]
