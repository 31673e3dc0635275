"""Every series' level under any condition: simple conditions first, and mixtures from those."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from cascadelib.combination.constants import SHARES, WEIGHTS
from cascadelib.combination.design import Design, dose_ranges, drugs, is_simple
from cascadelib.combination.doses import titrations
from cascadelib.combination.mixtures import Mixtures
from cascadelib.combination.process import Targets
from cascadelib.combination.rules import Rules
from cascadelib.combination.series import Series
from cascadelib.combination.singles import Singles
from cascadelib.errors import InputError
from cascadelib.experiment.measurements import UNTREATED, Condition

Z90 = 1.6448536269514722
MAX_SIMPLE = 3_000
MAX_RATIO = 100  # of related lines' spread to this one's, whose readout may be flat
BATCH, PAIRS = 1_024, 32  # conditions, and contrasts, worked on at once


class Surface:
    """Fitted to ``series``, with some ``trust`` in a ``guide`` that was made from related lines."""

    def __init__(self, series: Series, guide: "Surface | None" = None, trust: float = 0.0) -> None:
        self.series, conditions = series, series.conditions
        self._centre, self._size = np.nanmean(series.values, axis=1, keepdims=True), _spread(series)
        simple = np.array([is_simple(each) for each in conditions])
        uses = Counter(drug for each in conditions if is_simple(each) for drug in drugs(each))
        fewest = np.array([min((uses[d] for d in drugs(c)), default=1) for c in conditions])
        # A treatment that was never given alone has to be judged by its mixtures.
        first, mixed = np.flatnonzero(simple | (fewest == 0)), np.flatnonzero(~simple)
        if len(first) > MAX_SIMPLE:
            raise InputError(
                f"The data has {len(first):,} single treatments and pairs of a stimulus and an "
                f"inhibitor, and the limit is {MAX_SIMPLE:,}. Split it by treatment."
            )
        values = (series.values - self._centre) / self._size
        scatter = series.working / self._size**2
        errors = (scatter.sum(axis=1) / series.wells.sum(axis=1).clip(min=1)).clip(max=1)[:, None]
        typical = np.median((scatter / series.wells.clip(min=1))[series.wells > 0])
        noise = SHARES.noise * min(1, 5 * typical + 1e-4)
        if not series.known:  # a guess that may be mostly effects
            scatter = (1 if series.given else SHARES.unreplicated) * scatter.clip(max=0.4)
        checked = ~simple | (fewest > 2)
        if UNTREATED in conditions:  # the low ends of two drugs' titrations bear the control out
            titrated = {each.drug for each in titrations(conditions) if each.company == UNTREATED}
            checked[conditions.index(UNTREATED)] = len(titrated) > 1
        targets = Targets(values, scatter, series.wells, series.time, checked)
        self._errors = dict(zip(conditions, (scatter / series.wells.clip(min=1)).T, strict=True))
        ranges = dose_ranges(conditions + (guide.series.conditions if guide else []))
        design = Design([conditions[row] for row in first], ranges)
        helper = (guide._singles, (guide._size / self._size).clip(max=MAX_RATIO)) if guide else ()
        self._singles: Singles = Singles(
            design, targets.under(first), series.readout, noise, *helper
        )
        self._mixtures: Mixtures = Mixtures(
            [conditions[row] for row in mixed],
            targets.under(mixed),
            errors,
            self._singles,
            Rules(series, self._centre[:, 0], self._size[:, 0], errors, self._singles),
            None if guide is None else guide._mixtures,
            trust,
        )

    def at(self, conditions: list[Condition]) -> tuple[np.ndarray, np.ndarray]:
        """The level and the variance of its measurement, by series and condition."""
        result, singles = np.empty((2, len(self._size), len(conditions))), self._singles
        simple, mixed = _apart(conditions)
        for first in range(0, len(simple), BATCH):
            rows = simple[first : first + BATCH]
            result[:, :, rows] = singles.at(singles.design.of([conditions[row] for row in rows]))
        result[:, :, mixed] = self._mixtures.at([conditions[row] for row in mixed])
        return self._centre + self._size * result[0], self._size**2 * result[1]

    def covariances(
        self, conditions: list[Condition], series: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each group of the ``conditions``: positions, covariances and the noise's variance."""
        singles, size, (simple, mixed) = self._singles, self._size[series] ** 2, _apart(conditions)
        if len(simple):
            design = singles.design.of([conditions[row] for row in simple])
            covariance = np.concatenate(list(singles.covariances(design, series)))
            yield simple, size[:, :, None] * covariance, size * singles.noise[series]
        groups = self._mixtures.covariances([conditions[row] for row in mixed], series)
        for rows, covariance, noise in groups:
            yield mixed[rows], size[:, :, None] * covariance, size * noise

    def contrast(self, before: list[Condition], after: list[Condition]) -> np.ndarray:
        """Simple conditions' levels, and 90% bounds on their difference, by pair and series."""
        singles, back = self._singles, self.series.scale.back
        result = np.empty((4, len(before), len(self._size)))
        for first in range(0, len(before), PAIRS):
            rows = slice(first, first + PAIRS)
            design = singles.design.of(before[rows] + after[rows])
            a, b = np.split(np.arange(len(design)), 2)
            batches = singles.covariances(design, np.arange(len(self._size)))
            variance = np.concatenate([c[:, a, a] + c[:, b, b] - 2 * c[:, a, b] for c in batches])
            # Smoothing is not trusted to do better than the wells of the two conditions.
            errors = np.array(
                [self._errors.get(c, 0 * self._size[:, 0]) for c in design.conditions]
            )
            margin = Z90 * self._size.T * np.sqrt(np.maximum(variance.T, errors[a] + errors[b]))
            old, new = np.split((self._centre + self._size * singles.levels(design)).T, 2)
            ends = (back(new + side * margin) - back(old - side * margin) for side in (-0.5, 0.5))
            result[:, rows] = back(old), back(new), *ends
        return result


def _apart(conditions: list[Condition]) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the simple conditions, and of the mixtures."""
    simple = np.array([is_simple(each) for each in conditions], dtype=bool)
    return np.flatnonzero(simple), np.flatnonzero(~simple)


def _spread(series: Series) -> np.ndarray:
    """Each series' SD over the conditions, drawn toward other times' and readouts'."""
    own = np.nanvar(series.values, axis=1) + series.scatter.mean(axis=1) * series.known
    total, count = np.bincount(series.readout, own), np.bincount(series.readout)
    own = np.sqrt((own + total[series.readout] / count[series.readout]) / 2)
    own = own.clip(min=1e-9 * np.nanmax(np.abs(series.values), axis=1) + 1e-50)
    # Readouts that are far apart may be in different units.
    return (own * ((np.median(own) / own) ** WEIGHTS.pooled_spread).clip(1 / 3, 3))[:, None]
