"""Signals that a tree hides (paper §2.4, §3.2; Breiman et al. 1984, section 5.3).

A surrogate is the split on another signal that best imitates a node's own. If it sends a share
``a`` of the node's rows the same way, and the larger side holds a share ``m``, its association is
(a - m) / (1 - m): 1 for a perfect copy, 0 for no better than following the crowd.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cascadelib.hautaniemi.growth import impurity
from cascadelib.hautaniemi.tree import Tree

MIN_ASSOCIATION = 0.2  # the best of many thresholds reaches a little by luck alone


class Surrogate(NamedTuple):
    node: int
    feature: int
    threshold: float
    same_way: bool  # do its low values go left?
    agreement: float
    association: float


def surrogates(tree: Tree, features: np.ndarray) -> list[Surrogate]:
    """Every useful surrogate on ``features`` (features x rows), by node and best first."""
    found, rows = [], {0: features}
    for node in tree.splits:
        here = rows.pop(node)
        left = here[tree.feature[node]] <= tree.threshold[node]
        rows[node + 1], rows[tree.right[node]] = here[:, left], here[:, ~left]
        if left.any() and not left.all():
            found += [s for s in _imitate(int(node), here, left) if s.feature != tree.feature[node]]
    return sorted(found, key=lambda s: (s.node, -s.association))


def importance(
    tree: Tree, cost: np.ndarray, n_features: int, stand_ins: Sequence[Surrogate] = ()
) -> np.ndarray:
    """The share of the fall in impurity that is due to each feature.

    A surrogate is credited with its node's fall times its association.
    """
    nodes, impure = tree.splits, impurity(tree.counts, cost)
    fall = np.zeros(len(impure))
    fall[nodes] = impure[nodes] - impure[nodes + 1] - impure[tree.right[nodes]]
    credit = np.zeros(n_features)
    np.add.at(credit, tree.feature[nodes], fall[nodes])
    for surrogate in stand_ins:
        credit[surrogate.feature] += fall[surrogate.node] * surrogate.association
    return credit / (fall.sum() or 1)


def _imitate(node: int, features: np.ndarray, left: np.ndarray) -> list[Surrogate]:
    order = np.argsort(features, axis=1)
    values = np.take_along_axis(features, order, axis=1)
    agree = ((~left).sum() + np.cumsum(np.where(left, 1, -1)[order], axis=1)[:, :-1]) / len(left)
    either_way = np.where(np.diff(values) > 0, np.maximum(agree, 1 - agree), 0)
    crowd = max(left.mean(), 1 - left.mean())
    found = [
        Surrogate(
            node,
            feature,
            float(values[feature, at : at + 2].sum() / 2),
            bool(agree[feature, at] >= 0.5),
            float(either_way[feature, at]),
            float((either_way[feature, at] - crowd) / (1 - crowd)),
        )
        for feature, at in enumerate(either_way.argmax(axis=1))
    ]
    return [surrogate for surrogate in found if surrogate.association >= MIN_ASSOCIATION]
