"""Growing a tree on measured conditions.

The paper simulates noisy rows so that a split does not hang on the exact place of a few points.
Here that is worked out exactly: condition i counts on the left of a threshold t with the weight
Φ((t - x_i) / b), for a blur b. A split's gain is the variance of the targets that it explains,
times its signal's relevance, since among few conditions some signal splits well by luck.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtr

from cascadelib.hautaniemi import pruning
from cascadelib.hautaniemi.tree import LEAF, Tree

WILD = 0.6
CURVED = 0.5  # how much a U-shaped relation counts, next to a straight one
COARSE, FINE = 32, 256  # thresholds tried on every signal, and then on the best one
N_BINS = 128  # more conditions than this are pooled with their neighbours, well within the blur


def tamed(values: np.ndarray) -> np.ndarray:
    """Each column with its lowest and highest value, or 1% of many, moved in to the next one."""
    if len(values) < 5:
        return values
    ordered, ends = np.sort(values, axis=0), max(1, len(values) // 100)
    return values.clip(ordered[ends], ordered[-1 - ends])


def wild(values: np.ndarray) -> np.ndarray:
    """Which values lie beyond all the others of their column by most of those others' range."""
    inner = tamed(values)
    span = np.ptp(inner, axis=0)
    return (np.abs(values - inner) > WILD * span) & (span > 0)


def filled(values: np.ndarray, like: np.ndarray) -> np.ndarray:
    """A missing value is held at the median of its column in ``like``."""
    if not np.isnan(values).any():
        return values
    return np.where(np.isnan(values), pd.DataFrame(like).median().fillna(0).to_numpy(), values)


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

    A node whose mistakes cost ``min_risk`` or less is not split. A missing or wild signal is
    guessed from the others, and its condition does not count towards ``min_conditions``.
    """
    signals, known = _repaired(signals)
    width = blur(signals)
    search = _Search(signals, known, targets, width, min_conditions)
    nodes: list[list] = []
    every = np.ones(len(signals), dtype=bool)
    pending = [(every * 1.0, every, every, 0, LEAF)]
    while pending:
        weight, inside, sure, depth, right_of = pending.pop()
        if right_of != LEAF:
            nodes[right_of][2] = len(nodes)
        counts, near = (np.bincount(classes, own, len(cost)) for own in (inside, weight))
        # Of equally cheap classes, the commonest; then the one that the neighbours favour.
        label = np.lexsort([near @ cost, -counts, (counts @ cost).round(9)])[0]
        may_split = counts @ cost[:, label] > min_risk and depth != max_depth
        signal, cut = search.best(weight, inside & sure) if may_split else (LEAF, 0.0)
        if signal != LEAF:
            below = cut - signals[:, signal]
            left, share = below >= 0, ndtr(below / width[signal])
            sure = sure & known[:, signal]
            pending.append((weight * (1 - share), inside & ~left, sure, depth + 1, len(nodes)))
            pending.append((weight * share, inside & left, sure, depth + 1, LEAF))
        nodes.append([signal, cut, LEAF, label, counts])
    return Tree(*map(np.array, zip(*nodes, strict=True)))


def pruned(tree: Tree, cost: np.ndarray, price: float, most_leaves: int) -> Tree:
    """The paper's weakest-link subtree at this ``price`` a split, less twigs if still too large."""
    while True:
        tree = merged(pruning.subtree(tree, pruning.weakest_links(tree, cost), price), cost)
        if len(tree.leaves) <= most_leaves:
            return tree
        worth, splits = (tree.feature != LEAF).astype(float), tree.splits
        risk = (tree.counts * cost.T[tree.label]).sum(axis=1)
        twigs = splits[(tree.right[splits] == splits + 2) & (tree.feature[splits + 2] == LEAF)]
        worth[twigs[np.argmin(risk[twigs] - risk[twigs + 1] - risk[twigs + 2])]] = 0
        tree = pruning.subtree(tree, worth, 0)


def merged(tree: Tree, cost: np.ndarray) -> Tree:
    """Without the splits that only part two neighbouring stretches of one signal and one class."""
    for node in tree.splits:
        below, above = [node + 1], [tree.right[node]]
        while tree.feature[below[-1]] == tree.feature[node]:
            below.append(tree.right[below[-1]])
        while tree.feature[above[-1]] == tree.feature[node]:
            above.append(above[-1] + 1)
        low, high = below.pop(), above[-1]
        if tree.feature[low] == tree.feature[high] == LEAF and tree.label[low] == tree.label[high]:
            # In preorder, the right branch slides into the place of the leaf before it.
            counts, label = tree.counts.copy(), tree.label.copy()
            counts[below] += counts[above[0]]
            counts[above] += counts[low]
            label[below] = (counts[below] @ cost).argmin(axis=1)
            kept = ~np.isin(np.arange(len(label)), [node, low])
            right = np.where(tree.right == LEAF, LEAF, (kept.cumsum() - kept)[tree.right])
            whole = tree._replace(right=right, label=label, counts=counts)
            return merged(Tree(*(own[kept] for own in whole)), cost)
    return tree


def _repaired(signals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gaps and wild values by regression on the most alike signal, and which values were known."""
    known = ~(np.isnan(signals) | wild(filled(signals, signals)))
    if known.all():
        return signals, known
    sound = np.where(known, signals, np.nan)
    level = standardised(sound := filled(sound, sound))
    alike = level.T @ level / len(level) * (1 - np.eye(level.shape[1]))
    nearest = np.abs(alike).argmax(axis=0)
    guess = level[:, nearest] * alike[nearest, np.arange(len(alike))] * sound.std(axis=0)
    return np.where(known, signals, sound + guess), known


class _Search:
    """The best split of a node, with ``least`` measured conditions or more on each side."""

    def __init__(
        self,
        signals: np.ndarray,
        known: np.ndarray,
        targets: np.ndarray,
        width: np.ndarray,
        least: int,
    ) -> None:
        n, n_bins = len(signals), min(len(signals), N_BINS)
        self.width, self.least, self.relevance = width, least, relevance(signals, targets) + 1e-6
        self.targets = np.column_stack([np.ones(n), targets])
        self.order = np.argsort(signals.T, axis=1)
        self.ordered = np.take_along_axis(signals.T, self.order, axis=1)
        self.known = np.take_along_axis(known.T, self.order, axis=1)
        starts = np.arange(len(width) * n_bins + 1) * n // n_bins
        self.bins = csr_array((np.ones(signals.size), self.order.ravel(), starts))
        self.centres = self.ordered.ravel()[(starts[:-1] + starts[1:]) // 2].reshape(-1, n_bins)

    def best(self, weight: np.ndarray, inside: np.ndarray) -> tuple[int, float]:
        ordered = map(np.compress, inside[self.order] & self.known, self.ordered)
        ends = slice(self.least - 1, 1 - self.least)
        places = [own[ends] for own in ordered]
        sums = (self.bins @ (self.targets * weight[:, None])).reshape(*self.centres.shape, -1)
        found = [self._best_cut(s, own, sums[s], COARSE) for s, own in enumerate(places)]
        gains = np.array([gain for gain, _ in found]) * self.relevance
        if not gains.any():
            return LEAF, 0.0
        signal = int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
        return signal, self._best_cut(signal, places[signal], sums[signal], FINE)[1]

    def _best_cut(
        self, signal: int, ordered: np.ndarray, sums: np.ndarray, n_cuts: int
    ) -> tuple[float, float]:
        """The gain and place of the best of up to ``n_cuts`` thresholds between measured values."""
        gaps = np.flatnonzero(ordered[1:] - ordered[:-1] > 1e-9 * self.width[signal])
        if not len(gaps):
            return 0.0, 0.0
        if len(gaps) > n_cuts:
            gaps = gaps[np.arange(n_cuts) * (len(gaps) - 1) // (n_cuts - 1)]
        cuts, whole = (ordered[gaps] + ordered[gaps + 1]) / 2, sums.sum(axis=0)
        left = ndtr((cuts[:, None] - self.centres[signal]) / self.width[signal]) @ sums
        share = left[:, 0] / whole[0]
        excess = left - np.outer(share, whole)
        gains = (excess**2).sum(axis=1) / np.maximum(share * (1 - share), 1e-9)
        return gains.max(), cuts[gains.argmax()]
