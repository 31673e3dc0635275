"""The cost-sensitive tree as a scikit-learn classifier."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, validate_data

from cascadelib.errors import InputError
from cascadelib.hautaniemi import growth, masking, pruning, rules
from cascadelib.hautaniemi.tree import Sample, Tree
from cascadelib.model import Model
from cascadelib.trees.settings import check_range


class CostTree(ClassifierMixin, Model):
    """CART in which some mistakes cost more than others.

    ``cost[i][j]`` is the price of calling class i class j; by default every mistake costs 1. A
    DataFrame is read by its labels, and any other table in the order of ``order_``: that of a
    pandas Categorical, or else sorted. ``classes_`` and ``predict_proba`` are always sorted, as
    scikit-learn's scorers assume. A node needs ``min_samples_split`` rows to split, down to
    ``max_depth``. Features are numbers, continuous or ordered levels. A sample weight counts as
    that many rows; weights under 1 are scaled up so that the lightest row counts once.
    """

    def __init__(
        self, cost: Any = None, min_samples_split: int = 5, max_depth: int | None = None
    ) -> None:
        self.cost = cost
        self.min_samples_split = min_samples_split
        self.max_depth = max_depth

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree, unpruned."""
        check_range("min_samples_split", self.min_samples_split, Integral, 2, np.inf)
        if self.max_depth is not None:
            check_range("max_depth", self.max_depth, Integral, 1, np.inf)
        declared = getattr(getattr(y, "dtype", None), "categories", None)
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        self.order_ = self.classes_ if declared is None else declared.to_numpy()
        self.cost_ = _cost_matrix(self.cost, self.order_)
        self.sample_ = self._sample(X, y, sample_weight)
        self.tree_ = self._grow(self.sample_)
        return self

    def prune(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the weakest-link subtree that costs least on these separate rows."""
        tree = self.tree_
        X, y = validate_data(self, X, y, dtype=np.float64, reset=False)
        self.tree_ = pruning.prune(tree, self._sample(X, y, sample_weight), self.cost_)
        return self

    def validate(self, n_folds: int = 10) -> pd.DataFrame:
        """``accuracy`` and ``mean_cost`` of unpruned trees on held-out rows, and of the majority.

        Each class's rows are dealt in turn into ``n_folds`` folds.
        """
        features, counts = self.sample_
        check_range("n_folds", n_folds, Integral, 2, np.inf)
        fold = np.argsort(np.argsort(counts.argmax(axis=1), kind="stable")) % n_folds
        guesses = np.full((2, len(counts)), counts.sum(axis=0).argmax())
        for held in np.unique(fold)[:, None] == fold:
            tree = self._grow(Sample(features, counts * ~held[:, None]))
            guesses[0, held] = tree.label[tree.apply(features)[held]]
        prices = {"accuracy": np.eye(len(self.cost_)), "mean_cost": self.cost_}
        totals = {name: (price.T[guesses] * counts).sum((1, 2)) for name, price in prices.items()}
        return pd.DataFrame(totals, pd.Index(["tree", "majority"], name="method")) / counts.sum()

    def apply(self, X: Any) -> np.ndarray:
        """The node number of each row's leaf."""
        tree = self.tree_
        return tree.apply(np.array(validate_data(self, X, dtype=float, reset=False).T, order="C"))

    def predict(self, X: Any) -> np.ndarray:
        """The class of least cost, which need not be the likeliest."""
        return self.order_[self.tree_.label[self.apply(X)]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The share of each of ``classes_`` among the training rows in the same leaf."""
        counts = self.tree_.counts[:, pd.Index(self.order_).get_indexer(self.classes_)]
        counts = counts[self.apply(X)]
        return counts / counts.sum(axis=1, keepdims=True)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the fall in impurity."""
        return masking.importance(self.tree_, self.cost_, self.n_features_in_)

    @property
    def rules_(self) -> pd.DataFrame:
        """A row per leaf."""
        return rules.rule_table(self.tree_, self._names(), self.order_)

    @property
    def nodes_(self) -> pd.DataFrame:
        """A row per node, for ``plots.trees.tree``."""
        return rules.node_table(self.tree_, self._names(), self.order_)

    def sentences(self) -> list[str]:
        """The rules in words."""
        return rules.sentences(self.rules_, "the class is")

    def _grow(self, sample: Sample) -> Tree:
        return growth.grow(sample, self.cost_, self.min_samples_split, self.max_depth)

    def _names(self) -> list[str]:
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def _sample(self, X: np.ndarray, y: np.ndarray, sample_weight: Any) -> Sample:
        weight = np.ones(len(X)) if sample_weight is None else sample_weight
        weight = np.full(len(X), weight) if np.isscalar(weight) else weight
        weight = check_array(weight, dtype=float, ensure_2d=False, input_name="sample_weight")
        if weight.shape != (len(X),) or (weight < 0).any():
            raise InputError("sample_weight must hold a number for each row, and no negative one.")
        if not weight.any():
            raise InputError("Every sample weight is zero. Give at least one row some weight.")
        classes = pd.Index(self.order_).get_indexer(y)
        if (classes < 0).any():
            raise InputError(f"The class {y[classes < 0][0]} was not among those given to fit.")
        features, counts = Sample.of(X, classes, len(self.order_))
        return Sample(features, counts * weight[:, None] / min(1, weight[weight > 0].min()))


def _cost_matrix(cost: Any, classes: np.ndarray) -> np.ndarray:
    if cost is None:
        return 1 - np.eye(len(classes))
    if isinstance(cost, pd.DataFrame):
        cost = _by_labels(cost, [str(name) for name in classes])
    matrix = np.array(cost, dtype=float, order="C")
    if matrix.shape != (len(classes), len(classes)):
        raise InputError(
            f"cost has shape {matrix.shape}, but y has {len(classes)} classes. Give a row and a "
            "column per class, or pass y as a pandas Categorical that lists the absent ones."
        )
    usable = np.isfinite(matrix).all() and (matrix >= 0).all() and not matrix.diagonal().any()
    if not usable or not matrix.any(axis=1).all():
        raise InputError(
            "cost must be finite and not negative, with zeros on its diagonal and a positive "
            "entry in every row."
        )
    return matrix


def _by_labels(cost: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Rows with no labels of their own follow the columns. With none at all, it is a matrix."""
    if isinstance(cost.index, pd.RangeIndex) and len(cost) == cost.shape[1]:
        if isinstance(cost.columns, pd.RangeIndex):
            return cost
        cost = cost.set_axis(cost.columns)
    cost = cost.rename(index=str, columns=str)
    if lacking := [name for name in names if name not in cost.index or name not in cost.columns]:
        raise InputError(f"cost lacks a row or a column for {lacking[0]!r}. Label one so.")
    return cost.loc[names, names]
