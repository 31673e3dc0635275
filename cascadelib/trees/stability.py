"""Would the same rules come back if the experiment were repeated?

The paper's 10,000 trees differ only in simulated noise around fixed curves. Here the measurements
themselves are resampled, and every step runs again.
"""

from dataclasses import replace
from functools import partial
from numbers import Integral

import numpy as np
import pandas as pd

from cascadelib.hautaniemi import CONDITION
from cascadelib.hautaniemi.parallel import each
from cascadelib.trees import courses, pipeline
from cascadelib.trees.dataset import Dataset, by_condition
from cascadelib.trees.fitted import FittedTree
from cascadelib.trees.settings import Settings, check_range

MAX_RESAMPLES = 100_000
LEFT_OUT = 0.2  # of the conditions, in each resample

Shape = tuple[int, list[tuple[set[str], tuple[bool, bool]]]]


def rule_stability(
    dataset: Dataset, settings: Settings, model: FittedTree, n_resamples: int
) -> pd.DataFrame:
    """A row per leaf of ``model``.

    ``recurs`` is the share of refitted trees with a leaf of the same class that tests the same
    signals in the same directions. ``same_class`` is how often they give the measured conditions
    under the rule its class, by whatever signals.
    """
    check_range("n_resamples", n_resamples, Integral, 1, MAX_RESAMPLES)
    generators = np.random.default_rng(settings.random_state).spawn(n_resamples)
    values = dataset.thinned().values  # less the labels of all the rows left out, which are slow
    dataset = dataset.having(values.set_axis(values.index.remove_unused_levels()))
    work = partial(_refit, dataset, replace(settings, n_jobs=1))
    found, again = zip(*each(work, generators, settings.n_jobs), strict=True)
    leaves = _leaves(model, dataset)
    agreement = pd.Series(np.mean(again == model.tree.label[leaves], axis=0)).groupby(leaves).mean()
    recurs = [
        np.mean([any(_is_same(shape, other) for other in shapes) for shapes in found])
        for shape in _shapes(model)
    ]
    columns = {"recurs": recurs, "same_class": agreement.reindex(model.tree.leaves).to_numpy()}
    return pd.DataFrame(columns, pd.RangeIndex(1, len(recurs) + 1, name="rule"))


def resample(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """Draw whole replicates with replacement, and hide the response of a fifth of the conditions.

    Replicates alone would not do: a rule that fits these few conditions by luck fits them again.
    """
    values, responses = dataset.values.copy(), dataset.columns.responses
    usable = pipeline.condition_medians(values, dataset).index
    hidden = usable[rng.permutation(len(usable))[: int(LEFT_OUT * len(usable))]]
    condition = values.index.droplevel("replicate")
    values.loc[hidden.get_indexer(condition) >= 0, responses] = np.nan
    if not condition.has_duplicates:
        return dataset.having(values)
    labels, parts = values.index.to_frame(index=False), []
    blots = labels.groupby("replicate")
    # Where groups have replicates of their own, each group keeps as many as it had.
    first_group = blots["group"].min()
    for names in first_group.groupby(first_group).groups.values():
        drawn = pd.Series(rng.choice(names, len(names)))
        for name, nth in zip(drawn, drawn.groupby(drawn).cumcount(), strict=True):
            parts.append(blots.get_group(name).assign(replicate=f"{name} #{nth}"))
    rows = pd.concat(parts).sort_index(kind="stable")
    index = pd.MultiIndex.from_frame(rows[[*CONDITION, "replicate"]])
    drawn_again = dataset.having(values.iloc[rows.index].set_axis(index))
    # Signals and responses that were measured on different replicates may no longer meet.
    is_usable = len(pipeline.condition_medians(drawn_again.values, dataset)) > 1
    return drawn_again if is_usable else dataset.having(values)


def _refit(
    dataset: Dataset, settings: Settings, rng: np.random.Generator
) -> tuple[list[Shape], np.ndarray]:
    own_noise = replace(settings, random_state=int(rng.integers(2**32)))
    model = pipeline.fit(resample(dataset, rng), own_noise).model
    return _shapes(model), model.tree.label[_leaves(model, dataset)]


def _leaves(model: FittedTree, dataset: Dataset) -> np.ndarray:
    return model.leaves(by_condition(model.scaling.apply(dataset.values)))


def _shapes(model: FittedTree) -> list[Shape]:
    """Each rule without its thresholds. What is made of one time course counts as one signal."""
    tree, names, own = model.tree, model.names, model.columns
    source = {name: signal for signal in own.courses for name in courses.names(signal, own.times)}
    return [
        (
            tree.label[leaf],
            [
                ({source.get(s, s) for s in model.members(names[feature])}, tuple(np.isinf(ends)))
                for feature, ends in tree.bounds(leaf).items()
            ],
        )
        for leaf in tree.leaves
    ]


def _is_same(rule: Shape, other: Shape) -> bool:
    """Two groups of signals are the same if the smaller one is mostly within the larger."""
    return (rule[0], len(rule[1])) == (other[0], len(other[1])) and all(
        any(
            sides == theirs and 2 * len(signals & others) > min(len(signals), len(others))
            for others, theirs in other[1]
        )
        for signals, sides in rule[1]
    )
