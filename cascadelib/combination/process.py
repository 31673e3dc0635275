"""Gaussian processes for many series at once, whose variances are learnt by their evidence.

A series is one readout at one time. Its covariance is a sum of terms: a variance, times a matrix
that all series share, times the outer product of a series' own ``gain``. The variances follow
MacKay's (1992) fixed point, drawn toward their mean over the series, and that toward a prior. The
noise is Student's t for each value and each well, so that neither can pull the fit far.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cascadelib.combination.constants import COUNTS, SHARES

CELLS = 2_000_000  # covariances worked on at once
KEPT = 40_000_000  # the most that are kept for later questions
SAMPLE = 100_000  # the most from which the shared variances are learnt
MISSING = 1e12  # the noise of a value that was not measured
VALUE_DOF, WELL_DOF = 20, 2  # of Student's t; a well has one more for each of its series


class Inputs(NamedTuple):
    """What is known of some conditions before they are measured.

    ``shapes`` has, for each gain, matrices by term, these conditions and the fitted ones. ``gains``
    is by gain, series and condition, and the first is 1. ``trends`` is by series, condition, trend.
    """

    shapes: list[np.ndarray]
    gains: np.ndarray
    trends: np.ndarray


class Targets(NamedTuple):
    """``values`` by series and condition, NaN if missing: means of ``wells`` with some ``scatter``.

    Series of one ``time`` were read from the same wells. Only a condition that is ``checked`` by
    others can be an outlier: any other may be the one sight of a real effect.
    """

    values: np.ndarray
    scatter: np.ndarray
    wells: np.ndarray
    time: np.ndarray
    checked: np.ndarray

    def under(self, conditions: np.ndarray) -> "Targets":
        values, scatter, count = (part[:, conditions] for part in self[:3])
        return Targets(values, scatter, count, self.time, self.checked[conditions])

    def typical_scatter(self) -> np.ndarray:
        """A column of each series' mean."""
        return (self.scatter.sum(axis=1) / (self.wells > 0).sum(axis=1).clip(min=1))[:, None]


class Prior(NamedTuple):
    """Each term's ``variance`` and then the noise's, and each trend's expected ``weight``."""

    variance: Sequence[float]
    weight: Sequence[float]


class Process:
    """Learns the ``shared`` variances, each series' own, and the trends' ``weight``."""

    def __init__(
        self, inputs: Inputs, targets: Targets, prior: Prior, rounds: int, draft: bool = False
    ) -> None:
        """A ``draft`` is only asked for its `mean`, which saves most of the work on large data."""
        self._inputs, self._prior, self._time = inputs, prior, targets.time
        self._checked = targets.checked
        self._seen, self._values = ~np.isnan(targets.values), np.nan_to_num(targets.values)
        self._noisier = 1 + targets.scatter / targets.wells.clip(min=1) / prior.variance[-1]
        count, size = self._values.shape
        self._ends = np.cumsum([0, *map(len, inputs.shapes)])
        self.shared, self.weight = np.array(prior.variance), np.array(prior.weight)
        self._precision = np.eye(len(self.weight)) / SHARES.weight
        self._variance = np.tile(self.shared, (count, 1))
        self._wells = np.ones((self._time.max() + 1, size))
        self._tails, self._alpha = np.ones((count, size)), np.zeros((count, size))
        self._inverses: np.ndarray | None = None
        if not size:
            return
        sample = np.random.default_rng(0).permutation(count)[: max(SAMPLE // size**2, 4)]
        for _ in range(rounds):
            self._learn(sample, share=True)
        rest = np.setdiff1d(np.arange(count), sample)
        self._variance[rest], self._tails[rest] = self.shared, self._wells[self._time[rest]]
        if draft:
            for rows in self.batches(np.arange(count), size):
                residuals = self._residuals(rows)[:, :, None]
                self._alpha[rows] = np.linalg.solve(self._matrix(rows), residuals)[:, :, 0]
            return
        for rows in self.batches(rest, size):
            self._learn(rows, share=False)
        inverses = np.empty((count, size, size)) if count * size**2 <= KEPT else None
        for rows in self.batches(np.arange(count), size):
            inverse = self._inverse(rows)
            self._alpha[rows] = _times(inverse, self._residuals(rows))
            if inverses is not None:
                inverses[rows] = inverse
        self._inverses = inverses

    @property
    def noise(self) -> np.ndarray:
        """A column of each series' variance that no term explains, beyond the scatter."""
        tails = (self._tails * self._seen).sum(axis=1).clip(min=1) / self._seen.sum(axis=1).clip(
            min=1
        )
        return (self._variance[:, -1] * tails)[:, None]

    def mean(self, new: Inputs) -> np.ndarray:
        result = new.trends @ self.weight
        for shapes, variance, gain, own in self._terms(slice(None), new):
            result += gain * np.einsum(
                "ck,kci->ci", variance, (own * self._alpha) @ shapes.swapaxes(1, 2)
            )
        return result

    def doubt(self, new: Inputs, own: list[np.ndarray]) -> np.ndarray:
        """The variance of `mean`. ``own`` has the shapes of each new condition with itself."""
        terms = self._terms(slice(None), new._replace(shapes=own))
        result = np.sum(
            [variance @ shapes * gain**2 for shapes, variance, gain, _ in terms], axis=0
        )
        for rows in self.batches(np.arange(len(result)), result.shape[1]):
            cross = self._covariance(rows, new)
            result[rows] -= np.einsum("cij,cij->ci", cross @ self._inverse(rows), cross)
        return result.clip(min=0)

    def covariance(self, new: Inputs, own: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
        """That of `mean` for some series. ``own`` has the shapes among the new conditions."""
        cross = self._covariance(rows, new)
        before = self._covariance(rows, new._replace(shapes=own), new)
        spent = cross @ self._inverse(rows)
        trends = new.trends[rows] - spent @ self._inputs.trends[rows]
        by_weights = trends @ np.linalg.solve(self._precision, trends.swapaxes(1, 2))
        return before - spent @ cross.swapaxes(1, 2) + by_weights

    def batches(self, rows: np.ndarray, width: int) -> Iterator[np.ndarray]:
        size = self._values.shape[1]
        step = max(CELLS // 16 // max(size * max(width, size), 1), 1)
        return (rows[first : first + step] for first in range(0, len(rows), step))

    def _terms(
        self, rows: np.ndarray | slice, new: Inputs, other: Inputs | None = None
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """Each gain's shapes, their variances, and the gain at either end."""
        gains = (other or self._inputs).gains
        for number, shapes in enumerate(new.shapes):
            variance = self._variance[rows, self._ends[number] : self._ends[number + 1]]
            yield shapes, variance, new.gains[number, rows], gains[number, rows]

    def _covariance(self, rows: np.ndarray, new: Inputs, other: Inputs | None = None) -> np.ndarray:
        (shapes, variance, _, _), *terms = self._terms(rows, new, other)
        shape = len(rows), *shapes.shape[1:]
        total = (variance @ shapes.reshape(len(shapes), -1)).reshape(shape)
        for shapes, variance, gain, own in terms:
            if own.any():
                term = (variance @ shapes.reshape(len(shapes), -1)).reshape(shape)
                term *= np.einsum("ci,cj->cij", gain, own)
                total += term
        return total

    def _inverse(self, rows: np.ndarray) -> np.ndarray:
        return np.linalg.inv(self._matrix(rows)) if self._inverses is None else self._inverses[rows]

    def _matrix(self, rows: np.ndarray) -> np.ndarray:
        matrix = self._covariance(rows, self._inputs)
        noise = self._variance[rows, -1:] * self._tails[rows] * self._noisier[rows] + np.where(
            self._seen[rows], 1e-8, MISSING
        )
        np.einsum("cii->ci", matrix)[:] += noise
        return matrix

    def _residuals(self, rows: np.ndarray) -> np.ndarray:
        return (self._values[rows] - self._inputs.trends[rows] @ self.weight) * self._seen[rows]

    def _learn(self, rows: np.ndarray, share: bool) -> None:
        """Each variance becomes the squares that its term fits, over the freedom it uses."""
        inverse = self._inverse(rows)
        if share and len(self.weight):
            self._weigh(rows, inverse)
        alpha = _times(inverse, self._residuals(rows))
        fits, uses = [], []
        for shapes, _, gain, _ in self._terms(rows, self._inputs):
            scaled = np.einsum("ci,cj->cij", gain, gain)
            scaled *= inverse
            uses.append(scaled.reshape(len(rows), -1) @ shapes.reshape(len(shapes), -1).T)
            fits.append(np.einsum("kci,ci->ck", (alpha * gain) @ shapes, alpha * gain))
        variance, tails = self._variance[rows], self._tails[rows] * self._noisier[rows]
        noise, diagonal = variance[:, -1:] * tails, np.einsum("cii->ci", inverse)
        used = variance * np.column_stack([*uses, (tails * diagonal).sum(axis=1)]).clip(min=0)
        fit = variance**2 * np.column_stack([*fits, (tails * alpha**2).sum(axis=1)]).clip(min=0)
        squares, freedom = noise * self._tails[rows] * alpha**2, noise * diagonal
        if share:
            prior = COUNTS.prior * np.array(self._prior.variance)
            self.shared = (fit.sum(axis=0) + prior) / (used.sum(axis=0) + COUNTS.prior)
            total, count = np.full(
                (2, *self._wells.shape), WELL_DOF + len(rows) / len(np.unique(self._time))
            )
            np.add.at(total, self._time[rows], squares)
            np.add.at(count, self._time[rows], freedom)
            self._wells = np.where(self._checked, total / count, 1).clip(min=1)
        self._variance[rows] = (fit + COUNTS.series * self.shared) / (used + COUNTS.series)
        wells = self._wells[self._time[rows]]
        self._tails[rows] = np.where(
            self._checked, (squares + VALUE_DOF * wells) / (freedom + VALUE_DOF), 1
        )

    def _weigh(self, rows: np.ndarray, inverse: np.ndarray) -> None:
        """The trends' weights. Series that share wells count as the root of their number."""
        trends, firmness = self._inputs.trends[rows], np.eye(len(self.weight)) / SHARES.weight
        pulled = (inverse @ trends).reshape(-1, len(firmness)) / np.sqrt(len(rows))
        self._precision = pulled.T @ trends.reshape(pulled.shape) + firmness
        evidence = self._values[rows].ravel() @ pulled + firmness @ self._prior.weight
        self.weight = np.linalg.solve(self._precision, evidence)


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[:, :, None])[:, :, 0]
