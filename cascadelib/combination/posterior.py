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

from cascadelib.combination.activity import DEPARTURES, Design, Row, indicator
from cascadelib.combination.assay import Assay
from cascadelib.combination.curvature import Belief, Curvature, for_each_readout
from cascadelib.combination.priors import PLATE, Priors

ROUNDS, STEPS = 3, 5  # fixed, so that no tolerance makes results differ between machines
TRUST = 3  # the priors' and the noise model's scale counts as this many degrees of freedom
FREEDOM = 0.65  # what a row counts as, once the shared terms have been fitted to it


class Measurements(NamedTuple):
    """Replicates' ``mean``, ``counts`` and ``squares`` about the mean, by row and readout."""

    rows: list[Row]
    mean: np.ndarray
    counts: np.ndarray
    squares: np.ndarray


class Posterior:
    """The terms of readouts that are solved side by side, for speed. `fit_together` fits them.

    ``scale`` says how much more, in variance, each readout strays than the priors expected.
    ``noise_scale`` also heeds the scatter of replicates.
    """

    def __init__(self, design: Design, data: Measurements, assay: Assay) -> None:
        self.design, self.data, self.assay = design, data, assay
        self._anchors = _anchors(data, assay)
        self.priors = Priors(design, self._anchors)
        self.values = self.priors.mean.copy()

    def descend(self) -> None:
        """Step toward the minimum. A readout whose step fails tries a shorter one."""
        state, stride = self._assess(self.values), np.ones(self.values.shape[1])
        for _ in range(STEPS):
            step = self._step(*state[1:])
            trial = self.values + step * stride / np.maximum(1, np.abs(step).max(axis=0))
            outcome = self._assess(trial)
            better = outcome[0] < state[0] + 1e-8  # or rounding would decide, near the minimum
            self.values = np.where(better, trial, self.values)
            state = [np.where(better, new, old) for new, old in zip(outcome, state, strict=True)]
            stride = np.where(better, np.minimum(1, 1.5 * stride), stride / 3)

    def settle(self) -> None:
        """Take the present terms as final, and find how sure they are."""
        data, design = self.data, self.design
        _, residuals, slopes, weights, precision = self._assess(self.values)
        self._curvature = Curvature(design.jacobian(slopes, weights), precision, design.own)
        departures = (precision * (self.values - self.priors.mean) ** 2)[
            np.isin(design.kinds, DEPARTURES)
        ]
        strays = TRUST + (residuals**2).sum(axis=0) + departures.sum(axis=0)
        freedom = TRUST + FREEDOM * (data.counts > 0).sum(axis=0)
        scatter = np.nansum(data.squares / self.assay.sd(data.mean) ** 2, axis=0)
        repeats = np.maximum(data.counts - 1, 0).sum(axis=0)
        self.scale, self.noise_scale = strays / freedom, (strays + scatter) / (freedom + repeats)

    def at(self, rows: Sequence[Row]) -> Belief:
        """The belief about any rows. Terms that the data never met keep their priors."""
        design = Design(rows, self.design.followed)
        priors = Priors(design, self._anchors)
        columns = np.array([self.design.column.get(term, -1) for term in design.terms])
        met = columns >= 0
        values = np.where(met[:, None], self.values[columns], priors.mean)
        priors.doubt_mixtures(values)
        log_activity, slopes = design.evaluate(values)
        level, slope = self.assay.read(log_activity)
        to_known = indicator(np.flatnonzero(met), columns[met], (len(met), len(self.values)))
        known = design.jacobian(slopes, slope * np.sqrt(self.scale))
        known = known @ for_each_readout(to_known, level.shape[1])
        unmet = sparse.diags_array((priors.unmet_sd(self.scale).T * ~met).ravel())
        new = design.jacobian(slopes, slope) @ unmet
        return self._curvature.belief(level, known, new)

    def _assess(self, values: np.ndarray) -> list[np.ndarray]:
        """The objective at ``values``, and the makings of a step from there."""
        assay, root = self.assay, np.sqrt(self.data.counts)
        log_activity, slopes = self.design.evaluate(values)
        level, slope = assay.read(log_activity)
        residuals = root * np.nan_to_num(
            assay.standardise(self.data.mean) - assay.standardise(level)
        )
        cost, precision = self.priors.weigh(values)
        misfit = (residuals**2).sum(axis=0) + cost
        return [misfit, residuals, slopes, root * slope / assay.working_sd(level), precision]

    def _step(
        self, residuals: np.ndarray, slopes: np.ndarray, weights: np.ndarray, precision: np.ndarray
    ) -> np.ndarray:
        jacobian = self.design.jacobian(slopes, weights)
        restraint = precision * (self.values - self.priors.mean)
        pull = jacobian.T @ residuals.T.ravel() - restraint.T.ravel()
        step = Curvature(jacobian, precision, self.design.own).solve(pull)
        return step.reshape(self.values.shape[::-1]).T


def fit_together(posteriors: list[Posterior]) -> None:
    """Fit all readouts of one design. Between rounds, the priors learn from the fit so far."""
    plate = np.isin(posteriors[0].design.kinds, PLATE)
    for posterior in posteriors:
        posterior.descend()
    for _ in range(ROUNDS - 1):
        shifts = np.hstack([posterior.values[plate] for posterior in posteriors])
        for posterior in posteriors:
            posterior.priors.share_plate(shifts)
            posterior.priors.doubt_mixtures(posterior.values)
            posterior.descend()
    for posterior in posteriors:
        posterior.settle()


def _anchors(data: Measurements, assay: Assay) -> dict[str, np.ndarray]:
    """Logs of each readout's lowest level, unstimulated level and largest rise, over the span."""
    low, high = np.nanmin(data.mean, axis=0), np.nanmax(data.mean, axis=0)
    unstimulated = data.mean[[not row.stimuli for row in data.rows]]
    stand_in = np.where(np.isnan(unstimulated).all(axis=0), low, np.nan)
    rest = np.nanmedian([*unstimulated, stand_in], axis=0)
    heights = low - assay.zero, rest - assay.zero, high - rest + assay.working_sd(rest) / 3
    return dict(zip(["floor", "basal", "response"], np.log(heights / assay.span), strict=True))
