"""Choosing k from the data, by the false discovery rate of the links."""

import numpy as np
from scipy.special import stdtr, stdtrit

from cascadelib.discovery.paper_tables import Scores


def threshold_for(
    scores: Scores, chances: tuple[np.ndarray, np.ndarray], fdr: float, dof: float
) -> float:
    """The smallest k at which the expected false links are at most ``fdr`` of the links found.

    This is Benjamini and Hochberg's (1995) rule with one k for both tables. Every stimulus is
    tested, and an inhibitor only where its stimulus passes. ``chances`` counts each test's tails.
    """
    stimulus = np.nan_to_num(np.abs(scores.stimulus))
    mediated = np.minimum(np.nan_to_num(np.abs(scores.inhibitor)), stimulus[:, None])
    # A pair's first mediated link replaces its direct link, so it adds nothing to the count.
    further = np.sort(mediated, axis=1)[:, :-1]
    limits = np.append(stimulus, further) if scores.stimuli[0] else mediated.ravel()
    limits = np.sort(limits[limits > 0])[::-1]

    order = np.argsort(-stimulus, axis=None)
    opened = np.insert(np.cumsum(chances[1].sum(axis=1).ravel()[order]), 0, 0)
    passing = np.searchsorted(-stimulus.ravel()[order], -limits, side="right")
    tails = chances[0].sum() + opened[passing]
    allowed = fdr * np.arange(1, len(limits) + 1) / np.maximum(tails, 1)
    (accepted,) = np.nonzero(stdtr(dof, -limits) <= allowed)
    if len(accepted):
        return float(-stdtrit(dof, min(allowed[accepted[-1]], 0.5)))
    strictest = -stdtrit(dof, min(fdr / max(chances[0].sum(), 1), 0.5))
    return float(max(strictest, limits.max(initial=0)))
