"""Every series' level under any condition: simple conditions first, and mixtures from those.

A mixture's level is a weighted blend of `Rules`, plus what the blend missed in mixtures that share
its treatments and, if there are related lines, in theirs.
"""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from cascadelib.combination.design import Design, dose_ranges, drugs, is_simple
from cascadelib.combination.process import CELLS, Inputs, Prior, Process, Targets
from cascadelib.combination.rules import Rules
from cascadelib.combination.series import Series
from cascadelib.combination.singles import Singles, tt
from cascadelib.combination.tune import T
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import Condition

Z90 = 1.6448536269514722
PAIRS = 32  # contrasts worked on at once
MAX_SIMPLE = 3_000
GROUP = 400  # mixtures that are fitted together, as the time grows with the cube of their number


class Surface:
    """Fitted to ``series``, with the help of a ``guide`` made from so many related ``lines``."""

    def __init__(
        self, series: Series, guide: "Surface | None" = None, lines: int = 0, quiet=1.0
    ) -> None:
        self.series, self._guide = series, guide
        conditions, values = series.conditions, series.values
        self.ranges = dose_ranges(conditions) if guide is None else guide.ranges
        self._rules = Rules(series.scale, values)
        self._centre, self._size = np.nanmean(values, axis=1, keepdims=True), _spread(series)
        scatter = np.minimum(series.scatter / self._size**2, np.inf if series.known else T["smax"])
        self._scatter = scatter.sum(axis=1, keepdims=True) / (series.count > 0).sum(axis=1)[:, None]
        known = scatter / series.count.clip(min=1) * (1 if series.known else T["kappa"])
        targets = Targets((values - self._centre) / self._size, known, series.time)
        share = min(1, T["cap"] * np.median(self._scatter) + 1e-4) * quiet

        simple = np.array([is_simple(each) for each in conditions])
        alone = {drug for each in conditions if is_simple(each) for drug in drugs(each)}
        # A treatment that was never given alone has to be judged by its mixtures.
        first = np.flatnonzero(simple | [not alone.issuperset(drugs(c)) for c in conditions])
        if len(first) > MAX_SIMPLE:
            raise InputError(
                f"The data has {len(first):,} single treatments and pairs of a stimulus and an "
                f"inhibitor, and the limit is {MAX_SIMPLE:,}. Split it by treatment."
            )
        helper = () if guide is None else (guide._singles, guide._size / self._size)
        design = self._design([conditions[row] for row in first])
        noise = T["noise"] * share
        self._singles = Singles(design, targets.under(first), series.readout, noise, *helper)

        self._blend = np.array(
            tt("wi_bliss wi_sum wi_soft wi_prof ws_bliss ws_sum ws_soft ws_prof w_shr")
        )
        weight, weight_sd = list(self._blend), [T["w_sd"]] * len(self._blend)
        if guide is not None:
            learnt = np.mean([process.weight for _, process in guide._groups], axis=0)
            self._blend += T["wrel"] * (learnt - self._blend)
            weight, weight_sd = (
                [*self._blend, T["miss"] * lines / (lines + T["L0"])],
                [*weight_sd, T["misssd"]],
            )
        variance = [
            *tt("m_c m_main m_pair m_si m_own g_c g_own e_c e_main e_pair n_c n_own"),
            T["m_noise"] * share,
        ]
        prior = Prior(variance, weight, weight_sd)
        mixed = sorted(np.flatnonzero(~simple), key=lambda row: drugs(conditions[row]))
        self._groups: list[tuple[Design, Process]] = []
        for rows in np.array_split(np.array(mixed, dtype=int), len(mixed) // GROUP + 1):
            design = self._design([conditions[row] for row in rows])
            start, inputs = self._inputs(design, design)
            misses = targets.under(rows)._replace(values=targets.values[:, rows] - start)
            self._groups.append((design, Process(inputs, misses, prior, T["r3"])))

    def at(self, conditions: list[Condition]) -> tuple[np.ndarray, np.ndarray]:
        """The level and the variance of its measurement, by series and condition."""
        mean, variance = np.empty((2, len(self._size), len(conditions)))
        singles = self._singles
        for rows, design, group in self._sorted(conditions):
            if group is None:
                inputs, process = singles.inputs(design), singles.process
                mean[:, rows] = process.mean(inputs)
                variance[:, rows] = process.doubt(inputs, singles.shapes(design, None))
            else:
                (start, inputs), process = self._inputs(design, group[0]), group[1]
                mean[:, rows] = start + process.mean(inputs)
                parts, places = design.parts
                doubt = singles.process.doubt(singles.inputs(parts), singles.shapes(parts, None))
                variance[:, rows] = T["atom"] * doubt[:, places].max(axis=(2, 3))
                variance[:, rows] += process.doubt(inputs, _shapes(design, None))
            variance[:, rows] += process.noise
        variance += self._scatter * (1 if self.series.known else T["kappa"])
        return self._centre + self._size * mean, self._size**2 * variance

    def covariances(
        self, conditions: list[Condition], series: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each group of the ``conditions``: positions, covariances and the noise's variance."""
        size = self._size[series] ** 2
        for rows, design, group in self._sorted(conditions, whole=True):
            if group is None:
                process, inputs = self._singles.process, self._singles.inputs(design)
                own = self._singles.shapes(design, design)
            else:
                process, inputs = group[1], self._inputs(design, group[0])[1]
                own = _shapes(design, design)
            noise = (process.noise + self._scatter * (1 if self.series.known else T["kappa"]))[
                series
            ]
            yield rows, size[:, :, None] * process.covariance(inputs, own, series), size * noise

    def contrast(self, before: list[Condition], after: list[Condition]) -> np.ndarray:
        """Simple conditions' levels, and 90% bounds on their difference, by pair and series."""
        singles, back = self._singles, self.series.scale.back
        result = np.empty((4, len(before), len(self._size)))
        for first in range(0, len(before), PAIRS):
            rows = slice(first, first + PAIRS)
            design = self._design(before[rows] + after[rows])
            inputs, own = singles.inputs(design), singles.shapes(design, design)
            a, b = np.split(np.arange(len(design)), 2)
            sds = []
            for series in singles.process.batches(np.arange(len(self._size)), len(design)):
                both = singles.process.covariance(inputs, own, series)
                sds.append(np.sqrt((both[:, a, a] + both[:, b, b] - 2 * both[:, a, b]).clip(min=0)))
            margin = (Z90 * self._size * np.concatenate(sds)).T
            old, new = np.split((self._centre + self._size * singles.process.mean(inputs)).T, 2)
            ends = (back(new + side * margin) - back(old - side * margin) for side in (-0.5, 0.5))
            result[:, rows] = back(old), back(new), *ends
        return result

    def miss(self, design: Design, blend: np.ndarray) -> np.ndarray:
        """How far the mixtures of a ``design`` lie from a ``blend`` of the rules."""
        result = np.empty((len(self._size), len(design)))
        for rows, some, group in self._sorted(design.conditions):
            assert group is not None
            inputs = self._inputs(some, group[0])[1]
            result[:, rows] = group[1].mean(inputs) - inputs.trends @ blend
        return result * self._size

    def _design(self, conditions: list[Condition]) -> Design:
        return Design(conditions, self.ranges)

    def _sorted(
        self, conditions: list[Condition], whole: bool = False
    ) -> Iterator[tuple[np.ndarray, Design, tuple[Design, Process] | None]]:
        """Batches of conditions with the group of mixtures that answers them, or None if simple."""
        starts = [drugs(design.conditions[0]) for design, _ in self._groups[1:]]
        group = np.array(
            [-1 if is_simple(c) else bisect_right(starts, drugs(c)) for c in conditions]
        )
        for number in np.unique(group):
            rows = np.flatnonzero(group == number)
            width = np.prod([1 + max(len(conditions[r][role]) for r in rows) for role in (0, 1)])
            step = (
                len(rows) if whole else int(np.clip(CELLS // (width * len(self._size)), 16, 1024))
            )
            for first in range(0, len(rows), step):
                batch = rows[first : first + step]
                design = self._design([conditions[row] for row in batch])
                yield batch, design, None if number < 0 else self._groups[number]

    def _inputs(self, design: Design, fitted: Design) -> tuple[np.ndarray, Inputs]:
        """The level if the strongest treatments decide, and what is known of the rest."""
        start = np.zeros((len(self._size), len(design)))
        trends = np.zeros((*start.shape, len(self._blend) + (self._guide is not None)))
        if len(design):
            parts, places = design.parts
            grid = (self._centre + self._size * self._singles.levels(parts)).T[places.T]
            level, departures = self._rules.apply(grid)
            start = (level.T - self._centre) / self._size
            guided = [] if self._guide is None else [self._guide.miss(design, self._blend)]
            trends = (
                np.dstack([departures.T, (level - grid[0, 0]).T, *guided]) / self._size[:, :, None]
            )
        gains = [
            np.ones_like(start),
            trends[..., 0] + trends[..., 1] + trends[..., 4] + trends[..., 5],
            trends[..., 8],
            np.sqrt(self._scatter) + 0 * start,
        ]
        return start, Inputs(_shapes(design, fitted), np.array(gains), trends)


def _shapes(design: Design, other: Design | None) -> list[np.ndarray]:
    """For no gain, for the rules' disagreement, for the size of the effect, and for the noise."""
    (s, ss, _), (i, ii, _) = (design.likeness(other, role) for role in (0, 1))
    one = own = np.ones_like(s)
    if other is not None:
        number = {condition: row for row, condition in enumerate(other.conditions)}
        own = np.equal.outer([number.get(c, -1) for c in design.conditions], np.arange(len(other)))
    shapes = [
        [one, s + i, ss + ii, (s + ss) * i + s * ii, own],
        [one, own],
        [one, s + i, ss + ii],
        [one, own],
    ]
    return [np.array(each, dtype=float) for each in shapes]


def _spread(series: Series) -> np.ndarray:
    """Each series' SD over the conditions, drawn toward its other times' and the other readouts'."""
    own = np.nanvar(series.values, axis=1) + series.scatter.mean(axis=1) * series.known
    total, count = np.bincount(series.readout, own), np.bincount(series.readout)
    own = (own + total[series.readout] / count[series.readout]) / 2
    # Only ratios are comparable between readouts that may have different units.
    typical = np.median(own[own > 0]) if own.any() else 0
    return np.sqrt(own ** (1 - T["pool"]) * typical ** T["pool"]).clip(min=1e-100)[:, None]
