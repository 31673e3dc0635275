"""Simple rules by which treatments combine. Under each, an inert treatment changes nothing."""

from collections.abc import Callable

import numpy as np

from cascadelib.combination.series import Series

Rule = Callable[[np.ndarray, np.ndarray], np.ndarray]
# The weight of each departure in `Rules.apply` before any mixture is measured.
BLEND = np.array([0.5, 0.21, -0.25, 0.6, 0.15, 0.9, 0.11, 0.12, 0])
BLISS, EFFECT = [0, 3], 8  # positions among the departures
# The room beyond the levels measured, as shares of their range: to trough and floor, and ceiling.
BELOW, ABOVE = (0.15, 2), 0.05
FEW = 10  # with this many conditions, a whole range more is left above


class Rules:
    """For ``series`` whose levels come in units of ``size`` from their ``centre``.

    ``noise`` is the variance of a measurement in those units.

    A rule takes the level without the treatments, and each one's effect along a first axis, and
    gives their joint effect. Its arrays have the series as their last axis.
    """

    def __init__(
        self, series: Series, centre: np.ndarray, size: np.ndarray, noise: np.ndarray
    ) -> None:
        self._faint = 0.25 * noise * size**2 + 1e-200
        self._scale, self._centre, self._size = series.scale, centre, size
        low, high = np.nanmin(series.values, axis=1), np.nanmax(series.values, axis=1)
        bottom, top = series.scale.back(low), series.scale.back(high)
        room = ABOVE + (FEW / (series.wells > 0).sum(axis=1)) ** 2
        zero = -np.inf if series.scale.knee is None else low.clip(max=0)
        self._trough, self._floor = (np.maximum(low - x * (high - low), zero) for x in BELOW)
        self._ceiling = series.scale.forward(top + room * (top - bottom))

    def apply(self, levels: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The level if the strongest treatments decide, and how far each other rule departs.

        ``levels`` are by series and simple condition, and ``places`` is from `Design.parts`.
        Inhibitors combine under each stimulus, and then the stimuli combine.
        """
        grid = (self._centre + self._size * levels.T)[places.T]
        if len(grid) > 2:  # or the noise of inert inhibitors would pile up
            effects = grid - grid[0]
            grid = grid[0] + effects * effects**2 / (effects**2 + self._faint)
        others: list[Rule] = [self._independent, self._summed_rises, _rises_win]
        inhibited = _joint(_strongest, grid)
        level = _joint(_strongest, inhibited)
        departures = [_joint(_strongest, _joint(rule, grid)) - level for rule in others]
        departures += [_joint(rule, inhibited) - level for rule in others]
        # Where pathways stand in for each other, two active inhibitors cut what neither does alone.
        falls = ((grid[1:] - grid[0]) / self._size).clip(max=0)
        potency = np.sqrt((falls**2).mean(axis=-1, keepdims=True)).max(axis=1)
        lesser = 2 * np.tanh((potency.sum(axis=0) - potency.max(axis=0, initial=0)) / 2)
        departures += [lesser * (low - level).clip(max=0) for low in (self._trough, inhibited[0])]
        departures.append(level - grid[0, 0])
        return ((level - self._centre) / self._size).T, (np.array(departures) / self._size).T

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
