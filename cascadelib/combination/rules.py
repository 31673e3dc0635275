"""Simple rules by which treatments combine. Under each, an inert treatment changes nothing."""

from collections.abc import Callable

import numpy as np

from cascadelib.combination.constants import COUNTS, SHARES, WEIGHTS
from cascadelib.combination.design import drugs
from cascadelib.combination.series import Series
from cascadelib.combination.singles import Singles

Rule = Callable[[np.ndarray, np.ndarray], np.ndarray]
FLOORLESS = 10  # so many ranges below the levels, a floor no longer bends their sum


def blend() -> np.ndarray:
    """The weight of each departure in `Rules.apply` before any mixture is measured.

    The last is a pattern's worth of the whole effect, which only measured mixtures can call for.
    """
    w = WEIGHTS
    inhibitors = [w.bliss, w.summed_rises, -w.inhibitors_fall]
    stimuli = [w.bliss, w.summed_rises, w.stimuli_rise]
    return np.array([*inhibitors, *stimuli, w.cut_further, w.major_axes, w.within_range, 0])


class Rules:
    """For ``series`` whose ``singles`` are in units of ``size`` from their ``centre``.

    ``errors`` is a column of the variance of the levels that were measured, in those units.

    A rule takes the level without the treatments, and each one's effect along a first axis, and
    gives their joint effect. Its arrays have the series as their last axis.
    """

    def __init__(
        self,
        series: Series,
        centre: np.ndarray,
        size: np.ndarray,
        errors: np.ndarray,
        singles: Singles,
    ) -> None:
        self._faint = SHARES.faint * errors[:, 0]
        self._scale, self._centre, self._size, self._singles = series.scale, centre, size, singles
        low, high = self._range = np.nanmin(series.values, axis=1), np.nanmax(series.values, axis=1)
        bottom, top = series.scale.back(low), series.scale.back(high)
        room = SHARES.room + (COUNTS.levels / (series.wells > 0).sum(axis=1)) ** 2
        zero = -np.inf if series.scale.knee is None else low.clip(max=0)
        self._trough, self._floor = (
            np.maximum(low - x * (high - low), zero) for x in (SHARES.room, FLOORLESS)
        )
        # A few drugs, at however many doses, do not show all that the cells can do.
        kinds = len({tuple(drugs(each)) for each in series.conditions})
        self._explored = kinds / (kinds + COUNTS.treatments)
        self._ceiling = series.scale.forward(top + room * (top - bottom))

    def apply(self, levels: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The level if the strongest treatments decide, and how far each other rule departs.

        ``levels`` are by series and simple condition, and ``places`` is from `Design.parts`.
        Inhibitors combine under each stimulus, and then the stimuli combine.
        """
        grid = self._quietened((self._centre + self._size * levels.T)[places.T], places[:, 0])
        others: list[Rule] = [self._independent, self._summed_rises, _rises_win]
        inhibited = _joint(_strongest, grid)
        level = _joint(_strongest, inhibited)
        departures = [_joint(_strongest, _joint(rule, grid)) - level for rule in others]
        departures += [_joint(rule, inhibited) - level for rule in others]
        # Where pathways stand in for each other, two active inhibitors cut what neither does alone.
        falls = self._lesser(grid.clip(max=grid[0]))
        departures.append(2 * np.tanh(falls / 2) * (self._trough - level).clip(max=0))

        # The rules take each series alone, and so can lead where the cells have never been.
        blended = level + np.tensordot(blend()[: len(departures)], departures, 1)
        usual = self._singles.along_major_axes(((blended - self._centre) / self._size).T).T
        mixed = np.tanh(3 * (self._lesser(grid) + self._lesser(grid.swapaxes(0, 1))))
        departures.append(mixed * (self._centre + self._size * usual - blended))
        departures.append(mixed * self._explored * (blended.clip(*self._range) - blended))
        departures.append(SHARES.pattern**0.5 * (level - grid[0, 0]))
        return ((level - self._centre) / self._size).T, (np.array(departures) / self._size).T

    def _quietened(self, grid: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Without faint effects, or the noise of inert inhibitors would pile up.

        The more inhibitors a mixture has, the larger an effect that noise can make among them.
        """
        others = (places != places[:, :1]).sum(axis=1, keepdims=True).clip(min=1) - 1
        effects = grid - grid[0]
        clear = ((effects / self._size) ** 2) ** 2
        return grid[0] + effects * clear / (clear + (self._faint * others**2) ** 2 + 1e-200)

    def _lesser(self, grid: np.ndarray) -> np.ndarray:
        """The potency over all series of each mixture's treatments, but for its strongest."""
        effects = (grid[1:] - grid[0]) / self._size
        squares = np.sort((effects**2).mean(axis=-1, keepdims=True).max(axis=1), axis=0)
        return np.sqrt(squares[:-1].sum(axis=0))

    def _independent(self, base: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Bliss's rule, in the units measured: each takes its share of the room that is left."""
        start = self._scale.back(base)
        changes, total = self._scale.back(base + effects) - start, np.zeros_like(base)
        for bound, sign in [(self._ceiling, 1), (self._floor, -1)]:
            steps = (sign * changes).clip(min=0)
            room = np.maximum(sign * (self._scale.back(bound) - start), steps.max(axis=0) + 1e-300)
            taken = 1 - (1 - steps / room).prod(axis=0)
            total += self._scale.forward(start + sign * room * taken) - base
        return total

    def _summed_rises(self, base: np.ndarray, effects: np.ndarray) -> np.ndarray:
        rises = effects.clip(min=0)
        room = np.maximum(self._ceiling - base, rises.max(axis=0))
        return np.minimum(rises.sum(axis=0), room) + effects.min(axis=0).clip(max=0)


def _joint(rule: Rule, levels: np.ndarray) -> np.ndarray:
    return levels[0] + rule(levels[0], levels[1:] - levels[0]) if len(levels) > 2 else levels[-1]


def _strongest(_: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """The largest rise, less the largest fall."""
    return effects.max(axis=0).clip(min=0) + effects.min(axis=0).clip(max=0)


def _rises_win(_: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """The largest rise, which cancels as much of the largest fall."""
    rise = effects.max(axis=0).clip(min=0)
    return rise + (effects.min(axis=0) + rise).clip(max=0)
