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
    "response": Prior(-2.7, 2.5),
    "overlap": Prior(-0.35, 0.4, False, False),
    "suppression": Prior(0, 0.1, True, False),
    "inhibitor": Prior(0, 1.8),
    "inhibitor when stimulated": Prior(0, 0.2),
    "inhibitor on one route": Prior(0, 0.4),
    "several stimuli": Prior(0.15, 0.08, False, False),
    "further inhibitor": Prior(-0.2, 0.08, False, False),
    "inhibitor pair": Prior(0, 0.15, False, False),
    "inhibitor pair above the floor": Prior(0, 0.17, False, False),
    "stimulus pair": Prior(0, 0.08),
    "drift": Prior(0, 0.05),
    "condition": Prior(0, 0.13, False, False),
    "mixture": Prior(0, 0.21),
    "mixture when stimulated": Prior(0, 0.2),
    "lone baseline": Prior(0, 0.17),
    "batch": Prior(0, 0.09),
}
INHIBITION = "inhibitor", "inhibitor when stimulated", "inhibitor on one route"
DEPARTURES = "condition", "mixture", "mixture when stimulated", "lone baseline"
Term = tuple  # a kind of PRIORS, then whatever it belongs to


class Design:
    """Which terms make up each factor of each row. Rarely used terms come first, so that
    eliminating them in order keeps the normal equations sparse. ``own`` marks those used once."""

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
        uses = np.bincount(term)
        order = np.argsort(uses, kind="stable")
        names = list(number)
        self.rows, self.followed = list(rows), followed
        self.terms, self.own = [names[index] for index in order], uses[order] == 1
        self.column = {term: column for column, term in enumerate(self.terms)}
        self.kinds = np.array([term[0] for term in self.terms])
        self._term, self._place = np.argsort(order)[term], self._first[self._row] + place
        self._sum_terms = indicator(self._place, self._term, (widths.sum(), len(order)))
        owner = np.repeat(np.arange(len(rows)), widths)
        self._routes = np.flatnonzero(np.arange(len(owner)) - self._first[owner] >= len(FACTORS))
        self._owner = owner[self._routes]
        routes = np.arange(len(self._routes))
        self._sum_routes = indicator(self._owner, routes, (len(rows), len(routes)))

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

    def inhibition(self, values: np.ndarray) -> np.ndarray:
        """How hard each row's inhibitors act on its routes: the root sum of their squared terms."""
        logs = self._sum_terms @ values
        squares = self._sum_terms @ (values**2 * np.isin(self.kinds, INHIBITION)[:, None])
        shares = self._combine(logs[self._routes], np.exp(logs[self._first + OVERLAP]))[1]
        on_all = squares[self._first + ACTIVE] + squares[self._first + STIMULATED]
        return np.sqrt(on_all + self._sum_routes @ (shares * squares[self._routes]))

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
    for inhibitor in row.inhibitors:
        yield ACTIVE, ("inhibitor", inhibitor)
        yield STIMULATED, ("inhibitor when stimulated", inhibitor)
    yield from _interactions(row)


def _interactions(row: Row) -> Iterator[tuple[int, Term]]:
    """Treatments tend to do a little more together than apart, and each pair has its quirks."""
    if len(row.stimuli) > 1:
        yield STIMULATED, ("several stimuli",)
    for _ in row.inhibitors[1:]:
        yield STIMULATED, ("further inhibitor",)
    for pair in combinations(row.stimuli, 2):
        yield WHOLE, ("stimulus pair", *pair)
    for pair in combinations(row.inhibitors, 2):
        yield WHOLE, ("inhibitor pair", *pair)
        yield ACTIVE, ("inhibitor pair above the floor", *pair)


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


def indicator(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
