"""Mixtures: a blend of `Rules` on their simple parts, plus what the blend missed in similar ones.

Levels are in each series' spreads from its centre, as in `Singles`.
"""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from cascadelib.combination.design import Design, drugs
from cascadelib.combination.process import CELLS, Inputs, Prior, Process, Targets
from cascadelib.combination.rules import BLEND, BLISS, EFFECT, Rules
from cascadelib.combination.singles import Singles
from cascadelib.experiment.measurements import UNTREATED, Condition
from cascadelib.experiment.scale import quantile

GROUP = 400  # mixtures that are fitted together, as the time grows with the cube of their number
ROUNDS = 5
WEIGHT_SD = 0.3
BORROWED_BLEND, BORROWED_MISS = 0.3, 0.6  # how much of what related lines show is expected here
OPEN = 0.2  # the least variance of patterns among mixtures, once there are enough to show them


class Mixtures:
    """Fitted to ``targets`` under ``conditions``, with some ``trust`` in a ``guide``."""

    def __init__(
        self,
        conditions: list[Condition],
        targets: Targets,
        singles: Singles,
        rules: Rules,
        guide: "Mixtures | None" = None,
        trust: float = 0.0,
    ) -> None:
        self._singles, self._rules, self._guide = singles, rules, guide
        self._blend, borrowed = BLEND, []
        if guide is not None:
            learnt = np.mean([process.weight for _, process in guide._groups], axis=0)
            self._blend = BLEND + BORROWED_BLEND * (learnt - BLEND)
            borrowed = [BORROWED_MISS * trust]
        self._missed, self._inhibited = _strays(singles)
        weight = [*self._blend, *borrowed]
        prior = Prior(
            _variances(self._missed.mean(), len(conditions)), weight, [WEIGHT_SD] * len(weight)
        )
        order = sorted(range(len(conditions)), key=lambda row: drugs(conditions[row]))
        self._groups: list[tuple[Design, Process]] = []
        for rows in np.array_split(np.array(order, dtype=int), len(order) // GROUP + 1):
            design = singles.design.of([conditions[row] for row in rows])
            start, inputs = self._inputs(design, design)
            misses = targets.under(rows)._replace(values=targets.values[:, rows] - start)
            self._groups.append((design, Process(inputs, misses, prior, ROUNDS)))

    def at(self, conditions: list[Condition]) -> np.ndarray:
        """The level and the variance of its measurement, by series and condition."""
        mean, variance = result = np.empty((2, len(self._missed), len(conditions)))
        for rows, design, process, start, inputs in self._asked(conditions):
            parts, places = design.parts
            # The doubt in parts that were measured is among the strays already.
            unmeasured = (self._singles.at(parts)[1] - 2 * self._singles.noise).clip(min=0)
            mean[:, rows] = start + process.mean(inputs)
            variance[:, rows] = process.doubt(inputs, _shapes(design, None)) + process.noise
            variance[:, rows] += unmeasured[:, places].max(axis=(2, 3)) + self._singles.scatter
        return result

    def covariances(
        self, conditions: list[Condition], series: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each group of the ``conditions``: positions, covariances and the noise's variance."""
        for rows, design, process, _, inputs in self._asked(conditions, whole=True):
            covariance = process.covariance(inputs, _shapes(design, design), series)
            yield rows, covariance, (process.noise + self._singles.scatter)[series]

    def _miss(self, conditions: list[Condition], blend: np.ndarray) -> np.ndarray:
        """How far mixtures lie from a ``blend`` of the rules."""
        result = np.empty((len(self._missed), len(conditions)))
        for rows, _, process, _, inputs in self._asked(conditions):
            result[:, rows] = process.mean(inputs) - inputs.trends @ blend
        return result

    def _asked(
        self, conditions: list[Condition], whole: bool = False
    ) -> Iterator[tuple[np.ndarray, Design, Process, np.ndarray, Inputs]]:
        """Batches of conditions, each with the process that holds mixtures of the same drugs."""
        starts = [drugs(design.conditions[0]) for design, _ in self._groups[1:]]
        group = np.array([bisect_right(starts, drugs(each)) for each in conditions])
        for number in np.unique(group):
            (fitted, process), rows = self._groups[number], np.flatnonzero(group == number)
            parts = np.prod([1 + max(len(conditions[r][role]) for r in rows) for role in (0, 1)])
            step = int(np.clip(CELLS // (parts * len(self._missed)), 16, 1024))
            for batch in [rows] if whole else np.split(rows, range(step, len(rows), step)):
                design = fitted.of([conditions[row] for row in batch])
                yield batch, design, process, *self._inputs(design, fitted)

    def _inputs(self, design: Design, fitted: Design) -> tuple[np.ndarray, Inputs]:
        """The level if the strongest treatments decide, and what is known of the rest."""
        start = stray = np.zeros((len(self._missed), 0))
        trends = np.zeros((*start.shape, len(BLEND) + (self._guide is not None)))
        if len(design):
            parts, places = design.parts
            levels = self._singles.levels(parts)
            start, trends = self._rules.apply(levels, places)
            stray = np.sqrt(self._stray(design, levels[:, places[:, :, 0]]))
            if self._guide is not None:
                miss = self._guide._miss(design.conditions, self._blend) * self._singles.ratio
                trends = np.dstack([trends, miss])
        gains = [np.ones_like(start), trends[..., BLISS].sum(axis=2), trends[..., EFFECT], stray]
        return start, Inputs(_shapes(design, fitted), np.array(gains), trends)

    def _stray(self, design: Design, alone: np.ndarray) -> np.ndarray:
        """The variance about the blend, which grows as the stimuli ``alone`` differ."""
        stimuli, inhibitors = (member.sum(axis=1) for member in design.member)
        given = np.arange(1, alone.shape[2]) <= stimuli[:, None]
        high, low = (
            np.where(given, sign * alone[:, :, 1:], -np.inf).max(axis=2, initial=-np.inf)
            for sign in (1, -1)
        )
        unlike = ((high + low).clip(min=0) ** 2).mean(axis=0) * self._missed.mean()
        return 0.3 * self._missed + 2 * unlike + self._inhibited * (inhibitors > 1)


def _strays(singles: Singles) -> tuple[np.ndarray, np.ndarray]:
    """The variance of simple conditions about their fit, and what mixing inhibitors adds to it.

    Inhibitors stray further together, most where they all move a series alike: that may be the
    control's fault, and then the rules count it twice.
    """
    process, names = singles.process, singles.design.names[1]
    missed = np.nan_to_num(quantile(process.left_out.T**2, 0.5), nan=1).clip(1e-4, 1)[:, None]
    alone = singles.levels(singles.design.of([UNTREATED, *(((), (name,)) for name in names)]))
    common = np.median(alone[:, 1:] - alone[:, :1], axis=1, keepdims=True) if names else 0
    return missed, process.noise * (2 + 15 * common**2)


def _shapes(design: Design, other: Design | None) -> list[np.ndarray]:
    """For no gain, for the gap from Bliss's rule, for the size of the effect, and for strays."""
    (s, ss, _), (i, ii, _) = (design.likeness(other, role) for role in (0, 1))
    every = same = np.ones_like(s)
    if other is not None:
        number = {condition: row for row, condition in enumerate(other.conditions)}
        same = np.equal.outer([number.get(c, -1) for c in design.conditions], range(len(other)))
    patterns = [every, s + i, ss + ii]
    shapes = [[*patterns, (s + ss) * i + s * ii, same], [every, same], patterns, [every, same]]
    return [np.array(each, dtype=float) for each in shapes]


def _variances(missed: float, measured: int) -> list[float]:
    """The prior of each of the `_shapes`, and then of the noise."""
    pattern = max(0.4 * missed, OPEN * measured / (measured + 5))
    own = 0.06 * missed + 5 * pattern * (measured > 0) / (1 + measured)  # a few are no pattern yet
    plain = [*(pattern * share for share in (0.2, 0.12, 0.25, 0.08)), own]
    by_effect = [pattern * share for share in (0.07, 0.04, 0.07)]
    return [*plain, 0.05, 0.05, *by_effect, 0.3, 0.7, 0.12 * missed]
