"""Would the same rules come back if the experiment were repeated?

The paper's 10,000 trees differ only in simulated noise around fixed curves. Here the measurements
themselves are resampled, and every step runs again.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.hautaniemi import CONDITION
from cascadelib.hautaniemi.parallel import each
from cascadelib.hautaniemi.tree import Tree
from cascadelib.trees import pipeline
from cascadelib.trees.experiment import Experiment
from cascadelib.trees.model import Model
from cascadelib.trees.settings import Settings

MAX_RESAMPLES = 100_000


def rule_stability(
    experiment: Experiment, settings: Settings, model: Model, n_resamples: int
) -> pd.DataFrame:
    """A row per leaf of ``model``.

    ``recurs`` is the share of refitted trees with a leaf of the same class that tests the same
    signals in the same directions. ``same_class`` is how often they give the measured conditions
    under the rule its class, by whatever signals.
    """
    if not 1 <= n_resamples <= MAX_RESAMPLES:
        raise InputError(f"n_resamples must be from 1 to {MAX_RESAMPLES:,}.")
    generators = np.random.default_rng(settings.random_state).spawn(n_resamples)
    work = partial(_refit, experiment, replace(settings, n_jobs=1))
    refits = each(work, generators, settings.n_jobs)
    found = [set(_shapes(refit.tree)) for refit in refits]
    leaves = _leaves(model, experiment)
    again = np.array([refit.tree.label[_leaves(refit, experiment)] for refit in refits])
    agreement = pd.Series((again == model.tree.label[leaves]).mean(axis=0)).groupby(leaves).mean()
    columns = {
        "recurs": [np.mean([shape in own for own in found]) for shape in _shapes(model.tree)],
        "same_class": agreement.reindex(model.tree.leaves).to_numpy(),
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, len(model.tree.leaves) + 1, name="rule"))


def resample(experiment: Experiment, rng: np.random.Generator) -> Experiment:
    """Draw with replacement: whole replicates, or conditions if there are no replicates."""
    values = experiment.values
    replicated = values.index.droplevel("replicate").has_duplicates
    if not replicated:
        return experiment.having(
            values.iloc[np.unique(rng.integers(len(values), size=len(values)))]
        )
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
    return experiment.having(values.iloc[rows.index].set_axis(index))


def _refit(experiment: Experiment, settings: Settings, rng: np.random.Generator) -> Model:
    own_noise = replace(settings, random_state=int(rng.integers(2**32)))
    return pipeline.fit(resample(experiment, rng), own_noise).model


def _leaves(model: Model, experiment: Experiment) -> np.ndarray:
    return model.leaves(model.scaling.apply(experiment.values).groupby(level=CONDITION).median())


def _shapes(tree: Tree) -> list[tuple]:
    """Each rule without its thresholds."""
    return [
        (tree.label[leaf], *sorted((f, *np.isinf(ends)) for f, ends in tree.bounds(leaf).items()))
        for leaf in tree.leaves
    ]
