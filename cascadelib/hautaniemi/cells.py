"""Step 6, fast: counts per cell, with no rows.

A cell is one level of every signal and one class. Growing, pruning and scoring need only the
count in each. At grid point i a row falls in cell c with a probability p_ic that is a product of
normal integrals, so the count has mean Σ_i p_ic and variance Σ_i p_ic (1 - p_ic).

One multinomial draw with the average probabilities has that mean, but its variance is too large
by Σ_i (p_ic - p̄_c)², as if the doses were random too. So the grid is cut into strata, each with a
multinomial of its own, until that excess is under ``TOLERANCE`` of the variance in every cell.
"""

import math
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from cascadelib.hautaniemi.growth import sort_rows
from cascadelib.hautaniemi.simulation import Population, RowSampler, joint_class
from cascadelib.hautaniemi.tree import Sample

TOLERANCE = 0.03
NEGLIGIBLE = 1e-6  # rows per set: a rarer cell is left out
MAX_CELLS = 20_000


class Stratum(NamedTuple):
    start: int
    stop: int
    mean: np.ndarray  # Σ p, per cell
    excess: np.ndarray  # Σ (p - p̄)²


class CellSampler:
    """Draws the counts of the cells that occur, a multinomial per stratum."""

    n_validation = 1000

    def __init__(self, population: Population) -> None:
        self.n_classes = math.prod(population.class_shape)
        strata = stratify(population)
        means = np.array([stratum.mean for stratum in strata])
        means = means.reshape(len(strata), -1, self.n_classes)
        occurs = means.max(axis=(0, 2)) > NEGLIGIBLE
        shape = _shape(population)[: population.n_signals]
        self.features = np.array(np.unravel_index(np.flatnonzero(occurs), shape), float, order="C")
        self.order = sort_rows(self.features)
        self.strata = [
            (stratum.stop - stratum.start, *_likeliest_first(mean[occurs].ravel()))
            for stratum, mean in zip(strata, means, strict=True)
        ]

    def sets(self, n_sets: int, rng: np.random.Generator) -> Iterator[Sample]:
        return (Sample(self.features, counts) for counts in self._counts(n_sets, 1, rng))

    def pooled(self, n_sets: int, rng: np.random.Generator) -> Sample:
        """``n_sets`` sets as one: a sum of like multinomials is a multinomial."""
        return Sample(self.features, self._counts(1, n_sets, rng)[0])

    def _counts(self, n_sets: int, repeats: int, rng: np.random.Generator) -> np.ndarray:
        counts = np.zeros((self.features.shape[1] * self.n_classes, n_sets))
        for size, cells, probabilities in self.strata:
            counts[cells] += rng.multinomial(size * repeats, probabilities, n_sets).T
        return np.ascontiguousarray(counts.T).reshape(n_sets, -1, self.n_classes)


def faster_sampler(population: Population) -> type[CellSampler] | type[RowSampler]:
    """Cells where they are few next to the rows; otherwise only the rows that occur."""
    if population.signal_cuts is None:
        return RowSampler
    n_cells, n_curves = math.prod(_shape(population)), population.curve[-1] + 1
    few = n_cells <= min(MAX_CELLS, population.mean.size // n_curves)
    return CellSampler if few else RowSampler


def values_per_set(population: Population) -> int:
    """How many numbers the faster sampler draws for one tree."""
    by_cells = faster_sampler(population) is CellSampler
    return math.prod(_shape(population)) if by_cells else population.mean.size


def stratify(population: Population) -> list[Stratum]:
    """Start from runs of one curve and one class, and halve the worst until all is in tolerance."""
    first, second = _cell_factors(population)

    def measure(start: int, stop: int) -> Stratum:
        a, b = first[:, start:stop], second[:, start:stop]
        mean, squares = (a @ b.T).ravel(), (a**2 @ (b**2).T).ravel()
        return Stratum(start, stop, mean, squares - mean**2 / (stop - start))

    edges = _run_edges(population)
    strata = list(map(measure, edges[:-1], edges[1:]))
    variance = sum(s.mean - s.mean**2 / (s.stop - s.start) - s.excess for s in strata)
    while True:
        excess = np.array([stratum.excess for stratum in strata]) / (variance + NEGLIGIBLE)
        cell = excess.sum(axis=0).argmax()
        if excess[:, cell].sum() <= TOLERANCE:
            return strata
        worst = excess[:, cell].argmax()
        start, stop = strata[worst][:2]
        middle = (start + stop) // 2
        strata[worst : worst + 1] = measure(start, middle), measure(middle, stop)


def _shape(population: Population) -> list[int]:
    return [len(cuts) + 1 for cuts in population.signal_cuts or []] + [*population.class_shape]


def _run_edges(population: Population) -> list[int]:
    """Where the curve changes, or the class of a response that has no noise to blur it."""
    responses = slice(population.n_signals, None)
    sharp = np.where(population.sd[responses] == 0, population.mean[responses], 0)
    classes = joint_class(sharp, population.response_cuts, population.class_shape)
    changes = (np.diff(population.curve) != 0) | (np.diff(classes) != 0)
    return [0, *(np.flatnonzero(changes) + 1), len(classes)]


def _cell_factors(population: Population) -> tuple[np.ndarray, np.ndarray]:
    """Two tables whose outer product at a point is its cell probabilities, never held whole."""
    cuts, shape = [*(population.signal_cuts or []), *population.response_cuts], _shape(population)
    each = list(map(_level_probabilities, population.mean, population.sd, cuts, shape))
    half = np.searchsorted(np.cumprod(shape), math.prod(shape) ** 0.5).clip(1, len(shape) - 1)
    return reduce(_outer, each[:half]), reduce(_outer, each[half:])


def _outer(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a[:, None] * b).reshape(-1, a.shape[1])


def _level_probabilities(
    mean: np.ndarray, sd: np.ndarray, cuts: np.ndarray, n_levels: int
) -> np.ndarray:
    gap = cuts[:, None] - mean
    below = np.ones((n_levels, len(mean)))
    below[: len(cuts)] = np.where(sd > 0, ndtr(gap / np.where(sd > 0, sd, 1)), gap >= 0)
    return np.diff(below, axis=0, prepend=0)


def _likeliest_first(mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """NumPy stops a multinomial draw once its rows run out, so rare cells are seldom visited."""
    # Rounding keeps the order, and so the draws, the same on every processor.
    rounded = mean.round(7)
    cells = np.argsort(-rounded, kind="stable")[: np.count_nonzero(rounded > NEGLIGIBLE)]
    return cells, rounded[cells] / rounded[cells].sum()
