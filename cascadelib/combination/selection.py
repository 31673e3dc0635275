"""Which experiments to run next: greedy A-optimal design (Chaloner and Verdinelli 1995).

If C is the covariance of the candidates' levels, measuring candidate c with noise of variance v
removes Σ_x C(x, c)² / (C(c, c) + v) from their summed variance. After each choice C is conditioned
on it, so the next choice does not ask the same question again.
"""

import numpy as np

from cascadelib.combination.surface import Surface
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Condition

MAX_CANDIDATES = 3_000  # at one time
MAX_COVARIANCES = 20_000_000  # beyond this, evenly spaced readouts stand for all


def choose(
    surface: Surface, candidates: list[tuple[Condition, int]], n: int
) -> list[tuple[int, float]]:
    """The chosen candidates' positions, and the share of all variance that each removes.

    A candidate is a condition and the position of a time.
    """
    times, pools = np.array([time for _, time in candidates]), []
    for time in np.unique(times):
        members = np.flatnonzero(times == time)
        if len(members) > MAX_CANDIDATES:
            raise InputError(
                f"There are {len(members):,} candidates at one time, and the limit is "
                f"{MAX_CANDIDATES:,}. Offer fewer candidates."
            )
        series = np.flatnonzero(surface.series.time == time)
        width = max(len(members), len(surface.series.conditions))
        series = series[:: len(series) * len(times) * width // MAX_COVARIANCES + 1]
        groups = surface.covariances([candidates[row][0] for row in members], series)
        pools += [(members[rows], covariance, noise) for rows, covariance, noise in groups]
    total = sum(np.einsum("rii->", covariance) for _, covariance, _ in pools) or 1.0
    chosen: dict[int, float] = {}
    for _ in range(min(n, len(candidates))):
        gains = np.zeros(len(candidates))
        for rows, covariance, noise in pools:
            spread = np.einsum("rii->ri", covariance) + noise
            gains[rows] = (np.einsum("rij,rij->ri", covariance, covariance) / spread).sum(axis=0)
        gains[list(chosen)] = -total
        best = int(np.argmax((gains / total).round(10)))  # exact ties go to the first, everywhere
        chosen[best] = gains[best] / total
        for rows, covariance, noise in pools:
            for index in np.flatnonzero(rows == best):
                for matrix, variance in zip(covariance, noise, strict=True):
                    matrix -= np.outer(
                        matrix[index], matrix[index] / (matrix[index, index] + variance)
                    )
    return list(chosen.items())
