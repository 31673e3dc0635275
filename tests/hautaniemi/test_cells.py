from dataclasses import replace

import numpy as np
import pytest

from cascadelib.hautaniemi import cells, method, synthetic
from cascadelib.hautaniemi.blots import Blots
from cascadelib.hautaniemi.cells import CellSampler, faster_sampler
from cascadelib.hautaniemi.selection import select
from cascadelib.hautaniemi.simulation import RowSampler
from cascadelib.hautaniemi.tree import ordinal_cost

N_SETS = 5000


def with_signals(population, signals):
    kept, cuts = [*signals, -1], [population.signal_cuts[signal] for signal in signals]
    return replace(population, mean=population.mean[kept], sd=population.sd[kept], signal_cuts=cuts)


def dense(sample, shape):
    cell = np.ravel_multi_index(sample.features.astype(int), shape)
    return np.ravel([np.bincount(cell, own, np.prod(shape)) for own in sample.counts.T])


def counts(sampler, population):
    shape = [len(cuts) + 1 for cuts in population.signal_cuts]
    sets = sampler(population).sets(N_SETS, np.random.default_rng(0))
    return np.array([dense(sample, shape) for sample in sets])


@pytest.mark.parametrize("balanced", [True, False])
def test_cells_have_the_means_and_variances_of_rows(balanced, monkeypatch):
    blots = Blots.of(synthetic.migration(0, balanced), **synthetic.PUBLISHED)
    population = with_signals(method.prepare(blots, n_rows=800).population, [1, 2, 4])
    rows, fast = counts(RowSampler, population), counts(CellSampler, population)
    error = np.sqrt((rows.var(axis=0) + fast.var(axis=0)) / N_SETS)
    common = rows.mean(axis=0) > 1
    assert (fast.sum(axis=1) == 800).all()
    assert (np.abs(fast.mean(axis=0) - rows.mean(axis=0)) <= 4.5 * error + 1e-3).all()
    assert common.sum() > 15
    assert fast.var(axis=0)[common] == pytest.approx(rows.var(axis=0)[common], rel=0.1)

    monkeypatch.setattr(cells, "_run_edges", lambda population: [0, 800])
    monkeypatch.setattr(cells, "TOLERANCE", np.inf)
    plain = counts(CellSampler, population)
    assert (plain.var(axis=0)[common] / rows.var(axis=0)[common]).max() > 1.5


def test_at_the_papers_scale_no_variance_is_more_than_the_tolerance_too_high(paper):
    population = paper.steps.population
    first, second = cells._cell_factors(population)
    exact = (first @ second.T - first**2 @ (second**2).T).ravel()
    ours = sum(s.mean * (1 - s.mean / (s.stop - s.start)) for s in cells.stratify(population))
    assert len(exact) == 144 * 3
    assert (np.abs(ours - exact) <= 0.03 * exact + 1e-6).all()


def test_both_samplers_choose_the_same_tree(paper):
    population = paper.steps.population.thinned(5)
    rows, fast = (
        select(population, ordinal_cost(3), 150, min_alpha=30, sampler=sampler).trees[0]
        for sampler in (RowSampler, CellSampler)
    )
    assert len(fast.leaves) > 4
    # Two orders of the same splits tie exactly, so compare what the trees say of each row.
    drawn = population.draw(np.random.default_rng(0))[:-1]
    assert (rows.label[rows.apply(drawn)] == fast.label[fast.apply(drawn)]).all()
    assert len(rows.leaves) == len(fast.leaves)


def test_many_signals_are_never_tabulated(paper):
    population = paper.steps.population
    assert faster_sampler(population) is CellSampler
    assert faster_sampler(with_signals(population, [4] * 20)) is RowSampler
    assert faster_sampler(replace(population, signal_cuts=None)) is RowSampler
