"""The classes of one response or of several together, and the cost of confusing them."""

import itertools
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from cascadelib.errors import InputError
from cascadelib.files.text import listed
from cascadelib.hautaniemi.lloyd import lloyd_cuts
from cascadelib.hautaniemi.tree import ordinal_cost
from cascadelib.trees.settings import check_range

MAX_CLASSES = 100
_LADDER = [
    "none absent negative no off false",
    "very_low very_slow",
    "low slow weak small mild",
    "medium mid middle moderate intermediate normal partial",
    "high fast strong large severe",
    "very_high very_fast",
    "present positive yes on true",
]
_RANKS = {word: rank for rank, words in enumerate(_LADDER) for word in words.split()}
_NAMES = {
    2: ["low", "high"],
    3: ["low", "medium", "high"],
    4: ["very low", "low", "high", "very high"],
    5: ["very low", "low", "medium", "high", "very high"],
}


class Classes(NamedTuple):
    names: list[str]
    given: bool = False  # the column held classes, rather than numbers to cut
    ordered: bool = True
    boundaries: list[float] | None = None  # the user's own, in the response's units

    @classmethod
    def asked(cls, wanted: Any) -> "Classes":
        """From the ``classes`` setting: how many, their names, or the boundaries between them."""
        boundaries = None
        if is_list_like(wanted) and all(isinstance(cut, Real) for cut in wanted):
            boundaries, wanted = sorted(map(float, wanted)), len(wanted) + 1
            if not (np.isfinite(boundaries).all() and np.diff(boundaries).all()):
                raise InputError(f"classes is {boundaries}. Give distinct, finite boundaries.")
        check_range("classes", len(wanted) if is_list_like(wanted) else wanted, Integral, 2, 20)
        if not is_list_like(wanted):
            wanted = _NAMES.get(wanted) or [f"class {number + 1}" for number in range(wanted)]
        if len(set(wanted)) < len(wanted):
            raise InputError("Two classes have the same name. Give each its own.")
        return cls(list(map(str, wanted)), boundaries=boundaries)

    def cuts(self, *sources: np.ndarray) -> np.ndarray:
        """Lloyd's boundaries on the first of ``sources`` that has enough distinct values."""
        n_cuts = len(self.names) - 1
        for values in sources:
            if len(cuts := lloyd_cuts(values, n_cuts + 1)) == n_cuts:
                return cuts
        # A fold can have too few. The spare classes then take whatever lies outside its values.
        beyond = [np.nextafter(values.min(), -np.inf), *[values.max()] * n_cuts]
        return np.sort([*cuts, *beyond][:n_cuts])


def read_classes(column: pd.Series, wanted: Any) -> tuple[Classes, np.ndarray]:
    """The classes in a column, in their order, and each row's class number (NaN if missing)."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        names, ordered = list(map(_spelling, column.cat.categories)), True
    elif pd.api.types.is_numeric_dtype(column):
        names, ordered = list(map(_spelling, sorted(column.dropna().unique()))), True
    else:
        names, ordered = _order_of_words(column, wanted)
    if len(names) > MAX_CLASSES or len(names) > max(column.count() / 2, 3):
        raise InputError(
            f"The response {column.name!r} has {len(names):,} different labels ({listed(names, 4)})"
            ". Name a column of numbers or of a few classes."
        )
    number = {name.casefold(): float(index) for index, name in enumerate(names)}
    rows, cells = pd.factorize(column)
    codes = [*(number.get(_spelling(cell).casefold()) for cell in cells), np.nan]
    return Classes(names, True, ordered), np.array(codes, dtype=float)[rows]


def joint_names(classes: dict[str, Classes]) -> list[str]:
    """The names of all combinations, in the order of ``simulation.joint_class``."""
    if len(classes) == 1:
        return next(iter(classes.values())).names
    parts = [[f"{response} {name}" for name in own.names] for response, own in classes.items()]
    return [", ".join(combination) for combination in itertools.product(*parts)]


def joint_cost(classes: dict[str, Classes]) -> np.ndarray:
    """The sum over responses of the steps between classes, or of 1 where they have no order."""
    cost = np.zeros((1, 1))
    for own in classes.values():
        steps = ordinal_cost(len(own.names)) if own.ordered else 1 - np.eye(len(own.names))
        cost = np.kron(cost, np.ones_like(steps)) + np.kron(np.ones_like(cost), steps)
    return cost


def _spelling(cell: object) -> str:
    return f"{cell:g}" if isinstance(cell, float) else str(cell).strip()


def _order_of_words(column: pd.Series, wanted: Any) -> tuple[list[str], bool]:
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    cells = column.cat.categories if is_categorical else column.dropna().unique()
    words: dict[str, str] = {}
    for word in sorted(filter(None, map(_spelling, cells))):
        words.setdefault(word.casefold(), word)
    if is_list_like(wanted):
        names = list(map(_spelling, wanted))
        if unknown := words.keys() - {name.casefold() for name in names}:
            raise InputError(
                f"The response {column.name!r} holds {listed(sorted(unknown))}. Add to classes."
            )
        return names, True
    rank = {word: _RANKS.get(key.replace(" ", "_"), -1) for key, word in words.items()}
    if -1 in rank.values():
        return list(rank), len(rank) <= 2
    return sorted(rank, key=rank.__getitem__), True
