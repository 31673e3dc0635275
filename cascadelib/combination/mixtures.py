"""Mixtures: a blend of `Rules` on their simple parts, plus what the blend missed in similar ones.

Levels are in each series' spreads from its centre, as in `Singles`.
"""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from cascadelib.combination.constants import COUNTS, SHARES, STRAYS, WEIGHTS
from cascadelib.combination.design import Design, dose_ranges, drugs
from cascadelib.combination.process import CELLS, Inputs, Prior, Process, Targets
from cascadelib.combination.rules import Rules, blend
from cascadelib.combination.singles import Singles
from cascadelib.conditions import dose_of, without_dose
from cascadelib.experiment.measurements import UNTREATED, Condition

GROUP = 400  # mixtures that are fitted together, as the time grows with the cube of their number
ROUNDS = 5


class Mixtures:
    """Fitted to ``targets`` under ``conditions``, with some ``trust`` in a ``guide``.

    ``errors`` is a column of the variance of each series' levels, as quality control sees it.
    """

    def __init__(
        self,
        conditions: list[Condition],
        targets: Targets,
        errors: np.ndarray,
        singles: Singles,
        rules: Rules,
        guide: "Mixtures | None" = None,
        trust: float = 0.0,
    ) -> None:
        self._singles, self._rules, self._guide = singles, rules, guide
        self._blend, borrowed = blend(), []
        if guide is not None:
            learnt = np.mean([process.weight for _, process in guide._groups], axis=0)
            self._blend += WEIGHTS.related * (learnt - self._blend)
            borrowed = [WEIGHTS.related * trust]
        errors = np.maximum(errors, singles.process.noise)
        self._stray = STRAYS.own * errors + STRAYS.usual * errors.mean()
        # What all inhibitors seem to do may be the control's fault, and the rules count it twice.
        common = STRAYS.inhibitors + STRAYS.common * _common_effect(singles) ** 2
        self._inhibited = common * singles.process.noise
        weight = [*self._blend, *borrowed]
        order = sorted(range(len(conditions)), key=lambda row: drugs(conditions[row]))
        self._groups: list[tuple[Design, Process]] = []
        for rows in np.array_split(np.array(order, dtype=int), len(order) // GROUP + 1):
            design = singles.design.of([conditions[row] for row in rows])
            start, inputs = self._inputs(design, design)
            misses = targets.under(rows)._replace(values=targets.values[:, rows] - start)
            variances = _variances(misses.values - inputs.trends @ weight, errors, singles.noise)
            prior = Prior(variances, weight)
            self._groups.append((design, Process(inputs, misses, prior, ROUNDS)))

    def at(self, conditions: list[Condition]) -> np.ndarray:
        """The level and the variance of its measurement, by series and condition."""
        mean, variance = result = np.empty((2, len(self._stray), len(conditions)))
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
        result = np.empty((len(self._stray), len(conditions)))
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
            step = int(np.clip(CELLS // (parts * len(self._stray)), 16, 1024))
            for batch in [rows] if whole else np.split(rows, range(step, len(rows), step)):
                design = fitted.of([conditions[row] for row in batch])
                yield batch, design, process, *self._inputs(design, fitted)

    def _inputs(self, design: Design, fitted: Design) -> tuple[np.ndarray, Inputs]:
        """The level if the strongest treatments decide, and what is known of the rest."""
        start = np.zeros((len(self._stray), 0))
        trends = np.zeros((*start.shape, len(self._blend) + (self._guide is not None)))
        if len(design):
            parts, places = design.parts
            start, trends = self._rules.apply(self._singles.levels(parts), places)
            if self._guide is not None:
                miss = self._guide._miss(design.conditions, self._blend) * self._singles.ratio
                trends = np.dstack([trends, miss])
        *departures, effect = np.moveaxis(trends, 2, 0)[: len(self._blend)]
        # However precise the wells, a mixture is no surer than the rules agree.
        least = SHARES.weight * np.square(departures).sum(axis=0)
        inhibited = self._inhibited * (design.member[1].sum(axis=1) > 1)
        strays = np.sqrt([np.maximum(self._stray, least - inhibited), inhibited])
        gains = [np.ones_like(start), effect, *strays]
        return start, Inputs(_shapes(design, fitted), np.array(gains), trends)


def _common_effect(singles: Singles) -> np.ndarray:
    """A column of the inhibitors' median effect on each series, alone and at their lowest doses."""
    ranges = dose_ranges(singles.design.conditions)
    names = [
        name
        for name in singles.design.names[1]
        if not dose_of(name) > ranges.get((1, without_dose(name)), [np.inf])[0]
    ]
    alone = singles.levels(singles.design.of([UNTREATED, *(((), (name,)) for name in names)]))
    return np.median(alone[:, 1:] - alone[:, :1], axis=1, keepdims=True) if names else 0 * alone


def _shapes(design: Design, other: Design | None) -> list[np.ndarray]:
    """For no gain, for the size of the effect, and for the two kinds of strays."""
    (s, ss, _), (i, ii, _) = (design.likeness(other, role) for role in (0, 1))
    every = same = np.ones_like(s)
    share = 2 / design.sizes  # or a mixture's variance would grow with its many pairs
    if other is not None:
        number = {condition: row for row, condition in enumerate(other.conditions)}
        same = np.equal.outer([number.get(c, -1) for c in design.conditions], range(len(other)))
        share = 2 / np.sqrt(np.outer(design.sizes, other.sizes))
    patterns = [(s + i) * share, (ss + ii) * share**2]
    across = ((s + ss) * i + s * ii) * share**2
    shapes = [[*patterns, across], [every, *patterns], [every, same], [every, same]]
    return [np.array(each, dtype=float) for each in shapes]


def _variances(misses: np.ndarray, errors: np.ndarray, noise: np.ndarray) -> list[float]:
    """The prior of each of the `_shapes`, and then of the noise.

    Patterns are expected to be as large as the blend's ``misses`` leave room for.
    """
    size = np.nansum(misses**2) / len(misses) / (misses.shape[1] + COUNTS.mixtures)
    patterns, by_effect = [SHARES.pattern * (size + errors.mean())] * 3, [size] * 3
    # A control's fault shifts all mixtures alike, while other strays are mostly each one's own.
    split = [SHARES.shared, 1 - SHARES.shared]
    return [*patterns, *by_effect, *split, *split[::-1], SHARES.shared * noise.mean()]
