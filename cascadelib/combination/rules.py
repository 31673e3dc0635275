"""Simple rules by which treatments combine. Under each, an inert treatment changes nothing."""

from collections.abc import Callable

import numpy as np

from cascadelib.combination.tune import T
from cascadelib.experiment.scale import Scale

Rule = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Rules:
    """For series with ``values`` on a ``scale``, by series and condition.

    A rule takes the level without the treatments, and each one's effect along a first axis, and
    gives their joint effect. Its arrays have the series as their last axis.
    """

    def __init__(self, scale: Scale, values: np.ndarray) -> None:
        low, high = np.nanmin(values, axis=1), np.nanmax(values, axis=1)
        bottom, top = scale.back(low), scale.back(high)
        self._scale, count = scale, (~np.isnan(values)).sum(axis=1)
        self.floor = low - T["down"] * (high - low)
        self.ceiling = scale.forward(top + (T["up"] + T["few"] / count) * (top - bottom))

    def apply(self, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The level if the strongest treatments decide, and how far each other rule departs.

        ``grid`` holds levels by inhibitor, stimulus, condition and series, where the first of
        either is none. Inhibitors combine under each stimulus, and then the stimuli combine.
        """
        others: list[Rule] = [self._independent, self._summed_rises, _rises_win, _broadest]
        inhibited = _joint(_strongest, grid)
        level = _joint(_strongest, inhibited)
        levels = [_joint(_strongest, _joint(rule, grid)) for rule in others]
        levels += [_joint(rule, inhibited) for rule in others]
        return level, np.array(levels) - level

    def _independent(self, base: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Bliss's rule, in the units measured: each takes its share of the room that is left."""
        start = self._scale.back(base)
        changes, total = self._scale.back(base + effects) - start, np.zeros_like(base)
        for bound, sign in [(self.ceiling, 1), (self.floor, -1)]:
            steps = (sign * changes).clip(min=0)
            room = np.maximum(sign * (self._scale.back(bound) - start), steps.max(axis=0) + 1e-300)
            taken = 1 - (1 - steps / room).prod(axis=0)
            total += self._scale.forward(start + sign * room * taken) - base
        return total

    def _summed_rises(self, base: np.ndarray, effects: np.ndarray) -> np.ndarray:
        rises = effects.clip(min=0)
        room = np.maximum(
            self.ceiling + T["far"] * (self.ceiling - self.floor) - base, rises.max(axis=0)
        )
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


def _broadest(_: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """A mean in which the treatment that moves all series most counts most."""
    size = np.sqrt((effects**2).mean(axis=-1, keepdims=True))
    return (effects * size).sum(axis=0) / (size.sum(axis=0) + 1e-300)
