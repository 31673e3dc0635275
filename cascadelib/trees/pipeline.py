"""The steps in order, from a dataset to a tree. Whatever learns from data is called here."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import betaln

from cascadelib.hautaniemi import CONDITION, masking, quality
from cascadelib.hautaniemi.masking import Surrogate
from cascadelib.hautaniemi.normalisation import within_band
from cascadelib.hautaniemi.simulation import joint_class
from cascadelib.hautaniemi.tree import Sample, Tree
from cascadelib.trees import groups, simulated, splitting
from cascadelib.trees.classes import joint_cost
from cascadelib.trees.dataset import Dataset, at_most, by_condition
from cascadelib.trees.fitted import FittedTree, Groups, with_groups
from cascadelib.trees.scaling import Scaling, learn_scaling
from cascadelib.trees.settings import Settings
from cascadelib.trees.splitting import filled, standardised, tamed, wild

NUMBER_SHARE = 0.3  # of a split's gain: the response's values count this much beside its classes
SPLIT_PRICE = 0.4  # times ln(conditions), as luck grows: what a split must put right at least
PER_RULE = 7  # conditions that a tree needs for each rule beyond one a class
LUCK = 0.05  # the most that a surrogate may owe to chance


@dataclass(frozen=True)
class Fit:
    """A tree, and what the steps before it gave."""

    scaled: pd.DataFrame  # the rows, normalised
    removals: pd.DataFrame  # by quality control
    medians: pd.DataFrame  # of the conditions that have every response and some signal
    ranking: pd.DataFrame
    model: FittedTree


def fit(dataset: Dataset, settings: Settings) -> Fit:
    """Normalise, take medians, cut the responses into classes, and grow a tree."""
    columns, scaling = dataset.columns, learn_scaling(dataset.thinned(), settings)
    scaled = scaling.apply(dataset.values)
    removals = pd.DataFrame(columns=quality.REMOVAL_COLUMNS)
    if settings.qc_alpha and columns.dose and columns.replicate:
        removals = quality.control(within_band(scaled[columns.signals]), settings.qc_alpha)
        scaled = quality.without(scaled, removals)
    medians = condition_medians(scaled, dataset)
    train = medians.iloc[at_most(len(medians))]
    cuts, together = _own_cuts(dataset, scaling), Groups()
    if settings.simulates:
        tree, ranking, cuts, rows = simulated.best_tree(scaled, train, cuts, dataset, settings)
        candidates = np.arange(len(columns.signals))
    else:
        for name in dataset.numeric:
            train = train[~wild(train[name].to_numpy())]
        for name, own in dataset.classes.items():
            if name not in cuts:
                cuts[name] = own.cuts(tamed(train[name].to_numpy()), train[name].to_numpy())
        tree, together, candidates, rows = _measured_tree(train, cuts, scaling, dataset, settings)
    surrogates = [
        own._replace(feature=int(candidates[own.feature])) for own in _surrogates(tree, rows)
    ]
    tree.feature[tree.splits] = candidates[tree.feature[tree.splits]]
    features = pd.DataFrame(with_groups(scaled, columns.signals, together))
    limits = np.nan_to_num(np.column_stack([features.min(), features.max()]))
    ordered = [cuts[name] for name in columns.responses]
    model = FittedTree(
        columns, scaling, dataset.classes, ordered, tree, surrogates, limits, together
    )
    model = _with_measurements(model, medians, dataset.numeric)
    if model.measured is not None and not settings.simulates:
        model = replace(model, tree=tree._replace(counts=model.measured))
        ranking = _only_tree(model, settings.n_trees)
    return Fit(scaled, removals, medians, ranking, model)


def condition_medians(scaled: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Of the conditions that have every response and some signal. Classes go by majority."""
    columns = dataset.columns
    medians = by_condition(scaled[columns.signals + columns.responses])
    for name in set(columns.responses) - set(dataset.numeric):
        votes = scaled[name].groupby(level=CONDITION).value_counts().unstack()
        medians[name] = votes.sort_index(axis=1).idxmax(axis=1) if len(votes) else np.nan
    known = medians.notna()
    return medians[known[columns.responses].all(axis=1) & known[columns.signals].any(axis=1)]


def _own_cuts(dataset: Dataset, scaling: Scaling) -> dict[str, np.ndarray]:
    """The class boundaries that need not be learnt."""
    cuts = {}
    for name, own in dataset.classes.items():
        if own.given:
            cuts[name] = np.arange(len(own.names) - 1) + 0.5
        elif own.boundaries:
            cuts[name] = scaling.on_scale(name, np.array(own.boundaries))
    return cuts


def _measured_tree(
    medians: pd.DataFrame,
    cuts: dict[str, np.ndarray],
    scaling: Scaling,
    dataset: Dataset,
    settings: Settings,
) -> tuple[Tree, Groups, np.ndarray, np.ndarray]:
    """The pruned tree, the groups, the features that it chose among, and their values."""
    columns, cost = dataset.columns, joint_cost(dataset.classes)
    names, signals = np.array(columns.signals), medians[columns.signals].to_numpy()
    signals, targets = filled(signals, signals), _targets(medians, cuts, dataset)
    together = Groups()
    is_wide = len(columns.courses or names) > max(len(medians), groups.N_CANDIDATES)
    if is_wide if settings.group_signals is None else settings.group_signals:
        found = groups.moving_together(signals, targets, np.isin(names, list(scaling.minimum)))
        for own in (own for own in found if len(own) > 1):
            typical = dict(zip(names[own].tolist(), signals[:, own].mean(0).tolist(), strict=True))
            together[f"the {names[own[0]]} group ({len(own)} signals)"] = typical
        alone = sorted(own[0] for own in found if len(own) == 1)
        candidates = np.array([*range(len(names), len(names) + len(together)), *alone])
    else:
        candidates = groups.shortlist(signals, targets)
    features = with_groups(medians, columns.signals, together)[:, candidates]
    shape = [len(own.names) for own in dataset.classes.values()]
    responses = medians[columns.responses].to_numpy().T
    classes = joint_class(responses, [cuts[name] for name in columns.responses], tuple(shape))
    price = SPLIT_PRICE * np.log(len(medians)) + settings.min_gain * len(medians)
    limits = settings.min_conditions, settings.max_depth, price
    tree = splitting.grow(features, targets, classes, cost, *limits)
    tree = splitting.pruned(tree, cost, price, max(len(cost), 3, len(medians) // PER_RULE))
    return tree, together, candidates, filled(features, features).T


def _targets(medians: pd.DataFrame, cuts: dict[str, np.ndarray], dataset: Dataset) -> np.ndarray:
    """What splits are to explain: each response's side of each boundary, and its value."""
    parts = []
    for name, own in dataset.classes.items():
        values = medians[[name]].to_numpy()
        sides = values > cuts[name] if own.ordered else values == np.arange(len(own.names))
        sides = (sides - sides.mean(axis=0)) / np.sqrt(sides.var(axis=0).sum() or 1)
        share = 0 if own.given else NUMBER_SHARE
        parts += [sides * np.sqrt(1 - share), standardised(tamed(values)) * np.sqrt(share)]
    return np.hstack(parts)


def _surrogates(tree: Tree, rows: np.ndarray) -> list[Surrogate]:
    """Those that agree with their split on more of its rows than luck would.

    With k of n rows on one side, an unrelated signal misplaces e in 2 C(n, e) of C(n, k) orders.
    """
    sizes = tree.tally(Sample(np.ascontiguousarray(rows), np.ones((rows.shape[1], 1))))[:, 0]

    def luck(own: Surrogate) -> float:
        n, k = sizes[own.node], sizes[own.node + 1]
        e = n * (1 - own.agreement)
        return 2 * np.exp(betaln(n - k + 1, k + 1) - betaln(n - e + 1, e + 1))

    return [own for own in masking.surrogates(tree, rows) if luck(own) <= LUCK]


def _with_measurements(model: FittedTree, medians: pd.DataFrame, numeric: list[str]) -> FittedTree:
    """Count the measured conditions under each node, and average their responses."""
    tree, leaves = model.tree, model.leaves(medians)
    classes = np.eye(len(model.class_names))[model.true_classes(medians)]
    own = pd.DataFrame(np.hstack([classes, tamed(medians[numeric].to_numpy())])).groupby(leaves)
    sums = own.sum().reindex(range(len(tree.feature)), fill_value=0).to_numpy(copy=True)
    for node in tree.splits[::-1]:
        sums[node] = sums[node + 1] + sums[tree.right[node]]
    measured, totals = np.hsplit(sums, [classes.shape[1]])
    means = totals / np.maximum(measured.sum(axis=1, keepdims=True), 1)
    for node in tree.splits:  # a leaf of simulated rows alone takes its parent's level
        for child in (node + 1, tree.right[node]):
            means[child] = means[child if measured[child].any() else node]
    return replace(model, measured=measured, levels=dict(zip(numeric, means.T, strict=True)))


def _only_tree(model: FittedTree, n_trees: int) -> pd.DataFrame:
    """The paper's ranking, for a method in which nothing is drawn and every tree is the same."""
    shares = model.tree.confusion() / model.tree.counts[0].sum()
    row = {"times": n_trees, "leaves": len(model.tree.leaves)}
    row["simulated_cost"] = (shares * joint_cost(model.classes)).sum()
    return pd.DataFrame({**row, "simulated_accuracy": shares.trace()}, pd.Index([1], name="tree"))
