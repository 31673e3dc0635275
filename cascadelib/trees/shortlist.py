"""Narrowing a wide panel down before any tree is grown.

Among scores of signals, one will split a few conditions well by luck. So the trees choose among
those that follow a response most closely over all conditions. Any signal can still be a surrogate.
"""

import numpy as np

WIDE_PANEL = 20
PER_RESPONSE = 10


def shortlist(signals: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Column numbers of conditions x signals. A narrow panel is kept whole.

    A response that peaks at a middling level correlates with the distance from the signal's mean.
    """
    if signals.shape[1] <= WIDE_PANEL:
        return np.arange(signals.shape[1])
    distance = np.abs(signals - signals.mean(axis=0))
    closeness = np.maximum(_closeness(signals, responses), _closeness(distance, responses))
    return np.unique(np.argsort(-closeness, axis=1, kind="stable")[:, :PER_RESPONSE])


def _closeness(signals: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Responses x signals: the size of the correlation, up to a factor per response."""
    covariance = (responses - responses.mean(axis=0)).T @ (signals - signals.mean(axis=0))
    return np.abs(covariance) / np.maximum(signals.std(axis=0), 1e-12)
