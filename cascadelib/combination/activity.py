"""How treatments combine into the activity of a readout.

    activity = whole × (floor + active × (basal + stimulated × (Σ_s route_s^(1/τ))^τ))

The sum runs over the stimuli present. τ = 1 adds them, and τ → 0 keeps the strongest. The
logarithm of every factor, and of τ, is a sum of terms, one for each thing that can move it.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

FACTORS = FLOOR, BASAL, STIMULATED, ACTIVE, WHOLE, OVERLAP = range(6)  # a row's routes follow


class Row(NamedTuple):
    """A condition at the fitted time, or, with ``start``, before stimulation."""

    stimuli: tuple[str, ...]
    inhibitors: tuple[str, ...]
    start: bool = False


class Prior(NamedTuple):
    """Belief in a kind of term, in natural logs. Heavy tails let a few terms be far larger."""

    mean: float
    sd: float
    heavy_below: bool = True
    heavy_above: bool = True


# One table serves every readout and cell line. The first three means are offsets from the
# readout's lowest level, its unstimulated level and its largest rise.
PRIORS = {
    "floor": Prior(-0.2, 1.4),
    "basal": Prior(-0.7, 1.0),
    "response": Prior(-2.5, 2.0),
    "overlap": Prior(-0.35, 0.4, False, False),
    "suppression": Prior(0, 0.1, True, False),
    "inhibitor": Prior(0, 1.5),
    "inhibitor when stimulated": Prior(0, 0.3),
    "inhibitor on one route": Prior(0, 0.4),
    "inhibitor pair": Prior(0, 0.18, False, False),
    "inhibitor pair at rest": Prior(0, 0.25, False, False),
    "inhibitor pair when stimulated": Prior(-0.1, 0.1, False, False),
    "stimulus pair": Prior(0, 0.08),
    "drift": Prior(0, 0.12),
    "condition": Prior(0, 0.11, False, False),
    "mixture": Prior(0, 0.15, False, False),
    "mixture when stimulated": Prior(0, 0.25, False, False),
    "lone baseline": Prior(0, 0.25),
    "batch": Prior(0, 0.2),
}
Term = tuple  # a kind of PRIORS, then whatever it belongs to


class Design:
    """Which terms make up each factor of each row. Rarely used terms come first, so that
    eliminating them in order keeps the normal equations sparse."""

    def __init__(self, rows: Sequence[Row], followed: set[tuple[str, ...]]) -> None:
        """``followed`` holds the sets of inhibitors that were measured after their baseline."""
        number: dict[Term, int] = {}
        widths = np.array([len(FACTORS) + len(row.stimuli) for row in rows])
        self._first = np.cumsum(widths) - widths
        self._row, place, term = np.array(
            [
                (index, place, number.setdefault(term, len(number)))
                for index, row in enumerate(rows)
                for place, term in _terms(row, row.inhibitors in followed)
            ]
        ).T
        order = np.argsort(np.bincount(term), kind="stable")
        names = list(number)
        self.terms = [names[index] for index in order]
        self._term, self._place = np.argsort(order)[term], self._first[self._row] + place
        self._sum_terms = _indicator(self._place, self._term, (widths.sum(), len(order)))
        owner = np.repeat(np.arange(len(rows)), widths)
        self._routes = np.flatnonzero(np.arange(len(owner)) - self._first[owner] >= len(FACTORS))
        self._owner = owner[self._routes]
        routes = np.arange(len(self._routes))
        self._sum_routes = _indicator(self._owner, routes, (len(rows), len(routes)))

    def evaluate(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Log activity by row and readout, and its slope along the logarithm of every factor."""
        logs = self._sum_terms @ values
        floor, basal, stimulated, active, whole, overlap = (logs[self._first + f] for f in FACTORS)
        joint, shares, entropy = self._combine(logs[self._routes], np.exp(overlap))
        parts = np.exp([floor, active + basal, active + stimulated])
        parts[STIMULATED] *= joint
        total = parts.sum(axis=0)
        parts /= total
        evoked, slopes = parts[STIMULATED], np.empty_like(logs)
        by_factor = [*parts, 1 - parts[FLOOR], 1, evoked * entropy * np.exp(overlap)]
        for factor, slope in enumerate(by_factor):
            slopes[self._first + factor] = slope
        slopes[self._routes] = evoked[self._owner] * shares
        return whole + np.log(total), slopes

    def jacobian(self, slopes: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
        """Derivatives of ``weights`` × log activity by the terms: a block for each readout."""
        rows, readouts = weights.shape
        entries = (slopes[self._place] * weights[self._row]).T.ravel()
        columns = (self._term + len(self.terms) * np.arange(readouts)[:, None]).ravel()
        starts = np.r_[0, np.cumsum(np.tile(np.bincount(self._row), readouts))]
        shape = readouts * rows, readouts * len(self.terms)
        return sparse.csr_array((entries, columns, starts), shape=shape)

    def _combine(self, routes: np.ndarray, tau: np.ndarray) -> tuple[np.ndarray, ...]:
        """The routes' joint activity, each one's share of it, and the entropy of the shares."""
        exponents = np.clip(routes / tau[self._owner], -300, 300)
        total = self._sum_routes @ np.exp(exponents)
        log_shares = exponents - np.log(total[self._owner])
        shares = np.exp(log_shares)
        return total**tau, shares, -(self._sum_routes @ (shares * log_shares))


def _terms(row: Row, followed: bool) -> Iterator[tuple[int, Term]]:
    """Every term of a row, with the factor or route that it moves."""
    yield FLOOR, ("floor",)
    yield BASAL, ("basal",)
    yield OVERLAP, ("overlap",)
    yield from _departures(row, followed)
    for route, stimulus in enumerate(row.stimuli, len(FACTORS)):
        yield route, ("response", stimulus)
        yield ACTIVE, ("suppression", stimulus)
        for inhibitor in row.inhibitors:
            yield route, ("inhibitor on one route", stimulus, inhibitor)
    for pair in combinations(row.stimuli, 2):
        yield WHOLE, ("stimulus pair", *pair)
    for inhibitor in row.inhibitors:
        yield ACTIVE, ("inhibitor", inhibitor)
        yield STIMULATED, ("inhibitor when stimulated", inhibitor)
    for pair in combinations(row.inhibitors, 2):
        yield WHOLE, ("inhibitor pair", *pair)
        yield BASAL, ("inhibitor pair at rest", *pair)
        yield STIMULATED, ("inhibitor pair when stimulated", *pair)


def _departures(row: Row, followed: bool) -> Iterator[tuple[int, Term]]:
    """Room for a row to break the pattern, so that one surprise does not spread to the others."""
    if not row.start:
        yield WHOLE, ("drift",)
    if row.start and not followed:
        # Nothing ties such a baseline to the rest: it may come from another plate or day.
        yield WHOLE, ("batch",)
        yield WHOLE, ("lone baseline", row)
    elif row.stimuli and max(len(row.stimuli), len(row.inhibitors)) > 1:
        yield WHOLE, ("mixture", row)
        yield STIMULATED, ("mixture when stimulated", row)
    else:
        yield WHOLE, ("condition", row)


def _indicator(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
