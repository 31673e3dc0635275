"""How far a measurement may stray from the true level."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cascadelib.errors import InputError
from cascadelib.experiment.quality import Checked
from cascadelib.experiment.scale import quantile

MAX_SAMPLE = 5_000  # more levels than this no longer move the two constants


@dataclass(frozen=True)
class NoiseModel:
    """Technical noise ``sd`` and biological noise ``cv``: var(x) = sd² + (cv x)².

    An estimated model also has a factor on each readout's variance.
    """

    sd: float
    cv: float
    factors: Mapping[str, float] = field(default_factory=dict, repr=False, hash=False)
    source: str = field(default="given", repr=False)

    def __post_init__(self) -> None:
        if not (0 <= self.sd < math.inf and 0 <= self.cv < math.inf and self.sd + self.cv > 0):
            raise InputError(
                f"The noise model has sd={self.sd} and cv={self.cv}. Neither may be negative, "
                "and one must be above zero; 8% is cv=0.08."
            )

    def variance(self, level: ArrayLike) -> np.ndarray:
        """Of one measurement at ``level``."""
        return self.sd**2 + (self.cv * np.asarray(level, dtype=float)) ** 2

    def factor(self, readouts: Sequence[str]) -> np.ndarray:
        """How many times noisier, in variance, each readout is than the shared formula says."""
        return np.array([self.factors.get(name, 1.0) for name in readouts])

    def normalised_error(self, predicted: ArrayLike, measured: ArrayLike) -> np.ndarray:
        """NE: the error of a prediction in standard deviations of the measurement."""
        return np.abs(np.subtract(predicted, measured)) / np.sqrt(self.variance(measured))

    @staticmethod
    def estimate(data: pd.DataFrame) -> "NoiseModel":
        """Estimate from one cell line's replicates or, without them, from its quiet contrasts."""
        return NoiseModel.summary(Checked(data))

    @staticmethod
    def summary(experiment: Checked) -> "NoiseModel":
        """The one formula that is nearest to the noise of all an ``experiment``'s readouts."""
        from scipy.optimize import nnls

        steady, variance, _ = experiment.scatter
        if np.isnan(variance).all():
            raise InputError(
                "The noise cannot be estimated: there are no replicates, and no two comparable "
                "values differ. Add replicates or controls, or give the noise's SD and CV."
            )
        level = experiment.mean.swapaxes(1, 2).reshape(-1, len(variance))
        if steady.knee is not None:
            variance = variance * np.log(2) ** 2 * (steady.knee**2 + (level - steady.origin) ** 2)
        variance = np.broadcast_to(variance, level.shape)
        seen = ~np.isnan(level)
        x, y = (part[seen][:: seen.sum() // MAX_SAMPLE + 1] for part in (level**2, variance))
        terms = np.column_stack([np.ones(len(x)), x * (experiment.scale.knee is not None)])
        fitted = y
        for _ in range(5):  # each level counts in proportion to its own noise
            constants = nnls(terms / fitted[:, None], y / fitted)[0]
            fitted = terms @ constants + 1e-9 * y
        shares = np.where(
            seen, variance / (constants[0] + constants[1] * level**2 + 1e-9 * variance), np.nan
        )
        factors = dict(
            zip(
                experiment.readouts,
                np.nan_to_num(quantile(shares, 0.5), nan=1).tolist(),
                strict=True,
            )
        )
        sd, cv = np.sqrt(constants).tolist()
        return NoiseModel(sd, cv, factors, experiment.noise_source)


DREAM4_NOISE = NoiseModel(sd=300, cv=0.08)
"""The noise of the DREAM4 assay, as its organisers gave it."""
