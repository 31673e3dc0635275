"""What the data of one time say about the terms of some readouts: Laplace's approximation.

Each readout's terms θ minimise

    Σ_rows n (g(measured) − g(level(θ)))² + Σ_terms ν log(1 + d² / ν),   d = (θ − mean) / sd,

where g is `Assay.standardise`, n counts replicates, and a term without heavy tails costs d².
Gauss-Newton steps with reweighted priors find the minimum, and its curvature gives the covariance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from cascadelib.combination.activity import PRIORS, Design, Row, Term
from cascadelib.combination.assay import Assay

STEPS = 15  # fixed, so that no tolerance makes results differ between machines
TAIL = 3  # ν
TRUST = 8  # the priors' and the noise model's scale counts as this many rows of data


class Measurements(NamedTuple):
    """Replicates' ``mean``, ``counts`` and ``squares`` about the mean, by row and readout."""

    rows: list[Row]
    mean: np.ndarray
    counts: np.ndarray
    squares: np.ndarray


class Belief(NamedTuple):
    """Levels by row and readout, with what it takes to find their covariance."""

    level: np.ndarray
    gradient: sparse.csr_array
    curvature: SuperLU

    def covariance(self, weights: np.ndarray) -> np.ndarray:
        """Between each row and each weighted sum of rows, as (readout, row, sum)."""
        readouts = self.level.shape[1]
        directions = self.gradient.T @ np.tile(weights, (readouts, 1))
        return (self.gradient @ self.curvature.solve(directions)).reshape(readouts, *weights.shape)

    def sd(self, weights: np.ndarray) -> np.ndarray:
        """Of each weighted sum of rows, as (sum, readout)."""
        return np.sqrt(np.abs((self.covariance(weights) * weights).sum(axis=1))).T


class Posterior:
    """Fits on construction. Readouts are independent, and are solved side by side for speed.

    ``scale`` says how much more, in variance, each readout strays than the priors expected.
    ``noise_scale`` also heeds the scatter of replicates.
    """

    def __init__(self, data: Measurements, assay: Assay) -> None:
        self.data, self.assay = data, assay
        self._followed = {row.inhibitors for row in data.rows if not row.start}
        self._anchors = _anchors(data, assay)
        design = Design(data.rows, self._followed)
        values, misfit = self._minimise(design)
        self._fitted = dict(zip(design.terms, values, strict=True))
        self.scale = (TRUST + misfit) / (TRUST + (data.counts > 0).sum(axis=0))
        scatter = np.nansum(data.squares / assay.sd(data.mean) ** 2, axis=0)
        self.noise_scale = (TRUST + misfit + scatter) / (TRUST + data.counts.sum(axis=0))

    def at(self, rows: Sequence[Row]) -> Belief:
        """The belief about any rows. Terms that the data never met keep their priors."""
        design, known = Design([*self.data.rows, *rows], self._followed), len(self.data.rows)
        priors = _Priors(design.terms, self._anchors)
        values = np.array(list(map(self._fitted.get, design.terms, priors.mean)))
        log_activity, slopes = design.evaluate(values)
        level, slope = self.assay.read(log_activity)
        weights = np.zeros_like(level)
        weights[:known] = np.sqrt(self.data.counts) * (slope / self.assay.sd(level))[:known]
        curvature = _factorise(design.jacobian(slopes, weights), priors.weigh(values)[1])
        wanted = np.arange(level.size).reshape(level.shape[::-1])[:, known:].ravel()
        gradient = design.jacobian(slopes, slope * np.sqrt(self.scale))[wanted]
        return Belief(level[known:], gradient, curvature)

    def _minimise(self, design: Design) -> tuple[np.ndarray, np.ndarray]:
        priors = _Priors(design.terms, self._anchors)
        values, stride = priors.mean, np.ones(priors.mean.shape[1])
        state = self._assess(design, priors, values)
        for _ in range(STEPS):
            misfit, residuals, slopes, weights, precision = state
            jacobian = design.jacobian(slopes, weights)
            pull = jacobian.T @ residuals.T.ravel() - (precision * (values - priors.mean)).T.ravel()
            step = _factorise(jacobian, precision).solve(pull).reshape(values.shape[::-1]).T
            trial = values + step * stride / np.maximum(1, np.abs(step).max(axis=0))
            outcome = self._assess(design, priors, trial)
            better = outcome[0] < misfit + 1e-8  # or rounding would decide, near the minimum
            values = np.where(better, trial, values)
            state = [np.where(better, new, old) for new, old in zip(outcome, state, strict=True)]
            stride = np.where(better, np.minimum(1, 1.5 * stride), stride / 3)
        return values, state[0]

    def _assess(self, design: Design, priors: "_Priors", values: np.ndarray) -> list[np.ndarray]:
        """The objective at ``values``, and the makings of a step from there."""
        assay, root = self.assay, np.sqrt(self.data.counts)
        log_activity, slopes = design.evaluate(values)
        level, slope = assay.read(log_activity)
        residuals = root * np.nan_to_num(
            assay.standardise(self.data.mean) - assay.standardise(level)
        )
        cost, precision = priors.weigh(values)
        misfit = (residuals**2).sum(axis=0) + cost
        return [misfit, residuals, slopes, root * slope / assay.sd(level), precision]


class _Priors:
    """The priors of a list of terms, by term and readout."""

    def __init__(self, terms: list[Term], anchors: dict[str, np.ndarray]) -> None:
        table = np.array([PRIORS[term[0]] for term in terms]).T[:, :, None]
        offset, self._sd, self._heavy_below, self._heavy_above = table
        nothing = np.zeros_like(anchors["floor"])
        self.mean = offset + np.array([anchors.get(term[0], nothing) for term in terms])

    def weigh(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each readout's cost, and the precision of the normal priors that would pull as hard."""
        squares = ((values - self.mean) / self._sd) ** 2
        heavy = np.where(values < self.mean, self._heavy_below, self._heavy_above)
        cost = np.where(heavy, TAIL * np.log1p(squares / TAIL), squares)
        return cost.sum(axis=0), 1 / (self._sd**2 * (1 + heavy * squares / TAIL))


def _anchors(data: Measurements, assay: Assay) -> dict[str, np.ndarray]:
    """Logs of each readout's lowest level, unstimulated level and largest rise, as activities."""
    low, high = np.nanmin(data.mean, axis=0), np.nanmax(data.mean, axis=0)
    unstimulated = data.mean[[not row.stimuli for row in data.rows]]
    stand_in = np.where(np.isnan(unstimulated).all(axis=0), low, np.nan)
    rest = np.nanmedian([*unstimulated, stand_in], axis=0)
    heights = low - assay.zero, rest - assay.zero, high - rest + assay.sd(rest) / 3
    return dict(zip(["floor", "basal", "response"], np.log(heights / assay.span), strict=True))


def _factorise(jacobian: sparse.csr_array, precision: np.ndarray) -> SuperLU:
    priors = sparse.diags_array(np.sqrt(precision.T.ravel()), format="csr")
    root = sparse.vstack([jacobian, priors], format="csr")
    # Positive definite and already in a good order, so neither pivoting nor reordering helps.
    return splu((root.T @ root).tocsr().T, "NATURAL", diag_pivot_thresh=0, relax=1, panel_size=1)
