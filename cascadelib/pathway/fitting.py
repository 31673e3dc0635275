"""The most probable terms for one cell line or several, and the variances about them."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cascadelib.pathway.lines import Line
from cascadelib.pathway.system import Response, System, Term

ROUNDS = 4  # of fitting the terms and learning the variances in turn
POOLING = 4  # degrees of freedom with which all readouts weigh on the variances of each
MAX_STEPS = 100
TOLERANCE = 0.02  # in chi-square


class Part(NamedTuple):
    """A cell line under given values. ``own`` numbers the terms that apply to it."""

    line: Line
    own: np.ndarray
    system: System
    response: Response
    residuals: np.ndarray  # readouts × conditions × 1


class Fit:
    """Terms at given ``values``, with the cost (−2 log posterior) and its quadratic form there."""

    def __init__(
        self, terms: list[Term], lines: list[Line], size: int, values: np.ndarray, unit: float
    ) -> None:
        self.terms, self.lines, self.size, self.unit = terms, lines, size, unit
        self.low, self.high, self.mean, self.sd = np.array([term[3:7] for term in terms]).T
        self._systems = []
        for line in lines:
            # A line's own term comes after the shared one, and takes its place.
            mine = {t[:5]: n for n, t in enumerate(terms) if t.cell_line in (None, line.name)}
            own = np.array(list(mine.values()))
            self._systems.append((own, System([terms[number] for number in own], size)))
        while not self._move(values, np.inf):
            values = np.clip(0.8 * values, self.low, self.high)
        self._descend()

    def again(self, terms: list[Term] | None = None, lines: list[Line] | None = None) -> "Fit":
        """Refit with other terms or data, starting from this fit."""
        terms = terms or self.terms
        known: dict[tuple, float] = {
            term[:5]: value for term, value in zip(self.terms, self.values, strict=True)
        }
        known |= dict(zip(self.terms, self.values, strict=True))
        start = np.array([known.get(term, known.get(term[:5], 0.0)) for term in terms])
        return Fit(terms, lines or self.lines, self.size, start, self.unit)

    def settled(self) -> "Fit":
        """Learn the variances, and refit."""
        fit = self
        for _ in range(ROUNDS):
            fit = fit.again(lines=[fit._with_variances(part) for part in fit.parts])
        return fit

    @cached_property
    def covariance(self) -> np.ndarray:
        return np.linalg.inv(self.curvature)

    def predict(self, part: Part, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Levels by readout and condition, and their variance without the scatter."""
        line, exposure = part.line, design[:, : part.line.exposure.shape[1]]
        response = part.system.respond(self.values[part.own], exposure, line.measured)
        levels = response.levels + (design @ (line.absorb @ part.residuals))[..., 0]
        slopes = response.slopes - design @ (line.absorb @ part.response.slopes)
        variance = np.vecdot(slopes @ self.covariance[np.ix_(part.own, part.own)], slopes)
        return levels, variance + np.vecdot(design @ line.spread, design)

    def can_move(
        self, direction: np.ndarray, which: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """Whether the bounds let the terms ``which`` move in ``direction``."""
        above, below = (self.values > self.low)[which], (self.values < self.high)[which]
        return np.where(direction > 0, below, above)

    def _descend(self) -> None:
        """Levenberg–Marquardt on the normal equations, holding terms that press on a bound."""
        damping = 0.1
        for _ in range(MAX_STEPS):
            free = self.can_move(self.pull)
            damped = (self.curvature + np.diag(damping / self.sd**2))[np.ix_(free, free)]
            step = np.zeros(len(free))
            step[free] = np.linalg.solve(damped, self.pull[free])
            if step @ self.pull < TOLERANCE:
                return
            moved = self._move(np.clip(self.values + step, self.low, self.high), self.cost)
            damping *= 1 / 3 if moved else 8

    def _move(self, values: np.ndarray, ceiling: float) -> bool:
        """Take ``values`` if they are safe and cost less than ``ceiling``."""
        gap = (self.mean - values) / self.sd
        cost, pull, curvature, parts = gap @ gap, gap / self.sd, np.diag(self.sd**-2), []
        information = np.zeros_like(curvature)
        for line, (own, system) in zip(self.lines, self._systems, strict=True):
            runaway, rise = system.runaway(values[own])
            if np.isinf(runaway):
                return False
            response = system.respond(values[own], line.exposure, line.measured)
            residuals = (line.levels - response.levels)[..., None]
            both = np.concatenate([response.slopes, residuals], axis=2)
            gram = np.tensordot(both, line.weigh(both), axes=([0, 1], [0, 1]))
            cost += gram[-1, -1] + runaway**2
            pull[own] += gram[:-1, -1] - runaway * rise
            information[np.ix_(own, own)] += gram[:-1, :-1]
            curvature[np.ix_(own, own)] += gram[:-1, :-1] + np.outer(rise, rise)
            parts.append(Part(line, own, system, response, residuals))
        if not cost < ceiling:
            return False
        self.values, self.cost, self.pull, self.parts = values, cost, pull, parts
        self.curvature, self.information = curvature, information
        return True

    def _with_variances(self, part: Part) -> Line:
        """One step of restricted maximum likelihood for the scatter and the side effects."""
        line = part.line
        levels, variance = self.predict(part, line.design)
        weights, freedom = line.weights, np.clip(1 - line.weights * variance, 1e-6, 1)
        excess = ((weights * (line.levels - levels)) ** 2 - weights * freedom).sum(axis=1)
        misfit = line.misfit + excess / (weights**2 * freedom).sum(axis=1)

        sides = slice(line.exposure.shape[1])
        effects = (line.absorb @ part.residuals)[:, sides, 0]
        slopes = (line.absorb @ part.response.slopes)[:, sides]
        unsure = np.vecdot(slopes @ self.covariance[np.ix_(part.own, part.own)], slopes)
        unsure += line.spread.diagonal(axis1=1, axis2=2)[:, sides]
        learnt = np.clip(1 - unsure / line.side[:, None], 1e-6, 1).sum(axis=1)
        return replace(
            line,
            misfit=_pooled(misfit, (freedom * (weights > 0)).sum(axis=1), line),
            side=_pooled((effects**2).sum(axis=1) / learnt, learnt, line),
        )


def _pooled(variances: np.ndarray, freedom: np.ndarray, line: Line) -> np.ndarray:
    common = np.average(variances, weights=freedom)
    return np.maximum(
        (freedom * variances + POOLING * common) / (freedom + POOLING), 1e-6 * line.variance
    )
