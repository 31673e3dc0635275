"""Each treatment's effect on each readout, from all the pairs of conditions that show it."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from cascadelib.discovery.references import Levels
from cascadelib.experiment.measurements import ratio
from cascadelib.experiment.pairs import Effect, Pairs
from cascadelib.experiment.scale import quantile
from cascadelib.experiment.wells import group_medians

STRAY, STRAY_WORTH = 0.002, 100  # faults per difference and direction, before any is counted
MIN_CONTEXTS, MIN_READOUTS, MAX_SHIFT = 3, 6, 3
MIN_DOF = 0.75  # with less, the effect itself would be taken for the noise


class Estimate(NamedTuple):
    """Differences on the steady scale, from a ``reference`` level, with their ``variance``.

    A part of the error, with SD ``common``, is shared with like estimates and does not average
    out. ``lone`` marks those that one well could have made.
    """

    effect: np.ndarray
    variance: np.ndarray
    common: np.ndarray
    reference: np.ndarray
    lone: np.ndarray

    @property
    def se(self) -> np.ndarray:
        return np.sqrt(self.variance + self.common**2)

    def take(self, index: tuple[np.ndarray, ...]) -> "Estimate":
        return Estimate(*(part[index] for part in self))

    def tail(self, dof: np.ndarray, sign: np.ndarray | None = None) -> np.ndarray:
        """The chance that noise goes as far in the direction of ``sign``, or else its own."""
        t = self.effect / self.se
        return stdtr(dof, -(np.abs(t) if sign is None else sign * t))


def differences(levels: Levels, pairs: Pairs, variance: np.ndarray) -> Estimate:
    """By pair, time and readout. Pairs on plates that cannot be compared have none."""
    low, high = pairs.low, pairs.high
    comparable = (levels.block[low] == levels.block[high])[..., None]
    span = pairs.span[:, None, None]  # so that each stands for the whole range
    effect = np.where(comparable, levels.value[high] - levels.value[low], np.nan) / span
    wells = ratio(np.ones(1), levels.weight)
    shared = ((levels.shared[high] - levels.shared[low]) ** 2).sum(axis=-1, keepdims=True)
    lone = np.minimum(levels.weight[low], levels.weight[high]) <= 1
    own, common = (wells[low] + wells[high]) * variance, np.sqrt(shared * variance)
    own /= span**2
    own *= 1 + lone * _well_shifts(effect / np.sqrt(own), pairs.treatment[pairs.effect]) ** 2
    return Estimate(effect, own, common / span, levels.value[low], lone)


def _well_shifts(scores: np.ndarray, treatment: np.ndarray) -> np.ndarray:
    """How far a pair's readouts all move together, beyond what its treatment does elsewhere.

    Up to a few standard deviations, a well's loading explains that as well as biology does.
    """
    count, times, readouts = scores.shape
    if readouts < MIN_READOUTS or not count:
        return np.zeros((count, times, 1))
    usual = group_medians(scores.reshape(count, -1), treatment)[treatment].reshape(scores.shape)
    beyond = (scores - usual).reshape(-1, readouts).T
    low, middle, high = (quantile(beyond, share) for share in (0.25, 0.5, 0.75))
    shift = np.minimum(np.abs(middle), 2 * np.maximum(low, -high)).clip(0, MAX_SHIFT)
    return np.nan_to_num(shift).reshape(count, times, 1)


def pooled(parts: Estimate, group: np.ndarray, weight: np.ndarray | float = 1.0) -> Estimate:
    """Weighted means along the first axis, for each of the sorted numbers in ``group``.

    Where the parts differ by more than noise, their scatter sets the error. So one part, however
    far out, cannot carry the mean.
    """
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    used = np.nan_to_num(weight / parts.variance) * ~np.isnan(parts.effect)

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.where(used > 0, values, 0), starts)

    share = np.nan_to_num(ratio(used, total(used)[group]))
    count = total(np.ones(1))
    effect = np.where(count > 0, total(share * parts.effect), np.nan)
    scatter = total((share * (parts.effect - effect[group])) ** 2)
    spread = 1 - total(share**2)
    variance = np.fmax(total(share**2 * parts.variance), ratio(scatter, spread * (count > 1)))
    common, reference = total(share * parts.common), total(share * parts.reference)
    lone = (count == 1) & (total(parts.lone) > 0)
    return Estimate(effect, np.where(count > 0, variance, np.nan), common, reference, lone)


class Tested(NamedTuple):
    """By effect and readout: the ``best`` of several looks, its ``time``, and the p-value."""

    names: list[Effect]
    best: Estimate
    time: np.ndarray
    p: np.ndarray


def compare(steps: Estimate, pairs: Pairs, dof: np.ndarray, area: np.ndarray | None) -> Tested:
    """Look at each effect in its plain pair, in all its pairs, and under all stimuli together.

    Each look is at each time and over time or, with ``area``, the weights of the times, over time
    alone. The p-value is the best look's, times the number of looks.
    """
    names, effect, treatment = pairs.effects, pairs.effect, pairs.treatment
    plain = pairs.plain[:, None, None]
    alone, rest, whole = (pooled(steps, effect, weight) for weight in (plain, ~plain, 1.0))
    peak = np.argmax(np.nan_to_num(np.abs(whole.effect), nan=-1), axis=1)
    alone.effect[np.isnan(rest.effect)] = np.nan  # it would only repeat the whole
    alone, rest, whole = (_with_course(part, area) for part in (alone, rest, whole))
    elsewhere = _others(whole, treatment)
    general = _general(whole, treatment, np.array([not name.context for name in names], dtype=bool))

    # A lone difference is noise, or a fault that the treatment's other wells echo by chance.
    signs = np.sign(alone.effect), np.sign(whole.effect)
    echoes = [
        np.fmin(elsewhere.tail(dof, signs[0]), rest.tail(dof, signs[0])),
        elsewhere.tail(dof, signs[1]),
        np.zeros(general.effect.shape),
    ]
    looks, echo = _side_by_side(alone, whole, general), np.concatenate(echoes, axis=1)
    idle = np.tile(_has_idle_context(names, whole), (1, len(echoes), 1))
    stray = _stray_rate(np.abs(looks.effect / looks.se), looks.lone & idle & (echo > 0.1))
    tails = looks.tail(dof) + looks.lone * stray * np.fmin(2 * echo, 1)

    best = np.argmin(np.nan_to_num(tails, nan=2), axis=1)
    index = np.arange(len(names))[:, None], best, np.arange(best.shape[1])
    p = 2 * tails[index] * (~np.isnan(tails)).sum(axis=1)
    look = best % whole.effect.shape[1]
    time = np.where((look < steps.effect.shape[1]) & (area is None), look, peak)
    return Tested(names, looks.take(index), time, p.clip(max=1))


def _general(parts: Estimate, treatment: np.ndarray, at_rest: np.ndarray) -> Estimate:
    """A treatment's effect under all stimuli together, put under just one of them.

    That is none at all if resting cells show half of the effect, or else where it is largest.
    """
    general = pooled(parts, treatment).take((treatment,))
    starts = np.flatnonzero(np.diff(treatment, prepend=-1))
    share = np.nan_to_num(ratio(parts.effect * general.effect, general.effect**2), nan=-np.inf)
    share[at_rest[:, None, None] & (share > 0.5)] = np.inf
    chosen = (share > 0) & (share == np.maximum.reduceat(share, starts)[treatment])
    chosen &= np.add.reduceat(~np.isnan(parts.effect), starts, dtype=int)[treatment] >= MIN_CONTEXTS
    return general._replace(effect=np.where(chosen, general.effect, np.nan))


def _side_by_side(*looks: Estimate) -> Estimate:
    return Estimate(*(np.concatenate(parts, axis=1) for parts in zip(*looks, strict=True)))


def _has_idle_context(names: list[Effect], effects: Estimate) -> np.ndarray:
    """Where an inhibitor was given with no stimulus, or one that does nothing to the readout."""
    row_of = {
        name.treatment: row
        for row, name in enumerate(names)
        if not (name.is_inhibitor or name.context)
    }
    quiet = np.abs(effects.effect) < 2 * effects.se
    idle = np.zeros(quiet.shape, dtype=bool)
    for row, (is_inhibitor, _, context) in enumerate(names):
        if is_inhibitor:
            idle[row] = quiet[row_of[context]] if context in row_of else not context
    return idle


def _stray_rate(size: np.ndarray, unexplained: np.ndarray) -> np.ndarray:
    """How often faults of about each ``size`` occur, in one direction, where no effect should."""
    sizes = np.sort(size[unexplained])
    faults = len(sizes) - np.searchsorted(sizes, np.maximum(size / 2, 3.5))
    return (faults / 2 + STRAY * STRAY_WORTH) / (len(sizes) + STRAY_WORTH)


def _with_course(by_time: Estimate, area: np.ndarray | None) -> Estimate:
    """Add the mean over time as a further time, or put the area in the times' place."""
    times = by_time.effect.shape[1]
    if times == 1:
        return by_time
    swapped = Estimate(*(part.swapaxes(0, 1) for part in by_time))
    weight = 1.0 if area is None else area[:, None, None] * swapped.variance
    course = Estimate(*(p.swapaxes(0, 1) for p in pooled(swapped, np.zeros(times, int), weight)))
    if area is not None:
        return course
    course.effect[(~np.isnan(by_time.effect)).sum(axis=1, keepdims=True) < 2] = np.nan
    return _side_by_side(by_time, course)


def _others(parts: Estimate, group: np.ndarray) -> Estimate:
    """For each part, the plain mean of the others in its group, as `pooled` would give it."""
    starts, seen = np.flatnonzero(np.diff(group, prepend=-1)), ~np.isnan(parts.effect)

    def total(values: np.ndarray) -> np.ndarray:
        values = np.where(seen, values, 0)
        return np.add.reduceat(values, starts)[group] - values

    count = total(np.ones(1))
    mean, squares, variance, common = (
        ratio(total(part), count)
        for part in (parts.effect, parts.effect**2, parts.variance, parts.common)
    )
    variance = np.fmax(ratio(variance, count), ratio(squares - mean**2, count - 1))
    return parts._replace(effect=mean, variance=variance, common=common)


def trapezoid_weights(times: np.ndarray) -> np.ndarray:
    """Each time's share of the area under a response that is zero at time 0."""
    if len(times) == 1:
        return np.ones(1)
    gaps = np.diff(times, prepend=0)
    return (gaps + np.append(gaps[1:], 0)) / 2
