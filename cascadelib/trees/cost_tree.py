"""The cost-sensitive tree as a scikit-learn classifier."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from cascadelib.errors import InputError
from cascadelib.hautaniemi import growth, masking, pruning, rules
from cascadelib.hautaniemi.tree import Sample


class CostTree(ClassifierMixin, BaseEstimator):
    """CART in which some mistakes cost more than others.

    ``cost[i][j]`` is the price of calling class i class j, in the order of ``classes_``: that of a
    pandas Categorical, or else sorted. By default every mistake costs 1. Features are numbers,
    continuous or ordered levels. A sample weight counts as that many rows, also towards
    ``min_samples_split``; weights under 1 are scaled up so that the lightest row counts once.
    """

    def __init__(
        self, cost: Any = None, min_samples_split: int = 5, max_depth: int | None = None
    ) -> None:
        self.cost = cost
        self.min_samples_split = min_samples_split
        self.max_depth = max_depth

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree, unpruned."""
        self._check_limits()
        declared = getattr(getattr(y, "dtype", None), "categories", None)
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_ = np.unique(y) if declared is None else declared.to_numpy()
        self.cost_ = _cost_matrix(self.cost, len(self.classes_))
        sample = self._sample(X, y, sample_weight)
        self.tree_ = growth.grow(sample, self.cost_, self.min_samples_split, self.max_depth)
        return self

    def prune(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the weakest-link subtree that costs least on these separate rows."""
        check_is_fitted(self)
        X, y = validate_data(self, X, y, dtype=np.float64, reset=False)
        self.tree_ = pruning.prune(self.tree_, self._sample(X, y, sample_weight), self.cost_)
        return self

    def apply(self, X: Any) -> np.ndarray:
        """The node number of each row's leaf."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return self.tree_.apply(np.array(X.T, order="C"))

    def predict(self, X: Any) -> np.ndarray:
        """The class of least cost, which need not be the likeliest."""
        leaves = self.apply(X)
        return self.classes_[self.tree_.label[leaves]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The share of each class among the training rows in the same leaf."""
        leaves = self.apply(X)
        counts = self.tree_.counts[leaves]
        return counts / counts.sum(axis=1, keepdims=True)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the fall in impurity."""
        return masking.importance(self.tree_, self.cost_, self.n_features_in_)

    @property
    def rules_(self) -> pd.DataFrame:
        """A row per leaf."""
        return rules.rule_table(self.tree_, self._names(), self.classes_)

    @property
    def nodes_(self) -> pd.DataFrame:
        """A row per node, for ``plots.trees.tree``."""
        return rules.node_table(self.tree_, self._names(), self.classes_)

    def sentences(self) -> list[str]:
        """The rules in words."""
        return rules.sentences(self.rules_, "the class is")

    def _names(self) -> list[str]:
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def _check_limits(self) -> None:
        if not isinstance(self.min_samples_split, Integral) or self.min_samples_split < 2:
            raise InputError("min_samples_split must be a whole number, 2 or more.")
        depth = self.max_depth
        if depth is not None and (not isinstance(depth, Integral) or depth < 1):
            raise InputError("max_depth must be None or a whole number, 1 or more.")

    def _sample(self, X: np.ndarray, y: np.ndarray, sample_weight: Any) -> Sample:
        weight = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        if not weight.any():
            raise InputError("Every sample weight is zero. Give at least one row some weight.")
        classes = pd.Index(self.classes_).get_indexer(y)
        if (classes < 0).any():
            raise InputError(f"The class {y[classes < 0][0]} was not among those given to fit.")
        features, counts = Sample.of(X, classes, len(self.classes_))
        return Sample(features, counts * weight[:, None] / min(1, weight[weight > 0].min()))


def _cost_matrix(cost: Any, n_classes: int) -> np.ndarray:
    if cost is None:
        return 1 - np.eye(n_classes)
    matrix = np.array(cost, dtype=float, order="C")
    if matrix.shape != (n_classes, n_classes):
        raise InputError(
            f"cost has shape {matrix.shape}, but y has {n_classes} classes. Give a row and a "
            "column per class, or pass y as a pandas Categorical that lists the absent ones."
        )
    usable = np.isfinite(matrix).all() and (matrix >= 0).all() and not matrix.diagonal().any()
    if not usable or not matrix.any(axis=1).all():
        raise InputError(
            "cost must be finite and not negative, with zeros on its diagonal and a positive "
            "entry in every row."
        )
    return matrix
