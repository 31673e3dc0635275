"""A tree in words: a rule per leaf, and a table of nodes to draw from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cascadelib.hautaniemi.tree import LEAF, Tree
from cascadelib.wording import number


def rule_table(tree: Tree, features: Sequence[str], classes: ArrayLike) -> pd.DataFrame:
    """A row per leaf of ``tree``, from the left, in the names of ``features`` and ``classes``.

    ``share_of_rows`` reach the leaf, ``purity`` of those are of its class, and they make up
    ``share_of_class`` of that class.
    """
    counts, label = tree.counts[tree.leaves], tree.label[tree.leaves]
    hits = pd.Series(counts[np.arange(len(label)), label])
    table = pd.DataFrame(
        {
            "conditions": [_conditions(tree, leaf, features) for leaf in tree.leaves],
            "predicted": pd.Categorical.from_codes(label, classes, ordered=True),
            "share_of_rows": counts.sum(axis=1) / counts.sum(),
            "purity": (hits / counts.sum(axis=1)).fillna(0),
            "share_of_class": (hits / counts.sum(axis=0)[label]).fillna(0),
        }
    )
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rule"))


def sentences(rules: pd.DataFrame, subject: str) -> list[str]:
    """Each rule as a sentence. ``subject`` leads up to the class, as in "speed is"."""
    return [
        f"{'Always' if len(rules) == 1 else f'If {rule.conditions}'}, {subject} {rule.predicted} "
        f"({rule.share_of_class:.0%} of that class)."
        for rule in rules.itertuples()
    ]


def node_table(tree: Tree, features: Sequence[str], classes: ArrayLike) -> pd.DataFrame:
    """A row per node in preorder. Leaves have no ``feature``, and -1 for their children."""
    is_split, nodes = tree.feature != LEAF, np.arange(len(tree.feature))
    of_class = pd.Series(tree.counts[nodes, tree.label]) / tree.counts[0, tree.label]
    return pd.DataFrame(
        {
            "feature": [None if number == LEAF else features[number] for number in tree.feature],
            "threshold": np.where(is_split, tree.threshold, np.nan),
            "left": np.where(is_split, nodes + 1, LEAF),
            "right": tree.right,
            "predicted": pd.Categorical.from_codes(tree.label, classes, ordered=True),
            "share_of_class": of_class.fillna(0),
        }
    ).rename_axis("node")


def _conditions(tree: Tree, leaf: int, features: Sequence[str]) -> str:
    tests = []
    for feature, ends in tree.bounds(leaf).items():
        name, cuts = features[feature], tree.threshold[tree.feature == feature]
        low, high = (number(end, cuts) if np.isfinite(end) else "" for end in ends)
        below = f"{low} < {name} ≤ {high}" if low else f"{name} ≤ {high}"
        tests.append(below if high else f"{name} > {low}")
    return " and ".join(tests) or "always"
