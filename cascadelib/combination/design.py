"""Conditions as numbers: which treatments each holds, and how alike any two are."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from scipy.special import expit

from cascadelib.conditions import dose_of, without_dose
from cascadelib.experiment.measurements import Condition

SLOPES = np.array([0.7, 1.2, 2.5])  # of the Hill curves from which a dose's effect is built
MIDPOINTS = np.linspace(0, 1, 24)
ROUGH = 0.02  # the share of a dose's variance that its neighbours do not explain
Ranges = dict[tuple[int, str], tuple[float, float]]


def dose_ranges(conditions: Iterable[Condition]) -> Ranges:
    """The lowest and highest dose of each dosed treatment, by role and name."""
    doses: dict[tuple[int, str], list[float]] = {}
    for role, name in {(r, n) for each in conditions for r in (0, 1) for n in each[r]}:
        if dose_of(name) > 0:
            doses.setdefault((role, without_dose(name)), []).append(dose_of(name))
    return {key: (min(values), max(values)) for key, values in doses.items()}


def canonical(condition: Condition) -> Condition:
    """One spelling for each dose. Doses of one treatment add up, and a dose of 0 is none."""

    def tidy(names: tuple[str, ...]) -> tuple[str, ...]:
        plain, total = [name for name in names if not dose_of(name) >= 0], dict[str, float]()
        for name in names:
            if dose_of(name) > 0:
                total[without_dose(name)] = total.get(without_dose(name), 0) + dose_of(name)
        return tuple(sorted([*plain, *(f"{name}@{dose:.12g}" for name, dose in total.items())]))

    return tidy(condition[0]), tidy(condition[1])


def drugs(condition: Condition) -> list[tuple[int, str]]:
    """The role and name of each treatment, without its dose."""
    return [(role, _drug(name)) for role in (0, 1) for name in condition[role]]


def is_simple(condition: Condition) -> bool:
    """Whether it has at most one stimulus and one inhibitor."""
    return max(map(len, condition)) <= 1


class Design:
    """Some ``conditions``. ``member[role]`` marks each one's treatments among ``names[role]``."""

    def __init__(self, conditions: Sequence[Condition], ranges: Ranges) -> None:
        self.conditions, self.ranges = list(conditions), ranges
        self.names = [sorted({n for each in conditions for n in each[role]}) for role in (0, 1)]
        self.member = [np.zeros((len(conditions), len(names))) for names in self.names]
        for role, names in enumerate(self.names):
            place = {name: column for column, name in enumerate(names)}
            for row, condition in enumerate(conditions):
                self.member[role][row, [place[name] for name in condition[role]]] = 1

    def __len__(self) -> int:
        return len(self.conditions)

    def likeness(self, other: "Design | None", role: int) -> tuple[np.ndarray, ...]:
        """Three covariances with ``other``'s conditions, or of each with itself if that is None.

        They are those of independent effects of each treatment, of each pair of treatments, and
        of one effect that all treatments share.
        """
        (drug, curve), mine = self._curves[role], self.member[role]
        other_drug, other_curve = (self if other is None else other)._curves[role]
        same = np.equal.outer(
            *(np.array(d.names[role], dtype=str) for d in (self, self if other is None else other))
        )
        alike = np.equal.outer(drug, other_drug) * (curve @ other_curve.T) * (1 - ROUGH * ~same)
        given = self.strength(role)
        if other is None:
            each, twice = (mine @ np.diag(alike) ** power for power in (1, 2))
            return each, (each**2 - twice) / 2, given**2
        each, twice = (mine @ alike**power @ other.member[role].T for power in (1, 2))
        return each, (each**2 - twice) / 2, np.outer(given, other.strength(role))

    def strength(self, role: int) -> np.ndarray:
        """From 0 without treatments to 1 with one at its highest dose."""
        sizes = (self._curves[role][1] ** 2).sum(axis=1)
        return (self.member[role] * sizes).max(axis=1, initial=0)

    @cached_property
    def parts(self) -> tuple["Design", np.ndarray]:
        """The simple conditions within these, and their places by condition, stimulus, inhibitor.

        Place 0 on either axis is no treatment, which also pads the shorter lists.
        """
        sizes = [1 + max((len(c[role]) for c in self.conditions), default=0) for role in (0, 1)]
        number: dict[Condition, int] = {}
        places = np.empty((len(self), *sizes), dtype=int)
        for row, condition in enumerate(self.conditions):
            stimuli, inhibitors = (
                [(), *zip(names), *[()] * (size - 1 - len(names))]
                for names, size in zip(condition, sizes, strict=True)
            )
            places[row] = [
                [number.setdefault((s, i), len(number)) for i in inhibitors] for s in stimuli
            ]
        return Design(list(number), self.ranges), places

    @cached_property
    def _curves(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [
            (
                np.array([_drug(n) for n in names], dtype=str),
                np.reshape(
                    [self._hill(role, n) for n in names], (-1, SLOPES.size * MIDPOINTS.size)
                ),
            )
            for role, names in enumerate(self.names)
        ]

    def _hill(self, role: int, name: str) -> np.ndarray:
        """How far up each of many Hill curves a dose is. The highest dose has length 1."""
        if not dose_of(name) > 0:
            return np.eye(1, SLOPES.size * MIDPOINTS.size)[0]
        dose = dose_of(name)
        low, high = np.log(self.ranges.get((role, without_dose(name)), (dose, dose)))
        midpoints = low - 1.5 + MIDPOINTS * (high - low + 2.5)
        own, top = (expit(np.outer(SLOPES, at - midpoints)).ravel() for at in (np.log(dose), high))
        return own / np.linalg.norm(top)


def _drug(name: str) -> str:
    return without_dose(name) if dose_of(name) > 0 else name
