"""All that is needed to explain a tree and to class new measurements."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cascadelib.hautaniemi.masking import Surrogate
from cascadelib.hautaniemi.simulation import joint_class
from cascadelib.hautaniemi.tree import Tree
from cascadelib.trees.classes import Classes, joint_names
from cascadelib.trees.columns import Columns
from cascadelib.trees.scaling import Scaling
from cascadelib.wording import number

Groups = dict[str, dict[str, float]]  # by name: each member and its typical value


def with_groups(scaled: pd.DataFrame, signals: list[str], groups: Groups) -> np.ndarray:
    """Rows x features: the signals, then each group's mean, which a missing member leaves alone."""
    means = [
        (scaled[list(own)] - list(own.values())).mean(axis=1) + np.mean(list(own.values()))
        for own in groups.values()
    ]
    return np.column_stack([scaled[signals].to_numpy(), *means])


def descend(tree: Tree, stand_ins: list[Surrogate], features: np.ndarray) -> np.ndarray:
    """Each row's leaf. Where a value is missing a surrogate decides, or else the larger side."""
    at = np.zeros(features.shape[1], dtype=int)
    for node in tree.splits:
        rows = np.flatnonzero(at == node)
        own = Surrogate(node, tree.feature[node], tree.threshold[node], True, 1, 1)
        for split in [own, *(s for s in stand_ins if s.node == node)]:
            value = features[split.feature, rows]
            left = (value <= split.threshold) == split.same_way
            at[rows], rows = np.where(left, node + 1, tree.right[node]), rows[np.isnan(value)]
        is_larger = 2 * tree.counts[node + 1].sum() >= tree.counts[node].sum()
        at[rows] = node + 1 if is_larger else tree.right[node]
    return at


@dataclass(frozen=True)
class FittedTree:
    """Thresholds, cuts, levels and ranges are on the scale that ``scaling`` gives."""

    columns: Columns
    scaling: Scaling
    classes: dict[str, Classes]
    cuts: list[np.ndarray]  # per response
    tree: Tree
    surrogates: list[Surrogate]
    measured_range: np.ndarray  # features x (lowest, highest)
    groups: Groups = field(default_factory=dict)
    measured: np.ndarray | None = None  # nodes x classes: the measured conditions
    levels: dict[str, np.ndarray] = field(default_factory=dict)  # each node's mean response

    @property
    def names(self) -> list[str]:
        """Of the features."""
        return [*self.columns.signals, *self.groups]

    @property
    def class_names(self) -> list[str]:
        return joint_names(self.classes)

    @property
    def used(self) -> list[str]:
        """The features that the tree splits on."""
        return [self.names[f] for f in np.unique(self.tree.feature[self.tree.splits])]

    def members(self, name: str) -> list[str]:
        """The signals that make up a feature."""
        return list(self.groups.get(name, [name]))

    def named(self, classes: np.ndarray) -> pd.Categorical:
        """Class numbers as names that keep their order. -1 is missing."""
        return pd.Categorical.from_codes(classes, self.class_names, ordered=True)

    def features(self, scaled: pd.DataFrame) -> np.ndarray:
        return with_groups(scaled, self.columns.signals, self.groups)

    def leaves(self, scaled: pd.DataFrame) -> np.ndarray:
        """The leaf of each row of scaled values."""
        return descend(self.tree, self.surrogates, self.features(scaled).T)

    def true_classes(self, scaled: pd.DataFrame) -> np.ndarray:
        """The class that each row's own responses put it in."""
        shape = tuple(len(own.names) for own in self.classes.values())
        return joint_class(scaled[self.columns.responses].to_numpy().T, self.cuts, shape)

    def outside(self, scaled: pd.DataFrame) -> np.ndarray:
        """Rows x features: is the value beyond all that were measured?"""
        features, (low, high) = self.features(scaled), self.measured_range.T
        return (features < low - 1e-9) | (features > high + 1e-9)

    def in_units(self, name: str, values: np.ndarray) -> np.ndarray:
        """A feature or response as the user would measure it, not as logarithms."""
        return self.scaling.in_units(self.members(name)[0], values)

    def tree_in_units(self) -> Tree:
        threshold = self.tree.threshold.copy()
        for node in self.tree.splits:
            threshold[node] = self.in_units(self.names[self.tree.feature[node]], threshold[node])
        return self.tree._replace(threshold=threshold)

    def boundaries(self) -> pd.Series:
        """For each class, the values of the numeric responses that it stands for."""
        ranges = {}
        for (name, own), cuts in zip(self.classes.items(), self.cuts, strict=True):
            at = self.in_units(name, cuts)
            ends = [number(cut, at) for cut in at]
            between = [f"{low} to {high}" for low, high in zip(ends, ends[1:], strict=False)]
            texts = (
                [""] * len(own.names) if own.given else [f"≤ {ends[0]}", *between, f"> {ends[-1]}"]
            )
            ranges[name] = texts
        joint = pd.MultiIndex.from_product(list(ranges.values()))
        return pd.Series([", ".join(filter(None, own)) for own in joint], self.class_names)
