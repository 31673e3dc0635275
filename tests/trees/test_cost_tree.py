import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from cascadelib import CostTree, InputError
from cascadelib.hautaniemi.tree import ordinal_cost


def problem(seed, discrete):
    rng = np.random.default_rng(seed)
    n_classes = rng.integers(2, 6)
    X = rng.integers(0, 5, (400, 4)) if discrete else rng.normal(size=(400, 4)).astype(np.float32)
    score = X @ rng.normal(size=4) + rng.normal(size=400)
    y = np.searchsorted(np.quantile(score, np.arange(1, n_classes) / n_classes), score)
    cost = rng.uniform(0.5, 5, (n_classes, n_classes)) * (1 - np.eye(n_classes))
    return X, y, cost, rng.uniform(1, 3, 400)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_is_a_scikit_learn_classifier():
    results = check_estimator(CostTree(), on_fail=None)
    assert len(results) > 50
    assert [r["check_name"] for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_grows_as_scikit_learn_with_altered_priors(seed, discrete):
    X, y, cost, weight = problem(seed, discrete)
    ours = CostTree(cost, min_samples_split=2, max_depth=4).fit(X, y, weight)
    # Without a least decrease, rounding error makes scikit-learn split pure nodes.
    oracle = DecisionTreeClassifier(max_depth=4, min_impurity_decrease=1e-12, random_state=0)
    leaves = oracle.fit(X, y, weight * cost.sum(axis=1)[y]).apply(X)
    counts = pd.DataFrame(np.eye(len(cost))[y] * weight[:, None]).groupby(leaves).transform("sum")
    assert np.array_equal(pd.factorize(ours.apply(X))[0], pd.factorize(leaves)[0])
    assert np.array_equal(ours.predict(X), (counts.to_numpy() @ cost).argmin(axis=1))


def test_equal_costs_give_the_standard_importances():
    X, y, *_ = problem(0, False)
    oracle = DecisionTreeClassifier(max_depth=3, min_samples_split=5).fit(X, y)
    ours = CostTree(max_depth=3).fit(X, y)
    assert ours.feature_importances_ == pytest.approx(oracle.feature_importances_)


def test_a_leaf_takes_the_cheapest_class_not_the_likeliest():
    X, y = np.zeros((10, 1)), [0] * 4 + [1] * 2 + [2] * 4
    tree = CostTree(ordinal_cost(3)).fit(X, y)
    assert tree.predict([[0]]) == [1]
    assert tree.predict_proba([[0]])[0] == pytest.approx([0.4, 0.2, 0.4])


def test_five_rows_are_needed_to_split_and_weights_count_as_rows():
    X, y = [[0], [0], [1], [1]], [0, 0, 1, 1]
    assert len(CostTree().fit(X, y).rules_) == 1
    assert len(CostTree().fit(X, y, [1, 1, 1, 2]).rules_) == 2
    assert len(CostTree().fit(X * 2, y * 2, np.full(8, 1 / 8)).rules_) == 2


def test_rules_keep_names_and_the_order_of_classes():
    X = pd.DataFrame({"ERK": np.repeat([0, 1, 2], 5)})
    y = pd.Categorical(np.repeat(["slow", "medium", "fast"], 5), ["slow", "medium", "fast"])
    tree = CostTree(ordinal_cost(3)).fit(X, pd.Series(y))
    assert list(tree.order_) == ["slow", "medium", "fast"]
    assert list(tree.rules_.conditions) == ["ERK ≤ 0.5", "0.5 < ERK ≤ 1.5", "ERK > 1.5"]
    assert tree.sentences()[2] == "If ERK > 1.5, the class is fast (100% of that class)."


def test_pruning_recovers_a_planted_rule_from_noisy_labels():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (6000, 5))
    planted = (X[:, 1] > 0) * (1 + (X[:, 3] > 1))
    y = np.where(rng.random(6000) < 0.2, rng.integers(0, 3, 6000), planted)
    tree = CostTree(ordinal_cost(3)).fit(X[:3000], y[:3000])
    assert len(tree.rules_) > 100
    assert len(tree.prune(X[3000:], y[3000:]).rules_) == 3
    assert np.array_equal(tree.predict(X), planted)


def test_neighbouring_floats_are_split():
    X = np.repeat([1.0, np.nextafter(1, 2), np.nextafter(np.nextafter(1, 2), 2)], 5)[:, None]
    y = np.repeat([0, 1, 2], 5)
    assert np.array_equal(CostTree().fit(X, y).predict(X), y)


@pytest.mark.parametrize(
    "settings",
    [
        {"cost": np.ones((2, 2))},
        {"cost": ordinal_cost(3)},
        {"cost": [[0, -1], [1, 0]]},
        {"cost": [[0, 0], [1, 0]]},
        {"min_samples_split": 1},
        {"max_depth": 0},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        CostTree(**settings).fit([[0], [1]], [0, 1])
