"""The most probable terms for one cell line or several, and the variances about them."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cascadelib.errors import InputError
from cascadelib.pathway.lines import Line
from cascadelib.pathway.system import Response, System, Term

# The variances move at once and explain the same scatter, so whole steps would swing to and fro.
STRIDES = 1, 1 / 2, 1 / 3, 1 / 3
POOLING = 4  # degrees of freedom with which all readouts weigh on the variances of each
WILD = 6  # standard deviations
MAX_STEPS = 100
TOLERANCE = 0.001  # in chi-square, for each term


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
        self._pin: Callable[[np.ndarray], tuple[float, np.ndarray]] | None = None
        starts = (np.clip(0.8**step * values, self.low, self.high) for step in range(MAX_STEPS))
        if not any(self._move(start, np.inf) for start in starts):
            raise InputError("The values are too large to fit. Check their scale.")
        self._descend()

    def price(self, pin: Callable[[np.ndarray], tuple[float, np.ndarray]]) -> float:
        """The rise in cost with a further residual, which ``pin`` gives with its slopes."""
        pinned = copy(self)
        pinned._pin = pin
        pinned._move(self.values, np.inf)
        pinned._descend()
        return pinned.cost - self.cost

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
        for stride in STRIDES:
            fit = fit.again(lines=[fit._with_variances(part, stride) for part in fit.parts])
        return fit

    def tamed(self) -> "Fit":
        """Refit one line without each readout's worst lone value, if the others put it far out."""
        [(line, *_, residuals)] = self.parts
        weighed, held = line.weigh(residuals)[..., 0], line.precision.diagonal(0, 1, 2)
        checked = np.divide(held, line.weights, out=0 * held, where=line.weights > 0)
        squares = weighed**2 / np.where(checked > 0.1, held, np.inf)
        rest = (weighed * residuals[..., 0]).sum(axis=1, keepdims=True) - squares
        freedom = checked.sum(axis=1, keepdims=True) - 1
        usual = np.maximum(rest / np.maximum(freedom, 1), held * np.where(line.lone, line.noise, 0))
        wild = line.lone & (freedom >= 5) & (squares == squares.max(axis=1, keepdims=True))
        wild &= squares > WILD**2 * usual
        if not wild.any():
            return self
        return self.again(lines=[replace(line, noise=np.where(wild, np.inf, line.noise))]).settled()

    @cached_property
    def covariance(self) -> np.ndarray:
        return np.linalg.inv(self.curvature)

    @cached_property
    def evidence(self) -> float:
        """2 log of the data's probability, with every unknown integrated out, less a constant."""
        terms = np.linalg.slogdet(self.curvature * np.outer(self.sd, self.sd))[1]
        return -self.cost - terms - sum(line.log_volume for line in self.lines)

    def predict(self, part: Part, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Levels by readout and condition, and their variance without the scatter."""
        line, exposure = part.line, design[:, : part.line.exposure.shape[1]]
        response = part.system.respond(self.values[part.own], exposure, line.measured)
        levels = response.levels + (design @ line.absorbed(part.residuals))[..., 0]
        slopes = response.slopes - design @ line.absorbed(part.response.slopes)
        variance = np.vecdot(slopes @ self.covariance[np.ix_(part.own, part.own)], slopes)
        return levels, variance + np.vecdot(design @ line.spread, design)

    def forecast(self, exposure: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first line's levels in new conditions, and their variance without the noise.

        What adds up is read from the data, and the network says how treatments interact. Its
        equations let a level soar when a drug lifts a feedback, where real levels saturate. So
        an interaction is trusted only as far as it is sure.
        """
        part, line = self.parts[0], self.lines[0]
        design = line.design_for(exposure)
        levels, variance = self.predict(part, design)
        fitted, _ = self.predict(part, line.design)
        carry = (design @ np.linalg.pinv(line.design)).T
        added = np.where(line.weights > 0, line.levels, fitted) @ carry
        synergy = levels - fitted @ carry
        trust = line.variance / (line.variance + variance)
        least = np.where(line.weights > 0, line.noise, 0) @ carry**2
        variance = np.maximum(trust * variance + (1 - trust) * synergy**2, least)
        return added + trust * synergy, variance + line.misfit[:, None] + line.well

    def can_move(
        self, direction: np.ndarray, which: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """Whether the bounds let the terms ``which`` move in ``direction``."""
        above, below = (self.values > self.low)[which], (self.values < self.high)[which]
        return np.where(direction > 0, below, above)

    def _descend(self) -> None:
        """Levenberg–Marquardt on the normal equations, holding terms that press on a bound."""
        damping = 1.0
        for _ in range(MAX_STEPS):
            free, damped = self.can_move(self.pull), self.curvature + np.diag(damping / self.sd**2)
            goal = self.values.copy()
            while True:  # a term that would cross its bound stops there, and the rest adapt
                pull = self.pull - damped[:, ~free] @ (goal - self.values)[~free]
                goal[free] = self.values[free] + np.linalg.solve(damped[free][:, free], pull[free])
                if not (outside := (goal < self.low) | (goal > self.high)).any():
                    break
                goal, free = np.clip(goal, self.low, self.high), free & ~outside
            if abs((goal - self.values) @ self.pull) < TOLERANCE * len(goal):
                return
            moved = self._move(goal, self.cost)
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
            gram = both.reshape(-1, len(own) + 1).T @ line.weigh(both).reshape(-1, len(own) + 1)
            cost += gram[-1, -1] + runaway**2
            pull[own] += gram[:-1, -1] - runaway * rise
            information[np.ix_(own, own)] += gram[:-1, :-1]
            curvature[np.ix_(own, own)] += gram[:-1, :-1] + np.outer(rise, rise)
            parts.append(Part(line, own, system, response, residuals))
        if self._pin:
            miss, rise = self._pin(values)
            cost, pull, curvature = (
                cost + miss**2,
                pull - miss * rise,
                curvature + np.outer(rise, rise),
            )
        if not cost < ceiling:
            return False
        self.values, self.cost, self.pull, self.parts = values, cost, pull, parts
        self.curvature, self.information = curvature, information
        return True

    def _with_variances(self, part: Part, stride: float) -> Line:
        """One step of restricted maximum likelihood for the scatter, side effects and wells."""
        line, covariance = part.line, self.covariance[np.ix_(part.own, part.own)]
        weighed, slopes = line.weigh(part.residuals)[..., 0], line.weigh(part.response.slopes)
        weighed -= slopes @ (self.covariance @ self.pull)[part.own]  # what the terms could yet take

        def rescored(variance: Any, pull: np.ndarray, held: np.ndarray, taken: np.ndarray) -> Any:
            """Fisher scoring for the variance of each row's effects, drawn to that of all rows."""
            left = held - taken @ covariance @ taken.mT
            trace = left.trace(axis1=1, axis2=2)
            information = (left**2).sum(axis=(1, 2)) + (1e-6 / line.variance) ** 2
            own = variance + stride * ((pull**2).sum(axis=1) - trace) / information
            # A row that the terms can fit whole says nothing about its variance.
            share = trace / (held.trace(axis1=1, axis2=2) + 1e-6 / line.variance)
            freedom = np.clip(share, 0, 1) * trace**2 / information
            common = freedom @ own / (freedom.sum() + 0.1)
            pooled = (freedom * own + POOLING * common) / (freedom + POOLING)
            return np.maximum(pooled, 1e-6 * line.variance)

        given, total = line.exposure, line.precision.sum(axis=0, keepdims=True)
        held = line.precision - line.precision @ line.well_spread @ line.precision
        shared = weighed.sum(axis=0)[None], total - total @ line.well_spread @ total
        return replace(
            line,
            misfit=rescored(line.misfit, weighed, held, slopes),
            side=rescored(line.side, weighed @ given, given.T @ held @ given, given.T @ slopes),
            well=rescored(line.well, *shared, slopes.sum(axis=0)[None])[0],
        )
