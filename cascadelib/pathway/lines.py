"""One cell line at one time, as the fit takes it.

A readout is its untreated level, plus the network's response, plus a side effect of each treatment,
plus scatter. Side effects stand for the edges and drug targets that the prior lacks. They are
normal, with a variance learnt for each readout, and are integrated out.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cascadelib.experiment.measurements import UNTREATED
from cascadelib.experiment.quality import Checked
from cascadelib.experiment.scale import DOUBLING, Scale, quantile
from cascadelib.pathway.layout import Layout

STILL = 1e-12  # the least variance, as a share of the squared levels
FLAT = 1e-9  # the weight of a prior that says nothing


@dataclass(frozen=True)
class Line:
    """Levels by readout and condition. Missing ones have infinite noise."""

    name: str
    measured: np.ndarray  # each readout's node; −1, a node without edges, if the prior lacks it
    exposure: np.ndarray  # conditions × treatments
    plates: np.ndarray  # conditions × sets of plates that can be compared
    levels: np.ndarray
    noise: np.ndarray
    lone: np.ndarray  # whether a level has no replicate
    variance: float  # of a typical readout over the conditions
    misfit: np.ndarray  # each readout's variance of scatter beyond the noise
    side: np.ndarray  # and of its side effects
    well: float  # the variance of a shift in all readouts of one condition

    @cached_property
    def weights(self) -> np.ndarray:
        return 1 / (self.noise + self.misfit[:, None])

    @cached_property
    def design(self) -> np.ndarray:
        return np.hstack([self.exposure, self.plates])

    @cached_property
    def spread(self) -> np.ndarray:
        """Each readout's covariance of its side effects and untreated level, given the terms."""
        held = np.r_[np.ones(self.exposure.shape[1]), np.full(self.plates.shape[1], FLAT)]
        penalty = np.diag(held) / self.side[:, None, None]
        return np.linalg.inv(self.design.T * self.weights[:, None] @ self.design + penalty)

    @cached_property
    def absorb(self) -> np.ndarray:
        """Takes readouts × conditions × anything to the side effects and untreated level in it."""
        return self.spread @ (self.design.T * self.weights[:, None])

    @cached_property
    def precision(self) -> np.ndarray:
        """Each readout's inverse covariance about the network's response, but for the wells."""
        return self.weights[..., None] * (np.eye(len(self.design)) - self.design @ self.absorb)

    @cached_property
    def well_spread(self) -> np.ndarray:
        return np.linalg.inv(self.precision.sum(axis=0) + np.eye(len(self.design)) / self.well)

    @cached_property
    def log_volume(self) -> float:
        """The log determinant of the covariance about the network's response."""
        sides = self.exposure.shape[1] * np.log(self.side) - np.linalg.slogdet(self.spread)[1]
        wells = -np.linalg.slogdet(self.well_spread / self.well)[1]
        return sides.sum() + wells - np.log(self.weights[self.weights > 0]).sum()

    def wells(self, values: np.ndarray) -> np.ndarray:
        """The shift that all readouts of a condition share in ``values``."""
        return self.well_spread @ (self.precision @ values).sum(axis=0)

    def absorbed(self, values: np.ndarray) -> np.ndarray:
        return self.absorb @ (values - self.wells(values))

    def design_for(self, exposure: np.ndarray) -> np.ndarray:
        """New conditions go on the plates of the measured one that is most like them."""
        nearest = ((self.exposure**2).sum(axis=1) - 2 * exposure @ self.exposure.T).argmin(axis=1)
        return np.hstack([exposure, self.plates[nearest]])

    def weigh(self, values: np.ndarray) -> np.ndarray:
        """``values`` times the inverse covariance of the readouts about the network's response."""
        weighed = self.precision @ values
        return weighed - self.precision @ (self.well_spread @ weighed.sum(axis=0))


class Logs:
    """Natural logs of an experiment's levels. Differences of unknown scale stay as they are."""

    def __init__(self, experiment: Checked) -> None:
        self.experiment, self.scale = experiment, experiment.scale
        self.factor = np.log(2) / DOUBLING.get(self.scale.name, np.log(2))
        if self.scale.knee is not None:
            # A strength is a ratio of logs, so the scale may bend only below the lowest levels.
            low = quantile(experiment.mean.swapaxes(1, 2), 0.05)
            knee = np.where(low > 0, np.fmin(low / 4, self.scale.knee), self.scale.knee)
            self.scale = Scale(self.scale.name, knee)

    def line(self, name: str, time: float, readouts: np.ndarray, layout: Layout) -> Line:
        """Some ``readouts`` at ``time``. Untreated wells at time 0 replace a missing control."""
        experiment = self.experiment
        count, rows = experiment.count[:, readouts], np.arange(len(experiment.conditions))
        columns = np.full(len(rows), np.argmax(experiment.times == time))
        control = experiment.row.get(UNTREATED)
        if (
            control is not None
            and experiment.is_start[0]
            and not count[control, :, columns[0]].any()
        ):
            columns[control] = 0
        rows = rows[count[rows, :, columns].any(axis=1)]
        columns = columns[rows]
        count, block = count[rows, :, columns].T, experiment.block[rows, columns]
        levels = self.factor * self.scale.forward(experiment.mean[rows, :, columns])
        noise = self.noise(levels).T[readouts] / np.maximum(count, 1)
        levels = levels.T[readouts]
        variance = (
            max(np.nanvar(levels, axis=1).sum() / max(len(levels), 1), STILL * np.nansum(levels**2))
            or 1.0
        )
        start = np.full(len(readouts), variance / 10)
        return Line(
            name,
            np.array([layout.node.get(experiment.readouts[r], -1) for r in readouts], dtype=int),
            layout.exposure([experiment.conditions[row] for row in rows]),
            block[:, None] == np.unique(block),
            np.nan_to_num(levels),
            np.where(count > 0, noise, np.inf),
            count == 1,
            variance,
            start,
            start,
            variance / 100,
        )

    def back(self, levels: np.ndarray) -> np.ndarray:
        return self.scale.back(levels / self.factor)

    def noise(self, levels: np.ndarray) -> np.ndarray:
        """The variance of one measurement at ``levels``, whose last axis is the readout."""
        steady, variance, _ = self.experiment.scatter
        middle, half = steady.forward(self.back(levels)), np.sqrt(variance) / 2
        low, high = (self.scale.forward(steady.back(middle + step)) for step in (-half, half))
        return np.nan_to_num(self.factor * (high - low)) ** 2
