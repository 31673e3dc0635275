"""Step 10: growing many trees and choosing among the distinct ones (paper §3.2, eq. 8).

The winner has the least mean cost, which for one ordered response is the mean of
|true class - predicted class|, over all validation sets.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.hautaniemi.cells import CellSampler, faster_sampler
from cascadelib.hautaniemi.growth import grow
from cascadelib.hautaniemi.parallel import each
from cascadelib.hautaniemi.pruning import prune
from cascadelib.hautaniemi.simulation import Population, RowSampler
from cascadelib.hautaniemi.tree import Sample, Tree

MAX_DRAWS = 50_000_000_000
MIN_SPLIT = 5
BATCH = 250  # trees per job and per seed, whatever the number of workers
Sampler = CellSampler | RowSampler


class Selection(NamedTuple):
    """The distinct trees, best first, with thresholds in the signals' units."""

    trees: list[Tree]
    ranking: pd.DataFrame  # times, leaves, simulated_cost, simulated_accuracy


@dataclass(frozen=True)
class _Nursery:
    training: Sampler
    separate: Sampler
    cost: np.ndarray
    max_depth: int | None
    min_alpha: float

    def batch(self, job: tuple[int, np.random.Generator]) -> tuple[dict[bytes, Tree], Counter]:
        (size, rng), order = job, self.training.order
        trees, times = dict[bytes, Tree](), Counter[bytes]()
        sets = zip(self.training.sets(size, rng), self.separate.sets(size, rng), strict=True)
        for training, separate in sets:
            # A node that costs less than min_alpha would be pruned whatever grew below it.
            tree = grow(training, self.cost, MIN_SPLIT, self.max_depth, order, self.min_alpha)
            tree = prune(tree, separate, self.cost, self.min_alpha)
            key = tree.identity()
            times[key] += 1
            if key not in trees:
                trees[key] = Tree(*(array.copy() for array in tree))  # frees the spare room
        return trees, times


def select(
    population: Population,
    cost: np.ndarray,
    n_trees: int,
    *,
    max_depth: int | None = None,
    min_alpha: float = 0,
    sampler: type[Sampler] | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Selection:
    """Grow and prune ``n_trees`` trees, each on sets of its own, and rank the distinct ones."""
    sampler = sampler or faster_sampler(population)
    if sampler is RowSampler and n_trees * population.mean.size > MAX_DRAWS:
        raise InputError(
            f"{n_trees:,} trees on {len(population.curve):,} rows of {len(population.mean):,} "
            f"variables are over the limit of {MAX_DRAWS:,} values. Lower n_trees or n_points."
        )
    separate = sampler(population.thinned())
    nursery = _Nursery(sampler(population), separate, cost, max_depth, min_alpha)
    sizes = [min(BATCH, n_trees - done) for done in range(0, n_trees, BATCH)]
    last, *generators = np.random.default_rng(random_state).spawn(len(sizes) + 1)
    trees, times = dict[bytes, Tree](), Counter[bytes]()
    for found, counted in each(nursery.batch, zip(sizes, generators, strict=True), n_jobs):
        trees.update(found)
        times.update(counted)
    validation = separate.pooled(separate.n_validation, last)
    scored = [tree._replace(counts=tree.tally(validation)) for tree in trees.values()]
    ranking = _rank(scored, [times[key] for key in trees], validation, cost)
    best_first = [_in_units(scored[number], population.signal_cuts) for number in ranking.index]
    return Selection(best_first, ranking.set_axis(pd.RangeIndex(1, len(trees) + 1, name="tree")))


def _rank(trees: list[Tree], times: list[int], sample: Sample, cost: np.ndarray) -> pd.DataFrame:
    confusions = np.array([tree.confusion() for tree in trees]) / sample.counts.sum()
    table = pd.DataFrame(
        {
            "times": times,
            "leaves": [len(tree.leaves) for tree in trees],
            "simulated_cost": (confusions * cost).sum(axis=(1, 2)).round(12),
            "simulated_accuracy": np.trace(confusions, axis1=1, axis2=2),
        }
    )
    return table.sort_values(["simulated_cost", "leaves", "times"], ascending=[True, True, False])


def _in_units(tree: Tree, cuts: list[np.ndarray] | None) -> Tree:
    """Turn thresholds between levels into the cuts that define those levels."""
    if cuts is None:
        return tree
    threshold = tree.threshold.copy()
    for node in tree.splits:
        threshold[node] = cuts[tree.feature[node]][int(threshold[node])]
    return tree._replace(threshold=threshold)
