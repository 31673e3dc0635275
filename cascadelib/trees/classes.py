"""The classes of one response or of several together, and the cost of confusing them."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.text import listed
from cascadelib.hautaniemi.tree import ordinal_cost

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

    @classmethod
    def numbered(cls, classes: int | Sequence[str]) -> "Classes":
        if isinstance(classes, Sequence):
            return cls([str(name) for name in classes])
        return cls(_NAMES.get(classes) or [f"class {number + 1}" for number in range(classes)])


def read_classes(column: pd.Series, wanted: int | Sequence[str]) -> tuple[Classes, np.ndarray]:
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
    codes = [np.nan if pd.isna(cell) else number.get(_spelling(cell).casefold()) for cell in column]
    return Classes(names, True, ordered), np.array(codes, dtype=float)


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


def _order_of_words(column: pd.Series, wanted: int | Sequence[str]) -> tuple[list[str], bool]:
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    cells = column.cat.categories if is_categorical else column.dropna().unique()
    words: dict[str, str] = {}
    for word in filter(None, map(_spelling, cells)):
        words.setdefault(word.casefold(), word)
    if isinstance(wanted, Sequence):
        if unknown := words.keys() - {name.casefold() for name in wanted}:
            raise InputError(
                f"The response {column.name!r} holds {listed(sorted(unknown))}. Add to classes."
            )
        return list(wanted), True
    rank = {word: _RANKS.get(key.replace(" ", "_"), -1) for key, word in words.items()}
    if -1 in rank.values():
        return list(rank), len(rank) <= 2
    return sorted(rank, key=rank.__getitem__), True
