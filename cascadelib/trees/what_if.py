"""What the tree predicts if one signal is scaled, as by a partial inhibitor.

The other signals stay as measured, so this reads the tree; it does not model the pathway. A leaf
is a box, and the noise is Gaussian, so its probability is Π (Φ(high) - Φ(low)) over its signals.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cascadelib.errors import InputError
from cascadelib.hautaniemi.tree import Tree
from cascadelib.trees.pipeline import Fit

N_DOSES = 60


def what_if(fit: Fit, signal: str, factor: float) -> pd.DataFrame:
    """A row per group, dose and class: its probability ``before`` and ``after``.

    ``outside_range`` marks where the scaled signal is beyond all its measured values. A signal
    that came as logarithms is taken to be log2.
    """
    if not 0 < factor < np.inf:
        raise InputError(f"factor is {factor}. Give a positive number: 0.5 halves the signal.")
    model, steps = fit.model, fit.steps
    shown = _shown_points(steps.population.curve, steps.axis is not None)
    before, sd = steps.curves.iloc[shown], steps.population.sd[:, shown]
    after = before.copy()
    after[signal] += np.log2(factor)
    classes = model.named(np.arange(len(model.class_names)))
    table = before.index.to_frame(index=False)
    table["outside_range"] = model.outside(after)[:, model.design.signals.index(signal)]
    table = table.merge(pd.DataFrame({"predicted": classes}), how="cross")
    for name, means in {"before": before, "after": after}.items():
        table[name] = class_probabilities(model.tree, means.to_numpy().T, sd).ravel()
    return table[["group", "dose", "predicted", "before", "after", "outside_range"]]


def class_probabilities(tree: Tree, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Points x classes: how often the tree predicts each, given features x points of noise."""
    shares, sd = np.zeros((mean.shape[1], tree.counts.shape[1])), np.maximum(sd, 1e-12)
    for leaf in tree.leaves:
        inside = [
            ndtr((high - mean[f]) / sd[f]) - ndtr((low - mean[f]) / sd[f])
            for f, (low, high) in tree.bounds(leaf).items()
        ]
        shares[:, tree.label[leaf]] += np.prod(inside, axis=0)
    return shares


def _shown_points(curve: np.ndarray, along_dose: bool) -> np.ndarray:
    first, sizes = np.unique(curve, return_index=True, return_counts=True)[1:]
    spaced = np.linspace(first, first + sizes - 1, N_DOSES if along_dose else 1)
    return np.unique(spaced.round().astype(int))
