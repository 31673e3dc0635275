"""Narrowing a wide panel down before any tree is grown.

Among scores of signals, one will split a few conditions well by luck. So the trees choose among
those that follow a response most closely over all conditions, and those that a plain tree picks,
which may act only together or not in one direction. Any signal can still be a surrogate.
"""

import numpy as np

from cascadelib.hautaniemi.growth import grow
from cascadelib.hautaniemi.tree import Sample

WIDE_PANEL = 20
PER_RESPONSE = 10


def shortlist(signals: np.ndarray, responses: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Column numbers of conditions x signals. A narrow panel is kept whole."""
    if signals.shape[1] <= WIDE_PANEL:
        return np.arange(signals.shape[1])
    covariance = (responses - responses.mean(axis=0)).T @ (signals - signals.mean(axis=0))
    closeness = np.abs(covariance) / np.maximum(signals.std(axis=0), 1e-12)
    n_classes = classes.max() + 1
    tree = grow(Sample.of(signals, classes, n_classes), 1 - np.eye(n_classes), max_depth=2)
    closest = np.argsort(-closeness, axis=1, kind="stable")[:, :PER_RESPONSE]
    return np.union1d(closest, tree.feature[tree.splits])
