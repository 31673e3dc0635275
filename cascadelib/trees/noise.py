"""How much noise to simulate.

The paper uses the error of the medians. That is so small that a tree learns to tell the training
curves apart by accidents of their own, and a pruning set from the same curves cannot object. The
adaptive noise adds a blur for how a new condition will differ from the known ones,

    SD² = (error of a median)² + (b x SD of the signal over conditions)²,

where b grows with the cross-validated error of a plain tree on the medians: clean rules stay
sharp, and shaky ones are smoothed. The response gets no noise, as its class is the aim.
"""

import numpy as np
import pandas as pd

from cascadelib.hautaniemi.estimates import Estimates, pooled_sd
from cascadelib.hautaniemi.growth import grow, sort_rows
from cascadelib.hautaniemi.tree import Sample

BLUR_PER_ERROR = 2.0
MIN_BLUR = 0.02
MAX_BLUR = 0.5
N_FOLDS = 10
PLAIN_DEPTH = 3


def adaptive_sd(estimates: Estimates, signals: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """Groups x variables, from each condition's ``signals`` and class."""
    pooled, n_signals = pooled_sd(estimates, by_group=False), signals.shape[1]
    error = np.nan_to_num(pooled.to_numpy() / np.sqrt(estimates.n.to_numpy().mean(axis=0)))
    blur = np.clip(BLUR_PER_ERROR * plain_error(signals, classes), MIN_BLUR, MAX_BLUR)
    sd = np.zeros(pooled.shape)
    sd[:, :n_signals] = np.hypot(error[:, :n_signals], blur * signals.std(axis=0))
    return pd.DataFrame(sd, pooled.index, pooled.columns)


def plain_error(rows: np.ndarray, classes: np.ndarray) -> float:
    """The share of rows that a plain tree gets wrong when it has not seen them."""
    n_classes, fold = classes.max() + 1, np.arange(len(rows)) % N_FOLDS
    features, counts = Sample.of(rows, classes, n_classes)
    order, wrong = sort_rows(features), 0
    for held in np.unique(fold)[:, None] == fold:
        sample = Sample(features, counts * ~held[:, None])
        tree = grow(sample, 1 - np.eye(n_classes), 2, PLAIN_DEPTH, order)
        wrong += np.sum((tree.label[tree.apply(features)] != classes)[held])
    return wrong / len(rows)
