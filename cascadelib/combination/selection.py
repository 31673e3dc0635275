"""Which experiments to run next: greedy A-optimal design (Chaloner and Verdinelli 1995).

Levels are counted in SDs of their noise. If C is their covariance, measuring candidate c removes
Σ_x C(x, c)² / (C(c, c) + 1) from the summed variance of the candidates x. That includes its
own: otherwise the most doubtful ones would be probed only indirectly. After each choice C is
conditioned on it, so the next choice does not ask the same question again.
"""

import numpy as np
from scipy import sparse

from cascadelib.combination.activity import Row
from cascadelib.combination.blocks import Block
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Condition

MAX_COVARIANCES = 100_000_000
BATCH = 256  # candidates at once, to bound the memory


def choose(
    blocks: list[Block], candidates: list[tuple[Condition, float]], n: int
) -> list[tuple[int, float]]:
    """The chosen candidates' positions, and the share of all variance that each removes."""
    times = np.array([time for _, time in candidates])
    members = [np.flatnonzero(times == block.time) for block in blocks]
    pools = [(block, rows) for block, rows in zip(blocks, members, strict=True) if len(rows)]
    _check_size(sum(len(block.readouts) * len(rows) ** 2 for block, rows in pools))
    covariances = [
        (rows, _covariance(block, [Row(*candidates[row][0]) for row in rows]))
        for block, rows in pools
    ]
    total = sum(np.einsum("rii->", covariance) for _, covariance in covariances)
    chosen: dict[int, float] = {}
    for _ in range(min(n, len(candidates))):
        gains = np.zeros(len(candidates))
        for rows, covariance in covariances:
            gains[rows] += _gains(covariance) / total
        gains[list(chosen)] = -1
        best = int(np.argmax(gains.round(10)))  # exact ties go to the first, on every machine
        chosen[best] = gains[best]
        for rows, covariance in covariances:
            for index in np.flatnonzero(rows == best).tolist():
                _measure(covariance, index)
    return list(chosen.items())


def _covariance(block: Block, rows: list[Row]) -> np.ndarray:
    belief = block.posterior.at(rows)
    noise = block.posterior.assay.sd(belief.level).T
    covariance = np.empty((len(noise), len(rows), len(rows)))
    for first in range(0, len(rows), BATCH):
        columns = covariance[:, :, first : first + BATCH]
        columns[:] = belief.covariance(sparse.eye_array(columns.shape[2], len(rows), k=first))
    covariance /= noise[:, :, None]
    covariance /= noise[:, None, :]
    return covariance


def _gains(covariance: np.ndarray) -> np.ndarray:
    own = np.einsum("rii->ri", covariance)
    return (np.einsum("rij,rij->ri", covariance, covariance) / (own + 1)).sum(axis=0)


def _measure(covariance: np.ndarray, index: int) -> None:
    """Condition on one candidate, in place."""
    for matrix in covariance:
        matrix -= np.outer(matrix[index], matrix[index] / (matrix[index, index] + 1))


def _check_size(size: int) -> None:
    if size > MAX_COVARIANCES:
        raise InputError(
            f"Ranking these candidates takes {size:,} covariances (candidates² × readouts at each "
            f"time), and the limit is {MAX_COVARIANCES:,}. Offer fewer candidates."
        )
