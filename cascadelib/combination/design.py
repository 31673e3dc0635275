"""Conditions as numbers: which treatments each holds, and how alike any two are."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit

from cascadelib.conditions import dose_of, without_dose
from cascadelib.experiment.measurements import Condition

SLOPES = np.array([1.0, 2.0])  # of the Hill curves from which a dose's effect is built
SPAN = 5  # midpoints lie among the doses given, but over at least so many natural logs
MIDPOINTS = np.linspace(-0.5, 0.5, 32)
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

    @property
    def sizes(self) -> np.ndarray:
        """How many treatments each condition has."""
        return np.hstack(self.member).sum(axis=1)

    def of(self, conditions: Sequence[Condition]) -> "Design":
        """Other ``conditions``, with doses on the same footing."""
        return Design(conditions, self.ranges)

    def likeness(self, other: "Design | None", role: int) -> tuple[np.ndarray, ...]:
        """Three covariances with ``other``'s conditions, or of each with itself if that is None.

        They are those of independent effects of each treatment, of each pair of treatments, and
        of one effect that all treatments share.
        """
        (drug, curve), mine = self._curves[role], self.member[role]
        other_drug, other_curve = (self if other is None else other)._curves[role]
        alike = np.equal.outer(drug, other_drug) * (curve @ other_curve.T)
        given = self._shared(role)
        if other is None:
            each, twice = (mine @ np.diag(alike) ** power for power in (1, 2))
            return each, (each**2 - twice) / 2, (given**2).sum(axis=1)
        each, twice = (mine @ alike**power @ other.member[role].T for power in (1, 2))
        return each, (each**2 - twice) / 2, given @ other._shared(role).T

    def roughness(self, other: "Design | None") -> list[np.ndarray]:
        """As `likeness`, for what no smooth dose curve follows.

        They are a shift that all drugs share at one step of their dilutions, as from a column of
        the plate, and a random walk over each drug's doses.
        """
        drug, place = self._steps
        other_drug, other_place = (drug, place) if other is None else other._steps
        if other is not None:
            drug, place = drug[:, None], place[:, None]
        walk = np.minimum(place, other_place)
        return [(abs(place - other_place) < 1e-3) * (walk > 0), walk * (drug == other_drug)]

    @cached_property
    def _steps(self) -> tuple[np.ndarray, np.ndarray]:
        """Each condition's last titrated drug, and how far up its range of log doses it is."""
        names, places = [""] * len(self), np.zeros(len(self))
        for row, condition in enumerate(self.conditions):
            for (role, drug), name in zip(drugs(condition), sum(condition, ()), strict=True):
                low, high = self.ranges.get((role, drug), (1, 1))
                if low < high and dose_of(name) > 0:
                    names[row] = f"{role}{drug}"
                    places[row] = (1 + np.log(dose_of(name) / low)) / (1 + np.log(high / low))
        return np.array(names, dtype=str), places.clip(min=0)

    def _shared(self, role: int) -> np.ndarray:
        """The mean dose curve of each condition's treatments."""
        member = self.member[role]
        return member @ self._curves[role][1] / member.sum(axis=1, keepdims=True).clip(min=1)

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
        return self.of(list(number)), places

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
        dose = dose_of(name) if dose_of(name) > 0 else 1.0
        return _heights(dose, *self.ranges.get((role, _drug(name)), (dose, dose)))


@lru_cache(maxsize=4096)
def _heights(dose: float, lowest: float, highest: float) -> np.ndarray:
    """How far up each of many Hill curves a dose is. The middle dose has length 1."""
    middle, span = np.log(lowest * highest) / 2, max(np.log(highest / lowest), SPAN)
    own, usual = (
        expit(np.outer(SLOPES, at - MIDPOINTS * span)).ravel() for at in (np.log(dose) - middle, 0)
    )
    return own / np.linalg.norm(usual)


def _drug(name: str) -> str:
    return without_dose(name) if dose_of(name) > 0 else name
