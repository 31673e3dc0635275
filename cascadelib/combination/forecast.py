"""From the belief about a level to one prediction and an interval for its measurement."""

import numpy as np
from scipy import sparse

from cascadelib.combination.activity import Row
from cascadelib.combination.posterior import Posterior

Z90, TERCILE = 1.6448536269514722, 0.4307272992954575
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


def forecast(posterior: Posterior, rows: list[Row]) -> np.ndarray:
    """Prediction, lower and upper bound, each by row and readout.

    The prediction has the least expected NE²: it is E[x / var(x)] / E[1 / var(x)]. As noise grows
    with the level, it lies under the median when the level is in doubt, though it stays in the
    middle third of the belief: that loss would pull a very doubtful level all the way to zero.
    """
    assay, belief = posterior.assay, posterior.at(rows)
    level, sd = belief.level, belief.sd(sparse.eye_array(len(rows)))
    possible = assay.quantile(level, sd, NODES[:, None, None])
    best = np.average(possible, axis=0, weights=WEIGHTS[:, None, None] / assay.sd(possible) ** 2)
    best = np.clip(best, *(assay.quantile(level, sd, z) for z in (-TERCILE, TERCILE)))
    sides = np.array([-1, 1])[:, None, None]
    ends = assay.quantile(level, sd, Z90 * sides)
    noise = Z90 * assay.sd(ends) * np.sqrt(posterior.noise_scale)
    lower, upper = np.clip(level + sides * np.hypot(ends - level, noise), *assay.bounds)
    return np.array([np.clip(best, lower, upper), lower, upper])


def contrast(posterior: Posterior, before: list[Row], after: list[Row]) -> np.ndarray:
    """The likeliest level before and after, and the change's 90% bounds, by row and readout."""
    belief, identity = posterior.at(before + after), sparse.eye_array(len(before))
    first, second = np.split(np.clip(belief.level, *posterior.assay.bounds), 2)
    # Between measured rows the doubt is mostly noise, however well they fit the pattern.
    widening = np.sqrt(np.maximum(1, posterior.noise_scale / posterior.scale))
    margin = Z90 * widening * belief.sd(sparse.hstack([-identity, identity]))
    return np.array([first, second, second - first - margin, second - first + margin])
