"""Each readout's noise, from differences between values that should agree.

Replicates should agree. Without them, so should most conditions that are one treatment apart, and
most repeats of one treatment's effect in different company. Effects only widen those differences.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, polygamma

from cascadelib.experiment.measurements import ratio
from cascadelib.experiment.pairs import Pairs
from cascadelib.experiment.scale import Scale, quantile, typical_size

KNEES = (0.05, 0.2, 0.5, 1, 2, 4, 10, 50)  # as shares of a readout's typical level
CLIP = 2.8**2  # a squared difference beyond this many variances is an effect or a fault
CLIPPED_MEAN, CHI2_QUARTILE = 0.9554, 0.10153  # of χ² with one degree of freedom
EFFECTS = 0.2  # the share of differences expected not to be noise
STRAIGHT = 100  # a knee this far out bends nothing
MARGIN = 0.05  # in log likelihood per difference
MAX_READOUTS, MAX_SAMPLE = 100, 6_000  # more readouts and values no longer move the knee
PRIOR_COUNT = 4
NEAR = 11
MAX_PRIOR_DOF = 30


class Differences(NamedTuple):
    """Sums of rows of ``levels`` with alternating signs. ``rows`` has two or four columns.

    ``weight`` is the number of wells behind each level. The sums overlap, and each is ``worth``
    less than a degree of freedom.
    """

    levels: np.ndarray
    weight: np.ndarray
    rows: np.ndarray
    worth: float

    def on(self, scale: Scale, readouts: np.ndarray | slice = slice(None)) -> np.ndarray:
        """In units of one well's noise. Exact ties are copies or limits, and so are left out."""
        values = scale.take(readouts).forward(self.levels[:, readouts])
        shares = ratio(np.ones(1), self.weight[:, readouts])
        sums = np.sum(
            [values[rows] * (-1) ** place for place, rows in enumerate(self.rows.T)], axis=0
        )
        wells = np.sum([shares[rows] for rows in self.rows.T], axis=0)
        tied = np.abs(sums) <= 1e-12 * np.abs(values[self.rows[:, 0]])
        return np.where(tied, np.nan, sums / np.sqrt(wells))


class Scatter(NamedTuple):
    """One well's ``variance`` for each readout on the ``steady`` scale, where it is constant."""

    steady: Scale
    variance: np.ndarray
    dof: np.ndarray


def repeats(group: np.ndarray) -> np.ndarray:
    """All pairs of positions in the same ``group``; in a large one, those that are near."""
    order = np.argsort(group, kind="stable")
    pairs = [np.column_stack([order[:-gap], order[gap:]]) for gap in range(1, NEAR + 1)]
    return np.vstack([near[group[near[:, 0]] == group[near[:, 1]]] for near in pairs])


def steady_scale(plain: Scale, pairs: Differences, are_replicates: bool) -> Scale:
    """The knee at which ``pairs`` are likeliest to be noise of one size, or else an effect.

    It is in proportion to each readout's level, or the same for all. Differences and z-scores
    have lost their zero, so their lowest levels stand in for it.
    """
    if plain.logged:
        return plain
    levels = pairs.levels
    origin = quantile(levels, 0.05) if plain.knee is None else np.zeros(levels.shape[1])
    size = typical_size(levels - origin)
    some = np.argsort(size)[:: len(size) // MAX_READOUTS + 1]
    pairs = pairs._replace(rows=pairs.rows[:: pairs.rows.size * len(size[some]) // MAX_SAMPLE + 1])
    raw = pairs.on(Scale(plain.name), some)
    effect = ratio(np.array(EFFECTS), 2 * (quantile(levels, 1) - quantile(levels, 0))[some])

    def likeliest(
        knees: np.ndarray, handicap: np.ndarray | float = 0, tolerance: float = 2
    ) -> np.ndarray:
        """A mean of the rows by likelihood, tempered, so that no one well makes the knee jump."""
        steps = np.stack(
            [pairs.on(Scale(plain.name, knee, origin), some) for knee in knees], axis=1
        )
        found = clipped_variance(steps.reshape(len(steps), len(knees) * len(some)))
        own, count = (part.reshape(len(knees), -1) for part in found)
        prior = PRIOR_COUNT * quantile(own.T, 0.5)[:, None]
        variance = (count * own + prior) / (count + PRIOR_COUNT)
        noise = np.exp(-(steps**2) / variance / 2) / np.sqrt(2 * np.pi * variance)
        density = (1 - EFFECTS) * noise * steps / raw[:, None] + effect
        fit = np.nansum(np.log(density), axis=(0, 2)) - handicap
        return np.exp(np.average(np.log(knees), 0, np.exp((fit - fit.max()) / tolerance)))

    shared = np.full_like(size, np.median(size))
    usual = shared * STRAIGHT if plain.knee is None else plain.knee
    knees = np.array([usual, *(likeliest(np.outer(KNEES, each)) for each in (size, shared))])
    # Effects favour a bend too, so the plain scale stands unless it is clearly worse.
    margin = MARGIN * np.count_nonzero(~np.isnan(raw)) * (plain.knee is None and not are_replicates)
    knee = likeliest(knees, (3 + margin) * np.array([0, 1, 1]), 1 + margin / 3)
    return Scale(plain.name, knee, origin)


def clipped_variance(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's variance among the steps that look like noise, and how many do."""
    squares = steps**2
    low, middle = (quantile(squares, share, between=False) for share in (0.3, 0.5))
    variance = np.fmin(low / CHI2_QUARTILE, middle * 3)
    for _ in range(6):
        quiet = squares < CLIP * variance
        variance = ratio(squares.sum(axis=0, where=quiet), quiet.sum(axis=0)) / CLIPPED_MEAN
    return variance, quiet.sum(axis=0)


def shrunk(variance: np.ndarray, dof: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Variances drawn toward each other, and their degrees of freedom (Smyth 2004).

    Medians fit the prior, and a readout far above it keeps its own variance (Phipson et al. 2016).
    """
    seen = (dof > 0) & (variance > 0)
    if not seen.any():
        return np.full(len(dof), np.nan), np.zeros(len(dof))
    own, dof = np.where(seen, variance, 0), np.where(seen, dof, 0)
    half = np.maximum(dof[seen], 1) / 2
    logs = np.log(own[seen]) - digamma(half) + np.log(half)
    centre, chance = np.median(logs), polygamma(1, half)
    spread = np.subtract(*np.quantile(logs, [0.84, 0.16])) ** 2 / 4
    excess = max(spread - np.median(chance), 2 / MAX_PRIOR_DOF)
    prior_dof = np.full(len(dof), 2 / excess + 1).clip(max=np.maximum(dof.sum() - dof, 1e-9))
    surprise = np.maximum(logs - centre, 0) ** 2 / (chance + excess)
    prior_dof[seen] /= 1 + (surprise / 4) ** 3
    prior = np.exp(centre)
    return (prior_dof * prior + dof * own) / (prior_dof + dof), prior_dof + dof


def neighbours(
    mean: np.ndarray, count: np.ndarray, pairs: Pairs
) -> tuple[Differences, Differences]:
    """Conditions one treatment apart, and one treatment's effect in two settings.

    ``mean`` and ``count`` are by condition, time and readout.
    """
    apart = np.column_stack([pairs.high, pairs.low])
    twice = repeats(pairs.treatment[pairs.effect])
    crossed = np.column_stack([apart[twice[:, 0]], apart[twice[:, 1], ::-1]])
    crossed = crossed[np.unique(np.sort(crossed), axis=0, return_index=True)[1]]
    conditions, times, readouts = mean.shape
    treatments = len(set(pairs.treatment))

    def at_each_time(rows: np.ndarray, dof: int) -> Differences:
        spread = (rows[:, None] * times + np.arange(times)[:, None]).reshape(-1, rows.shape[1])
        worth = 0.7 * min(max(dof, 0) / max(len(rows), 1), 1)
        return Differences(mean.reshape(-1, readouts), count.reshape(-1, readouts), spread, worth)

    used = len(np.unique(apart))
    return at_each_time(apart, used - 1), at_each_time(crossed, used - 1 - treatments)


def at_rest(
    mean: np.ndarray, count: np.ndarray, resting: np.ndarray, apart: Differences
) -> tuple[Differences, Differences]:
    """The differences among values where no stimulus has acted: joined to ``apart``, and alone.

    ``mean`` and ``count`` are by condition, time and readout, and ``resting`` by the first two.
    """
    rows = np.column_stack([np.arange(resting.sum() - 1), np.arange(1, resting.sum())])
    alone = Differences(mean[resting], count[resting], rows, 0.7)
    levels, weight = (np.vstack(both) for both in zip(apart[:2], alone[:2], strict=True))
    rows = np.vstack([apart.rows, rows + len(apart.levels)])
    return Differences(levels, weight, rows, alone.worth), alone
