"""Which conditions differ by one treatment alone."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from cascadelib.conditions import dose_of, join, without, without_dose
from cascadelib.experiment.measurements import Condition


class Pair(NamedTuple):
    """Rows ``low`` and ``high`` differ in the dose of ``treatment``, under the stimuli ``context``.

    ``span`` is the share of the treatment's doses that lies between them. A ``plain`` pair spans
    them all, and has no other inhibitor.
    """

    is_inhibitor: bool
    treatment: str
    context: str
    plain: bool
    span: float
    low: int
    high: int


def condition_pairs(conditions: list[Condition], adjacent: bool = False) -> pd.DataFrame:
    """A row per `Pair`. No condition is used twice for one treatment, so errors are independent.

    A series of doses, none included, is paired from the outside in, or else each with the
    ``adjacent`` one. Stimuli that were only ever given together count as one.
    """
    row = {condition: number for number, condition in enumerate(conditions)}
    series: dict[tuple[int, str, Condition], list[tuple[float, int]]] = defaultdict(list)
    for number, (stimuli, inhibitors) in enumerate(conditions):
        fewer = [(name, (without(stimuli, name), inhibitors)) for name in stimuli]
        if len(stimuli) > 1 and not any(rest in row for _, rest in fewer):
            series[0, _undosed(stimuli), ((), inhibitors)].append((_dose(*stimuli), number))
        fewer += [(name, (stimuli, without(inhibitors, name))) for name in inhibitors]
        for place, (name, rest) in enumerate(fewer):
            series[place >= len(stimuli), without_dose(name), rest].append((_dose(name), number))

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
        pairs += [
            Pair(
                bool(kind), name, context, plain and b - a == last, (b - a) / last, rows[a], rows[b]
            )
            for a, b in ends
        ]
    table = pd.DataFrame(sorted(pairs), columns=Pair._fields)
    return table.astype(
        {"is_inhibitor": bool, "plain": bool, "span": float, "low": int, "high": int}
    )


def _undosed(names: tuple[str, ...]) -> str:
    return join(set(map(without_dose, names)))


def _dose(*names: str) -> float:
    """Only the order of doses is used."""
    return sum(dose for dose in map(dose_of, names) if not np.isnan(dose))
