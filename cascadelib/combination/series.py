"""A line's levels as a series for each readout and time, on the scale where treatments add up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from cascadelib.combination.constants import SHARES
from cascadelib.combination.design import Design, canonical, dose_ranges, drugs
from cascadelib.conditions import dose_of
from cascadelib.experiment.measurements import Condition, Experiment, ratio
from cascadelib.experiment.quality import Checked
from cascadelib.experiment.scale import KNEE, Scale, quantile

STRETCHES = np.array([1.0, 3, 10])  # of the plain scale's knee, which is linear below it
FULLNESS = np.array([1e-6, 0.6, 0.85, 1])  # how near the highest level comes to a ceiling
WILD = 1.5  # doublings beyond a readout's other intensities
CROWD = 10  # how many of the highest levels tell how near a ceiling may be
NOISES = np.array([[0.02], [0.1], [0.5]])  # tried with each, as shares of a treatment's variance
MAX_SERIES, MAX_CONDITIONS = 200, 300  # more no longer move the scale


class Series(NamedTuple):
    """``values`` on the ``scale``, by series and condition, each the mean of so many ``wells``.

    ``readout`` and ``time`` are each series' positions in the experiment. ``scatter`` is the
    variance of one well, which is ``known`` from replicates, ``given``, or neither. Fits take the
    ``working`` scatter. ``wild`` has the condition and series of each value that was left out.
    """

    conditions: list[Condition]
    values: np.ndarray
    wells: np.ndarray
    readout: np.ndarray
    time: np.ndarray
    scale: Scale
    scatter: np.ndarray
    working: np.ndarray
    known: bool
    given: bool
    wild: Sequence[tuple[Condition, int]] = ()


def series_of(experiment: Checked, start: bool = False) -> Series:
    """The outcomes, or with ``start`` the baselines."""
    conditions, mean, count = gathered(experiment, start)
    readout, time = np.nonzero(count.any(axis=0))
    wild = _wild(experiment, conditions, mean, count)[:, readout, time]
    levels, count = np.where(wild, np.nan, mean[:, readout, time]), count[:, readout, time] * ~wild
    scale = likeliest_scale(experiment.scale.take(readout), levels, conditions)
    steady, variance, _ = experiment.scatter
    steady, sd = steady.take(readout), np.sqrt(np.nan_to_num(variance[readout]))
    low, high = (steady.back(steady.forward(levels) + z * sd) for z in (-0.5, 0.5))
    scatter = working = _variance(scale, low, high)
    known, given = (count > 1).sum() > 0.2 * (count > 0).sum(), experiment.noise_source == "given"
    if given and scale.knee is not None:
        # A readout that stays positive near 100 cannot have a noise SD of 300.
        floor = 2 * steady.back(steady.forward(0 * sd) + sd / 2)
        most = (SHARES.quiet * quantile(levels, 0.25)) ** 2
        excess = (floor**2 - most).clip(min=0) * (quantile(levels, 0) > 0)
        reach = np.sqrt(((high - low) ** 2 - excess).clip(min=0)) / 2
        working = _variance(scale, levels - reach, levels + reach)
    values = scale.forward(levels).T
    left_out = [(conditions[row], series) for row, series in np.argwhere(wild)]
    return Series(
        conditions, values, count.T, readout, time, scale, scatter, working, known, given, left_out
    )


def _variance(scale: Scale, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """By series and condition, from levels that are one SD apart."""
    return np.nan_to_num(scale.forward(high) - scale.forward(low)).T ** 2


def _wild(
    experiment: Checked, conditions: list[Condition], mean: np.ndarray, count: np.ndarray
) -> np.ndarray:
    """Lone values far outside a readout's others at all times, though each treatment recurs.

    The end of a titration is expected to be extreme, and so must lie much further out.
    """
    uses = Counter(drug for each in conditions for drug in drugs(each))
    checked = np.array([min((uses[d] for d in drugs(c)), default=0) > 3 for c in conditions])
    dosed = np.array([any(dose_of(name) > 0 for name in sum(c, ())) for c in conditions])
    values = experiment.scale.forward(mean.swapaxes(1, 2))
    ordered = np.sort(values.reshape(-1, values.shape[2]), axis=0)
    seen = (~np.isnan(ordered)).sum(axis=0)
    low, high = ordered[min(1, len(ordered) - 1)], ordered[(seen - 2).clip(0), range(len(seen))]
    beyond, span = np.fmax(values - high, low - values), high - low
    far = np.minimum(span / 2, WILD if experiment.scale.knee is not None else np.inf)
    far = np.where(dosed[:, None, None], 2 * span, far)
    is_wild = (beyond > np.fmax(far, 6 * experiment.sd)) & (seen > 8) & checked[:, None, None]
    return is_wild.swapaxes(1, 2) & (count == 1)


def gathered(experiment: Experiment, start: bool) -> tuple[list[Condition], np.ndarray, np.ndarray]:
    """Distinct conditions, with mean and count by condition, readout and time.

    Stimuli do nothing at the ``start``. Later, a baseline stands in for a missing unstimulated
    control, but only if its inhibitor was followed: otherwise it may come from another batch.
    """
    wanted = experiment.is_start == start
    given = [canonical(((), c[1]) if start else c) for c in experiment.conditions]
    rows = np.flatnonzero(experiment.count[:, :, wanted].any(axis=(1, 2)))
    conditions = sorted({given[row] for row in rows})
    number = {condition: row for row, condition in enumerate(conditions)}
    total, count = np.zeros((2, len(conditions), *experiment.count.shape[1:]))
    for row in rows:
        count[number[given[row]]] += experiment.count[row] * wanted
        total[number[given[row]]] += (
            np.nan_to_num(experiment.mean[row]) * experiment.count[row] * wanted
        )
    mean = ratio(total, count)
    if start or not experiment.is_start.any():
        return conditions, mean, count
    followed = {(), *(inhibitors for _, inhibitors in conditions if len(inhibitors) == 1)}
    baselines, levels, wells = gathered(experiment, start=True)
    lent = [k for k, c in enumerate(baselines) if c[1] in followed and c not in number]
    basal = ratio(np.nansum(levels * wells, axis=2), wells.sum(axis=2))[lent, :, None]
    basal = np.where(count.any(axis=0), basal, np.nan)
    conditions += [baselines[row] for row in lent]
    return conditions, np.concatenate([mean, basal]), np.concatenate([count, ~np.isnan(basal)])


@dataclass(frozen=True)
class Saturating(Scale):
    """A `Scale` for what an assay would have read had it no ``ceiling``."""

    ceiling: float = np.inf

    def forward(self, levels: np.ndarray) -> np.ndarray:
        return super().forward(levels / (1 - levels.clip(min=0) / self.ceiling).clip(min=0.02))

    def back(self, values: np.ndarray) -> np.ndarray:
        levels = super().back(values)
        return levels / (1 + levels.clip(min=0) / self.ceiling)

    def take(self, readouts: np.ndarray | slice) -> Scale:
        return replace(self, knee=None if self.knee is None else self.knee[readouts])


def likeliest_scale(plain: Scale, levels: np.ndarray, conditions: list[Condition]) -> Scale:
    """Box and Cox's (1964) choice of knee and ceiling, for ``levels`` by condition and series."""
    if plain.knee is None:
        return plain
    # Levels crowd under a ceiling that they have reached, and a lone high one leaves room above.
    highest = np.sort(levels[~np.isnan(levels)])[-CROWD:]
    top = max(highest[-1], 1e-100)
    fullest = 1 / (1 + max(0.07, 2 * np.ptp(highest) / top))
    rows = slice(None, None, len(levels) // MAX_CONDITIONS + 1)
    some = slice(None, None, levels.shape[1] // MAX_SERIES + 1)
    design = Design(conditions[rows], dose_ranges(conditions))
    levels, knee = levels[rows, some], plain.knee[some]
    (s, ss, _), (i, ii, _) = (design.likeness(design, role) for role in (0, 1))
    spectrum, axes = np.linalg.eigh(100 + s + i + 0.1 * (s * i + ss + ii))
    variances, seen = spectrum + NOISES, ~np.isnan(levels)
    filled = np.where(seen, levels, np.nansum(levels, axis=0) / seen.sum(axis=0).clip(1))
    # A level of zero is a limit and not a measurement, so it gains nothing from a steep scale.
    size = np.where(filled > 0, filled, 0.3 * knee / KNEE).clip(max=top)
    tried = np.array(list(product(np.log(STRETCHES), fullest * FULLNESS)))
    misfits = []
    for stretch, full in tried:
        bend, room = knee * np.exp(stretch), 1 - size * full / top
        values = Saturating(plain.name, bend, ceiling=top / full).forward(filled)
        squares = (axes.T @ (values - values.mean(axis=0))) ** 2
        misfit = len(design) * np.log(1 / variances @ squares + 1e-20)
        misfit = (misfit + np.log(variances).sum(axis=1, keepdims=True)).min(axis=0) / 2
        misfits.append(np.mean(misfit + np.log(np.hypot(size / room, bend) * room**2).sum(axis=0)))
    stretch, full = np.average(tried, axis=0, weights=np.exp(min(misfits) - np.array(misfits)))
    return Saturating(plain.name, plain.knee * np.exp(stretch), ceiling=top / full)
