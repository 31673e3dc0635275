"""Which conditions differ by one treatment alone."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cascadelib.conditions import dose_of, join, without, without_dose
from cascadelib.experiment.measurements import Condition


class Effect(NamedTuple):
    """What a ``treatment``, at any dose, does under the stimuli ``context``."""

    is_inhibitor: bool
    treatment: str
    context: str


class Pairs(NamedTuple):
    """Conditions ``low`` and ``high`` differ in one treatment's dose, and show an ``effect``.

    That is a position in the sorted ``effects``. ``span`` is the share of the treatment's doses
    that lies between the two. A ``plain`` pair spans them all, and has no other inhibitor.
    """

    effects: list[Effect]
    effect: np.ndarray
    plain: np.ndarray
    span: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def treatment(self) -> np.ndarray:
        """For each of ``effects``, the number of its treatment."""
        changes = [first[:2] != second[:2] for first, second in pairwise(self.effects)]
        return np.cumsum([0, *changes])[: len(self.effects)]


def condition_pairs(conditions: list[Condition], adjacent: bool = False) -> Pairs:
    """No condition is used twice for one treatment, so that errors are independent.

    A series of doses, none included, is paired from the outside in, or else each with the
    ``adjacent`` one. Stimuli that were only ever given together count as one.
    """
    row = {condition: number for number, condition in enumerate(conditions)}
    series: dict[tuple[int, str, Condition], list[tuple[float, int]]] = defaultdict(list)
    for place, (stimuli, inhibitors) in enumerate(conditions):
        fewer = [(name, (without(stimuli, name), inhibitors)) for name in stimuli]
        if len(stimuli) > 1 and not any(rest in row for _, rest in fewer):
            series[0, _undosed(stimuli), ((), inhibitors)].append((_dose(*stimuli), place))
        fewer += [(name, (stimuli, without(inhibitors, name))) for name in inhibitors]
        for index, (name, rest) in enumerate(fewer):
            series[index >= len(stimuli), without_dose(name), rest].append((_dose(name), place))

    top: dict[tuple[int, str, str], float] = defaultdict(float)
    for kind, name, (stimuli, _) in series:
        group = kind, name, _undosed(stimuli)
        top[group] = max(top[group], _dose(*stimuli))
    pairs = []
    for (kind, name, rest), doses in series.items():
        rows = ([row[rest]] if rest in row else []) + [number for _, number in sorted(doses)]
        context = _undosed(rest[0])
        plain = not rest[1] and _dose(*rest[0]) == top[kind, name, context]
        last = len(rows) - 1
        ends = (
            pairwise(range(len(rows)))
            if adjacent
            else ((a, last - a) for a in range(len(rows) // 2))
        )
        effect = Effect(bool(kind), name, context)
        pairs += [
            (effect, plain and b - a == last, (b - a) / last, rows[a], rows[b]) for a, b in ends
        ]
    pairs.sort()
    number = {effect: place for place, effect in enumerate(sorted({pair[0] for pair in pairs}))}
    table = np.array([(number[effect], *rest) for effect, *rest in pairs]).reshape(-1, 5)
    kinds = int, bool, float, int, int
    return Pairs(list(number), *map(np.ndarray.astype, table.T, kinds))


def _undosed(names: tuple[str, ...]) -> str:
    return join(set(map(without_dose, names)))


def _dose(*names: str) -> float:
    """Only the order of doses is used."""
    return sum(dose for dose in map(dose_of, names) if not np.isnan(dose))
