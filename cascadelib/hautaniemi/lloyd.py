"""Step 7: discretisation by Lloyd's algorithm (paper §3.1, §3.2; Lloyd 1982).

Each level is represented by the mean of its values, and each cut lies midway between two such
means. Alternating these two conditions lowers the squared error until nothing moves.
"""

import numpy as np

from cascadelib.hautaniemi.compiling import compiled

MAX_ROUNDS = 1000


def lloyd_cuts(values: np.ndarray, n_levels: int) -> np.ndarray:
    """The cuts between at most ``n_levels`` levels; fewer if there are fewer distinct values."""
    distinct, counts = np.unique(np.asarray(values, dtype=float), return_counts=True)
    if len(distinct) <= n_levels:
        return (distinct[1:] + distinct[:-1]) / 2
    shares = np.arange(1, n_levels) / n_levels
    weight = np.cumsum(np.append(0.0, counts))
    centre = distinct.mean()
    moment = np.cumsum(np.append(0.0, counts * (distinct - centre)))
    # The algorithm finds a local optimum, so start from equal widths and from equal shares.
    starts = [
        distinct[0] + shares * (distinct[-1] - distinct[0]),
        distinct[(shares * len(distinct)).astype(int) - 1],
    ]
    runs = [_settle(distinct - centre, weight, moment, start - centre) for start in starts]
    cuts = max(runs, key=lambda run: (len(run[0]), round(run[1], 9)))[0]
    for _ in range(2 * n_levels):  # a level that fell empty is won back by halving the widest
        if len(cuts) < n_levels - 1:
            parts = np.split(distinct - centre, np.searchsorted(distinct - centre, cuts, "right"))
            start = np.sort(np.append(cuts, max(parts, key=np.ptp).mean()))
            cuts = _settle(distinct - centre, weight, moment, start)[0]
    return cuts + centre


def levels(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Each value's level, from 0. A value on a cut takes the lower one."""
    return np.searchsorted(cuts, values)


@compiled
def _settle(
    values: np.ndarray, weight: np.ndarray, moment: np.ndarray, cuts: np.ndarray
) -> tuple[np.ndarray, float]:
    """The cuts where the algorithm stops, and the sum of squares that they explain."""
    n_cuts, explained, means = len(cuts), -1.0, np.zeros(len(cuts) + 1)
    for _ in range(MAX_ROUNDS):
        before, explained, start, n_levels = explained, 0.0, 0, 0
        for level in range(n_cuts + 1):
            stop = len(values) if level == n_cuts else _count_up_to(values, cuts[level])
            if stop > start:  # an empty level is dropped
                size = weight[stop] - weight[start]
                means[n_levels] = (moment[stop] - moment[start]) / size
                explained += size * means[n_levels] * means[n_levels]
                start, n_levels = stop, n_levels + 1
        n_cuts = n_levels - 1
        for level in range(n_cuts):
            cuts[level] = (means[level] + means[level + 1]) / 2
        if explained == before:
            break
    return cuts[:n_cuts], explained


@compiled
def _count_up_to(values: np.ndarray, cut: float) -> int:
    """``np.searchsorted`` would do, but takes a second to compile."""
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] <= cut else (low, middle)
    return low
